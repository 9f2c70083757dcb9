"""The `kid-train` command."""

import argparse
import dataclasses
import json
import os
import sys
from pathlib import Path

import torch

from .engine import Engine
from .files import TrainingError
from .pipeline import Pipeline, Sources
from .settings import Recipe, changed


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kid-train", description="Trains a model file for kid-infer.")
    commands = parser.add_subparsers(dest="command", required=True)
    train = commands.add_parser("train", help="go from FrameNet to a model file; run it again to resume")
    add = train.add_argument
    add("framenet", type=Path, help="FrameNet's folder or zip")
    add("-o", "--out", type=Path, required=True, help="the model file to write")
    add("--work", type=Path, required=True, help="a folder for checkpoints and each stage's result")
    add("--corpora", type=Path, help="the folder with NLTK's wordnet and texts (default: the one that holds FrameNet)")
    add("--teacher", default="en_core_web_lg", help="the spaCy pipeline that labels tags and heads, by name or folder")
    add("--vectors", help="a spaCy pipeline, or a text file in GloVe's format (default: the teacher's)")
    add("--engine", default="kid-infer", help="the kid-infer program (default: the one on the PATH)")
    add("--threads", type=int, default=os.cpu_count() or 1, help="CPU threads; 1 is best beside other work")
    defaults = json.dumps(dataclasses.asdict(Recipe()))
    add("--set", action="append", default=[], metavar="NAME=VALUE", help=f"such as tuning.epochs=8; from {defaults}")
    return parser


def main(argv: list[str] | None = None) -> int:
    given = arguments().parse_args(argv)
    torch.set_num_threads(max(1, given.threads))
    torch.set_flush_denormal(True)
    try:
        recipe = Recipe()
        for setting in given.set:
            name, _, value = setting.partition("=")
            recipe = changed(recipe, name, value)
        corpora = given.corpora or given.framenet.parent
        sources = Sources(given.framenet, corpora, given.teacher, given.vectors or given.teacher)
        scores = Pipeline(Engine(given.engine, max(1, given.threads)), sources, recipe, given.work).run(given.out)
    except (TrainingError, OSError) as error:
        print(f"kid-train: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("kid-train: interrupted; the same command resumes from the last checkpoint", file=sys.stderr)
        return 130
    print(json.dumps(scores, indent=2))
    return 0
