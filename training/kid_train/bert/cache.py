"""A frozen BERT's outputs, which the engine computes several times faster than PyTorch does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ..engine import Engine
from ..files import Record, fingerprint, replacing

if TYPE_CHECKING:
    from ..examples import Example
    from ..model_file import BertPart

SHARD_SENTENCES = 4000
Context = NDArray[np.float16]


@dataclass(frozen=True)
class Contexts:
    """Shards in `folder`, each a file of rows and a list of its sentences. A sentence is found by its tokens."""

    engine: Engine
    model: Path
    folder: Path

    @classmethod
    def of(cls, engine: Engine, model: Path, bert: "BertPart", work: Path) -> "Contexts":
        """Each BERT, mix of layers, scaling and set of adapters has a folder of its own."""
        numbers = (bert.tensors[name].numpy().tobytes() for name in sorted(bert.tensors))
        return cls(engine, model, work / "contexts" / fingerprint(bert.pin["files"], *numbers))

    def shards(self) -> dict[Path, dict[str, int]]:
        """Each shard's rows, and the key and the length of its sentences."""
        return {path.with_suffix(".f16"): json.loads(path.read_text()) for path in self.folder.glob("[!p]*.json")}

    def compute(self, lines: Sequence[Record]) -> None:
        """Adds the sentences that no shard has. An interrupted run loses one shard at most."""
        known = {key for sentences in self.shards().values() for key in sentences}
        missing = list({key: line for line in lines if (key := fingerprint(line["tokens"])) not in known}.items())
        for first in tqdm(range(0, len(missing), SHARD_SENTENCES), "BERT", unit=" shards", disable=not missing):
            shard = dict(missing[first : first + SHARD_SENTENCES])
            path = self.folder / f"{fingerprint(list(shard))}.f16"
            with replacing(path) as partial:
                self.engine.write_contexts(self.model, shard.values(), partial)
            with replacing(path.with_suffix(".json")) as partial:
                partial.write_text(json.dumps({key: len(line["tokens"]) for key, line in shard.items()}))

    def read(self, lines: Sequence[Record]) -> list[Context]:
        """Tokens × BERT's width for each line, in maps of the shards, which need not fit in memory."""
        self.compute(lines)
        keys = [fingerprint(line["tokens"]) for line in lines]
        found: dict[str, Context] = {}
        for path, sentences in self.shards().items():
            if not sentences.keys().isdisjoint(keys):
                ends = np.cumsum(list(sentences.values()))
                rows = np.asarray(np.memmap(path, "<f2", "c")).reshape(ends[-1], -1)
                found.update(zip(sentences, np.split(rows, ends[:-1]), strict=True))
        return [found[key] for key in keys]

    def attach(self, lines: Sequence[Record], examples: Sequence["Example"]) -> list["Example"]:
        """Copies of the lines' examples that hold their contexts."""
        return [replace(example, context=context) for example, context in zip(examples, self.read(lines), strict=True)]
