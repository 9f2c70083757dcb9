"""From FrameNet to the model file. Each stage leaves its result in the work folder, and is skipped if that is there."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from . import calibration, distillation, kid_training, lemmas, model_file, target_filter, teacher, texts, vectors
from .engine import Engine
from .files import Record, TrainingError, fingerprint, read_records, say, write_records
from .fkg import Graph
from .model_file import UNCALIBRATED, Model
from .settings import Recipe

# The share of the teacher's sentences that the tagger never sees, and is measured on.
UNSEEN = 0.02
# Runs of any seed draw the same plain text, so that one teacher labels it once.
TAUGHT_SEED = 3

CREDITS = [
    "FrameNet 1.7: International Computer Science Institute, Berkeley; CC BY 3.0",
    "Word vectors, and the model that labelled tags and heads: spaCy en_core_web_lg, by Explosion; MIT, vectors CC0",
    "Lemma tables and example sentences: WordNet 3.0, Princeton University; WordNet licence",
    "Text for the front end: MASC, American National Corpus project; free, also for commercial use",
    "Text for the front end: books from Project Gutenberg, and State of the Union addresses; public domain",
]
TAUGHT = "Further frames: model-labelled, in sentences of FrameNet and MASC"


@dataclass(frozen=True)
class Sources:
    framenet: Path
    corpora: Path = Path()  # NLTK's folder of that name, for WordNet and the plain text
    teacher: str = ""  # of the front end
    vectors: str = ""
    front_end: Path | None = None
    start: Path | None = None  # a model whose KID is trained further
    taught_by: Path | None = None  # a model that labels frames in plain text, for KID to learn from


@dataclass(frozen=True)
class Pipeline:
    engine: Engine
    sources: Sources
    recipe: Recipe
    work: Path
    shared: Path | None = None  # a folder for what several runs use: the corpus, and a teacher's frames

    def run(self, out: Path) -> Record:
        """Writes the model file, and returns its scores on dev."""
        front_end, model = self.base(self.work)
        full_text = self.split("train")
        say("reading the corpus through the front end")
        graph, known = Graph(model.ontology), model.kid_features if model.kid else None
        lessons = kid_training.Lessons(
            self.engine,
            front_end,
            model.vectors.rows,
            graph,
            full_text,
            self.exemplars(),
            known,
            taught=self.taught_frames(),
        )
        kid_training.train(model, lessons, self.recipe, self.work)

        say("fitting the target filter")
        model.targets = target_filter.train(self.engine, front_end, full_text)
        data = [*CREDITS, TAUGHT] if lessons.taught else CREDITS
        return self.finish(model, {"name": "KID", "recipe": asdict(self.recipe), "data": data}, out)

    def finish(self, model: Model, card: Record, out: Path, lender: Path | None = None) -> Record:
        """Calibrates the model and scores it on dev, then writes it with its card."""
        say("calibrating, and scoring dev")
        draft, dev = self.work / "draft.safetensors", self.corpus() / "dev.jsonl"
        model.calibration = list(UNCALIBRATED)
        model_file.save(model, draft)
        model.calibration = calibration.fit(self.engine, draft, dev)
        model_file.save(model, draft)
        scores = self.scores(draft, borrows=lender is not None)
        model.card |= card | {"dev": scores}
        model_file.save(model, out, lender=lender)
        return scores

    def scores(self, model: Path, *, borrows: bool) -> Record:
        """On dev. The figures from plain text change with the lender's target filter, so a borrower has none."""
        passing = ("target", "end_to_end") if borrows else ()
        figures = self.engine.evaluate(model, self.corpus() / "dev.jsonl")
        return {name: x for name, x in figures.items() if isinstance(x, float) and not name.startswith(passing)}

    def base(self, folder: Path) -> tuple[Path, Model]:
        """A front end with this corpus's ontology, as a file in `folder` and in memory."""
        start, path = self.sources.start, folder / "base.safetensors"
        model = model_file.load(start or self.sources.front_end or self.front_end())
        if not start:
            model.ontology, model.kid, model.bert = self.ontology(), None, None
        elif model.kid is None or model.bert or model.ontology != self.ontology():
            raise TrainingError(f"--start takes a KID without BERT, trained on this FrameNet, and {start} is none")
        card = model.card
        model.card = {key: value for key, value in card.items() if key in ("agreement_with_teacher", "data")}
        if start and "recipe" in card:
            model.card["earlier_recipes"] = [*card.get("earlier_recipes", []), card["recipe"]]
        model_file.save(replace(model, kid=None), path)
        return path, model

    def corpus(self) -> Path:
        folder, framenet = (self.shared or self.work) / "corpus", self.sources.framenet
        if not folder.exists():
            say("reading FrameNet")
            partial = folder.with_name("partial-corpus")
            self.engine.output("corpus", framenet, "--out", partial)
            (partial / "source").write_text(self.framenet_name)
            partial.rename(folder)
        if (folder / "source").exists() and (folder / "source").read_text() != self.framenet_name:
            raise TrainingError(f"{folder} was not read from {framenet}; remove it, or use another --work")
        return folder

    @cached_property
    def framenet_name(self) -> str:
        """A fingerprint of its zip file, or of the indexes in its folder."""
        framenet = self.sources.framenet
        return fingerprint(*sorted(framenet.glob("*.xml")) if framenet.is_dir() else [framenet])

    def split(self, name: str) -> list[Record]:
        return list(read_records(self.corpus() / f"{name}.jsonl"))

    def exemplars(self) -> list[Record]:
        return self.split("exemplars") if self.recipe.pretraining.epochs or self.recipe.replay else []

    def ontology(self) -> Record:
        ontology: Record = json.loads((self.corpus() / "ontology.json").read_text(encoding="utf-8"))
        return ontology

    def taught(self) -> list[Record]:
        path, recipe = self.work / "taught.jsonl", self.recipe
        if not path.exists():
            sentences = texts.gather(
                self.engine, self.corpus(), self.sources.corpora, recipe.teacher_exemplars, recipe.seed
            )
            write_records(path, teacher.label(self.sources.teacher, sentences))
        return list(read_records(path))

    def taught_frames(self) -> list[Record]:
        """Plain text with the frames that the model `taught_by` finds in it."""
        teacher, recipe = self.sources.taught_by, self.recipe
        if teacher is None:
            return []
        plain = texts.unlabelled(self.corpus(), self.sources.corpora, recipe.taught_sentences, TAUGHT_SEED)
        path = (self.shared or self.work) / f"taught-frames-{fingerprint(teacher, plain)}.jsonl"
        if not path.exists():
            parsed = self.engine.parse(teacher, ({"tokens": tokens} for tokens in plain), "--lexicon", "framenet")
            write_records(path, tqdm(parsed, "labelling", len(plain), mininterval=2))
        return list(read_records(path))

    def front_end(self) -> Path:
        path, engine, recipe = self.work / "front-end.safetensors", self.engine, self.recipe
        if path.exists():
            return path
        wordnet = self.sources.corpora / "wordnet"
        if not wordnet.is_dir():
            raise TrainingError(f"{wordnet} is missing; fetch NLTK's wordnet, or name its parent with --corpora")
        ontology, taught = self.ontology(), self.taught()
        unseen = max(1, round(UNSEEN * len(taught)))

        say("choosing the vocabulary")
        forms = Counter(token for line in (*taught[unseen:], *self.split("exemplars")) for token in line["tokens"])
        counts: Counter[str] = Counter()
        for name, count in zip(engine.spell(forms, "vectors"), forms.values(), strict=True):
            counts[name] += count
        units = (unit for frame in ontology["frames"] for unit in frame["units"])
        needed = engine.spell((lexeme["word"] for unit in units for lexeme in unit["lexemes"]), "vectors")
        table = vectors.build(engine, self.sources.vectors, counts, needed, recipe.words, recipe.vector_size)

        tagger, features, tags = distillation.train(engine, taught[unseen:], table, recipe, self.work / "tagging.pt")
        model = Model(ontology, table, lemmas.build(engine, wordnet, ontology, table.rows), tagger, features, tags)
        draft = self.work / "draft.safetensors"
        model_file.save(model, draft)
        agreement = distillation.agreement(engine, draft, taught[:unseen])
        say(f"agreement with the teacher: {agreement}")
        model.card = {"name": "front end", "agreement_with_teacher": agreement, "data": CREDITS}
        model_file.save(model, path)
        return path
