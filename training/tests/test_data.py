import random

import pytest
import spacy

from kid_train import experiments, fitting, teacher, texts
from kid_train.distillation import with_noise
from kid_train.examples import Senses
from kid_train.files import TrainingError, write_records
from kid_train.settings import PRESETS, Recipe, changed

HELD_OUT = "The committee will publish its final report on the harbour next spring ."


def test_no_held_out_sentence_or_its_document_reaches_the_front_end(tmp_path, engine):
    files = {
        "train": ["We sailed ."], "unannotated": ["`` Hello ''"], "held_out": [HELD_OUT, "Thank you ."],
        "exemplars": [HELD_OUT.upper(), "They rowed .", "Thank you !"],
    }  # fmt: skip
    for name, lines in files.items():
        write_records(tmp_path / f"{name}.jsonl", ({"tokens": line.split()} for line in lines))
    for folder in "masc_tagged/written", "wordnet":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "masc_tagged/written/a.txt").write_text("Its_X neighbour_X\n" + HELD_OUT.replace(" ", "_X ") + "_.\n")
    (tmp_path / "masc_tagged/written/b.txt").write_text("Thank_X you_X\n\nAnother_X text_X\n")
    for name in "verb", "adj", "adv", "noun":
        (tmp_path / f"wordnet/data.{name}").write_text('01 | a gloss; "raise the anchor"' if name == "verb" else "")
    found = {" ".join(tokens) for tokens in texts.gather(engine, tmp_path, tmp_path, 100, 1)}
    assert found == {"We sailed .", '" Hello "', "They rowed .", "Another text", "Raise the anchor ."}


def test_the_teacher_sees_our_tokens_spaced_as_in_print(tmp_path):
    tokens = ['"', "I", "do", "n't", '"', ",", "he", "said", "(", "twice", ")", "."]
    printed = "".join(token + " " * space for token, space in zip(tokens, teacher.spaces(tokens), strict=True))
    assert printed == '"I don\'t", he said (twice).'
    spacy.blank("en").to_disk(tmp_path)
    assert next(teacher.label(str(tmp_path), [tokens]))["tokens"] == tokens
    with pytest.raises(TrainingError, match="no_such_pipeline"):
        teacher.load("no_such_pipeline")


def test_noise_keeps_each_word_with_its_head():
    sentence = {"tokens": ["Well", ",", "We", "left", "."], "tags": ["UH", ",", "PRP", "VBD", "."], "heads": [3] * 5}
    chance = random.Random(1)
    noisy = [with_noise(sentence, chance) for _ in range(200)]
    assert all(line["tokens"][head] == "left" for line in noisy for head in line["heads"])
    assert {" ".join(line["tokens"]) for line in noisy} >= {"well we left", "Well , We left", "Well , We left ."}


def test_a_documents_own_annotations_are_no_evidence_for_it():
    frames = [{"lu": "go.v", "name": "Motion"}]
    senses = Senses([{"document": "a", "frames": frames}], [{"frames": frames}])
    assert senses.evidence("go.v", "Motion", "a")[0] == 0 < senses.evidence("go.v", "Motion", "b")[0]


def test_few_shot_keeps_k_of_each_frame_and_never_get():
    frames = [{"lu": lu, "name": name} for lu in ("get.v", "a.v", "b.v", "c.v") for name in ("Getting", "Motion")]
    kept = [frame for line in experiments.few_shot([{"frames": frames}], 2, 1) for frame in line["frames"]]
    assert sorted(frame["name"] for frame in kept) == ["Getting"] * 2 + ["Motion"] * 3
    assert all(frame["lu"] != "get.v" for frame in kept)


def test_the_papers_rate_drops_every_thirty_epochs():
    shares = [fitting.rate_share(PRESETS["paper"].tuning, step, 1000) for step in (290, 310, 610)]
    assert shares == pytest.approx([1, 0.6, 0.36])


def test_settings_change_by_name():
    assert changed(Recipe(), "tuning.epochs", "0.5").tuning.epochs == 0.5
    for name, value in ("tuning.epoch", "1"), ("tuning", "1"), ("seed", "x"):
        with pytest.raises(TrainingError):
            changed(Recipe(), name, value)
