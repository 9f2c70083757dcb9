"""Lets a further model take its word vectors and its front end from the bundled one, in place of a copy."""

import hashlib
from pathlib import Path

from torch import Tensor

from .files import TrainingError

# Where the bundled model is when the trainer runs from a checkout.
BUNDLED = Path(__file__).resolve().parents[2] / "weights" / "kid.safetensors"
VECTORS = ("vectors", "vectors.scales", "vectors.names")
FRONT_END = ("tagger.", "lemmas.", "targets.", "senses.", "ontology", "lexicon")

Metadata = dict[str, str]
Tensors = dict[str, Tensor]


def names(tensors: Tensors) -> Metadata:
    """What a borrower calls these vectors and this front end. Both names outlast a retraining of the lender."""
    digest = hashlib.sha256(b"".join(tensors[name].numpy().tobytes() for name in VECTORS))
    tags = sorted(tensors["tagger.tags"].numpy().tobytes().decode().split("\n")[:-1])
    return {"borrowed_vectors": digest.hexdigest(), "borrowed_front_end": " ".join(tags)}


def borrow(metadata: Metadata, tensors: Tensors, lender: Tensors) -> tuple[Metadata, Tensors]:
    """The file without what the lender has too. A model with other vectors or another tagger stays whole."""

    def shared(name: str) -> bool:
        return name in lender and tensors[name].equal(lender[name])

    if not all(shared(name) for name in tensors if name.startswith(("vectors", "tagger."))):
        return metadata, tensors
    # A table's names and its weights go or stay together.
    own = {name.partition(".")[0] for name in tensors if not (name.startswith((*VECTORS, *FRONT_END)) and shared(name))}
    kept = {key: value for key, value in metadata.items() if key != "tagger_layers"}
    return kept | names(tensors), {name: tensor for name, tensor in tensors.items() if name.partition(".")[0] in own}


def fill(metadata: Metadata, tensors: Tensors, lender: tuple[Metadata, Tensors]) -> tuple[Metadata, Tensors]:
    """The inverse of `borrow`."""
    their_metadata, theirs = lender
    if any(metadata.get(key, name) != name for key, name in names(theirs).items()):
        raise TrainingError(f"the model borrows other vectors or another front end than {BUNDLED} has")
    lent = VECTORS + FRONT_END if "borrowed_front_end" in metadata else VECTORS
    filled = {name: tensor for name, tensor in theirs.items() if name.startswith(lent)} | tensors
    return {"tagger_layers": their_metadata["tagger_layers"]} | metadata, filled
