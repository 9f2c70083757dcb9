"""Writes v1-bert.safetensors, the tiny KID on the tiny BERT, into the folder that has both of those.

python tests/tiny_kid_bert.py ../tests/models
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


def pin(path):
    return {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "bytes": path.stat().st_size}


def write(models):
    kid, bert = models / "v1-target-layer-1.safetensors", models / "tiny-bert"
    config, tensors = json.loads((bert / "config.json").read_text()), load_file(kid)
    for name, (shape, numbers) in json.loads(bert.with_suffix(".json").read_text())["tensors"].items():
        tensors[name] = np.array(numbers, np.float32).reshape(shape)
    chance = np.random.default_rng(0)
    for depth in range(2):
        inputs = tensors[f"kid.layers.{depth}.forward.input.weight"].shape[1]
        for part, shape in ("weight", (inputs, config["hidden_size"])), ("bias", inputs):
            tensors[f"kid.context.{depth}.{part}"] = chance.uniform(-0.1, 0.1, shape).astype(np.float16)
    files = {name: pin(bert / name) for name in ("model.safetensors", "vocab.txt")}
    about = json.dumps({"heads": config["num_attention_heads"], "files": files})
    metadata = {**safe_open(kid, "np").metadata(), "architecture": "kid-bert", "bert": about}
    save_file(tensors, models / "v1-bert.safetensors", metadata)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
