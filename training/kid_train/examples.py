"""Annotated sentences as KID reads them, and batches of them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .files import Record
from .fkg import NO_FRAME, Graph
from .tables import Floats, Ints, Rows

MAX_STEPS = 16


@dataclass(frozen=True, slots=True)
class Target:
    first: int
    last: int
    places: NDArray[np.uint8]
    frame: int
    candidates: list[int]
    evidence: Floats  # candidates × 3: see `Senses.evidence`
    arguments: list[tuple[int, int, int]] | None  # first token, last token and role, from left to right, if known
    wanted: Floats | None = None  # under the extended lexicon: the probability to learn for each candidate


@dataclass(frozen=True, slots=True)
class Example:
    words: Ints
    features: Ints
    heads: Ints  # a root heads itself
    targets: list[Target]
    windows: list[list[list[int]]] | None = None  # for BERT: each window's tokens, and each token's pieces
    context: NDArray[np.float16] | None = None  # tokens × BERT's width, if it has been computed


class Senses:
    """How often each lexical unit has each frame. A learned mix of these counts is a sense's prior."""

    def __init__(self, full_text: Iterable[Record], exemplars: Iterable[Record]) -> None:
        annotated = [(line.get("document"), f["lu"], f["name"]) for line in full_text for f in line["frames"]]
        self.by_document = Counter(annotated)
        self.full_text = Counter((unit, frame) for _, unit, frame in annotated)
        self.exemplars = Counter((f["lu"], f["name"]) for line in exemplars for f in line["frames"])

    def evidence(self, unit: str, frame: str, document: str | None = "") -> tuple[float, float, float]:
        """Log counts for a sentence of `document`, or for an exemplar if that is None.

        A document's own annotations do not count, as they will not in new text. Exemplars are chosen to show every
        sense, not drawn from running text, so they have a number of their own.
        """
        shown = float(np.log1p(self.exemplars[unit, frame]))
        if document is None:
            return 0, 0, shown
        return float(np.log1p(2 * (self.full_text[unit, frame] - self.by_document[document, unit, frame]))), shown, 0


class StoredSenses(Senses):
    """The priors of a model file, in which the counts are mixed already. A loaded KID's mix passes them on."""

    def __init__(self, priors: dict[str, float]) -> None:
        self.priors = priors

    def evidence(self, unit: str, frame: str, document: str | None = "") -> tuple[float, float, float]:
        return self.priors.get(f"{unit} {frame}", 0), 0, 0


def lexicon_evidence(candidates: list[tuple[str, float, bool]]) -> Floats:
    """From each candidate's frame, share and whether FrameNet lists it. `docs/model-file.md` has the formula."""
    rows = [(math.log(10 * share + 0.3), name == NO_FRAME, listed) for name, share, listed in candidates]
    return np.array(rows, dtype=np.float32)


def arguments(frame: Record, graph: Graph) -> list[tuple[int, int, int]]:
    """The elements that the decoder can build: from left to right, without one that overlaps an earlier one."""
    kept: list[tuple[int, int, int]] = []
    for element in sorted(frame["elements"], key=lambda element: (element["span"][0], -element["span"][1])):
        (start, end), role = element["span"], graph.elements.get((frame["name"], element["name"]))
        if role is not None and (not kept or kept[-1][1] < start):
            kept.append((start, end - 1, role))
    return kept[: MAX_STEPS - 1]


