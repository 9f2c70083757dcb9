"""A tiny ontology and untrained models of odd sizes. As a script, it writes the engine's test models.

python training/tests/tiny.py tests/models
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch

from kid_train import model_file
from kid_train.decoding import Decoder
from kid_train.examples import Batch, Example, Target
from kid_train.fkg import Graph
from kid_train.kid import Kid
from kid_train.lemmas import Lemmas
from kid_train.settings import KidSizes, TaggerSizes
from kid_train.stack import PLACES
from kid_train.tables import UNKNOWN, Rows, Vectors
from kid_train.tagger import Tagger


def frame(name, core, other, units):
    """The first element's definition mentions the last one."""
    elements = [{"name": n, "core_type": "Core"} for n in core.split()]
    elements += [{"name": n, "core_type": "Peripheral"} for n in other.split()]
    if len(elements) > 1:
        elements[0]["mentions"] = [elements[-1]["name"]]
    units = [{"name": u, "lexemes": [{"word": w} for w in u.rpartition(".")[0].split()]} for u in units.split(", ")]
    return {"name": name, "definition": f"A made-up frame called {name}.", "elements": elements, "units": units}


ONTOLOGY = {
    "frames": [
        frame("Getting", "Recipient Theme", "Source Time", "get.v, obtain.v"),
        frame("Receiving", "Recipient Theme Donor", "Time", "receive.v, get.v"),
        frame("Motion", "Theme Goal", "Time Manner Path", "go.v, get.v, move.v"),
        frame("Refusing", "Speaker Proposal", "Time", "turn down.v, refuse.v"),
        frame("Text", "Text", "Author", "book.n, letter.n"),
        frame("Fame", "", "", "well-known.a"),
    ],
    "relations": [
        {
            "kind": "Inheritance",
            "parent": "Getting",
            "child": "Receiving",
            "mappings": [["Recipient", "Recipient"], ["Theme", "Theme"], ["Source", "Donor"]],
        },
        {"kind": "Using", "parent": "Motion", "child": "Getting", "mappings": [["Theme", "Theme"]]},
    ],
}
WORDS = "he she the a got get went go received book letter offer turned down home from .".split()  # noqa: SIM905
TAGS = [".", "DT", "IN", "NN", "PRP", "RP", "VBD"]


def model(target_layer, layers=2):
    torch.manual_seed(7 + target_layer)
    vectors = Vectors.quantise(Rows([UNKNOWN, *WORDS]), torch.randn(len(WORDS) + 1, 9).numpy())
    features = Rows([UNKNOWN, *(f"w={word}" for word in WORDS), "h=x", "h=Xx"])
    kid_features = Rows([UNKNOWN, *(f"l={word}" for word in WORDS), *(f"t={tag}" for tag in TAGS)])
    tagger = Tagger(TaggerSizes(5, 7, layers, 13, 6, 3), vectors.tensor(), len(features), len(TAGS))
    kid = Kid(KidSizes(6, 11, layers, target_layer, 14, 17), vectors.tensor(), len(kid_features), Graph(ONTOLOGY))
    with torch.no_grad():
        # At their first size, the weights make every choice a near-tie.
        for weight in (*tagger.parameters(), *kid.parameters()):
            weight *= 2.2 if weight.ndim == 2 else 1
    lemmas = Lemmas(["v got get", "v went go"], ["v receive", "v turn", "v move", "n book", "n letter"])
    card = {"name": "untrained test model"}
    return model_file.Model(
        ONTOLOGY, vectors, lemmas, tagger.eval(), features, Rows(TAGS), {"bias": 1.0}, {"get.v Getting": 0.5},
        kid.eval(), kid_features, card=card,
    )  # fmt: skip


def example(tiny, length, targets, chance):
    """A random sentence. Each target has up to three gold arguments, with gaps between them."""
    graph = tiny.kid.rgcn.graph

    def target():
        first, last = sorted(chance.integers(length, size=2).tolist())
        candidates = chance.permutation(len(graph.frames))[: chance.integers(1, 5)].tolist()
        roles = [node for node in tiny.kid.rgcn.roles[candidates[0]].tolist() if 0 <= node < graph.dummy]
        starts = range(0, length - 1, 3)[: chance.integers(4)] if roles else []
        arguments = [(start, start + int(chance.integers(2)), int(chance.choice(roles))) for start in starts]
        evidence = chance.random((len(candidates), 3), dtype=np.float32)
        places = chance.integers(PLACES, size=length, dtype=np.uint8)
        return Target(first, last, places, candidates[0], candidates, evidence, arguments)

    words, features = chance.integers(len(WORDS), size=length), chance.integers(len(WORDS), size=(length, 4))
    heads = np.array([chance.integers(max(token, 1)) for token in range(length)])
    return Example(words, features, heads, [target() for _ in range(targets)])


@torch.no_grad()
def expected(tiny):
    """Sentences as they cross the engine's seam, each with PyTorch's answers."""
    chance, decoder = np.random.default_rng(3), Decoder(tiny.kid)
    for length, targets in (1, 2), (2, 1), (7, 4), (12, 3), (41, 3):
        sentence = example(tiny, length, targets, chance)
        batch = Batch.of([sentence])
        tags, heads = (scores[0].softmax(-1).max(-1) for scores in tiny.tagger(batch.words, batch.features))
        yield {
            "tokens": list(zip(sentence.words.tolist(), sentence.features.tolist(), strict=True)),
            "heads": [None if head == token else head for token, head in enumerate(sentence.heads.tolist())],
            "tagged": list(zip(tags.indices.tolist(), heads.indices.tolist(), heads.values.tolist(), strict=True)),
            "targets": [
                {
                    "span": [target.first, target.last],
                    "places": target.places.tolist(),
                    "candidates": target.candidates,
                    "priors": (torch.from_numpy(target.evidence) @ tiny.kid.prior_mix).tolist(),
                    **vars(decision),
                }
                for target, decision in zip(sentence.targets, decoder.parse(batch), strict=True)
            ],
        }


if __name__ == "__main__":
    for target_layer, layers in (0, 2), (1, 3):
        path = Path(sys.argv[1], f"v{model_file.FORMAT_VERSION}-target-layer-{target_layer}.safetensors")
        model_file.save(model(target_layer, layers), path)
        answers = expected(model_file.load(path))
        path.with_suffix(".jsonl").write_text("".join(json.dumps(line) + "\n" for line in answers))
