"""The steps that check answers."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from .machine import TINY_BERT, Failed, Machine, Skipped
from .report import code_block

TEXT = "He received the book as a gift from his uncle."
# A test of each kernel, and whole networks of all three architectures.
ALL_TESTS = ["kernels::", "parity::"]
# The same kernels on less input, for the tools that slow them down.
BRIEF_TESTS = ["kernels::", "parity::widths", "parity::bert::contexts", "parity::segrnn::spans_may"]
SHIPPED_SHAPES = ["parity::the_bundled_shape", "parity::the_tapered_shapes", "parity::segrnn::the_shipped_shape"]
SANITIZERS = ["memcheck", "racecheck", "initcheck", "synccheck"]
FIGURES = ["frame_accuracy", "argument_f1", "full_f1", "end_to_end_f1"]
# In points. f16 changes only near-ties, which go either way.
ACCURACY_TOLERANCE = 0.3


def text(machine: Machine) -> None:
    """Parses plain text with each model."""

    def parse(model: Path) -> None:
        arguments = ["--device", "cuda", "--format", "jsonl", "--text", TEXT]
        printed = machine.run(machine.scratch / "kid-infer", "--weights", model, *arguments)
        frames = json.loads(printed)["frames"]
        roles = {frame["name"]: ", ".join(f"{e['name']}: {e['text']}" for e in frame["elements"]) for frame in frames}
        machine.report.row(model.stem, "; ".join(f"{name} ({elements})" for name, elements in roles.items()))
        if "Receiving" not in roles:
            raise Failed("It found no Receiving frame.")

    machine.report.paragraph(f"> {TEXT}")
    machine.report.table("model", "frames, through --device cuda")
    machine.for_each_model(parse)


def doctor(machine: Machine) -> None:
    """Names the GPU, and runs each model's self-check."""

    def check(name: str, *arguments: str | Path) -> None:
        found = machine.engine("doctor", "--device", "cuda", *arguments)
        own = next(check for check in found["checks"] if check["device"] == found["info"]["device"])
        machine.report.row(name, found["info"]["sha256"][:12], own["hardware"], own["status"], own["deviation"])

    if not machine.rehearsal and shutil.which("nvidia-smi"):
        query = "--query-gpu=name,driver_version,memory.total"
        machine.report.paragraph(code_block(machine.run("nvidia-smi", query, "--format=csv")))
    machine.report.table("model", "SHA-256", "hardware", "self-check", "deviation from the reference")
    machine.for_each_model(lambda model: check(model.stem, "--weights", model))
    check("a tiny KID (BERT)", *TINY_BERT)


def parity(machine: Machine) -> None:
    """Compares each kernel, and random networks of all three architectures, with the reference."""
    machine.report.paragraph(f"{machine.tests(BRIEF_TESTS if machine.rehearsal else ALL_TESTS)}.")


def accuracy(machine: Machine) -> None:
    """Scores each model on CUDA and on the CPU."""
    if not machine.gold:
        raise Skipped("It needs --gold, such as the dev.jsonl that `kid-infer corpus` writes.")
    gold = machine.write_lines("scored.jsonl", [json.dumps(record) for record in machine.gold])

    def compare(model: Path) -> None:
        scores = []
        for device, precision in [("cuda", "f16"), ("cpu", "f32")]:
            found = machine.engine("eval", gold, "--weights", model, "--device", device, "--precision", precision)
            scores.append([found[name] for name in FIGURES])
            machine.report.row(model.stem, f"{device} {precision}", *(f"{score:.2f}" for score in scores[-1]))
        if not all(abs(gpu - cpu) <= ACCURACY_TOLERANCE for gpu, cpu in zip(*scores, strict=True)):
            raise Failed(f"The devices differ by more than {ACCURACY_TOLERANCE} points.")

    machine.report.table("model", f"on {len(machine.gold)} sentences", *FIGURES)
    machine.for_each_model(compare)


def sanitizer(machine: Machine) -> None:
    """Runs the parity tests under compute-sanitizer's four tools, side by side."""
    program = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    if machine.rehearsal or not program:
        raise Skipped("It needs a GPU, and compute-sanitizer from the CUDA toolkit.")
    failures = []
    machine.report.table("tool", "result")
    with ThreadPoolExecutor(len(SANITIZERS)) as pool:
        tools = {
            pool.submit(
                machine.tests, BRIEF_TESTS + SHIPPED_SHAPES, program, f"--tool={tool}", "--error-exitcode=1"
            ): tool
            for tool in SANITIZERS
        }
        for run in as_completed(tools):
            try:
                machine.report.row(tools[run], f"no errors; {run.result()}")
            except Failed as failure:
                machine.report.row(tools[run], failure.cause)
                failures.append(f"{tools[run]}: {failure}")
    if failures:
        raise Failed("\n\n".join(failures))
