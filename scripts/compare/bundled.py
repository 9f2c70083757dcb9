"""Measures the bundled model."""

from ours import Program, Task, Timing, progress
from plot import plot
from report import Results, report


def figures(program: Program, task: Task) -> str:
    program.use(task.sample(30 if task.quick else 200))
    # A child's peak memory starts from its parent's, so this comes before PyTorch is imported.
    progress("Timing whole runs of the program")
    runs = program.whole_runs(task.rounds)
    progress("Scoring both precisions")
    scores = {precision: program.scores(task.gold, precision) for precision in ("f32", "int8")}

    import peers

    progress("Preparing the peers")
    rivals = peers.prepare(program, program.probe()["papers_bilstm"])
    probes = []

    def one_round() -> dict[str, Timing]:
        probes.append(program.probe())
        return program.timings() | {name: time() for name, time in rivals.items()}

    results = Results(task.best_of(one_round), probes, runs, scores, program.bench("int8"), peers.VERSIONS)
    for path in task.plots:
        path.write_text(plot(results.timings), encoding="utf-8")
    return report(results, task.gold.name)
