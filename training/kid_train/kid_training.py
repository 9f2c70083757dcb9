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
from .kid import PRIOR_MIX, Kid
from .model_file import Model
from .settings import Phase, Recipe
from .tables import GrowingRows, Rows

MOST_FEATURES = 5500
# Longer exemplars are few, and would make batches of one or two.
LONGEST_EXEMPLAR = 50


class Lessons:
    """The training data, seen through the front end. `features` are those of a KID that exists already."""

    def __init__(
        self,
        engine: Engine,
        front_end: Path,
        words: Rows,
        graph: Graph,
        full_text: list[Record],
        exemplars: list[Record],
        features: Rows | None = None,
    ) -> None:
        self.graph, self.senses = graph, Senses(full_text, exemplars)
        gold = [*full_text, *(line for line in exemplars if len(line["tokens"]) <= LONGEST_EXEMPLAR)]

        # Features get their rows by frequency, which is known only at the end. Until then they are numbered as met.
        met = GrowingRows()
        examples = list(encode(gold, engine.kid_features(front_end, gold), words, met, graph, self.senses))
        self.features = features or Rows.frequent(met.counts, 3, MOST_FEATURES)
        renumbered = self.features.of(met.counts)
        for example in examples:
            example.features[:] = renumbered[example.features]
        annotated = sum(bool(line["frames"]) for line in full_text)
        self.full_text, self.exemplars = examples[:annotated], examples[annotated:]


def fit(
    kid: Kid, epoch: Callable[[random.Random], Sequence[Example]], phase: Phase, seed: int, checkpoint: Path
) -> None:
    """One phase, on a GPU if there is one."""
    device = fitting.best_device()
    kid.to(device)
    steps = fitting.plan(epoch, lambda example: len(example.words), lambda example: len(example.targets), phase, seed)
    fitting.fit(kid, lambda batch: objective.loss(kid, Batch.of(batch, device), phase), steps, phase, seed, checkpoint)
    kid.cpu()


def train(model: Model, lessons: Lessons, recipe: Recipe, work: Path, build: Callable[..., Kid] = Kid) -> Kid:
    """Gives `model` its KID, or goes on with the one that it has, and gives it its sense priors."""
    torch.manual_seed(recipe.seed)
    kid = model.kid or build(recipe.kid_sizes, model.vectors.tensor(), len(lessons.features), lessons.graph)
    kid.prior_mix = torch.nn.Parameter(torch.tensor(PRIOR_MIX))
    full_text, exemplars = lessons.full_text, lessons.exemplars
    fit(kid, lambda _: full_text + exemplars, recipe.pretraining, recipe.seed, work / "pretraining.pt")
    # A few exemplars in each epoch of tuning keep alive the frames that the full text lacks.
    replayed = min(len(exemplars), round(recipe.replay * sum(len(example.targets) for example in full_text)))
    fit(
        kid,
        lambda chance: full_text + chance.sample(exemplars, replayed),
        recipe.tuning,
        recipe.seed,
        work / "tuning.pt",
    )

    model.kid, model.kid_features = kid, lessons.features
    mix, senses = kid.prior_mix.tolist(), lessons.senses
    model.senses = {
        f"{unit} {frame}": sum(weight * count for weight, count in zip(mix, senses.evidence(unit, frame), strict=True))
        for unit, frame in senses.full_text | senses.exemplars
    }
    return kid
