"""Writes and reads the model file. `docs/model-file.md` describes it."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from . import borrowing
from .borrowing import BUNDLED, Metadata, Tensors
from .files import Record, TrainingError, replacing
from .fkg import NO_FRAME, Graph
from .kid import Kid
from .layers import DIRECTIONS, Network
from .lemmas import Lemmas
from .settings import KidSizes, TaggerSizes
from .stack import PLACE_SCALE, PLACES, Stack
from .tables import Rows, Vectors
from .tagger import Tagger

FORMAT_VERSION = 2
UNCALIBRATED = (1.0, 0.0, 1.0, 0.0)
SEGRNN_METADATA = ("segrnn_layers", "target_layer", "longest_span", "syntax")


@dataclass(frozen=True)
class BertPart:
    """Which BERT a model reads, and the file's `bert.*` tensors: its mix of the layers, its scaling, its adapters."""

    pin: Record
    tensors: Tensors


@dataclass
class Model:
    """All that the file holds. Without `kid` or `segrnn` it is a front end, which gives syntax and no frames."""

    ontology: Record
    vectors: Vectors
    lemmas: Lemmas
    tagger: Tagger
    tagger_features: Rows
    tags: Rows
    targets: dict[str, float] = field(default_factory=dict)  # the target filter's weight for each feature
    senses: dict[str, float] = field(default_factory=dict)  # the prior of each "unit frame"
    kid: Kid | None = None
    kid_features: Rows = field(default_factory=lambda: Rows([]))
    bert: BertPart | None = None
    segrnn: tuple[Metadata, Tensors] | None = None
    calibration: list[float] = field(default_factory=lambda: list(UNCALIBRATED))
    card: Record = field(default_factory=dict)
    lexicon: str = ""  # the extended one's lines
    user_frames: list[Record] = field(default_factory=list)  # those that tuning added, as their frames file had them


def save(model: Model, path: Path, *, lender: Path | None = None) -> None:
    write(path, *contents(model), lender=lender)


def write(path: Path, metadata: Metadata, tensors: Tensors, *, lender: Path | None = None) -> None:
    """The file leaves out the vectors and the front end if they are those of `lender`, which is to be bundled."""
    if lender and lender.exists():
        metadata, tensors = borrowing.borrow(metadata, tensors, read(lender)[1])
    tensors, checksum = {name: tensors[name].contiguous() for name in sorted(tensors)}, 0
    for name, tensor in tensors.items():
        checksum = zlib.crc32(tensor.numpy().tobytes(), zlib.crc32(name.encode(), checksum))
    with replacing(path) as partial:
        save_file(tensors, partial, metadata | {"format_version": str(FORMAT_VERSION), "checksum": f"{checksum:08x}"})
        partial.chmod(0o644)


def read(path: Path) -> tuple[Metadata, Tensors]:
    """All that the file holds or borrows, but for the indexes, which `kid-infer pack` derives from the rest."""
    try:
        opened = safe_open(path, "pt")
    except SafetensorError as error:
        raise TrainingError(f"{path} is not a model file: {error}") from error
    with opened:
        names = (name for name in opened.keys() if not name.startswith("index."))  # noqa: SIM118
        metadata, file = opened.metadata() or {}, {name: opened.get_tensor(name) for name in names}
    if metadata.get("format") != "kid-infer" or int(metadata["format_version"]) > FORMAT_VERSION:
        raise TrainingError(f"{path} is not a kid-infer model, or is too new for this trainer")
    return borrowing.fill(metadata, file, read(BUNDLED)) if "borrowed_vectors" in metadata else (metadata, file)


