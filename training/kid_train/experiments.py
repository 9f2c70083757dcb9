"""The paper's ablations and its few-shot set-up, and the test of frames that training never saw."""

import json
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from . import kid_training, model_file
from .ablations import AblatedGraph, AblatedKid
from .decoding import Decoder
from .engine import Engine
from .examples import Batch, Example
from .files import Record, write_records
from .fkg import Graph
from .kid import Kid
from .pipeline import Pipeline

# Table 6: `get` is never seen in training, and these three of its frames only K times each.
FEW_SHOT_UNIT, FEW_SHOT_FRAMES = "get.v", ("Arriving", "Getting", "Transition_to_state")
# A held-out frame has this many annotations in the full text: enough to measure on, and few enough to spare.
HELD_OUT_ANNOTATIONS = range(15, 60)


def keeping(lines: Iterable[Record], wanted: Callable[[Record], bool]) -> list[Record]:
    """The sentences with only their wanted frames, without those that are left with none."""
    filtered = (line | {"frames": list(filter(wanted, line["frames"]))} for line in lines)
    return [line for line in filtered if line["frames"]]


def few_shot(lines: list[Record], shots: int, seed: int) -> list[Record]:
    lines = keeping(lines, lambda frame: frame["lu"] != FEW_SHOT_UNIT)
    chance, chosen = random.Random(seed), set()
    for name in FEW_SHOT_FRAMES:
        pool = [id(frame) for line in lines for frame in line["frames"] if frame["name"] == name]
        chosen |= set(chance.sample(pool, min(shots, len(pool))))
    return keeping(lines, lambda frame: frame["name"] not in FEW_SHOT_FRAMES or id(frame) in chosen)


def ablate(pipeline: Pipeline, without: Collection[str], shots: int | None, split: str, out: Path) -> Record:
    """Trains without some parts, and returns the scores."""
    engine, (front_end, model) = pipeline.engine, pipeline.base(out)
    full_text, exemplars, gold = pipeline.split("train"), pipeline.exemplars(), pipeline.split(split)
    if shots is not None:
        gold = keeping(full_text + gold, lambda f: f["lu"] == FEW_SHOT_UNIT and f["name"] in FEW_SHOT_FRAMES)
        full_text, exemplars = few_shot(full_text, shots, pipeline.recipe.seed), few_shot(exemplars, 0, 0)
    graph = AblatedGraph(model.ontology, without)
    lessons = kid_training.Lessons(engine, front_end, model.vectors.rows, graph, full_text, exemplars)
    kid, gold = kid_training.train(model, lessons, pipeline.recipe, out, AblatedKid), keeping(gold, lambda _: True)
    return score(engine, front_end, kid, gold, lessons.unseen(gold), out)


def score(engine: Engine, front_end: Path, kid: Kid, gold: list[Record], examples: list[Example], out: Path) -> Record:
    """Parses the examples of `gold` in PyTorch, and has the engine score the result."""
    decoder = Decoder(kid)
    write_records(out / "gold.jsonl", gold)

    def scored(name: str, examples: Iterable[Example]) -> Record:
        write_records(out / name, predictions(decoder, gold, examples))
        return engine.evaluate(front_end, out / "gold.jsonl", "--pred", out / name)

    scores = scored("given-targets.jsonl", examples)
    return {
        "targets": sum(len(line["frames"]) for line in gold),
        "argument_f1": scored("given-frames.jsonl", map(with_gold_frames, examples))["argument_f1"],
        **{name: scores[name] for name in ("frame_accuracy", "full_f1", "full_f1_partial")},
    }


def with_gold_frames(example: Example) -> Example:
    return replace(
        example, targets=[replace(t, candidates=[t.frame], evidence=t.evidence[:1]) for t in example.targets]
    )


def predictions(decoder: Decoder, gold: list[Record], examples: Iterable[Example]) -> Iterator[Record]:
    graph = decoder.kid.rgcn.graph
    frames, roles = list(graph.frames), {node: name for (_, name), node in graph.elements.items()}
    for line, example in zip(gold, examples, strict=True):
        found = []
        for frame, decision in zip(line["frames"], decoder.parse(Batch.of([example])), strict=True):
            steps = (labels for labels, _ in decision.steps if labels[2] in roles)
            elements = [{"name": roles[role], "span": [start, end + 1]} for start, end, role in steps]
            found.append(frame | {"name": frames[decision.frame], "elements": elements})
        yield line | {"frames": found}


