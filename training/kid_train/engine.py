"""Runs `kid-infer`, which holds all the linguistics: the corpus reader, the tokenizer, the features, the scorer."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .files import Record, TrainingError


@dataclass(frozen=True)
class Engine:
    """A `kid-infer` program, and how many threads it may use, and the folder of the BERT that its models read."""

    program: str
    threads: int = 1
    bert: Path | None = None

    def run(self, *arguments: str | Path, records: Iterable[Record] = ()) -> Iterator[Record]:
        """Feeds it JSON Lines, and yields those that it prints."""
        with tempfile.TemporaryFile("w+", encoding="utf-8") as given:
            given.writelines(json.dumps(record) + "\n" for record in records)
            given.seek(0)
            with self._start(arguments, given) as process:
                assert process.stdout is not None
                yield from map(json.loads, process.stdout)
        self._check(process, arguments)

    def output(self, *arguments: str | Path) -> str:
        """All that it prints."""
        with self._start(arguments, subprocess.DEVNULL) as process:
            printed, _ = process.communicate()
        self._check(process, arguments)
        return printed

    def _start(self, arguments: tuple[str | Path, ...], stdin: Any) -> "subprocess.Popen[str]":
        variables = os.environ | ({"KID_BERT": str(self.bert)} if self.bert else {})
        try:
            return subprocess.Popen(
                [self.program, *arguments], stdin=stdin, stdout=subprocess.PIPE, encoding="utf-8", env=variables
            )
        except OSError as error:
            cure = "build it with `cargo build --release`, and name it with --engine"
            raise TrainingError(f"cannot run {self.program}: {error.strerror}; {cure}") from error

    def _check(self, process: "subprocess.Popen[str]", arguments: tuple[str | Path, ...]) -> None:
        if process.returncode != 0:
            raise TrainingError(f"`{self.program} {arguments[0]}` failed with status {process.returncode}")

    def sentences(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """The normalised tokens of each sentence of running text."""
        return (line["forms"] for line in self.run("features", records=({"text": text} for text in texts)))

    def tagger_features(self, sentences: Iterable[list[str]]) -> Iterator[Record]:
        """For each sentence's tokens: `forms`, look-up `keys`, the names of their `vectors`, and their `features`."""
        return self.run("features", records=({"tokens": tokens} for tokens in sentences))

    def spell(self, words: Iterable[str], field: str) -> list[str]:
        """The `keys` or the `vectors` of single words."""
        return [line[field][0] for line in self.tagger_features([word] for word in words)]

    def kid_features(self, front_end: Path, gold: Iterable[Record], *, matches: bool = False) -> Iterator[Record]:
        """For each gold sentence: `vectors`, `features`, `tags`, `heads`, each target's `places`, and `matches`."""
        requests = (
            {"tokens": line["tokens"], "targets": [frame["target"]["tokens"] for frame in line.get("frames", [])]}
            for line in gold
        )
        flags = ["--threads", str(self.threads), *(["--matches"] if matches else [])]
        return self.run("features", "--weights", front_end, *flags, records=requests)

    def proposals(self, front_end: Path, lexicon: Path, lines: Iterable[Record]) -> Iterator[list[Record]]:
        """For each sentence, the `tokens`, `entry` and `candidates` of each target that competes with "no frame"."""
        flags = ["--weights", str(front_end), "--threads", str(self.threads), "--words", str(lexicon)]
        described = self.run("features", *flags, records=({"tokens": line["tokens"]} for line in lines))
        return (line["proposals"] for line in described)

    def write_contexts(self, model: Path, lines: Iterable[Record], out: Path) -> None:
        """Writes what a KID (BERT) makes of each token, as rows of f16."""
        requests = ({"tokens": line["tokens"]} for line in lines)
        flags = ["--weights", str(model), "--threads", str(self.threads), "--contexts", str(out)]
        for _ in self.run("features", *flags, records=requests):
            pass

    def parse(self, model: Path, records: Iterable[Record], *flags: str) -> Iterator[Record]:
        """The sentences of some records."""
        return self.run("--input-format", "jsonl", "--format", "jsonl", *self._model(model), *flags, records=records)

    def evaluate(self, model: Path, gold: Path, *flags: str | Path) -> Record:
        """The scores of a model on a gold file."""
        scores: Record = json.loads(self.output("eval", gold, *self._model(model), "--json", *flags))
        return scores

    def _model(self, model: Path) -> list[str | Path]:
        return ["--weights", model, "--device", "cpu", "--threads", str(self.threads)]
