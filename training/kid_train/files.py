"""Reading and writing the trainer's files."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class TrainingError(Exception):
    """A failure that the user can mend. The message says how."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fingerprint(*inputs: object) -> str:
    """A short name for some bytes, files and JSON values, which changes if any of them does."""
    digest = hashlib.sha256()
    for part in inputs:
        content = part.read_bytes() if isinstance(part, Path) else part
        digest.update(hashlib.sha256(content if isinstance(content, bytes) else json.dumps(content).encode()).digest())
    return digest.hexdigest()[:16]


def read_records(path: Path) -> Iterator[Record]:
    with path.open(encoding="utf-8-sig") as lines:
        number = 0
        try:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                if not isinstance(record := json.loads(line), dict):
                    raise TrainingError(f"{path}, line {number}: it is not a JSON object")
                yield record
        except ValueError as error:
            raise TrainingError(f"{path}, line {max(number, 1)}: it is not JSON Lines in UTF-8: {error}") from error


def write_records(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only when it is whole: an interrupted run leaves no half file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{path.name}")
    yield partial
    partial.replace(path)
