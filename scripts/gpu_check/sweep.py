"""Tunes the kernels on this GPU, with its own nvcc and without Cargo.

Each variant is a copy of kernels/ with one constant changed. It is compiled, loaded by its path, compared with the
reference, and timed. The best value of each constant is then tried together with the others'.
"""

import math
import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import variants
from .correctness import ALL_TESTS, BRIEF_TESTS, SHIPPED_SHAPES
from .kit import ROOT
from .machine import TINY_BERT, Failed, Machine
from .speed import time_graphs
from .variants import Variant, describe

# The share in the score of each of the benchmark's sizes: one sentence, 4, 16, and a full portion.
WEIGHTS = [0.4, 0.1, 0.1, 0.4]
# A gain must exceed this share of the time, and the difference between two timings of the committed kernels.
LEAST_GAIN = 0.005
# The time that is kept for the combination, in seconds.
RESERVE = 100


@dataclass
class Build:
    """A variant that has been compiled and compared with the reference."""

    variant: Variant
    # What makes the programs load it.
    variables: dict[str, str]
    parity: str
    spills: bool


@dataclass
class Result:
    variant: Variant
    # Its time over the committed kernels'.
    score: float


def build(machine: Machine, variant: Variant, code: str, tests: list[str]) -> Build | Failed:
    folder = Path(tempfile.mkdtemp(dir=machine.scratch)) / "kernels"
    shutil.copytree(ROOT / "kernels", folder, ignore=shutil.ignore_patterns("*.fatbin"))
    (folder / "tuning.cuh").write_text(variants.tuning_source(variant), "utf-8")
    variables = {"KID_FATBIN": str(folder / "kid.fatbin")}
    try:
        printed = machine.run(ROOT / "scripts/build-kernels", "--for", code, folder)
        if machine.rehearsal:
            # The stand-in cannot run a fatbin, so it is compiled from the same sources.
            variables["LD_LIBRARY_PATH"] = machine.run(ROOT / "tests/standin/build", folder).strip()
        return Build(variant, variables, machine.tests(tests, variables=variables), "spilled" in printed)
    except Failed as failure:
        return failure


def time_per_sentence(machine: Machine, built: Build) -> tuple[list[float], list[float]]:
    """Microseconds for a sentence at each size: of the model with its front end, and of BERT."""
    with machine.within(0.3):
        timings = time_graphs(machine, "--networks-only", variables=built.variables)

    def of(network: str) -> list[float]:
        return [timing.micros / timing.sentences for timing in timings if timing.network == network]

    return [tagger + parser for tagger, parser in zip(of("front end"), of("model"), strict=True)], of("BERT")


class Scoreboard:
    """Times builds, gives each a row of the report, and keeps the best one's tuning.cuh beside the report."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.baseline: list[float] = []
        self.noise = LEAST_GAIN
        self.results: list[Result] = []
        machine.report.paragraph(
            "Microseconds on the GPU for each sentence. The score is the weighted geometric mean of the model's times "
            "over the committed kernels', so lower is better."
        )
        machine.report.table("variant", "score", "alone", "of 4", "of 16", "in bulk", "BERT alone", "in bulk", "parity")

    def measure(self, built: Build) -> float:
        own, bert = time_per_sentence(self.machine, built)
        self.baseline = self.baseline or own
        score = math.prod(
            (time / base) ** weight for time, base, weight in zip(own, self.baseline, WEIGHTS, strict=True)
        )
        times = (f"{time:.2f}" for time in [*own, bert[0], bert[-1]])
        self.machine.report.row(
            describe(built.variant), f"{score:.3f}", *times, built.parity + "; spills" * built.spills
        )
        return score

    def start(self, committed: Build) -> None:
        self.measure(committed)
        self.noise = max(abs(self.measure(committed) - 1), LEAST_GAIN)
        self.keep(Result({}, 1.0))

    def add(self, variant: Variant, built: Build | Failed) -> None:
        try:
            if isinstance(built, Failed):
                raise built
            score = self.measure(built)
        except Failed as failure:
            self.machine.report.row(describe(variant), *[""] * 7, f"rejected: {failure.cause}")
        else:
            # The committed fatbin may have no spill.
            if score < 1 - self.noise and not built.spills:
                self.keep(Result(variant, score))

    def keep(self, result: Result) -> None:
        self.results.append(result)
        (self.machine.report.folder / "tuning.cuh").write_text(variants.tuning_source(self.best().variant), "utf-8")

    def best(self) -> Result:
        return min(self.results, key=lambda result: result.score)

    def combination(self) -> Variant:
        """The best value of each constant that has gained."""
        worst_first = sorted(self.results, key=lambda result: -result.score)
        return {name: value for result in worst_first for name, value in result.variant.items()}


def sweep(machine: Machine) -> None:
    """Runs Turing's form of `mma` through PTX, and tries other values for the constants of kernels/tuning.cuh."""
    hardware = machine.engine("doctor", "--device", "cuda", *TINY_BERT)["info"]["hardware"]
    code = re.findall(r"sm_\d+", hardware)[0]
    if machine.rehearsal:
        others, brief, full = [variants.all_at_once()], ["parity::widths"], ["parity::widths"]
    else:
        others, brief, full = variants.one_at_a_time(), BRIEF_TESTS + SHIPPED_SHAPES, ALL_TESTS

    # Compiling and checking go on side by side, but all that ends before anything is timed.
    with machine.within(0.5), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        on_turing = pool.submit(build, machine, {}, "compute_75", full)
        committed, *builds = pool.map(lambda variant: build(machine, variant, code, brief), [{}, *others])
    turing = on_turing.result()
    machine.report.paragraph(f"Turing's `mma`, through PTX: {turing.parity if isinstance(turing, Build) else turing}")
    if isinstance(committed, Failed):
        raise committed

    board = Scoreboard(machine)
    board.start(committed)
    for variant, built in zip(others, builds, strict=True):
        board.add(variant, built if machine.time_left() > RESERVE else Failed("There was no time left for it."))
    if (combination := board.combination()) != board.best().variant:
        board.add(combination, build(machine, combination, code, full))

    best = board.best()
    machine.report.paragraph(
        f"The best is {describe(best.variant)}, with the score {best.score:.3f}. Gains under {board.noise:.1%} count "
        "as noise. Its tuning.cuh lies beside this report: copy it into kernels/, and run scripts/build-kernels."
    )
    if isinstance(turing, Failed):
        raise Failed("Turing's form of `mma` failed; see above.")
