"""Makes a trained KID's last layer narrower, so that training goes on from nearly the same function."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from .examples import Batch
from .files import TrainingError
from .kid import Kid
from .layers import DIRECTIONS
from .stack import Stack


@torch.no_grad()
def narrowed(kid: Kid, hidden: int, batches: Iterable[Batch]) -> Kid:
    """Keeps the units that best explain the rest on `batches`. What read a lost unit reads its estimate instead."""
    wide, last = kid.sizes.layer_sizes()[-1], f"layers.{len(kid.layers) - 1}"
    if kid.target_layer != len(kid.layers) - 1 or not 0 < hidden <= wide:
        raise TrainingError(f"only a KID whose target enters at its last layer can be narrowed, to at most {wide}")
    kid.eval()
    pairs = [(Stack.states(kid, batch)[-1].flatten(0, 1), kid.encode(batch).flatten(0, 1)) for batch in batches]
    alpha, h = (torch.cat(rows).double() for rows in zip(*pairs, strict=True))
    alpha, h = alpha.T @ alpha, h.T @ h

    state, halves = kid.state_dict(), []
    for half, suffix in enumerate(DIRECTIONS.values()):
        own = slice(half * wide, (half + 1) * wide)
        units = most_telling(alpha[own, own] / alpha.trace() + h[own, own] / h.trace(), hidden)
        gates = torch.cat([units + gate * wide for gate in range(4)])
        for name in "weight_ih", "weight_hh", "bias_ih", "bias_hh":
            state[f"{last}.{name}_l0{suffix}"] = state[f"{last}.{name}_l0{suffix}"][gates]
        state[f"{last}.weight_hh_l0{suffix}"] = state[f"{last}.weight_hh_l0{suffix}"] @ estimator(
            alpha[own, own], units
        )
        halves.append(units + half * wide)

    kept = torch.cat(halves)
    from_h, node = estimator(h, kept), torch.eye(kid.sizes.node)
    state["gcn.weight"], state["gcn.bias"] = state["gcn.weight"][kept] @ estimator(alpha, kept), state["gcn.bias"][kept]
    state["span.hidden.weight"] = state["span.hidden.weight"] @ torch.block_diag(from_h, from_h)
    state["end.hidden.weight"] = state["end.hidden.weight"] @ torch.block_diag(node, from_h)
    for name in "start.output.weight", "start.output.bias", "end.output.weight", "end.output.bias":
        state[name] = from_h.T @ state[name]
    narrow = Kid(replace(kid.sizes, target_hidden=hidden), kid.vectors, len(kid.features), kid.rgcn.graph)
    if kid.context:
        narrow.add_context(len(state["context.0.weight"].T))
    narrow.load_state_dict(state)
    return narrow.eval()


def most_telling(products: Tensor, count: int) -> Tensor:
    """Greedily, the units that explain the most of all units' second moments, which are `products`."""
    chosen: list[int] = []
    for _ in range(count):
        gains = products.square().sum(0) / products.diagonal().clamp(min=1e-12)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        products = products - products[best].outer(products[best]) / products[best, best].clamp(min=1e-12)
    return torch.tensor(sorted(chosen))


def estimator(products: Tensor, kept: Tensor) -> Tensor:
    """All units × the kept ones: the least-squares estimate of each from those."""
    inverse: Tensor = torch.linalg.pinv(products[kept][:, kept], hermitian=True)
    return (products[:, kept] @ inverse).float()
