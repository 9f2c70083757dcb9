"""Builds and measures the engine: through `kid-infer bench`, through the probe, and as whole processes."""

import copy
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kid-infer" / "compare"
Record = dict[str, Any]


@dataclass
class Timing:
    """Milliseconds a sentence: over all, and for each band of ten lengths, by the band's longest."""

    ms: float
    by_length: dict[int, float] = field(default_factory=dict)


@dataclass
class WholeRuns:
    tenfold_time: float
    tenfold_sentences: int
    two_thread_gain: float
    resident_mib: float
    same_bytes: bool


@dataclass
class Task:
    """What the user asked for."""

    gold: Path
    # One of trial, quick and full.
    effort: str
    plots: list[Path]
    released: Path | None
    spacy: str

    @property
    def rounds(self) -> int:
        return 1 if self.effort == "trial" else 3

    def sample(self, count: int) -> list[Record]:
        """At most `count` sentences that have targets, evenly spread over the file."""
        try:
            lines = [json.loads(line) for line in self.gold.read_text(encoding="utf-8").split("\n") if line.strip()]
        except (OSError, ValueError) as error:
            sys.exit(f"cannot read {self.gold}: {error}")
        lines = [line for line in lines if line.get("frames")]
        if not lines:
            sys.exit(f"{self.gold} has no gold frames")
        count = min(count, len(lines))
        return [lines[index * len(lines) // count] for index in range(count)]

    def best_of(self, one_round: Callable[[], dict[str, Timing]]) -> dict[str, Timing]:
        """Each round times everybody, so that a slow spell of the machine does not fall on one side alone."""
        rounds = []
        for number in range(1, self.rounds + 1):
            progress(f"Round {number} of {self.rounds}")
            rounds.append(one_round())
        return {name: min((each[name] for each in rounds), key=lambda timing: timing.ms) for name in rounds[0]}


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def output(*command: str | Path, env: dict[str, str] | None = None, given: str | None = None) -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True, encoding="utf-8", env=env).stdout


def plain_text(tokens: list[str]) -> str:
    """A sentence as it would be typed."""
    text = re.sub(r" (?=[.,;:!?%)]|n't\b|'(s|re|ve|ll|d|m)\b|'')|(?<=[($]) |(?<=``) ", "", " ".join(tokens))
    return re.sub("``|''", '"', text)


class Program:
    def __init__(self, profile: str, folder: Path, weights: Path | None) -> None:
        targets = ["--bin", "kid-infer", "--bench", "probe", "--message-format", "json-render-diagnostics"]
        built = output("cargo", "build", "--manifest-path", ROOT / "Cargo.toml", "--profile", profile, *targets)
        messages = [json.loads(line) for line in built.splitlines()]
        programs = {each["target"]["name"]: each["executable"] for each in messages if each.get("executable")}
        self.path: str = programs["kid-infer"]
        self.probe_path: str = programs["probe"]
        self.folder, self.weights = folder, weights or ROOT / "weights" / "kid.safetensors"
        self.on_cpu = ["--device", "cpu", *(["--weights", str(weights)] if weights else [])]

    def use(self, records: list[Record]) -> None:
        """Sets the sentences that are timed."""
        self.records = records
        self.sample = self.write("sample", records)
        self.texts = [plain_text(record["tokens"]) for record in records]
        self.text_sample = self.write_lines("sample.txt", self.texts)
        self.shapes = [(len(record["tokens"]), len(record["frames"])) for record in records]
        (self.folder / "shapes.json").write_text(json.dumps(self.shapes))

    def with_path(self, path: Path) -> "Program":
        """Another build of the program, on the same sentences."""
        other = copy.copy(self)
        other.path = str(path.resolve())
        return other

    def write_lines(self, name: str, lines: list[str]) -> Path:
        path = self.folder / name
        path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        return path

    def write(self, name: str, records: list[Record]) -> Path:
        return self.write_lines(f"{name}.jsonl", [json.dumps(record) for record in records])

    def probe(self) -> Record:
        environment = os.environ | {"KID_PROBE_SHAPES": str(self.folder / "shapes.json")}
        return dict(json.loads(output(self.probe_path, env=environment)))

    def bench(self, precision: str, *, plain: bool = False) -> Record:
        """On the tokens with their gold targets, or on plain text."""
        source = [str(self.text_sample)] if plain else [str(self.sample), "--given", "targets"]
        flags = ["--precision", precision, "--threads", "1", "--seconds", "1", "--json"]
        return dict(json.loads(output(self.path, "bench", *source, *self.on_cpu, *flags)))

    def scores(self, gold: Path, precision: str) -> Record:
        return dict(json.loads(output(self.path, "eval", gold, *self.on_cpu, "--precision", precision, "--json")))

    def timings(self, precisions: tuple[str, ...] = ("f32", "int8")) -> dict[str, Timing]:
        found: dict[str, Timing] = {}
        for precision in precisions:
            found |= self.timings_of(precision, self.bench(precision))
        return found

    def timings_of(self, name: str, bench: Record) -> dict[str, Timing]:
        """For a record, which plain text may split into more than one sentence."""
        bands = {band["max_tokens"]: band["mean_ms"] for band in bench["latency"]["by_length"]}
        seconds = bench["input"]["sentences"] / bench["throughput"]["sentences_per_second"]
        bulk = Timing(1000 * seconds / len(self.records))
        return {name: Timing(bench["latency"]["mean_ms"], bands), f"{name} bulk": bulk}

    def process(self, *arguments: str | Path) -> tuple[float, float]:
        """The seconds of a whole run, and the most MiB that it had resident."""
        start = time.perf_counter()
        with subprocess.Popen([self.path, *arguments], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise subprocess.CalledProcessError(status, process.args)
        return time.perf_counter() - start, usage.ru_maxrss / 1024

    def first_answer(self) -> float:
        """The seconds from starting the program until its first line."""
        command = [self.path, *self.on_cpu, "--text", "He received the book as a gift from his uncle."]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            json.loads(process.stdout.readline())
            return time.perf_counter() - start

    def whole_runs(self, rounds: int) -> WholeRuns:
        texts = self.texts[:: -(-len(self.texts) // 200)]
        inputs = {"one": texts[:1], "small": texts * 5, "large": texts * 50}
        paths = {name: self.write_lines(f"{name}.txt", lines) for name, lines in inputs.items()}
        cases = [("one", "1"), ("small", "1"), ("large", "1"), ("large", "2")]
        runs = [[self.process(paths[name], *self.on_cpu, "--threads", n) for name, n in cases] for _ in range(rounds)]
        start_up, short, long, shared = (min(seconds for seconds, _ in same) for same in zip(*runs, strict=True))

        flags = [*self.on_cpu, "--given", "targets", "--threads"]
        numbered = [record | {"id": number} for number, record in enumerate(self.records)]
        forwards = output(self.path, self.write("forwards", numbered), *flags, "1").splitlines()
        thinned = output(self.path, self.write("thinned", numbered[::-3]), *flags, "2").splitlines()
        return WholeRuns(
            tenfold_time=(long - start_up) / (short - start_up),
            tenfold_sentences=len(inputs["large"]),
            two_thread_gain=(long - start_up) / (shared - start_up),
            resident_mib=max(each[-1][1] for each in runs),
            same_bytes=thinned == forwards[::-3],
        )


def cold_starts(programs: dict[str, Program], repeats: int) -> dict[str, float]:
    """Each program's median milliseconds to its first answer. They take turns."""
    turns = [{name: program.first_answer() for name, program in programs.items()} for _ in range(repeats)]
    return {name: 1000 * statistics.median(turn[name] for turn in turns) for name in programs}
