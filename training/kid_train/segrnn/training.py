"""The training data, seen through the engine, and the phases that learn from it."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch

from .. import fitting
from ..examples import Senses
from ..files import Record
from ..fkg import Graph
from ..settings import Phase
from ..tables import GrowingRows, Ints, Rows, Vectors
from . import objective
from .examples import Batch, Example, Names, element_rows, encode
from .network import SegRnn
from .settings import Recipe

# These bounds keep the file under 4 MiB.
MOST_ROWS, LEAST_SEEN = 4000, 3


class Lessons:
    """`treebank` has sentences with `phrases`. Without any, the scaffold learns from projected phrases."""

    def __init__(
        self,
        describe: Callable[[Sequence[Record]], Iterator[Record]],
        words: Rows,
        graph: Graph,
        recipe: Recipe,
        full_text: list[Record],
        exemplars: list[Record],
        treebank: list[Record],
    ) -> None:
        self.graph, self.senses = graph, Senses(full_text, exemplars)
        full_text = [line for line in full_text if line["frames"]]
        exemplars = [line for line in exemplars if line["frames"] and len(line["tokens"]) <= recipe.longest_exemplar]
        chance, frame = random.Random(recipe.seed), {"name": next(iter(graph.frames)), "lu": "", "elements": []}
        treebank = [
            line | {"frames": [frame | {"target": {"tokens": [chance.randrange(len(line["tokens"]))]}}]}
            for line in treebank
        ]
        gold = [*full_text, *treebank, *exemplars]
        self.elements = element_rows(graph.ontology, gold, LEAST_SEEN)

        # Names get their rows by frequency, which is known only at the end. Until then they are numbered as met.
        met = [GrowingRows() for _ in range(4)]
        project = bool(recipe.delta) and not treebank
        examples = list(encode(gold, describe(gold), words, Names(*met), graph, self.senses, project=project))
        self.names = Names(*(Rows.frequent(rows.counts, LEAST_SEEN, MOST_ROWS) for rows in met))
        features, units, syntax, steps = (
            new.of(old.counts) for old, (_, new) in zip(met, self.names.items(), strict=True)
        )
        for example in examples:
            arrays: list[tuple[Ints, Ints]] = [(example.plain.features, features), (example.units, units)]
            if tree := example.syntax:
                arrays += [(tree.span_features, syntax), (tree.path_features, syntax), (tree.paths, steps)]
            for array, renumbered in arrays:
                array[:] = renumbered[array]
        always = len(full_text) + len(treebank)
        self.full_text, self.exemplars = examples[:always], examples[always:]


def train(vectors: Vectors, lessons: Lessons, recipe: Recipe, work: Path) -> SegRnn:
    """First on the exemplars and the full text together, then on the full text, on a GPU if there is one."""
    torch.manual_seed(recipe.seed)
    network = SegRnn(recipe.sizes, vectors.tensor(), lessons.names, lessons.elements, lessons.graph, recipe.syntax)
    full_text, exemplars = lessons.full_text, lessons.exemplars
    fit(network, lambda _: full_text + exemplars, recipe, recipe.pretraining, work / "pretraining.pt")
    epoch = fitting.with_replay(full_text, exemplars, recipe.replay, lambda e: len(e.units))
    fit(network, epoch, recipe, recipe.tuning, work / "tuning.pt")
    return network


def fit(
    network: SegRnn, epoch: Callable[[random.Random], Sequence[Example]], recipe: Recipe, phase: Phase, checkpoint: Path
) -> None:
    device = fitting.best_device()
    network.to(device)

    def loss(batch: list[Example]) -> torch.Tensor:
        return objective.loss(network, Batch.of(batch, network.longest_span, device), recipe, phase)

    steps = fitting.plan(epoch, lambda e: len(e.plain.words), lambda e: len(e.units), phase, recipe.seed)
    fitting.fit(network, loss, steps, phase, recipe.seed, checkpoint)
    network.cpu()
