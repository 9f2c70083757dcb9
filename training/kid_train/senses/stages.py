"""The stages that teach three models the extended lexicon, and "no frame fits"."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from .. import distillation, kid_training, model_file, teacher
from ..examples import Batch
from ..files import Record, read_records, say, write_records
from ..fitting import by_length
from ..headlines import headlines
from ..model_file import Model
from ..narrowing import narrowed
from ..pipeline import UNSEEN
from ..segrnn import examples as segrnn_examples
from ..segrnn import file as segrnn_file
from ..segrnn import training as segrnn_training
from ..segrnn.settings import Recipe as SegRnnRecipe
from . import labels, teaching
from .material import Material, with_frames, with_sample

# How many sentences show which of a layer's units matter.
NARROWING_SENTENCES = 400


@dataclass(frozen=True)
class Start:
    """Three models that know only FrameNet's lexicon."""

    kid: Path
    bert: Path
    segrnn: Path


@dataclass(frozen=True)
class Stages(Material):
    start: Start

    def with_front_end(self, start: Path) -> Model:
        """One of the starting models, with the new front end, and with "no frame" if it is a KID."""
        model, front = model_file.load(start), model_file.load(self.front_end)
        earlier = [*model.card.get("earlier_recipes", []), model.card.get("recipe")]
        model = replace(model, ontology=front.ontology, tagger=front.tagger, targets=front.targets)
        model.card = model.card | front.card | {"earlier_recipes": list(filter(None, earlier))}
        if model.kid:
            model.kid.add_no_frame(model.ontology)
            model.kid.free_priors()
        return model

    @cached_property
    def front_end(self) -> Path:
        """The starting front end, whose tagger has also learned headlines."""
        start, recipe, sources = self.start.kid, self.recipe, self.pipeline.sources

        def make(path: Path) -> None:
            model, chance = replace(model_file.load(start), kid=None), random.Random(recipe.seed)
            pool = [line["tokens"] for name in ("masc", "semcor", "exemplars") for line in self.pools[name]]
            plain = chance.sample(pool, min(len(pool), recipe.tagged_sentences))
            tagged = list(teacher.label(sources.teacher, [x["forms"] for x in self.engine.tagger_features(plain)]))
            given = ({"tokens": line["tokens"], "pos": line["tags"], "targets": []} for line in tagged)
            for line, parsed in zip(tagged, self.engine.parse(start, given, "--syntax"), strict=True):
                line["lemmas"] = parsed["lemmas"]
            unseen = max(1, round(4 * UNSEEN * len(tagged)))
            tests = {"": tagged[:unseen], "headlines_": list(headlines(tagged[:unseen]))}
            lessons = [*tagged[unseen:], *list(headlines(tagged[unseen:])) * 2]
            distillation.tune(self.engine, model, lessons, recipe.tagging, recipe.seed, path.with_suffix(".pt"))

            draft = self.pipeline.work / "draft.safetensors"
            model_file.save(model, draft)
            model.card = {}
            for prefix, lines in tests.items():
                before, after = (distillation.agreement(self.engine, file, lines) for file in (start, draft))
                say(f"{prefix}agreement with the teacher was {before}, and is {after}")
                model.card[f"{prefix}agreement_with_teacher"] = after
            model_file.save(model, path)

        inputs = [start, sources.teacher, recipe.tagged_sentences, asdict(recipe.tagging)]
        return self.stage("front-end.safetensors", inputs, make)

    @cached_property
    def teacher(self) -> Path:
        """KID (BERT), trained further on FrameNet and the labelled senses."""
        recipe = self.recipe
        settings = {name: asdict(recipe)[name] for name in ("text", "teacher", "teacher_replay")}

        def make(path: Path) -> None:
            model = self.with_front_end(self.start.bert)
            assert model.kid is not None
            chosen = {line["id"] for line in self.text}
            parts = [
                self.annotated(self.front_end),
                with_frames(line for line in self.exemplars if f"exemplars/{line['id']}" in chosen),
            ]
            lines = parts[0] + parts[1]
            examples = self.contexts(self.start.bert).attach(lines, self.examples(self.front_end, model, lines))
            epoch = with_sample(examples[: len(parts[0])], examples[len(parts[0]) :], recipe.teacher_replay)
            model.card["recipe"] = {"seed": recipe.seed, **settings}
            self.fit(model, epoch, recipe.teacher, path)

        return self.stage("teacher.safetensors", [self.start.bert, self.front_end, *self.files(), settings], make)

    @cached_property
    def taught(self) -> Path:
        """The text, with the teacher's frames."""
        return self.stage("taught.jsonl", [self.teacher], lambda path: self.teach(self.text, path))

    @cached_property
    def drills(self) -> Path:
        """A short sentence for each sense of the ambiguous words, with the teacher's elements and other frames."""
        file = self.inputs.data / "drills.txt"
        return self.stage("drills.jsonl", [self.teacher, file], lambda path: self.teach([*labels.written(file)], path))

    @cached_property
    def student(self) -> Path:
        """The starting KID, narrowed, and taught."""
        recipe = self.recipe

        def make(path: Path) -> None:
            model, chance = self.with_front_end(self.start.kid), random.Random(recipe.seed)
            assert model.kid is not None
            lessons = self.lessons(read_records(self.taught))
            replay = self.replay(recipe.student_replay * recipe.student.epochs)
            examples = self.examples(self.front_end, model, lessons + replay)
            best = [example for example, line in zip(examples, lessons, strict=False) if self.is_best(line)]
            sample = chance.sample(best, min(len(best), NARROWING_SENTENCES))
            groups = by_length(sample, lambda e: len(e.words), lambda e: len(e.targets), recipe.student.batch)
            model.kid = narrowed(model.kid, recipe.target_hidden, map(Batch.of, groups))
            epoch = with_sample(examples[: len(lessons)] + best, examples[len(lessons) :], recipe.student_replay)
            self.fit(model, epoch, recipe.student, path)

        inputs = [self.taught, recipe.target_hidden, asdict(recipe.student), recipe.student_replay]
        return self.stage("student.safetensors", [self.start.kid, *inputs], make)

    @cached_property
    def drilled(self) -> Path:
        """The student, trained further on the written sentences, whose rare senses its other lessons drown."""
        recipe = self.recipe

        def make(path: Path) -> None:
            model, lessons = model_file.load(self.student), self.lessons(read_records(self.taught))
            drills = [*read_records(self.drills), *filter(labels.is_written, lessons)]
            lessons = [line for line in lessons if not labels.is_written(line)]
            best, count = list(filter(self.is_best, lessons)), round(recipe.drilling_replay * recipe.drilling.epochs)
            others = [*best, *random.Random(recipe.seed).sample(lessons, min(len(lessons), count // 3))]
            examples = self.examples(self.front_end, model, drills + others + self.replay(count / 3))
            epoch = with_sample(examples[: len(drills)], examples[len(drills) :], recipe.drilling_replay)
            self.fit(model, epoch, recipe.drilling, path)

        inputs = [self.student, self.drills, asdict(recipe.drilling), recipe.drilling_replay]
        return self.stage("drilled.safetensors", inputs, make)

    @cached_property
    def blended(self) -> Path:
        """Weights between the student's and the drilled ones, which do better on running text than either."""
        share = self.recipe.drilled_share

        def make(path: Path) -> None:
            model, drilled = model_file.load(self.student), model_file.load(self.drilled)
            assert model.kid is not None and drilled.kid is not None
            for own, other in zip(model.kid.parameters(), drilled.kid.parameters(), strict=True):
                own.detach().lerp_(other.detach(), share)
            model.senses = {name: x + share * (drilled.senses[name] - x) for name, x in model.senses.items()}
            model_file.save(model, path)

        return self.stage("blended.safetensors", [self.drilled, share], make)

    @cached_property
    def more_taught(self) -> Path:
        """About twice as much text, with the teacher's frames."""
        counts = self.recipe.more_text
        inputs = [self.teacher, asdict(counts)]
        return self.stage("more-taught.jsonl", inputs, lambda path: self.teach(self.text_of(counts), path))

    @cached_property
    def reader(self) -> Path:
        """The blend, trained further on that text. It sees the best lessons and the drills twice."""
        recipe = self.recipe

        def make(path: Path) -> None:
            model, lessons = model_file.load(self.blended), self.lessons(read_records(self.more_taught))
            twice = [*filter(self.is_best, lessons), *[*read_records(self.drills)] * 2]
            examples = self.examples(self.front_end, model, lessons + twice + self.replay(recipe.reading_replay))
            self.fit(model, lambda _: examples, recipe.reading, path)

        inputs = [self.blended, self.more_taught, asdict(recipe.reading), recipe.reading_replay]
        return self.stage("reader.safetensors", inputs, make)

    @cached_property
    def segrnn(self) -> Path:
        """The starting SegRNN, trained further on the best of the student's lessons."""
        start, recipe = self.start.segrnn, self.recipe

        def make(path: Path) -> None:
            model, (_, network) = self.with_front_end(start), segrnn_file.load(start, add_no_frame=True)
            network.free_priors()
            lines = [*filter(self.is_best, self.lessons(read_records(self.taught))), *self.replay(recipe.segrnn_replay)]
            described = segrnn_examples.describe(self.engine, self.front_end, "none", network.longest_span, lines)
            examples = list(
                segrnn_examples.encode(lines, described, model.vectors.rows, network.names, network.graph, self.senses)
            )
            losses = SegRnnRecipe(seed=recipe.seed, delta=0)
            segrnn_training.fit(network, lambda _: examples, losses, recipe.segrnn, path.with_suffix(".pt"))
            model.segrnn, model.senses = segrnn_file.part(network), kid_training.priors(network, self.senses)
            model_file.save(model, path)

        return self.stage("segrnn.safetensors", [start, self.taught, asdict(recipe.segrnn), recipe.segrnn_replay], make)

    def teach(self, text: Sequence[Record], path: Path) -> None:
        model, chance = model_file.load(self.teacher), random.Random(self.recipe.seed)
        assert model.kid is not None
        lines = with_frames(teaching.questions(line, chance) for line in self.proposed(self.front_end, text))
        examples = self.contexts(self.start.bert).attach(lines, self.examples(self.front_end, model, lines))
        write_records(path, teaching.answers(model.kid, lines, examples))
