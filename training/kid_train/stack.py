"""The token BiLSTM that KID and the SegRNN both start with, which reads a sentence in view of one target."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .examples import Batch
from .layers import DIRECTIONS, Network, bilstm

PLACES = 48
# A token's place joins `target_layer`'s input as a one-hot vector of this length, so that it is heard from the start.
PLACE_SCALE = 4.0
# Where the weights of a candidate's evidence start: see `Senses.evidence` and `lexicon_evidence`.
PRIOR_MIX, LEXICON_PRIOR = (0.7, 0.0, 0.7), (1.0, 0.0, 0.0)


class Stack(Network):
    """`hidden` is each layer's size. It also weighs the evidence for a sense, which both parsers add to its score."""

    def __init__(
        self, vectors: Tensor, feature_rows: int, features: int, hidden: Sequence[int], target_layer: int
    ) -> None:
        super().__init__(vectors, feature_rows, features)
        self.target_layer = target_layer
        self.inputs = [vectors.shape[1] + features, *(2 * size for size in hidden[:-1])]
        self.layers = nn.ModuleList(
            bilstm(self.inputs[depth] + PLACES * (depth == target_layer), size) for depth, size in enumerate(hidden)
        )
        self.context = nn.ModuleList()
        self.lexicon_prior: nn.Parameter | None = None
        self.free_priors()

    def free_priors(self) -> None:
        """Lets a parser from a file, whose priors came mixed already, learn its mix of the counts anew."""
        self.prior_mix = nn.Parameter(torch.tensor(PRIOR_MIX))

    def add_lexicon_prior(self) -> None:
        self.lexicon_prior = nn.Parameter(torch.tensor(LEXICON_PRIOR))

    def priors(self, batch: Batch) -> Tensor:
        """Targets × candidates."""
        counted = batch.evidence @ self.prior_mix
        if self.lexicon_prior is None:
            return counted
        return torch.where(batch.extended[:, None], batch.evidence @ self.lexicon_prior, counted)

    def states(self, batch: Batch) -> list[Tensor]:
        """Each layer's: sentences × tokens × d_h below `target_layer`, and targets × tokens × d_h from there on."""
        states, layers = self.embed(batch.words, batch.features), []
        for depth, layer in enumerate(self.layers):
            assert isinstance(layer, nn.LSTM)
            if batch.context is not None and depth <= self.target_layer:
                states = states + self.context[depth](self.drop(batch.context))
            states = self.drop(for_targets(layer, states, batch) if depth == self.target_layer else layer(states)[0])
            layers.append(states)
        return layers


def for_targets(layer: nn.LSTM, states: Tensor, batch: Batch) -> Tensor:
    """Runs a BiLSTM once for each target, over its sentence's `states` joined with each token's place."""
    if not states.is_cpu or len(batch.sentences) < 2 * len(states):
        places = F.one_hot(batch.places, PLACES) * PLACE_SCALE
        outputs: Tensor = layer(torch.cat([states.index_select(0, batch.sentences), places], dim=-1))[0]
        return outputs

    # Most of the work is the input's product, which a sentence's targets can share, though not in PyTorch's own LSTM.
    def both(name: str) -> Tensor:
        return torch.stack([layer.get_parameter(f"{name}_l0{suffix}") for suffix in DIRECTIONS.values()])

    def in_reading_order(values: Tensor) -> Tensor:
        return torch.stack([values.transpose(0, 1), values.transpose(0, 1).flip(0)])

    inputs, recurrent = both("weight_ih").mT, both("weight_hh").mT.contiguous()
    shared = (in_reading_order(states).flatten(1, 2) @ inputs[:, :-PLACES]).unflatten(1, (-1, len(states)))
    table = (inputs[:, -PLACES:] * PLACE_SCALE + (both("bias_ih") + both("bias_hh"))[:, None]).flatten(0, 1)
    rows = in_reading_order(batch.places) + torch.tensor([0, PLACES])[:, None, None]
    table, recurrent = table.to(shared.dtype), recurrent.to(shared.dtype)
    picks = F.one_hot(batch.sentences, len(states)).to(shared.dtype).expand(2, -1, -1)
    state = cell = shared.new_zeros(2, len(batch.sentences), layer.hidden_size)
    steps = []
    for own, placed in zip(shared.unbind(1), F.embedding(rows.transpose(0, 1), table).unbind(0), strict=True):
        enter, forget, new, show = torch.baddbmm(placed, picks, own).baddbmm_(state, recurrent).chunk(4, dim=-1)
        cell = torch.addcmul(forget.sigmoid() * cell, enter.sigmoid(), new.tanh())
        state = show.sigmoid() * cell.tanh()
        steps.append(state)
    forward, backward = torch.stack(steps, dim=2)
    return torch.cat([forward, backward.flip(1)], dim=-1)
