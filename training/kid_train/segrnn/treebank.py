"""Phrases: read from a bracketed treebank, or projected from a dependency tree."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..files import TrainingError

ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
TRACE = "-NONE-"
# A bracket around one word holds its part of speech, unless it has one of these labels, as in `(NP He)`.
PHRASE = re.compile(r"((WH)?(NP|PP|ADJP|ADVP)|VP|QP|PRT|NML|INTJ|FRAG|S|SBAR)([-=].*)?")
LABELS = {"NN": "NP", "PR": "NP", "CD": "NP", "WP": "NP", "EX": "NP", "$": "NP", "JJ": "ADJP", "RB": "ADVP", "IN": "PP"}


class Phrase(NamedTuple):
    start: int
    end: int
    label: str


def read(path: Path) -> Iterator[tuple[list[str], list[Phrase]]]:
    """The tokens and the phrases of each tree in a file, or in a folder's files. Traces are dropped."""
    for file in sorted(inner for inner in path.rglob("*") if inner.is_file()) if path.is_dir() else [path]:
        tokens: list[str] = []
        phrases: list[Phrase] = []
        opened: list[tuple[int, str]] = []
        text = file.read_text(encoding="utf-8", errors="replace")
        # A tagged word, or an opening bracket with its label, or a closing one, or a word without a tag.
        for found in re.finditer(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|\(\s*([^\s()]*)|(\))|([^\s()]+)", text):
            tag, word, label, closing, bare = found.groups()
            if label is not None:
                opened.append((len(tokens), label))
            elif closing and not opened:
                line = text.count("\n", 0, found.start()) + 1
                raise TrainingError(f"{file}, line {line}: a bracket closes that never opened")
            elif closing:
                start, label = opened.pop()
                phrases += [Phrase(start, len(tokens), label)] if start < len(tokens) else []
                if not opened and tokens:
                    yield tokens, phrases
                    tokens, phrases = [], []
            elif opened and tag != TRACE:
                phrases += [Phrase(len(tokens), len(tokens) + 1, tag)] if PHRASE.fullmatch(tag or "") else []
                tokens.append(ESCAPES.get(word or bare, word or bare))
        if opened:
            raise TrainingError(f"{file} ends within a tree")


def project(tags: Sequence[str], heads: Sequence[int | None]) -> list[Phrase]:
    """A phrase for each word with all that depends on it, where that has no gap. Outer phrases come first.

    As in the Penn Treebank, a verb and what follows it make a VP, and a noun and what precedes it an inner NP.
    """
    first, last, sizes = list(range(len(heads))), list(range(len(heads))), [1] * len(heads)
    for token, head in enumerate(heads):
        while head is not None:
            first[head], last[head], sizes[head] = min(first[head], token), max(last[head], token), sizes[head] + 1
            head = heads[head]

    phrases = []
    for token, (tag, head) in enumerate(zip(tags, heads, strict=True)):
        start, end, label = first[token], last[token] + 1, LABELS.get(tag[:2], "X")
        if end - start != sizes[token]:
            continue
        if tag.startswith(("VB", "MD")):
            if end - start > 1 or head is None or head < token:
                phrases += [Phrase(start, end, "S")] * (start < token) + [Phrase(token, end, "VP")]
        elif end - start > 1:
            phrases.append(Phrase(start, end, label))
            phrases += [Phrase(start, token + 1, label)] * (label == "NP" and token + 1 < end)
        elif label in ("NP", "ADJP", "ADVP") and (head is None or head < token or not tags[head].startswith("NN")):
            phrases.append(Phrase(start, end, label))
    return sorted(phrases, key=lambda phrase: (phrase.start, -phrase.end))


def bracketed(tokens: Sequence[str], tags: Sequence[str], phrases: Sequence[Phrase]) -> str:
    """The tree as a record's `tree`. Outer phrases must come first."""

    def escaped(word: str) -> str:
        return re.sub(r"\s", "_", word).replace("(", "-LRB-").replace(")", "-RRB-")

    leaves = [f"({escaped(tag)} {escaped(token)})" for token, tag in zip(tokens, tags, strict=True)]
    for start, end, label in reversed(phrases):
        leaves[start] = f"({label} {leaves[start]}"
        leaves[end - 1] += ")"
    return f"(ROOT {' '.join(leaves)})"
