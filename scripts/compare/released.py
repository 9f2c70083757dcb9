"""The first released program, which later ones are measured against."""

import subprocess
import sys
from pathlib import Path

from ours import CACHE, ROOT, progress

COMMIT = "9e30ba5"


def build() -> Path:
    """Builds it from the repository's history, once."""
    folder = CACHE / COMMIT
    program = folder / "target" / "release" / "kid-infer"
    if not program.exists():
        progress(f"Building commit {COMMIT} in {folder}")
        archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], stdout=subprocess.PIPE, check=False)
        if archive.returncode != 0:
            sys.exit(f"this copy has no commit {COMMIT}; name its program with --released")
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        options = ["--release", "--locked", "--bin", "kid-infer", "--target-dir", "target"]
        subprocess.run(["cargo", "build", *options], cwd=folder, check=True)
    return program
