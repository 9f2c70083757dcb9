"""The sentences that the shipped models learn from: FrameNet's, the labelled senses, and open text."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from .. import kid_training, model_file, open_text, texts
from ..bert.cache import Contexts
from ..examples import Example, Senses, encode
from ..files import Record, TrainingError, read_records
from ..model_file import Model
from ..settings import Phase
from ..staging import Staged
from . import labels
from .settings import Recipe, Text


@dataclass(frozen=True)
class Inputs:
    lexicon: Path
    data: Path  # the folder of the labelled senses
    withheld: Sequence[Path] = ()  # JSON Lines whose `tokens` are not to be learned from


@dataclass(frozen=True)
class Material(Staged):
    inputs: Inputs
    recipe: Recipe

    @property
    def seed(self) -> int:
        return self.recipe.seed

    def files(self) -> list[Path]:
        """What `text` and its labels are made from."""
        data = (self.inputs.data / name for name in ("sentences.txt", "uses-dev.txt", "uses.txt"))
        return [self.inputs.lexicon, *data, *self.inputs.withheld]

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
        return self.text_of(self.recipe.text)

    def text_of(self, counts: Text) -> list[Record]:
        """The labelled sentences and the open text, without the sentences that calibration uses."""
        chosen = {line["id"]: line for line in open_text.sample(self.pools, asdict(counts), self.recipe.seed)}
        chosen |= {line["id"]: line for line in self.labelled}
        unseen = {line["id"] for line in self.uses("uses-dev.txt")}
        return [line for address, line in chosen.items() if address not in unseen]

    def lessons(self, taught_lines: Iterable[Record]) -> list[Record]:
        """The teacher's sentences and the full text. FrameNet's annotation of a target replaces the teacher's."""
        lines = {texts.letters(line["tokens"]): line for line in taught_lines}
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

    def proposed(self, front_end: Path, lines: Sequence[Record]) -> list[Record]:
        return labels.proposed(self.engine, front_end, self.inputs.lexicon, lines)

    def annotated(self, front_end: Path) -> list[Record]:
        """The full text, and the sentences with labelled senses."""
        return with_frames([*self.full_text, *map(labels.labelled, self.proposed(front_end, self.labelled))])

    def examples(self, front_end: Path, model: Model, lines: Sequence[Record]) -> list[Example]:
        """One for each line, all of which have frames."""
        assert model.kid is not None
        described, graph = self.engine.kid_features(front_end, lines), model.kid.rgcn.graph
        return list(encode(lines, described, model.vectors.rows, model.kid_features, graph, self.senses))

    def contexts(self, kid_bert: Path) -> Contexts:
        bert = model_file.load(kid_bert).bert
        if bert is None:
            raise TrainingError(f"{kid_bert} is no KID (BERT)")
        return Contexts.of(self.engine, kid_bert, bert, self.pipeline.work)

    def fit(self, model: Model, epoch: kid_training.Epoch, phase: Phase, path: Path) -> None:
        assert model.kid is not None
        kid_training.fit(model.kid, epoch, phase, self.seed, path.with_suffix(".pt"))
        model.senses = kid_training.priors(model.kid, self.senses)
        model_file.save(model, path)


def with_sample(always: list[Example], others: list[Example], count: int) -> kid_training.Epoch:
    return lambda chance: always + chance.sample(others, min(count, len(others)))


def with_frames(lines: Iterable[Record]) -> list[Record]:
    return [line for line in lines if line["frames"]]
