"""Trains KID: first on the exemplars and the full text together, then on the full text."""

import random
from collections.abc import Callable, Sequence
from itertools import chain, islice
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
        senses: Senses | None = None,
        taught: Sequence[Record] = (),
    ) -> None:
        self.engine, self.front_end, self.words = engine, front_end, words
        self.graph, self.senses = graph, senses or Senses(full_text, exemplars)
        # A teacher's sentences are running text, but none of their labels is among the senses' counts.
        parts = [
            [line for line in full_text if line["frames"]],
            [line for line in exemplars if line["frames"] and len(line["tokens"]) <= LONGEST_EXEMPLAR],
            [line | {"document": ""} for line in taught if line["frames"]],
        ]
        gold = list(chain.from_iterable(parts))

        # Features get their rows by frequency, which is known only at the end. Until then they are numbered as met.
        met = GrowingRows()
        examples = list(encode(gold, engine.kid_features(front_end, gold), words, met, graph, self.senses))
        self.features = features or Rows.frequent(met.counts, 3, MOST_FEATURES)
        renumbered = self.features.of(met.counts)
        for example in examples:
            example.features[:] = renumbered[example.features]
        rest = iter(examples)
        self.full_text, self.exemplars, self.taught = (list(islice(rest, len(part))) for part in parts)

    def unseen(self, gold: list[Record]) -> list[Example]:
        """Sentences to score on, whose candidates need not include the right frame."""
        described = self.engine.kid_features(self.front_end, gold)
        return list(encode(gold, described, self.words, self.features, self.graph, self.senses, for_training=False))


Epoch = Callable[[random.Random], Sequence[Example]]


def with_replay(full_text: list[Example], exemplars: list[Example], share: float) -> Epoch:
    return fitting.with_replay(full_text, exemplars, share, lambda example: len(example.targets))


def plan(epoch: Epoch, phase: Phase, seed: int) -> list[list[list[Example]]]:
    return fitting.plan(epoch, lambda example: len(example.words), lambda example: len(example.targets), phase, seed)


def fit(kid: Kid, epoch: Epoch, phase: Phase, seed: int, checkpoint: Path) -> None:
    """One phase, on a GPU if there is one."""
    device, steps = fitting.best_device(), plan(epoch, phase, seed)
    kid.to(device)

    def loss(examples: list[Example]) -> torch.Tensor:
        with fitting.mixed_precision(device):
            return objective.loss(kid, Batch.of(examples, device), phase)

    fitting.fit(kid, loss, steps, phase, seed, checkpoint)
    kid.cpu()


def train(model: Model, lessons: Lessons, recipe: Recipe, work: Path, build: Callable[..., Kid] = Kid) -> Kid:
    """Gives `model` its KID, or goes on with the one that it has, and gives it its sense priors."""
    torch.manual_seed(recipe.seed)
    kid = model.kid or build(recipe.kid_sizes, model.vectors.tensor(), len(lessons.features), lessons.graph)
    kid.free_priors()
    full_text, exemplars = lessons.full_text, lessons.exemplars
    with_teacher = with_replay(full_text + lessons.taught, exemplars, recipe.taught_replay)
    fit(
        kid,
        with_teacher if lessons.taught else lambda _: full_text + exemplars,
        recipe.pretraining,
        recipe.seed,
        work / "pretraining.pt",
    )
    fit(kid, with_replay(full_text, exemplars, recipe.replay), recipe.tuning, recipe.seed, work / "tuning.pt")
    model.kid, model.kid_features, model.senses = kid, lessons.features, priors(kid, lessons.senses)
    return kid


def priors(network: torch.nn.Module, senses: Senses) -> dict[str, float]:
    """The model file's `senses`: each one's counts, under the mix that the network has learned."""
    mix = network.get_parameter("prior_mix").tolist()
    return {
        f"{unit} {frame}": sum(weight * count for weight, count in zip(mix, senses.evidence(unit, frame), strict=True))
        for unit, frame in senses.full_text | senses.exemplars
    }
