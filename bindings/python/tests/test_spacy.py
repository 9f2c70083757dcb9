import inspect
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import kid

TEXTS = [
    "  Zoë 😀 received the book.\n\nPolice said that the army did not attack the well-known town.",
    "",
    "She gave up and sold her car.",
]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("kid", config={"device": "cpu", "threads": 1})
    return nlp


def described(part):
    return [
        (
            (each.name, each.lu, each.listed, each.score, each.event, each.status, each.target.text),
            each.reported and (each.reported.cue.text, each.reported.speaker and each.reported.speaker.text),
            [(role.name, role.core, role.score, role.macrorole, role.span.text) for role in each.elements],
        )
        for each in part._.frames
    ]


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True, text=True).stdout


def test_a_doc_has_the_parsers_answer(nlp, parser):
    text = TEXTS[0].replace("well-known", "old")
    wanted = [
        (
            (each.name, each.lu, each.listed, each.score, each.event, each.status, each.target.text),
            each.reported and (sentence.tokens[each.reported.cue], each.reported.speaker.text),
            [(role.name, role.core, role.score, role.macrorole, role.text) for role in each.elements],
        )
        for sentence in parser.parse(text)
        for each in sentence.frames
    ]
    assert described(nlp(text)) == wanted
    assert ("said", "Police") in [reported for _, reported, _ in wanted]


def test_spans_are_whole_tokens_of_the_doc_even_after_it_is_retokenized(nlp):
    doc = nlp(Doc(nlp.vocab, words=["He", "received", "the", "book."]))
    frame = doc._.frames[0]
    assert (frame.name, frame.target, frame.target_tokens) == ("Receiving", doc[1:2], [doc[1]])
    assert [(each.span, each.head) for each in frame.elements] == [(doc[0:1], doc[0]), (doc[2:4], doc[3])]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    assert doc._.frames[0].elements[1].span == doc[2:3]


def test_a_span_has_the_frames_of_its_targets(nlp):
    doc = nlp("He received the book. She sold her car.")
    first, second = described(doc[:5]), described(doc[5:])
    assert first and second and first + second == described(doc)
    assert [frame.name for frame in doc[1:2]._.frames] == ["Receiving"] and doc[1:1]._.frames == []


def test_docs_may_be_cut_and_joined(nlp):
    first, second = nlp("He received the book."), nlp("She sold her car.")
    joined = Doc.from_docs([first, second])
    assert described(joined) == described(first) + described(second)
    assert described(joined[5:].as_doc(copy_user_data=True)) == described(second)
    cut = first[1:].as_doc(copy_user_data=True)
    assert [each.span.text for each in cut._.frames[0].elements] == ["the book"]


def test_pipe_parses_in_batches_and_gives_the_same_answers(nlp, monkeypatch):
    wanted, engine, sizes = [described(nlp(text)) for text in TEXTS], nlp.get_pipe("kid").parser._engine, []

    class Counting:
        def parse(self, records):
            sizes.append(len(records))
            return engine.parse(records)

    monkeypatch.setattr(nlp.get_pipe("kid").parser, "_engine", Counting())
    assert [described(doc) for doc in nlp.pipe(TEXTS, batch_size=2)] == wanted
    assert sizes == [2, 1]


def test_docs_survive_bytes_and_other_processes(nlp):
    docs = list(nlp.pipe(TEXTS))
    wanted = [described(doc) for doc in docs]
    assert wanted[0] and [described(Doc(nlp.vocab).from_bytes(doc.to_bytes())) for doc in docs] == wanted
    stored = DocBin().from_bytes(DocBin(store_user_data=True, docs=docs).to_bytes())
    assert [described(doc) for doc in stored.get_docs(nlp.vocab)] == wanted
    assert [described(doc) for doc in nlp.pipe(TEXTS, n_process=2, batch_size=1)] == wanted


def test_a_saved_pipeline_keeps_its_options_and_replaces_an_earlier_parse(nlp, tmp_path):
    choosy = spacy.blank("en")
    choosy.add_pipe("kid", config={"device": "cpu", "only": ["Commerce_sell"], "min_element_score": 0.5})
    choosy.to_disk(tmp_path)
    doc = spacy.load(tmp_path)(nlp("He received the book. She sold her car."))
    assert [frame.name for frame in doc._.frames] == ["Commerce_sell"]


def test_the_config_takes_each_of_the_parsers_options(nlp):
    def defaults(function):
        return {name: each.default for name, each in inspect.signature(function).parameters.items()}

    assert defaults(kid.Parser).items() <= defaults(kid.spacy.make_component).items()
    with pytest.raises(ValueError, match="wordnet"):
        spacy.blank("en").add_pipe("kid", config={"lexicon": "wordnet"})


def test_spacy_is_optional_and_anothers_extension_is_left_alone():
    script = """
import sys, kid, kid.compat
assert "spacy" not in sys.modules
import spacy
spacy.tokens.Doc.set_extension("frames", default="theirs")
nlp = spacy.blank("en")
try:
    nlp.add_pipe("kid")
except ValueError as error:
    print(nlp("Go.")._.frames, error)
"""
    assert run_python(script).startswith("theirs something else")


def test_the_examples_in_the_docs_run_without_importing_kid(examples):
    assert "Attack negated" in run_python(examples("spacy.md"))
