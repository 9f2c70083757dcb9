"""Latency against sentence length, as SVG."""

import math

from ours import Timing

LINES = [
    ("torch paper", "PyTorch, the paper's shape", "#9a6700"),
    ("torch bundled", "PyTorch, the bundled model", "#bc4c00"),
    ("onnx int8", "ONNX Runtime int8, BiLSTM alone", "#8250df"),
    ("f32", "kid-infer f32", "#57606a"),
    ("int8", "kid-infer int8", "#0969da"),
]
WIDTH, HEIGHT = 720, 340
LEFT, RIGHT, TOP, BOTTOM = 60, 500, 20, 290
# Longer sentences are too few for a mean.
LONGEST = 60


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{words}</text>'


def plot(timings: dict[str, Timing]) -> str:
    series = {name: sorted(p for p in timings[name].by_length.items() if p[0] <= LONGEST) for name, *_ in LINES}
    logs = [math.log10(ms) for points in series.values() for _, ms in points] or [0.5]
    low, high = math.floor(min(logs)), math.ceil(max(logs))

    def x(band: int) -> float:
        return LEFT + (RIGHT - LEFT) * (band - 5) / LONGEST

    def y(ms: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(ms) - low) / (high - low)

    parts = [
        "<title>Latency against sentence length</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text((LEFT + RIGHT) / 2, BOTTOM + 40, "tokens in the sentence"),
        text(-(TOP + BOTTOM) / 2, 16, "ms a sentence (logarithmic)", more=' transform="rotate(-90)"'),
        *(text(x(band), BOTTOM + 18, f"{band - 9}-{band}") for band in range(10, LONGEST + 1, 10)),
    ]
    for tick in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{LEFT} {y(tick):.0f}H{RIGHT}" stroke="#d0d7de"/>')
        parts.append(text(LEFT - 6, y(tick) + 4, f"{tick:g}", "end"))
    label_y = 0.0
    for name, label, colour in (line for line in LINES if series[line[0]]):
        points = " ".join(f"{x(band):.0f},{y(ms):.1f}" for band, ms in series[name])
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        label_y = max(y(series[name][-1][1]) + 4, label_y + 14)
        parts.append(text(RIGHT + 6, label_y, label, "start", f' fill="{colour}"'))
    font = 'font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" {font}>'
    return "\n".join([opening, *parts, "</svg>\n"])
