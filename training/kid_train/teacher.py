"""Has a spaCy pipeline label our own tokens with tags and heads. The labels are a model's, not people's."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tqdm import tqdm

from .files import Record, TrainingError

if TYPE_CHECKING:
    from spacy.language import Language

# spaCy's tokenizer would have told its networks what these pieces stand for.
NORMS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "ca": "can", "wo": "will"}
CLINGS_LEFT = frozenset([*".,;:!?%)]}-/'", "...", "n't", "'s", "'m", "'re", "'ve", "'ll", "'d"])
CLINGS_RIGHT = frozenset("([{$#-/£€")


def spaces(tokens: list[str]) -> list[bool]:
    """Whether a space would follow each token in print, which the teacher takes as a feature."""
    after = [token not in CLINGS_RIGHT for token in tokens]
    quoting = False
    for at, token in enumerate(tokens):
        if token == '"':
            quoting = not quoting and at < len(tokens) - 1
            after[at] = not quoting
        if at > 0 and (token.lower() in CLINGS_LEFT or (token == '"' and not quoting)):
            after[at - 1] = False
    return [*after[:-1], False]


def load(pipeline: str) -> "Language":
    """A spaCy pipeline, by name or folder, without the parts that we have no use for."""
    import spacy  # It takes seconds to import, and only two stages need it.

    try:
        return spacy.load(pipeline, exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])
    except OSError as error:
        raise TrainingError(f"cannot load the spaCy pipeline {pipeline}; install it, or name its folder") from error


def label(pipeline: str, sentences: Iterable[list[str]], *, deprels: bool = False) -> Iterator[Record]:
    """Each sentence's `tokens`, `tags` and `heads`, and its `deprels` if asked. The root is its own head."""
    from spacy.tokens import Doc

    nlp = load(pipeline)

    def document(tokens: list[str]) -> Doc:
        doc = Doc(nlp.vocab, words=tokens, spaces=spaces(tokens), sent_starts=[at == 0 for at in range(len(tokens))])
        for token in doc:
            token.norm_ = NORMS.get(token.lower_, token.norm_)
        return doc

    for doc in nlp.pipe(map(document, tqdm(sentences, desc="teacher", unit="sentence")), batch_size=128):
        line = {"tokens": [t.text for t in doc], "tags": [t.tag_ for t in doc], "heads": [t.head.i for t in doc]}
        yield line | {"deprels": [t.dep_ for t in doc]} if deprels else line
