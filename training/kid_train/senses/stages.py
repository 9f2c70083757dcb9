"""Each stage's result is named after its inputs, so that it is reused only while they stay the same."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import torch

from .. import distillation, kid_training, model_file, teacher
from ..bert.cache import Contexts
from ..engine import Engine
from ..examples import Batch, Example, encode
from ..files import Record, fingerprint, read_records, say, write_records
from ..fitting import by_length
from ..headlines import headlines
from ..model_file import Model
from ..narrowing import narrowed
from ..pipeline import UNSEEN
from ..segrnn import examples as segrnn_examples
from ..segrnn import file as segrnn_file
from ..segrnn import training as segrnn_training
from ..segrnn.settings import Recipe as SegRnnRecipe
from ..settings import Phase
from . import labels, teaching
from .material import Material, with_frames

# How many sentences show which of a layer's units matter.
NARROWING_SENTENCES = 400


@dataclass(frozen=True)
class Stages(Material):
    """Each property is a stage, which makes those that it needs."""

    @property
    def engine(self) -> Engine:
        return self.pipeline.engine

    def stage(self, name: str, inputs: Iterable[object], make: Callable[[Path], None]) -> Path:
        """The file that `make` writes, unless it has already for these inputs."""
        stem, _, suffix = name.partition(".")
        path = self.pipeline.work / f"{stem}-{fingerprint(self.recipe.seed, *inputs)}.{suffix}"
        if not path.exists():
            say(f"making {path.name}")
            torch.manual_seed(self.recipe.seed)
            make(path)
        return path

    def proposed(self, lines: Sequence[Record]) -> list[Record]:
        return labels.proposed(self.engine, self.front_end, self.inputs.lexicon, lines)

    def examples(self, model: Model, lines: Sequence[Record]) -> list[Example]:
        """One for each line, all of which have frames."""
        assert model.kid is not None
        described, graph = self.engine.kid_features(self.front_end, lines), model.kid.rgcn.graph
        return list(encode(lines, described, model.vectors.rows, model.kid_features, graph, self.senses))

    def with_front_end(self, name: str) -> Model:
        """One of the starting models, with the new front end, and with "no frame" if it is a KID."""
        model, front = model_file.load(self.inputs.start / name), model_file.load(self.front_end)
        earlier = [*model.card.get("earlier_recipes", []), model.card.get("recipe")]
        model = replace(model, ontology=front.ontology, tagger=front.tagger, targets=front.targets)
        model.card = model.card | front.card | {"earlier_recipes": list(filter(None, earlier))}
        if model.kid:
            model.kid.add_no_frame(model.ontology)
            model.kid.free_priors()
        return model

    def contexts(self) -> Contexts:
        path = self.inputs.start / "kid-bert.safetensors"
        bert = model_file.load(path).bert
        assert bert is not None
        return Contexts.of(self.engine, path, bert, self.pipeline.work)

    @cached_property
    def front_end(self) -> Path:
        """The starting front end, whose tagger has also learned headlines."""
        start, recipe, sources = self.inputs.start / "kid.safetensors", self.recipe, self.pipeline.sources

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

        def make(path: Path) -> None:
            model = self.with_front_end("kid-bert.safetensors")
            assert model.kid is not None
            chosen = {line["id"] for line in self.text}
            parts = [
                with_frames([*self.full_text, *map(labels.labelled, self.proposed(self.labelled))]),
                with_frames(line for line in self.exemplars if f"exemplars/{line['id']}" in chosen),
            ]
            lines = parts[0] + parts[1]
            examples = self.contexts().attach(lines, self.examples(model, lines))
            epoch = with_sample(examples[: len(parts[0])], examples[len(parts[0]) :], recipe.teacher_replay)
            self.fit(model, epoch, recipe.teacher, path)

        inputs = [self.inputs.start / "kid-bert.safetensors", self.front_end, *self.files()]
        settings = [asdict(recipe.text), asdict(recipe.teacher), recipe.teacher_replay]
        return self.stage("teacher.safetensors", [*inputs, *settings], make)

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
            model, chance = self.with_front_end("kid.safetensors"), random.Random(recipe.seed)
            assert model.kid is not None
            lessons = self.lessons(read_records(self.taught))
            examples = self.examples(model, lessons + self.replay(recipe.student_replay * recipe.student.epochs))
            best = [example for example, line in zip(examples, lessons, strict=False) if self.is_best(line)]
            sample = chance.sample(best, min(len(best), NARROWING_SENTENCES))
            groups = by_length(sample, lambda e: len(e.words), lambda e: len(e.targets), recipe.student.batch)
            model.kid = narrowed(model.kid, recipe.target_hidden, map(Batch.of, groups))
            epoch = with_sample(examples[: len(lessons)] + best, examples[len(lessons) :], recipe.student_replay)
            self.fit(model, epoch, recipe.student, path)

        inputs = [self.taught, recipe.target_hidden, asdict(recipe.student), recipe.student_replay]
        return self.stage("student.safetensors", [self.inputs.start / "kid.safetensors", *inputs], make)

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
            examples = self.examples(model, drills + others + self.replay(count / 3))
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
            examples = self.examples(model, lessons + twice + self.replay(recipe.reading_replay))
            self.fit(model, lambda _: examples, recipe.reading, path)

        inputs = [self.blended, self.more_taught, asdict(recipe.reading), recipe.reading_replay]
        return self.stage("reader.safetensors", inputs, make)

    @cached_property
    def segrnn(self) -> Path:
        """The starting SegRNN, trained further on the best of the student's lessons."""
        start, recipe = self.inputs.start / "segrnn.safetensors", self.recipe

        def make(path: Path) -> None:
            model, (_, network) = self.with_front_end(start.name), segrnn_file.load(start, add_no_frame=True)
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
        lines = with_frames(teaching.questions(line, chance) for line in self.proposed(text))
        contexts = self.contexts().read(lines)
        write_records(path, teaching.answers(model.kid, lines, self.examples(model, lines), contexts))

    def fit(self, model: Model, epoch: kid_training.Epoch, phase: Phase, path: Path) -> None:
        assert model.kid is not None
        kid_training.fit(model.kid, epoch, phase, self.recipe.seed, path.with_suffix(".pt"))
        model.senses = kid_training.priors(model.kid, self.senses)
        model_file.save(model, path)


def with_sample(always: list[Example], others: list[Example], count: int) -> kid_training.Epoch:
    return lambda chance: always + chance.sample(others, min(count, len(others)))
