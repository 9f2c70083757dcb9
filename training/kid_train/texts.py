"""Gathers the plain sentences that the front end's teacher labels, none of which is a dev or test sentence."""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .engine import Engine
from .files import read_records

Sentence = list[str]

LONGEST = 70
TAUGHT_LENGTHS = range(5, 51)
BOOKS = ("bryant-stories", "carroll-alice", "chesterton-brown", "chesterton-thursday")
# A sentence this long does not occur in two documents by chance.
TELLING_LETTERS = 40


def gather(engine: Engine, corpus: Path, nltk: Path, exemplars: int, seed: int) -> list[Sentence]:
    """Normalised sentences of many genres, shuffled. `nltk` is the `corpora` folder of NLTK's data."""
    chance = random.Random(seed)

    def sample(sentences: Iterable[Sentence], count: int) -> list[Sentence]:
        pool = list(sentences)
        return chance.sample(pool, min(count, len(pool)))

    def prose(paths: Iterable[Path]) -> Iterator[Sentence]:
        return engine.sentences(path.read_text(encoding="latin-1") for path in sorted(paths))

    held_out = set(map(letters, framenet(corpus, "held_out")))
    sentences = [
        *framenet(corpus, "train"),
        *framenet(corpus, "unannotated"),
        *sample(framenet(corpus, "exemplars"), exemplars),
        *(tokens for _, tokens in masc(nltk / "masc_tagged", held_out)),
        *sample(engine.sentences(wordnet_examples(nltk / "wordnet")), exemplars // 2),
        *sample(prose(path for path in nltk.glob("gutenberg/*.txt") if path.stem in BOOKS), exemplars // 6),
        *sample(prose(nltk.glob("state_union/*.txt")), exemplars // 20),
    ]
    kept = {key: tokens for tokens in sentences if len(tokens) <= LONGEST and (key := letters(tokens)) not in held_out}
    return [line["forms"] for line in engine.tagger_features(sample(kept.values(), len(kept)))]


def unlabelled(corpus: Path, nltk: Path, count: int, seed: int) -> list[Sentence]:
    """Sentences for a teacher to find frames in. Those most like FrameNet's running text come first."""
    chance = random.Random(seed)
    held_out = set(map(letters, framenet(corpus, "held_out")))
    taken, kept = held_out | set(map(letters, framenet(corpus, "train"))), list[Sentence]()
    of_masc = (tokens for _, tokens in masc(nltk / "masc_tagged", held_out))
    for source in framenet(corpus, "unannotated"), of_masc, framenet(corpus, "exemplars"):
        pool = {
            key: tokens for tokens in source if len(tokens) in TAUGHT_LENGTHS and (key := letters(tokens)) not in taken
        }
        taken |= pool.keys()
        kept += chance.sample(list(pool.values()), min(len(pool), count - len(kept)))
    return kept


def framenet(corpus: Path, name: str) -> Iterator[Sentence]:
    return (record["tokens"] for record in read_records(corpus / f"{name}.jsonl"))


def letters(tokens: Sentence) -> str:
    """What stays the same however a sentence is tokenised or punctuated."""
    return re.sub(r"[\W_]", "", "".join(tokens).lower())


def masc(folder: Path, held_out: set[str]) -> Iterator[tuple[str, Sentence]]:
    """Each sentence's file and line, and its tokens.

    MASC holds some of FrameNet's dev and test documents, under other names. Those are left out whole.
    """
    for path in sorted(folder.glob("*/*.txt")):
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
        document = [[word for token in line.split() if (word := token.rpartition("_")[0])] for line in lines]
        if not any(len(key) >= TELLING_LETTERS and key in held_out for key in map(letters, document)):
            yield from ((f"{path.stem}:{number}", tokens) for number, tokens in enumerate(document, 1) if tokens)


def wordnet_examples(folder: Path) -> Iterator[str]:
    """Short, plain sentences and commands, which the other sources lack."""
    for name in ("verb", "adj", "adv", "noun"):
        for line in (folder / f"data.{name}").read_text(encoding="utf-8").splitlines():
            for example in re.findall(r'"([^"]{12,})"', line.partition(" | ")[2]):
                is_sentence = name == "verb" or example[0].isupper()
                ending = "." if example[-1].isalnum() else ""
                yield example[0].upper() + example[1:] + ending if is_sentence else example
