"""spaCy's whole pipeline on plain text, on one thread."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

import spacy
from ours import Timing
from peers import time_pass


def prepare(model: str, texts: Sequence[str]) -> tuple[dict[str, Callable[[], Timing]], str]:
    """Functions that time one pass over the texts, one at a time and in bulk, and the versions."""
    try:
        nlp = spacy.load(model)
    except OSError:
        sys.exit(f"spaCy cannot load {model}; run `python -m spacy download en_core_web_sm`, or give --spacy a folder")
    alone = [(len(text.split()), partial(nlp, text)) for text in texts]
    together = [(1, lambda: list(nlp.pipe(texts)))]
    passes = {"spacy": partial(time_pass, alone, len(texts)), "spacy bulk": partial(time_pass, together, len(texts))}
    return dict(passes), f"spaCy {spacy.about.__version__} with {nlp.lang}_{nlp.meta['name']} {nlp.meta['version']}"