def hold_out(pipeline: Pipeline, count: int, out: Path) -> Record:
    """Trains without some frames, adds them back through a frames file, and scores their annotations."""
    engine, (front_end, model) = pipeline.engine, pipeline.base(out)
    whole, annotated = model.ontology, pipeline.split("train") + pipeline.split("dev")
    hidden = choose_frames(whole, annotated, count, pipeline.recipe.seed)
    model.ontology = {
        "frames": [frame for frame in whole["frames"] if frame["name"] not in hidden],
        "relations": [link for link in whole["relations"] if hidden.isdisjoint([link["parent"], link["child"]])],
    }
    full_text, exemplars = (
        keeping(lines, lambda frame: frame["name"] not in hidden)
        for lines in (pipeline.split("train"), pipeline.exemplars())
    )
    lessons = kid_training.Lessons(engine, front_end, model.vectors.rows, Graph(model.ontology), full_text, exemplars)
    kid_training.train(model, lessons, pipeline.recipe, out)
    model_file.save(model, out / "model.safetensors")

    def argument_f1(gold: list[Record], *flags: str | Path) -> float:
        write_records(out / "gold.jsonl", gold)
        return float(engine.evaluate(out / "model.safetensors", out / "gold.jsonl", *flags)["argument_f1"])

    gold = keeping(annotated, lambda frame: frame["name"] in hidden)
    results: Record = {"frames": sorted(hidden), "targets": sum(len(line["frames"]) for line in gold)}
    results["trained_frames_on_dev"] = argument_f1(keeping(pipeline.split("dev"), lambda f: f["name"] not in hidden))
    # Elements of one name share a trained row. A user's names may be FrameNet's or new, so both are measured.
    for names, prefix in ("framenet_names", ""), ("new_names", "New_"):
        path = out / f"frames-with-{names}.json"
        path.write_text(json.dumps({"frames": [as_users(whole, name, hidden, prefix) for name in sorted(hidden)]}))
        results[names] = argument_f1(
            [line | {"frames": [renamed(f, prefix) for f in line["frames"]]} for line in gold], "--frames", path
        )
    return results


def choose_frames(ontology: Record, annotated: list[Record], count: int, seed: int) -> set[str]:
    """Random frames whose elements map to another frame's, no two of them related."""
    counts = Counter(frame["name"] for line in annotated for frame in line["frames"])
    names = sorted(name for name in counts if counts[name] in HELD_OUT_ANNOTATIONS)
    chosen: set[str] = set()
    for name in random.Random(seed).sample(names, len(names)):
        related = links(ontology, name)
        if len(chosen) < count and any(related.values()) and chosen.isdisjoint(related):
            chosen.add(name)
    return chosen


def links(ontology: Record, name: str) -> dict[str, list[tuple[str, str]]]:
    """For each related frame, the pairs of this frame's element and the other's."""
    related: dict[str, list[tuple[str, str]]] = {}
    for link in ontology["relations"]:
        if link["parent"] == name:
            related.setdefault(link["child"], []).extend((a, b) for a, b in link["mappings"])
        elif link["child"] == name:
            related.setdefault(link["parent"], []).extend((b, a) for a, b in link["mappings"])
    return related


def as_users(ontology: Record, name: str, hidden: set[str], prefix: str) -> Record:
    """A frame as a frames file would give it. Its units are left out, since the frames are given when it is scored."""
    related = {other: pairs for other, pairs in links(ontology, name).items() if other not in hidden}
    elements = [
        {
            "name": prefix + element["name"],
            "core": element["core_type"] == "Core",
            "maps_to": [f"{other}.{b}" for other, pairs in related.items() for a, b in pairs if a == element["name"]],
        }
        for element in next(frame for frame in ontology["frames"] if frame["name"] == name)["elements"]
    ]
    return {"name": name, "related": list(related), "elements": elements}


def renamed(frame: Record, prefix: str) -> Record:
    return frame | {"elements": [element | {"name": prefix + element["name"]} for element in frame["elements"]]}
