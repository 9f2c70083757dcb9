import itertools
import json
import pickle
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pytest

import kid

TEXT = "Zoë 😀 received the book. She sold it to a café."


def as_records(results, **how):
    records = []
    for result in results:
        records += [{"error": str(result)}] if isinstance(result, ValueError) else [s.to_dict(**how) for s in result]
    return records


def shared_answer(files, parser, command_line, *flags):
    """The JSON for the test records, which must be the same from the parser and from the command line."""
    records = [json.loads(line) for line in files.records.read_text("utf-8").splitlines()]
    wanted = command_line(files.records, "--syntax", *flags)
    wanted = json.dumps([{"error": line["error"]} if "error" in line else line for line in wanted])
    assert json.dumps(as_records(parser.parse_many(records, batch_size=4, return_errors=True), syntax=True)) == wanted
    return wanted


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"precision": "f32", "min_score": 0.3, "threads": 3}, ["--precision", "f32", "--min-score", "0.3"]),
        ({"only": ["Getting+", "Ghosting"]}, ["--only", "Getting+,Ghosting"]),
        (
            {"lexicon": "framenet", "events": True, "min_score": 0.2, "min_element_score": 0.9},
            ["--lexicon", "framenet", "--events", "--min-score", "0.2", "--min-element-score", "0.9"],
        ),
    ],
)
def test_records_give_the_command_lines_answer(files, command_line, options, flags):
    parser = kid.Parser(device="cpu", frames=files.frames, **options)
    answer = shared_answer(files, parser, command_line, "--frames", files.frames, *flags)
    assert "Ghosting" in answer or "min_score" in options


@pytest.mark.parametrize("model", ["bert", "segrnn-none", "segrnn-dependency", "segrnn-constituency"])
def test_the_other_architectures_give_the_command_lines_answer(files, command_line, model):
    weights = files.root / f"tests/models/v1-{model}.safetensors"
    parser = pickle.loads(pickle.dumps(kid.Parser(weights, device="cpu", bert=files.bert)))
    assert '"elements"' in shared_answer(files, parser, command_line, "--weights", weights, "--bert", files.bert)


def test_the_lexicon_may_be_chosen_and_is_pickled(files, command_line):
    def answer(lexicon):
        parser = pickle.loads(pickle.dumps(kid.Parser(files.extended_model, device="cpu", lexicon=lexicon)))
        return shared_answer(files, parser, command_line, "--weights", files.extended_model, "--lexicon", lexicon)

    assert "surge.v" in answer("extended") and "surge.v" not in answer("framenet")


def test_text_gives_the_command_lines_answer(parser, command_line):
    assert as_records([parser.parse(TEXT)]) == command_line("--text", TEXT)
    assert parser.info["version"] == kid.__version__


@pytest.mark.parametrize("text", [TEXT, "Half \ud83d an emoji \udc00. He received it."])
def test_offsets_slice_the_string(parser, text):
    sentences = parser.parse(text)
    assert text[sentences[-1].offset :] == sentences[-1].text
    for sentence in sentences:
        assert [sentence.text[start:end] for start, end in sentence.offsets] == sentence.tokens
        for part in (part for frame in sentence.frames for part in [frame.target, *frame.elements]):
            assert sentence.text[part.start : part.end] == part.text


def test_tokens_may_come_in_any_container(parser):
    tokens = ["He", "received", "New York"]
    wanted = parser.parse({"tokens": tokens})
    assert wanted[0].tokens == tokens
    for container in (list, tuple, iter, np.array, pd.Series):
        assert parser.parse(container(tokens)) == wanted
    [given] = parser.parse({"tokens": tokens, "targets": [{"tokens": [np.int64(2)]}, {"tokens": range(2)}]})
    assert [frame.target.tokens for frame in given.frames] == [[2], [0, 1]]


def test_an_id_may_be_any_object_and_other_keys_are_ignored(parser):
    key = uuid.uuid4()
    [sentence] = parser.parse({"ID": key, "Text": "Go.", "when": pd.Timestamp(0), 3: [float("nan")]})
    assert sentence.id is key


def test_missing_values_keep_their_place(parser):
    documents = list(parser.parse_many(["Go.", None, float("nan"), pd.NA, " ", {"text": pd.NA}, "Stop."]))
    assert [[sentence.text for sentence in each] for each in documents] == [["Go."], [], [], [], [], [""], ["Stop."]]
    assert documents[-1][0].id == 7


def test_parse_many_reads_only_a_batch_ahead(parser):
    numbers = itertools.count()
    documents = parser.parse_many((f"Number {n}." for n in numbers), batch_size=3)
    assert next(numbers) == 0
    assert [next(documents)[0].text for _ in range(4)] == [f"Number {n}." for n in (1, 2, 3, 4)]
    assert next(numbers) == 7


def test_a_bad_record_raises_after_those_before_it(parser):
    documents = parser.parse_many(["Go.", ["a", ""]])
    assert next(documents)[0].text == "Go."
    with pytest.raises(ValueError, match="record 2: token 1 is empty"):
        next(documents)


@pytest.mark.parametrize(
    ("record", "fault"),
    [(5, "must be a string"), (b"Go.", "bytes"), ({"body": "Go."}, "body"), (["a"] * 1025, "limit"), ({"a"}, "string")],
)
def test_a_bad_record_is_a_value_error(parser, record, fault):
    with pytest.raises(ValueError, match=fault):
        parser.parse(record)


@pytest.mark.parametrize("one", ["Go.", {"text": "Go."}, pd.DataFrame({"text": ["Go."]})])
def test_parse_many_refuses_what_would_iterate_wrongly(parser, one):
    with pytest.raises(TypeError, match="many records"):
        parser.parse_many(one)


@pytest.mark.parametrize(
    ("options", "kind", "fault"),
    [
        ({"weights": "no such file"}, FileNotFoundError, "no such file"),
        ({"weights": __file__}, ValueError, "cannot use the model"),
        ({"frames": __file__}, ValueError, "line 1"),
        ({"device": "tpu"}, ValueError, "tpu"),
        ({"device": "cuda:999"}, RuntimeError, "."),
        ({"only": "Motion,Geting"}, ValueError, "Getting"),
        ({"threads": -1}, ValueError, "threads"),
        ({"min_score": 2}, ValueError, "score"),
        ({"min_element_score": -1}, ValueError, "element score"),
        ({"lexicon": "wordnet"}, ValueError, "extended or framenet"),
        ({"min_score": "high"}, TypeError, "min_score"),
    ],
)
def test_bad_options_raise_ordinary_exceptions(files, options, kind, fault):
    with pytest.raises(kind, match=fault):
        kid.Parser(**{"weights": files.small_model, **options})


def test_the_wheels_command_is_the_program(files, command_line):
    def run(*arguments):
        return subprocess.run([files.installed_command, "--device", "cpu", *arguments], capture_output=True)

    done = run(files.records)
    assert (done.returncode, done.stdout.decode()) == (1, command_line(files.records, read=str))
    assert (run("--text", "Go.").returncode, run("--no-such-flag").returncode) == (0, 2)


def test_the_examples_in_the_docs_run(examples, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text(examples("python.md"), "utf-8")
    assert b"Receiving" in subprocess.run([sys.executable, script], stdout=subprocess.PIPE, check=True).stdout
