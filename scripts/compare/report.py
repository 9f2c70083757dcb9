"""The measurements as Markdown tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ours import Record, Timing, WholeRuns
from released import COMMIT

Row = Sequence[str]
SCORES = ["frame_accuracy", "argument_f1", "full_f1", "end_to_end_f1"]


@dataclass
class Results:
    timings: dict[str, Timing]
    probes: list[Record]
    runs: WholeRuns
    cold_ms: dict[str, float]
    scores: dict[str, Record]
    bench: Record
    # The benches on plain text.
    texts: dict[str, Record]
    versions: str

    def ms(self, name: str) -> float:
        return self.timings[name].ms

    def probed_ms(self, part: str, name: str) -> float:
        """The probe's best time, for a sentence."""
        return float(1000 * min(probe[part][name] for probe in self.probes) / self.bench["input"]["sentences"])

    def peak(self, name: str = "int8") -> float:
        """In multiply-adds a second; NaN where the probe has no loop for it."""
        return max(float((probe["peak"] or {}).get(name, "nan")) for probe in self.probes)

    def products(self) -> list[Record]:
        rounds = (probe["products"] for probe in self.probes)
        return [max(same, key=lambda product: product["rate"]) for same in zip(*rounds, strict=True)]


def table(title: str, header: Row, rows: Iterable[Row]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def ratio(label: str, found: float) -> Row:
    return label, f"{found:.2f}x"


def losses(scores: dict[str, Record]) -> list[Row]:
    return [(f"`{key}` lost in int8", f"{scores['f32'][key] - scores['int8'][key]:.2f}") for key in SCORES]


def setting(bench: Record, versions: str, gold: str) -> str:
    info, size = bench["info"], bench["input"]
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    cpu = {key.strip(): value.strip() for key, _, value in lines}
    name = f"{cpu.get('model name', 'an unnamed CPU')} (family {cpu.get('cpu family')}, model {cpu.get('model')})"
    count = size["sentences"]
    return (
        f"Measured on {name} with `{info['hardware']}`, the model `{info['sha256'][:12]}`, {versions}.\n"
        f"The input is {count} sentences of `{gold}`, with on average {size['tokens'] / count:.1f} tokens and "
        f"{size['frames'] / count:.1f} gold targets."
    )


def times(results: Results) -> str:
    def found(name: str) -> str:
        size = results.texts[name]["input"]
        return f"which finds {size['frames'] / size['records']:.1f} frames"

    rows = [
        ("PyTorch, the paper's shape, no front end", "torch paper"),
        ("PyTorch, the bundled model, no front end", "torch bundled"),
        ("ONNX Runtime f32, the paper's BiLSTM alone", "onnx f32"),
        ("ONNX Runtime int8, the paper's BiLSTM alone", "onnx int8"),
        ("ONNX Runtime f32, the bundled model's BiLSTM alone", "onnx own f32"),
        ("ONNX Runtime int8, the bundled model's BiLSTM alone", "onnx own int8"),
        (f"kid-infer of commit {COMMIT}, int8, the whole pipeline", "released"),
        ("kid-infer f32, the whole pipeline", "f32"),
        ("kid-infer int8, the whole pipeline", "int8"),
        ("Plain text: spaCy, which finds no frames", "spacy"),
        (f"Plain text: kid-infer of commit {COMMIT}, {found('released text')}", "released text"),
        (f"Plain text: kid-infer, {found('text')}", "text"),
    ]
    shown = {name: f"{timing.ms:.2f}" for name, timing in results.timings.items()}
    header = ["ms a sentence, on one thread", "one at a time", "in bulk"]
    return table("Times", header, [(label, shown[name], shown.get(f"{name} bulk", "")) for label, name in rows])


def speed_ups(results: Results) -> str:
    pairs = [
        (f"Commit {COMMIT}, with given targets", "released", "int8"),
        (f"Commit {COMMIT}, on plain text", "released text", "text"),
        ("ONNX Runtime int8 on the paper's BiLSTM alone", "onnx int8", "int8"),
        ("ONNX Runtime int8 on the bundled model's BiLSTM alone", "onnx own int8", "int8"),
        ("spaCy, on plain text", "spacy", "text"),
    ]
    rows = [
        (label, *(f"{results.ms(theirs + way) / results.ms(ours + way):.2f}x" for way in ("", " bulk")))
        for label, theirs, ours in pairs
    ]
    return table("Speed-ups", ["the whole pipeline in int8, against", "one at a time", "both in bulk"], rows)


def ratios(results: Results) -> str:
    ms, runs, scores = results.ms, results.runs, results.scores
    bilstm = {name: ms(f"onnx {name}") / results.probed_ms("papers_bilstm", name) for name in ("f32", "int8")}
    own_bilstm, cold = ms("onnx own int8") / results.probed_ms("stages", "bilstm"), results.cold_ms
    slowest = min(product["rate"] for product in results.products())
    rows = [
        ratio("In bulk, against ONNX Runtime int8 one at a time", ms("onnx int8") / ms("int8 bulk")),
        ratio("Against PyTorch on the paper's shape", ms("torch paper") / ms("int8")),
        ratio("Against PyTorch on the bundled model", ms("torch bundled") / ms("int8")),
        ratio("In f32, against PyTorch on the bundled model", ms("torch bundled") / ms("f32")),
        *(ratio(f"The same BiLSTM in {name}, against ONNX Runtime", gain) for name, gain in bilstm.items()),
        ratio("The bundled model's BiLSTM in int8, against ONNX Runtime", own_bilstm),
        ("The int8 GEMM's worst bulk shape, of the peak", f"{slowest / results.peak():.2%}"),
        ratio("Two threads against one, from text to JSON", runs.two_thread_gain),
        (f"Time for {runs.tenfold_sentences:,} sentences against a tenth", f"{runs.tenfold_time:.1f}x"),
        *losses(scores),
        ("The same bytes in other batches, on two threads", "yes" if runs.same_bytes else "**no**"),
        ("From a cold process to the first answer", f"{cold['int8']:.0f} ms"),
        ratio(f"The same against commit {COMMIT}", cold["released"] / cold["int8"]),
        ("Resident memory on two threads", f"{runs.resident_mib:.0f} MiB"),
    ]
    return table("Ratios and costs", ["", "measured"], rows)


def gains(results: Results) -> str:
    steps = [
        ("The model: the paper's shape to the bundled one, both in PyTorch", "torch paper", "torch bundled"),
        ("The engine: PyTorch to kid-infer in f32, which adds the front end", "torch bundled", "f32"),
        ("The engine: f32 to int8", "f32", "int8"),
        ("The engine: one at a time to bulk", "int8", "int8 bulk"),
    ]
    rows = [(label, f"{results.ms(before) / results.ms(after):.2f}x") for label, before, after in steps]
    return table("Whose gain it is", ["step", "gain"], rows)


def stages(results: Results) -> str:
    size, work, whole = results.bench["input"], results.probes[0]["multiply_adds"], results.ms("int8")
    named = [("Front end's network", "tagger"), ("KID's BiLSTM", "bilstm"), ("GCN", "gcn")]
    parts = [(label, results.probed_ms("stages", name), work[name]) for label, name in named]
    decoding = size["frames"] * work["frame"] + (size["frames"] + size["elements"]) * work["step"]
    parts.append(("The rest: frames, decoder, linguistics", whole - sum(ms for _, ms, _ in parts), decoding))
    parts.append(("All", whole, sum(count for *_, count in parts)))

    def row(label: str, ms: float, total: int) -> Row:
        count = total / size["sentences"]
        return (
            label,
            f"{ms:.2f}",
            f"{ms / whole:.0%}",
            f"{count / 1e6:.0f}",
            f"{1000 * count / ms / results.peak():.0%}",
        )

    header = ["int8, one sentence at a time", "ms", "share", "M multiply-adds", "of the peak"]
    return table("Where the time goes", header, [row(*part) for part in parts])


def peaks(results: Results) -> str:
    named = [("Peak, f32", "f32"), ("Peak, int8 widened at each step", "int8_widening"), ("Peak, int8", "int8")]
    rates = [(label, results.peak(name)) for label, name in named if results.peak(name) > 0]
    for product in results.products():
        rates.append((f"int8 GEMM, {product['name']}, {' x '.join(map(str, product['shape']))}", product["rate"]))
    rows = [(label, f"{rate / 1e9:.0f}", f"{rate / results.peak():.0%}") for label, rate in rates]
    return table("The distance to the peak", ["one core", "G multiply-adds a second", "of the int8 peak"], rows)


def report(results: Results, gold: str) -> str:
    return "\n\n".join(
        [
            setting(results.bench, results.versions, gold),
            *(part(results) for part in (times, speed_ups, ratios, gains, stages, peaks)),
        ]
    )
