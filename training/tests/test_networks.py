import dataclasses
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch

from kid_train import fitting, kid_training, model_file, objective
from kid_train.decoding import Decoder
from kid_train.examples import Batch, arguments
from kid_train.files import TrainingError, read_records
from kid_train.fkg import Graph
from kid_train.settings import Phase

PHASE = Phase(epochs=3, batch=4, rate=0.01, dropout=0.2, open_frame_weight=0)


def examples(model, count=12):
    chance = np.random.default_rng(5)
    return [tiny.example(model, 6 + at % 2, 2, chance) for at in range(count)]


def test_the_closed_form_of_the_fsg_is_a_gcn_over_the_star():
    kid = tiny.model(1).kid
    messages = torch.randn(5, 14)
    snapshots = kid.snapshots(messages[:1], messages[None, 1:])[0]
    for size in range(1, 6):
        adjacency = torch.eye(size)
        adjacency[0, :] = adjacency[:, 0] = 1
        scale = adjacency.sum(1).rsqrt()
        nodes = torch.relu((scale[:, None] * adjacency * scale) @ messages[:size] + kid.fsg.bias)
        torch.testing.assert_close(snapshots[size - 1], nodes.max(0).values)


@pytest.mark.parametrize("target_layer", [0, 1])
def test_the_loss_is_the_decoders_own_log_probability(target_layer):
    """Training takes all steps at once and decoding one at a time, so each checks the other."""
    model, checked = tiny.model(target_layer), 0
    dummy = model.kid.rgcn.graph.dummy
    for example in examples(model, 20):
        for target, decision in zip(example.targets, Decoder(model.kid).parse(Batch.of([example])), strict=True):
            taken = [(tuple(labels), chances) for labels, chances in decision.steps if labels[2] != dummy]
            # The last step has no gold span, so only its role counts.
            stop = [chances[2] for labels, chances in decision.steps if labels[2] == dummy]
            expected = -np.log([decision.probability, *(p for _, chances in taken for p in chances), *stop]).sum()
            gold = dataclasses.replace(target, frame=decision.frame, arguments=[labels for labels, _ in taken])
            batch = Batch.of([dataclasses.replace(example, targets=[gold])])
            assert objective.loss(model.kid, batch, PHASE).item() == pytest.approx(expected, abs=1e-3)
            checked += len(taken)
    assert checked > 5


def test_arguments_run_left_to_right_without_overlap():
    graph = Graph(tiny.ONTOLOGY)
    spans = [("Goal", [4, 6]), ("Time", [0, 1]), ("Theme", [0, 3]), ("Path", [5, 8])]
    frame = {"name": "Motion", "elements": [{"name": name, "span": span} for name, span in spans]}
    assert arguments(frame, graph) == [
        (0, 2, graph.elements["Motion", "Theme"]),
        (4, 5, graph.elements["Motion", "Goal"]),
    ]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def train(checkpoint):
        model = tiny.model(1)
        kid_training.fit(model.kid, lambda _: examples(model), PHASE, 1, checkpoint)
        return model.kid.state_dict()

    unbroken, loss, calls = train(tmp_path / "a.pt"), objective.loss, iter(range(9))

    def failing(*given):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return loss(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(objective, "loss", failing)
        train(tmp_path / "b.pt")
    assert torch.load(tmp_path / "b.pt")["done"] == 4
    torch.testing.assert_close(train(tmp_path / "b.pt"), unbroken, rtol=0, atol=0)
    with pytest.raises(TrainingError, match="another recipe"):
        kid_training.fit(tiny.model(1).kid, lambda _: [], PHASE, 2, tmp_path / "b.pt")


@pytest.mark.parametrize("target_layer", [0, 1])
def test_a_saved_model_computes_what_the_trained_one_did(tmp_path, target_layer):
    model = tiny.model(target_layer)
    model_file.save(model, tmp_path / "model.safetensors")
    loaded, batch = model_file.load(tmp_path / "model.safetensors"), Batch.of(examples(model, 1))
    nodes = torch.arange(model.kid.rgcn.graph.dummy + 1)
    for run in (
        lambda m: m.kid.encode(batch),
        lambda m: m.kid.rgcn(nodes),
        lambda m: m.tagger(batch.words, batch.features),
    ):
        torch.testing.assert_close(run(loaded), run(model), atol=0.01, rtol=0.01)
    assert (loaded.senses, loaded.targets, loaded.lemmas) == (model.senses, model.targets, model.lemmas)


@pytest.mark.parametrize("target_layer", [0, 1])
def test_the_engines_test_models_hold_pytorchs_answers(target_layer):
    path = Path(__file__).parents[2] / f"tests/models/v1-target-layer-{target_layer}.safetensors"
    for fresh, stored in zip(
        tiny.expected(model_file.load(path)), read_records(path.with_suffix(".jsonl")), strict=True
    ):
        for a, b in zip(fresh["targets"], stored["targets"], strict=True):
            assert a["frame"] == b["frame"]
            np.testing.assert_allclose(a["steps"], b["steps"], atol=1e-4)
