"""BERT in PyTorch, from a sentence's pieces to each token's context, with low-rank adapters."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import BertModel, logging

from ..borrowing import Tensors
from ..examples import Example
from .source import Source

# The model file's name for each of a layer's matrices, and Hugging Face's.
MATRICES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "intermediate": "intermediate.dense",
    "output": "output.dense",
}
# For so many sentences, what the settled layers give is kept. Each takes about 170 kB.
KEPT_SENTENCES = 20_000


class Adapter(nn.Module):
    """Adds `up · down` to a linear layer's weights. At first that is 0."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))
        self.hook = layer.register_forward_hook(self.add)
        self.weights = layer.weight.detach

    def add(self, _layer: nn.Module, inputs: tuple[Tensor, ...], outputs: Tensor) -> Tensor:
        return outputs + inputs[0] @ self.down.T @ self.up.T

    def merge(self) -> None:
        self.hook.remove()
        self.weights().add_(self.up.detach() @ self.down.detach())


class Reader(nn.Module):
    """Its parameters are the model file's `bert.*` tensors, under the same names. BERT's own are not among them."""

    centre: Tensor
    scale: Tensor

    def __init__(self, source: Source, tensors: Tensors, device: torch.device | str = "cpu") -> None:
        super().__init__()
        self.source = source
        # It would warn of each weight that is left unused, which are those of the layers above the mix.
        logging.set_verbosity_error()
        bert = BertModel.from_pretrained(
            source.folder, num_hidden_layers=len(tensors["mix"]), add_pooling_layer=False, dtype=torch.float32
        )
        nn.Module.to(bert, device).requires_grad_(False)
        vars(self)["bert"] = bert
        vocabulary = (source.folder / "vocab.txt").read_text(encoding="utf-8").split("\n")
        self.opening, self.closing = vocabulary.index("[CLS]"), vocabulary.index("[SEP]")

        self.mix = nn.Parameter(tensors["mix"].float().clone())
        self.register_buffer("centre", tensors["centre"].float())
        self.register_buffer("scale", tensors["scale"].float())
        self.adapters = nn.ModuleDict()
        for name in tensors:
            if name.endswith(".down"):
                _, depth, matrix, _ = name.split(".")
                self.adapt(int(depth), matrix, len(tensors[name]))
        self.load_state_dict(tensors)
        self.to(device)

        # Layers below this one never change, so what they give for a sentence is kept.
        self.settled = 0
        self.kept: dict[int, tuple[Tensor, Tensor]] = {}

    @property
    def layers(self) -> nn.ModuleList:
        layers: nn.ModuleList = vars(self)["bert"].encoder.layer
        return layers

    def adapt(self, depth: int, matrix: str, rank: int) -> None:
        """A matrix that has an adapter keeps it."""
        layer = self.layers[depth].get_submodule(MATRICES[matrix])
        assert isinstance(layer, nn.Linear)
        if str(depth) not in self.adapters:
            self.adapters[str(depth)] = nn.ModuleDict()
        if not hasattr(self.adapters[str(depth)], matrix):
            self.adapters[str(depth)].add_module(matrix, Adapter(layer, rank).to(self.mix.device))

    def release(self, count: int, rank: int) -> None:
        """Lets the top `count` layers learn: through adapters, or in full if `rank` is 0."""
        self.settled = max(0, len(self.layers) - count)
        if rank == 0:
            self.released = self.layers[self.settled :].requires_grad_()
        for depth in range(self.settled, len(self.layers)) if rank else ():
            for matrix in MATRICES:
                self.adapt(depth, matrix, rank)

    def merged(self) -> "Reader":
        """For inference: the adapters go into BERT's weights, as in the engine."""
        for adapter in self.modules():
            if isinstance(adapter, Adapter):
                adapter.merge()
        return self.eval()

    def tensors(self) -> Tensors:
        own = {name: tensor.cpu() for name, tensor in self.state_dict().items() if not name.startswith("released.")}
        return {name: tensor.half() if tensor.ndim == 2 else tensor for name, tensor in own.items()}

    def save_bert(self, folder: Path) -> Source:
        """Writes BERT itself, which full fine-tuning has changed."""
        vars(self)["bert"].save_pretrained(folder)
        shutil.copyfile(self.source.folder / "vocab.txt", folder / "vocab.txt")
        return Source(folder)

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The contexts of sentences of one length, as sentences × tokens × width. Cached ones skip BERT."""
        device = self.mix.device
        fresh = iter(self.pool([example for example in examples if example.context is None]))
        rows = [next(fresh) if e.context is None else torch.from_numpy(e.context).to(device) for e in examples]
        return (torch.stack([row.float() for row in rows]) - self.centre) * self.scale

    def pool(self, examples: Sequence[Example]) -> Sequence[Tensor]:
        """For each sentence, each token's mean of the mixed layers over its pieces."""
        if not examples:
            return []
        pieces = Pieces(examples, self.opening, self.closing, self.mix.device)
        hidden, mixed = self.lower(examples, pieces)
        for depth in range(self.settled, len(self.layers)):
            hidden = self.layers[depth](hidden, pieces.mask)
            mixed = mixed + self.mix[depth] * hidden
        return torch.split(pieces.means @ mixed[0], [len(example.words) for example in examples])

    @torch.no_grad()
    def lower(self, examples: Sequence[Example], pieces: "Pieces") -> tuple[Tensor, Tensor]:
        """The output of the settled layers, and their share of the mix."""
        if all(id(example) in self.kept for example in examples):
            hidden, mixed = zip(*(self.kept[id(example)] for example in examples), strict=True)
            return torch.cat(hidden, dim=1), torch.cat(mixed, dim=1)
        state = vars(self)["bert"].embeddings(pieces.ids, torch.zeros_like(pieces.ids), pieces.positions)
        total = torch.zeros_like(state)
        for depth in range(self.settled):
            state = self.layers[depth](state, pieces.mask)
            total += self.mix[depth] * state
        if self.settled and len(self.kept) < KEPT_SENTENCES:
            halves = zip(state.split(pieces.counts, dim=1), total.split(pieces.counts, dim=1), strict=True)
            self.kept.update(zip(map(id, examples), halves, strict=True))
        return state, total


class Pieces:
    """Every window of some sentences in one row, which needs no padding. A mask keeps the windows apart."""

    def __init__(self, examples: Sequence[Example], opening: int, closing: int, device: torch.device) -> None:
        rows: list[tuple[int, int, int, int]] = []  # each piece, its position, its window and its token
        self.counts, tokens = [], 0
        for example in examples:
            first = len(rows)
            for window in example.windows or []:
                inside = [(piece, token) for token, own in enumerate(window, tokens) for piece in own]
                name, framed = len(rows), [(opening, -1), *inside, (closing, -1)]
                rows += [(piece, position, name, token) for position, (piece, token) in enumerate(framed)]
                tokens += len(window)
            self.counts.append(len(rows) - first)
        ids, positions, windows, owners = torch.tensor(rows, device=device).T
        self.ids, self.positions = ids[None], positions[None]
        self.mask = torch.where(windows[:, None] == windows, 0.0, -torch.inf)[None, None]
        members = (owners == torch.arange(tokens, device=device)[:, None]).float()
        self.means = members / members.sum(-1, keepdim=True)
