"""Tunes a finished model on a user's own annotations. It needs nothing but the model file."""

import json
from pathlib import Path
from typing import NamedTuple

from . import alignment, kid_training, model_file
from .bert.cache import Contexts
from .engine import Engine
from .examples import StoredSenses, encode
from .files import Record, TrainingError, say, write_records
from .fkg import Graph
from .model_file import Model
from .settings import Phase

PHASE = Phase(epochs=10, batch=32, rate=2e-4, dropout=0.2, weight_decay=0)
# The filter's weight for a user's unit where its part of speech matches: more than all others can take away.
ALWAYS_A_TARGET = 50.0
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
        adopt(engine, model, json.loads(engine.output("features", "--weights", base, "--frames", frames, "--ontology")))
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
    adopt(engine, model, with_units(model.ontology, sentences))

    # Words that the user left unmarked are not taken for non-targets. They keep the frames that the model gives them
    # now, which holds the rest of the model in place.
    for sentence, parsed in zip(
        sentences, engine.parse(start, ({"tokens": s["tokens"]} for s in sentences)), strict=True
    ):
        marked = {token for frame in sentence["frames"] for token in frame["target"]["tokens"]}
        sentence["frames"] += [frame for frame in parsed["frames"] if marked.isdisjoint(frame["target"]["tokens"])]

    described, senses = engine.kid_features(start, sentences), StoredSenses(model.senses)
    examples = list(encode(sentences, described, model.vectors.rows, model.kid_features, model.kid.rgcn.graph, senses))
    if model.bert:
        examples = Contexts.of(engine, start, model.bert, work).attach([s for s in sentences if s["frames"]], examples)
    kid_training.fit(model.kid, lambda _: examples, phase, seed, work / "tuning.pt")

    model.card = {"name": f"{model.card.get('name')}, tuned on {gold.name}", "data": model.card.get("data", [])}
    model_file.save(model, out)
    if not dev:
        return {}
    scores = {"before": engine.evaluate(start, work / "dev.jsonl"), "after": engine.evaluate(out, work / "dev.jsonl")}
    return {when: {name: figures[name] for name in FIGURES} for when, figures in scores.items()}


def with_units(ontology: Record, sentences: list[Record]) -> Record:
    """A copy in which each frame has the units that are annotated with it."""
    frames = {frame["name"]: frame | {"units": list(frame["units"])} for frame in ontology["frames"]}
    for frame in (frame for sentence in sentences for frame in sentence["frames"]):
        units, words = frames[frame["name"]]["units"], frame["lu"].rpartition(".")[0].split()
        if words and all(unit["name"] != frame["lu"] for unit in units):
            units.append({"name": frame["lu"], "lexemes": [{"word": word} for word in words]})
    return ontology | {"frames": list(frames.values())}


def adopt(engine: Engine, model: Model, ontology: Record) -> None:
    """Moves the model to an ontology that has more frames or units. New nodes start from the rows for a user's."""
    assert model.kid is not None
    old = model.kid.rgcn
    graph = Graph(ontology, no_frame=old.graph.no_frame)
    for frame in ontology["frames"]:
        for unit in frame["units"]:
            rivals = old.graph.units.get(unit["name"], [])
            if graph.frames[frame["name"]] not in rivals:
                priors = (
                    model.senses.get(f"{unit['name']} {ontology['frames'][rival]['name']}", 0) for rival in rivals
                )
                model.senses[f"{unit['name']} {frame['name']}"] = max(priors, default=0)
                pos, keys = unit["name"].rpartition(".")[2], engine.spell((x["word"] for x in unit["lexemes"]), "keys")
                model.targets[f"uc {' '.join(keys)}.{pos} {pos}"] = ALWAYS_A_TARGET
                model.lemmas.known.append(f"{pos} {keys[0]}")
    model.ontology, model.kid.rgcn = ontology, old.moved_to(graph)
