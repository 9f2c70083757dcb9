"""From a trained KID to KID (BERT): first over BERT's cached outputs, then with BERT's top layers learning too."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .. import fitting, kid_training, model_file, objective
from ..borrowing import BUNDLED
from ..examples import Batch, Example, Senses
from ..files import Record, TrainingError, say
from ..fkg import Graph
from ..kid import Kid
from ..model_file import BertPart, Model
from ..pipeline import CREDITS, Pipeline
from ..settings import BertRecipe, Phase
from .cache import Contexts
from .exemplars import choose
from .reader import Reader
from .source import Source

# How large each number of a context is, which is about the size of what it is added to.
SPREAD = 0.35
CREDIT = "BERT: Devlin et al. (2019), Google; Apache 2.0; fetched on first use, and not part of this file"


def run(pipeline: Pipeline, recipe: BertRecipe, source: Source, out: Path, lender: Path | None = BUNDLED) -> Record:
    """Writes the model file, and returns its scores on dev. `pipeline` starts from a trained KID."""
    work, (_, model) = pipeline.work, pipeline.base(pipeline.work)
    pipeline = replace(pipeline, engine=replace(pipeline.engine, bert=source.folder))
    kid, draft = untrained(model, source, recipe), work / "draft.safetensors"
    model_file.save(model, draft)

    say("reading the corpus through the front end")
    full_text, exemplars = [line for line in pipeline.split("train") if line["frames"]], pipeline.split("exemplars")
    graph, senses = Graph(model.ontology), Senses(full_text, exemplars)
    exemplars = choose(exemplars, full_text, graph, recipe.exemplars, recipe.seed)
    lessons = kid_training.Lessons(
        pipeline.engine, draft, model.vectors.rows, graph, full_text, exemplars, model.kid_features, senses
    )
    assert model.bert is not None
    contexts = Contexts.of(pipeline.engine, draft, model.bert, work)
    cached = contexts.attach(full_text + exemplars, lessons.full_text + lessons.exemplars)
    cached_text, cached_exemplars = cached[: len(full_text)], cached[len(full_text) :]

    reader = Reader(source, model.bert.tensors | scaling(cached_text), fitting.best_device())
    torch.manual_seed(recipe.seed)
    kid.free_priors()
    fit(kid, reader, lambda _: cached, recipe.pretraining, recipe.bert_rate, recipe.seed, work / "pretraining.pt")
    reader.release(recipe.tuned_layers, recipe.rank)
    if recipe.tuned_layers:
        epoch = kid_training.with_replay(lessons.full_text, lessons.exemplars, recipe.replay)
    else:
        epoch = kid_training.with_replay(cached_text, cached_exemplars, recipe.replay)
    fit(kid, reader, epoch, recipe.tuning, recipe.bert_rate, recipe.seed, work / "tuning.pt")

    pin = model.bert.pin
    if recipe.tuned_layers and not recipe.rank:
        source = reader.save_bert(out.with_suffix(".bert"))
        pin = source.pin()
        pipeline = replace(pipeline, engine=replace(pipeline.engine, bert=source.folder))
        say(f"BERT has changed, so the model needs --bert {source.folder}")
    model.bert, model.senses = BertPart(pin, reader.tensors()), kid_training.priors(kid, senses)
    card = {"name": "KID (BERT)", "recipe": asdict(recipe), "data": [*CREDITS, CREDIT]}
    return pipeline.finish(model, card, out, lender)


def untrained(model: Model, source: Source, recipe: BertRecipe) -> Kid:
    """Gives `model` a BERT that its KID does not listen to yet."""
    config = source.config()
    assert model.kid is not None
    if not 1 <= recipe.mixed_layers <= recipe.layers <= config["num_hidden_layers"]:
        raise TrainingError(f"1 ≤ mixed_layers ≤ layers ≤ {config['num_hidden_layers']} must hold for this BERT")
    width, mix = config["hidden_size"], torch.zeros(recipe.layers)
    mix[-recipe.mixed_layers :] = 1 / recipe.mixed_layers
    model.bert = BertPart(source.pin(), {"mix": mix, "centre": torch.zeros(width), "scale": torch.ones(width)})
    model.kid.add_context(width)
    return model.kid


def scaling(examples: Sequence[Example]) -> dict[str, Tensor]:
    """A few of BERT's dimensions are far larger than the rest. These two vectors give all the same mean and spread."""
    rows = torch.from_numpy(np.concatenate([e.context for e in examples if e.context is not None])).float()
    return {"centre": rows.mean(0), "scale": SPREAD / rows.std(0).clamp(min=1e-3)}


def fit(
    kid: Kid,
    reader: Reader,
    epoch: kid_training.Epoch,
    phase: Phase,
    bert_rate: float,
    seed: int,
    checkpoint: Path,
) -> None:
    device = fitting.best_device()
    both = nn.ModuleDict({"kid": kid, "reader": reader}).to(device)

    def loss(examples: list[Example]) -> Tensor:
        return objective.loss(kid, replace(Batch.of(examples, device), context=reader(examples)), phase)

    steps = kid_training.plan(epoch, phase, seed)
    fitting.fit(both, loss, steps, phase, seed, checkpoint, dict.fromkeys(reader.parameters(), bert_rate))
    kid.cpu()
