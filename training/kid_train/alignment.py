"""Brings a user's labels, given by tokens or by characters, to the shape of the corpus's records."""

from collections.abc import Iterator
from pathlib import Path

from .engine import Engine
from .files import Record, TrainingError, read_records
from .fkg import Graph


class Unaligned(Exception):
    """Why a label cannot be used."""


def read(engine: Engine, model: Path, graph: Graph, path: Path) -> tuple[list[Record], list[str]]:
    """The file's sentences that have a usable frame, and a note on each label that is left out."""
    records = list(read_records(path))
    for number, record in enumerate(records, 1):
        if not (isinstance(record.get("frames"), list) and (record.get("tokens") or record.get("text"))):
            raise TrainingError(f'{path}, record {number}: it needs "frames", and "text" or "tokens"')
    bare = ({"id": at, "text": r.get("text"), "tokens": r.get("tokens")} for at, r in enumerate(records))
    sentences: list[list[Record]] = [[] for _ in records]
    for sentence in engine.parse(model, bare, "--syntax"):
        sentences[sentence["id"]].append(sentence | {"frames": []})

    notes = []
    for number, (record, own) in enumerate(zip(records, sentences, strict=True), 1):
        for frame in record["frames"]:
            notes += [f"{path}, record {number}: {note}" for note in place(frame, record, own, graph)]
    gold = [{"tokens": s["tokens"], "frames": s["frames"]} for own in sentences for s in own if s["frames"]]

    # The engine names the unit of each target that came without one.
    given = ({"tokens": s["tokens"], "targets": [request(frame) for frame in s["frames"]]} for s in gold)
    for sentence, parsed in zip(gold, engine.parse(model, given), strict=True):
        for frame, named in zip(sentence["frames"], parsed["frames"], strict=True):
            frame["lu"] = frame["lu"] or named["lu"]
    return gold, notes


def request(frame: Record) -> Record:
    return {"tokens": frame["target"]["tokens"], "frame": frame["name"]}


def place(frame: Record, record: Record, sentences: list[Record], graph: Graph) -> Iterator[str]:
    """Adds a frame to its sentence. A frame that lost an element would teach that it is absent, so it is left out."""
    name = frame.get("name") if isinstance(frame, dict) else None
    try:
        if name not in graph.frames:
            raise Unaligned("the model has no such frame; add it with --frames")
        sentence, target = locate(frame.get("target"), record, sentences, "the target")
        elements = []
        for element in frame.get("elements", []):
            role = element.get("name") if isinstance(element, dict) else None
            if (name, role) not in graph.elements:
                raise Unaligned(f"it has no element {role!r}")
            where, tokens = locate(element, record, sentences, f"the element {role}")
            if where is not sentence:
                raise Unaligned(f"the element {role} is in another sentence than the target")
            elements.append({"name": role, "span": [tokens[0], tokens[-1] + 1]})
        sentence["frames"].append(
            {"name": name, "lu": frame.get("lu"), "target": {"tokens": target}, "elements": elements}
        )
    except (Unaligned, TypeError, ValueError) as cause:
        yield f"left out the frame {name!r}: {cause}"


def locate(label: Record | None, record: Record, sentences: list[Record], what: str) -> tuple[Record, list[int]]:
    """A label's sentence and tokens. Token indices count only where the record gave its own tokens."""
    if not isinstance(label, dict):
        raise Unaligned(f"{what} is missing")
    if record.get("tokens") and ("tokens" in label or "span" in label):
        tokens = sorted(set(label["tokens"])) if "tokens" in label else list(range(*label["span"]))
        if not tokens or any(token not in range(len(record["tokens"])) for token in tokens):
            raise Unaligned(f"{what} is empty or out of range")
        return sentences[0], tokens
    if "start" not in label or "end" not in label:
        raise Unaligned(f'{what} needs "start" and "end", or token indices in a record with "tokens"')

    text = " ".join(record["tokens"]) if record.get("tokens") else record["text"]
    words = text[label["start"] : label["end"]]
    start = label["start"] + len(words) - len(words.lstrip())
    end = start + len(words.strip())
    for sentence in sentences:
        starts, ends = ([sentence["offset"] + pair[side] for pair in sentence["offsets"]] for side in (0, 1))
        if start < end and start in starts and end in ends:
            return sentence, list(range(starts.index(start), ends.index(end) + 1))
    raise Unaligned(f"{what}, {words!r}, is not whole tokens of one sentence")
