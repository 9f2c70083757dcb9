"""Rewrites tagged sentences as headlines, which no corpus here has enough of."""

from collections.abc import Iterator

from .files import Record

LENGTHS = range(4, 13)
ARTICLES = frozenset(["a", "an", "the"])
AUXILIARIES = frozenset(["be", "have"])


def headlines(sentences: list[Record]) -> Iterator[Record]:
    """Each sentence has `tokens`, `lemmas`, `tags` and `heads`. Only a statement about a noun makes a headline."""
    for sentence in sentences:
        tokens, tags, heads = list(sentence["tokens"]), list(sentence["tags"]), sentence["heads"]
        root = next(at for at, head in enumerate(heads) if head == at)
        subject = next((at for at in reversed(range(root)) if heads[at] == root and tags[at].startswith("NN")), None)
        if subject is None or not tags[root].startswith("VB") or sentence["lemmas"][root] in AUXILIARIES:
            continue
        auxiliaries = {at: sentence["lemmas"][at] for at in range(subject + 1, root) if heads[at] == root}
        if tags[root] == "VBD" or (tags[root] == "VBN" and list(auxiliaries.values()) == ["have"]):
            is_plural = tags[subject].endswith("S")
            tokens[root] = sentence["lemmas"][root] if is_plural else third_person(sentence["lemmas"][root])
            tags[root] = "VBP" if is_plural else "VBZ"

        # The subject's phrase, and the verb's up to the first mark.
        first = min(at for at in range(root) if subject in ancestors(heads, at))
        end = next((at for at in range(root, len(tokens)) if tokens[at] in ',.;:!?"(--'), len(tokens))
        dropped = {at for at, lemma in auxiliaries.items() if lemma in AUXILIARIES}
        kept = [at for at in range(first, end) if at not in dropped and tokens[at].lower() not in ARTICLES]
        new = {old: at for at, old in enumerate(kept)}
        if len(kept) in LENGTHS and all(heads[at] in new for at in kept):
            yield {
                "tokens": [tokens[at][0].upper() + tokens[at][1:] for at in kept],
                "tags": [tags[at] for at in kept],
                "heads": [new[heads[at]] for at in kept],
            }


def ancestors(heads: list[int], token: int) -> Iterator[int]:
    yield token
    while heads[token] != token:
        yield (token := heads[token])


def third_person(verb: str) -> str:
    if verb.endswith(("s", "x", "z", "ch", "sh", "o")):
        return verb + "es"
    return verb[:-1] + "ies" if verb.endswith("y") and verb[-2:-1] not in "aeiou" else verb + "s"
