"""Whole recipes on cuda:0 as a share of a copy, and their first call with no kernel in the cache."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np

import pixfuse
from bench.harness import command, images, resident, results, timing
from bench.harness.images import Format
from bench.harness.rows import Limit, Row, Target
from bench.suites.gpu import STOPWATCH

GRAY, FLOATS = Format(13003, 12001), Format(8003, 6001, dtype="float32")
RGB, RGBA, GRAY16 = Format(8003, 6001, 3), Format(8003, 6001, 4, has_alpha=True), Format(9003, 7001, dtype="uint16")
FLATTENED_SCAN = "gray | div (close 31) scale=255 | sauvola 31"
# With the floor and the goal, in percent of a copy's speed.
RECIPES = (
    ("open 3", GRAY, 65, 85),
    ("unsharp 2", GRAY, 50, 75),
    ("unsharp 2", RGB, 50, 75),
    ("sub (gaussian 1) (gaussian 3) offset=128", GRAY, 35, 60),
    ("median 3 | gaussian 1 | sobel", GRAY, 30, 55),
    ("sauvola 31", GRAY, 30, 50),
    ("sauvola 31", FLOATS, 15, 30),
    ("gaussian 25", GRAY, 18, 35),
    ("gaussian 2", RGBA, 35, 60),
    ("resize 5000x4000", GRAY, 45, 70),
    ("resize 2000x1500", RGB, 45, 70),
    (FLATTENED_SCAN, RGB, 20, 35),
    ("median 5 | tophat 101 shape=disk | stretch | convert u8", GRAY16, 6, 12),
    ("linear | fit 400x400 | srgb | convert u8 | unsharp 0.7", RGB, 35, 70),
)
# The device is open before the clock starts.
FIRST_CALL = """
import sys, time, numpy, pixfuse
page = numpy.random.default_rng(1).integers(0, 256, (1000, 750, 3), numpy.uint8)
pixfuse.Pipeline("invert")(page, device="cuda")
start = time.perf_counter()
pixfuse.Pipeline(sys.argv[1])(page, device="cuda")
print(1e3 * (time.perf_counter() - start))
"""


def first_call(pipeline: str) -> Row:
    """Once, in a new process, without pixfuse's cache or the driver's."""
    row = Row("first call", pipeline, str(Format(750, 1000, 3)), floors=[Limit(1200, "ms")], goal=Limit(600, "ms"))
    done = subprocess.run(
        [sys.executable, "-c", FIRST_CALL, pipeline],
        env=os.environ | {"PIXFUSE_CACHE": "", "CUDA_CACHE_DISABLE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        row.failure = done.stderr.strip().rpartition("\n")[2] or f"it ended with status {done.returncode}"
    else:
        row.ms["pixfuse"] = float(done.stdout)
    return row


def measure(row: Row, form: Format, runs: int) -> Row:
    """The whole result must be the CPU's."""
    image = np.atleast_3d(images.make("noise", form))
    ours = resident.Resident(row.pipeline, resident.upload(image), form.alpha)
    expected = pixfuse.Pipeline(row.pipeline)(image, layout="hwc", out_layout="hwc", alpha=form.alpha, device="cpu")
    if not np.array_equal(ours.target.get(), expected):
        row.failure = "the GPU gave another result than the CPU"
    row.ms = timing.medians({"pixfuse": ours.run, "copy": ours.copier()}, runs, STOPWATCH)
    return row


def all_rows(runs: int) -> Iterator[Row]:
    """The recipes, and then the first calls."""
    for pipeline, form, floor, goal in RECIPES:
        row = Row("recipes", pipeline, str(form), floors=[Target(floor / 100, "copy")], goal=Target(goal / 100, "copy"))
        yield measure(row, form, runs)
    yield from map(first_call, (FLATTENED_SCAN, "document"))


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    options = results.parser(__doc__, fewest_runs=3).parse_args()
    if "cuda:0" not in command.devices():
        timing.skip("the recipes", "there is no CUDA device")
        return 0
    return results.record(all_rows(options.runs), command.setting("cuda:0"), options)
