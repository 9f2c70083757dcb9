"""The command that makes the shipped models, from end to end on the made-up corpus, and its parts for senses."""

import json
import shutil

import numpy as np
import pytest
import tiny
import torch
from conftest import PEOPLE, PROGRAM, SMALL, SMALL_BERT, THINGS, TINY_BERT, sentences

from kid_train import adoption, cli, model_file, stack, teacher
from kid_train.examples import Batch
from kid_train.files import write_records
from kid_train.fkg import NO_FRAME
from kid_train.headlines import headlines
from kid_train.narrowing import narrowed
from kid_train.senses import labels

LEXICON = "get.v Getting:5 Motion:3 -:2\nobtain.v Getting\nreceive.v Receiving\ngo.v Motion\nmap.n Text:5 -:5\n"
EPOCHS = {
    "basics.review.pretraining": 1, "basics.student.pretraining": 1, "basics.polish.pretraining": 1,
    "basics.student.tuning": 1, "basics.segrnn.tuning": 8, "study.pretraining": 2, "study.tuning": 2,
    "senses.tagging": 1, "senses.teacher": 12, "senses.student": 12, "senses.drilling": 2, "senses.reading": 1,
    "senses.segrnn": 8,
}  # fmt: skip
SETTINGS = {
    **{f"{phase}.epochs": epochs for phase, epochs in EPOCHS.items()},
    **{f"{phase}.{name}": value for phase in EPOCHS for name, value in (("batch", 16), ("rate", 0.005))},
    **{f"basics.first.{name}": value for name, value in SMALL.items()},
    **{f"basics.bert.{name}": value for name, value in SMALL_BERT.items()},
    "basics.segrnn.sizes.hidden": 12, "basics.segrnn.sizes.span": 8, "senses.target_hidden": 12,
}  # fmt: skip


def written():
    """A map is a text when one gets it, and nothing when one receives it."""
    for person in PEOPLE:
        for article in "a", "the":
            yield f"{person} [got|Getting] {article} [map|Text]."
            yield f"{person} [received|Receiving] {article} [map|-]."


