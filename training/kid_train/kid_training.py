"""Trains KID: first on the exemplars and the full text together, then on the full text."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from . import fitting, objective
from .engine import Engine
from .examples import Batch, Example, Senses, encode
from .files import Record
from .fkg import Graph
from .kid import Kid
from .model_file import Model
from .settings import Phase, Recipe
from .tables import GrowingRows, Rows

MOST_FEATURES = 5500
# Longer exemplars are few, and would make batches of one or two.
LONGEST_EXEMPLAR = 50


class Lessons:
    """The training data, seen through the front end."""

    def __init__(self, engine: Engine, front_end: Path, model: Model, full_text: list[Record], exemplars: list[Record]):
        self.graph, self.senses = Graph(model.ontology), Senses(full_text, exemplars)
        exemplars = [line for line in exemplars if len(line["tokens"]) <= LONGEST_EXEMPLAR]

        # Features get their rows by frequency, which is known only at the end. Until then they are numbered as met.
        met = GrowingRows()
        gold = [*full_text, *exemplars]
        described = engine.kid_features(front_end, gold)
        examples = list(encode(gold, described, model.vectors.rows, met, self.graph, self.senses))
        self.features = Rows.frequent(met.counts, 3, MOST_FEATURES)
        renumbered = self.features.of(met.counts)
        for example in examples:
            example.features[:] = renumbered[example.features]
        annotated = sum(bool(line["frames"]) for line in full_text)
        self.full_text, self.exemplars = examples[:annotated], examples[annotated:]


def train(model: Model, lessons: Lessons, recipe: Recipe, work: Path) -> None:
    """Gives `model` its KID and its sense priors."""
    torch.manual_seed(recipe.seed)
    device = fitting.best_device()
    kid = Kid(recipe.kid_sizes, model.vectors.tensor(), len(lessons.features), lessons.graph).to(device)

    def run(name: str, phase: Phase, epoch: Callable[[random.Random], Sequence[Example]]) -> None:
        steps = fitting.plan(epoch, lambda e: len(e.words), lambda e: len(e.targets), phase, recipe.seed)
        fitting.fit(
            kid, lambda batch: objective.loss(kid, Batch.of(batch, device)), steps, phase, recipe.seed, work / name
        )

    # A few exemplars in each epoch of tuning keep alive the frames that the full text lacks.
    replayed = min(len(lessons.exemplars), round(recipe.replay * sum(len(e.targets) for e in lessons.full_text)))
    run("pretraining.pt", recipe.pretraining, lambda _: lessons.full_text + lessons.exemplars)
    run("tuning.pt", recipe.tuning, lambda chance: lessons.full_text + chance.sample(lessons.exemplars, replayed))

    model.kid, model.kid_features = kid.cpu(), lessons.features
    mix, senses = kid.prior_mix.tolist(), lessons.senses
    model.senses = {
        f"{unit} {frame}": sum(w * count for w, count in zip(mix, senses.evidence(unit, frame), strict=True))
        for unit, frame in senses.full_text | senses.exemplars
    }
