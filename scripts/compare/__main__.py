"""Times the engine beside its first release, PyTorch, ONNX Runtime and spaCy, and prints Markdown.

    python scripts/compare CORPUS/test.jsonl [--model bert|segrnn]

It needs Linux, the trainer's packages, `onnx`, `onnxruntime`, spaCy with `en_core_web_sm`, and an idle machine.
docs/performance.md explains each figure.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import bert
import bundled
import segrnn
from ours import ROOT, Program, Task
from released import COMMIT

PAGE = ROOT / "docs" / "performance.md"
PLOT = ROOT / "docs" / "latency.svg"
# For each model, what measures it, and its file. Its figures follow the mark `<!-- figures: NAME -->` in PAGE.
MODELS = {
    "bundled": (bundled.figures, None),
    "bert": (bert.figures, ROOT / "weights" / "kid-bert.safetensors"),
    "segrnn": (segrnn.figures, ROOT / "weights" / "segrnn.safetensors"),
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__.splitlines()[0])
    parser.add_argument("gold", type=Path, help="gold records, from `kid-infer corpus`")
    parser.add_argument("--model", choices=MODELS, default="bundled", help="which model to measure (default: bundled)")
    parser.add_argument("--weights", type=Path, metavar="FILE", help="another file of that model, unless it is bundled")
    efforts = parser.add_mutually_exclusive_group()
    for effort, meaning in [("quick", "200 sentences, and not 1,000"), ("trial", "very few, once, to try the script")]:
        efforts.add_argument(f"--{effort}", dest="effort", action="store_const", const=effort, help=meaning)
    parser.add_argument("--released", type=Path, metavar="PROGRAM", help=f"commit {COMMIT}, built (default: build it)")
    parser.add_argument("--spacy", default="en_core_web_sm", metavar="MODEL", help="spaCy's model, or its folder")
    parser.add_argument("--profile", default="release", help="Cargo's profile (default: release)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the bundled model's latency by length, as SVG")
    parser.add_argument("--update-docs", action="store_true", help="rewrite the model's figures in docs/")
    args = parser.parse_args()
    if args.weights and args.model == "bundled":
        parser.error("--weights needs --model")
    if args.released and not args.released.is_file():
        parser.error(f"there is no program {args.released}")
    return args


def main() -> None:
    args = arguments()
    sys.path.insert(0, str(ROOT / "training"))
    figures, weights = MODELS[args.model]
    plots = list(filter(None, [args.plot, args.update_docs and PLOT]))
    with tempfile.TemporaryDirectory() as folder:
        program = Program(args.profile, Path(folder), args.weights or weights)
        text = figures(program, Task(args.gold, args.effort or "full", plots, args.released, args.spacy))
    print(text)
    if args.update_docs:
        between_marks = rf"(?s)(?<=<!-- figures: {args.model} -->\n).*?(?=<!-- end of figures -->)"
        page = re.sub(between_marks, lambda _: f"\n{text}\n\n", PAGE.read_text(encoding="utf-8"), count=1)
        PAGE.write_text(page, encoding="utf-8")


main()
