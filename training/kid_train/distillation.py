"""Trains the tagger on the teacher's labels, with the noise that real text has."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from . import fitting
from .engine import Engine
from .files import Record
from .model_file import Model
from .settings import Phase, Recipe
from .tables import Ints, Rows, Vectors
from .tagger import Tagger

MOST_FEATURES = 7000
MARKS = frozenset([".", ",", ":", "``", "''"])


@dataclass(frozen=True)
class Tagged:
    words: Ints
    features: Ints
    tags: Ints
    heads: Ints

    def __len__(self) -> int:
        return len(self.words)


def with_noise(sentence: Record, chance: random.Random) -> Record:
    """Now and then a sentence loses its case, its last stop, or all its marks, as in chat and transcripts."""
    tokens, tags, heads = sentence["tokens"], sentence["tags"], sentence["heads"]
    draw = chance.random()
    if draw < 0.14:
        tokens = [token.lower() for token in tokens]
    if draw < 0.04:
        marks = {at for at, tag in enumerate(tags) if tag in MARKS}
    else:
        marks = {len(tags) - 1} if 0.1 < draw < 0.2 and tags[-1] == "." else set()
    kept = [at for at in range(len(tokens)) if at not in marks or at in heads]
    new = {old: at for at, old in enumerate(kept)}
    return {
        "tokens": [tokens[at] for at in kept],
        "tags": [tags[at] for at in kept],
        "heads": [new[heads[at]] for at in kept],
    }


def encode(engine: Engine, taught: Sequence[Record], words: Rows, features: Rows, tags: Rows) -> list[Tagged]:
    described = engine.tagger_features(sentence["tokens"] for sentence in taught)
    return [
        Tagged(words.of(seen["vectors"]), features.of_each(seen["features"]), tags.of(s["tags"]), np.array(s["heads"]))
        for s, seen in zip(taught, described, strict=True)
    ]


def train(
    engine: Engine, taught: Sequence[Record], vectors: Vectors, recipe: Recipe, checkpoint: Path
) -> tuple[Tagger, Rows, Rows]:
    """The tagger, the names of its features, and its tags."""
    chance = random.Random(recipe.seed)
    noisy = [with_noise(sentence, chance) for sentence in taught]
    described = engine.tagger_features(sentence["tokens"] for sentence in noisy)
    counts = Counter(name for seen in described for names in seen["features"] for name in names)
    features = Rows.frequent(counts, 3, MOST_FEATURES)
    tags = Rows(sorted({tag for sentence in taught for tag in sentence["tags"]}))
    sentences = encode(engine, noisy, vectors.rows, features, tags)

    torch.manual_seed(recipe.seed)
    tagger = Tagger(recipe.tagger_sizes, vectors.tensor(), len(features), len(tags))
    fit(tagger, sentences, recipe.tagging, recipe.seed, checkpoint)
    return tagger, features, tags


def tune(engine: Engine, model: Model, taught: Sequence[Record], phase: Phase, seed: int, checkpoint: Path) -> None:
    """Trains the model's tagger further. Its features and its tags stay."""
    chance = random.Random(seed)
    noisy = [with_noise(sentence, chance) for sentence in taught if all(tag in model.tags for tag in sentence["tags"])]
    sentences = encode(engine, noisy, model.vectors.rows, model.tagger_features, model.tags)
    fit(model.tagger, sentences, phase, seed, checkpoint)


def fit(tagger: Tagger, sentences: list[Tagged], phase: Phase, seed: int, checkpoint: Path) -> None:
    device = fitting.best_device()
    tagger.to(device)

    def loss(batch: list[Tagged]) -> torch.Tensor:
        def stack(field: str) -> torch.Tensor:
            return torch.from_numpy(np.stack([getattr(sentence, field) for sentence in batch])).to(device)

        scores = zip(tagger(stack("words"), stack("features")), (stack("tags"), stack("heads")), strict=True)
        tag_loss, head_loss = (F.cross_entropy(s.flatten(0, 1), gold.flatten(), reduction="sum") for s, gold in scores)
        return tag_loss + head_loss

    fitting.fit(tagger, loss, fitting.plan(lambda _: sentences, len, len, phase, seed), phase, seed, checkpoint)
    tagger.cpu()


def agreement(engine: Engine, model: Path, taught: Sequence[Record]) -> Record:
    """How often the engine's front end gives the teacher's tag and head, in percent, punctuation included."""
    tokens = tags = heads = 0
    for sentence, own in zip(taught, engine.kid_features(model, taught), strict=True):
        tokens += len(own["tags"])
        tags += sum(a == b for a, b in zip(own["tags"], sentence["tags"], strict=True))
        heads += sum((at if head is None else head) == sentence["heads"][at] for at, head in enumerate(own["heads"]))
    shares = {name: round(100 * same / max(1, tokens), 2) for name, same in (("tags", tags), ("heads", heads))}
    return {"tokens": tokens, **shares}