def contents(model: Model) -> tuple[Metadata, Tensors]:
    metadata = {
        "format": "kid-infer",
        "architecture": "kid" if model.kid else "front-end",
        "tagger_layers": str(len(model.tagger.layers)),
        "card": json.dumps(model.card),
    }
    tensors = {
        "ontology": text(json.dumps(model.ontology, separators=(",", ":"))),
        "vectors": torch.from_numpy(model.vectors.data),
        "vectors.scales": torch.from_numpy(model.vectors.scales),
        "vectors.names": lines(model.vectors.rows.names),
        "lemmas.irregular": lines(model.lemmas.irregular),
        "lemmas.known": lines(model.lemmas.known),
        "tagger.tags": lines(model.tags.names),
        "tagger.features.names": lines(model.tagger_features.names),
        **parameters("tagger", model.tagger),
    }
    if model.lexicon:
        tensors["lexicon"] = text(model.lexicon)
    if model.user_frames:
        tensors["user_frames"] = text(json.dumps({"frames": model.user_frames}))
    for name, weights in ("targets", model.targets), ("senses", model.senses):
        tensors |= {f"{name}.names": lines(weights), f"{name}.weights": torch.tensor(list(weights.values())).half()}
    if model.kid:
        metadata |= {"kid_layers": str(len(model.kid.layers)), "target_layer": str(model.kid.target_layer)}
        tensors |= parameters("kid", model.kid) | {
            "kid.features.names": lines(model.kid_features.names),
            "kid.nodes.names": lines(model.kid.rgcn.graph.rows.names),
            "kid.calibration": torch.tensor(model.calibration),
        }
    if model.bert:
        metadata |= {"architecture": "kid-bert", "bert": json.dumps(model.bert.pin)}
        tensors |= {f"bert.{name}": tensor for name, tensor in model.bert.tensors.items()}
    if model.segrnn:
        metadata |= model.segrnn[0] | {"architecture": "segrnn"}
        tensors |= model.segrnn[1] | {"segrnn.calibration": torch.tensor(model.calibration)}
    return metadata, tensors


def text(string: str) -> Tensor:
    return torch.frombuffer(bytearray(string.encode()), dtype=torch.uint8) if string else torch.zeros(0).byte()


def lines(items: Iterable[str]) -> Tensor:
    return text("".join(f"{item}\n" for item in items))


def plain_names(network: Network) -> Iterator[tuple[str, str]]:
    """The parameters that the file holds as they are: PyTorch's name for each, and the file's."""
    for name, _ in network.named_parameters():
        if name.startswith("rgcn.weights."):
            yield name, f"rgcn.{name.split('.')[2]}"
        elif "_l0" not in name and not name.startswith(("prior_mix", "scaffold.")):
            yield name, name.removeprefix("rgcn.")


def bilstms(network: Network) -> Iterator[tuple[str, bool]]:
    """Each BiLSTM layer's name, and whether the target enters there."""
    for name, module in network.named_modules():
        if isinstance(module, nn.LSTM):
            yield name, isinstance(network, Stack) and name == f"layers.{network.target_layer}"


def parameters(prefix: str, network: Network) -> Tensors:
    """An LSTM's two biases become one, and its weights for the one-hot places become the table `places`."""
    state = network.state_dict()
    tensors = {theirs: state[ours] for ours, theirs in plain_names(network)}
    places = []
    for layer, has_places in bilstms(network):
        for direction, suffix in DIRECTIONS.items():
            ours, theirs = f"{layer}.{{}}_l0{suffix}".format, f"{layer}.{direction}"
            weight = state[ours("weight_ih")]
            if has_places:
                places.append(weight[:, -PLACES:].T * PLACE_SCALE)
                weight = weight[:, :-PLACES]
            tensors[f"{theirs}.input.weight"] = weight
            tensors[f"{theirs}.input.bias"] = state[ours("bias_ih")] + state[ours("bias_hh")]
            tensors[f"{theirs}.recurrent"] = state[ours("weight_hh")]
    if places:
        tensors["places"] = torch.cat(places, dim=1)
    return {f"{prefix}.{name}": tensor.cpu().half() for name, tensor in tensors.items()}


