"""Makes the three files, and writes their cards."""

from pathlib import Path

from ..files import Record
from ..pipeline import Pipeline
from ..senses.finishing import finish
from ..senses.material import Inputs
from ..senses.stages import Stages, Start
from .settings import ShippedRecipe
from .study import Study


def run(pipeline: Pipeline, inputs: Inputs, recipe: ShippedRecipe, start: Start, out: Path) -> Record:
    """Returns each model's scores on dev. The first is to be bundled, and the others borrow from it."""
    stages, bundled = Stages(pipeline, inputs, recipe.senses, start), out / "kid.safetensors"
    scores = {
        "kid": finish(stages, recipe.senses, stages.reader, bundled, None),
        "segrnn": finish(stages, recipe.senses, stages.segrnn, out / "segrnn.safetensors", bundled),
    }
    study = Study(pipeline, inputs, recipe.senses, stages.teacher, recipe.study)
    return scores | {"kid-bert": study.run(out / "kid-bert.safetensors", bundled)}
