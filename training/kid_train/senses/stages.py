"""Each stage's result is named after its inputs, so that it is reused only while they stay the same."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import torch

from .. import distillation, kid_training, model_file, open_text, teacher, texts
from ..bert.cache import Contexts
from ..engine import Engine
from ..examples import Batch, Example, Senses, encode
from ..files import Record, fingerprint, read_records, say, write_records
from ..fitting import by_length
from ..headlines import headlines
from ..model_file import Model
from ..narrowing import narrowed
from ..pipeline import UNSEEN, Pipeline
from ..segrnn import examples as segrnn_examples
from ..segrnn import file as segrnn_file
from ..segrnn import training as segrnn_training
from ..segrnn.settings import Recipe as SegRnnRecipe
from ..settings import Phase
from . import labels, teaching
from .settings import Recipe

# How many sentences show which of a layer's units matter.
NARROWING_SENTENCES = 400


@dataclass(frozen=True)
class Inputs:
    start: Path  # a folder with the three models that know only FrameNet's lexicon
    lexicon: Path
    data: Path  # the folder of the labelled senses
    withheld: Sequence[Path] = ()  # JSON Lines whose `tokens` are not to be learned from


@dataclass(frozen=True)
class Stages:
    pipeline: Pipeline
    inputs: Inputs
    recipe: Recipe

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

    @cached_property
    def pools(self) -> dict[str, list[Record]]:
        withheld = (line["tokens"] for path in self.inputs.withheld for line in read_records(path))
        return open_text.sources(self.pipeline.corpus(), self.pipeline.sources.corpora, withheld)

    @cached_property
    def full_text(self) -> list[Record]:
        return self.pipeline.split("train")

    @cached_property
    def exemplars(self) -> list[Record]:
        return self.pipeline.split("exemplars")

    @cached_property
    def senses(self) -> Senses:
        return Senses(self.full_text, self.exemplars)

    def uses(self, name: str) -> list[Record]:
        sentences = {line["id"]: line for pool in self.pools.values() for line in pool}
        return list(labels.uses(self.inputs.data / name, sentences))

    @cached_property
    def labelled(self) -> list[Record]:
        return [*self.uses("uses.txt"), *labels.written(self.inputs.data / "sentences.txt")]

    @cached_property
    def text(self) -> list[Record]:
        """The labelled sentences and the open text, without the sentences that calibration uses."""
        chosen = {line["id"]: line for line in open_text.sample(self.pools, asdict(self.recipe.text), self.recipe.seed)}
        chosen |= {line["id"]: line for line in self.labelled}
        unseen = {line["id"] for line in self.uses("uses-dev.txt")}
        return [line for address, line in chosen.items() if address not in unseen]

    def proposed(self, lines: Sequence[Record]) -> list[Record]:
        """The lines, each with the `proposals` of the extended lexicon."""

        def as_target(found: Record) -> Record:
            candidates = [(labels.frame_name(name), share, listed) for name, share, listed in found["candidates"]]
            return {"lu": found["entry"], "target": {"tokens": found["tokens"]}, "candidates": candidates}

        found = self.engine.proposals(self.front_end, self.inputs.lexicon, lines)
        return [line | {"proposals": list(map(as_target, own))} for line, own in zip(lines, found, strict=True)]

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

    def data_files(self) -> list[Path]:
        return [self.inputs.lexicon, *sorted(self.inputs.data.glob("*.txt")), *self.inputs.withheld]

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

        inputs = [self.inputs.start / "kid-bert.safetensors", self.front_end, *self.data_files()]
        return self.stage("teacher.safetensors", [*inputs, asdict(recipe.teacher), recipe.teacher_replay], make)

    @cached_property
    def taught(self) -> Path:
        """The text, with the teacher's frames."""

        def make(path: Path) -> None:
            model, chance = model_file.load(self.teacher), random.Random(self.recipe.seed)
            assert model.kid is not None
            lines = with_frames(teaching.questions(line, chance) for line in self.proposed(self.text))
            contexts = self.contexts().read(lines)
            write_records(path, teaching.answers(model.kid, lines, self.examples(model, lines), contexts))

        return self.stage("taught.jsonl", [self.teacher, asdict(self.recipe.text)], make)

    def lessons(self) -> list[Record]:
        """The teacher's sentences and the full text. FrameNet's annotation of a target replaces the teacher's."""
        lines = {texts.letters(line["tokens"]): line for line in read_records(self.taught)}
        for gold in with_frames(self.full_text), self.exemplars:
            for line in gold:
                taught = lines.get(key := texts.letters(line["tokens"]))
                if taught and taught["tokens"] == line["tokens"]:
                    marked = [frame["target"] for frame in line["frames"]]
                    others = [frame for frame in taught["frames"] if frame["target"] not in marked]
                    lines[key] = line | {"frames": line["frames"] + others}
                elif gold is not self.exemplars:
                    lines[key] = line
        return with_frames(lines.values())

    def is_best(self, line: Record) -> bool:
        """Whether people annotated it, or its senses were labelled one by one. The student sees those twice."""
        return "document" in line or line["id"] in self.labelled_ids

    @cached_property
    def labelled_ids(self) -> set[str]:
        return {line["id"] for line in self.labelled}

    def replay(self, count: float) -> list[Record]:
        """Exemplars, which keep alive the frames that running text seldom has."""
        pool = [line for line in with_frames(self.exemplars) if len(line["tokens"]) in open_text.LENGTHS]
        return random.Random(self.recipe.seed).sample(pool, min(len(pool), round(count)))

    @cached_property
    def student(self) -> Path:
        """The starting KID, narrowed, and taught."""
        recipe = self.recipe

        def make(path: Path) -> None:
            model, chance = self.with_front_end("kid.safetensors"), random.Random(recipe.seed)
            assert model.kid is not None
            lessons = self.lessons()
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
    def segrnn(self) -> Path:
        """The starting SegRNN, trained further on the best of the student's lessons."""
        start, recipe = self.inputs.start / "segrnn.safetensors", self.recipe

        def make(path: Path) -> None:
            model, (_, network) = self.with_front_end(start.name), segrnn_file.load(start, add_no_frame=True)
            network.free_priors()
            lines = [*filter(self.is_best, self.lessons()), *self.replay(recipe.segrnn_replay)]
            described = segrnn_examples.describe(self.engine, self.front_end, "none", network.longest_span, lines)
            examples = list(
                segrnn_examples.encode(lines, described, model.vectors.rows, network.names, network.graph, self.senses)
            )
            losses = SegRnnRecipe(seed=recipe.seed, delta=0)
            segrnn_training.fit(network, lambda _: examples, losses, recipe.segrnn, path.with_suffix(".pt"))
            model.segrnn, model.senses = segrnn_file.part(network), kid_training.priors(network, self.senses)
            model_file.save(model, path)

        return self.stage("segrnn.safetensors", [start, self.taught, asdict(recipe.segrnn), recipe.segrnn_replay], make)

    def fit(self, model: Model, epoch: kid_training.Epoch, phase: Phase, path: Path) -> None:
        assert model.kid is not None
        kid_training.fit(model.kid, epoch, phase, self.recipe.seed, path.with_suffix(".pt"))
        model.senses = kid_training.priors(model.kid, self.senses)
        model_file.save(model, path)


def with_frames(lines: Iterable[Record]) -> list[Record]:
    return [line for line in lines if line["frames"]]


def with_sample(always: list[Example], others: list[Example], count: int) -> kid_training.Epoch:
    return lambda chance: always + chance.sample(others, min(count, len(others)))
