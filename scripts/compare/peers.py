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


def prepare(program: Program, bilstm: Record) -> dict[str, Callable[[], Timing]]:
    """For each peer, a function that times one pass over the sentences."""
    passes = {"torch bundled": torch_calls(program), "torch paper": torch_calls(program, paper=True)}

    plain, quantised = program.folder / "f32.onnx", program.folder / "int8.onnx"
    onnx.save(two_bilstm_layers(bilstm["inputs"], bilstm["hidden"]), plain)
    logging.disable(logging.WARNING)  # The quantiser advises a preprocessing step that has nothing to do here.
    quantize_dynamic(plain, quantised, weight_type=QuantType.QInt8)
    operators = Counter(node.op_type for node in onnx.load(quantised).graph.node)
    assert operators["DynamicQuantizeLSTM"] == 2, f"the LSTMs were not quantised: {operators}"
    passes["onnx f32"] = onnx_calls(plain, program.shapes, bilstm["inputs"])
    passes["onnx int8"] = onnx_calls(quantised, program.shapes, bilstm["inputs"])
    passes["onnx int8 bulk"] = onnx_calls(quantised, by_length(program.shapes), bilstm["inputs"])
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


def two_bilstm_layers(inputs: int, hidden: int) -> onnx.ModelProto:
    """From `[tokens, targets, inputs]` to `[tokens, targets, 2 hidden]`, with random weights."""
    random = np.random.default_rng(0)
    constants = [numpy_helper.from_array(np.array([0, 0, -1]), "joined")]
    nodes = []
    for layer, size in enumerate([inputs, 2 * hidden]):
        shapes = {
            f"w{layer}": (2, 4 * hidden, size),
            f"r{layer}": (2, 4 * hidden, hidden),
            f"b{layer}": (2, 8 * hidden),
        }
        for name, shape in shapes.items():
            constants.append(numpy_helper.from_array(random.uniform(-0.1, 0.1, shape).astype(np.float32), name))
        nodes += [
            helper.make_node(
                "LSTM",
                [f"x{layer}", *shapes],
                [f"y{layer}"],
                f"lstm{layer}",
                hidden_size=hidden,
                direction="bidirectional",
            ),
            helper.make_node("Transpose", [f"y{layer}"], [f"t{layer}"], perm=[0, 2, 1, 3]),
            helper.make_node("Reshape", [f"t{layer}", "joined"], [f"x{layer + 1}"]),
        ]
    first, last = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["tokens", "targets", size])
        for name, size in [("x0", inputs), ("x2", 2 * hidden)]
    )
    graph = helper.make_graph(nodes, "bilstm", [first], [last], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def onnx_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnx_calls(model: Path, shapes: Sequence[tuple[int, int]], inputs: int) -> Calls:
    session, random = onnx_session(model), np.random.default_rng(0)
    feeds = [{"x0": random.standard_normal((*shape, inputs), dtype=np.float32)} for shape in shapes]
    return [(len(feed["x0"]), partial(session.run, None, feed)) for feed in feeds]


def by_length(shapes: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """One batch for all targets of the sentences of each length, which needs no padding."""
    targets: Counter[int] = Counter()
    for tokens, count in shapes:
        targets[tokens] += count
    return list(targets.items())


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
