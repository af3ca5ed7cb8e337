"""Stages on an i16 scene with a tenth of its samples missing, beside the same stages with none."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import pixfuse
from bench.harness import resident, results
from bench.harness.images import Array
from bench.harness.rows import Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.suites.cpu import device_parser, on_device

SIDE, NODATA, NONE_MISSING = 10980, -32768, "none missing"
PIPELINES = ("gaussian 2", "box 9", "resize 50%", "resize 25% filter=area", "resize 50% filter=linear", "median 3")
MOST_TIMES, GOAL_TIMES = 2.5, 1.3


def scenes(side: int) -> tuple[Array, Array]:
    """Noise, and the same with scattered missing samples, which leaves hardly a window without one."""
    random = np.random.default_rng(1)
    whole = random.integers(0, 3000, (side, side), np.int16)
    return whole, np.where(random.integers(0, 10, whole.shape, np.uint8) == 0, np.int16(NODATA), whole)


def measure(row: Row, images: tuple[Any, Any], device: str, stopwatch: Stopwatch, runs: int) -> Row:
    """The top of the result must be what the CPU makes of the top of the scene."""
    comparison = Comparison(row, stopwatch)
    plain, masked = pixfuse.Pipeline(row.pipeline), pixfuse.Pipeline(f"nodata {NODATA} | {row.pipeline}")
    target = plain(images[0], device=device)
    comparison.add(NONE_MISSING, plain.prepare(images[0], out=target, device=device))
    work = masked.prepare(images[1], out=target, device=device)
    comparison.add("pixfuse", work)
    work()
    found, top = (part if device == "cpu" else part.get() for part in (target[:8], images[1][:128]))
    if not np.array_equal(found, np.ma.getdata(masked(top, device="cpu"))[:8]):
        row.failure = "the result is wrong"
        return row
    return comparison.measure(runs)


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__, picks_rows=True)
    parser.add_argument("--shrink", type=int, choices=(1, 3, 5), default=1, help="divide each side by this")
    options = parser.parse_args()
    on_cpu, side = options.device == "cpu", SIDE // options.shrink
    stopwatch, setting = on_device(options)
    whole, holed = (scene if on_cpu else resident.cupy().asarray(scene) for scene in scenes(side))

    def rows() -> Iterator[Row]:
        floors, goal = [Target(1 / MOST_TIMES, NONE_MISSING)], Target(1 / GOAL_TIMES, NONE_MISSING)
        for pipeline in PIPELINES:
            row = Row("missing data", pipeline, f"i16 {side}×{side}, a tenth missing", floors=floors, goal=goal)
            if options.only.search(str(row)):
                yield measure(row, (whole, holed), options.device, stopwatch, options.runs)

    return results.record(rows(), setting, options)
