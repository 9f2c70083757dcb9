"""Which exemplars are worth BERT's time."""

import random
from collections import Counter

from ..files import Record
from ..fkg import Graph

LONGEST_EXEMPLAR = 40


def choose(exemplars: list[Record], full_text: list[Record], graph: Graph, count: int, seed: int) -> list[Record]:
    """Up to `count`, drawn in favour of frames that running text uses, and of ambiguous words."""
    in_text = Counter(frame["name"] for line in full_text for frame in line["frames"])
    shown = Counter(frame["name"] for line in exemplars for frame in line["frames"])

    def worth(frame: Record) -> float:
        is_ambiguous = len(graph.units.get(frame["lu"], [])) > 1
        return float((1 + is_ambiguous) * ((2 + in_text[frame["name"]]) / (30 + shown[frame["name"]])) ** 0.6)

    chance = random.Random(seed)
    pool = [line for line in exemplars if line["frames"] and len(line["tokens"]) <= LONGEST_EXEMPLAR]
    # The first arrivals of exponential clocks are a weighted sample without replacement.
    return sorted(pool, key=lambda line: chance.expovariate(sum(map(worth, line["frames"]))))[:count]
