"""The training loop: batches of one length, a rate schedule, progress, and checkpoints that resume exactly."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from .files import TrainingError, replacing
from .layers import Network
from .settings import Phase

T = TypeVar("T")
SECONDS_BETWEEN_CHECKPOINTS = 120
# Embedding tables see each row seldom, and take larger steps than the matrices.
TABLE_RATE = 2.0


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """Products in bfloat16 on a CPU that has instructions for it, where KID trains 1.6 times as fast."""
    is_native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=is_native)


def pack(items: Iterable[T], size: Callable[[T], int], least: int) -> list[list[T]]:
    """Runs of items, each but the last as short as it can be with a size of at least `least`."""
    runs: list[list[T]] = []
    total = least
    for item in items:
        if total >= least:
            runs.append([])
            total = 0
        runs[-1].append(item)
        total += size(item)
    return runs


def by_length(items: Iterable[T], length: Callable[[T], int], size: Callable[[T], int], least: int) -> list[list[T]]:
    """Batches of sentences of one length, which need no padding."""
    groups = defaultdict(list)
    for item in items:
        groups[length(item)].append(item)
    return [batch for group in groups.values() for batch in pack(group, size, least)]


def with_replay(
    full_text: list[T], exemplars: list[T], share: float, targets: Callable[[T], int]
) -> Callable[[random.Random], list[T]]:
    """A few exemplars in each epoch of tuning keep alive the frames that the full text lacks."""
    count = min(len(exemplars), round(share * sum(map(targets, full_text))))
    return lambda chance: full_text + chance.sample(exemplars, count)


def plan(
    epoch: Callable[[random.Random], Sequence[T]],
    length: Callable[[T], int],
    size: Callable[[T], int],
    phase: Phase,
    seed: int,
) -> list[list[list[T]]]:
    """Every step of a phase. A step sums two batches or more, so that it sees sentences of different lengths."""
    chance, steps, left = random.Random(seed), [], phase.epochs
    while left > 0:
        items = epoch(chance)
        batches = by_length(chance.sample(items, round(len(items) * min(left, 1))), length, size, phase.batch // 2)
        chance.shuffle(batches)
        steps += pack(batches, lambda batch: sum(map(size, batch)), phase.batch * 9 // 10)
        left -= 1
    return steps


def rate_share(phase: Phase, step: int, steps: int) -> float:
    warm_up = (step + 1) / max(1, min(200, steps // 20))
    decay = 1 - (1 - phase.final_rate) * max(0, step / steps - phase.decay_from) / (1 - phase.decay_from)
    stairs = step / steps * phase.epochs // phase.stair_epochs if phase.stair_epochs else 0
    return min(warm_up, decay * math.pow(0.6, stairs))


def adamw(network: nn.Module, phase: Phase, rates: Mapping[Tensor, float]) -> torch.optim.AdamW:
    """Each group's `peak` is its highest rate. The weights in `rates` have their own."""
    layers = (module for module in network.modules() if isinstance(module, nn.Linear | nn.LSTM))
    matrices = [weight for layer in layers for weight in layer.parameters() if weight.ndim == 2 and weight not in rates]
    taken = {*matrices, *rates}
    others = [weight for weight in network.parameters() if weight not in taken]
    groups = [
        {"params": matrices, "peak": phase.rate},
        {"params": [weight for weight in others if weight.ndim == 2], "peak": phase.rate * TABLE_RATE},
        {"params": [weight for weight in others if weight.ndim < 2], "peak": phase.rate, "weight_decay": 0.0},
        *({"params": [weight], "peak": rate, "weight_decay": 0.0} for weight, rate in rates.items()),
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=phase.weight_decay, fused=True)


def fit(
    network: nn.Module,
    loss: Callable[[list[T]], Tensor],
    steps: Sequence[list[list[T]]],
    phase: Phase,
    seed: int,
    checkpoint: Path,
    rates: Mapping[Tensor, float] | None = None,
) -> None:
    """Takes the steps that `checkpoint` has not. `loss` sums over a batch."""
    optimiser = adamw(network, phase, rates or {})
    run = {"phase": asdict(phase), "steps": len(steps), "seed": seed}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=next(network.parameters()).device)
        if saved["run"] != run:
            raise TrainingError(f"{checkpoint} is from another recipe or corpus; remove it, or use another --work")
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]

    network.train()
    for part in network.modules():
        if isinstance(part, Network):
            part.dropout = phase.dropout
    saved_at, recent = time.monotonic(), None
    progress = tqdm(
        range(done, len(steps)), checkpoint.stem, initial=done, total=len(steps), mininterval=2, smoothing=0.02
    )
    for step in progress:
        torch.manual_seed(seed * 1_000_003 + step)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * rate_share(phase, step, len(steps))
        network.zero_grad()
        total = 0.0
        for batch in steps[step]:
            value = loss(batch) / phase.batch
            torch.autograd.backward(value)
            total += value.item()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0, error_if_nonfinite=True)
        optimiser.step()

        recent = total if recent is None else 0.97 * recent + 0.03 * total
        progress.set_postfix(loss=f"{recent:.3f}", refresh=False)
        if step + 1 == len(steps) or time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(checkpoint) as partial:
                torch.save({"run": run, "done": step + 1, **states}, partial)
            saved_at = time.monotonic()
    network.eval()
