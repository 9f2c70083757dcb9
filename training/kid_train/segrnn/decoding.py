"""Parsing in PyTorch: what the engine is checked against, and timed against."""

from dataclasses import dataclass

import torch

from ..decoding import best
from ..examples import MAX_STEPS
from . import lattice
from .examples import Batch
from .network import SegRnn


@dataclass(frozen=True)
class Decision:
    frame: int
    probability: float
    segments: list[tuple[int, int, int, float]]  # the first token, the last, the role and the marginal


@torch.inference_mode()
def parse(network: SegRnn, batch: Batch) -> list[Decision]:
    """All targets together."""
    plain = batch.plain
    encoded = network.encode(batch)
    keys = network.frames[plain.candidates]
    scores = (keys @ network.frame(encoded.targets)[:, :, None])[:, :, 0] + plain.evidence @ network.prior_mix
    probabilities, choice = best(scores, plain.candidates >= 0)
    frames = plain.candidates.gather(1, choice[:, None])[:, 0]

    roles, owners = network.roles_of(frames)
    scores = network.segment_scores(batch, encoded, frames)
    found, role = lattice.viterbi(scores.cpu(), owners.cpu(), len(frames), batch.spans), roles.tolist()
    return [
        Decision(frame, probability, [(start, end - 1, role[row], p) for start, end, row, p in segments[:MAX_STEPS]])
        for frame, probability, segments in zip(frames.tolist(), probabilities.tolist(), found, strict=True)
    ]
