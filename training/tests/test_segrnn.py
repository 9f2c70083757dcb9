"""The SegRNN: its recurrences against enumeration, its gradients against autograd, and its command."""

import json
import math
import shutil

import pytest
import tiny_segrnn
import torch
from conftest import PROGRAM, sentences

from kid_train import cli, model_file, teacher
from kid_train.files import TrainingError, read_records
from kid_train.layers import bilstm
from kid_train.segrnn import file, lattice, treebank
from kid_train.segrnn.peer import Peer
from kid_train.segrnn.scorer import SegmentScores
from kid_train.segrnn.spans import Spans, span_states

# Tokens, the longest span, and each target's number of roles.
SHAPES = [(1, 3, [2]), (2, 1, [1, 0, 2]), (4, 4, [3, 1]), (6, 3, [2, 2]), (3, 2, [0])]


def problem(tokens, longest, roles):
    torch.manual_seed(tokens)
    spans, owners = Spans(tokens, longest), torch.repeat_interleave(torch.tensor(roles))
    return spans, owners, 2 * torch.randn(len(owners), len(spans), dtype=torch.float64) - 1


def segmentations(spans, rows, after=0):
    """Every set of (row, span) that share no token, each from left to right."""
    yield ()
    for span, (start, end) in enumerate(zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)):
        for row in rows if start >= after else []:
            yield from (((row, span), *rest) for rest in segmentations(spans, rows, end))


def scored(spans, owners, scores, target):
    rows, table = (owners == target).nonzero()[:, 0].tolist(), scores.tolist()
    return {each: sum(table[row][span] for row, span in each) for each in segmentations(spans, rows)}


@pytest.mark.parametrize("alpha", [None, 2.0, 0.5])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_loss_is_equation_1_over_all_segmentations(shape, alpha):
    (spans, owners, scores), golds, wanted = problem(*shape), [], []
    for target in range(len(shape[2])):
        every = scored(spans, owners, scores, target)
        gold = list(every)[len(every) // 3]

        def cost(each, gold=gold):
            return 0 if alpha is None else alpha * len({*gold} - {*each}) + len({*each} - {*gold})

        wanted.append(math.log(sum(math.exp(score + cost(each)) for each, score in every.items())) - every[gold])
        golds += gold
    gold = tuple(torch.tensor(golds, dtype=torch.long).reshape(-1, 2).T)
    assert lattice.loss(scores, owners, len(wanted), spans, gold, alpha).tolist() == pytest.approx(wanted)


@pytest.mark.parametrize("shape", SHAPES)
def test_viterbi_finds_the_best_segmentation_and_its_marginals(shape):
    spans, owners, scores = problem(*shape)
    for target, found in enumerate(lattice.viterbi(scores, owners, len(shape[2]), spans)):
        every = scored(spans, owners, scores, target)
        best, total = max(every, key=every.get), sum(map(math.exp, every.values()))
        assert [segment[:3] for segment in found] == [(spans.starts[s], spans.ends[s], row) for row, s in best]
        marginals = [sum(math.exp(score) for each, score in every.items() if own in each) / total for own in best]
        assert [segment[3] for segment in found] == pytest.approx(marginals)


def assert_same_with_gradients(ours, plain, inputs):
    direction = torch.rand_like(plain) + 0.5
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(result, inputs, direction) for result in (ours, plain)))


@pytest.mark.parametrize(("tokens", "longest"), [(1, 4), (5, 5), (7, 3)])
def test_shared_recurrences_give_what_a_bilstm_over_each_span_gives(tokens, longest):
    torch.manual_seed(1)
    layer, spans = bilstm(5, 3).double(), Spans(tokens, longest)
    h = torch.randn(2, tokens, 5, dtype=torch.float64, requires_grad=True)
    alone = [torch.cat([*layer(h[:, i:j])[1][0]], dim=-1) for i, j in zip(spans.starts, spans.ends, strict=True)]
    ours = torch.cat(span_states(layer, h, spans), dim=-1)
    assert_same_with_gradients(ours, torch.stack(alone), [h, *layer.parameters()])


def test_the_scorer_is_a_hidden_layer_over_the_span_and_the_role():
    torch.manual_seed(2)
    owners = torch.tensor([0, 0, 2, 2, 2])
    inputs = [torch.randn(*shape, dtype=torch.float64, requires_grad=True) for shape in [(7, 3, 4), (5, 4), (5, 4)]]
    spans, shifts, weights = inputs
    plain = ((spans[:, owners] + shifts).relu() * weights).sum(-1).T
    assert_same_with_gradients(SegmentScores.apply(*inputs, owners), plain, inputs)


