"""Calibrates the three trained models, scores them on dev, and writes them with their cards."""

from dataclasses import asdict
from pathlib import Path

from .. import calibration, model_file
from ..files import Record, say
from ..model_file import UNCALIBRATED
from . import labels
from .stages import Stages

DATA = Path(__file__).resolve().parents[2] / "data"
CREDITS = [
    "The extended lexicon, senses in context, and sentences for modern senses: model-labelled, by this project",
    "Frames in plain text: model-labelled, by KID (BERT)",
    "Plain text: SemCor, Princeton University; SemCor licence",
    "Plain text: customer reviews, by Minqing Hu, Bing Liu, Xiaowen Ding and Philip S. Yu; CC BY 4.0",
    "Plain text: the examples of Open English WordNet 2021; CC BY 4.0",
]


def run(stages: Stages, out: Path) -> Record:
    """Returns each model's scores on dev. The first is to be bundled, and the others borrow from it."""
    bundled = out / "kid.safetensors"
    return {
        "kid": finish(stages, stages.reader, bundled, None),
        "kid-bert": finish(stages, stages.teacher, out / "kid-bert.safetensors", bundled),
        "segrnn": finish(stages, stages.segrnn, out / "segrnn.safetensors", bundled),
    }


def finish(stages: Stages, trained: Path, out: Path, lender: Path | None) -> Record:
    say(f"calibrating {out.name}, and scoring dev")
    engine, pipeline, model = stages.engine, stages.pipeline, model_file.load(trained)
    draft, dev = pipeline.work / "draft.safetensors", pipeline.corpus() / "dev.jsonl"
    model.ontology = pipeline.ontology()
    model.lexicon = "".join(f"{line}\n" for line in labels.lines_of(stages.inputs.lexicon))
    model.calibration = [*UNCALIBRATED, *UNCALIBRATED, 0.0]
    model_file.save(model, draft)
    extended = calibration.fit_extended(engine, draft, dev, stages.uses("uses-dev.txt"))
    extended[:2] = (number / stages.recipe.temperature for number in extended[:2])
    model.calibration = calibration.fit(engine, draft, dev) + extended + [stages.recipe.cut]
    model_file.save(model, draft)

    scores = pipeline.scores(draft, borrows=lender is not None)
    credits = list(dict.fromkeys([*model.card.get("data", []), *CREDITS]))
    model.card |= {"recipe": asdict(stages.recipe), "data": credits, "dev": scores}
    model_file.save(model, out, lender=lender)
    if lender is None:
        engine.output("pack", out, "-o", out)
    return scores
