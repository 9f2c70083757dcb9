"""Fits the scaling that turns the network's probabilities into scores, on the dev split."""

from pathlib import Path

import torch

from . import logistic
from .engine import Engine
from .files import read_records


def fit(engine: Engine, uncalibrated: Path, dev: Path) -> list[float]:
    """The slope and the shift of the log-odds for frames, then for elements."""
    frames, elements = [], []
    golds = list(read_records(dev))
    for gold, parsed in zip(golds, engine.parse(uncalibrated, golds, "--given", "targets"), strict=True):
        for wanted, frame in zip(gold["frames"], parsed["frames"], strict=True):
            right = frame["name"] == wanted["name"]
            frames.append((frame["score"], right))
            roles = [(element["name"], element["span"]) for element in wanted["elements"]]
            elements += [(e["score"], right and (e["name"], e["span"]) in roles) for e in frame["elements"]]
    return [*platt(frames), *platt(elements)]


def platt(outcomes: list[tuple[float, bool]]) -> list[float]:
    """The engine leaves 0 and 1 as they are, so they take no part."""
    pairs = torch.tensor([(p, float(right)) for p, right in outcomes if 0 < p < 1]).reshape(-1, 2)
    log_odds = pairs[:, 0].logit()
    return logistic.fit(lambda w: w[0] * log_odds + w[1], pairs[:, 1], torch.tensor([1.0, 0.0]), 1.0).tolist()
