"""Measures the bundled model."""

import os

import released
from ours import Program, Task, Timing, cold_starts, progress
from plot import plot
from report import Results, report

SENTENCES = {"trial": 30, "quick": 200, "full": 1000}


def figures(program: Program, task: Task) -> str:
    program.use(task.sample(SENTENCES[task.effort]))
    earlier = program.with_path(task.released or released.build())
    # A child's peak memory starts from its parent's, so this comes before PyTorch is imported.
    progress("Timing whole runs of the program")
    runs = program.whole_runs(task.rounds)
    cold_ms = cold_starts({"int8": program, "released": earlier}, 7 * task.rounds)
    progress("Scoring both precisions")
    scored = program.sample if task.effort == "trial" else task.gold
    scores = {precision: program.scores(scored, precision) for precision in ("f32", "int8")}

    # NumPy's BLAS, which spaCy calls, reads this when it is imported.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import peers
    import spacy_pipeline

    progress("Preparing the peers")
    spacy_passes, spacy_version = spacy_pipeline.prepare(task.spacy, program.texts)
    rivals = peers.prepare(program, program.probe()) | spacy_passes
    probes, texts = [], {}

    def one_round() -> dict[str, Timing]:
        probes.append(program.probe())
        timings = program.timings() | earlier.timings_of("released", earlier.bench("int8"))
        for name, each in [("text", program), ("released text", earlier)]:
            texts[name] = each.bench("int8", plain=True)
            timings |= each.timings_of(name, texts[name])
        return timings | {name: time() for name, time in rivals.items()}

    timings, versions = task.best_of(one_round), f"{peers.VERSIONS}, {spacy_version}"
    results = Results(timings, probes, runs, cold_ms, scores, program.bench("int8"), texts, versions)
    for path in task.plots:
        path.write_text(plot(results.timings), encoding="utf-8")
    return report(results, task.gold.name)
