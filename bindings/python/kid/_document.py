"""What a parse gives back. Offsets count code points, so they slice strings; ends are exclusive."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kid import _native, _table

if TYPE_CHECKING:
    import pandas as pd

_MOST_DRAWN = 50
"""A notebook draws no more sentences than this, so that showing a whole book does not freeze it."""


@dataclass(slots=True)
class Element:
    """A frame element: a phrase and the role that it plays."""

    name: str
    """The role, such as "Recipient"."""
    core: bool
    """Whether FrameNet counts the role as essential to its frame."""
    score: float
    span: tuple[int, int]
    """The index of its first token, and the one after its last."""
    head: int
    """The index of its main word, past any preposition."""
    start: int
    end: int
    text: str

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        return {
            "name": self.name,
            "core": self.core,
            "score": self.score,
            "span": list(self.span),
            "head": self.head,
            "start": self.start,
            "end": self.end,
            "text": self.text,
        }


@dataclass(slots=True)
class Target:
    """The words that evoke a frame. Its tokens may have gaps; `start`, `end` and `text` cover first to last."""

    tokens: list[int]
    start: int
    end: int
    text: str

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        return {"tokens": list(self.tokens), "start": self.start, "end": self.end, "text": self.text}


@dataclass(slots=True)
class Frame:
    """A situation that a target evokes, with those who take part in it."""

    name: str
    """FrameNet's name for it, such as "Receiving"."""
    lu: str
    """The lexical unit, such as "receive.v"."""
    score: float
    target: Target
    elements: list[Element]
    """From left to right. They never overlap."""

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        target, elements = self.target.to_dict(), [element.to_dict() for element in self.elements]
        return {"name": self.name, "lu": self.lu, "score": self.score, "target": target, "elements": elements}


@dataclass(slots=True)
class Sentence:
    """One sentence and the frames that it evokes."""

    id: Any
    """Its record's id, or else the record's number, from 1."""
    sentence: int
    """Its number within the record, from 0."""
    offset: int
    """Where `text` starts in the record."""
    text: str
    tokens: list[str]
    frames: list[Frame]
    lemmas: list[str] = field(repr=False)
    pos: list[str] = field(repr=False)
    """Penn Treebank tags."""
    heads: list[int] = field(repr=False)
    """The index of the token that each depends on; -1 for the root."""
    offsets: list[tuple[int, int]] = field(repr=False)
    """Where each token starts and ends in `text`."""

    def to_dict(self, *, syntax: bool = False) -> dict[str, Any]:
        """The JSON record that the command line writes; `syntax` is its `--syntax`."""
        record = {"id": self.id, "sentence": self.sentence, "offset": self.offset, "text": self.text}
        record["tokens"] = list(self.tokens)
        if syntax:
            record |= {"lemmas": list(self.lemmas), "pos": list(self.pos), "heads": list(self.heads)}
            record["offsets"] = [list(offsets) for offsets in self.offsets]
        return record | {"frames": [frame.to_dict() for frame in self.frames]}

    def _repr_html_(self) -> str:
        return _native.html([self])


class Document(list[Sentence]):
    """The sentences of one record: a list that can also make a table, and that draws itself in a notebook."""

    __slots__ = ()

    def to_pandas(self, *, wide: bool = False) -> pd.DataFrame:
        """The same as `kid.to_pandas(self)`."""
        return to_pandas(self, wide=wide)

    def _repr_html_(self) -> str:
        note = f"<p>The first {_MOST_DRAWN} of {len(self)} sentences.</p>" if len(self) > _MOST_DRAWN else ""
        return _native.html(self[:_MOST_DRAWN]) + note


def to_pandas(results: Iterable[Sentence | Iterable[Sentence]], *, wide: bool = False) -> pd.DataFrame:
    """Makes a table of what `parse` or `parse_many` gave.

    It has the columns of the command line's CSV: a row for each element, and one for a frame that has none. With
    `wide`, it has a row for each frame, and a column for each role, where a role's several phrases are joined by " | ".
    """
    sentences = (each for result in results for each in ([result] if isinstance(result, Sentence) else result))
    return _table.wide(sentences) if wide else _table.long(sentences)


def read_lines(lines: bytes, record_id: Any) -> Document:
    """Reads the library's JSON Lines."""
    return Document(_sentence(json.loads(line), record_id) for line in lines.splitlines())


def _sentence(record: dict[str, Any], record_id: Any) -> Sentence:
    record["frames"] = [_frame(frame) for frame in record["frames"]]
    record["offsets"] = [(start, end) for start, end in record["offsets"]]
    return Sentence(id=record_id, **record)


def _frame(record: dict[str, Any]) -> Frame:
    record["target"] = Target(**record["target"])
    record["elements"] = [Element(**element | {"span": tuple(element["span"])}) for element in record["elements"]]
    return Frame(**record)
