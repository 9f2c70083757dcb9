"""Each command, from end to end through the real engine."""

import json
from pathlib import Path

import pytest
from conftest import PEOPLE, PROGRAM, THINGS

from kid_train import ablations, cli, experiments, model_file
from kid_train.files import read_records, write_records
from kid_train.peer import Peer

FRAMES = Path(__file__).parents[2] / "tests/models/v1-frames.json"


def parse(engine, model, text):
    frames = next(engine.parse(model, [{"text": text}]))["frames"]
    return {frame["name"]: {element["name"]: element["text"] for element in frame["elements"]} for frame in frames}


def test_a_trained_file_parses_plain_text_in_the_engine(engine, trained):
    assert parse(engine, trained, "She received a prize.") == {"Receiving": {"Recipient": "She", "Theme": "a prize"}}
    assert parse(engine, trained, "We got home.") == {"Motion": {"Theme": "We", "Goal": "home"}}
    card = model_file.load(trained).card
    assert card["dev"]["full_f1"] > 95 and card["agreement_with_teacher"]["heads"] > 95


def test_pytorch_and_the_engine_agree_on_real_features(engine, home, trained):
    gold, peer = list(read_records(home / "work/corpus/dev.jsonl")), Peer(trained)
    parsed = engine.parse(trained, gold, "--given", "targets", "--precision", "f32")
    for batch, sentence in zip(peer.prepare(engine, gold), parsed, strict=True):
        ((decision,), (frame,)) = peer.parse(batch), sentence["frames"]
        assert peer.model.ontology["frames"][decision.frame]["name"] == frame["name"]
        assert [[s, e + 1] for (s, e, _), _ in decision.steps[:-1]] == [
            element["span"] for element in frame["elements"]
        ]


@pytest.mark.parametrize("parts", [["fsg", "fkg"], ["names", "fkg_for_frames", *ablations.RELATIONS[1:]]])
def test_an_ablated_model_learns_and_is_scored(trained, kid_train, tmp_path, capsys, parts):
    flags = [flag for part in parts for flag in ("--without", part)]
    assert kid_train("ablate", tmp_path, "--front-end", trained, *flags) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["targets"] == 24 and scores["argument_f1"] > 80


def test_held_out_frames_come_back_through_a_frames_file(trained, kid_train, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(experiments, "choose_frames", lambda *_: {"Receiving"})
    assert kid_train("hold-out", tmp_path) == 0
    assert "Receiving" not in model_file.load(tmp_path / "model.safetensors").kid.rgcn.graph.frames
    scores = json.loads(capsys.readouterr().out)
    assert scores["targets"] > 20 and scores["framenet_names"] > 50


def snagging(person, thing):
    text = f"Hm. {person} snagged the {thing}."
    verb, prize = text.index("snagged"), text.index("the ")
    elements = [{"name": "Snagger", "start": 4, "end": verb}, {"name": "Prize", "start": prize, "end": len(text) - 1}]
    return {
        "text": text,
        "frames": [{"name": "Snagging", "target": {"start": verb, "end": verb + 7}, "elements": elements}],
    }


def test_tuning_takes_offsets_and_spans_and_keeps_the_new_frames(engine, trained, tmp_path, capsys):
    by_tokens = {"name": "Snagging", "target": {"tokens": [1]}, "elements": [{"name": "Snagger", "span": [0, 1]}]}
    cut_word, no_frame = snagging("He", "map"), snagging("He", "map")
    cut_word["frames"][0]["elements"][1]["end"] -= 1
    no_frame["frames"][0]["name"] = "Snaging"
    lines = [cut_word, no_frame, {"tokens": ["We", "nabbed"], "frames": [by_tokens | {"lu": "nab.v"}]}]
    write_records(tmp_path / "gold.jsonl", lines + [snagging(p, thing) for p in PEOPLE for thing in THINGS[1:]])
    write_records(tmp_path / "dev.jsonl", [snagging(person, THINGS[0]) for person in PEOPLE])

    out = tmp_path / "tuned.safetensors"
    arguments = ["tune", tmp_path / "gold.jsonl", "--dev", tmp_path / "dev.jsonl", "--frames", FRAMES, "-o", out]
    flags = ["--weights", trained, "--engine", PROGRAM, "--threads", "1", "--set", "rate=0.003", "--set", "batch=8"]
    assert cli.main(list(map(str, arguments + flags))) == 0
    printed = capsys.readouterr()
    assert "record 1: left out the frame 'Snagging': the element Prize, 'the ma'" in printed.err
    assert "record 2: left out the frame 'Snaging'" in printed.err
    assert json.loads(printed.out)["after"]["argument_f1"] == 100
    assert parse(engine, out, "They snagged a book.") == {"Snagging": {"Snagger": "They", "Prize": "a book"}}
    assert "Receiving" in parse(engine, out, "She received a prize.")
    assert "Snagging" in engine.output("inspect", "nab", "--weights", out, "--json")


def test_a_missing_engine_is_a_message(kid_train, trained, tmp_path, capsys):
    assert kid_train("ablate", tmp_path, "--engine", "no-such-program") == 2
    assert "--engine" in capsys.readouterr().err
