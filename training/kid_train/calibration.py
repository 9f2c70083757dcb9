"""Fits the scaling that turns the network's probabilities into scores, on text that training never saw."""

from collections.abc import Iterator
from pathlib import Path

import torch

from . import logistic
from .engine import Engine
from .files import Record, read_records


def fit(engine: Engine, uncalibrated: Path, dev: Path) -> list[float]:
    """The slope and the shift of the log-odds for frames, then for elements."""
    golds = list(read_records(dev))
    parses = engine.parse(uncalibrated, golds, "--given", "targets")
    pairs = [pair for g, p in zip(golds, parses, strict=True) for pair in zip(g["frames"], p["frames"], strict=True)]
    return [*platt([(frame["score"], frame["name"] == gold["name"]) for gold, frame in pairs]), *of_elements(pairs)]


def fit_extended(engine: Engine, uncalibrated: Path, dev: Path, uses: list[Record]) -> list[float]:
    """The same for targets that compete with "no frame".

    Frames are judged by `uses`, running text whose every such target has `labels`. Only FrameNet's dev has elements.
    """

    def found(lines: list[Record]) -> Iterator[tuple[Record, Record]]:
        parses = engine.parse(uncalibrated, ({"tokens": line["tokens"]} for line in lines))
        return ((line, frame) for line, parsed in zip(lines, parses, strict=True) for frame in parsed["frames"])

    judged = ((frame, line["labels"].get(tuple(frame["target"]["tokens"]))) for line, frame in found(uses))
    outcomes = [(frame["score"], frame["name"] in right) for frame, right in judged if right]
    pairs = [
        (gold, frame)
        for line, frame in found(list(read_records(dev)))
        for gold in line["frames"]
        if gold["target"]["tokens"] == frame["target"]["tokens"] and frame["lu"].endswith((".n", ".v", ".a"))
    ]
    return [*platt(outcomes), *of_elements(pairs)]


def of_elements(pairs: list[tuple[Record, Record]]) -> list[float]:
    """From pairs of a gold frame and the parser's on the same target."""
    outcomes = []
    for gold, frame in pairs:
        roles = [(element["name"], element["span"]) for element in gold["elements"] if frame["name"] == gold["name"]]
        outcomes += [(element["score"], (element["name"], element["span"]) in roles) for element in frame["elements"]]
    return platt(outcomes)


def platt(outcomes: list[tuple[float, bool]]) -> list[float]:
    """The engine leaves 0 and 1 as they are, so they take no part."""
    pairs = torch.tensor([(p, float(right)) for p, right in outcomes if 0 < p < 1]).reshape(-1, 2)
    log_odds = pairs[:, 0].logit()
    return logistic.fit(lambda w: w[0] * log_odds + w[1], pairs[:, 1], torch.tensor([1.0, 0.0]), 1.0).tolist()
