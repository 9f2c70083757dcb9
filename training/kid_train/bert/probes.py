"""Compares frozen encoders, mixes of their layers, and definitions as the FKG's inputs, at one short budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .. import experiments, kid_training
from ..examples import Batch
from ..files import Record, TrainingError, fingerprint, replacing
from ..fkg import Graph, Rgcn
from ..kid import Kid
from ..open_text import TOKEN
from ..pipeline import Pipeline
from ..settings import KidSizes
from . import encoders
from .training import SPREAD

# A layer's share is the softmax of its weight times this, so that a short run can move it.
MIX_SPEED = 5.0
DEFINITION_TOKENS = 32

Sentences = list[list[str]]


@dataclass(frozen=True)
class Probe:
    encoder: str
    layers: tuple[int, int] | None  # the first and the last, from 1, whose mean is the context; or a learned mix of all
    definitions: str | None  # the encoder that reads them


class DefinedRgcn(Rgcn):
    """A node's input also has a linear map of its definition's vector."""

    definitions: Tensor

    def __init__(self, graph: Graph, size: int, definitions: Tensor) -> None:
        super().__init__(graph, size)
        self.register_buffer("definitions", F.pad(definitions, (0, 0, 0, 1)), persistent=False)
        self.defined = nn.Linear(definitions.shape[1], size, bias=False)

    def mean_inputs(self, rows: Tensor, nodes: Tensor, offsets: Tensor) -> Tensor:
        means: Tensor = self.defined(F.embedding_bag(nodes, self.definitions, offsets, mode="mean"))
        return super().mean_inputs(rows, nodes, offsets) + means


class ProbedKid(Kid):
    """Its batches' contexts have a vector for each layer, which it mixes."""

    def __init__(
        self, shape: Sequence[int], defined: Tensor | None, sizes: KidSizes, vectors: Tensor, rows: int, graph: Graph
    ) -> None:
        super().__init__(sizes, vectors, rows, graph)
        self.mix = nn.Parameter(torch.zeros(shape[0]))
        self.add_context(shape[1])
        if defined is not None:
            self.rgcn = DefinedRgcn(graph, sizes.node, defined)

    def shares(self) -> Tensor:
        return (MIX_SPEED * self.mix).softmax(0)

    def encode(self, batch: Batch) -> Tensor:
        assert batch.context is not None
        return super().encode(replace(batch, context=self.shares() @ batch.context))


def run(pipeline: Pipeline, probe: Probe, out: Path) -> Record:
    """Trains on the full text, and returns the scores on dev."""
    front_end, model = pipeline.base(out)
    full_text, gold = (experiments.keeping(pipeline.split(name), lambda _: True) for name in ("train", "dev"))
    graph = Graph(model.ontology)
    lessons = kid_training.Lessons(pipeline.engine, front_end, model.vectors.rows, graph, full_text, [])
    examples = lessons.full_text + lessons.unseen(gold)

    contexts = kept(pipeline.work, partial(every_layer, probe.encoder), [line["tokens"] for line in full_text + gold])
    if probe.layers:
        first, last = probe.layers
        if not 1 <= first <= last <= contexts.shape[1]:
            raise TrainingError(f"1 ≤ first ≤ last ≤ {contexts.shape[1]} must hold for the layers of {probe.encoder}")
        contexts = standardised(contexts[:, first - 1 : last].mean(1, keepdim=True)).half()
    own = contexts.split([len(example.words) for example in examples])
    examples = [replace(example, context=context.numpy()) for example, context in zip(examples, own, strict=True)]
    lessons.full_text, dev = examples[: len(full_text)], examples[len(full_text) :]

    defined = None
    if probe.definitions:
        defined = kept(pipeline.work, partial(sentence_vectors, probe.definitions), definitions(model.ontology))
    kid = kid_training.train(model, lessons, pipeline.recipe, out, partial(ProbedKid, contexts.shape[1:], defined))
    assert isinstance(kid, ProbedKid)
    scores = experiments.score(pipeline.engine, front_end, kid, gold, dev, out)
    return scores | {"mix": [round(share, 3) for share in kid.shares().tolist()]}


def kept(work: Path, make: "partial[Tensor]", sentences: Sentences) -> Tensor:
    """What `make` gives for the sentences, computed once."""
    path = work / f"{make.func.__name__}-{fingerprint(make.args, sentences)}.pt"
    if not path.exists():
        with replacing(path) as unfinished:
            torch.save(make(sentences), unfinished)
    found: Tensor = torch.load(path)
    return found


def every_layer(encoder: str, sentences: Sentences) -> Tensor:
    """All their tokens × layers × width. Some encoders' layers grow too large for f16, so each vector is normed."""
    found = {at: F.layer_norm(own, own.shape[-1:]).half() for at, own in encoders.states(encoder, sentences)}
    joined = torch.cat([found.pop(at) for at in range(len(sentences))])
    return torch.stack([standardised(layer).half() for layer in joined.unbind(1)], dim=1)


def sentence_vectors(encoder: str, sentences: Sentences) -> Tensor:
    found = {at: own[:, -1].mean(0) for at, own in encoders.states(encoder, sentences)}
    return standardised(torch.stack([found[at] for at in range(len(sentences))]))


def standardised(rows: Tensor) -> Tensor:
    rows = rows.float()
    return (rows - rows.mean(0)) * (SPREAD / rows.std(0).clamp(min=1e-3))


def definitions(ontology: Record) -> Sentences:
    """The name and the definition of each of the FKG's nodes, but for the dummy."""
    nodes = [*ontology["frames"], *(element for frame in ontology["frames"] for element in frame["elements"])]
    texts = (f"{node['name']}: {node.get('definition', '')}".replace("_", " ") for node in nodes)
    return [TOKEN.findall(text)[:DEFINITION_TOKENS] for text in texts]
