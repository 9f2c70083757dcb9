"""The release's Python API."""

import dataclasses
import pickle

import pytest

import kid

TEXT = "He received the book."


@pytest.fixture(scope="module")
def parser():
    options = {"threads": 2, "frames": None, "bert": None, "only": ["Getting+"], "min_score": 0.1}
    return kid.Parser(None, device="cpu", precision="int8", **options)


def test_results_keep_their_fields(parser, assert_fields):
    document = parser.parse(TEXT)
    [sentence] = document
    [frame] = sentence.frames
    assert isinstance(document, kid.Document) and isinstance(document, list)
    assert (frame.name, frame.target.tokens, frame.elements[1].span) == ("Receiving", [1], (2, 4))
    assert (sentence.lemmas[1], sentence.pos[1], sentence.heads[1], sentence.offsets[1]) == (
        "receive",
        "VBD",
        -1,
        (3, 11),
    )
    assert "lemmas" not in sentence.to_dict()
    assert_fields("/v1/parse", {"sentences": [sentence.to_dict(syntax=True)]})
    assert_fields("/healthz", {"status": "ok", "info": parser.info})
    assert parser.info["version"] == kid.__version__


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (kid.Sentence, "id sentence offset text tokens frames lemmas pos heads offsets"),
        (kid.Frame, "name lu score target elements"),
        (kid.Target, "tokens start end text"),
        (kid.Element, "name core score span head start end text"),
    ],
)
def test_a_dataclass_is_still_made_from_its_first_fields_in_order(kind, names):
    made = kind(*names.split())
    assert dataclasses.is_dataclass(made) and all(getattr(made, name) == name for name in names.split())


def test_every_kind_of_record_is_still_taken(parser):
    given = {"id": "a7", "tokens": ["She", "got", "it"], "targets": [{"tokens": [1], "frame": "Getting"}]}
    records = [TEXT, ["He", "received", "it"], given, None, ["a", ""]]
    *good, empty, bad = parser.parse_many(records=iter(records), batch_size=2, return_errors=True)
    assert [(each.id, each.frames[0].name) for [each] in good] == [
        (1, "Receiving"),
        (2, "Receiving"),
        ("a7", "Getting"),
    ]
    assert empty == [] and isinstance(bad, ValueError)


def test_tables_keep_their_columns_and_results_draw_themselves(parser):
    document = parser.parse(record=TEXT)
    columns = "id sentence frame_index frame lu frame_score target element core element_score head element_text start"
    assert list(kid.to_pandas([document]).columns)[:15] == [*columns.split(), "end", "text"]
    assert document.to_pandas(wide=True)[["frame", "Theme"]].to_numpy().tolist() == [["Receiving", "the book"]]
    assert "Receiving" in document._repr_html_() and "Receiving" in document[0]._repr_html_()


def test_a_parser_and_its_results_pickle(parser):
    assert pickle.loads(pickle.dumps(parser)).parse(TEXT) == pickle.loads(pickle.dumps(parser.parse(TEXT)))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"weights": "no such file"}, OSError),
        ({"only": "Nonesuch"}, ValueError),
        ({"device": "cuda:999"}, RuntimeError),
    ],
)
def test_exceptions_keep_their_types(options, kind):
    with pytest.raises(kind):
        kid.Parser(**options)
