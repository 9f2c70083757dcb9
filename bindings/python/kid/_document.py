"""What a parse gives back. Offsets count code points, so they slice strings; ends are exclusive."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from kid import _native, _table

if TYPE_CHECKING:
    import pandas as pd

_MOST_DRAWN = 50
"""A notebook draws no more sentences than this, so that showing a whole book does not freeze it."""

Status: TypeAlias = Literal["stated", "negated", "unrealised"]
Macrorole: TypeAlias = Literal["actor", "undergoer"]


def _unpickle(self: Any, state: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
    """Gives its default to each field that a pickle from an earlier release lacks."""
    of_subclass, own = state
    defaults = {each.name: each.default for each in fields(self) if each.default is not MISSING}
    for name, value in (defaults | own | (of_subclass or {})).items():
        setattr(self, name, value)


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
    macrorole: Macrorole | None = None
    """The actor is the one who does, causes or experiences it, and the undergoer is what is acted on."""

    __setstate__ = _unpickle

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        return {
            "name": self.name,
            "core": self.core,
            "macrorole": self.macrorole,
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
class Speaker:
    """The phrase that names who says or believes something."""

    span: tuple[int, int]
    """The index of its first token, and the one after its last."""
    start: int
    end: int
    text: str

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        return {"span": list(self.span), "start": self.start, "end": self.end, "text": self.text}


@dataclass(slots=True)
class Reported:
    """In whose words or thoughts a frame stands."""

    cue: int
    """The index of the word of saying or believing."""
    speaker: Speaker | None
    """None if the sentence does not name them."""

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        return {"cue": self.cue, "speaker": self.speaker and self.speaker.to_dict()}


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
    listed: bool = True
    """Whether FrameNet itself lists this unit in this frame."""
    event: bool = False
    """Whether it is something that happens or is done: a verb, or a noun such as "attack"."""
    status: Status = "stated"
    """How the sentence presents it. That is the sentence's claim, and says nothing of the truth."""
    reported: Reported | None = None
    """The nearest saying or believing in whose content it stands."""

    __setstate__ = _unpickle

    def to_dict(self) -> dict[str, Any]:
        """Its part of the JSON record."""
        return {
            "name": self.name,
            "lu": self.lu,
            "listed": self.listed,
            "score": self.score,
            "event": self.event,
            "status": self.status,
            "reported": self.reported and self.reported.to_dict(),
            "target": self.target.to_dict(),
            "elements": [element.to_dict() for element in self.elements],
        }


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

    def events_table(self) -> pd.DataFrame:
        """The same as `kid.events_table(self)`."""
        return events_table(self)

    def _repr_html_(self) -> str:
        note = f"<p>The first {_MOST_DRAWN} of {len(self)} sentences.</p>" if len(self) > _MOST_DRAWN else ""
        return _native.html(self[:_MOST_DRAWN]) + note


def to_pandas(results: Iterable[Sentence | Iterable[Sentence]], *, wide: bool = False) -> pd.DataFrame:
    """Makes a table of what `parse` or `parse_many` gave.

    It has the columns of the command line's CSV: a row for each element, and one for a frame that has none. With
    `wide`, it has a row for each frame, and a column for each role, where a role's several phrases are joined by " | ".
    """
    return _table.wide(_sentences(results)) if wide else _table.long(_sentences(results))


def events_table(results: Iterable[Sentence | Iterable[Sentence]]) -> pd.DataFrame:
    """Makes the command line's `--format events` of what `parse` or `parse_many` gave.

    It has a row for each frame, with its status, its speaker, and its actor, undergoer, time and place.
    """
    return _table.events(_sentences(results))


def _sentences(results: Iterable[Sentence | Iterable[Sentence]]) -> Iterator[Sentence]:
    return (each for result in results for each in ([result] if isinstance(result, Sentence) else result))


def read_lines(lines: bytes, record_id: Any) -> Document:
    """Reads the library's JSON Lines."""
    return Document(_sentence(json.loads(line), record_id) for line in lines.splitlines())


def _sentence(record: dict[str, Any], record_id: Any) -> Sentence:
    record["frames"] = [read_frame(frame) for frame in record["frames"]]
    record["offsets"] = [(start, end) for start, end in record["offsets"]]
    return Sentence(id=record_id, **record)


def read_frame(record: dict[str, Any]) -> Frame:
    """Reads what `Frame.to_dict` gives, and leaves it as it is."""
    parts: dict[str, Any] = {
        "target": Target(**record["target"]),
        "elements": [Element(**_with_span(element)) for element in record["elements"]],
        "reported": record["reported"] and _reported(**record["reported"]),
    }
    return Frame(**record | parts)


def _reported(cue: int, speaker: dict[str, Any] | None) -> Reported:
    return Reported(cue, None if speaker is None else Speaker(**_with_span(speaker)))


def _with_span(phrase: dict[str, Any]) -> dict[str, Any]:
    return phrase | {"span": tuple(phrase["span"])}