def test_a_treebank_is_read_without_its_traces(tmp_path):
    trees = "( (S (NP-SBJ (-NONE- *))\n (VP (VB Go) (PRN (-LRB- -LRB-) (RB now)))) )\n(S (NP We) (VP went (NN home)))"
    (tmp_path / "a.mrg").write_text(trees)
    assert [(tokens, {phrase[:2] for phrase in phrases}) for tokens, phrases in treebank.read(tmp_path)] == [
        (["Go", "(", "now"], {(0, 3), (1, 3)}),
        (["We", "went", "home"], {(0, 1), (0, 3), (1, 3)}),
    ]
    for broken, cause in ("(S (NP a b)", "ends within"), ("(S a b)\n)", "line 2"):
        (tmp_path / "a.mrg").write_text(broken)
        with pytest.raises(TrainingError, match=cause):
            list(treebank.read(tmp_path))


def test_phrases_are_projected_as_in_the_penn_treebank():
    tokens, tags = "He got the book from home".split(), "PRP VBD DT NN IN NN".split()  # noqa: SIM905
    assert treebank.bracketed(tokens, tags, treebank.project(tags, [1, None, 3, 1, 3, 4])) == (
        "(ROOT (S (NP (PRP He)) (VP (VBD got) (NP (NP (DT the) (NN book)) (PP (IN from) (NP (NN home)))))))"
    )
    # The subject's dependents have a gap, so it makes no phrase.
    assert [phrase.label for phrase in treebank.project(["NN", "VBD", "RB"], [1, None, 0])] == ["S", "VP", "ADVP"]


@pytest.mark.parametrize("syntax", ["none", "dependency"])
def test_a_file_gives_back_its_network_without_the_scaffold(tmp_path, syntax):
    model, _ = tiny_segrnn.model(syntax)
    model_file.save(model, tmp_path / "model")
    assert not any("scaffold" in name for name in model_file.read(tmp_path / "model")[1])
    again = file.part(file.load(tmp_path / "model")[1])
    assert again[0] == model.segrnn[0]
    torch.testing.assert_close(again[1], model.segrnn[1], atol=0, rtol=0)


@pytest.fixture
def segrnn(home, trained, tmp_path, monkeypatch):
    """Runs the command on the made-up corpus, whose own syntax stands in for the teacher's."""
    known = {tuple(line["tokens"]): line | {"deprels": line["tags"]} for line in sentences()}
    monkeypatch.setattr(teacher, "label", lambda _, lines, deprels: (known[tuple(tokens)] for tokens in lines))
    shutil.copytree(home / "work/corpus", tmp_path / "corpus")
    shutil.copy(tmp_path / "corpus/dev.jsonl", tmp_path / "corpus/test.jsonl")

    def run(*settings, flags=()):
        small = ["sizes.hidden=12", "sizes.span=8", "tuning.batch=16", "tuning.rate=0.01", "tuning.epochs=8", *settings]
        arguments = ["segrnn", "framenet", "--work", tmp_path, "-o", tmp_path / "model", "--front-end", trained]
        arguments += ["--engine", PROGRAM, "--threads", 1, *flags, *(x for each in small for x in ("--set", each))]
        return cli.main(list(map(str, arguments)))

    return run


@pytest.mark.parametrize("setting", ["loss=log", "sizes.target_layer=0", "syntax=dependency", "syntax=constituency"])
def test_each_variant_learns_and_the_engine_agrees_with_pytorch(segrnn, engine, tmp_path, capsys, setting):
    assert segrnn(setting) == 0
    assert json.loads(capsys.readouterr().out)["argument_f1"] > 95
    gold = list(read_records(tmp_path / ("parsed" if "syntax" in setting else "") / "corpus/dev.jsonl"))
    peer = Peer(tmp_path / "model")
    parsed = engine.parse(tmp_path / "model", gold, "--given", "targets", "--precision", "f32")
    for batch, sentence in zip(peer.prepare(engine, gold), parsed, strict=True):
        spans = [[[first, last + 1] for first, last, *_ in decision.segments] for decision in peer.parse(batch)]
        assert spans == [[element["span"] for element in frame["elements"]] for frame in sentence["frames"]]


def test_the_scaffold_learns_a_treebanks_phrases(segrnn, tmp_path):
    (tmp_path / "trees").write_text("(S (NP He) (VP got (NP the book)) .)\n(S (NP We) (VP went home) .)\n" * 20)
    assert segrnn("delta=1", flags=["--treebank", tmp_path / "trees"]) == 0
    before, after = (torch.load(tmp_path / f"{phase}.pt")["network"] for phase in ("pretraining", "tuning"))
    assert not before["scaffold.output.bias"].equal(after["scaffold.output.bias"])
    assert "treebank trees" in model_file.load(tmp_path / "model").card["data"][-1]
    assert segrnn("delta=0.5", flags=["--treebank", tmp_path / "trees"]) == 2, "it resumed another recipe"


def test_wrong_settings_are_named(segrnn, tmp_path, capsys):
    for setting in "loss=hinge", "syntax=ccg", "sizes.longest_span=33":
        assert segrnn(setting) == 2 and setting.partition("=")[0].rpartition(".")[2] in capsys.readouterr().err
    (tmp_path / "trees").write_text("no trees")
    assert segrnn(flags=["--treebank", tmp_path / "trees"]) == 2 and "bracketed trees" in capsys.readouterr().err
