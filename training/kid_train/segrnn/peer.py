"""A SegRNN's file as PyTorch runs it, for benchmarks that time the engine beside it."""

from collections.abc import Sequence
from pathlib import Path

from ..engine import Engine
from ..examples import StoredSenses
from ..files import Record
from . import decoding, file
from .examples import Batch, describe, encode


class Peer:
    """The SegRNN alone, without the front end, under `inference_mode`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model, self.network = file.load(path)

    def prepare(self, engine: Engine, gold: Sequence[Record]) -> list[Batch]:
        """A batch for each gold sentence, which must have targets, with the engine's features. Do not time this."""
        network, words, senses = self.network, self.model.vectors.rows, StoredSenses(self.model.senses)
        described = describe(engine, self.path, network.syntax_kind, network.longest_span, gold)
        examples = encode(gold, described, words, network.names, network.graph, senses, for_training=False)
        return [Batch.of([example], network.longest_span) for example in examples]

    def parse(self, batch: Batch) -> list[decoding.Decision]:
        return decoding.parse(self.network, batch)
