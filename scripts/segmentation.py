#!/usr/bin/env python3
"""Measure kid-infer's sentences and tokens against gold ones, by exact boundaries.

GOLD is CoNLL-U with `# newpar` and `# text` comments, as UD English EWT has, or JSON Lines with a paragraph on each
line: a list of {"text": ..., "tokens": [...]}. It may be gzipped. A paragraph's sentences are joined by spaces.
"""

import argparse
import gzip
import json
import subprocess
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

Span = tuple[int, int]
Sentence = tuple[str, list[str]]


def conllu_paragraphs(text: str) -> Iterator[list[Sentence]]:
    paragraph: list[Sentence] = []
    for line in text.split("\n"):
        if line.startswith(("# newpar", "# newdoc")) and paragraph:
            yield paragraph
            paragraph = []
        elif line.startswith("# text = "):
            paragraph.append((line.removeprefix("# text = "), []))
        elif line.split("\t")[0].isdigit():
            paragraph[-1][1].append(line.split("\t")[1])
    yield paragraph


def read_gold(path: Path) -> list[list[Sentence]]:
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    if not text.startswith("["):
        return list(conllu_paragraphs(text))
    return [[(s["text"], s["tokens"]) for s in json.loads(line)] for line in text.split("\n") if line]


def segment(program: str, texts: list[str]) -> list[list[list[str]]]:
    """For each text, the tokens of each of its sentences."""
    records = "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts))
    run = subprocess.run(
        [program, "--input-format", "jsonl"], input=records.encode(), stdout=subprocess.PIPE, check=True
    )
    found: list[list[list[str]]] = [[] for _ in texts]
    for sentence in map(json.loads, run.stdout.splitlines()):
        found[sentence["id"]].append(sentence["tokens"])
    return found


def spans(parts: list[str]) -> set[Span]:
    """Where each part starts and ends, counting no white space."""
    return set(pairwise(accumulate((len("".join(part.split())) for part in parts), initial=0)))


def report(name: str, gold: list[list[str]], found: list[list[str]]) -> None:
    right = sum(len(spans(wanted) & spans(given)) for wanted, given in zip(gold, found, strict=True))
    wanted, given = sum(map(len, gold)), sum(map(len, found))
    scores = f"precision {100 * right / given:.2f}  recall {100 * right / wanted:.2f}"
    print(f"{name:9}  F1 {200 * right / (wanted + given):.2f}  {scores}  ({wanted} gold)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of kid-infer")
    parser.add_argument("gold", type=Path)
    args = parser.parse_args()
    paragraphs = read_gold(args.gold)
    gold = [[tokens for _, tokens in paragraph] for paragraph in paragraphs]
    found = segment(args.program, [" ".join(text for text, _ in paragraph) for paragraph in paragraphs])
    report("sentences", *([["".join(tokens) for tokens in each] for each in side] for side in (gold, found)))
    report("tokens", *([[token for tokens in each for token in tokens] for each in side] for side in (gold, found)))


if __name__ == "__main__":
    main()
