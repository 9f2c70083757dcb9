"""BERT as ONNX Runtime advises for the CPU: fused by its transformer optimiser, then quantised dynamically."""

import logging
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from ours import CACHE
from peers import Calls, onnx_session
from torch import Tensor, nn
from transformers.models.bert.modeling_bert import BertLayer, BertModel

from kid_train import model_file
from kid_train.bert.source import Source


class Exportable(nn.Module):
    """Hugging Face's layers, with attention in the plain form that the optimiser recognises."""

    def __init__(self, bert: BertModel) -> None:
        super().__init__()
        self.bert, self.heads, self.width = bert, bert.config.num_attention_heads, bert.config.hidden_size

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.bert.embeddings(ids)
        penalty, size = (1.0 - mask[:, None, None, :].float()) * -10000.0, self.width // self.heads
        for layer in self.bert.encoder.layer:
            assert isinstance(layer, BertLayer)
            own, shape = layer.attention.self, states.shape[:2]
            query, key, value = (
                part(states).view(*shape, self.heads, size) for part in (own.query, own.key, own.value)
            )
            scores = query.permute(0, 2, 1, 3) @ key.permute(0, 2, 3, 1) / size**0.5 + penalty
            attended = (scores.softmax(-1) @ value.permute(0, 2, 1, 3)).permute(0, 2, 1, 3).reshape(*shape, self.width)
            states = layer.attention.output(attended, states)
            states = layer.output(layer.intermediate(states), states)
        return states


def export(folder: Path, layers: int, path: Path) -> None:
    bert = Exportable(BertModel.from_pretrained(folder, num_hidden_layers=layers, add_pooling_layer=False)).eval()
    example, names = torch.ones(1, 8, dtype=torch.long), ["ids", "mask"]
    axes = {name: {0: "batch", 1: "pieces"} for name in names}
    logging.disable(logging.WARNING)
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as work:
        plain, fused, quantised = (f"{work}/{step}.onnx" for step in ("plain", "fused", "quantised"))
        torch.onnx.export(
            bert,
            (example, example.clone()),
            plain,
            input_names=names,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        optimize_model(plain, "bert", bert.heads, bert.width).save_model_to_file(fused)
        untyped = {"DefaultTensorType": onnx.TensorProto.FLOAT}  # Shape inference stops at fused operators.
        quantize_dynamic(fused, quantised, weight_type=QuantType.QInt8, extra_options=untyped)
        found = Counter(node.op_type for node in onnx.load(quantised).graph.node)
        assert found["QAttention"] == layers and not found["MatMul"] + found["Erf"], f"not fused or quantised: {found}"
        Path(quantised).replace(path)


def calls(weights: Path, windows: list[list[int]]) -> Calls:
    """The layers that the model file runs, on each window. Merged adapters would not change the time."""
    bert = model_file.load(weights).bert
    assert bert is not None
    layers, sha256 = len(bert.tensors["mix"]), bert.pin["files"]["model.safetensors"]["sha256"]
    path = CACHE / f"bert-{sha256[:12]}-{layers}-{onnxruntime.__version__}.onnx"
    if not path.exists():
        source = Source.pinned(bert.pin)
        export(source.folder, layers, path)
    session = onnx_session(path)
    feeds = [{"ids": np.array([ids]), "mask": np.ones((1, len(ids)), np.int64)} for ids in windows]
    return [(feed["ids"].size, partial(session.run, None, feed)) for feed in feeds]
