"""The SegRNN's part of a model file. `docs/model-file.md` describes it."""

from pathlib import Path

import torch

from .. import model_file
from ..borrowing import Metadata, Tensors
from ..files import TrainingError
from ..fkg import NO_FRAME, Graph
from ..model_file import Model
from ..stack import LEXICON_PRIOR
from ..tables import Rows
from .examples import Names
from .network import SegRnn
from .settings import Sizes


def part(network: SegRnn) -> tuple[Metadata, Tensors]:
    """The value of `Model.segrnn`. The scaffold is left out."""
    metadata = {
        "segrnn_layers": str(len(network.layers)),
        "target_layer": str(network.target_layer),
        "longest_span": str(network.longest_span),
        "syntax": network.syntax_kind,
    }
    tensors = model_file.parameters("segrnn", network)
    tables = [*network.names.items(), ("elements", network.element_names), ("frames", Rows(network.graph.frames))]
    names = {
        f"segrnn.{name}.names": model_file.lines(rows.names) for name, rows in tables if f"segrnn.{name}" in tensors
    }
    return metadata, tensors | names


def load(path: Path, *, add_no_frame: bool = False) -> tuple[Model, SegRnn]:
    """The front end, and the SegRNN, whose mix passes on the file's priors."""
    model, (metadata, file) = model_file.load(path), model_file.read(path)
    if metadata["architecture"] != "segrnn":
        raise TrainingError(f"{path} holds no SegRNN")

    def rows(name: str) -> Rows:
        listed = file.get(f"segrnn.{name}.names", model_file.text(""))
        return Rows(listed.numpy().tobytes().decode().split("\n")[:-1])

    def width(name: str) -> int:
        return int(file[f"segrnn.{name}"].shape[-1])

    sizes = Sizes(
        features=width("features"),
        hidden=width("layers.0.forward.recurrent"),
        layers=int(metadata["segrnn_layers"]),
        target_layer=int(metadata["target_layer"]),
        span=width("spans.forward.recurrent"),
        longest_span=int(metadata["longest_span"]),
        unit=width("units"),
        frame=width("frames"),
        element=width("elements"),
        ffn=width("role.hidden.bias"),
        scorer=width("span.bias"),
        path=width("steps") if metadata["syntax"] != "none" else 0,
    )
    names = Names(*map(rows, ("features", "units", "syntax", "steps")))
    graph = Graph(model.ontology, no_frame=add_no_frame or NO_FRAME in rows("frames"))
    network = SegRnn(sizes, model.tagger.vectors, names, rows("elements"), graph, metadata["syntax"])
    frames = file["segrnn.frames"][rows("frames").of(graph.frames)]
    if graph.no_frame and NO_FRAME not in rows("frames"):
        frames[-1], file["segrnn.lexicon_prior"] = 0, torch.tensor(LEXICON_PRIOR)
    model_file.restore("segrnn", network, file | {"segrnn.frames": frames})
    network.prior_mix.requires_grad_(False).copy_(torch.tensor([1.0, 0.0, 0.0]))
    return model, network
