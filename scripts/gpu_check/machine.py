"""Runs the kit's programs on this machine, within a step's time."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from .kit import ROOT
from .report import Report, code_block

BUNDLED = ROOT / "weights/kid.safetensors"
# A KID (BERT) that needs no download.
TINY_BERT = [
    "--weights",
    str(ROOT / "tests/models/v1-bert.safetensors"),
    "--bert",
    str(ROOT / "tests/models/tiny-bert"),
]

# Added to a command's environment.
Variables = Mapping[str, str] | None


class Failed(Exception):
    """A step found a fault, or could not finish. `printed` is all that its last command printed."""

    def __init__(self, cause: str, printed: str = "") -> None:
        super().__init__(f"{cause}\n\n{code_block(printed[-3000:])}" if printed.strip() else cause)
        self.cause, self.printed = cause, printed


class Skipped(Exception):
    """A step lacks a tool or its data."""


def kill(process: "subprocess.Popen[bytes]") -> None:
    """Ends a command together with its children."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@dataclass
class Machine:
    # Holds the unpacked kit, and the steps' own files.
    scratch: Path
    report: Report
    # The first is the one that the kernels are timed and tuned for.
    models: list[Path]
    gold: list[dict[str, Any]]
    # On the stand-in driver, each step does the least that shows that it works.
    rehearsal: bool
    # How long each latency is measured.
    seconds: float
    deadline: float = 0.0
    _running: set["subprocess.Popen[bytes]"] = field(default_factory=set)

    def time_left(self) -> float:
        return self.deadline - time.monotonic()

    @contextlib.contextmanager
    def within(self, share: float) -> Iterator[None]:
        """Gives some commands only a share of the time that is left, so that one that hangs does not take it all."""
        deadline = self.deadline
        self.deadline -= (1 - share) * self.time_left()
        yield
        self.deadline = deadline

    def stop(self) -> None:
        """Ends all commands, on any thread, and lets no more begin."""
        self.deadline = 0.0
        for process in list(self._running):
            kill(process)

    def run(
        self,
        *command: str | Path,
        variables: Variables = None,
        read: Callable[[IO[bytes]], bytes] = lambda out: out.read(),
    ) -> str:
        """What a command prints, or as much of it as `read` keeps."""
        name = " ".join(Path(part).name for part in command[:3])
        if self.time_left() <= 0:
            raise Failed(f"There was no time left for `{name}`.")
        environment = {
            **os.environ,
            "KID_LENDER": str(BUNDLED),
            "KID_TEST_DRIVER": "system",
            # Each test loads the module, so without a cache the driver would compile PTX again for each.
            "CUDA_CACHE_PATH": str(self.scratch / "cache"),
            **(variables or {}),
        }
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            ) as process:
                self._running.add(process)
                timer = threading.Timer(self.time_left(), kill, [process])
                timer.start()
                try:
                    assert process.stdout
                    out = read(process.stdout).decode(errors="replace")
                    process.wait()
                finally:
                    timer.cancel()
                    kill(process)
                    self._running.discard(process)
            errors.seek(0)
            printed = out + errors.read().decode(errors="replace")
        self.report.log(command, printed)
        if process.returncode != 0:
            how = "ran out of time" if self.time_left() <= 0 else f"ended with status {process.returncode}"
            raise Failed(f"`{name}` {how}.", printed)
        return out

    def engine(self, *arguments: str | Path) -> Any:
        """The JSON that a subcommand of kid-infer prints."""
        return json.loads(self.run(self.scratch / "kid-infer", *arguments, "--json"))

    def tests(self, filters: list[str], *wrapper: str, variables: Variables = None) -> str:
        """Runs some of tests/cuda, and says how many passed and how near they came to the reference."""
        command = [*wrapper, str(self.scratch / "tests"), "--test-threads=1", "--nocapture", *filters]
        try:
            printed = self.run(*command, variables=variables)
        except Failed as failure:
            begun = re.findall(r"^test (\S+) \.\.\. ", failure.printed, re.MULTILINE)
            failed = sorted(set(re.findall(r"^thread '(\S+)'.* panicked", failure.printed, re.MULTILINE)))
            progress = f" {len(begun)} tests began, the last being {begun[-1]}." if begun else ""
            names = f" These failed: {', '.join(failed)}." if failed else ""
            raise Failed(failure.cause + progress + names, failure.printed) from None
        if not (passed := re.search(r"test result: ok\. ([1-9]\d*) passed", printed)):
            raise Failed("No test ran.", printed)
        deviations = [float(number) for number in re.findall(r"(?:probability|regret): ([\d.e-]+)", printed)]
        return f"{passed[1]} tests passed" + (f", within {max(deviations):.5f} of the reference" if deviations else "")

    def for_each_model(self, check: Callable[[Path], None]) -> None:
        """One model's failure does not cost the others their turn."""
        failures = []
        for model in self.models:
            try:
                check(model)
            except Failed as failure:
                failures.append(f"{model.stem}: {failure}")
        if failures:
            raise Failed("\n\n".join(failures))

    def write_lines(self, name: str, lines: list[str]) -> Path:
        path = self.scratch / name
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return path
