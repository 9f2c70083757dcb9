"""Exact inference over all segmentations. A token outside every argument is a segment of its own, with a score of 0.

The boundaries between tokens are the nodes of a graph without cycles, and segments are its edges. If `A` holds the
edges' weights, then `(I - A)⁻¹` sums the weights of all paths between each two nodes. So the forward and the backward
pass are each one triangular system, in float64, which has room for scores that sum to 700.
"""

import math

import torch
from torch import Tensor

from .spans import Spans


def path_sums(weights: Tensor, spans: Spans, *, from_start: bool) -> Tensor:
    """For each boundary, the weight of all paths from the start, or else to the end. `weights` is batch × spans."""
    nodes = spans.tokens + 1
    edges = weights.new_zeros(len(weights), nodes, nodes)
    edges[:, spans.starts, spans.ends] = weights
    identity = torch.eye(nodes, dtype=weights.dtype, device=weights.device)
    system = identity - identity.roll(1, 1).triu() - edges
    system, source = (system.mT, identity[:, :1]) if from_start else (system, identity[:, -1:])
    sums: Tensor = torch.linalg.solve_triangular(system, source, upper=not from_start, unitriangular=True)
    return sums[..., 0]


def span_weights(scores: Tensor, owners: Tensor, targets: int) -> Tensor:
    """From roles × spans to targets × spans. `owners` has each role's target."""
    weights = scores.double().exp()
    return weights.new_zeros(targets, scores.shape[1]).index_add(0, owners, weights)


def loss(
    scores: Tensor, owners: Tensor, targets: int, spans: Spans, gold: tuple[Tensor, Tensor], alpha: float | None
) -> Tensor:
    """Equation 1 for each target, or the plain log loss without `alpha`. `gold` has rows and columns of `scores`.

    Equation 2 is a sum over segments. It starts from `alpha` for each gold one. Then a wrong segment adds 1, as a false
    positive, and a gold one takes `alpha` away, as a false negative fewer.
    """
    gold_scores = scores[gold]
    if alpha is not None:
        scores = (scores + 1).index_put(gold, gold_scores - alpha)
        gold_scores = gold_scores - alpha
    partition = path_sums(span_weights(scores, owners, targets), spans, from_start=True)[:, -1]
    return partition.log().to(scores.dtype).index_add(0, owners[gold[0]], -gold_scores)


def viterbi(scores: Tensor, owners: Tensor, targets: int, spans: Spans) -> list[list[tuple[int, int, int, float]]]:
    """Each target's best segments from left to right: the start, the end, the row of `scores`, and the marginal."""
    weights = span_weights(scores, owners, targets)
    before, after = (path_sums(weights, spans, from_start=side).tolist() for side in (True, False))
    counts = torch.bincount(owners, minlength=targets).tolist()
    found, first_row = [], 0
    for target, own in enumerate(scores.split(counts)):
        # Leaving its tokens out scores 0, so only the few spans that score more can be chosen.
        best, roles = own.max(0) if len(own) else (scores.new_zeros(len(spans)), owners)
        useful = (best > 0).nonzero()[:, 0]
        columns = (x[useful].tolist() for x in (spans.starts, spans.ends, roles, best))
        onward: list[tuple[float, list[tuple[int, int, int, float]]]] = [(0.0, [])] * (spans.tokens + 1)
        starting: list[list[tuple[int, int, float]]] = [[] for _ in onward]
        for start, end, role, score in zip(*columns, strict=True):
            starting[start].append((end, first_row + role, score))
        for start in reversed(range(spans.tokens)):
            onward[start] = onward[start + 1]
            for end, row, score in starting[start]:
                if score + onward[end][0] > onward[start][0]:
                    marginal = before[target][start] * math.exp(score) * after[target][end] / after[target][0]
                    onward[start] = (score + onward[end][0], [(start, end, row, marginal), *onward[end][1]])
        found.append(onward[0][1])
        first_row += len(own)
    return found
