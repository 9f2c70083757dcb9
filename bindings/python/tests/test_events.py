import copyreg
import dataclasses
import io
import json
import pickle

import pandas as pd
import pytest

import kid

CLAIM = "Zoë's aunt said that the army did not attack the town."


def test_a_frame_says_whether_it_happened_and_in_whose_words(parser):
    [sentence] = parser.parse(CLAIM)
    [attack] = [frame for frame in sentence.frames if frame.target.text == "attack"]
    assert (attack.listed, attack.event, attack.status) == (True, True, "negated")
    assert attack.reported == kid.Reported(cue=3, speaker=kid.Speaker((0, 3), 0, 10, "Zoë's aunt"))
    assert {each.macrorole: each.text for each in attack.elements} == {"actor": "the army", "undergoer": "the town"}


@pytest.mark.parametrize("flags", [[], ["--events"]])
def test_the_events_table_is_the_command_lines(files, assert_events, flags):
    records = [json.loads(line) for line in files.records.read_text("utf-8").splitlines()]
    results = kid.Parser(device="cpu", events=bool(flags)).parse_many(records, return_errors=True)
    table = kid.events_table(each for each in results if not isinstance(each, ValueError))
    assert_events(table.columns, table.fillna("").itertuples(index=False), files.records, *flags)
    assert {"stated", "negated", "unrealised"} <= set(table["status"]) and "Zoë's aunt" in set(table["reported_by"])


def test_the_events_table_follows_a_document_that_was_filtered_and_pickled(parser):
    [sentence] = parser.parse(CLAIM)
    sentence.frames = [frame for frame in sentence.frames if frame.status == "negated" and frame.event]
    table = pickle.loads(pickle.dumps(kid.Document([sentence]))).events_table()
    assert table[["target", "actor", "target_start"]].to_numpy().tolist() == [["attack", "the army", 38]]
    assert pd.isna(table["time"][0])


def test_an_empty_events_table_has_its_columns(parser):
    assert list(parser.parse("").events_table()) == list(parser.parse(CLAIM).events_table())


@pytest.mark.parametrize(
    "change",
    [
        {"status": "true"},
        {"reported": kid.Reported(99, None)},
        {"target": kid.Target([], 0, 0, "")},
        {"elements": [kid.Element("Theme", True, 1.0, (2, 2), 2, 0, 0, "")]},
    ],
)
def test_a_frame_that_no_longer_fits_its_sentence_is_refused(parser, change):
    [sentence] = parser.parse("He received it.")
    sentence.frames = [dataclasses.replace(sentence.frames[0], **change)]
    with pytest.raises(ValueError, match="out of range"):
        kid.events_table([sentence])


def test_the_first_releases_fields_still_make_a_frame_and_unpickle():
    class FirstRelease(pickle.Pickler):
        def reducer_override(self, value):
            if not isinstance(value, kid.Frame | kid.Element):
                return NotImplemented
            first = dataclasses.fields(value)[: 5 if isinstance(value, kid.Frame) else 8]
            state = {each.name: getattr(value, each.name) for each in first}
            return copyreg.__newobj__, (type(value),), (None, state)

    element = kid.Element("Agent", True, 0.5, (0, 1), 0, 0, 2, "He")
    frame = kid.Frame("Departing", "leave.v", 0.9, kid.Target([1], 3, 7, "left"), [element])
    FirstRelease(pickled := io.BytesIO()).dump(frame)
    assert b"status" not in pickled.getvalue() and pickle.loads(pickled.getvalue()) == frame
