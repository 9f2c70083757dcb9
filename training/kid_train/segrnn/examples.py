"""Sentences as the SegRNN reads them, and batches of them. They add to KID's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import tee
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .. import examples
from ..engine import Engine
from ..files import Record
from ..fkg import Graph
from ..tables import UNKNOWN, Ints, Rows
from . import treebank
from .settings import SYNTAXES
from .spans import Spans, spans_of


@dataclass(frozen=True)
class Names:
    """The rows of the tables that a sentence picks from."""

    features: Rows
    units: Rows
    syntax: Rows
    steps: Rows

    def items(self) -> list[tuple[str, Rows]]:
        return [(field.name, getattr(self, field.name)) for field in fields(self)]


def element_names(ontology: Record) -> Iterator[tuple[str, str, str]]:
    """For each element of each frame, the rows that it is the sum of: its own, its name's and its core type's."""
    for frame in ontology["frames"]:
        for element in frame["elements"]:
            yield f"{frame['name']} {element['name']}", element["name"], f"type {element['core_type']}"


def element_rows(ontology: Record, gold: Iterable[Record], least: int) -> Rows:
    """Only an element that is seen `least` times has a row of its own."""
    seen = Counter(f"{f['name']} {e['name']}" for line in gold for f in line["frames"] for e in f["elements"])
    names = (name for own, *shared in element_names(ontology) for name in [own] * (seen[own] >= least) + shared)
    return Rows(dict.fromkeys([UNKNOWN, *names]))


@dataclass(frozen=True, slots=True)
class Syntax:
    """The pipelined features of a sentence. Each span hangs from a node: a word, or a phrase."""

    span_features: Ints  # spans × 2
    nodes: Ints  # spans
    path_features: Ints  # targets × nodes
    paths: Ints  # targets × nodes × steps


@dataclass(frozen=True, slots=True)
class Example:
    plain: examples.Example
    units: Ints
    phrases: Ints  # phrases × 2, for the scaffold; none if it does not learn from this sentence
    syntax: Syntax | None
    annotated: bool  # a treebank's sentence has a target only so that the encoder can read it


def describe(
    engine: Engine, front_end: Path, syntax: str, longest_span: int, gold: Sequence[Record]
) -> Iterator[Record]:
    """What the engine says of each sentence: the names of its tokens' features, and its `tags` and `heads`; each
    target's `places` and `units`; and the pipelined features of its `spans` and of each target's `paths`.
    """
    requests = (
        {"targets": [frame["target"]["tokens"] for frame in line["frames"]]}
        | {key: line[key] for key in ("tokens", *SYNTAXES[syntax])}
        for line in gold
    )
    flags = ["--threads", str(engine.threads), "--segrnn", str(longest_span)]
    return engine.run("features", "--weights", front_end, *flags, records=requests)


def encode(
    gold: Sequence[Record],
    described: Iterable[Record],
    words: Rows,
    names: Names,
    graph: Graph,
    senses: examples.Senses,
    *,
    for_training: bool = True,
    project: bool = False,
) -> Iterator[Example]:
    """Joins gold sentences, which all have frames, with what the engine says of them.

    The scaffold learns from a sentence's `phrases`, or with `project`, from those of its dependency tree.
    """
    described, again = tee(described)
    plain = examples.encode(gold, again, words, names.features, graph, senses, for_training=for_training)
    for line, seen, example in zip(gold, described, plain, strict=True):
        phrases = treebank.project(seen["tags"], seen["heads"]) if project else line.get("phrases", [])
        syntax = None
        if seen["spans"]:
            syntax = Syntax(
                names.syntax.of_each([span["features"] for span in seen["spans"]]),
                np.array([span["node"] for span in seen["spans"]]),
                names.syntax.of_each([[path["feature"] for path in paths] for paths in seen["paths"]]),
                np.stack([names.steps.of_each([path["steps"] for path in paths]) for paths in seen["paths"]]),
            )
        bounds = np.array([phrase[:2] for phrase in phrases], dtype=np.int64).reshape(-1, 2)
        yield Example(example, names.units.of(seen["units"]), bounds, syntax, "phrases" not in line)


@dataclass(frozen=True)
class Batch:
    """Sentences of one length, with B targets in all, and N spans in each."""

    plain: examples.Batch
    spans: Spans
    units: Tensor  # B
    annotated: Tensor  # B
    phrases: Tensor  # N × sentences: whether a span is a phrase, or -1 if that is not known
    span_features: Tensor | None = None  # N × B × 3
    span_paths: Tensor | None = None  # N × B: rows of `paths`
    paths: Tensor | None = None  # distinct paths × steps

    @classmethod
    def of(cls, batch: Sequence[Example], longest_span: int, device: torch.device | str = "cpu") -> "Batch":
        plain = examples.Batch.of([example.plain for example in batch], device)
        spans, sentences = spans_of(plain.words.shape[1], longest_span), plain.sentences.cpu()
        phrases = torch.empty(len(spans), len(batch))
        for column, example in enumerate(batch):
            start, end = torch.from_numpy(example.phrases[np.diff(example.phrases)[:, 0] <= longest_span]).T
            phrases[:, column] = 0 if len(example.phrases) else -1
            phrases[spans.number(start, end), column] = 1
        tensors = [
            torch.from_numpy(np.concatenate([example.units for example in batch])),
            torch.tensor([example.annotated for example in batch])[sentences],
            phrases,
        ]
        if trees := [example.syntax for example in batch if example.syntax]:
            tensors += stack_syntax(trees)
        return cls(plain, spans, *(tensor.to(device) for tensor in tensors))


def stack_syntax(trees: Sequence[Syntax]) -> list[Tensor]:
    features, span_paths, paths, count = [], [], [], 0
    for tree in trees:
        for path_features, own_paths in zip(tree.path_features, tree.paths, strict=True):
            features.append(np.column_stack([tree.span_features, path_features[tree.nodes]]))
            span_paths.append(count + tree.nodes)
            paths.append(own_paths)
            count += len(own_paths)
    distinct, rows = np.unique(np.concatenate(paths), axis=0, return_inverse=True)
    return [torch.from_numpy(x) for x in (np.stack(features, 1), rows.ravel()[np.stack(span_paths, 1)], distinct)]
