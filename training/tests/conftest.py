"""A made-up corpus of a few sentence patterns, and one small model trained on it from end to end."""

import itertools
import json
import os
import random
from pathlib import Path

import pytest
from tiny import ONTOLOGY

from kid_train import cli
from kid_train.engine import Engine
from kid_train.files import write_records

PROGRAM = os.environ.get("KID_INFER", str(Path(__file__).parents[2] / "target/debug/kid-infer"))
PEOPLE, THINGS = ["He", "She", "They", "We"], ["book", "letter", "offer", "prize", "map"]
VERBS = [("got", "get.v", "Getting"), ("obtained", "obtain.v", "Getting"), ("received", "receive.v", "Receiving")]
SMALL = {
    "words": 60, "vector_size": 12, "tagger_sizes.hidden": 16, "tagger_sizes.ffn": 32,
    "tagging.epochs": 6, "tagging.batch": 60, "tagging.rate": 0.01,
    "kid_sizes.features": 16, "kid_sizes.hidden": 16, "kid_sizes.node": 24, "kid_sizes.ffn": 32,
    "pretraining.epochs": 4, "pretraining.batch": 16, "pretraining.rate": 0.01,
    "tuning.epochs": 10, "tuning.batch": 16, "tuning.rate": 0.005, "tuning.dropout": 0.1,
}  # fmt: skip
TINY_BERT = Path(__file__).parents[2] / "tests/models/tiny-bert"
SMALL_BERT = {
    "layers": 2, "mixed_layers": 2, "tuned_layers": 1, "rank": 2, "bert_rate": 0.02, "exemplars": 20,
    "pretraining.epochs": 1, "pretraining.batch": 16, "tuning.epochs": 2, "tuning.batch": 16,
}  # fmt: skip


def annotation(name, unit, token, **roles):
    elements = [{"name": role, "span": list(span)} for role, span in roles.items()]
    return {"name": name, "lu": unit, "target": {"tokens": [token]}, "elements": elements}


def sentences():
    """Each is both a gold record and a teacher's."""
    for person, thing, article, (verb, unit, frame) in itertools.product(PEOPLE, THINGS, ["the", "a"], VERBS):
        yield {
            "tokens": [person, verb, article, thing, "."],
            "tags": ["PRP", "VBD", "DT", "NN", "."],
            "heads": [1, 1, 3, 1, 1],
            "frames": [annotation(frame, unit, 1, Recipient=(0, 1), Theme=(2, 4))],
        }
    for person, place, (verb, unit) in itertools.product(
        PEOPLE, ["home", "away", "out"], [("went", "go.v"), ("got", "get.v")]
    ):
        yield {
            "tokens": [person, verb, place, "."],
            "tags": ["PRP", "VBD", "RB", "."],
            "heads": [1, 1, 1, 1],
            "frames": [annotation("Motion", unit, 1, Theme=(0, 1), Goal=(2, 3))],
        }


@pytest.fixture(scope="session")
def engine():
    return Engine(PROGRAM)


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """The sources, and a work folder in which the corpus and the teacher's labels are already there."""
    home, chance = tmp_path_factory.mktemp("training"), random.Random(1)
    lines = list(sentences())
    chance.shuffle(lines)
    write_records(home / "work/taught.jsonl", lines)
    corpus, lines = home / "work/corpus", [{"tokens": line["tokens"], "frames": line["frames"]} for line in lines]
    write_records(corpus / "dev.jsonl", lines[:24])
    write_records(corpus / "train.jsonl", (line | {"document": f"d{at % 3}"} for at, line in enumerate(lines[24:110])))
    write_records(corpus / "exemplars.jsonl", lines[110:])
    (corpus / "ontology.json").write_text(json.dumps(ONTOLOGY))

    words = sorted({token for line in lines for token in line["tokens"]})
    rows = (" ".join([word, *(f"{chance.gauss(0, 1):.3f}" for _ in range(16))]) for word in words)
    (home / "vectors.txt").write_text("\n".join(rows) + "\n")
    (home / "wordnet").mkdir()
    for name in "noun", "verb", "adj":
        (home / f"wordnet/index.{name}").write_text("  1 a licence\nmap n 1\n")
        (home / f"wordnet/{name}.exc").write_text("got get\nwent go\n" if name == "verb" else "")
    for name in "noun", "verb", "adj", "adv":
        (home / f"wordnet/data.{name}").touch()
    return home


@pytest.fixture(scope="session")
def kid_train(home):
    """Runs a command on the made-up corpus, and returns its status."""

    def run(command, out, *flags):
        settings = [flag for name, value in SMALL.items() for flag in ("--set", f"{name}={value}")]
        sources = [home / "framenet", "--work", home / "work", "--vectors", home / "vectors.txt"]
        arguments = [command, *sources, "-o", out, "--engine", PROGRAM, "--threads", 1, *settings, *flags]
        return cli.main(list(map(str, arguments)))

    return run


@pytest.fixture(scope="session")
def trained(home, kid_train):
    assert kid_train("train", home / "model.safetensors") == 0
    return home / "model.safetensors"


def train_bert(home, start, work, **changes):
    (work / "corpus").symlink_to(home / "work/corpus")
    settings = [flag for name, value in (SMALL_BERT | changes).items() for flag in ("--set", f"{name}={value}")]
    sources = [home / "framenet", "--work", work, "--start", start, "--bert", TINY_BERT, "--engine", PROGRAM]
    return cli.main(list(map(str, ["bert", *sources, "-o", work / "model.safetensors", "--threads", 1, *settings])))


@pytest.fixture(scope="session")
def adapted(home, trained, tmp_path_factory):
    work = tmp_path_factory.mktemp("bert")
    assert train_bert(home, trained, work) == 0
    return work / "model.safetensors"
