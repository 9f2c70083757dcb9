"""Learns which matches of a lexical unit are targets, from the annotated sentences of the full text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional as F

from . import logistic
from .engine import Engine
from .files import Record
from .tables import Rows

# A unit with fewer matches than this is rare.
RARE = 5
OPEN_CLASSES = frozenset(["c v v", "c n n", "c a a", "c adv adv", "c n proper"])
# What is learned of one unit is held three times as firmly to 0 as what is learned of its kind.
UNIT_STIFFNESS = 3.0
# Log-odds that are added after the fit, at almost no cost on dev. The annotation passes over many plain verbs, months
# and weekdays, which users miss most. And it marks words within names, which users do not expect: a month that follows
# a name ("Theresa May"), or an adjective ("Old Vic").
CORRECTIONS = {"c v v": 1.5, "c n proper": 2.5, "b n proper NNP": -4.0, "c a name": -1.0}
# The log-odds above which a match is a target. The best cut for F1 is at a probability of half that F1, or about 0.4.
THRESHOLD = -0.4


@dataclass(frozen=True)
class Match:
    entry: str
    features: list[str]
    is_target: bool


def matches(engine: Engine, front_end: Path, gold: Sequence[Record]) -> list[Match]:
    """Each match, unless it is part of a longer target, which says nothing of it."""
    found = []
    for line, seen in zip(gold, engine.kid_features(front_end, gold, matches=True), strict=True):
        units = {tuple(frame["target"]["tokens"]): frame["lu"] for frame in line["frames"]}
        for match in seen["matches"]:
            tokens = tuple(match["tokens"])
            if not any(set(tokens) < set(target) for target in units):
                is_target = units.get(tokens, "").rpartition(".")[2] == match["entry"].rpartition(".")[2]
                found.append(Match(match["entry"], match["features"], is_target))
    return found


def train(engine: Engine, front_end: Path, full_text: Sequence[Record]) -> dict[str, float]:
    """The weight of each feature. Their sum is above 0 for a target."""
    examples = matches(engine, front_end, full_text)
    # Annotators skipped many true targets, and many units are younger than the annotation. So a rare unit that has
    # the right part of speech and no annotation is no evidence against it.
    seen = Counter(match.entry for match in examples)
    examples = [m for m in examples if m.is_target or seen[m.entry] >= RARE or OPEN_CLASSES.isdisjoint(m.features)]
    rows = Rows.frequent(Counter(name for match in examples for name in match.features), 2, 100_000)

    def table(found: list[Match]) -> torch.Tensor:
        each = [torch.from_numpy(rows.of(match.features)) for match in found]
        return torch.nn.utils.rnn.pad_sequence(each, batch_first=True)

    def log_odds(features: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        return F.pad(weights, (1, 0)).index_select(0, features.flatten()).view_as(features).sum(-1)

    features, labels = table(examples), torch.tensor([float(match.is_target) for match in examples])
    stiffness = torch.tensor([UNIT_STIFFNESS if name.startswith("u") else 1.0 for name in rows.names[1:]])
    weights = logistic.fit(lambda w: log_odds(features, w), labels, torch.zeros(len(rows) - 1), stiffness)
    weights += torch.tensor([CORRECTIONS.get(name, 0.0) for name in rows.names[1:]])
    weights[rows["bias"] - 1] -= THRESHOLD
    return {name: weight for name, weight in zip(rows.names[1:], weights.tolist(), strict=True) if abs(weight) > 0.02}
