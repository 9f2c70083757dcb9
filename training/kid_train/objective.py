"""Equation 17, with the gold arguments fed back, so that all of the decoder's steps are computed at once."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .examples import Batch
from .kid import Kid, allowed_ends, among
from .settings import Phase


def loss(kid: Kid, batch: Batch, phase: Phase) -> Tensor:
    """The sum over the batch's targets."""
    h = kid.encode(batch)
    targets, tokens, _ = h.shape
    roles = kid.rgcn.roles[batch.frames].masked_fill(~batch.has_arguments[:, None], -1)
    needed = torch.cat([batch.candidates, roles], dim=1).unique()
    needed = needed[needed >= 0]
    y = kid.rgcn(needed)

    def row(nodes: Tensor) -> Tensor:
        return torch.searchsorted(needed, nodes.contiguous())

    def at(target: Tensor, token: Tensor) -> Tensor:
        return h.flatten(0, 1).index_select(0, target * tokens + token)

    def cross_entropy(scores: Tensor, gold: Tensor) -> Tensor:
        return F.cross_entropy(scores, gold, reduction="sum", ignore_index=-1)

    # One call of Q serves the targets, then the gold arguments.
    is_argument = batch.arguments[..., 2] >= 0
    owners = torch.cat([torch.arange(targets, device=h.device), is_argument.nonzero()[:, 0]])
    spans = torch.cat([batch.spans, batch.arguments[is_argument][:, :2]])
    pi = kid.q(at(owners, spans[:, 0]), at(owners, spans[:, 1]))

    # Equations 5, 6 and 14. Most units have one frame, and would teach nothing. So the gold frame also competes with
    # all others in the batch, which is what a word outside the lexicon needs.
    frames = int((needed < len(kid.rgcn.graph.frames)).sum())
    frame_scores = torch.tanh(kid.frame(kid.drop(pi[:targets]))) @ kid.frame_keys(needed[:frames], y[:frames]).T
    filtered = among(frame_scores.gather(1, row(batch.candidates)) + kid.priors(batch), batch.candidates >= 0)
    total = F.cross_entropy(filtered, batch.wanted, reduction="sum")
    total = phase.frame_weight * total + phase.open_frame_weight * cross_entropy(frame_scores, row(batch.frames))
    if not batch.has_arguments.any():
        return total

    # A step follows each prefix of the gold arguments, for as long as a token is free.
    messages = kid.message(pi, y.index_select(0, row(torch.cat([batch.frames, batch.arguments[is_argument][:, 2]]))))
    leaves = messages.new_zeros(*is_argument.shape, messages.shape[1]).index_put((is_argument,), messages[targets:])
    positions = torch.arange(tokens, device=h.device)
    inside = (batch.arguments[..., :1] <= positions) & (positions <= batch.arguments[..., 1:2])
    free = F.pad(inside[:, :-1].cumsum(1), (0, 0, 1, 0)) == 0
    is_step = F.pad(is_argument[:, :-1], (1, 0), value=True) & free.any(-1) & batch.has_arguments[:, None]
    g = kid.snapshots(messages[:targets], leaves)[:, :-1][is_step]
    free, target, (start, end, role) = free[is_step], is_step.nonzero()[:, 0], batch.arguments[is_step].unbind(-1)

    def point(rho: Tensor, allowed: Tensor) -> Tensor:
        padded = rho.new_zeros(*is_step.shape, rho.shape[1]).index_put((is_step,), rho)
        return among((padded @ h.mT)[is_step], allowed)

    # Equations 7, 8 and 15. The last step has no gold span, and goes on with the one that the pointers pick.
    start_scores = point(kid.start(g), free)
    chosen_start = torch.where(start >= 0, start, start_scores.argmax(-1))
    h_start = at(target, chosen_start)
    end_scores = point(kid.end(torch.cat([g, h_start], dim=-1)), allowed_ends(free, chosen_start))
    total = total + cross_entropy(start_scores, start) + cross_entropy(end_scores, end)

    # Equations 9, 10 and 16.
    last = role < 0
    pi_last = kid.q(h_start[last], at(target[last], end_scores[last].argmax(-1)))
    pi_a = pi.new_zeros(len(role), pi.shape[1]).index_put((~last,), pi[targets:]).index_put((last,), pi_last)
    gamma_a = kid.role(kid.drop(torch.cat([pi_a, g], dim=-1)))
    role_scores = among((gamma_a @ y.T).gather(1, row(roles[target])), roles[target] >= 0)
    return total + cross_entropy(role_scores, position(roles[target], role.masked_fill(last, kid.rgcn.graph.dummy)))


def position(lists: Tensor, items: Tensor) -> Tensor:
    """Where each item is in its own list."""
    return (lists == items[:, None]).int().argmax(-1)
