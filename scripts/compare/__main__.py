"""Times the engine beside PyTorch and ONNX Runtime, on the same sentences and gold targets, and prints Markdown.

    python scripts/compare CORPUS/dev.jsonl

It needs Linux, the trainer's packages, `onnx` and `onnxruntime`, and a machine that is otherwise idle.
docs/performance.md explains each figure.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from ours import ROOT, Program, Record, Timing
from plot import plot
from report import Results, report

PAGE = ROOT / "docs" / "performance.md"
PLOT = ROOT / "docs" / "latency.svg"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__.splitlines()[0])
    parser.add_argument("gold", type=Path, help="gold records, from `kid-infer corpus`")
    parser.add_argument("--quick", action="store_true", help="30 sentences and one round, to try the script")
    parser.add_argument("--profile", default="release", help="Cargo's profile (default: release)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw latency against length, as SVG")
    parser.add_argument("--update-docs", action="store_true", help="rewrite the figures and the plot in docs/")
    return parser.parse_args()


def sample(gold: Path, count: int) -> list[Record]:
    """At most `count` sentences that have targets, evenly spread over the file."""
    try:
        lines = [json.loads(line) for line in gold.read_text(encoding="utf-8").split("\n") if line.strip()]
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read {gold}: {error}")
    lines = [line for line in lines if line.get("frames")]
    if not lines:
        sys.exit(f"{gold} has no gold frames")
    count = min(count, len(lines))
    return [lines[index * len(lines) // count] for index in range(count)]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def measure(program: Program, records: list[Record], gold: Path, rounds: int) -> Results:
    # A child's peak memory starts from its parent's, so this comes before PyTorch is imported.
    progress("Timing whole runs of the program")
    runs = program.whole_runs(rounds)
    progress("Scoring both precisions")
    scores = {precision: program.scores(gold, precision) for precision in ("f32", "int8")}

    sys.path.insert(0, str(ROOT / "training"))
    import peers

    progress("Preparing the peers")
    rivals = peers.prepare(program, records, program.probe()["papers_bilstm"])
    timings: dict[str, list[Timing]] = {}
    probes = []
    # Each round times everybody, so that a slow spell of the machine does not fall on one side alone.
    for number in range(1, rounds + 1):
        progress(f"Round {number} of {rounds}")
        probes.append(program.probe())
        for name, timing in (program.timings() | {name: time() for name, time in rivals.items()}).items():
            timings.setdefault(name, []).append(timing)
    best = {name: min(each, key=lambda timing: timing.ms) for name, each in timings.items()}
    return Results(best, probes, runs, scores, program.bench("int8"), peers.VERSIONS)


def main() -> None:
    args = arguments()
    records = sample(args.gold, 30 if args.quick else 200)
    with tempfile.TemporaryDirectory() as folder:
        program = Program(args.profile, records, Path(folder))
        results = measure(program, records, args.gold, 1 if args.quick else 3)
    text = report(results, args.gold.name)
    print(text)
    for path in filter(None, [args.plot, args.update_docs and PLOT]):
        path.write_text(plot(results.timings), encoding="utf-8")
    if args.update_docs:
        between_marks = r"(?s)(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)"
        page = re.sub(between_marks, lambda _: f"\n{text}\n\n", PAGE.read_text(encoding="utf-8"))
        PAGE.write_text(page, encoding="utf-8")


main()