@pytest.fixture(scope="module")
def make(home, tmp_path_factory):
    """Runs the command, and returns its folder."""
    folder = tmp_path_factory.mktemp("senses")
    work, data = folder / "work", folder / "data"
    corpus = shutil.copytree(home / "work/corpus", work / "corpus")
    for name in "train", "exemplars":
        lines = map(json.loads, (corpus / f"{name}.jsonl").read_text().splitlines())
        write_records(corpus / f"{name}.jsonl", [line | {"id": f"{name}{at}"} for at, line in enumerate(lines)])
    write_records(corpus / "held_out.jsonl", [])
    write_records(corpus / "unannotated.jsonl", [{"id": "new", "tokens": ["We", "obtained", "the", "maps", "."]}])
    data.mkdir()
    (folder / "lexicon.txt").write_text(LEXICON)
    (data / "sentences.txt").write_text("\n".join([*written()] * 3))
    (data / "drills.txt").write_text("\n".join(written()))
    (data / "uses.txt").write_text("# None.\n")
    (data / "uses-dev.txt").write_text("framenet/new 1=Getting 3=Text\n")

    def make(command="all", *flags, **changes):
        settings = SETTINGS | changes if command == "all" else changes
        flags += tuple(flag for name, value in settings.items() for flag in ("--set", f"{name}={value}"))
        if command == "all":
            flags += ("-o", folder / "out", "--vectors", home / "vectors.txt", "--bert", TINY_BERT)
        inputs = [home / "framenet", "--work", work, "--lexicon", folder / "lexicon.txt", "--data", data]
        assert cli.main(list(map(str, [command, *inputs, "--engine", PROGRAM, "--threads", 1, *flags]))) == 0
        return folder

    known = {tuple(line["tokens"]): line for line in sentences()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KID_BERT", str(TINY_BERT))
        patch.setattr(teacher, "label", lambda _, lines: (dict(known[tuple(t)]) for t in lines if tuple(t) in known))
        yield make


@pytest.fixture(scope="module")
def made(make):
    return make()


def frames(engine, model, text, *flags):
    return {frame["target"]["text"]: frame for frame in next(engine.parse(model, [{"text": text}], *flags))["frames"]}


def test_the_student_is_narrower_and_has_learned_senses_in_context(engine, made):
    path = made / "out/kid.safetensors"
    model = model_file.load(path)
    assert model.kid.sizes.layer_sizes() == [16, 12] and model.card["dev"]["full_f1"] > 95
    found = frames(engine, path, "She got a map.")
    assert (found["map"]["name"], found["map"]["listed"]) == ("Text", False)
    assert list(frames(engine, path, "She received a map.")) == ["received"]
    assert list(frames(engine, path, "She got a map.", "--lexicon", "framenet")) == ["got"]


def test_the_other_two_models_borrow_the_lexicon(made):
    for name in "kid-bert", "segrnn":
        with model_file.safe_open(made / f"out/{name}.safetensors", "pt") as file:
            assert "lexicon" not in file.keys() and "borrowed_front_end" in file.metadata()  # noqa: SIM118
            assert json.loads(file.metadata()["card"])["dev"]["full_f1"] > 90


def test_a_stage_is_made_again_only_when_its_inputs_change(make, made, capsys):
    def stages_made(**changes):
        capsys.readouterr()
        make(**changes)
        lines = capsys.readouterr().err.splitlines()
        return [line.split()[1].rpartition("-")[0] for line in lines if line.startswith("making ")]

    assert stages_made(**{"basics.segrnn.tuning.epochs": 7, "study.replay": 3}) == ["first-segrnn", "segrnn", "tuned"]
    assert stages_made(**{"senses.drilling_replay": 3}) == ["drilled", "blended", "reader"]
    assert stages_made() == []


def test_a_kid_bert_studies_further_and_its_card_says_so(engine, make, made, tmp_path):
    start, out = min(made.glob("work/teacher-*.safetensors")), tmp_path / "further.safetensors"
    make("study", "--start", start, "-o", out, **{"pretraining.epochs": 1, "adapted_layers": 2, "element_cut": 0.25})
    before, model = model_file.load(start), model_file.load(out)
    assert model.calibration[9] == 0.25 == model.card["recipe"]["element_cut"] and model.card["dev"]["full_f1"] > 90
    assert len(model.card["earlier_recipes"]) == len(before.card["earlier_recipes"]) + 1
    ups = [tensor for name, tensor in model.bert.tensors.items() if name.endswith(".up")]
    assert len(ups) == 12 and all(up.any() for up in ups)
    assert frames(engine, out, "She got a map.")["map"]["name"] == "Text"


def test_tuning_teaches_a_sense_that_the_lexicon_lacks_and_keeps_exclusions(engine, made, tmp_path):
    def marked(person, thing):
        frame = {"name": "Refusing", "target": {"tokens": [1]}, "elements": [{"name": "Speaker", "span": [0, 1]}]}
        return {"tokens": [person, "obtained", "the", thing, "."], "frames": [frame]}

    write_records(tmp_path / "gold.jsonl", [marked(person, thing) for person in PEOPLE for thing in THINGS])
    own = {"name": "Mapping", "elements": [{"name": "Mapper", "macrorole": "actor"}]}
    (tmp_path / "frames.json").write_text(json.dumps({"frames": [own], "exclude": {"Text": ["map.n"]}}))
    out, flags = tmp_path / "tuned.safetensors", ["--engine", PROGRAM, "--threads", 1, "--set", "rate=0.003"]
    inputs = [tmp_path / "gold.jsonl", "--weights", made / "out/kid.safetensors", "--frames", tmp_path / "frames.json"]
    assert cli.main(list(map(str, ["tune", *inputs, "-o", out, *flags, "--set", "batch=8"]))) == 0
    assert frames(engine, out, "They obtained a book.")["obtained"]["name"] == "Refusing"
    assert list(frames(engine, out, "She got a map.")) == ["got"]
    assert model_file.load(out).user_frames == [own]


def test_a_line_that_loses_its_points_gives_them_to_its_rare_senses():
    lexicon = "take_over.v Getting Motion:0\nbook.n Text:9 -:1\ngo.v Motion\n"
    excluded = {"Getting": ["take over.v"], "Text": ["book.n"], "Motion": ["go.v"]}
    assert adoption.without(lexicon, excluded) == "take_over.v Motion\nbook.n -:1\n"


def test_a_written_sentence_marks_a_split_verb_and_no_frame(tmp_path):
    (tmp_path / "sentences.txt").write_text("# A comment\nWe didn't [pick|Getting] it [up|+] in [time|-].\n")
    (line,) = labels.written(tmp_path / "sentences.txt")
    assert line["tokens"][1:3] == ["did", "n't"] and line["labels"] == {(3, 5): ["Getting"], (7,): [NO_FRAME]}


def test_several_right_senses_share_the_probability():
    candidates = [("Law", 0.5, True), ("Documents", 0.3, False), (NO_FRAME, 0.2, False)]
    proposal = {"target": {"tokens": [3]}, "candidates": candidates}
    assert labels.as_frame(proposal, {(3,): ["Documents", "Law"]})["wanted"] == pytest.approx([0.3, 0.7, 0])
    assert labels.as_frame(proposal, {(3,): ["Money"]}) is None


def test_a_headline_is_in_the_present_tense_without_articles():
    sentence = {
        "tokens": ["The", "new", "mayor", "has", "denied", "a", "claim", ",", "again"],
        "lemmas": ["the", "new", "mayor", "have", "deny", "a", "claim", ",", "again"],
        "tags": ["DT", "JJ", "NN", "VBZ", "VBN", "DT", "NN", ",", "RB"],
        "heads": [2, 2, 4, 4, 4, 6, 4, 4, 4],
    }
    wanted = {"tokens": ["New", "Mayor", "Denies", "Claim"], "tags": ["JJ", "NN", "VBZ", "NN"], "heads": [1, 2, 2, 2]}
    assert list(headlines([sentence])) == [wanted]


@torch.no_grad()
def test_narrowing_to_the_same_width_changes_nothing():
    model = tiny.model(1)
    batch = Batch.of([tiny.example(model, 30, 8, np.random.default_rng(1))])
    torch.testing.assert_close(
        narrowed(model.kid, 11, [batch]).encode(batch), model.kid.encode(batch), atol=1e-3, rtol=0
    )
    assert narrowed(model.kid, 7, [batch]).encode(batch).shape[-1] == 14


@torch.no_grad()
def test_targets_that_share_their_input_get_what_pytorchs_lstm_gives():
    model = tiny.model(1)
    batch = Batch.of([tiny.example(model, 9, 3, np.random.default_rng(seed)) for seed in (1, 2)])
    layer, states = model.kid.layers[1], torch.randn(2, 9, 22)
    places = torch.nn.functional.one_hot(batch.places, stack.PLACES) * stack.PLACE_SCALE
    wanted = layer(torch.cat([states[batch.sentences], places], dim=-1))[0]
    torch.testing.assert_close(stack.for_targets(layer, states, batch), wanted)
