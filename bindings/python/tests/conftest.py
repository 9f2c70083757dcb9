import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import kid

ROOT = Path(__file__).resolve().parents[3]


class Files:
    root = ROOT
    records = ROOT / "bindings/testdata/records.jsonl"
    frames = ROOT / "examples/frames.json"
    small_model = ROOT / "tests/models/v1-target-layer-1.safetensors"
    other_model = ROOT / "tests/models/v1-target-layer-0.safetensors"
    extended_model = ROOT / "tests/models/v2-extended.safetensors"
    bert = ROOT / "tests/models/tiny-bert"
    installed_command = Path(sys.executable).with_name("kid-infer")


@pytest.fixture(scope="session")
def files():
    return Files


@pytest.fixture(scope="session")
def parser():
    return kid.Parser(device="cpu", threads=2)


@pytest.fixture(scope="session")
def command_line():
    """Runs the program that Cargo built if KID_PROGRAM names it, and else the wheel's."""

    def run(*arguments, read=lambda text: [json.loads(line) for line in text.split("\n") if line]):
        program = os.environ.get("KID_PROGRAM", Files.installed_command)
        done = subprocess.run([program, "--device", "cpu", *arguments], capture_output=True, encoding="utf-8")
        assert done.returncode in (0, 1), done.stderr
        return read(done.stdout)

    return run


@pytest.fixture(scope="session")
def assert_events(command_line):
    """Holds a table to `--format events`, whose cells are text, after an apostrophe where they look like a formula."""

    def cell(value):
        text = "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text

    def check(columns, rows, *arguments):
        header, *wanted = csv.reader(command_line(*arguments, "--format", "events", read=io.StringIO))
        assert wanted and list(columns) == header
        assert [[cell(value) for value in row] for row in rows] == wanted

    return check


@pytest.fixture(scope="session")
def examples():
    """The Python blocks of a page of the docs, as one script."""
    return lambda page: "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S))
