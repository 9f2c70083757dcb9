"""The score of every role on every span."""

from typing import Any

import torch
from torch import Tensor

# A segment's gradient is its marginal, unless it is gold, and nearly all marginals are tiny. Those below this share of
# the largest gradient are left out, which makes the backward pass many times faster.
NEGLIGIBLE = 2e-5


class SegmentScores(torch.autograd.Function):
    """`weights[r] · relu(spans[s, owners[r]] + shifts[r])`, as roles × spans. The roles of a target lie together."""

    @staticmethod
    def forward(ctx: Any, spans: Tensor, shifts: Tensor, weights: Tensor, owners: Tensor) -> Tensor:
        scores = spans.new_empty(len(owners), len(spans), 1)
        counts = torch.bincount(owners, minlength=spans.shape[1]).tolist()
        # One target at a time stays in cache, and relu(a + b) = max(a, -b) + b takes one pass over it.
        parts = (-shifts[:, None]).split(counts), weights[:, :, None].split(counts), scores.split(counts)
        for own, floor, weight, out in zip(spans.unbind(1), *parts, strict=True):
            torch.bmm(own.clamp(min=floor), weight, out=out)
        ctx.save_for_backward(spans, shifts, weights, owners)
        return scores[..., 0] + (shifts * weights).sum(1, keepdim=True)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (spans, shifts, weights, owners), sizes = ctx.saved_tensors, gradients[0].abs()
        role, span = (sizes > NEGLIGIBLE * sizes.max()).nonzero(as_tuple=True)
        gradient, row = gradients[0][role, span, None], span * spans.shape[1] + owners[role]
        hidden = spans.flatten(0, 1).index_select(0, row).add_(shifts.index_select(0, role)).relu_()
        d_hidden = torch.ops.aten.threshold_backward(weights.index_select(0, role).mul_(gradient), hidden, 0)
        return (
            torch.zeros_like(spans).flatten(0, 1).index_add_(0, row, d_hidden).view_as(spans),
            torch.zeros_like(shifts).index_add_(0, role, d_hidden),
            torch.zeros_like(weights).index_add_(0, role, hidden.mul_(gradient)),
            None,
        )
