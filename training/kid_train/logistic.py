"""Logistic regression, for the target filter and for calibration."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F


def fit(log_odds: Callable[[Tensor], Tensor], labels: Tensor, start: Tensor, stiffness: Tensor | float) -> Tensor:
    """The weights that best predict `labels`, each held to its `start` by a squared penalty."""
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, history_size=20, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        misfit = F.binary_cross_entropy_with_logits(log_odds(weights), labels, reduction="sum")
        total = misfit + (stiffness * (weights - start) ** 2).sum() / 2
        torch.autograd.backward(total)
        return total

    optimiser.step(cost)
    return weights.detach()
