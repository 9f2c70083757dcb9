"""An untrained BERT of odd sizes, with Hugging Face's answers. As a script, it writes both for the engine's tests.

python training/tests/tiny_bert.py tests/models
"""

import json
import string
import sys
from pathlib import Path

import torch
from tiny import WORDS
from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, BertModel

from kid_train.bert.reader import MATRICES

LETTERS = string.ascii_lowercase.replace("q", "") + "01"
OTHERS = ["un", "##ing", "##ed", "##s", "##able", "cafe", "naive", *",'-$¿—中文", "ω", "##ω", "ᄒ", "##ᅡ", "##ᆫ"]
VOCABULARY = list(
    dict.fromkeys(["[PAD]", *OTHERS, "[UNK]", "[CLS]", "[SEP]", *WORDS, *LETTERS, *(f"##{c}" for c in LETTERS)])
)
WIDTH, LAYERS_THAT_RUN = 30, 3
ODD_TOKENS = [
    "Books", "unbookable", "getting", "CAFÉ", "nai\u0308ve", "n't", "$10.01", "¿he—she", "a中文b", "ΩΩ", "한",
    "10€", "aqua", "go-q-go", "he\u00adr\u200bs", "a\x00b\ufffd\x7fc", "go\u00a0home\tgo", "##ing",
    "😀", "a\ue000", "a" * 101,
]  # fmt: skip
# A bar starts a window. The last sentence has 27 pieces, and a window has room for 12.
SENTENCES = [
    "Go",
    "She turned down the unbookable offer .",
    "He got the letters from a café , | and she went home , getting | books from the naïve 中文 .",
]


def write(folder):
    """Writes the folder that `--bert` takes, and gives the model. It has one layer more than is run."""
    torch.manual_seed(5)
    sizes = {"hidden_size": WIDTH, "num_attention_heads": 3, "intermediate_size": 53, "max_position_embeddings": 14}
    config = BertConfig(vocab_size=len(VOCABULARY), num_hidden_layers=LAYERS_THAT_RUN + 1, **sizes)
    bert = BertModel(config, add_pooling_layer=False).eval().requires_grad_(False)
    # As they start, attention is uniform, and the norms and biases do nothing.
    for weight in bert.parameters():
        weight += 0.2 * torch.randn_like(weight)
    bert.save_pretrained(folder)
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in VOCABULARY), encoding="utf-8")
    return bert


def own_tensors(bert):
    """The `bert.*` tensors of a model file, with adapters of several ranks on some of the matrices."""
    tensors = {"mix": torch.tensor([0.2, -0.3, 1.1]), "centre": torch.randn(WIDTH), "scale": 0.5 + torch.rand(WIDTH)}
    for rank, (depth, matrix) in enumerate([(0, "value"), *((2, matrix) for matrix in MATRICES)], 1):
        layer = bert.encoder.layer[depth].get_submodule(MATRICES[matrix])
        tensors[f"adapters.{depth}.{matrix}.down"] = 0.2 * torch.randn(rank, layer.in_features)
        tensors[f"adapters.{depth}.{matrix}.up"] = 0.2 * torch.randn(layer.out_features, rank)
    return {name: tensor.round(decimals=3) for name, tensor in tensors.items()}


def merge_adapters(bert, tensors):
    for name in (name.removesuffix(".up") for name in tensors if name.endswith(".up")):
        _, depth, matrix = name.split(".")
        layer = bert.encoder.layer[int(depth)].get_submodule(MATRICES[matrix])
        layer.weight += tensors[f"{name}.up"] @ tensors[f"{name}.down"]


def contexts(bert, tensors, window):
    """Each token's context, given the pieces of each."""
    ids = [VOCABULARY.index("[CLS]"), *(piece for token in window for piece in token), VOCABULARY.index("[SEP]")]
    outputs = bert(torch.tensor([ids]), output_hidden_states=True).hidden_states[1:]
    mixed = sum(share * output[0, 1:-1] for share, output in zip(tensors["mix"], outputs, strict=False))
    means = torch.stack([own.mean(0) for own in mixed.split([len(token) for token in window])])
    return (means - tensors["centre"]) * tensors["scale"]


def numbers(tensor):
    return [round(number, 6) for number in tensor.flatten().tolist()]


def expected(bert, folder):
    tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"))
    tokens = [*ODD_TOKENS, *" ".join(SENTENCES).replace("|", "").split()]
    pieces = {token: tokenizer.encode(token, add_special_tokens=False).ids for token in tokens}
    windows = [[pieces[token] for token in window.split()] for each in SENTENCES for window in each.split("|")]
    tensors = own_tensors(bert)
    plain = torch.cat([contexts(bert, tensors, window) for window in windows])
    merge_adapters(bert, tensors)
    return {
        "pieces": pieces,
        "sentences": SENTENCES,
        "tensors": {f"bert.{name}": [tensor.shape, numbers(tensor)] for name, tensor in tensors.items()},
        "plain": numbers(plain),
        "adapted": numbers(torch.cat([contexts(bert, tensors, window) for window in windows])),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1], "tiny-bert")
    folder.with_suffix(".json").write_text(json.dumps(expected(write(folder), folder)) + "\n")
