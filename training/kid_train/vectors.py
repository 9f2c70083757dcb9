"""Chooses the vocabulary, and shrinks pretrained vectors to fit the model file."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .engine import Engine
from .tables import UNKNOWN, Floats, Rows, Vectors

# Words rarer than this in the source are read only if the training text has them.
COMMON = 150_000


def read_source(source: str) -> tuple[dict[str, int], Floats]:
    """Each word's row, the most frequent word first, and the vectors: from a GloVe text file or a spaCy pipeline."""
    if Path(source).is_file():
        with open(source, encoding="utf-8") as lines:
            size = len(next(lines).split()) - 1
            lines.seek(0)
            split = (line.rstrip().rsplit(" ", size) for line in lines)
            words, rows = zip(*((parts[0], np.array(parts[1:], dtype=np.float32)) for parts in split), strict=True)
        return {word: row for row, word in enumerate(words)}, np.stack(rows)

    from .teacher import load

    vocabulary = load(source).vocab
    table = vocabulary.vectors
    return {vocabulary.strings[key]: row for key, row in table.key2row.items()}, np.asarray(table.data)


def build(engine: Engine, source: str, counts: Counter[str], needed: Iterable[str], words: int, size: int) -> Vectors:
    """Vectors for the `needed` names, and for those most frequent in `counts` and in the source."""
    source_rows, source_vectors = read_source(source)
    needed = set(needed)
    usable = [
        (rank, word)
        for rank, word in enumerate(source_rows)
        if word.split() == [word] and (rank < COMMON or word.lower() in counts or word.lower() in needed)
    ]
    # Of the spellings that share a name, the most frequent gives the vector.
    best: dict[str, tuple[int, str]] = {}
    for spelling, name in zip(usable, engine.spell((word for _, word in usable), "vectors"), strict=True):
        best.setdefault(name, spelling)

    total = counts.total()

    def frequency(name: str) -> float:
        """The word's share of our text, plus its share of the source's by Zipf's law."""
        return (name in needed) + counts[name] / total + 0.1 / (best[name][0] + 10)

    names = sorted(best, key=frequency, reverse=True)[: words - 1]
    values = reduce(source_vectors[[source_rows[best[name][1]] for name in names]], size)
    return Vectors.quantise(Rows([UNKNOWN, *names]), np.concatenate([np.zeros_like(values[:1]), values]))


def reduce(values: Floats, size: int) -> Floats:
    """The principal components of the vectors' directions, at a length that suits an LSTM's input."""

    def unit(rows: Floats) -> Floats:
        scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
        return scaled

    centred = unit(values) - unit(values).mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    reduced = unit(centred @ axes[:, ::-1][:, :size])
    return np.asarray(0.7 * np.sqrt(reduced.shape[1]) * reduced, dtype=np.float32)
