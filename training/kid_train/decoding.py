"""Greedy parsing in PyTorch: what the engine is checked against, and timed against."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from .examples import MAX_STEPS, Batch
from .kid import Kid, allowed_ends, among


@dataclass
class Decision:
    frame: int
    probability: float
    chances: list[float]  # of each candidate, and then zeros
    # The start, end and role of each step, then their probabilities. The last role is the dummy.
    steps: list[tuple[list[int], list[float]]] = field(default_factory=list)


class Decoder:
    """Holds the FKG's vectors, which do not change from call to call."""

    def __init__(self, kid: Kid) -> None:
        self.kid = kid.eval()
        with torch.no_grad():
            self.y = kid.rgcn(torch.arange(kid.rgcn.graph.dummy + 1, device=kid.features.device))

    @torch.inference_mode()
    def parse(self, batch: Batch, *, gold_lengths: bool = False) -> list[Decision]:
        """All targets together. `gold_lengths` stops each where its annotation does, to time an untrained network."""
        kid, y = self.kid, self.y
        h = kid.encode(batch)
        live = torch.arange(len(h), device=h.device)
        pi_t = kid.q(h[live, batch.spans[:, 0]], h[live, batch.spans[:, 1]])
        keys = kid.frame_keys(batch.candidates, y[batch.candidates])
        scores = dot(keys, torch.tanh(kid.frame(pi_t))).float() + kid.priors(batch)
        chances = among(scores, batch.candidates >= 0).softmax(-1)
        probability, choice = chances.max(-1)
        frames = batch.candidates[live, choice]
        decisions = [
            Decision(*own) for own in zip(frames.tolist(), probability.tolist(), chances.tolist(), strict=True)
        ]

        roles, centre = kid.rgcn.roles[frames], kid.message(pi_t, y[frames])
        leaves = centre.new_zeros(len(h), 0, centre.shape[1])
        positions = torch.arange(h.shape[1], device=h.device)
        free = torch.ones(h.shape[:2], dtype=torch.bool, device=h.device)
        for step in range(MAX_STEPS):
            rows = torch.arange(len(live), device=h.device)
            g = kid.snapshots(centre, leaves)[:, -1]
            p_start, start = best(dot(h, kid.start(g)), free)
            p_end, end = best(dot(h, kid.end(torch.cat([g, h[rows, start]], dim=-1))), allowed_ends(free, start))
            pi_a = kid.q(h[rows, start], h[rows, end])
            p_role, choice = best(dot(y[roles], kid.role(torch.cat([pi_a, g], dim=-1))), roles >= 0)
            role = roles[rows, choice]

            chosen, probabilities = torch.stack([start, end, role], 1), torch.stack([p_start, p_end, p_role], 1)
            for target, labels, own in zip(live.tolist(), chosen.tolist(), probabilities.tolist(), strict=True):
                decisions[target].steps.append((labels, own))
            free &= (positions < start[:, None]) | (positions > end[:, None])
            leaves = torch.cat([leaves, kid.message(pi_a, y[role])[:, None]], dim=1)
            going = batch.arguments[live, step, 2] >= 0 if gold_lengths else role != kid.rgcn.graph.dummy
            going &= free.any(-1)
            if not going.any():
                break
            live, h, roles, centre, leaves, free = (x[going] for x in (live, h, roles, centre, leaves, free))
        return decisions


def dot(choices: Tensor, query: Tensor) -> Tensor:
    return (choices @ query[:, :, None])[:, :, 0]


def best(scores: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
    probability, choice = among(scores.float(), allowed).softmax(-1).max(-1)
    return probability, choice
