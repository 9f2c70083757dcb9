"""The last stages of KID (BERT), which no other model waits for: it learns from all the exemplars."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from .. import model_file
from ..bert.exemplars import choose
from ..examples import Example
from ..files import Record, TrainingError
from ..fitting import best_device
from ..kid_training import priors
from ..model_file import Model
from ..senses.finishing import finish
from ..senses.material import Material, with_frames, with_sample
from .settings import StudyRecipe


@dataclass(frozen=True)
class Study(Material):
    start: Path  # a KID (BERT) that knows the extended lexicon
    settings: StudyRecipe

    @property
    def seed(self) -> int:
        return self.settings.seed

    def run(self, out: Path, lender: Path) -> Record:
        if self.settings.rank < 1:
            raise TrainingError("an adapter's rank is at least 1; adapted_layers=0 leaves them out")
        return finish(self, self.settings, self.tuned, out, lender, self.settings.element_cut)

    def learner(self, path: Path) -> Model:
        model = model_file.load(path)
        if model.kid is None or model.bert is None or model.kid.lexicon_prior is None:
            raise TrainingError(f"{path} is no KID (BERT) that knows the extended lexicon")
        model.kid.free_priors()
        return model

    def chosen(self, model: Model, count: float) -> list[Record]:
        assert model.kid is not None
        count = min(round(count), self.settings.exemplars)
        return choose(self.exemplars, self.full_text, model.kid.rgcn.graph, count, self.seed)

    def read(self, path: Path, model: Model, exemplars: float) -> tuple[list[Example], list[Example]]:
        """The running text, and so many of the exemplars, with the contexts that the file of `model` gives them."""
        text = self.annotated(path)
        lines = text + self.chosen(model, exemplars)
        examples = self.contexts(path).attach(lines, self.examples(path, model, lines))
        return examples[: len(text)], examples[len(text) :]

    @cached_property
    def pretrained(self) -> Path:
        """KID learns everything, while BERT is frozen."""
        settings = self.settings

        def make(path: Path) -> None:
            model = self.learner(self.start)
            model.card["earlier_recipes"] = [*model.card.get("earlier_recipes", []), model.card["recipe"]]
            text, exemplars = self.read(self.start, model, settings.exemplars)
            self.fit(model, lambda _: text + exemplars, settings.pretraining, path)

        inputs = [self.start, *self.files(), settings.exemplars, asdict(settings.pretraining)]
        return self.stage("pretrained.safetensors", inputs, make)

    @cached_property
    def adapted(self) -> Path:
        """BERT's top layers learn too. That is ten times as slow, so they see the full text and a few exemplars."""
        settings = self.settings
        if not settings.adapted_layers:
            return self.pretrained

        def make(path: Path) -> None:
            # Importing `transformers` takes seconds, which the other commands need not wait for.
            from ..bert import reader, source, training

            model = self.learner(self.pretrained)
            assert model.kid is not None and model.bert is not None
            lines = with_frames(self.full_text) + self.chosen(model, settings.adapting_exemplars)
            examples = self.examples(self.pretrained, model, lines)
            files = source.Source.pinned(model.bert.pin, self.engine.bert)
            bert = reader.Reader(files, model.bert.tensors, best_device())
            bert.release(settings.adapted_layers, settings.rank)
            checkpoint = path.with_suffix(".pt")
            training.fit(
                model.kid, bert, lambda _: examples, settings.adapting, settings.adapter_rate, self.seed, checkpoint
            )
            model.bert, model.senses = replace(model.bert, tensors=bert.tensors()), priors(model.kid, self.senses)
            model_file.save(model, path)

        sizes = [settings.adapted_layers, settings.rank, settings.adapter_rate, settings.adapting_exemplars]
        return self.stage("adapted.safetensors", [self.pretrained, *sizes, asdict(settings.adapting)], make)

    @cached_property
    def tuned(self) -> Path:
        """KID ends on running text, with BERT frozen again."""
        settings = self.settings

        def make(path: Path) -> None:
            model = self.learner(self.adapted)
            text, exemplars = self.read(self.adapted, model, settings.replay * settings.tuning.epochs)
            self.fit(model, with_sample(text, exemplars, settings.replay), settings.tuning, path)

        return self.stage("tuned.safetensors", [self.adapted, asdict(settings.tuning), settings.replay], make)
