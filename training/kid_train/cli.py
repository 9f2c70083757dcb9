"""The `kid-train` command."""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeVar

import torch

from . import ablations, experiments, tuning
from .borrowing import BUNDLED
from .engine import Engine
from .files import Record, TrainingError
from .pipeline import Pipeline, Sources
from .segrnn import pipeline as segrnn
from .segrnn.settings import PRESETS as SEGRNN_PRESETS
from .senses import pipeline as senses
from .senses.material import Inputs
from .senses.settings import Recipe as SensesRecipe
from .senses.stages import Stages
from .settings import BERT_PRESETS, PRESETS, Recipe, changed

T = TypeVar("T")


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kid-train", description="Trains model files for kid-infer.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str, out: str, settings: Any) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=purpose, description=purpose)
        add = own.add_argument
        add("-o", "--out", type=Path, required=True, help=out)
        add("--engine", default="kid-infer", help="the kid-infer program (default: the one on the PATH)")
        add("--threads", type=int, default=os.cpu_count() or 1, help="CPU threads; 1 is best beside other work")
        defaults = json.dumps(dataclasses.asdict(settings))
        add("--set", action="append", default=[], metavar="A.B=VALUE", help=f"change one setting of {defaults}")
        return own

    def with_corpus(name: str, purpose: str, out: str, presets: dict[str, T], preset: str) -> argparse.ArgumentParser:
        own = command(name, f"{purpose}; run it again to resume", out, presets[preset])
        add = own.add_argument
        add("framenet", type=Path, help="FrameNet's folder or zip")
        add("--work", type=Path, required=True, help="a folder for checkpoints and each stage's result")
        add("--preset", choices=presets, default=preset, help=f"the recipe (default: {preset})")
        return own

    def from_framenet(name: str, purpose: str, out: str, preset: str) -> argparse.ArgumentParser:
        own = with_corpus(name, purpose, out, PRESETS, preset)
        add = own.add_argument
        add("--front-end", type=Path, help="take the vectors and the front end from this model file")
        add("--corpora", type=Path, help="the folder with NLTK's wordnet and texts (default: the one with FrameNet)")
        add("--teacher", default="en_core_web_lg", help="the spaCy pipeline that labels tags and heads")
        add("--vectors", help="a spaCy pipeline, or a text file in GloVe's format (default: the teacher's)")
        return own

    add = from_framenet("train", "go from FrameNet to a model file", "the model file to write", "bundled").add_argument
    add("--start", type=Path, help="train the KID of this model file further, with its sizes and its front end")
    add("--taught-by", type=Path, metavar="FILE", help="also pretrain on plain text that this model labels")

    add = with_corpus(
        "bert", "make KID (BERT) from a KID", "the model file to write", BERT_PRESETS, "frozen"
    ).add_argument
    add("--start", type=Path, default=BUNDLED, help="the KID to start from (default: the checkout's)")
    add("--bert", default="google-bert/bert-base-uncased", help="a repository on Hugging Face's hub, or a folder")

    add = with_corpus("segrnn", "train the SegRNN", "the model file to write", SEGRNN_PRESETS, "shipped").add_argument
    add("--front-end", type=Path, default=BUNDLED, help="the model that lends its front end (default: the checkout's)")
    add("--treebank", type=Path, help="a file or folder of bracketed trees for the scaffold (default: projected ones)")
    add("--teacher", default="en_core_web_lg", help="the spaCy pipeline that parses for the pipelined features")

    add = with_corpus(
        "senses", "make the shipped models", "the folder to write them to", {"shipped": SensesRecipe()}, "shipped"
    ).add_argument
    add("--start", type=Path, required=True, help="a folder with three models that know only FrameNet's lexicon")
    add("--lexicon", type=Path, default=BUNDLED.with_name("lexicon.txt"), help="(default: the checkout's)")
    add("--data", type=Path, default=senses.DATA, help="the folder of the labelled senses (default: the checkout's)")
    add("--withhold", type=Path, action="append", default=[], help="JSON Lines whose `tokens` are not to be learned")
    add("--corpora", type=Path, help="the folder with NLTK's texts (default: the one with FrameNet)")
    add("--teacher", default="en_core_web_lg", help="the spaCy pipeline that labels tags and heads")

    add = from_framenet(
        "ablate", "train and score KID without some parts", "a folder for this run", "short"
    ).add_argument
    parts = "; ".join(f"{name}: {effect}" for name, effect in ablations.PARTS.items())
    add("--without", action="append", default=[], choices=ablations.PARTS, metavar="PART", help=parts)
    add("--few-shot", type=int, metavar="K", help="score `get` in three frames that are seen K times each")
    add("--split", choices=["dev", "test"], default="dev", help="what to score on (default: dev)")

    add = from_framenet(
        "hold-out", "score frames that training never saw", "a folder for this run", "short"
    ).add_argument
    add("--count", type=int, default=30, help="how many frames to hold out")

    add = command("tune", "tune a model on your own annotations", "the model file to write", tuning.PHASE).add_argument
    add("gold", type=Path, help="JSON Lines of annotated sentences")
    add("--dev", type=Path, help="more of them, to score on before and after")
    add("--frames", type=Path, help="your own frames, as for kid-infer --frames")
    add("--weights", type=Path, default=BUNDLED, help="the model to start from (default: the checkout's)")
    add("--work", type=Path, help="a folder for checkpoints, to make a long run resumable")
    add("--seed", type=int, default=1)
    return parser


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
    if given.command == "senses":
        pipeline = Pipeline(engine, Sources(given.framenet, corpora, given.teacher), Recipe(), given.work)
        inputs = Inputs(given.start, given.lexicon, given.data, given.withhold)
        return senses.run(Stages(pipeline, inputs, with_settings(SensesRecipe(), given.set)), given.out)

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
    if given.command == "hold-out":
        return experiments.hold_out(pipeline, given.count, given.out)
    return pipeline.run(given.out)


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
