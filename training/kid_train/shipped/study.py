"""The last stages of KID (BERT), which no other model waits for: it learns from all the exemplars."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from .. import model_file
from ..bert.exemplars import choose
from ..examples import Example
from ..files import Record, TrainingError
from ..model_file import Model
from ..senses.finishing import finish
from ..senses.material import Material, with_sample
from .settings import StudyRecipe


@dataclass(frozen=True)
class Study(Material):
    start: Path  # a KID (BERT) that knows the extended lexicon
    settings: StudyRecipe

    @property
    def seed(self) -> int:
        return self.settings.seed

    def run(self, out: Path, lender: Path) -> Record:
        return finish(self, self.settings, self.tuned, out, lender, self.settings.element_cut)

    def learner(self, path: Path) -> Model:
        model = model_file.load(path)
        if model.kid is None or model.bert is None or model.kid.lexicon_prior is None:
            raise TrainingError(f"{path} is no KID (BERT) that knows the extended lexicon")
        model.kid.free_priors()
        return model

    def lessons_of(self, model: Model, exemplars: float) -> tuple[list[Example], list[Example]]:
        """The running text, and so many of the exemplars, with their contexts."""
        assert model.kid is not None
        text = self.annotated(self.start)
        lines = text + choose(self.exemplars, self.full_text, model.kid.rgcn.graph, round(exemplars), self.seed)
        examples = self.contexts(self.start).attach(lines, self.examples(self.start, model, lines))
        return examples[: len(text)], examples[len(text) :]

    @cached_property
    def pretrained(self) -> Path:
        settings = self.settings

        def make(path: Path) -> None:
            model = self.learner(self.start)
            model.card["earlier_recipes"] = [*model.card.get("earlier_recipes", []), model.card["recipe"]]
            text, exemplars = self.lessons_of(model, settings.exemplars)
            self.fit(model, lambda _: text + exemplars, settings.pretraining, path)

        inputs = [self.start, *self.files(), settings.exemplars, asdict(settings.pretraining)]
        return self.stage("pretrained.safetensors", inputs, make)

    @cached_property
    def tuned(self) -> Path:
        settings = self.settings

        def make(path: Path) -> None:
            model = self.learner(self.pretrained)
            pool = min(settings.exemplars, 3 * settings.replay * settings.tuning.epochs)
            text, exemplars = self.lessons_of(model, pool)
            self.fit(model, with_sample(text, exemplars, settings.replay), settings.tuning, path)

        return self.stage("tuned.safetensors", [self.pretrained, asdict(settings.tuning), settings.replay], make)
