"""The release's flags, output fields and exit statuses."""

import csv
import gzip
import io
import json
import re

import pytest

TEXT = "He received the book."
GOLD = {
    "tokens": ["He", "received", "the", "book"],
    "frames": [
        {
            "name": "Receiving",
            "lu": "receive.v",
            "target": {"tokens": [1]},
            "elements": [{"name": "Recipient", "span": [0, 1]}, {"name": "Theme", "span": [2, 4]}],
        }
    ],
}
CONLLU = "1\tHe\the\tPRON\tPRP\t_\t2\tnsubj\t_\t_\n2\treceived\treceive\tVERB\tVBD\t_\t0\troot\t_\t_\n\n"
MODEL = "--weights --bert --device --precision --frames --threads"


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("", f"--text --input-format --column --id-column --keep --encoding --given --conllu-heads {MODEL}"),
        ("", "--only --min-score --format -o --output --resume --syntax -h -V --version"),
        ("inspect", "--json --weights --frames"),
        ("doctor", f"--json {MODEL}"),
        ("eval", f"--pred --ontology --by --json {MODEL}"),
        ("bench", f"--input-format --column --given --concurrency --seconds --json {MODEL}"),
        ("corpus", f"--out --format {MODEL}"),
        ("serve", f"--host --port --max-queue --max-body --timeout --syntax --only --min-score {MODEL}"),
    ],
)
def test_every_flag_is_still_offered(run, command, flags):
    offered = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", run(*command.split(), "--help"), re.M)
    assert set(flags.split()) <= {flag for pair in offered for flag in pair}


@pytest.mark.parametrize(
    "command",
    [
        "inspect",
        "inspect Receiving",
        "inspect received",
        "doctor --device cpu",
        "eval gold.jsonl --by frame --device cpu",
        "eval gold.jsonl --pred gold.jsonl",
        "bench gold.jsonl --given targets --concurrency 2 --seconds 0.1 --device cpu",
    ],
)
def test_a_command_keeps_its_json_fields(run, assert_fields, tmp_path, command):
    (tmp_path / "gold.jsonl").write_text(json.dumps(GOLD))
    assert_fields(command, json.loads(run(*command.split(), "--json")))


def test_jsonl_keeps_its_fields_and_a_bad_record_its_place(parse, assert_fields, tmp_path):
    (tmp_path / "a.csv").write_bytes(f"key,Review,stars\nZoë,{TEXT},5\n".encode("cp1252"))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b'{"key": 7, "review": 5, "stars": 1}\n'))
    flags = "--column review --id-column key --keep stars --encoding windows-1252 --syntax"
    good, bad = parse("a.csv", "b.jsonl.gz", *flags.split(), status=1)
    assert_fields("jsonl", good)
    assert (good["id"], good["file"], good["keep"], good["heads"][1]) == ("Zoë", "a.csv", {"stars": "5"}, -1)
    assert bad["id"] == 7 and "error" in bad


def test_offsets_count_code_points_and_filters_leave_sentences_out(parse):
    flags = "--only Getting+,Killing --min-score 0.5 --device cpu --precision f32 --threads 2"
    [sentence] = parse("--text", "Zoë slept. Zoë received the book.", *flags.split())
    [frame] = sentence["frames"]
    assert (sentence["sentence"], sentence["offset"], frame["name"], frame["lu"]) == (1, 11, "Receiving", "receive.v")
    assert {"tokens": [1], "start": 4, "end": 12, "text": "received"}.items() <= frame["target"].items()
    theme = {"name": "Theme", "core": True, "span": [2, 4], "head": 3, "start": 13, "end": 21, "text": "the book"}
    assert theme.items() <= frame["elements"][1].items()


@pytest.mark.parametrize(
    ("flags", "given"),
    [
        ("text", TEXT),
        ("prose", "He received\nthe book."),
        ("lines", f"{TEXT} It rained."),
        ("csv", f"text\n{TEXT}\n"),
        ("jsonl --given targets", json.dumps(GOLD)),
        ("jsonl --given frames", json.dumps(GOLD)),
        ("conllu --conllu-heads", CONLLU),
    ],
)
def test_every_input_format_is_still_read(parse, flags, given):
    [sentence] = parse("-", "--input-format", *flags.split(), given=given)
    assert sentence["frames"][0]["name"] == "Receiving"


def test_csv_keeps_exactly_its_columns(run):
    header, first, *_ = csv.reader(io.StringIO(run("--text", TEXT, "--format", "csv")))
    frame, element = "frame_index frame lu frame_score target", "element core element_score head element_text start end"
    assert header == f"id sentence {frame} {element} text".split()
    assert first[3:5] + first[6:9] == ["Receiving", "receive.v", "received", "Recipient", "true"]


def test_the_other_formats_keep_their_layout(run, parse, assert_fields):
    assert_fields("semafor", *parse("--text", TEXT, "--format", "semafor"))
    conll = run("--text", TEXT, "--format", "conll", "--only", "Receiving")
    assert conll.split("\n")[1] == "2\treceived\t_\treceive\tVBD\tVBD\t0\t_\t_\t0\t_\t_\treceive.v\tReceiving\tO"
    assert parse("--input-format", "conll", given=conll)[0]["frames"][0]["name"] == "Receiving"
    assert "Receiving" in run("--text", TEXT, "--format", "pretty")
    assert "</html>" in run("--text", TEXT, "--format", "html")


def test_a_folder_goes_to_a_file_whose_extension_chooses_the_format(run, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.md").write_text(TEXT)
    assert run("texts", "-o", "out.csv", "--resume") == ""
    assert next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))["frame"] == "Receiving"


def test_a_frames_file_keeps_its_keys(parse, tmp_path):
    elements = [{"name": "Blorper", "core": True, "maps_to": ["Abandonment.Agent"]}, {"name": "Time"}]
    frame = {"name": "Blorping", "definition": "Made up.", "related": ["Abandonment"], "elements": elements}
    frames = {"frames": [frame | {"lexical_units": ["blorp.v"]}], "lexical_units": {"Commerce_buy": ["snarfle.v"]}}
    (tmp_path / "frames.json").write_text(json.dumps(frames))
    sentences = parse("--frames", "frames.json", "--text", "They will blorp him. We will snarfle it.")
    assert {"Blorping", "Commerce_buy"} <= {frame["name"] for each in sentences for frame in each["frames"]}


@pytest.mark.parametrize("arguments", ["--no-such-flag", "missing.txt", "--text a --only Nonesuch"])
def test_a_run_that_cannot_start_exits_2(run, arguments):
    assert run(*arguments.split(), status=2) == ""