def encode(
    gold: Iterable[Record],
    described: Iterable[Record],
    words: Rows,
    features: Rows,
    graph: Graph,
    senses: Senses,
    *,
    for_training: bool = True,
) -> Iterator[Example]:
    """Joins gold sentences with what `Engine.kid_features` says of them.

    A target's candidates are its unit's frames. Only `for_training` are they sure to include the gold one. A target of
    the extended lexicon brings its own `candidates`, with what is `wanted` of each, and may lack `elements`.
    """
    names = list(graph.frames)

    def target(frame: Record, places: list[int], document: str | None) -> Target:
        tokens, node = frame["target"]["tokens"], graph.frames[frame["name"]]
        placed, known = np.array(places, dtype=np.uint8), arguments(frame, graph) if "elements" in frame else None
        if senses_of_word := frame.get("candidates"):
            nodes, wanted = [graph.frames[c[0]] for c in senses_of_word], np.array(frame["wanted"], dtype=np.float32)
            return Target(tokens[0], tokens[-1], placed, node, nodes, lexicon_evidence(senses_of_word), known, wanted)
        listed = graph.units.get(frame["lu"], [])
        candidates = list(dict.fromkeys([*listed, node])) if for_training else listed or list(range(len(names)))
        evidence = np.array([senses.evidence(frame["lu"], names[c], document) for c in candidates], dtype=np.float32)
        return Target(tokens[0], tokens[-1], placed, node, candidates, evidence, known)

    for line, seen in zip(gold, described, strict=True):
        heads = np.array([at if head is None else head for at, head in enumerate(seen["heads"])])
        targets = [target(*pair, line.get("document")) for pair in zip(line["frames"], seen["places"], strict=True)]
        if targets:
            edges = [*seen.get("windows", []), len(heads)]
            windows = [seen["pieces"][start:end] for start, end in pairwise(edges)] or None
            yield Example(words.of(seen["vectors"]), features.of_each(seen["features"]), heads, targets, windows)


@dataclass(frozen=True)
class Batch:
    """S sentences of T tokens each, with B targets in all. Ragged lists are padded with -1."""

    examples: Sequence[Example]
    words: Tensor  # S × T
    features: Tensor  # S × T × features
    heads: Tensor  # S × T
    sentences: Tensor  # B
    spans: Tensor  # B × 2
    places: Tensor  # B × T
    frames: Tensor  # B
    candidates: Tensor  # B × most candidates
    evidence: Tensor  # B × most candidates × 3
    wanted: Tensor  # B × most candidates: probabilities
    extended: Tensor  # B: whether the evidence is the extended lexicon's
    arguments: Tensor  # B × (most arguments + 1) × 3
    has_arguments: Tensor  # B: whether they are known
    context: Tensor | None = None  # S × T × BERT's width, if every example has one

    @classmethod
    def of(cls, examples: Sequence[Example], device: torch.device | str = "cpu") -> "Batch":
        targets = [target for example in examples for target in example.targets]
        candidates = np.full((len(targets), max(len(target.candidates) for target in targets)), -1)
        evidence = np.zeros((*candidates.shape, 3), dtype=np.float32)
        wanted = np.zeros(candidates.shape, dtype=np.float32)
        steps = np.full((len(targets), max(len(target.arguments or ()) for target in targets) + 1, 3), -1)
        for row, target in enumerate(targets):
            candidates[row, : len(target.candidates)] = target.candidates
            evidence[row, : len(target.candidates)] = target.evidence
            is_gold = np.equal(target.candidates, target.frame)
            wanted[row, : len(target.candidates)] = is_gold if target.wanted is None else target.wanted
            if target.arguments:
                steps[row, : len(target.arguments)] = target.arguments
        arrays = (
            np.stack([example.words for example in examples]),
            np.stack([example.features for example in examples]),
            np.stack([example.heads for example in examples]),
            np.repeat(np.arange(len(examples)), [len(example.targets) for example in examples]),
            np.array([(target.first, target.last) for target in targets]),
            np.stack([target.places for target in targets]).astype(np.int64),
            np.array([target.frame for target in targets]),
            candidates,
            evidence,
            wanted,
            np.array([target.wanted is not None for target in targets]),
            steps,
            np.array([target.arguments is not None for target in targets]),
        )
        batch = cls(examples, *(torch.from_numpy(array).to(device) for array in arrays))
        contexts = [example.context for example in examples if example.context is not None]
        if len(contexts) < len(examples):
            return batch
        return replace(batch, context=torch.from_numpy(np.stack(contexts)).to(device).float())
