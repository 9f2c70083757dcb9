"""The kit: the compiled programs and the gold records, packed to travel with the working tree."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KIT = ROOT / "target/gpu-check/kit.tar.xz"
MIB = 2**20
# For the working tree and the kit together.
SIZE_LIMIT = 60 * MIB
# The name in the kit, by the kind and the name of the Cargo target.
PROGRAMS = {("bin", "kid-infer"): "kid-infer", ("test", "cuda"): "tests", ("bench", "cuda"): "bench"}


def git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit("gpu-check: the kit can be built only in a git checkout")
    return done.stdout


def compile_programs(profile: str) -> dict[str, Path]:
    """They are built without the bundled model, which travels once, as weights/kid.safetensors."""
    command = ["cargo", "build", "--profile", profile, "--no-default-features", "--features", "cli,cuda"]
    command += [f"--{kind}={name}" for kind, name in PROGRAMS] + ["--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        sys.exit("gpu-check: the build failed")
    messages = (message for message in map(json.loads, built.stdout.splitlines()) if message.get("executable"))
    return {PROGRAMS[*m["target"]["kind"], m["target"]["name"]]: Path(m["executable"]) for m in messages}


def build(profile: str, gold: Path | None) -> None:
    commit = git("describe", "--always", "--dirty").strip()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for program, path in compile_programs(profile).items():
            subprocess.run(["strip", path, "-o", folder / program], check=True)
        if gold:
            shutil.copyfile(gold, folder / "gold.jsonl")
        (folder / "build.txt").write_text(f"commit {commit}, profile {profile}")
        KIT.parent.mkdir(parents=True, exist_ok=True)
        partial = KIT.with_suffix(".partial")
        # The programs share most of their code, and this preset's window is large enough to see that.
        with tarfile.open(partial, "w:xz", preset=9) as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name)
        partial.replace(KIT)


def check_size() -> bool:
    """Prints the size of all that must travel, and returns whether it is within the limit."""
    names = git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    tree = sum((ROOT / name).lstat().st_size for name in names if name and os.path.lexists(ROOT / name))
    kit = sum(path.stat().st_size for path in KIT.parent.rglob("*"))
    sizes = f"the working tree has {tree / MIB:.1f} MiB and target/gpu-check {kit / MIB:.1f}"
    print(f"gpu-check: {sizes}: {(tree + kit) / MIB:.1f} MiB together, of at most {SIZE_LIMIT // MIB}")
    if tree + kit > SIZE_LIMIT:
        print("gpu-check: that is too much to travel; shrink the tree, or give a smaller --gold", file=sys.stderr)
    return tree + kit <= SIZE_LIMIT


def unpack(folder: Path) -> None:
    with tarfile.open(KIT) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                path = folder / Path(member.name).name
                path.write_bytes(file.read())
                path.chmod(member.mode)
