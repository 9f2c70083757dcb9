"""The first stages, which end in three models that know only FrameNet's lexicon."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..bert import training as bert_training
from ..bert.source import Source
from ..pipeline import Pipeline
from ..segrnn import pipeline as segrnn_pipeline
from ..senses.stages import Start
from ..settings import Recipe
from ..staging import Staged
from .settings import BasicsRecipe


@dataclass(frozen=True)
class Basics(Staged):
    """Each stage does what one of the commands `train`, `bert` and `segrnn` does, in a work folder of its own."""

    recipe: BasicsRecipe
    bert: Source

    def models(self) -> Start:
        return Start(self.polished, self.with_bert, self.segrnn)

    @cached_property
    def first(self) -> Path:
        sources = self.pipeline.sources
        vectors = Path(sources.vectors) if Path(sources.vectors).is_file() else sources.vectors
        return self.kid("first", self.recipe.first, sources.teacher, vectors, front_end=sources.front_end)

    @cached_property
    def reviewed(self) -> Path:
        return self.kid("reviewed", self.recipe.review, start=self.first)

    @cached_property
    def with_bert(self) -> Path:
        def make(pipeline: Pipeline, out: Path) -> object:
            return bert_training.run(pipeline, self.recipe.bert, self.bert, out, lender=None)

        return self.run("with-bert", self.recipe.bert, make, self.bert.pin()["files"], start=self.reviewed)

    @cached_property
    def schooled(self) -> Path:
        return self.kid("schooled", self.recipe.student, start=self.reviewed, taught_by=self.with_bert)

    @cached_property
    def polished(self) -> Path:
        return self.kid("polished", self.recipe.polish, start=self.schooled, taught_by=self.with_bert)

    @cached_property
    def segrnn(self) -> Path:
        def make(pipeline: Pipeline, out: Path) -> object:
            return segrnn_pipeline.run(pipeline, self.recipe.segrnn, None, out, lender=None)

        return self.run("first-segrnn", self.recipe.segrnn, make, front_end=self.polished)

    def kid(self, name: str, recipe: Recipe, *inputs: object, **models: Path | None) -> Path:
        def make(pipeline: Pipeline, out: Path) -> object:
            return replace(pipeline, recipe=recipe).run(out)

        return self.run(name, recipe, make, *inputs, **models)

    def run(
        self, name: str, recipe: Any, make: Callable[[Pipeline, Path], object], *inputs: object, **models: Any
    ) -> Path:
        """`models` are the `Sources` that the stage starts from."""
        sources = replace(replace(self.pipeline.sources, front_end=None), **models)

        def in_own_folder(path: Path) -> None:
            make(replace(self.pipeline, sources=sources, work=path.with_suffix(""), shared=self.pipeline.work), path)

        return self.stage(f"{name}.safetensors", [asdict(recipe), *inputs, *models.values()], in_own_folder)
