"""The other values that the sweep tries for the constants of kernels/tuning.cuh."""

import re

from .kit import ROOT

# New values for some constants.
Variant = dict[str, str]

VALUES = {
    "APPROXIMATE_TANH": ["true"],
    "FUSED_ROWS": ["0", "1024"],
    "PANELS_AHEAD": ["2", "8"],
    "ROWS_PER_MULTIPROCESSOR": ["256", "1024"],
    "LSTM_HELD_96": ["2"],
    "LSTM_HELD_128": ["2", "3"],
    "LSTM_HELD_192": ["2"],
    "BulkGemm": [
        "Gemm<4, 2, 4, 2, 2, 2>",
        "Gemm<4, 2, 2, 2, 2, 2>",
        "Gemm<2, 2, 4, 2, 2, 3>",
        "Gemm<4, 2, 4, 2, 4, 1>",
        "Gemm<2, 4, 8, 1, 2, 1>",
        "Gemm<2, 4, 8, 2, 2, 1>",
    ],
    "SmallGemm": [
        "Gemm<4, 1, 1, 1, 4, 1>",
        "Gemm<4, 1, 1, 2, 4, 1>",
        "Gemm<2, 1, 1, 1, 6, 1>",
        "Gemm<8, 1, 1, 1, 8, 1>",
    ],
    "BULK_ROWS": ["512", "4096"],
}


def tuning_source(variant: Variant) -> str:
    """kernels/tuning.cuh, with the variant's values."""
    source = (ROOT / "kernels/tuning.cuh").read_text("utf-8")
    for name, value in variant.items():
        source, count = re.subn(rf"^((?:constexpr \w+|using) {name} = ).*;$", rf"\g<1>{value};", source, flags=re.M)
        if count != 1:
            raise LookupError(f"kernels/tuning.cuh has no constant {name}")
    return source


def one_at_a_time() -> list[Variant]:
    """Each value that is not the present one, alone."""
    variants = ({name: value} for name, values in VALUES.items() for value in values)
    return [variant for variant in variants if tuning_source(variant) != tuning_source({})]


def all_at_once() -> Variant:
    return {name: values[-1] for name, values in VALUES.items()}


def describe(variant: Variant) -> str:
    return ", ".join(f"`{name} = {value}`" for name, value in variant.items()) or "as committed"
