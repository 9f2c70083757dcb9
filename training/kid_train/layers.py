"""The layers that every network uses. Their parameters' names are those of the model file."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

FORBIDDEN = -1e9
# The model file's name for each direction of an LSTM, and the suffix of PyTorch's.
DIRECTIONS = {"forward": "", "backward": "_reverse"}


class Network(nn.Module):
    """A network whose tokens are a frozen word vector joined with the sum of some features' rows."""

    vectors: Tensor

    def __init__(self, vectors: Tensor, feature_rows: int, feature_size: int) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)
        self.features = nn.Parameter(torch.randn(feature_rows, feature_size) * 0.1)
        self.dropout = 0.0

    def embed(self, words: Tensor, features: Tensor) -> Tensor:
        """In training, a word sometimes loses its vector or its own row (the first feature), as unknown ones do."""
        if self.training:
            chance = torch.rand(words.shape, device=words.device)
            words = words * (chance > 0.02)
            features = torch.cat([features[..., :1] * (chance > 0.12)[..., None], features[..., 1:]], dim=-1)
        summed = F.embedding_bag(features.flatten(0, -2), self.features, mode="sum").unflatten(0, words.shape)
        return self.drop(torch.cat([self.vectors[words], summed], dim=-1))

    def drop(self, values: Tensor) -> Tensor:
        """Dropout from uniform numbers, which a CPU draws several times faster than Bernoulli ones."""
        if not self.training or self.dropout == 0:
            return values
        return values * torch.rand_like(values).ge_(self.dropout).div_(1 - self.dropout)


class Ffn(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.output = nn.Linear(hidden, outputs)

    def forward(self, values: Tensor) -> Tensor:
        result: Tensor = self.output(F.relu(self.hidden(values)))
        return result


def bilstm(inputs: int, hidden: int) -> nn.LSTM:
    """One layer, for sentences of one length, whose forget gates start open."""
    layer = nn.LSTM(inputs, hidden, batch_first=True, bidirectional=True)
    with torch.no_grad():
        for suffix in DIRECTIONS.values():
            layer.get_parameter(f"bias_ih_l0{suffix}")[hidden : 2 * hidden] += 1
    return layer
