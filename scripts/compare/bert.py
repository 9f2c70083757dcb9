"""Measures KID (BERT): the whole parse beside PyTorch, and BERT alone beside ONNX Runtime."""

import json
import os

from ours import Program, Record, Task, Timing, output, progress
from report import losses, ratio, setting, table


def alone(program: Program) -> Record:
    """The seconds that our BERT takes for the sentences, and the pieces of each window."""
    sentences = json.dumps([record["tokens"] for record in program.records])
    environment = os.environ | {"KID_PROBE_BERT": str(program.weights)}
    return dict(json.loads(output(program.probe_path, env=environment, given=sentences)))


def figures(program: Program, task: Task) -> str:
    program.use(task.sample(10 if task.effort == "trial" else 40))
    count = len(program.records)
    progress("Scoring both precisions")
    scored = program.sample if task.effort == "trial" else task.gold
    scores = {precision: program.scores(scored, precision) for precision in ("f32", "int8")}
    benches = {precision: program.bench(precision) for precision in ("f32", "int8")}

    import onnx_bert
    import peers

    progress("Preparing the peers")
    windows = alone(program)["windows"]
    rivals = {"torch": peers.torch_calls(program), "onnx": onnx_bert.calls(program.weights, windows)}

    def one_round() -> dict[str, Timing]:
        ours = program.timings(("int8",)) | {"alone": Timing(1000 * alone(program)["seconds"] / count)}
        return ours | {name: peers.time_pass(calls, count) for name, calls in rivals.items()}

    ms = {name: timing.ms for name, timing in task.best_of(one_round).items()}
    times = [
        ("PyTorch, no front end", ms["torch"]),
        ("kid-infer int8, the whole pipeline", ms["int8"]),
        ("kid-infer int8, the whole pipeline in bulk", ms["int8 bulk"]),
        ("ONNX Runtime int8, BERT alone", ms["onnx"]),
        ("kid-infer int8, BERT alone", ms["alone"]),
    ]
    ratios = [
        ratio("The whole parse, against PyTorch", ms["torch"] / ms["int8"]),
        ratio("BERT alone, against ONNX Runtime int8", ms["onnx"] / ms["alone"]),
        *losses(scores),
        ("Peak resident memory in int8", f"{benches['int8']['peak_memory_mib']:.0f} MiB"),
    ]

    def run(precision: str, bench: Record) -> list[str]:
        numbers = [bench["load_ms"], bench["latency"]["p50_ms"], bench["latency"]["p90_ms"], bench["peak_memory_mib"]]
        return [precision, *(f"{number:.0f}" for number in numbers)]

    costs = ["one thread", "load, ms", "latency p50, ms", "p90, ms", "peak memory, MiB"]
    parts = [
        f"{setting(benches['int8'], peers.VERSIONS, task.gold.name)} A sentence has "
        f"{sum(map(len, windows)) / count:.1f} pieces.",
        table("Times with BERT", ["on one thread", "ms a sentence"], [(name, f"{time:.1f}") for name, time in times]),
        table("Ratios and costs with BERT", ["", "measured"], ratios),
        table("Load, latency and memory with BERT", costs, [run(*each) for each in benches.items()]),
    ]
    return "\n\n".join(parts)
