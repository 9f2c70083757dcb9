"""The SegRNN's layers. `objective` trains them, and `decoding` parses with them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..fkg import Graph
from ..layers import Ffn, bilstm
from ..stack import Stack
from ..tables import Rows
from .examples import Batch, Names, element_names
from .scorer import SegmentScores
from .settings import Sizes
from .spans import span_states

# Nearly all segments are wrong, so their scores start low.
FIRST_SCORE = -6.0


def table(rows: int, size: int, scale: float) -> nn.Parameter:
    return nn.Parameter(torch.randn(rows, size) * scale)


class Encoded(NamedTuple):
    h: Tensor  # targets × tokens × d_h: the last layer's states
    targets: Tensor  # for each target, its first and its last `h` joined with its unit
    spans: Tensor  # spans × readings × both directions' states. A reading is one run of the first layer.


class SegRnn(Stack):
    element_rows: Tensor
    roles: Tensor

    def __init__(self, sizes: Sizes, vectors: Tensor, names: Names, elements: Rows, graph: Graph, syntax: str) -> None:
        super().__init__(
            vectors, len(names.features), sizes.features, [sizes.hidden] * sizes.layers, sizes.target_layer
        )
        self.names, self.element_names, self.graph, self.syntax_kind = names, elements, graph, syntax
        self.longest_span, d_h = sizes.longest_span, 2 * sizes.hidden
        self.units = table(len(names.units), sizes.unit, 0.1)
        self.frames = table(len(graph.frames), sizes.frame, 0.1)
        self.elements = table(len(elements), sizes.element, 0.3)
        target = 2 * d_h + sizes.unit
        self.frame = Ffn(target, sizes.ffn, sizes.frame)
        if graph.no_frame:
            self.add_lexicon_prior()

        self.spans = bilstm(d_h, sizes.span)
        self.span = nn.Linear(2 * sizes.span, sizes.scorer)
        self.bounds = nn.Linear(d_h, 2 * sizes.scorer)
        self.role = Ffn(target + sizes.frame + sizes.element, sizes.ffn, 2 * sizes.scorer + 1)
        with torch.no_grad():
            self.role.output.bias[-1] = FIRST_SCORE
        self.scaffold = Ffn(2 * sizes.span, sizes.scorer // 2, 1)
        if syntax != "none":
            self.syntax = table(len(names.syntax), sizes.scorer, 0.05)
            self.steps = table(len(names.steps), sizes.path, 0.5)
            self.paths = bilstm(sizes.path, sizes.path)
            self.path = nn.Linear(2 * sizes.path, sizes.scorer)

        # Elements are numbered as in the FKG, after the frames. A frame's are `roles[frame]` to `roles[frame + 1]`.
        counts = torch.tensor([len(frame["elements"]) for frame in graph.ontology["frames"]])
        self.register_buffer("roles", F.pad(counts.cumsum(0), (1, 0)) + len(counts), persistent=False)
        rows = torch.from_numpy(elements.of_each(list(element_names(graph.ontology))))
        self.register_buffer("element_rows", F.pad(rows, (0, 0, len(counts), 0)), persistent=False)

    def encode(self, batch: Batch) -> Encoded:
        """The spans' BiLSTM reads the first layer. So it runs once a sentence, unless the target enters there."""
        layers = self.states(batch.plain)
        h, spans = layers[-1], torch.cat(span_states(self.spans, layers[0], batch.spans), dim=-1)
        ends = h.gather(1, batch.plain.spans[..., None].expand(-1, -1, h.shape[2])).flatten(1)
        return Encoded(h, torch.cat([ends, self.drop(F.embedding(batch.units, self.units))], dim=-1), spans)

    def frame_scores(self, targets: Tensor) -> Tensor:
        """Targets × all frames, without the priors."""
        scores: Tensor = self.frame(targets) @ self.frames.T
        return scores

    def roles_of(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """The elements of each target's frame, end to end, and the target of each."""
        first, counts = self.roles[frames], self.roles[frames + 1] - self.roles[frames]
        owners = torch.repeat_interleave(counts)
        return (first - counts.cumsum(0) + counts)[owners] + torch.arange(len(owners), device=frames.device), owners

    def segment_scores(self, batch: Batch, encoded: Encoded, frames: Tensor) -> Tensor:
        """The rows of `roles_of(frames)` × spans. The hidden layer is a part for the span plus a part for the role."""
        hidden = self.span(encoded.spans)
        if self.target_layer > 0:
            hidden = hidden.index_select(1, batch.plain.sentences)
        first, last = self.bounds(encoded.h).transpose(0, 1).chunk(2, dim=-1)
        starts, ends = batch.spans.starts.to(first.device), batch.spans.ends.to(first.device)
        hidden = hidden + first.contiguous().index_select(0, starts) + last.contiguous().index_select(0, ends - 1)
        if batch.paths is not None and batch.span_paths is not None and batch.span_features is not None:
            forward, backward = self.paths(F.embedding(batch.paths, self.steps))[1][0]
            hidden = hidden + F.embedding(batch.span_paths, self.path(torch.cat([forward, backward], dim=-1)))
            hidden = hidden + F.embedding_bag(batch.span_features.flatten(0, 1), self.syntax, mode="sum").view_as(
                hidden
            )

        roles, owners = self.roles_of(frames)
        shared = torch.cat([encoded.targets, self.drop(F.embedding(frames, self.frames))], dim=-1)
        elements = self.drop(F.embedding_bag(self.element_rows[roles], self.elements, mode="sum"))
        outputs = self.role(torch.cat([shared.index_select(0, owners), elements], dim=-1))
        shifts, weights, bias = outputs.split(hidden.shape[2], dim=1)
        scores: Tensor = SegmentScores.apply(hidden, shifts, weights, owners) + bias
        return scores
