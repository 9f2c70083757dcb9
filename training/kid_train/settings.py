"""The sizes of the networks and the recipes that train them."""

from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any

from .files import TrainingError


@dataclass(frozen=True)
class TaggerSizes:
    features: int = 64
    hidden: int = 128
    layers: int = 2
    ffn: int = 256
    pointer: int = 64
    reach: int = 16


@dataclass(frozen=True)
class KidSizes:
    features: int = 128
    hidden: int = 192
    layers: int = 2
    target_layer: int = 1
    node: int = 256
    ffn: int = 256
    target_hidden: int = 0  # of the layers that run once a target; 0 is `hidden`

    def layer_sizes(self) -> list[int]:
        per_target = self.layers - self.target_layer
        return [self.hidden] * self.target_layer + [self.target_hidden or self.hidden] * per_target


PAPER_SIZES = KidSizes(hidden=256, target_layer=0)


@dataclass(frozen=True)
class Phase:
    """One run of the optimiser. The rate warms up, holds until `decay_from` of the way, then falls in a line."""

    epochs: float
    batch: int  # tokens for the tagger, targets for KID
    rate: float
    dropout: float
    decay_from: float = 0.3
    final_rate: float = 0.0  # as a share of `rate`
    weight_decay: float = 0.03
    stair_epochs: float = 0.0  # if not 0, the rate also drops to 0.6 of itself this often, as in the paper
    frame_weight: float = 1.0  # equation 17's first weight, over the other two
    open_frame_weight: float = 0.3  # see `objective`


@dataclass(frozen=True)
class Recipe:
    """All that decides what a model file holds, besides the data. The defaults are the bundled model's first stage."""

    seed: int = 1
    words: int = 45_000
    vector_size: int = 192
    teacher_exemplars: int = 60_000
    tagger_sizes: TaggerSizes = field(default_factory=TaggerSizes)
    tagging: Phase = Phase(epochs=1, batch=1000, rate=4e-3, dropout=0.05)
    kid_sizes: KidSizes = field(default_factory=KidSizes)
    pretraining: Phase = Phase(epochs=3, batch=112, rate=2e-3, dropout=0.15, final_rate=0.1)
    tuning: Phase = Phase(epochs=5, batch=80, rate=6e-4, dropout=0.3, decay_from=0.1)
    replay: float = 0.3  # exemplars in each epoch of tuning, as a share of the full text's targets
    taught_sentences: int = 30_000  # how many a teacher labels, if there is one
    taught_replay: float = 0.4  # exemplars beside them, as a share of their targets


TABLE_7 = Phase(
    100, 32, 1e-4, 0.25, final_rate=1, weight_decay=0, stair_epochs=30, frame_weight=1 / 3, open_frame_weight=0
)
FURTHER = replace(Recipe.pretraining, epochs=1, batch=160, rate=1e-3, decay_from=0.2)
NO_TUNING = replace(Recipe.tuning, epochs=0)
PRESETS = {
    "bundled": Recipe(),
    "paper": Recipe(kid_sizes=PAPER_SIZES, pretraining=replace(TABLE_7, epochs=30), tuning=TABLE_7, replay=0),
    # These three go on from a trained KID, the last two with a teacher. `docs/training.md` has their order.
    "review": Recipe(seed=2, pretraining=FURTHER, tuning=NO_TUNING),
    "student": Recipe(seed=3, pretraining=FURTHER, tuning=replace(Recipe.tuning, epochs=3, rate=3e-4, dropout=0.25)),
    "polish": Recipe(
        seed=4,
        pretraining=replace(FURTHER, rate=7e-4, dropout=0.1, decay_from=0.05, final_rate=0),
        tuning=NO_TUNING,
        taught_replay=0.25,
    ),
    # A narrow KID on the full text alone: a few minutes on one core, for comparisons.
    "short": Recipe(
        kid_sizes=KidSizes(features=64, hidden=96, node=128, ffn=128),
        pretraining=replace(Recipe.pretraining, epochs=0),
        tuning=Phase(epochs=3, batch=48, rate=4e-3, dropout=0.1, decay_from=0.4),
        replay=0,
    ),
}


@dataclass(frozen=True)
class BertRecipe:
    """What turns a trained KID into KID (BERT). The defaults made the shipped one."""

    seed: int = 1
    layers: int = 10  # BERT's layers above these never run
    mixed_layers: int = 5  # a token's context starts as the mean of the top ones
    exemplars: int = 50_000
    pretraining: Phase = Phase(epochs=3, batch=128, rate=1.2e-3, dropout=0.15, final_rate=0.1)
    tuned_layers: int = 0  # how many of the top ones learn in tuning
    rank: int = 16  # of their adapters; 0 tunes all of their weights
    bert_rate: float = 7e-4
    tuning: Phase = Phase(epochs=2, batch=80, rate=4e-4, dropout=0.25, decay_from=0.2)
    replay: float = 0.2


BERT_PRESETS = {
    "frozen": BertRecipe(),
    "adapters": BertRecipe(tuned_layers=5, tuning=replace(BertRecipe.tuning, epochs=3, rate=3e-4)),
    # Full fine-tuning, at the rate of the paper's Table 8. It wants a GPU, and the exemplars' contexts take 6 GiB.
    "full": BertRecipe(
        layers=12,
        exemplars=200_000,
        tuned_layers=12,
        rank=0,
        bert_rate=1e-5,
        tuning=replace(BertRecipe.tuning, epochs=20, batch=32, rate=1e-4),
        replay=0,
    ),
}


def changed(settings: Any, name: str, value: str) -> Any:
    """A copy with one setting, such as `tuning.epochs`, read from `value`."""
    first, _, rest = name.partition(".")
    if first not in vars(settings) or is_dataclass(vars(settings)[first]) != bool(rest):
        raise TrainingError(f"there is no setting {name!r}; --help lists them")
    if rest:
        return replace(settings, **{first: changed(vars(settings)[first], rest, value)})
    kind = type(settings).__annotations__[first]
    try:
        return replace(settings, **{first: kind(value)})
    except ValueError as error:
        raise TrainingError(f"{name} takes a number of type {kind.__name__}, not {value!r}") from error
