"""Gives a trained model a user's frames, units and exclusions, for good."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from .engine import Engine
from .files import Record
from .fkg import Graph
from .model_file import Model

# The filter's weight for a user's unit where its part of speech matches: more than all others can take away.
ALWAYS_A_TARGET = 50.0


def adopt_file(engine: Engine, model: Model, path: Path, frames: Path) -> None:
    """`model` is what `path` holds. The engine checks the frames file."""
    adopt(engine, model, json.loads(engine.output("features", "--weights", path, "--frames", frames, "--ontology")))
    given = json.loads(frames.read_text(encoding="utf-8-sig"))
    model.user_frames += given.get("frames", [])
    model.lexicon = without(model.lexicon, given.get("exclude", {}))


def adopt_marked(engine: Engine, model: Model, sentences: Iterable[Record]) -> None:
    """Each frame gets the units that are annotated with it."""
    frames = {frame["name"]: frame | {"units": list(frame["units"])} for frame in model.ontology["frames"]}
    for frame in (frame for sentence in sentences for frame in sentence["frames"]):
        units, words = frames[frame["name"]]["units"], frame["lu"].rpartition(".")[0].split()
        if words and all(unit["name"] != frame["lu"] for unit in units):
            units.append({"name": frame["lu"], "lexemes": [{"word": word} for word in words]})
    adopt(engine, model, model.ontology | {"frames": list(frames.values())})


def adopt(engine: Engine, model: Model, ontology: Record) -> None:
    """Moves the model to an ontology that has more frames or units. New nodes start from the rows for a user's."""
    assert model.kid is not None
    old = model.kid.rgcn
    graph = Graph(ontology, no_frame=old.graph.no_frame)
    for frame in ontology["frames"]:
        for unit in frame["units"]:
            rivals = [ontology["frames"][rival]["name"] for rival in old.graph.units.get(unit["name"], [])]
            if frame["name"] not in rivals:
                priors = (model.senses.get(f"{unit['name']} {rival}", 0) for rival in rivals)
                model.senses[f"{unit['name']} {frame['name']}"] = max(priors, default=0)
                pos, keys = unit["name"].rpartition(".")[2], engine.spell((x["word"] for x in unit["lexemes"]), "keys")
                model.targets[f"uc {' '.join(keys)}.{pos} {pos}"] = ALWAYS_A_TARGET
                model.lemmas.known.append(f"{pos} {keys[0]}")
                # Lines of one word add up, so this sense gets as many points as all of the word's others.
                if model.lexicon and pos in ("n", "v", "a") and len(frame["name"].split()) == 1:
                    model.lexicon += f"{lexicon_name(unit['name'])} {frame['name']}\n"
    model.ontology, model.kid.rgcn = ontology, old.moved_to(graph)


def lexicon_name(unit: str) -> str:
    return "_".join(unit.lower().split())


def without(lexicon: str, excluded: Mapping[str, list[str]]) -> str:
    """The extended lexicon's lines, less the senses that a frames file's `exclude` names."""
    gone = {(lexicon_name(unit), frame) for frame, units in excluded.items() for unit in units}
    kept = []
    for name, *senses in map(str.split, lexicon.splitlines()):
        left = [sense for sense in senses if (name, sense.partition(":")[0]) not in gone]
        if all(sense.endswith(":0") for sense in left):
            # A line needs points, so the rare senses share them.
            left = [sense.removesuffix(":0") for sense in left]
        if left:
            kept.append(" ".join([name, *left]) + "\n")
    return "".join(kept)
