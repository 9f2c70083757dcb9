"""PyTorch and ONNX Runtime, each on one thread. Only their calls are timed: all inputs are made beforehand."""

import logging
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from ours import Program, Record, Timing

from kid_train.engine import Engine
from kid_train.peer import Peer

VERSIONS = f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}"
# Calls, each with its sentences' length.
Calls = Sequence[tuple[int, Callable[[], object]]]
# Batches, each with its sentences' length, and how many targets each of them has.
Batches = Sequence[tuple[int, list[int]]]


def prepare(program: Program, probe: Record) -> dict[str, Callable[[], Timing]]:
    """For each peer, a function that times one pass over the sentences."""
    passes = {"torch bundled": torch_calls(program), "torch paper": torch_calls(program, paper=True)}
    alone = [(tokens, [targets]) for tokens, targets in program.shapes]
    paper = probe["papers_bilstm"] | {"hidden": [probe["papers_bilstm"]["hidden"]] * 2, "target_layer": 0}
    for name, shape in [("onnx", paper), ("onnx own", probe["encoder"])]:
        plain, quantised = program.folder / f"{name} f32.onnx", program.folder / f"{name} int8.onnx"
        onnx.save(bilstm_layers(shape), plain)
        logging.disable(logging.WARNING)  # The quantiser advises a preprocessing step that has nothing to do here.
        quantize_dynamic(plain, quantised, weight_type=QuantType.QInt8)
        operators = Counter(node.op_type for node in onnx.load(quantised).graph.node)
        assert operators["DynamicQuantizeLSTM"] == len(shape["hidden"]), f"the LSTMs were not quantised: {operators}"
        passes[f"{name} f32"] = onnx_calls(plain, alone, shape)
        passes[f"{name} int8"] = onnx_calls(quantised, alone, shape)
        passes[f"{name} int8 bulk"] = onnx_calls(quantised, by_length(program.shapes), shape)
    return {name: partial(time_pass, calls, len(program.records)) for name, calls in passes.items()}


def torch_calls(program: Program, *, paper: bool = False) -> Calls:
    """PyTorch on the program's model and sentences."""
    torch.manual_seed(0)
    return calls_of(Peer(program.weights, paper=paper), program)


def calls_of(peer: Any, program: Program) -> Calls:
    """The same for either model's `Peer`."""
    torch.set_num_threads(1)
    batches = zip(program.shapes, peer.prepare(Engine(program.path), program.records), strict=True)
    return [(tokens, partial(peer.parse, batch)) for (tokens, _), batch in batches]


def bilstm_layers(shape: Record) -> onnx.ModelProto:
    """Layers with random weights, from `[tokens, sequences, inputs]` to `[tokens, targets, 2 hidden]`.

    Those below `target_layer` run once a sentence. The input `sentences` then says which one each target reads.
    """
    random = np.random.default_rng(0)
    constants = [numpy_helper.from_array(np.array([0, 0, -1]), "joined")]
    nodes = []
    sizes = [shape["inputs"], *(2 * hidden for hidden in shape["hidden"])]
    for layer, hidden in enumerate(shape["hidden"]):
        size, source = sizes[layer], f"x{layer}"
        if layer == shape["target_layer"] > 0:
            nodes.append(helper.make_node("Gather", [source, "sentences"], ["for_targets"], axis=1))
            source = "for_targets"
        shapes = {
            f"w{layer}": (2, 4 * hidden, size),
            f"r{layer}": (2, 4 * hidden, hidden),
            f"b{layer}": (2, 8 * hidden),
        }
        for name, own in shapes.items():
            constants.append(numpy_helper.from_array(random.uniform(-0.1, 0.1, own).astype(np.float32), name))
        nodes += [
            helper.make_node(
                "LSTM",
                [source, *shapes],
                [f"y{layer}"],
                f"lstm{layer}",
                hidden_size=hidden,
                direction="bidirectional",
            ),
            helper.make_node("Transpose", [f"y{layer}"], [f"t{layer}"], perm=[0, 2, 1, 3]),
            helper.make_node("Reshape", [f"t{layer}", "joined"], [f"x{layer + 1}"]),
        ]
    describe = helper.make_tensor_value_info
    inputs = [describe("x0", onnx.TensorProto.FLOAT, ["tokens", "sequences", sizes[0]])]
    if shape["target_layer"] > 0:
        inputs.append(describe("sentences", onnx.TensorProto.INT64, ["targets"]))
    last = describe(f"x{len(sizes) - 1}", onnx.TensorProto.FLOAT, ["tokens", "targets", sizes[-1]])
    graph = helper.make_graph(nodes, "bilstm", inputs, [last], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def onnx_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnx_calls(model: Path, batches: Batches, shape: Record) -> Calls:
    session, random = onnx_session(model), np.random.default_rng(0)

    def feed(tokens: int, targets: list[int]) -> dict[str, Any]:
        shared = shape["target_layer"] > 0
        size = (tokens, len(targets) if shared else sum(targets), shape["inputs"])
        sentences = {"sentences": np.repeat(np.arange(len(targets)), targets)} if shared else {}
        return {"x0": random.standard_normal(size, dtype=np.float32), **sentences}

    return [(tokens, partial(session.run, None, feed(tokens, targets))) for tokens, targets in batches]


def by_length(shapes: Sequence[tuple[int, int]]) -> Batches:
    """One batch for the sentences of each length, which needs no padding."""
    batches: dict[int, list[int]] = {}
    for tokens, targets in shapes:
        batches.setdefault(tokens, []).append(targets)
    return list(batches.items())


def time_pass(calls: Calls, sentences: int) -> Timing:
    for _, call in calls[:5]:
        call()
    bands: dict[int, list[float]] = {}
    for tokens, call in calls:
        start = time.perf_counter()
        call()
        bands.setdefault((tokens + 9) // 10 * 10, []).append(1000 * (time.perf_counter() - start))
    total = sum(map(sum, bands.values()))
    return Timing(total / sentences, {band: statistics.mean(times) for band, times in bands.items()})
