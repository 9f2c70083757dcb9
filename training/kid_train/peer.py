"""A model file as PyTorch runs it, for benchmarks that time the engine beside it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from . import model_file
from .decoding import Decision, Decoder
from .engine import Engine
from .examples import Batch, StoredSenses, encode
from .files import Record, TrainingError
from .kid import Kid
from .settings import PAPER_SIZES


class Peer:
    """KID, with its BERT if it has one, without the front end, under `inference_mode`.

    With `paper`, the file's KID gives way to an untrained one of the paper's shape. Its decoder then takes as many
    steps as the annotation has, so that it does a trained one's work.
    """

    def __init__(self, path: Path, *, paper: bool = False, device: str = "cpu") -> None:
        self.path, self.paper, self.device = path, paper, device
        self.model = model_file.load(path)
        if (kid := self.model.kid) is None:
            raise TrainingError(f"{path} holds only a front end")
        if paper:
            kid = Kid(PAPER_SIZES, kid.vectors, len(kid.features), kid.rgcn.graph)
        self.decoder = Decoder(kid.to(device))
        self.reader = None
        if bert := self.model.bert:
            from .bert.reader import Reader
            from .bert.source import Source

            source = Source.pinned(bert.pin)
            self.reader = Reader(source, bert.tensors, device).merged()

    def prepare(self, engine: Engine, gold: Sequence[Record]) -> list[Batch]:
        """A batch for each gold sentence that has targets, with the engine's tags and trees. Do not time this."""
        model, described = self.model, engine.kid_features(self.path, gold)
        graph, senses = self.decoder.kid.rgcn.graph, StoredSenses(model.senses)
        examples = encode(gold, described, model.vectors.rows, model.kid_features, graph, senses, for_training=False)
        return [Batch.of([example], self.device) for example in examples]

    def parse(self, batch: Batch) -> list[Decision]:
        if self.reader is not None:
            with torch.inference_mode():
                batch = replace(batch, context=self.reader(batch.examples))
        return self.decoder.parse(batch, gold_lengths=self.paper)
