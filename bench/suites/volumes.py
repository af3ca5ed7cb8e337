"""The stages of three dimensions on u16, beside SciPy and NumPy on the CPU or CuPy on a GPU."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import pixfuse
from bench.harness import resident, results
from bench.harness.rows import Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.suites.cpu import device_parser, on_device

SHAPE = (256, 1024, 1024)
# The peer's call, from its array module, its ndimage, the volume and the result.
Peer = Callable[[Any, Any, Any, Any], object]
Aims = tuple[float, float]


def _ball(xp: Any, radius: int) -> Any:
    squares = xp.arange(-radius, radius + 1) ** 2
    return squares[:, None, None] + squares[:, None] + squares <= radius**2


def _gaussian(_: Any, ndimage: Any, volume: Any, out: Any) -> object:
    return ndimage.gaussian_filter(volume, 2, mode="mirror", truncate=3, output=out)


def _median(_: Any, ndimage: Any, volume: Any, out: Any) -> object:
    return ndimage.median_filter(volume, 3, mode="mirror", output=out)


def _box_maximum(_: Any, ndimage: Any, volume: Any, out: Any) -> object:
    return ndimage.maximum_filter(volume, 7, mode="mirror", output=out)


def _ball_maximum(xp: Any, ndimage: Any, volume: Any, out: Any) -> object:
    return ndimage.maximum_filter(volume, footprint=_ball(xp, 2), mode="mirror", output=out)


# The floor and the goal on a GPU, and on the CPU.
ROWS: tuple[tuple[str, Peer, tuple[Aims, Aims] | None], ...] = (
    ("gaussian 2x2x2", _gaussian, ((12, 30), (8, 20))),
    ("median 3x3x3", _median, ((15, 40), (30, 100))),
    ("dilate 7x7x7", _box_maximum, ((8, 18), (10, 30))),
    ("dilate 5x5x5 shape=disk", _ball_maximum, None),
    ("project max", lambda _, __, volume, out: volume.max(0, out=out), ((1.5, 2.5), (1, 2))),
)
# A peer that rounds its volume down after each axis is so many levels off.
PEER_LEVELS = 3


def measure(row: Row, peer: Peer, volume: Any, stopwatch: Stopwatch, runs: int) -> Row:
    """The result must be the peer's."""
    on_cpu = isinstance(volume, np.ndarray)
    xp = np if on_cpu else resident.cupy()
    ndimage = importlib.import_module("scipy.ndimage" if on_cpu else "cupyx.scipy.ndimage")
    pipeline, device = pixfuse.Pipeline(row.pipeline), "cpu" if on_cpu else "cuda"
    ours = pipeline(volume, layout="dhw", device=device)
    pixfuse.clear_cache()  # that call's scratch memory
    theirs = xp.empty_like(ours)
    comparison = Comparison(row, stopwatch)
    comparison.add("pixfuse", pipeline.prepare(volume, out=ours, layout="dhw", device=device))
    name = "CuPy" if not on_cpu else "NumPy" if ours.ndim == 2 else "SciPy"
    comparison.add(name, lambda: peer(xp, ndimage, volume, theirs))
    off = int((xp.maximum(ours, theirs) - xp.minimum(ours, theirs)).max())
    if off > (PEER_LEVELS if peer is _gaussian else 0):
        row.failure = f"the result is {off} levels from {name}'s"
        return row
    return comparison.measure(runs)


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__, picks_rows=True)
    parser.add_argument("--depth", type=results.whole_number(1), help="slices; 256 on a GPU, and 16 on the CPU")
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    stopwatch, setting = on_device(options, "SciPy")
    # SciPy's median of all the slices would take over a minute for each run.
    shape = (options.depth or (16 if on_cpu else SHAPE[0]), *SHAPE[1:])
    volume = np.random.default_rng(1).integers(0, 65536, shape, np.uint16)
    source = volume if on_cpu else resident.cupy().asarray(volume)

    def rows() -> Iterator[Row]:
        for pipeline, peer, aims in ROWS:
            named = "NumPy" if on_cpu and pipeline.startswith("project") else ""
            floor, goal = (Target(ratio, named) for ratio in aims[on_cpu]) if aims else (None, None)
            image = f"gray16 {'×'.join(map(str, shape[::-1]))}"
            row = Row("volumes", pipeline, image, "noise", [floor] if floor else [], goal)
            if options.only.search(str(row)):
                yield measure(row, peer, source, stopwatch, options.runs)

    return results.record(rows(), setting, options)
