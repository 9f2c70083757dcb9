"""A frozen BERT's outputs, which the engine computes several times faster than PyTorch does."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..engine import Engine
from ..examples import Example
from ..files import Record, TrainingError, replacing


def with_contexts(
    engine: Engine, model: Path, lines: list[Record], examples: list[Example], work: Path
) -> list[Example]:
    """Copies of the lines' examples that hold their contexts, which stay in a file in `work`."""
    path, lengths = work / "contexts.f16", [len(example.words) for example in examples]
    if not path.exists():
        with replacing(path) as partial:
            engine.write_contexts(model, lines, partial)
    numbers = np.memmap(path, dtype="<f2", mode="c")
    if len(numbers) % sum(lengths):
        raise TrainingError(f"{path} is from another recipe or corpus; remove it, or use another --work")
    contexts = np.split(np.asarray(numbers).reshape(sum(lengths), -1), np.cumsum(lengths)[:-1])
    return [replace(example, context=context) for example, context in zip(examples, contexts, strict=True)]
