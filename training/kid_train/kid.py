"""KID's layers: section 4 of Zheng et al. (2022). `objective` trains them, and `decoding` parses with them."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .examples import Batch
from .files import Record
from .fkg import Graph, Rgcn
from .layers import FORBIDDEN, Ffn
from .settings import KidSizes
from .stack import Stack


class Kid(Stack):
    def __init__(self, sizes: KidSizes, vectors: Tensor, feature_rows: int, graph: Graph) -> None:
        super().__init__(vectors, feature_rows, sizes.features, sizes.layer_sizes(), sizes.target_layer)
        self.sizes = sizes
        d_h, d_n = 2 * sizes.layer_sizes()[-1], sizes.node
        self.gcn = nn.Linear(d_h, d_h)
        self.span = Ffn(2 * d_h, sizes.ffn, d_n)
        self.frame = Ffn(d_n, sizes.ffn, d_n)
        self.fsg = nn.Linear(2 * d_n, d_n)
        self.start = Ffn(d_n, sizes.ffn, d_h)
        self.end = Ffn(d_n + d_h, sizes.ffn, d_h)
        self.role = Ffn(2 * d_n, sizes.ffn, d_n)
        self.rgcn = Rgcn(graph, d_n)
        if graph.no_frame:
            self.add_lexicon_prior()

    def add_no_frame(self, ontology: Record) -> None:
        """Makes "no frame fits" an answer, which the extended lexicon needs."""
        self.rgcn = self.rgcn.moved_to(Graph(ontology, no_frame=True))
        if self.lexicon_prior is None:
            self.add_lexicon_prior()

    def add_context(self, width: int) -> None:
        """Lets BERT's vector for each token join the input of the layers up to the target's. At first it adds 0."""
        self.context = nn.ModuleList(nn.Linear(width, size) for size in self.inputs[: self.target_layer + 1])
        for weight in self.context.parameters():
            nn.init.zeros_(weight)

    def encode(self, batch: Batch) -> Tensor:
        """Equations 2 and 3: `h`, as targets × tokens × d_h."""
        alpha = self.states(batch)[-1]
        tokens = batch.heads.shape[1]
        arcs = F.one_hot(batch.heads, tokens).float()
        adjacency = (arcs + arcs.mT + torch.eye(tokens, device=arcs.device)).clamp(max=1)
        scale = adjacency.sum(-1).rsqrt()
        adjacency = adjacency * scale[:, :, None] * scale[:, None, :]
        return alpha + F.relu(self.gcn(adjacency[batch.sentences] @ alpha))

    def q(self, h_i: Tensor, h_j: Tensor) -> Tensor:
        """Equation 4."""
        pi: Tensor = self.span(torch.cat([h_j - h_i, h_j + h_i], dim=-1))
        return pi

    def frame_keys(self, frames: Tensor, y: Tensor) -> Tensor:
        """What equation 6 compares a target with: the frames' vectors from the FKG."""
        return y

    def message(self, pi: Tensor, y: Tensor) -> Tensor:
        """Equation 13's node, times the weight of the FSG's GCN."""
        return F.linear(self.drop(torch.cat([pi, y], dim=-1)), self.fsg.weight)

    def snapshots(self, centre: Tensor, leaves: Tensor) -> Tensor:
        """Equations 11 and 12: `g` before each of targets × leaves, and after the last, from the nodes' messages.

        The FSG is a star, so its GCN needs only the running sum and the running maximum of the leaves.
        """
        degree = torch.arange(1, leaves.shape[1] + 2, device=leaves.device)[:, None]
        edge = (2 * degree).rsqrt()
        total = F.pad(leaves.cumsum(1), (0, 0, 1, 0))
        most = F.pad(leaves.cummax(1).values, (0, 0, 1, 0), value=FORBIDDEN)
        centre = centre[:, None]
        return F.relu(torch.maximum(centre / degree + total * edge, most / 2 + centre * edge) + self.fsg.bias)


def allowed_ends(free: Tensor, start: Tensor) -> Tensor:
    """An argument ends at or after its start, and before the next token that is taken."""
    onward = torch.arange(free.shape[-1], device=free.device) >= start[..., None]
    return onward & ((onward & ~free).cumsum(-1) == 0)


def among(scores: Tensor, allowed: Tensor) -> Tensor:
    return scores.masked_fill(~allowed, FORBIDDEN)
