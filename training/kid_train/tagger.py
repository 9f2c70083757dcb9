"""The front end's network: a BiLSTM that tags each token and points at its head."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers import Network, bilstm
from .settings import TaggerSizes


class Tagger(Network):
    def __init__(self, sizes: TaggerSizes, vectors: Tensor, feature_rows: int, tags: int) -> None:
        super().__init__(vectors, feature_rows, sizes.features)
        inputs = [vectors.shape[1] + sizes.features] + [2 * sizes.hidden] * (sizes.layers - 1)
        self.layers = nn.ModuleList(bilstm(size, sizes.hidden) for size in inputs)
        self.hidden = nn.Linear(2 * sizes.hidden, sizes.ffn)
        self.tag = nn.Linear(sizes.ffn, tags)
        self.query = nn.Linear(sizes.ffn, sizes.pointer)
        self.key = nn.Linear(sizes.ffn, sizes.pointer)
        self.distance = nn.Parameter(-1.5 * torch.arange(-sizes.reach, sizes.reach + 1).abs().clamp(min=1).log())

    def forward(self, words: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """For sentences × tokens: each token's scores over the tags, and over the heads. A root heads itself."""
        states = self.embed(words, features)
        for layer in self.layers:
            states = self.drop(layer(states)[0])
        u = F.relu(self.hidden(states))
        positions, reach = torch.arange(words.shape[1], device=words.device), len(self.distance) // 2
        distances = (positions[None, :] - positions[:, None]).clamp(-reach, reach) + reach
        return self.tag(u), self.query(u) @ self.key(u).mT + self.distance[distances]
