"""The steps that measure time."""

import fcntl
import importlib.util
import json
import os
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from typing import IO, NamedTuple

from .inputs import architecture, plain_text
from .kit import MIB, ROOT
from .machine import Failed, Machine, Variables

THREADS = [1, 2, 4, 8, 16]
# So that a run lasts a second or more, however well it scales.
SENTENCES_PER_THREAD = 20_000
# As many as `kid-infer bench` takes.
GOLD_SENTENCES = 5000


class Timing(NamedTuple):
    """A line of benches/cuda.rs. The kernel "all" is the network's whole graph."""

    network: str
    sentences: int
    kernel: str
    micros: float


class Bulk(NamedTuple):
    sentences: int
    # From the first line of output to the last, which leaves out the start of the driver.
    per_second: float
    whole_seconds: float


def bulk(machine: Machine, model: Path, threads: int) -> Bulk:
    """Runs the program as a user would: from a file of plain text to JSON Lines, which are counted and dropped."""
    count = threads * (2 if machine.rehearsal else SENTENCES_PER_THREAD)
    text = machine.write_lines("bulk.txt", list(islice(cycle(plain_text(machine.gold)), count)))
    arrivals: list[tuple[float, int]] = []

    def count_lines(out: IO[bytes]) -> bytes:
        fcntl.fcntl(out, fcntl.F_SETPIPE_SZ, MIB)
        while chunk := os.read(out.fileno(), MIB):
            arrivals.append((time.perf_counter(), chunk.count(b"\n")))
        return b""

    started = time.perf_counter()
    arguments = ["--device", "cuda", "--format", "jsonl", "--threads", str(threads)]
    machine.run(machine.scratch / "kid-infer", text, "--weights", model, *arguments, read=count_lines)
    sentences = sum(lines for _, lines in arrivals)
    if sentences < count:
        raise Failed(f"{count} lines of text gave only {sentences} sentences.")
    (first, early), (last, _) = arrivals[0], arrivals[-1]
    per_second = (sentences - early) / (last - first) if last > first else sentences / (last - started)
    return Bulk(sentences, per_second, time.perf_counter() - started)


def bench(machine: Machine, model: Path, *arguments: str | Path) -> tuple[float, float, float]:
    """The median and the 99th percentile of one record at a time, in microseconds, and sentences a second in bulk."""
    found = machine.engine("bench", *arguments, "--weights", model, "--device", "cuda", f"--seconds={machine.seconds}")
    latency = found["latency"]
    return 1e3 * latency["p50_ms"], 1e3 * latency["p99_ms"], found["throughput"]["sentences_per_second"]


def from_text(machine: Machine, model: Path) -> None:
    p50, p99, _ = bench(machine, model, machine.write_lines("alone.txt", plain_text(machine.gold)), "--threads=1")
    machine.report.paragraph(f"**{model.stem}**, plain text to frames. Alone: p50 {p50:.0f} µs, p99 {p99:.0f} µs.")
    machine.report.table("threads", "sentences", "sentences a second", "seconds, with the start")
    for threads in THREADS[:2] if machine.rehearsal else THREADS:
        found = bulk(machine, model, threads)
        machine.report.row(threads, found.sentences, f"{found.per_second:.0f}", f"{found.whole_seconds:.2f}")


def beside_pytorch(machine: Machine, model: Path) -> None:
    """PyTorch has no front end and finds no targets, so both get the gold ones."""
    if not (machine.gold and importlib.util.find_spec("torch")):
        machine.report.paragraph("The comparison with PyTorch is left out: it needs PyTorch, and --gold.")
        return
    repeats = 1 if machine.rehearsal else max(GOLD_SENTENCES // len(machine.gold), 1)
    records = machine.write_lines("given.jsonl", [json.dumps(record) for record in machine.gold] * repeats)
    ours = bench(machine, model, records, "--given", "targets")
    machine.report.table("on gold targets", "p50 µs", "p99 µs", "sentences a second, in bulk")
    machine.report.row("kid-infer, with its front end", *(f"{figure:.0f}" for figure in ours))

    device = "cpu" if machine.rehearsal else "cuda"
    arguments: list[str | Path] = [machine.scratch / "kid-infer", model, records, device, str(machine.seconds)]
    paths = os.pathsep.join(filter(None, [str(ROOT / "training"), os.environ.get("PYTHONPATH")]))
    printed = machine.run(sys.executable, ROOT / "scripts/time-pytorch", *arguments, variables={"PYTHONPATH": paths})
    peer = json.loads(printed)
    theirs = 1e3 * peer["p50_ms"], 1e3 * peer["p99_ms"], peer["bulk"]
    machine.report.row(f"{peer['name']}, KID alone", *(f"{figure:.0f}" for figure in theirs))
    ratios = theirs[0] / ours[0], theirs[1] / ours[1], ours[2] / theirs[2]
    machine.report.row("times as fast", *(f"{ratio:.1f}" for ratio in ratios))


def speed(machine: Machine) -> None:
    """Times plain text to frames, alone and in bulk, and KID beside PyTorch."""

    def measure(model: Path) -> None:
        from_text(machine, model)
        if architecture(model) == "kid":
            beside_pytorch(machine, model)

    machine.for_each_model(measure)


def time_graphs(machine: Machine, *flags: str, variables: Variables = None) -> list[Timing]:
    flags += ("--json", "--smoke") if machine.rehearsal else ("--json",)
    printed = machine.run(machine.scratch / "bench", "--weights", machine.models[0], *flags, variables=variables)
    if not printed:
        raise Failed("The benchmark could not use the GPU; log.txt says why.")
    return [Timing(**json.loads(line)) for line in printed.splitlines()]


def kernels(machine: Machine) -> None:
    """Times each network and each kernel, by graph replay between events."""
    timings = time_graphs(machine)
    sizes = "A sentence has 25 tokens and 5 targets, the most are a full portion, and BERT has 12 layers."
    machine.report.paragraph(
        f"Microseconds on the GPU. The model is {machine.models[0].stem}, and BERT and the SegRNN have random weights. "
        + ("All sizes are cut down." if machine.rehearsal else sizes)
    )
    machine.report.table("network", "sentences", "whole graph", "each launch")
    for network, sentences, _, micros in (timing for timing in timings if timing.kernel == "all"):
        own = [timing for timing in timings if timing[:2] == (network, sentences) and timing.kernel != "all"]
        machine.report.row(network, sentences, f"{micros:.1f}", ", ".join(f"{t.kernel} {t.micros:.1f}" for t in own))
