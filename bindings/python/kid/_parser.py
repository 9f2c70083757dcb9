"""The parser."""

import functools
import hashlib
import json
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, overload

from kid import _native
from kid._document import Document, read_lines
from kid._records import Encoded, Record, encode

_BATCH_CHARACTERS = 1 << 18
"""A batch ends early once it has this much text, so that long documents do not pile up in memory."""


@dataclass(frozen=True)
class Settings:
    """All that is needed to open the same parser again."""

    weights: str | None
    device: str
    precision: str
    frames: str | None
    bert: str | None
    threads: int | None
    only: tuple[str, ...]
    min_score: float
    lexicon: str = "extended"
    events: bool = False
    min_element_score: float | None = None


class Parser:
    """Parses English with one model, which is opened once, here.

    Any number of threads may call it at once. It can be pickled, as its settings: the files that they name must be
    there where it is unpickled.

    Args:
        weights: A model file. The default is the bundled model.
        device: "auto", "cpu", "cuda", "cuda:N" or "reference".
        precision: "auto", "f32" or "int8" on the CPU, or "f16" on CUDA.
        threads: How many threads one call may use. The default is one for each core.
        frames: A JSON file of your own frames and lexical units.
        bert: For KID (BERT), a folder with BERT's files. The default is the folder in `KID_BERT`, and else the Hugging
            Face cache, into which they are downloaded on first use.
        only: Keep only these frames, and only sentences that have one. "Killing+" adds those that inherit from it.
        min_score: Drop frames and elements that score less.
        min_element_score: The threshold for elements, in place of `min_score`.
        lexicon: Which words and senses are known: "extended", or "framenet" for FrameNet's own alone.
        events: Keep only the frames of things that happen or are done: verbs, and nouns such as "attack".

    Raises:
        OSError: A file cannot be read.
        ValueError: An option or a file is wrong, or BERT cannot be downloaded.
        RuntimeError: The device is missing.
    """

    def __init__(
        self,
        weights: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        precision: str = "auto",
        threads: int | None = None,
        frames: str | os.PathLike[str] | None = None,
        bert: str | os.PathLike[str] | None = None,
        only: str | Iterable[str] | None = None,
        min_score: float | None = None,
        min_element_score: float | None = None,
        lexicon: str = "extended",
        events: bool = False,
    ) -> None:
        if threads is not None and operator.index(threads) < 0:
            raise ValueError(f"threads cannot be negative; found {threads}")
        self._settings = Settings(
            weights=_existing(weights),
            device=device,
            precision=precision,
            frames=_existing(frames),
            bert=_existing(bert),
            threads=threads,
            only=tuple(only.split(",") if isinstance(only, str) else () if only is None else only),
            min_score=0.0 if min_score is None else min_score,
            lexicon=lexicon,
            events=events,
            min_element_score=min_element_score,
        )
        self._engine = _native.Engine(self._settings)
        self._frames_digest = _digest(self._settings.frames)

    @property
    def info(self) -> dict[str, Any]:
        """The `version`, the model's `sha256`, the `device`, `precision` and `hardware`, and any `fallback`."""
        info: dict[str, Any] = json.loads(self._engine.info())
        return info

    def parse(self, record: Record) -> Document:
        """Parses running text, the tokens of one sentence, or a record such as `{"tokens": ..., "targets": ...}`.

        Raises:
            ValueError: The record is bad. The parser is still usable.
        """
        [result] = self._parse_batch([encode(record, 1)])
        if isinstance(result, ValueError):
            raise result
        return result

    @overload
    def parse_many(
        self, records: Iterable[Record], *, batch_size: int = ..., return_errors: Literal[False] = ...
    ) -> Iterator[Document]: ...

    @overload
    def parse_many(
        self, records: Iterable[Record], *, batch_size: int = ..., return_errors: bool
    ) -> Iterator[Document | ValueError]: ...

    def parse_many(
        self, records: Iterable[Record], *, batch_size: int = 256, return_errors: bool = False
    ) -> Iterator[Document | ValueError]:
        """Gives what `parse` would for each record, lazily and in order. It is faster, since it works in batches.

        Args:
            records: Any iterable, even an endless one. Those without an id are numbered from 1.
            batch_size: How many records it may read ahead.
            return_errors: Give a bad record's `ValueError` in its place, and go on, instead of raising it.
        """
        if isinstance(records, str | bytes | Mapping) or hasattr(records, "columns"):
            raise TypeError(
                f"parse_many takes many records, such as a list or a column of texts, not a {type(records).__name__}"
            )
        if operator.index(batch_size) < 1:
            raise ValueError(f"batch_size must be at least 1; found {batch_size}")
        return self._stream(_batches(iter(records), batch_size), return_errors)

    def _stream(self, batches: Iterator[list[Encoded]], return_errors: bool) -> Iterator[Document | ValueError]:
        results = (result for batch in batches for result in self._parse_batch(batch))
        for number, result in enumerate(results, 1):
            if isinstance(result, ValueError) and not return_errors:
                raise ValueError(f"record {number}: {result}")
            yield result

    def _parse_batch(self, batch: list[Encoded]) -> Iterator[Document | ValueError]:
        answers = self._engine.parse([(record.source, record.is_json) for record in batch])
        for record, answer in zip(batch, answers, strict=True):
            yield ValueError(answer) if isinstance(answer, str) else read_lines(answer, record.id)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": self.info["sha256"]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _engine=_reopen(state["_settings"], state["_engine"], state["_frames_digest"]))

    def __repr__(self) -> str:
        info = self.info
        return f"<kid.Parser on {info['device']} ({info['hardware']}), {info['precision']}, model {info['sha256'][:8]}>"


@functools.lru_cache(maxsize=4)
def _reopen(settings: Settings, model_digest: str, frames_digest: str | None) -> _native.Engine:
    """A pool's worker unpickles the parser with each task, and must not open the model each time."""
    engine = _native.Engine(settings)
    if json.loads(engine.info())["sha256"] != model_digest:
        raise ValueError(f"{settings.weights or 'the bundled model'} is not the model of the parser that was pickled")
    if _digest(settings.frames) != frames_digest:
        raise ValueError(f"{settings.frames} has changed since the parser was made")
    return engine


def _existing(path: str | os.PathLike[str] | None) -> str | None:
    """The path in a form that survives a change of folder. A missing file raises what it would anywhere."""
    if path is None:
        return None
    absolute = os.path.abspath(path)
    os.stat(absolute)
    return absolute


def _digest(path: str | None) -> str | None:
    return None if path is None else hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _batches(records: Iterator[Record], size: int) -> Iterator[list[Encoded]]:
    batch: list[Encoded] = []
    characters = 0
    for number, record in enumerate(records, 1):
        batch.append(encode(record, number))
        characters += len(batch[-1].source)
        if len(batch) == size or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
