"""Trained model files find the right frames, and the same ones through every interface.

KID_MODELS lists the files, as PATH lists folders, and KID_ANSWERS names bindings/c/tests/abi/answers.cpp, compiled.
"""

import json
import os
import subprocess

import pytest

import kid

RECORDS = [
    {"id": "a", "text": "He received the book. Zoë sold her car to a friend."},
    {"id": "b", "tokens": ["Rebels", "attacked", "the", "town", "."], "targets": [{"tokens": [1]}]},
]
FRAMES = [
    ("Receiving", {"Recipient": "He", "Theme": "the book"}),
    ("Commerce_sell", {"Seller": "Zoë", "Goods": "her car", "Buyer": "to a friend"}),
    ("Attack", {"Assailant": "Rebels", "Victim": "the town"}),
]


@pytest.mark.parametrize("weights", os.environ["KID_MODELS"].split(os.pathsep), ids=os.path.basename)
def test_the_command_line_the_server_cpp_and_python_agree(parse, serve, tmp_path, weights):
    file = tmp_path / "records.jsonl"
    file.write_text("".join(f"{json.dumps(record)}\n" for record in RECORDS))
    flags = ["--weights", weights, "--device", "cpu"]

    wanted = parse(file, *flags)
    for sentence, frame in zip(wanted, FRAMES, strict=True):
        found = [(each["name"], {e["name"]: e["text"] for e in each["elements"]}) for each in sentence["frames"]]
        assert frame in found

    with serve(*flags, "--timeout", "120") as ask:
        assert ask("POST", "/v1/parse", json.dumps(RECORDS)) == (200, {"sentences": wanted})
    from_cpp = subprocess.check_output([os.environ["KID_ANSWERS"], "json", file, *flags])
    assert [json.loads(line) for line in from_cpp.splitlines()] == wanted
    documents = kid.Parser(weights, device="cpu").parse_many(RECORDS)
    assert [sentence.to_dict() for document in documents for sentence in document] == wanted
