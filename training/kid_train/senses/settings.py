"""The recipe of the stages that teach senses."""

from dataclasses import dataclass, field

from ..settings import Phase


@dataclass(frozen=True)
class Text:
    """How many sentences of each source the teacher labels."""

    framenet: int = 7000
    masc: int = 28_000
    reviews: int = 8000
    speeches: int = 4000
    semcor: int = 8000
    wordnet: int = 6000
    exemplars: int = 16_000


@dataclass(frozen=True)
class Recipe:
    seed: int = 1
    tagged_sentences: int = 30_000
    tagging: Phase = Phase(epochs=1, batch=1500, rate=5e-4, dropout=0.05, decay_from=0.1)
    teacher: Phase = Phase(epochs=2, batch=200, rate=5e-4, dropout=0.15, decay_from=0.2, open_frame_weight=0.1)
    teacher_replay: int = 5000  # exemplars in each epoch
    text: Text = field(default_factory=Text)
    target_hidden: int = 96
    student: Phase = Phase(epochs=2, batch=400, rate=1.2e-3, dropout=0.1, decay_from=0.2, open_frame_weight=0.1)
    student_replay: int = 12_000
    drilling: Phase = Phase(epochs=5, batch=400, rate=9e-4, dropout=0.1, decay_from=0.3, open_frame_weight=0.1)
    drilling_replay: int = 5000  # other sentences in each epoch
    drilled_share: float = 0.5  # of the blend; the rest is the student's
    more_text: Text = field(default_factory=lambda: Text(7000, 32_000, 10_000, 14_000, 28_000, 36_000, 36_000))
    reading: Phase = Phase(epochs=1, batch=500, rate=8e-4, dropout=0.08, decay_from=0.2, open_frame_weight=0.1)
    reading_replay: int = 12_000
    segrnn: Phase = Phase(epochs=1, batch=160, rate=1.5e-3, dropout=0.1, decay_from=0.1, open_frame_weight=0.1)
    segrnn_replay: int = 4000
    temperature: float = 1.1  # divides the frames' log-odds, since `uses-dev.txt` leaves the best ones too sure
    cut: float = 0.66  # the least score of a noun's or an adjective's frame
