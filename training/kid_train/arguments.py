"""The options of each `kid-train` command."""

import argparse
import dataclasses
import json
import os
from pathlib import Path
from typing import Any

from . import ablations, tuning
from .borrowing import BUNDLED
from .segrnn.settings import PRESETS as SEGRNN_PRESETS
from .settings import BERT_PRESETS, PRESETS
from .shipped.settings import ShippedRecipe, StudyRecipe

BERT = "google-bert/bert-base-uncased"


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kid-train", description="Trains model files for kid-infer.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str, out: str, settings: Any) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=purpose, description=purpose)
        add = own.add_argument
        add("-o", "--out", type=Path, required=True, help=out)
        add("--engine", default="kid-infer", help="the kid-infer program (default: the one on the PATH)")
        add("--threads", type=int, default=os.cpu_count() or 1, help="CPU threads; 1 is best beside other work")
        defaults = json.dumps(dataclasses.asdict(settings))
        add("--set", action="append", default=[], metavar="A.B=VALUE", help=f"change one setting of {defaults}")
        return own

    def with_corpus(name: str, purpose: str, out: str, presets: dict[str, Any], preset: str) -> argparse.ArgumentParser:
        own = command(name, f"{purpose}; run it again to resume", out, presets[preset])
        add = own.add_argument
        add("framenet", type=Path, help="FrameNet's folder or zip")
        add("--work", type=Path, required=True, help="a folder for checkpoints and each stage's result")
        add("--preset", choices=presets, default=preset, help=f"the recipe (default: {preset})")
        return own

    def from_framenet(
        name: str, purpose: str, out: str, preset: str, presets: dict[str, Any] = PRESETS
    ) -> argparse.ArgumentParser:
        own = with_corpus(name, purpose, out, presets, preset)
        add = own.add_argument
        add("--front-end", type=Path, help="take the vectors and the front end from this model file")
        add("--corpora", type=Path, help="the folder with NLTK's wordnet and texts (default: the one with FrameNet)")
        add("--teacher", default="en_core_web_lg", help="the spaCy pipeline that labels tags and heads")
        add("--vectors", help="a spaCy pipeline, or a text file in GloVe's format (default: the teacher's)")
        return own

    add = from_framenet("train", "go from FrameNet to a model file", "the model file to write", "bundled").add_argument
    add("--start", type=Path, help="train the KID of this model file further, with its sizes and its front end")
    add("--taught-by", type=Path, metavar="FILE", help="also pretrain on plain text that this model labels")

    add = with_corpus(
        "bert", "make KID (BERT) from a KID", "the model file to write", BERT_PRESETS, "frozen"
    ).add_argument
    add("--start", type=Path, default=BUNDLED, help="the KID to start from (default: the checkout's)")
    add("--bert", default=BERT, help="a repository on Hugging Face's hub, or a folder")

    add = with_corpus("segrnn", "train the SegRNN", "the model file to write", SEGRNN_PRESETS, "shipped").add_argument
    add("--front-end", type=Path, default=BUNDLED, help="the model that lends its front end (default: the checkout's)")
    add("--treebank", type=Path, help="a file or folder of bracketed trees for the scaffold (default: projected ones)")
    add("--teacher", default="en_core_web_lg", help="the spaCy pipeline that parses for the pipelined features")

    def with_senses(own: argparse.ArgumentParser) -> argparse.ArgumentParser:
        add, data = own.add_argument, BUNDLED.parents[1] / "training" / "data"
        add("--lexicon", type=Path, default=BUNDLED.with_name("lexicon.txt"), help="(default: the checkout's)")
        add("--data", type=Path, default=data, help="the folder of the labelled senses (default: the checkout's)")
        add("--withhold", type=Path, action="append", default=[], help="JSON Lines whose `tokens` are not learned")
        return own

    purpose, presets = "make the three shipped models", {"shipped": ShippedRecipe()}
    add = with_senses(from_framenet("all", purpose, "the folder to write them to", "shipped", presets)).add_argument
    add("--start", type=Path, help="skip the first stages: this folder has three models with FrameNet's lexicon alone")
    add("--bert", default=BERT, help="a repository on Hugging Face's hub, or a folder")

    purpose, study = "train a KID (BERT) further, on all the exemplars", {"shipped": StudyRecipe()}
    add = with_senses(with_corpus("study", purpose, "the model file to write", study, "shipped")).add_argument
    add("--start", type=Path, required=True, help="a KID (BERT) that knows the extended lexicon")
    add("--corpora", type=Path, help="the folder with NLTK's texts (default: the one with FrameNet)")

    add = from_framenet(
        "ablate", "train and score KID without some parts", "a folder for this run", "short"
    ).add_argument
    parts = "; ".join(f"{name}: {effect}" for name, effect in ablations.PARTS.items())
    add("--without", action="append", default=[], choices=ablations.PARTS, metavar="PART", help=parts)
    add("--few-shot", type=int, metavar="K", help="score `get` in three frames that are seen K times each")
    add("--split", choices=["dev", "test"], default="dev", help="what to score on (default: dev)")

    add = from_framenet(
        "hold-out", "score frames that training never saw", "a folder for this run", "short"
    ).add_argument
    add("--count", type=int, default=30, help="how many frames to hold out")

    add = from_framenet("probe", "score a frozen encoder on dev", "a folder for this run", "short").add_argument
    add("--encoder", default=BERT, help="a repository on Hugging Face's hub, or a folder")
    add("--layers", type=int, nargs=2, metavar=("FIRST", "LAST"), help="take their mean (default: learn a mix of all)")
    add("--definitions", metavar="ENCODER", help="it reads frames' and elements' definitions, for the FKG's inputs")

    add = command("tune", "tune a model on your own annotations", "the model file to write", tuning.PHASE).add_argument
    add("gold", type=Path, help="JSON Lines of annotated sentences")
    add("--dev", type=Path, help="more of them, to score on before and after")
    add("--frames", type=Path, help="your own frames, as for kid-infer --frames")
    add("--weights", type=Path, default=BUNDLED, help="the model to start from (default: the checkout's)")
    add("--work", type=Path, help="a folder for checkpoints, to make a long run resumable")
    add("--seed", type=int, default=1)
    return parser
