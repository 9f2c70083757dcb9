"""Sentences as pandas tables. pandas is imported only here, and only when a table is asked for."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from kid import _native

if TYPE_CHECKING:
    import pandas as pd

    from kid._document import Frame, Sentence

# Each column with its type, where pandas would guess wrong for an empty cell or an empty table.
_FRAME_COLUMNS = {
    "id": None,
    "sentence": "int64",
    "frame_index": "int64",
    "frame": None,
    "lu": None,
    "frame_score": "float64",
    "target": None,
}
_ELEMENT_COLUMNS = {
    "element": None,
    "core": "boolean",
    "element_score": "float64",
    "head": None,
    "element_text": None,
    "start": "Int64",
    "end": "Int64",
}
EVENT_COLUMNS = {
    "sentence": "int64",
    "frame": None,
    "lu": None,
    "target": None,
    "score": "float64",
    "status": None,
    "reported_by": None,
    "actor": None,
    "undergoer": None,
    "time": None,
    "place": None,
    "other_roles": None,
    "target_start": "int64",
    "target_end": "int64",
    "offset": "int64",
    "text": None,
}
"""The columns of the events table after `id`. Those without a type hold text."""


def long(sentences: Iterable[Sentence]) -> pd.DataFrame:
    """A row for each element, and one for a frame that has none."""
    rows: list[tuple[Any, ...]] = []
    for sentence, frame, first in _frames(sentences):
        elements: list[tuple[Any, ...]] = [
            (each.name, each.core, each.score, sentence.tokens[each.head], each.text, each.start, each.end)
            for each in frame.elements
        ]
        rows += [(*first, *cells, sentence.text) for cells in elements or [(None,) * len(_ELEMENT_COLUMNS)]]
    return _table(rows, _FRAME_COLUMNS | _ELEMENT_COLUMNS | {"text": None})


def wide(sentences: Iterable[Sentence]) -> pd.DataFrame:
    """A row for each frame, and a column for each role, in the order in which they first occur."""
    rows, phrases = [], []
    for sentence, frame, first in _frames(sentences):
        rows.append((*first, sentence.text))
        by_role: dict[str, list[str]] = {}
        for element in frame.elements:
            by_role.setdefault(element.name, []).append(element.text)
        phrases.append({role: " | ".join(texts) for role, texts in by_role.items()})
    roles = list(dict.fromkeys(role for each in phrases for role in each))
    columns = _FRAME_COLUMNS | {"text": None}
    # FrameNet's roles are capitalised, but a user's own may have a column's name.
    names = [f"{role}_element" if role in columns else role for role in roles]
    cells = [(*row, *map(each.get, roles)) for row, each in zip(rows, phrases, strict=True)]
    return _table(cells, columns | dict.fromkeys(names))


def events(sentences: Iterable[Sentence]) -> pd.DataFrame:
    """A row for each frame, with the same columns whatever the frame calls its roles."""
    rows = [(each.id, *(row[name] for name in EVENT_COLUMNS)) for each in sentences for row in event_rows(each)]
    return _table(rows, {"id": None} | EVENT_COLUMNS)


def event_rows(sentence: Sentence) -> list[dict[str, Any]]:
    """A sentence's rows of the events table, without the id."""
    rows: list[dict[str, Any]] = json.loads(_native.event_rows(sentence))
    return rows


def _frames(sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, Frame, tuple[Any, ...]]]:
    for sentence in sentences:
        for index, frame in enumerate(sentence.frames):
            cells = (sentence.id, sentence.sentence, index, frame.name, frame.lu, frame.score, frame.target.text)
            yield sentence, frame, cells


def _table(rows: list[tuple[Any, ...]], columns: Mapping[str, str | None]) -> pd.DataFrame:
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("a table needs pandas: pip install pandas", name="pandas") from error
    return pd.DataFrame(rows, columns=list(columns)).astype({name: kind for name, kind in columns.items() if kind})
