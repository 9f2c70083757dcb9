"""Untrained SegRNNs of odd sizes. As a script, it writes the engine's test models, with PyTorch's answers.

python training/tests/tiny_segrnn.py tests/models target/debug/kid-infer
"""

import sys
from dataclasses import replace
from pathlib import Path

import tiny
import torch

from kid_train import model_file
from kid_train.engine import Engine
from kid_train.files import write_records
from kid_train.fkg import Graph
from kid_train.segrnn import file, pipeline
from kid_train.segrnn.examples import Names, describe, element_rows
from kid_train.segrnn.network import SegRnn
from kid_train.segrnn.peer import Peer
from kid_train.segrnn.settings import SYNTAXES, Sizes
from kid_train.tables import UNKNOWN, Rows

# Each token with its tag, its head and its label; then the targets' tokens and units.
SENTENCES = [
    ("Go/VBD/0/ROOT", [([0], "go.v")]),
    (
        "He/PRP/1/nsubj got/VBD/1/ROOT the/DT/3/det book/NN/1/dobj from/IN/1/prep home/NN/4/pobj ././1/punct",
        [([1], "get.v"), ([3], "book.n"), ([5], "well-known.a")],
    ),
    (
        "She/PRP/1/nsubj turned/VBD/1/ROOT the/DT/3/det offer/NN/1/dobj from/IN/3/prep the/DT/6/det letter/NN/4/pobj "
        "he/PRP/8/nsubj received/VBD/6/relcl from/IN/8/prep home/NN/9/pobj down/RP/1/prt ././1/punct",
        [([1, 11], "turn down.v"), ([6], "letter.n"), ([8], "receive.v"), ([3], "offer.n")],
    ),
]


def records():
    for text, targets in SENTENCES:
        tokens, tags, heads, deprels = map(list, zip(*(word.split("/") for word in text.split()), strict=True))
        labelled = {"tokens": tokens, "tags": tags, "heads": list(map(int, heads)), "deprels": deprels}
        frames = [{"name": "Fame", "lu": lu, "target": {"tokens": at}, "elements": []} for at, lu in targets]
        yield {"tokens": tokens, **pipeline.syntax(labelled), "frames": frames}


def model(syntax):
    """The model without syntax has the original's shape: one layer, at which the target enters."""
    base, layers = tiny.model(0), 1 + (syntax != "none")
    torch.manual_seed(len(syntax))
    labels = ["nsubj", "dobj", "prep", "pobj", "det", "NP", "VP", "PP", "S"]
    values = {"label": labels, "type": labels, "ancestor": labels, "out": "123", "phrase": ["true"], "head": tiny.WORDS}
    names = Names(
        Rows([*base.kid_features.names, "s2=he", "h=x"]),
        Rows([UNKNOWN, *(f"{word}.{pos}" for word in ("go", "get", "got", "book", "letter") for pos in "nv")]),
        Rows([UNKNOWN, *(f"{kind}={value}" for kind, own in values.items() for value in own)]),
        Rows([UNKNOWN, "end", *(way + label for way in "<=>" for label in labels)]),
    )
    elements = element_rows(tiny.ONTOLOGY, [{"frames": [{"name": "Getting", "elements": [{"name": "Theme"}]}]}], 1)
    sizes = Sizes(6, 11, layers, layers - 1, 7, 5, 3, 10, 9, 17, 13, 4)
    network = SegRnn(sizes, base.tagger.vectors, names, elements, Graph(tiny.ONTOLOGY), syntax)
    with torch.no_grad():
        # At their first size, the weights make every choice a near-tie, and no segment worth choosing.
        for weight in network.parameters():
            weight *= 2.2 if weight.ndim == 2 else 1
        network.span.weight *= 4
        network.role.output.bias[-1] = 0
    return replace(base, kid=None, segrnn=file.part(network)), network.eval()


def expected(engine, path):
    """Records with their targets, and the `answers` that PyTorch gives for them with the engine's features."""
    peer, gold = Peer(path), list(records())
    frames = list(peer.network.graph.frames)
    roles = {node: name for (_, name), node in peer.network.graph.elements.items()}
    described = describe(engine, path, peer.network.syntax_kind, 1, gold)
    for line, seen, batch in zip(gold, described, peer.prepare(engine, gold), strict=True):
        answers = [
            {
                "frame": frames[decision.frame],
                "probability": decision.probability,
                "elements": [[roles[role], first, last + 1, p] for first, last, role, p in decision.segments],
            }
            for decision in peer.parse(batch)
        ]
        targets = [frame["target"] | {"lu": frame["lu"]} for frame in line["frames"]]
        given = {key: line[key] for key in ("tokens", *SYNTAXES[peer.network.syntax_kind])}
        yield given | {"pos": seen["tags"], "targets": targets, "answers": answers}


if __name__ == "__main__":
    for syntax in SYNTAXES:
        path = Path(sys.argv[1], f"v{model_file.FORMAT_VERSION}-segrnn-{syntax}.safetensors")
        model_file.save(model(syntax)[0], path)
        write_records(path.with_suffix(".jsonl"), expected(Engine(sys.argv[2]), path))
