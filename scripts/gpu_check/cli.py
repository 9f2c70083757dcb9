"""Checks, times and tunes the CUDA back end on this machine's GPU. Each of these ends within ten minutes:

    scripts/gpu-check --out DIR                     correctness, and the speed of the kernels as they are
    scripts/gpu-check --out DIR --step sweep        other values for the constants of kernels/tuning.cuh
    scripts/gpu-check --out DIR --step sanitizer    compute-sanitizer

Results are printed, and added to DIR/report.md, as they come. A step whose tool or data is missing is skipped. The
exit status is 1 if a step failed.

For a GPU machine without Cargo, run `scripts/gpu-check --prepare --gold corpus/dev.jsonl` elsewhere, and copy the
working tree together with target/gpu-check.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType

from . import correctness, kit, speed, sweep
from .inputs import architecture, read_gold
from .machine import BUNDLED, Failed, Machine, Skipped
from .report import Report, code_block

# For all steps of one command. It leaves time to unpack the kit, and to report a time-out, within ten minutes.
SECONDS = 570
# A rehearsal's gold sentences, which are the shortest that have this many tokens.
REHEARSAL_SENTENCES, REHEARSAL_TOKENS = 2, 5
# The stand-in is this many times slower, even on so little.
REHEARSAL_PATIENCE = 6

# Each step with its share of the time. What it does not use goes to those after it.
STEPS: dict[str, tuple[Callable[[Machine], None], int]] = {
    "text": (correctness.text, 1),
    "doctor": (correctness.doctor, 2),
    "parity": (correctness.parity, 4),
    "kernels": (speed.kernels, 2),
    "accuracy": (correctness.accuracy, 3),
    "speed": (speed.speed, 8),
    "sweep": (sweep.sweep, 20),
    "sanitizer": (correctness.sanitizer, 20),
}
USUAL_STEPS = [name for name in STEPS if name not in ("sweep", "sanitizer")]


def argument_parser() -> argparse.ArgumentParser:
    steps = "\n".join(f"  {name:<11}{step.__doc__}" for name, (step, _) in STEPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"steps:\n{steps}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "-o",
        "--out",
        type=Path,
        metavar="DIR",
        default=kit.ROOT / "target/gpu-report",
        help="default: target/gpu-report",
    )
    add("--step", action="append", choices=STEPS, metavar="NAME", help="run this step alone; it may be repeated")
    add("--gold", type=Path, help="gold records to score and to time (default: those given to --prepare)")
    add("--weights", type=Path, nargs="+", metavar="FILE", help="the model files (default: all in weights/)")
    add("--prepare", action="store_true", help="only build target/gpu-check, and check the size of all that travels")
    add("--prebuilt", action="store_true", help="use target/gpu-check as it is, also where there is Cargo")
    add("--profile", default="release", help="the Cargo profile to build with (default: release)")
    add("--seconds", type=float, default=2, help="how long each latency is measured (default: 2)")
    add("--patience", type=float, default=1, help="multiplies the time limit, for slow machines")
    return parser


def usable_models(files: list[Path], report: Report) -> list[Path]:
    """KID comes first. A KID (BERT) needs BERT's own weights, which are too large to travel."""
    usable = []
    for file in sorted(files, key=lambda file: architecture(file) != "kid"):
        if architecture(file) == "kid-bert" and not os.environ.get("KID_BERT"):
            report.paragraph(f"{file.name} is left out: KID_BERT names no folder. BERT runs with random weights.")
        else:
            usable.append(file.resolve())
    return usable or [BUNDLED]


def run_step(machine: Machine, step: Callable[[Machine], None]) -> str:
    try:
        step(machine)
        return "passed"
    except Skipped as cause:
        machine.report.paragraph(f"Skipped. {cause}")
        return "skipped"
    except (Failed, OSError) as cause:
        machine.report.paragraph(f"**FAILED.** {cause}")
    except Exception:
        # A fault of this script must not cost the later steps their turn at the GPU.
        machine.report.paragraph(f"**FAILED.**\n\n{code_block(traceback.format_exc())}")
    return "FAILED"


def run_steps(machine: Machine, names: list[str], seconds: float) -> bool:
    def stop(number: int, _: FrameType | None) -> None:
        machine.stop()
        sys.exit(128 + number)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    outcomes, shares = [], sum(STEPS[name][1] for name in names)
    machine.deadline = time.monotonic()
    for name in names:
        (step, share), started = STEPS[name], time.monotonic()
        machine.deadline += seconds * share / shares
        machine.report.paragraph(f"## {name}")
        outcomes.append((name, run_step(machine, step), f"{time.monotonic() - started:.0f}"))

    machine.report.paragraph("## Summary")
    machine.report.table("step", "outcome", "seconds")
    for outcome in outcomes:
        machine.report.row(*outcome)
    return all(outcome != "FAILED" for _, outcome, _ in outcomes)


def check(given: argparse.Namespace, report: Report, scratch: Path) -> bool:
    kit.unpack(scratch)
    report.paragraph(f"# GPU check, {time.strftime('%Y-%m-%d %H:%M')}, of {(scratch / 'build.txt').read_text()}")
    gold_file = given.gold or scratch / "gold.jsonl"
    gold = read_gold(gold_file) if gold_file.exists() else []
    # Told from outside the engine, so that the steps still run in full on a GPU that fails its self-check.
    rehearsal = "/standin/" in os.environ.get("LD_LIBRARY_PATH", "")
    if rehearsal:
        report.paragraph("**This is a rehearsal. No kernel ran on a GPU, and the times below mean nothing.**")
        gold.sort(key=lambda record: (len(record["tokens"]) < REHEARSAL_TOKENS, len(record["tokens"])))
        del gold[REHEARSAL_SENTENCES:]
    models = usable_models(given.weights or sorted(BUNDLED.parent.glob("*.safetensors")), report)
    machine = Machine(scratch, report, models, gold, rehearsal, seconds=0 if rehearsal else given.seconds)
    patience = given.patience * (REHEARSAL_PATIENCE if rehearsal else 1)
    return run_steps(machine, given.step or USUAL_STEPS, SECONDS * patience)


def main() -> int:
    parser = argument_parser()
    given = parser.parse_args()
    for path in filter(None, [given.gold, *(given.weights or [])]):
        if not path.is_file():
            parser.error(f"there is no file {path}")
    try:
        if given.gold:
            read_gold(given.gold)
    except ValueError as cause:
        parser.error(str(cause))

    if shutil.which("cargo") and not given.prebuilt:
        kit.build(given.profile, given.gold)
    elif not kit.KIT.exists() or (given.prepare and not given.prebuilt):
        parser.error("target/gpu-check must be built with `scripts/gpu-check --prepare`, on a machine with Cargo")
    if given.prepare:
        return 0 if kit.check_size() else 1

    try:
        report = Report(given.out)
    except OSError as cause:
        parser.error(f"--out must be a folder that can be written: {cause}")
    with tempfile.TemporaryDirectory() as scratch:
        passed = check(given, report, Path(scratch))
    print(f"\nThe report is {report.path}", file=sys.stderr)
    return 0 if passed else 1
