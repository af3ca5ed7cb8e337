"""From a key in `pixfuse view` to the new result on the screen, for a 24-megapixel photo on the CPU."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from bench.harness import command
from bench.harness.images import ROOT, Format, contents, make

sys.path.append(str(ROOT / "tests" / "support"))
from xvfb import HEIGHT, WIDTH, Display, until, xvfb

LIMIT_MS = 100
# The pipeline, the layout, and the keys that lead there. The step that is timed is from gaussian 3 back to gaussian 2.
ROWS = [
    ("gaussian 2", "fitted, side by side", ["0"]),
    ("gaussian 2", "fitted, under the divider", ["d"]),
    ("gaussian 2", "at 100%", ["1"]),
    ("gamma 0.4 | gaussian 2", "fitted, side by side", ["Right"]),
]


def step_ms(display: Display, key: str) -> float:
    """Until rows of the result change in the X server's own screen. Starting xdotool is counted too."""
    watched = display.pixels[HEIGHT // 2 - 8 : HEIGHT // 2 + 8, WIDTH * 5 // 8 : WIDTH * 7 // 8]
    before = np.array(watched)
    start = time.perf_counter()
    display.press(key)
    until(lambda: not np.array_equal(watched, before), pause=0.001)
    elapsed = time.perf_counter() - start
    time.sleep(0.1)
    return 1000 * elapsed


def measure(display: Display, words: list[str | Path], keys: list[str], runs: int) -> list[float]:
    with display.showing(words):
        display.press(*keys)
        time.sleep(1)
        times = []
        for _ in range(runs):
            step_ms(display, "Up")
            times.append(step_ms(display, "Down"))
        return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=11)
    runs = parser.parse_args().runs
    pixfuse = command.PIXFUSE
    content, form, missed = contents()[-1], Format(6000, 4000, 3), False
    print(f"{content}, {form}, in a window of {WIDTH}×{HEIGHT}; the limit is {LIMIT_MS} ms\n")
    print("| a step to | shown | median ms | worst ms | |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, xvfb(Path(folder)) as display:
        photo = Path(folder) / "photo.jpg"
        Image.fromarray(make(content, form)).save(photo, quality=90)
        for pipeline, shown, keys in ROWS:
            times = measure(display, [pixfuse, "view", pipeline, photo, "--device", "cpu"], keys, runs)
            median, name = statistics.median(times), pipeline.replace("|", "\\|")
            missed |= median > LIMIT_MS
            verdict = "missed" if median > LIMIT_MS else "ok"
            print(f"| `{name}` | {shown} | {median:.0f} | {max(times):.0f} | {verdict} |", flush=True)
    return int(missed)
