"""Reads the model-labelled senses in `training/data`, and joins them with the targets that the engine proposes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..engine import Engine
from ..files import Record
from ..fkg import NO_FRAME
from ..open_text import TOKEN

# Of several frames that are right, the first is to have this much of the probability.
FIRST_SHARE = 0.7
MARK = re.compile(r"\[([^\]|]+)\|([^\]]+)\]")

# The frames that are right for each target's tokens, the best first.
Labels = dict[tuple[int, ...], list[str]]


def lines_of(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]


def frame_name(label: str) -> str:
    return NO_FRAME if label == "-" else label


def uses(path: Path, sentences: Mapping[str, Record]) -> Iterator[Record]:
    """The sentences that lines such as `masc/letter:12 3=Law|Documents 5,6=-` point at, with their `labels`."""
    for address, *marks in map(str.split, lines_of(path)):
        pairs = (mark.split("=") for mark in marks)
        labels = {tuple(map(int, at.split(","))): list(map(frame_name, right.split("|"))) for at, right in pairs}
        if address in sentences:
            yield sentences[address] | {"labels": labels}


def written(path: Path) -> Iterator[Record]:
    """Sentences such as `We [picked|Getting] it [up|+].`, where `+` continues the mark before it."""
    for number, line in enumerate(lines_of(path)):
        before, *rest = MARK.split(line)
        tokens, marks = TOKEN.findall(before), list[tuple[list[int], str]]()
        for words, label, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            own = TOKEN.findall(words)
            if label != "+":
                marks.append(([], frame_name(label)))
            marks[-1][0].extend(range(len(tokens), len(tokens) + len(own)))
            tokens += own + TOKEN.findall(after)
        yield {"id": f"written/{number}", "tokens": tokens, "labels": {tuple(at): [name] for at, name in marks}}


def is_written(line: Record) -> bool:
    return str(line.get("id")).startswith("written/")


def proposed(engine: Engine, model: Path, lexicon: Path, lines: Sequence[Record]) -> list[Record]:
    """The lines, each with the `proposals` of an extended lexicon."""

    def as_target(found: Record) -> Record:
        candidates = [(frame_name(name), share, listed) for name, share, listed in found["candidates"]]
        return {"lu": found["entry"], "target": {"tokens": found["tokens"]}, "candidates": candidates}

    found = engine.proposals(model, lexicon, lines)
    return [line | {"proposals": list(map(as_target, own))} for line, own in zip(lines, found, strict=True)]


def as_frame(proposal: Record, labels: Labels) -> Record | None:
    """A target to learn from, if one of the proposal's candidates is labelled right. Its elements are not known."""
    names = [name for name, _, _ in proposal["candidates"]]
    right = [name for name in dict.fromkeys(labels.get(tuple(proposal["target"]["tokens"]), [])) if name in names]
    if not right:
        return None
    shares = dict.fromkeys(right, (1 - FIRST_SHARE) / max(1, len(right) - 1)) | {right[0]: FIRST_SHARE}
    return proposal | {"name": right[0], "wanted": [shares.get(name, 0) / sum(shares.values()) for name in names]}


def labelled(line: Record) -> Record:
    """A sentence with `proposals`, whose `frames` now include those of its `labels`."""
    frames = (as_frame(proposal, line.get("labels", {})) for proposal in line["proposals"])
    return line | {"frames": [*line.get("frames", []), *filter(None, frames)]}
