"""The poster's equations 1 to 4, and the frame classifier's loss."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..kid import among
from ..settings import Phase
from . import lattice
from .examples import Batch
from .network import SegRnn
from .settings import Recipe


def loss(network: SegRnn, batch: Batch, recipe: Recipe, phase: Phase) -> Tensor:
    """The sum over the batch's targets."""
    plain = batch.plain
    encoded = network.encode(batch)

    # The gold frame competes with its unit's others, and with all frames, as it must for a word outside the lexicon.
    frame_scores = network.frame_scores(encoded.targets)
    filtered = frame_scores.gather(1, plain.candidates.clamp(min=0)) + network.priors(plain)
    filtered = among(filtered, plain.candidates >= 0)
    losses = phase.frame_weight * F.cross_entropy(filtered, plain.wanted, reduction="none")
    losses = losses + phase.open_frame_weight * F.cross_entropy(frame_scores, plain.frames, reduction="none")

    # An argument that is longer than any segment is missed by every segmentation, so it takes no part.
    start, last, role = plain.arguments.unbind(-1)
    kept = (role >= 0) & (last - start < network.longest_span)
    _, owners = network.roles_of(plain.frames)
    target = kept.nonzero()[:, 0]
    rows = torch.searchsorted(owners, target) + role[kept] - network.roles[plain.frames[target]]
    gold = rows, batch.spans.number(start[kept], last[kept] + 1)
    scores = network.segment_scores(batch, encoded, plain.frames)
    alpha = recipe.alpha if recipe.loss == "softmax-margin" else None
    losses = losses + lattice.loss(scores, owners, len(losses), batch.spans, gold, alpha) * plain.has_arguments

    total = losses[batch.annotated].sum()
    return total + recipe.delta * scaffold(network, batch, encoded.spans) if recipe.delta else total


def scaffold(network: SegRnn, batch: Batch, spans: Tensor) -> Tensor:
    """Equation 3, summed over the spans whose answer is known."""
    phrases = batch.phrases if network.target_layer > 0 else batch.phrases[:, batch.plain.sentences]
    odds = network.scaffold(spans)[..., 0]
    return F.binary_cross_entropy_with_logits(odds, phrases, (phrases >= 0).float(), reduction="sum")
