"""Tunes a finished model on a user's own annotations. It needs nothing but the model file."""

from pathlib import Path
from typing import NamedTuple

from . import adoption, alignment, kid_training, model_file
from .bert.cache import Contexts
from .engine import Engine
from .examples import StoredSenses, encode
from .files import Record, TrainingError, say, write_records
from .senses import labels
from .settings import Phase

PHASE = Phase(epochs=10, batch=32, rate=2e-4, dropout=0.2, weight_decay=0)
FIGURES = ("frame_accuracy", "argument_f1", "full_f1")


class Files(NamedTuple):
    base: Path
    gold: Path
    dev: Path | None
    frames: Path | None
    work: Path
    out: Path


def tune(engine: Engine, files: Files, phase: Phase, seed: int) -> Record:
    """Writes the tuned model, and returns the scores on `dev` before and after."""
    base, gold, dev, frames, work, out = files
    model, start = model_file.load(base), work / "start.safetensors"
    if model.kid is None:
        raise TrainingError(f"{base} holds no KID, and only KID can be tuned")
    if frames:
        adoption.adopt_file(engine, model, base, frames)
    model_file.save(model, start)

    def aligned(path: Path) -> list[Record]:
        assert model.kid is not None
        sentences, notes = alignment.read(engine, start, model.kid.rgcn.graph, path)
        for note in notes:
            say(note)
        if not sentences:
            raise TrainingError(f"{path} has no usable annotation")
        return sentences

    sentences = aligned(gold)
    if dev:
        write_records(work / "dev.jsonl", aligned(dev))
    adoption.adopt_marked(engine, model, sentences)

    # Words that the user left unmarked are not taken for non-targets. They keep the frames that the model gives them
    # now, which holds the rest of the model in place.
    for sentence, parsed in zip(
        sentences, engine.parse(start, ({"tokens": s["tokens"]} for s in sentences)), strict=True
    ):
        marked = {token for frame in sentence["frames"] for token in frame["target"]["tokens"]}
        sentence["frames"] += [frame for frame in parsed["frames"] if marked.isdisjoint(frame["target"]["tokens"])]
    if model.kid.rgcn.graph.no_frame:
        model_file.save(model, start)
        (lexicon := work / "lexicon.txt").write_text(model.lexicon, encoding="utf-8")
        sentences = list(map(with_rivals, labels.proposed(engine, start, lexicon, sentences)))

    described, senses = engine.kid_features(start, sentences), StoredSenses(model.senses)
    examples = list(encode(sentences, described, model.vectors.rows, model.kid_features, model.kid.rgcn.graph, senses))
    if model.bert:
        examples = Contexts.of(engine, start, model.bert, work).attach([s for s in sentences if s["frames"]], examples)
    kid_training.fit(model.kid, lambda _: examples, phase, seed, work / "tuning.pt")

    model.card = {"name": f"{model.card.get('name')}, tuned on {gold.name}", "data": model.card.get("data", [])}
    model_file.save(model, out)
    engine.output("pack", out, "-o", out)
    if not dev:
        return {}
    scores = {"before": engine.evaluate(start, work / "dev.jsonl"), "after": engine.evaluate(out, work / "dev.jsonl")}
    return {when: {name: figures[name] for name in FIGURES} for when, figures in scores.items()}


def with_rivals(sentence: Record) -> Record:
    """Each frame competes as it will in plain text: with its word's senses in the extended lexicon, and "no frame"."""
    right = {tuple(frame["target"]["tokens"]): [frame["name"]] for frame in sentence["frames"]}
    learnable = filter(None, (labels.as_frame(proposal, right) for proposal in sentence["proposals"]))
    rivals = {tuple(frame["target"]["tokens"]): frame for frame in learnable}

    def joined(frame: Record) -> Record:
        own = rivals.get(tuple(frame["target"]["tokens"]))
        return frame | own if own and own["name"] == frame["name"] else frame

    return sentence | {"frames": list(map(joined, sentence["frames"]))}
