"""The model files and the text that the steps run on."""

import json
import re
from pathlib import Path
from typing import Any

from .kit import ROOT


def architecture(model: Path) -> str | None:
    """What a model file calls itself. If it is no model file, the program will say so."""
    with model.open("rb") as file:
        size = min(int.from_bytes(file.read(8), "little"), model.stat().st_size)
        try:
            return str(json.loads(file.read(size))["__metadata__"]["architecture"])
        except (ValueError, KeyError, TypeError):
            return None


def read_gold(path: Path) -> list[dict[str, Any]]:
    """The records that have frames. Raises ValueError, with the cause, if it is not a file of gold records."""
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError as cause:
            raise ValueError(f"{path}:{number} is not JSON in UTF-8: {cause}") from None
        if not (isinstance(record, dict) and isinstance(record.get("tokens"), list)):
            raise ValueError(f"{path}:{number} has no list of tokens; give a file that `kid-infer corpus` wrote")
        if record.get("frames"):
            records.append(record)
    if not records:
        raise ValueError(f"{path} has no record with frames")
    return records


def plain_text(gold: list[dict[str, Any]]) -> list[str]:
    """Sentences as they are typed: the gold records' with their punctuation attached, or else the built-in sample's."""
    if not gold:
        return (ROOT / "src/cli/bench/sample.txt").read_text("utf-8").splitlines()
    return [re.sub(r" (?=[,.;:!?%)]|'s\b|n't\b)|(?<=[($]) ", "", " ".join(record["tokens"])) for record in gold]
