"""Calibrates a trained model that knows the extended lexicon, scores it on dev, and writes it with its card."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import calibration, model_file
from ..files import Record, say
from ..model_file import UNCALIBRATED
from . import labels
from .material import Material

CREDITS = [
    "The extended lexicon, senses in context, and sentences for modern senses: model-labelled, by this project",
    "Frames in plain text: model-labelled, by KID (BERT)",
    "Plain text: SemCor, Princeton University; SemCor licence",
    "Plain text: customer reviews, by Minqing Hu, Bing Liu, Xiaowen Ding and Philip S. Yu; CC BY 4.0",
    "Plain text: the examples of Open English WordNet 2021; CC BY 4.0",
]


def finish(
    material: Material, recipe: Any, trained: Path, out: Path, lender: Path | None, element_cut: float = 0
) -> Record:
    """Returns the scores. `recipe` is for the card. A model with no `lender` is to be bundled, so it is packed."""
    say(f"calibrating {out.name}, and scoring dev")
    engine, pipeline, model = material.engine, material.pipeline, model_file.load(trained)
    draft, dev = pipeline.work / "draft.safetensors", pipeline.corpus() / "dev.jsonl"
    model.ontology = pipeline.ontology()
    model.lexicon = "".join(f"{line}\n" for line in labels.lines_of(material.inputs.lexicon))
    last = [element_cut] if element_cut else []
    model.calibration = [*UNCALIBRATED, *UNCALIBRATED, 0.0, *last]
    model_file.save(model, draft)
    extended = calibration.fit_extended(engine, draft, dev, material.uses("uses-dev.txt"))
    extended[:2] = (number / material.recipe.temperature for number in extended[:2])
    model.calibration = [*calibration.fit(engine, draft, dev), *extended, material.recipe.cut, *last]
    model_file.save(model, draft)

    scores = pipeline.scores(draft, borrows=lender is not None)
    credits = list(dict.fromkeys([*model.card.get("data", []), *CREDITS]))
    model.card |= {"recipe": asdict(recipe), "data": credits, "dev": scores}
    model_file.save(model, out, lender=lender)
    if lender is None:
        engine.output("pack", out, "-o", out)
    return scores
