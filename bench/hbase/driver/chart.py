"""Draws the C API's ratios to Phoenix as SVG: a bar for each workload and dataset."""

from html import escape

from contest import WORKLOADS
from report import Figure

COLOURS = ("#1f6fb2", "#8a8f98", "#e08a1e", "#3b9a57")
LEFT, TOP, WIDTH, BAR, GAP = 330, 44, 420, 11, 9
WIDEST = 12  # a higher ratio's bar is cut there


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 1}" fill="{colour}"/>'


def draw(figures: list[Figure]) -> str:
    ratios = {
        (f.workload, f"{f.shape}, {f.rows:,} rows"): f.ratio
        for f in figures
        if f.contestant == "sidekey" and f.ratio
    }
    colours = dict(zip(dict.fromkeys(dataset for _, dataset in ratios), COLOURS))
    parts, y = [], TOP
    for place, (dataset, colour) in enumerate(colours.items()):
        parts += [bar(20 + 190 * place, 10, BAR, colour), text(36 + 190 * place, 19, dataset)]
    for workload in WORKLOADS:
        own = {d: ratios[workload.name, d] for d in colours if (workload.name, d) in ratios}
        threads = f", {workload.threads} threads" if workload.threads > 1 else ""
        if own:
            parts.append(
                text(LEFT - 8, y + len(own) * BAR / 2 + 3, workload.title + threads, "end")
            )
        for dataset, ratio in own.items():
            width = min(ratio, WIDEST) / WIDEST * WIDTH
            parts.append(bar(LEFT, y, width, colours[dataset]))
            parts.append(text(LEFT + width + 4, y + BAR - 2, f"{int(ratio * 10) / 10}x"))
            y += BAR
        y += GAP * bool(own)
    even = LEFT + WIDTH / WIDEST
    parts.append(f'<path d="M{even} {TOP - 6}V{y}" stroke="black" stroke-dasharray="3"/>')
    parts.append(text(even, TOP - 10, "Phoenix", "middle"))
    size = f'width="{LEFT + WIDTH + 50}" height="{y + GAP}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
