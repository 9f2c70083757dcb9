"""The `kid-train` command."""

import argparse
import dataclasses
import json
import sys
import tempfile
from pathlib import Path
from typing import TypeVar

import torch

from . import experiments, tuning
from .arguments import arguments
from .borrowing import BUNDLED
from .engine import Engine
from .files import Record, TrainingError
from .pipeline import Pipeline, Sources
from .segrnn import pipeline as segrnn
from .segrnn.settings import PRESETS as SEGRNN_PRESETS
from .senses.material import Inputs
from .senses.settings import Recipe as SensesRecipe
from .senses.stages import Start
from .settings import BERT_PRESETS, PRESETS, Recipe, changed
from .shipped import pipeline as shipped
from .shipped.settings import ShippedRecipe, StudyRecipe
from .shipped.study import Study

T = TypeVar("T")


def with_settings(settings: T, changes: list[str]) -> T:
    for change in changes:
        name, _, value = change.partition("=")
        settings = changed(settings, name, value)
    return settings


def run(given: argparse.Namespace) -> Record:
    engine = Engine(given.engine, max(1, given.threads))
    torch.set_num_threads(engine.threads)
    torch.set_flush_denormal(True)
    if given.command == "tune":
        with tempfile.TemporaryDirectory() as scratch:
            files = tuning.Files(
                given.weights, given.gold, given.dev, given.frames, given.work or Path(scratch), given.out
            )
            return tuning.tune(engine, files, with_settings(tuning.PHASE, given.set), given.seed)

    if given.command == "bert":
        # Importing `transformers` takes seconds, which the other commands need not wait for.
        from .bert import source, training

        recipe = with_settings(BERT_PRESETS[given.preset], given.set)
        pipeline = Pipeline(engine, Sources(given.framenet, start=given.start), Recipe(), given.work)
        return training.run(pipeline, recipe, source.Source.find(given.bert), given.out)

    if given.command == "segrnn":
        sources = Sources(given.framenet, teacher=given.teacher, front_end=given.front_end)
        settings = with_settings(SEGRNN_PRESETS[given.preset], given.set)
        return segrnn.run(Pipeline(engine, sources, Recipe(), given.work), settings, given.treebank, given.out)

    corpora = given.corpora or given.framenet.parent
    if given.command == "study":
        pipeline = Pipeline(engine, Sources(given.framenet, corpora), Recipe(), given.work)
        inputs = Inputs(given.lexicon, given.data, given.withhold)
        study = Study(pipeline, inputs, SensesRecipe(), given.start, with_settings(StudyRecipe(), given.set))
        return study.run(given.out, BUNDLED)

    if given.command == "all":
        sources = Sources(given.framenet, corpora, given.teacher, given.vectors or given.teacher, given.front_end)
        return make_all(Pipeline(engine, sources, Recipe(), given.work), given)

    sources = Sources(
        given.framenet,
        corpora,
        given.teacher,
        given.vectors or given.teacher,
        given.front_end,
        vars(given).get("start"),
        vars(given).get("taught_by"),
    )
    pipeline = Pipeline(engine, sources, with_settings(PRESETS[given.preset], given.set), given.work)
    if given.command == "ablate":
        return experiments.ablate(pipeline, given.without, given.few_shot, given.split, given.out)
    if given.command == "probe":
        from .bert import probes

        return probes.run(pipeline, probes.Probe(given.encoder, given.layers, given.definitions), given.out)
    if given.command == "hold-out":
        return experiments.hold_out(pipeline, given.count, given.out)
    return pipeline.run(given.out)


def make_all(pipeline: Pipeline, given: argparse.Namespace) -> Record:
    from .bert.source import Source
    from .shipped.basics import Basics

    recipe, bert = with_settings(ShippedRecipe(), given.set), Source.find(given.bert)
    pipeline = dataclasses.replace(pipeline, engine=dataclasses.replace(pipeline.engine, bert=bert.folder))
    if given.start:
        start = Start(*(given.start / f"{name}.safetensors" for name in ("kid", "kid-bert", "segrnn")))
    else:
        start = Basics(pipeline, recipe.basics, bert).models()
    return shipped.run(pipeline, Inputs(given.lexicon, given.data, given.withhold), recipe, start, given.out)


def main(argv: list[str] | None = None) -> int:
    try:
        print(json.dumps(run(arguments().parse_args(argv)), indent=2))
    except (TrainingError, OSError) as error:
        print(f"kid-train: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("kid-train: interrupted; the same command resumes from the last checkpoint in --work", file=sys.stderr)
        return 130
    return 0
