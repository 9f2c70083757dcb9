"""The tables of the engine's lemmatizer, from WordNet and the lexicon."""

from dataclasses import dataclass
from pathlib import Path

from .engine import Engine
from .files import Record
from .tables import Rows

CLASSES = {"n": "noun", "v": "verb", "a": "adj"}


@dataclass(frozen=True)
class Lemmas:
    irregular: list[str]  # such as "v went go"
    known: list[str]  # such as "v go"


def build(engine: Engine, wordnet: Path, ontology: Record, vocabulary: Rows) -> Lemmas:
    """Only words of the vocabulary or the lexicon are listed; the engine's rules guess at the rest."""

    def rows(name: str) -> list[list[str]]:
        lines = (wordnet / name).read_text(encoding="utf-8").splitlines()
        return [line.split() for line in lines if line.partition(" ")[0].isalpha()]

    units = [unit for frame in ontology["frames"] for unit in frame["units"]]
    irregular, known = [], []
    for short, long in CLASSES.items():
        own = [unit["lexemes"] for unit in units if unit["name"].endswith(f".{short}")]
        lexicon = {lexemes[0]["word"].lower() for lexemes in own if len(lexemes) == 1}
        listed = engine.spell((row[0] for row in rows(f"index.{long}")), "keys")
        keys = {key for key in listed if key in vocabulary} | set(engine.spell(sorted(lexicon), "keys"))
        known += [f"{short} {key}" for key in sorted(keys)]
        forms = {row[0]: row[1] for row in reversed(rows(f"{long}.exc")) if row[0] in vocabulary or row[1] in lexicon}
        irregular += [f"{short} {form} {lemma}" for form, lemma in sorted(forms.items())]
    return Lemmas(irregular, known)
