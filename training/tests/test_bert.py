"""KID (BERT) on a tiny random BERT, from the trainer to the engine."""

import json
from dataclasses import replace

import pytest
import torch
from conftest import PROGRAM, TINY_BERT, train_bert

from kid_train import borrowing, cli, model_file
from kid_train.bert.cache import Contexts
from kid_train.bert.encoders import written
from kid_train.files import TrainingError, read_records, write_records
from kid_train.peer import Peer


def assert_the_engine_reads_what_pytorch_does(engine, home, path, work):
    """The last sentence needs several windows."""
    gold, peer = list(read_records(home / "work/corpus/dev.jsonl"))[:3], Peer(path)
    gold[-1]["tokens"] = gold[-1]["tokens"] * 12
    examples = [batch.examples[0] for batch in peer.prepare(engine, gold)]
    assert len(examples[-1].windows) > 1
    for example in Contexts.of(engine, path, peer.model.bert, work).attach(gold, examples):
        expected = peer.reader([replace(example, context=None)])[0]
        assert (torch.from_numpy(example.context) - expected).norm() < 0.1 * expected.norm()


def test_adapters_learn_and_the_engine_merges_them(engine, home, adapted, tmp_path, monkeypatch):
    monkeypatch.setenv("KID_BERT", str(TINY_BERT))
    model = model_file.load(adapted)
    assert model.card["dev"]["full_f1"] > 95 and model.kid.context[1].weight.any()
    ups = {name: tensor for name, tensor in model.bert.tensors.items() if name.endswith(".up")}
    assert len(ups) == 6 and all(name.startswith("adapters.1.") and up.any() for name, up in ups.items())
    assert_the_engine_reads_what_pytorch_does(engine, home, adapted, tmp_path)


def test_full_fine_tuning_writes_a_bert_of_its_own(engine, home, trained, tmp_path, monkeypatch):
    assert train_bert(home, trained, tmp_path, tuned_layers=2, rank=0, replay=0) == 0
    path, folder = tmp_path / "model.safetensors", tmp_path / "model.bert"
    monkeypatch.setenv("KID_BERT", str(folder))
    assert set(model_file.load(path).bert.tensors) == {"mix", "centre", "scale"}
    assert_the_engine_reads_what_pytorch_does(engine, home, path, tmp_path / "check")
    with pytest.raises(TrainingError):
        replace(engine, bert=TINY_BERT).output("--text", "He got it.", "--weights", path)


def test_more_layers_than_bert_has_are_refused(home, trained, tmp_path, capsys):
    assert train_bert(home, trained, tmp_path, layers=99) == 2
    assert "layers" in capsys.readouterr().err


def test_a_student_learns_from_a_teachers_labels(home, trained, adapted, kid_train, tmp_path, monkeypatch):
    monkeypatch.setenv("KID_BERT", str(TINY_BERT))
    corpus, secret = home / "work/corpus", ["We", "received", "the", "very", "secret", "letter", "."]
    plain = [["She", "received", "the", word, "letter", "."] for word in ("old", "new", "long")]
    write_records(corpus / "unannotated.jsonl", ({"tokens": tokens} for tokens in [*plain, secret]))
    write_records(corpus / "held_out.jsonl", [{"tokens": secret}])
    (tmp_path / "corpus").symlink_to(corpus)
    flags = ["--work", tmp_path, "--start", trained, "--taught-by", adapted, "--set", "taught_sentences=4"]
    assert kid_train("train", tmp_path / "student.safetensors", *flags) == 0
    taught = list(read_records(next(tmp_path.glob("taught-frames-*.jsonl"))))
    assert sorted(line["tokens"] for line in taught[:3]) == sorted(plain) and taught[0]["frames"]
    assert secret not in [line["tokens"] for line in taught]
    assert model_file.load(tmp_path / "student.safetensors").card["dev"]["full_f1"] > 95


def test_a_users_tuning_keeps_bert(home, adapted, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("KID_BERT", str(TINY_BERT))
    dev, out = home / "work/corpus/dev.jsonl", tmp_path / "tuned.safetensors"
    arguments = ["tune", dev, "--dev", dev, "--weights", adapted, "-o", out, "--engine", PROGRAM, "--set", "epochs=1"]
    assert cli.main(list(map(str, arguments))) == 0
    assert json.loads(capsys.readouterr().out)["after"]["full_f1"] > 95
    assert model_file.load(out).bert.tensors.keys() == model_file.load(adapted).bert.tensors.keys()


def test_a_file_borrows_only_what_the_lender_has_too(trained, adapted):
    lender, (metadata, tensors) = model_file.read(trained), model_file.read(adapted)
    borrowed = borrowing.borrow(metadata, tensors, lender[1])
    assert {name.partition(".")[0] for name in borrowed[1]} == {"kid", "bert", "senses"}
    filled = borrowing.fill(*borrowed, lender)[1]
    assert filled.keys() == tensors.keys() and all(filled[name].equal(tensors[name]) for name in tensors)

    stranger = lender[1] | {"vectors": -lender[1]["vectors"]}
    assert borrowing.borrow(metadata, tensors, stranger) == (metadata, tensors)
    with pytest.raises(TrainingError, match="other vectors"):
        borrowing.fill(*borrowed, (lender[0], stranger))


@pytest.mark.parametrize("flags, layers", [(["--layers", 1, 2], 1), (["--definitions", TINY_BERT], 4)])
def test_a_probe_learns_over_an_encoders_layers(trained, kid_train, tmp_path, capsys, flags, layers):
    assert kid_train("probe", tmp_path, "--front-end", trained, "--encoder", TINY_BERT, *flags) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["argument_f1"] > 80 and len(scores["mix"]) == layers


def test_an_encoder_reads_a_sentence_as_it_is_printed():
    assert written(["``", "We", "do", "n't", "''", "."]) == ('"We don\'t".', [1, 3, 6, 9, 10, 11])
