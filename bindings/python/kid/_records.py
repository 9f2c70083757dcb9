"""Turns what Python's users hold into the records that the library reads."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

Record: TypeAlias = str | Iterable[str] | Mapping[str, Any] | None
"""Running text, the tokens of one sentence, or a record as the command line reads it. A missing value is no text."""

_KEYS = frozenset({"text", "tokens", "targets", "lemmas", "pos", "heads", "deprels", "tree"})
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoded(NamedTuple):
    """A record, ready for the native half."""

    id: Any
    source: str
    is_json: bool


def encode(record: object, number: int) -> Encoded:
    """Encodes the record of this number. Whatever is wrong with it is left for the library to name."""
    if _is_missing(record):
        return Encoded(number, "", is_json=False)
    if isinstance(record, str):
        # UTF-8 cannot hold half a surrogate pair. One character for another keeps the offsets right.
        return Encoded(number, _SURROGATE.sub("\ufffd", record), is_json=False)
    if not isinstance(record, Mapping):
        is_tokens = isinstance(record, Iterable) and not isinstance(record, bytes | bytearray | set | frozenset)
        return Encoded(number, _json({"tokens" if is_tokens else "text": record}), is_json=True)

    given = {str(key): None if _is_missing(value) else value for key, value in record.items()}
    own_id = given.get("id", next((value for key, value in given.items() if _plain(key) == "id"), None))
    # Other keys may hold anything. Only their names are needed, for messages.
    fields = {key: value if _plain(key) in _KEYS else None for key, value in given.items()}
    return Encoded(number if own_id is None else own_id, _json(fields), is_json=True)


def _plain(key: str) -> str:
    return key.strip().lower()


def _is_missing(value: object) -> bool:
    """Whether it is None, or what pandas has in an empty cell."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or value is getattr(sys.modules.get("pandas"), "NA", None)


def _json(fields: Mapping[str, object]) -> str:
    return json.dumps(fields, default=_stand_in, skipkeys=True)


def _stand_in(value: object) -> object:
    """JSON for NumPy's arrays and numbers and for other containers. The rest shows in a message as its type."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    return {"type": type(value).__name__}
