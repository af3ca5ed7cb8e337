"""The README's chart: each row's speed over its best peer's, as bars on a logarithmic scale."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from xml.sax.saxutils import escape

from bench.harness import tables
from bench.harness.rows import Row

# Each has a contrast of 4:1 with white and with a dark page.
INK, WINNING, LOSING = "#727b86", "#2f7ddb", "#cf5a1d"
PANEL_WIDTH, LABEL_WIDTH, BARS_WIDTH, LINE_HEIGHT, TOP = 440, 170, 150, 18, 62


def _labels(rows: Sequence[Row]) -> list[str]:
    """Short, and with as much of the image as tells the rows apart."""
    alike = Counter((row.pipeline, row.image.split()[0]) for row in rows)

    def label(row: Row) -> str:
        words, count, kind = row.pipeline.split(), row.pipeline.count("|") + 1, row.image.split()[0]
        if alike[row.pipeline, kind] > 1:
            return f"{words[0]}, {row.image}"
        return (f"{count} fused stages" if count > 1 else " ".join(words[:2])) + f", {kind}" * (kind != "gray8")

    return [row.notes.get("label") or label(row) for row in rows]


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def _panel(title: str, rows: Sequence[Row], least: float, most: float) -> Iterator[str]:
    def x_of(speedup: float) -> float:
        return LABEL_WIDTH + BARS_WIDTH * math.log(speedup / least) / math.log(most / least)

    yield _text(8, 18, title, ' font-size="14" font-weight="bold"')
    yield _text(8, 34, "speed over the best peer's, on gray8 unless it says otherwise")
    for tick in (tick for tick in (1, 3, 10, 30, 100, 300) if tick <= most):
        length, opacity = LINE_HEIGHT * len(rows) + 4, 1 if tick == 1 else 0.25
        yield f'<path d="M{x_of(tick):.0f} {TOP - 4}v{length}" stroke="{INK}" opacity="{opacity}"/>'
        yield _text(x_of(tick), TOP - 8, f"{tick}×", ' text-anchor="middle"')
    for number, (row, label) in enumerate(zip(rows, _labels(rows), strict=True)):
        speedup, y = row.speedup() or 1, TOP + number * LINE_HEIGHT
        left, right = sorted((x_of(1), x_of(speedup)))
        colour = WINNING if speedup >= 1 else LOSING
        yield _text(LABEL_WIDTH - 8, y + 12, label, ' text-anchor="end"')
        yield f'<rect x="{left:.0f}" y="{y + 2}" width="{max(right - left, 1):.0f}" height="12" fill="{colour}"/>'
        yield _text(right + 5, y + 12, f"{tables.ratio(speedup)} {row.fastest_peer()}")


def draw(panels: Mapping[str, Sequence[Row]]) -> str:
    """An SVG with a panel under each title, all to one scale. Rows with no peer are left out."""
    with_peers = {title: [row for row in rows if row.speedup()] for title, rows in panels.items()}
    speedups = [row.speedup() or 1 for rows in with_peers.values() for row in rows]
    width, height = PANEL_WIDTH * len(with_peers), TOP + LINE_HEIGHT * max(map(len, with_peers.values())) + 6
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"',
        f' font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">',
    ]
    for number, (title, rows) in enumerate(with_peers.items()):
        panel = _panel(title, rows, min(1, *speedups), max(3, *speedups))
        lines += [f'<g transform="translate({number * PANEL_WIDTH})">', *panel, "</g>"]
    return "\n".join([*lines, "</svg>\n"])
