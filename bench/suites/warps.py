"""rotate and perspective beside their peers and a copy, and deskew beside the turn that it ends with."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import pixfuse
from bench.harness import images, resident, results, timing
from bench.harness.images import Array, Format
from bench.harness.rows import Failure, Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.peers import warps as peers
from bench.suites.cpu import device_parser, on_device

FLOOR, CPU_GOAL, GPU_GOAL = Target(1.2), Target(2.5), Target(0.7, "copy")
DEGREES = 7


def turn(source: Any, target: Any) -> Array:
    """The matrix of `rotate`, which takes one centre to the other."""
    cosine, sine = math.cos(math.radians(DEGREES)), math.sin(math.radians(DEGREES))
    matrix = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    before, after = ((np.array(image.shape[1::-1]) - 1) / 2 for image in (source, target))
    matrix[:2, 2] = after - matrix[:2, :2] @ before
    return matrix


def keystone(side: int) -> Array:
    """That of a page seen a little from below and from one side."""
    return np.array([[1.1, 0.08, -0.03 * side], [0.02, 1.2, -0.02 * side], [0.04 / side, 0.15 / side, 1]])


def measure(row: Row, image: Array, device: str, stopwatch: Stopwatch, runs: int) -> Row:
    """On a GPU the result must be the CPU's. A peer's must be near it on average, since edges are treated apart."""
    on_cpu, is_turn = device == "cpu", row.pipeline.startswith("rotate")
    entries = "; ".join(" ".join(map(repr, line)) for line in keystone(image.shape[0]).tolist())
    pipeline = pixfuse.Pipeline(row.pipeline if is_turn else f"perspective [{entries}]")
    arrays: Any = np if on_cpu else resident.cupy()
    source = arrays.asarray(image)
    target = pipeline(source, device=device)
    if not on_cpu and not (target == arrays.asarray(pipeline(image, device="cpu"))).all():
        row.failure = "the result is not the CPU's"
        return row
    comparison = Comparison(row, stopwatch)
    comparison.add("pixfuse", pipeline.prepare(source, out=target, device=device))
    halves = arrays.zeros((2, (source.size + target.size) // 512 * 256), np.uint8)
    comparison.add("copy", lambda: arrays.copyto(halves[0], halves[1]))
    matrix = turn(source, target) if is_turn else keystone(image.shape[0])
    for name, variants_of in (peers.ON_CPU if on_cpu else peers.ON_GPU).items():
        theirs, checked = arrays.zeros_like(target), {}
        try:
            for key, work in variants_of(matrix, source, theirs).items():
                work()
                checked[key] = work, float(abs(theirs[::16].astype(np.int16) - target[::16]).mean())
        except (ImportError, OSError, Failure) as failure:
            timing.skip(name, failure)
        comparison.add_peer(name, checked)
    return comparison.measure(runs)


def measure_deskew(form: Format, device: str, stopwatch: Stopwatch, runs: int) -> Row:
    """On a page whose lines are bands of noise."""
    row = Row("warps", "deskew", str(form), "lines")
    lines = images.noise(form)
    lines[np.arange(form.height) % 50 >= 22] = 240
    turning = pixfuse.Pipeline(f"rotate {DEGREES} size=same fill=240")
    page = (np if device == "cpu" else resident.cupy()).asarray(turning(lines, device="cpu"))
    target, comparison = page.copy(), Comparison(row, stopwatch)
    comparison.add("pixfuse", pixfuse.Pipeline("deskew").prepare(page, out=target, device=device))
    if (target[1026:1046, 500:-500] != 240).any():
        row.failure = "the lines are not level"
        return row
    comparison.add("rotate", turning.prepare(page, out=target, device=device))
    return comparison.measure(runs)


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__)
    parser.add_argument("--side", type=int, default=8192, help="of the square images")
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    stopwatch, setting = on_device(options, "OpenCV")

    def rows() -> Iterator[Row]:
        for channels in (1, 3):
            form = Format(options.side, options.side, channels)
            image = images.noise(form)
            for pipeline in (f"rotate {DEGREES}", "perspective"):
                row = Row("warps", pipeline, str(form), "noise", [FLOOR], CPU_GOAL if on_cpu else GPU_GOAL)
                yield measure(row, image, options.device, stopwatch, options.runs)
            yield measure_deskew(Format(2480, 3508, channels), options.device, stopwatch, options.runs)

    return results.record(rows(), setting, options)
