"""Callers written against the first release, commit 9e30ba5. `.ci/checks/released` runs them on today's build.

A later release may add fields, flags and routes, so these tests ask only that what was there still is. If one fails,
mend the product and not the test. KID_PROGRAM names the program.
"""

import contextlib
import http.client
import json
import os
import subprocess
from pathlib import Path

import pytest


def fields_of(value, path=""):
    """Each leaf of a JSON value, as in "frames[].name string". A null may stand for any type, so it has none."""
    if isinstance(value, dict):
        return {field for key, part in value.items() for field in fields_of(part, f"{path}.{key}".lstrip("."))}
    if isinstance(value, list):
        return {field for part in value for field in fields_of(part, f"{path}[]")}
    types = {str: "string", bool: "boolean", int: "integer", float: "number"}
    return {path} if value is None else {path, f"{path} {types[type(value)]}"}


@pytest.fixture(scope="session")
def assert_fields():
    """Asserts that a value has the fields that the release gave under this name of fields.json."""
    released = json.loads(Path(__file__).with_name("fields.json").read_text())

    def check(name, value):
        assert set(released[name]) - fields_of(value) == set()

    return check


@pytest.fixture
def run(tmp_path):
    """Runs the program in an empty folder, checks its exit status, and gives its output."""

    def run(*arguments, given="", status=0):
        command = [os.environ["KID_PROGRAM"], *arguments]
        done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


@pytest.fixture
def parse(run):
    """Like `run`, and reads the output as JSON Lines."""
    return lambda *arguments, **how: [json.loads(line) for line in run(*arguments, **how).split("\n") if line]


@pytest.fixture(scope="session")
def serve():
    """Starts a server on a free port of 127.0.0.1, and gives a function that asks it for a status and a body."""

    @contextlib.contextmanager
    def serve(*flags):
        command = [os.environ["KID_PROGRAM"], "serve", "--host", "127.0.0.1", "--port", "0", *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:

            def ask(method, route, body=None):
                with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
                    connection.request(method, route, body)
                    response = connection.getresponse()
                    is_json = "json" in response.getheader("Content-Type")
                    return response.status, json.load(response) if is_json else response.read().decode()

            try:
                ready = next(line for line in server.stderr if "listening on http://127.0.0.1:" in line)
                port = int(ready.rpartition(":")[2])
                yield ask
            finally:
                server.terminate()
        assert server.returncode == 0

    return serve
