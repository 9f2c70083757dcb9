"""The names of a table's rows, and the frozen word vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
UNKNOWN = "<unknown>"


class Rows:
    """Finds a row by its name. Row 0 serves for every name that is not listed, as in the engine."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._rows = {name: row for row, name in enumerate(self.names)}

    @classmethod
    def frequent(cls, counts: Counter[str], least: int, most: int) -> "Rows":
        """Row 0, then up to `most` names that were seen at least `least` times."""
        return cls([UNKNOWN, *(name for name, count in counts.most_common(most) if count >= least)])

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def __getitem__(self, name: str) -> int:
        return self._rows.get(name, 0)

    def of(self, names: Iterable[str]) -> Ints:
        return np.array([self._rows.get(name, 0) for name in names], dtype=np.int64)

    def of_each(self, tokens: Sequence[Sequence[str]]) -> Ints:
        """The rows of each token's features: tokens × features."""
        return self.of(name for names in tokens for name in names).reshape(len(tokens), -1)


class GrowingRows(Rows):
    """Gives each new name the next row, and counts how often each is asked for."""

    def __init__(self) -> None:
        super().__init__([])
        self.counts: Counter[str] = Counter()

    def of(self, names: Iterable[str]) -> Ints:
        names = list(names)
        self.counts.update(names)
        return np.array([self._rows.setdefault(name, len(self._rows)) for name in names], dtype=np.int64)


@dataclass(frozen=True)
class Vectors:
    """Word vectors as int8, with a scale for each word. The networks train on exactly what the file will hold."""

    rows: Rows
    data: NDArray[np.int8]
    scales: Floats

    @classmethod
    def quantise(cls, rows: Rows, values: Floats) -> "Vectors":
        scales = np.maximum(np.abs(values).max(axis=1), 1e-6) / 127
        return cls(rows, np.round(values / scales[:, None]).astype(np.int8), scales.astype(np.float32))

    def tensor(self) -> torch.Tensor:
        return torch.from_numpy(self.data * self.scales[:, None])
