"""A stage's result is named after its inputs, so that it is reused only while they stay the same."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from .engine import Engine
from .files import fingerprint, say
from .pipeline import Pipeline


@dataclass(frozen=True)
class Staged:
    """Each property of a subclass is a stage, which makes those that it needs."""

    pipeline: Pipeline

    @property
    def engine(self) -> Engine:
        return self.pipeline.engine

    @property
    def seed(self) -> int:
        return self.pipeline.recipe.seed

    @cached_property
    def corpus_name(self) -> str:
        return fingerprint(*sorted(self.pipeline.corpus().glob("*.json*")))

    def stage(self, name: str, inputs: Iterable[object], make: Callable[[Path], object]) -> Path:
        """The file that `make` writes, unless it has already for this corpus and these inputs."""
        stem, _, suffix = name.partition(".")
        path = self.pipeline.work / f"{stem}-{fingerprint(self.corpus_name, self.seed, *inputs)}.{suffix}"
        if not path.exists():
            say(f"making {path.name}")
            torch.manual_seed(self.seed)
            make(path)
        return path
