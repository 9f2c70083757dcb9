"""The SegRNN's sizes, and the recipes that train it."""

from dataclasses import dataclass, field, replace

from ..files import TrainingError
from ..settings import Phase

MAX_SPAN = 32  # the engine's
LOSSES = ("softmax-margin", "log")
# The kinds of pipelined features, and what each needs with a record.
SYNTAXES = {"none": (), "dependency": ("heads", "deprels"), "constituency": ("tree",)}
PRETRAINING = Phase(epochs=1, batch=64, rate=4e-3, dropout=0.05, final_rate=0.2)
TUNING = Phase(epochs=3, batch=48, rate=2e-3, dropout=0.2, decay_from=0.1)


@dataclass(frozen=True)
class Sizes:
    features: int = 64
    hidden: int = 64  # of the tokens' LSTMs
    layers: int = 2
    target_layer: int = 1  # the original has one layer, and the target enters there
    span: int = 64  # of the spans' LSTMs
    longest_span: int = 20
    unit: int = 64
    frame: int = 100
    element: int = 50
    ffn: int = 128
    scorer: int = 64
    path: int = 32  # of a path's steps, and of its LSTMs


@dataclass(frozen=True)
class Recipe:
    """All that decides what a model file holds, besides the data. The defaults made the shipped model."""

    seed: int = 1
    sizes: Sizes = field(default_factory=Sizes)
    loss: str = "softmax-margin"
    alpha: float = 2.0  # equation 2: the cost of a missed argument, where that of a wrong one is 1
    delta: float = 0.1  # equation 4: the weight of the scaffold; 0 leaves it out
    syntax: str = "none"  # which pipelined features the model reads
    pretraining: Phase = PRETRAINING
    tuning: Phase = TUNING
    replay: float = 0.3  # exemplars in each epoch of tuning, as a share of the full text's targets
    longest_exemplar: int = 25  # a target costs as much as its sentence has spans, so short ones teach most cheaply

    def check(self) -> None:
        for name, value, known in ("loss", self.loss, LOSSES), ("syntax", self.syntax, SYNTAXES):
            if value not in known:
                raise TrainingError(f"{name} is one of {', '.join(known)}, not {value!r}")
        if not 0 <= self.sizes.target_layer < self.sizes.layers or not 1 <= self.sizes.longest_span <= MAX_SPAN:
            raise TrainingError(f"target_layer must be below layers, and longest_span from 1 to {MAX_SPAN}")


PRESETS = {
    "shipped": Recipe(),
    # The full text alone: about two minutes on one core, for comparisons.
    "short": Recipe(
        delta=0.0,
        pretraining=replace(PRETRAINING, epochs=0),
        tuning=Phase(epochs=2, batch=32, rate=5e-3, dropout=0.05, decay_from=0.4),
        replay=0,
    ),
}
