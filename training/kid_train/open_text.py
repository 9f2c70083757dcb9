"""Openly licensed sentences of many genres. Each has an address, so that labels can point at it without quoting it."""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from . import texts
from .files import Record, read_records

LENGTHS = range(4, 41)
# Penn Treebank tokens, as far as text that has none needs them here. An address counts these tokens, so they must not
# change with the engine's tokenizer.
TOKEN = re.compile(
    r"\w+(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\d+(?:[.,:/]\d+)+|\w+(?:-\w+)*|\.\.+|--+|\S", re.IGNORECASE
)
SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.?!]) +(?=[A-Z])")

Located = Iterator[tuple[str, list[str]]]


def sources(corpus: Path, nltk: Path, withheld: Iterable[list[str]] = ()) -> dict[str, list[Record]]:
    """Each source's sentences, as `id` and `tokens`. None is there twice, withheld, or in FrameNet's dev or test."""
    held_out = set(map(texts.letters, texts.framenet(corpus, "held_out")))
    seen = held_out | set(map(texts.letters, withheld))

    def new(source: str, sentences: Located) -> Iterator[Record]:
        for address, tokens in sentences:
            if len(tokens) in LENGTHS and (key := texts.letters(tokens)) not in seen:
                seen.add(key)
                yield {"id": f"{source}/{address}", "tokens": tokens}

    readers = {
        "framenet": framenet(corpus / "train.jsonl", corpus / "unannotated.jsonl"),
        "masc": texts.masc(nltk / "masc_tagged", held_out),
        "reviews": reviews(nltk.glob("product_reviews_[12]/*.txt")),
        "semcor": semcor(nltk.glob("semcor/*/tagfiles/*.xml")),
        "speeches": speeches(nltk.glob("state_union/*.txt")),
        "wordnet": wordnet(nltk / "wordnet2021"),
        "exemplars": framenet(corpus / "exemplars.jsonl"),
    }
    return {source: list(new(source, sentences)) for source, sentences in readers.items()}


def sample(pools: dict[str, list[Record]], counts: dict[str, int], seed: int) -> list[Record]:
    """Up to so many sentences of each source. A larger count only adds to a smaller one's."""
    chosen = []
    for source, count in counts.items():
        chosen += random.Random(seed).sample(pools[source], len(pools[source]))[:count]
    return chosen


def framenet(*splits: Path) -> Located:
    return ((line["id"], line["tokens"]) for split in splits for line in read_records(split))


def reviews(paths: Iterable[Path]) -> Located:
    """A sentence follows `##`, after its labels of opinion."""
    for path in sorted(path for path in paths if path.stem != "README"):
        for number, line in enumerate(path.read_text(encoding="latin-1").splitlines(), 1):
            yield f"{path.stem.replace(' ', '_')}:{number}", TOKEN.findall(line.partition("##")[2])


def semcor(paths: Iterable[Path]) -> Located:
    """SemCor joins the words of a name or an idiom with underscores."""
    for path in sorted(paths):
        for sentence in ElementTree.parse(path).iter("s"):
            words = [word for token in sentence for word in (token.text or "").split("_") if word]
            yield f"{path.stem}:{sentence.get('snum')}", words


def speeches(paths: Iterable[Path]) -> Located:
    """Those since 1975. A line is a paragraph."""
    for path in sorted(path for path in paths if path.stem >= "1975"):
        for number, line in enumerate(path.read_text(encoding="latin-1").splitlines(), 1):
            for index, sentence in enumerate(SENTENCE_END.split(line)):
                yield f"{path.stem}:{number}.{index}", TOKEN.findall(sentence)


def wordnet(folder: Path) -> Located:
    examples = texts.wordnet_examples(folder) if folder.is_dir() else ()
    return ((str(number), TOKEN.findall(example)) for number, example in enumerate(examples))