def restore(prefix: str, network: Network, file: Tensors) -> None:
    """The inverse of `parameters`."""
    state = network.state_dict() | {ours: file[f"{prefix}.{theirs}"] for ours, theirs in plain_names(network)}
    for layer, has_places in bilstms(network):
        for half, (direction, suffix) in enumerate(DIRECTIONS.items()):
            ours, theirs = f"{layer}.{{}}_l0{suffix}".format, f"{prefix}.{layer}.{direction}"
            weight = file[f"{theirs}.input.weight"].float()
            if has_places:
                places = file[f"{prefix}.places"].float().chunk(2, dim=1)[half]
                weight = torch.cat([weight, places.T / PLACE_SCALE], dim=1)
            state[ours("weight_ih")], state[ours("weight_hh")] = weight, file[f"{theirs}.recurrent"]
            state[ours("bias_ih")] = file[f"{theirs}.input.bias"]
            state[ours("bias_hh")] = torch.zeros(len(weight))
    network.load_state_dict(state)
    network.eval()


def load(path: Path) -> Model:
    metadata, file = read(path)

    def names(name: str) -> list[str]:
        return bytes(file[name].numpy()).decode().split("\n")[:-1]

    def weighted(name: str) -> dict[str, float]:
        return dict(zip(names(f"{name}.names"), file[f"{name}.weights"].tolist(), strict=True))

    def width(name: str) -> int:
        return int(file[name].shape[-1])

    vectors = Vectors(Rows(names("vectors.names")), file["vectors"].numpy(), file["vectors.scales"].numpy())
    features, tags = Rows(names("tagger.features.names")), Rows(names("tagger.tags"))
    tagger_sizes = TaggerSizes(
        features=width("tagger.features"),
        hidden=width("tagger.layers.0.forward.recurrent"),
        layers=int(metadata["tagger_layers"]),
        ffn=len(file["tagger.hidden.bias"]),
        pointer=len(file["tagger.key.bias"]),
        reach=width("tagger.distance") // 2,
    )
    tagger = Tagger(tagger_sizes, vectors.tensor(), len(features), len(tags))
    restore("tagger", tagger, file)
    ontology = json.loads(file["ontology"].numpy().tobytes())
    lemmas = Lemmas(names("lemmas.irregular"), names("lemmas.known"))
    model = Model(ontology, vectors, lemmas, tagger, features, tags, weighted("targets"), weighted("senses"))
    model.card = json.loads(metadata["card"])
    model.lexicon = file["lexicon"].numpy().tobytes().decode() if "lexicon" in file else ""
    model.user_frames = json.loads(file["user_frames"].numpy().tobytes())["frames"] if "user_frames" in file else []
    if metadata["architecture"] == "kid-bert":
        own = {name.removeprefix("bert."): tensor for name, tensor in file.items() if name.startswith("bert.")}
        model.bert = BertPart(json.loads(metadata["bert"]), own)
    if "kid_layers" in metadata:
        kid_sizes = KidSizes(
            features=width("kid.features"),
            hidden=width("kid.layers.0.forward.recurrent"),
            layers=int(metadata["kid_layers"]),
            target_layer=int(metadata["target_layer"]),
            node=width("kid.nodes"),
            ffn=len(file["kid.span.hidden.bias"]),
            target_hidden=width("kid.gcn.bias") // 2,
        )
        model.kid_features, model.calibration = Rows(names("kid.features.names")), file["kid.calibration"].tolist()
        graph = Graph(ontology, no_frame=NO_FRAME in names("kid.nodes.names"))
        model.kid = Kid(kid_sizes, tagger.vectors, len(model.kid_features), graph)
        if model.bert:
            model.kid.add_context(width("bert.centre"))
        nodes = file["kid.nodes"][Rows(names("kid.nodes.names")).of(graph.rows.names)]
        restore("kid", model.kid, file | {"kid.nodes": nodes})
        model.kid.prior_mix.requires_grad_(False).copy_(torch.tensor([1.0, 0.0, 0.0]))
    if metadata["architecture"] == "segrnn":
        own = {name: tensor for name, tensor in file.items() if name.startswith("segrnn.")}
        model.segrnn = {key: metadata[key] for key in SEGRNN_METADATA}, own
        model.calibration = own["segrnn.calibration"].tolist()
    return model
