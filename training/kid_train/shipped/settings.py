"""All that decides what the shipped files hold, besides the data."""

from dataclasses import dataclass, field

from ..segrnn.settings import Recipe as SegRnnRecipe
from ..senses.settings import Recipe as SensesRecipe
from ..settings import PRESETS, BertRecipe, Phase, Recipe


@dataclass(frozen=True)
class BasicsRecipe:
    first: Recipe = PRESETS["bundled"]
    review: Recipe = PRESETS["review"]
    bert: BertRecipe = field(default_factory=BertRecipe)
    student: Recipe = PRESETS["student"]
    polish: Recipe = PRESETS["polish"]
    segrnn: SegRnnRecipe = field(default_factory=SegRnnRecipe)


@dataclass(frozen=True)
class StudyRecipe:
    seed: int = 5
    exemplars: int = 200_000  # more than there are
    pretraining: Phase = Phase(
        epochs=3, batch=224, rate=1.1e-3, dropout=0.2, final_rate=0.05, weight_decay=0.08, open_frame_weight=0.15
    )
    adapted_layers: int = 0  # how many of BERT's top ones get adapters
    rank: int = 16
    adapter_rate: float = 1e-3
    adapting_exemplars: int = 15_000
    adapting: Phase = Phase(epochs=1, batch=96, rate=3e-4, dropout=0.15, open_frame_weight=0.15)
    tuning: Phase = Phase(epochs=2, batch=200, rate=3e-4, dropout=0.25, decay_from=0.2, open_frame_weight=0.1)
    replay: int = 5000  # exemplars in each epoch of tuning
    element_cut: float = 0.45  # the least probability of an element, given its frame


@dataclass(frozen=True)
class ShippedRecipe:
    basics: BasicsRecipe = field(default_factory=BasicsRecipe)
    senses: SensesRecipe = field(default_factory=SensesRecipe)
    study: StudyRecipe = field(default_factory=StudyRecipe)
