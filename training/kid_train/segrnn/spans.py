"""The spans of a sentence, and an LSTM over every one of them.

Spans are numbered by length and then by start: first all of one token, then all of two, and so on.
"""

from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Spans:
    """The spans of up to `longest` tokens in a sentence of `tokens`."""

    def __init__(self, tokens: int, longest: int) -> None:
        self.tokens, self.longest = tokens, min(tokens, longest)
        counts = [tokens - extra for extra in range(self.longest)]
        self.offsets = list(accumulate(counts, initial=0))
        self.by_length = [slice(*ends) for ends in pairwise(self.offsets)]
        self.starts = torch.cat([torch.arange(count) for count in counts])
        self.ends = torch.cat([torch.arange(extra, tokens) + 1 for extra in range(self.longest)])

    def __len__(self) -> int:
        return self.offsets[-1]

    def number(self, start: Tensor, end: Tensor) -> Tensor:
        """The numbers of some spans, whose ends are exclusive."""
        extra = end - start - 1
        return extra * self.tokens - extra * (extra - 1) // 2 + start


spans_of = cache(Spans)


class SpanLstm(torch.autograd.Function):
    """One direction's last state for every span, as spans × batch × hidden, from tokens × batch × gates.

    Going forward, a span takes one step from the span without its last token, and going backward, from the span
    without its first. So all spans of one length are one step. The gradient is written out, since autograd would
    spend more time on the slices than on the arithmetic.
    """

    @staticmethod
    def parts(spans: Spans, extra: int, reverse: bool) -> tuple[slice, slice, slice]:
        """The spans of `extra` + 1 tokens, the tokens that they add, and the shorter spans that they add them to."""
        count, shorter = spans.tokens - extra, spans.offsets[extra - 1] + reverse
        return (
            spans.by_length[extra],
            slice(0, count) if reverse else slice(extra, None),
            slice(shorter, shorter + count),
        )

    @staticmethod
    def forward(ctx: Any, products: Tensor, recurrent: Tensor, spans: Spans, reverse: bool) -> Tensor:
        size = recurrent.shape[1]
        # tanh(x) = 2 · sigmoid(2x) - 1, and PyTorch's sigmoid is the faster by far.
        doubled = products.new_tensor([1, 1, 2, 1]).repeat_interleave(size)
        products, weight = products * doubled, recurrent.T * doubled
        gates = products.new_empty(len(spans), *products.shape[1:])
        cells, squashed, states = (products.new_empty(*gates.shape[:2], size) for _ in range(3))
        for extra in range(spans.longest):
            own, added, shorter = SpanLstm.parts(spans, extra, reverse)
            step = gates[own].copy_(products[added])
            if extra:
                step.flatten(0, 1).addmm_(states[shorter].flatten(0, 1), weight)
            i, f, g, o = step.sigmoid_().chunk(4, dim=-1)
            cell = torch.mul(i, g.mul_(2).sub_(1), out=cells[own])
            if extra:
                cell.addcmul_(f, cells[shorter])
            torch.mul(o, torch.add(cell, cell, out=squashed[own]).sigmoid_().mul_(2).sub_(1), out=states[own])
        ctx.save_for_backward(recurrent, gates, cells, squashed, states)
        ctx.spans, ctx.reverse = spans, reverse
        return states

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        recurrent, gates, cells, squashed, states = ctx.saved_tensors
        spans, d_states, d_cells = ctx.spans, gradients[0].clone(), torch.zeros_like(cells)
        d_products, d_recurrent = torch.zeros_like(gates[: spans.tokens]), torch.zeros_like(recurrent)
        scratch = torch.empty_like(d_products)
        through_sigmoid, through_tanh = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward
        for extra in reversed(range(spans.longest)):
            own, added, shorter = SpanLstm.parts(spans, extra, ctx.reverse)
            d_gates = scratch[: spans.tokens - extra]
            (i, f, g, o), (d_i, d_f, d_g, d_o) = gates[own].chunk(4, dim=-1), d_gates.chunk(4, dim=-1)
            d_cell = through_tanh(d_states[own] * o, squashed[own]).add_(d_cells[own])
            through_sigmoid(d_states[own] * squashed[own], o, grad_input=d_o)
            through_sigmoid(d_cell * g, i, grad_input=d_i)
            through_tanh(d_cell * i, g, grad_input=d_g)
            if extra:
                through_sigmoid(d_cell * cells[shorter], f, grad_input=d_f)
                torch.mul(d_cell, f, out=d_cells[shorter])
                d_states[shorter].flatten(0, 1).addmm_(d_gates.flatten(0, 1), recurrent)
                d_recurrent.addmm_(d_gates.flatten(0, 1).T, states[shorter].flatten(0, 1))
            else:
                d_f.zero_()
            d_products[added] += d_gates
        return d_products, d_recurrent, None, None


def span_states(layer: nn.LSTM, h: Tensor, spans: Spans) -> list[Tensor]:
    """The forward and the backward state of a BiLSTM that reads each span of `h`, which is batch × tokens × size."""

    def direction(suffix: str) -> Tensor:
        weight = {
            name: layer.get_parameter(f"{name}_l0{suffix}") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        }
        products = F.linear(tokens, weight["weight_ih"], weight["bias_ih"] + weight["bias_hh"])
        states: Tensor = SpanLstm.apply(products, weight["weight_hh"], spans, bool(suffix))
        return states

    tokens = h.transpose(0, 1).contiguous()
    return [direction(""), direction("_reverse")]
