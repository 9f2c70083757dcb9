"""Measures the SegRNN: the whole parse beside PyTorch."""

from ours import Program, Task, Timing, progress
from report import losses, ratio, setting, table


def figures(program: Program, task: Task) -> str:
    program.use(task.sample(30 if task.effort == "trial" else 200))
    progress("Scoring both precisions")
    scored = program.sample if task.effort == "trial" else task.gold
    scores = {precision: program.scores(scored, precision) for precision in ("f32", "int8")}

    import peers

    from kid_train.segrnn.peer import Peer

    progress("Preparing PyTorch")
    calls = peers.calls_of(Peer(program.weights), program)

    def one_round() -> dict[str, Timing]:
        return program.timings() | {"torch": peers.time_pass(calls, len(program.records))}

    ms = {name: timing.ms for name, timing in task.best_of(one_round).items()}
    times = [
        ("PyTorch, no front end", ms["torch"]),
        ("kid-infer f32, the whole pipeline", ms["f32"]),
        ("kid-infer int8, the whole pipeline", ms["int8"]),
        ("kid-infer int8, the whole pipeline in bulk", ms["int8 bulk"]),
    ]
    ratios = [
        ratio("One sentence at a time, against PyTorch", ms["torch"] / ms["int8"]),
        *losses(scores),
        ("The file", f"{program.weights.stat().st_size / 2**20:.2f} MiB"),
    ]
    parts = [
        setting(program.bench("int8"), peers.VERSIONS, task.gold.name),
        table(
            "The SegRNN's times", ["on one thread", "ms a sentence"], [(name, f"{time:.2f}") for name, time in times]
        ),
        table("The SegRNN's ratios and costs", ["", "measured"], ratios),
    ]
    return "\n\n".join(parts)
