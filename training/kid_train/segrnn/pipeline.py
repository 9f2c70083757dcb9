"""From FrameNet to the SegRNN's model file."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from .. import kid_training, teacher
from ..borrowing import BUNDLED
from ..files import Record, TrainingError, read_records, say, write_records
from ..fkg import Graph
from ..pipeline import CREDITS, Pipeline
from . import file, training, treebank
from .examples import describe
from .settings import Recipe


def run(pipeline: Pipeline, recipe: Recipe, trees: Path | None, out: Path, lender: Path | None = BUNDLED) -> Record:
    """Writes the model file, and returns its scores on dev. The scaffold learns from the treebank `trees`, if any."""
    recipe.check()
    sentences = [{"tokens": tokens, "phrases": phrases} for tokens, phrases in treebank.read(trees)] if trees else []
    if trees and not (sentences and recipe.delta and recipe.syntax == "none"):
        raise TrainingError(f"--treebank needs bracketed trees in {trees}, a delta above 0, and no pipelined syntax")
    work, (front_end, model) = pipeline.work, pipeline.base(pipeline.work)
    claim(work, recipe, trees)
    splits = ["train", *(["exemplars"] if recipe.pretraining.epochs or recipe.replay else [])]
    if recipe.syntax != "none":
        pipeline = with_syntax(pipeline, [*splits, "dev", "test"])

    say("reading the corpus through the front end")
    full_text, exemplars = pipeline.split("train"), pipeline.split("exemplars") if "exemplars" in splits else []
    read = partial(describe, pipeline.engine, front_end, recipe.syntax, recipe.sizes.longest_span)
    lessons = training.Lessons(read, model.vectors.rows, Graph(model.ontology), recipe, full_text, exemplars, sentences)
    network = training.train(model.vectors, lessons, recipe, work)

    model.segrnn, model.senses = file.part(network), kid_training.priors(network, lessons.senses)
    data = CREDITS + ([f"Phrases for the scaffold: the treebank {trees.name}, under its own licence"] if trees else [])
    return pipeline.finish(model, {"name": "SegRNN", "recipe": asdict(recipe), "data": data}, out, lender)


def claim(work: Path, recipe: Recipe, trees: Path | None) -> None:
    """Refuses to resume from another variant's checkpoints. Each of those knows only its own phase's settings."""
    path = work / "variant.jsonl"
    variant = asdict(recipe) | {"pretraining": None, "tuning": None, "treebank": trees and trees.name}
    if path.exists() and any(work.glob("*.pt")) and list(read_records(path)) != [variant]:
        raise TrainingError(f"{work} has the checkpoints of another recipe; remove them, or use another --work")
    write_records(path, [variant])


def with_syntax(pipeline: Pipeline, splits: list[str]) -> Pipeline:
    """The same corpus in the folder `parsed`, with the teacher's `heads` and `deprels`, and a projected `tree`."""
    parsed = replace(pipeline, work=pipeline.work / "parsed")
    for split in splits:
        if (path := parsed.work / "corpus" / f"{split}.jsonl").exists():
            continue
        lines = [line for line in pipeline.split(split) if line["frames"]]
        labels = teacher.label(pipeline.sources.teacher, [line["tokens"] for line in lines], deprels=True)
        write_records(path, (line | syntax(labelled) for line, labelled in zip(lines, labels, strict=True)))
    return parsed


def syntax(labelled: Record) -> Record:
    tokens, tags = labelled["tokens"], labelled["tags"]
    heads = [None if head == token else head for token, head in enumerate(labelled["heads"])]
    return {
        "heads": [-1 if head is None else head for head in heads],
        "deprels": labelled["deprels"],
        "tree": treebank.bracketed(tokens, tags, treebank.project(tags, heads)),
    }
