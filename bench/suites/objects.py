"""label, despeckle, fillholes and canny beside their peers, on ordinary masks and on the worst ones."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np

import pixfuse
from bench.harness import images, resident, results, timing
from bench.harness.images import Array, Format
from bench.harness.rows import Failure, Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.peers import objects as peers
from bench.suites.cpu import device_parser, on_device

Shape = tuple[int, ...]
# The pipeline, the number of axes, the contents, and on a GPU the floor and the goal.
ROWS = (
    ("label", 2, ("blobs", "noise", "spiral", "white"), 2, 5),
    ("label", 3, ("blobs", "noise"), 4, 10),
    ("despeckle 50", 2, ("blobs", "noise"), 3, 8),
    ("fillholes", 2, ("blobs", "noise"), 3, 8),
    ("canny 40 100", 2, ("photo", "noise"), 1.5, 4),
)
CPU_FLOOR, CPU_GOAL = 1.2, 3


def _spiral(side: int) -> Array:
    """One pixel wide."""
    depths = np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.int16)
    is_set: Array = np.minimum.outer(depths, depths) % 2 == 0
    turns = np.arange(side // 2 - 1)
    is_set[turns + 1, turns] ^= True
    return is_set


def _blobs(shape: Shape) -> Array:
    """Blurred noise above one deviation, from a tile that wraps. 8192 x 8192 pixels have about 63,000."""
    tile = tuple(side // 4 for side in shape)
    noise = np.random.default_rng(1).standard_normal(tile, np.float32)
    field = importlib.import_module("scipy.ndimage").gaussian_filter(noise, 4.5, mode="wrap")
    return np.tile(field > field.std(), (4,) * len(shape))


@functools.cache
def mask(content: str, shape: Shape) -> Array:
    """Of 0 and 255. Half of the noise is set."""
    if content == "noise":
        is_set = np.random.default_rng(1).integers(0, 2, shape, np.bool_)
    else:
        is_set = (
            _blobs(shape) if content == "blobs" else _spiral(shape[0]) if content == "spiral" else np.ones(shape, bool)
        )
    return is_set.view(np.uint8) * np.uint8(255)


def _on_host(array: Any) -> Array:
    """Checking on a GPU would take longer to compile than to download."""
    found: Array = array if isinstance(array, np.ndarray) else array.get()
    return found


def measure(row: Row, image: Array, device: str, stopwatch: Stopwatch, runs: int) -> Row:
    """On the CPU the result must be the first peer's, and on a GPU the CPU's. A peer's must have as much foreground."""
    on_cpu, pipeline = device == "cpu", pixfuse.Pipeline(row.pipeline)
    layout: Any = "dhw"[-image.ndim :]
    source: Any = image if on_cpu else resident.cupy().asarray(image)
    target = pipeline(source, layout=layout, device=device)
    result = _on_host(target)
    is_right = None if on_cpu else np.array_equal(result, pipeline(image, layout=layout, device="cpu"))
    pixfuse.clear_cache()  # those calls' scratch memory
    comparison = Comparison(row, stopwatch)
    comparison.add("pixfuse", pipeline.prepare(source, out=target, layout=layout, device=device))
    for name, variants_of in (peers.ON_CPU if on_cpu else peers.ON_GPU).items():
        checked = {}
        try:
            for variant, work in variants_of(row.pipeline.split(), source).items():
                theirs = _on_host(work())
                is_right = np.array_equal(result, theirs) if is_right is None else is_right
                checked[variant] = work, 255 * abs(np.count_nonzero(theirs) - np.count_nonzero(result)) / image.size
        except (ImportError, OSError, Failure) as failure:
            timing.skip(name, failure)
        comparison.add_peer(name, checked)
    if is_right:
        return comparison.measure(runs)
    row.failure = "the result is wrong, or there is no peer to check it with"
    return row


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__, picks_rows=True)
    parser.add_argument("--shrink", type=int, choices=(1, 2, 4), default=1, help="divide each side by this")
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    stopwatch, setting = on_device(options, "OpenCV", "SciPy")

    def rows() -> Iterator[Row]:
        for pipeline, axes, contents, floor, goal in ROWS:
            shape = tuple(side // options.shrink for side in ((8192, 8192) if axes == 2 else (256, 1024, 1024)))
            floors, aim = [Target(CPU_FLOOR if on_cpu else floor)], Target(CPU_GOAL if on_cpu else goal)
            for content in contents:
                name = f"{content}, {'×'.join(map(str, shape[::-1]))}"
                # A flood from the edge dies out at once in such noise, so OpenCV has nothing to do.
                is_unfair = on_cpu and (pipeline, content) == ("fillholes", "noise")
                row = (
                    Row("objects", pipeline, name, content)
                    if is_unfair
                    else Row("objects", pipeline, name, content, floors, aim)
                )
                if options.only.search(str(row)):
                    is_mask = not pipeline.startswith("canny")
                    image = mask(content, shape) if is_mask else images.make(content, Format(shape[1], shape[0], 1))
                    yield measure(row, image, options.device, stopwatch, options.runs)

    return results.record(rows(), setting, options)
