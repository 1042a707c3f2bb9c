"""The README's chart. It has no background, and only colours that read on white and on black."""

from bench.peers import ONNX_RUNTIME, OPTIMISED
from bench.race import OURS

COLOURS = {
    OURS: "#e8871e",
    ONNX_RUNTIME: "#8b949e",
    OPTIMISED: "#5f6b78",
    "OpenVINO": "#4c8fd6",
    "ncnn": "#4aa37c",
}
INK = "#7b8590"
WIDTH, HEIGHT = 760, 260
TOP, BASE = 72, 234  # Of the tallest bar.
BAR, GAP = 18, 2
LETTER = 7  # About the width of one, in the legend.


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes and " "}{attributes}>{words}</text>'


def box(x: float, y: float, width: float, height: float, name: str) -> str:
    place = f'x="{x:.0f}" y="{y:.1f}" width="{width}" height="{height:.1f}"'
    return f'<rect {place} rx="2" fill="{COLOURS[name]}"/>'


def legend(names: list[str]) -> list[str]:
    parts, x = [], 0
    for name in names:
        parts += [box(x, 29, 12, 12, name), text(x + 17, 40, name)]
        x += 44 + LETTER * len(name)
    return parts


def group(model: str, speeds: dict[str, float], middle: float, scale: float) -> list[str]:
    parts = [text(middle, BASE + 18, model, 'text-anchor="middle"')]
    left = middle - (len(speeds) * (BAR + GAP) - GAP) / 2
    for index, (name, speed) in enumerate(speeds.items()):
        x, y = left + index * (BAR + GAP), BASE - speed * scale
        parts.append(box(x, y, BAR, speed * scale, name))
        if name == OURS:
            style = f'text-anchor="middle" font-weight="bold" fill="{COLOURS[OURS]}"'
            parts.append(text(x + BAR / 2, y - 6, f"{speed:.2f}x", style))
    return parts


def draw_chart(speeds: dict[str, dict[str, float]]) -> str:
    """`speeds` are by model and runtime, with ONNX Runtime's as 1."""
    title = f"Speed relative to {ONNX_RUNTIME}: one thread, batch 1, float32. Higher is faster."
    tallest = max((max(each.values()) for each in speeds.values()), default=1)
    scale = (BASE - TOP) / tallest
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        f' font-family="system-ui, sans-serif" font-size="13" fill="{INK}">',
        f"<title>{title}</title>",
        text(0, 16, title, 'font-size="14"'),
        *legend([name for name in COLOURS if any(name in each for each in speeds.values())]),
        f'<path d="M0 {BASE - scale:.1f}H{WIDTH}" stroke="{INK}" stroke-opacity=".5"'
        ' stroke-dasharray="3 4"/>',
    ]
    for index, (model, each) in enumerate(speeds.items()):
        parts += group(model, each, (index + 0.5) * WIDTH / len(speeds), scale)
    return "\n".join([*parts, "</svg>\n"])
