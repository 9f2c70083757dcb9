"""The token BiLSTM that KID and the SegRNN both start with, which reads a sentence in view of one target."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .examples import Batch
from .layers import Network, bilstm

PLACES = 48
# A token's place joins `target_layer`'s input as a one-hot vector of this length, so that it is heard from the start.
PLACE_SCALE = 4.0


class Stack(Network):
    def __init__(
        self, vectors: Tensor, feature_rows: int, features: int, hidden: int, layers: int, target_layer: int
    ) -> None:
        super().__init__(vectors, feature_rows, features)
        self.target_layer = target_layer
        inputs = [vectors.shape[1] + features] + [2 * hidden] * (layers - 1)
        inputs[target_layer] += PLACES
        self.layers = nn.ModuleList(bilstm(size, hidden) for size in inputs)
        self.context = nn.ModuleList()

    def states(self, batch: Batch) -> list[Tensor]:
        """Each layer's: sentences × tokens × d_h below `target_layer`, and targets × tokens × d_h from there on."""
        states, layers = self.embed(batch.words, batch.features), []
        for depth, layer in enumerate(self.layers):
            if batch.context is not None and depth <= self.target_layer:
                states = states + self.context[depth](self.drop(batch.context))
            if depth == self.target_layer:
                places = F.one_hot(batch.places, PLACES) * PLACE_SCALE
                states = torch.cat([states.index_select(0, batch.sentences), places], dim=-1)
            states = self.drop(layer(states)[0])
            layers.append(states)
        return layers
