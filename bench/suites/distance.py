"""The distance transform beside its peers, on ordinary masks and on the worst ones."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

import pixfuse
from bench.harness import command, resident, results, timing
from bench.harness.images import Array
from bench.harness.rows import Row, Target
from bench.harness.timing import Comparison, Stopwatch, Work
from bench.peers import cpu as cpu_peers
from bench.suites import objects
from bench.suites.cpu import device_parser, threads_and_stopwatch

FLAT, DEEP = (8192, 8192), (256, 1024, 1024)
ROWS = (("blobs", FLAT), ("noise", FLAT), ("disk", FLAT), ("diagonal", FLAT), ("one zero", FLAT), ("blobs", DEEP))
TARGETS = {"cpu": (1.2, 3), "cuda": (1.5, 4)}


def mask(content: str, shape: tuple[int, ...]) -> Array:
    """In the last three of the flat ones, distances are long and most columns have few zeros or none."""
    if content in ("blobs", "noise"):
        return objects.mask(content, shape)
    places = np.arange(shape[0], dtype=np.int32) - shape[0] // 2
    y, x = places[:, None], places
    is_set: Array = (
        x * x + y * y < places[1] ** 2 if content == "disk" else x != y if content == "diagonal" else (x | y) != 0
    )
    return is_set.view(np.uint8)


def _opencv(image: Any, threads: int) -> Work | None:
    cv2, result = importlib.import_module("cv2"), np.empty(image.shape, np.float32)
    cv2.setNumThreads(threads)
    return (
        (lambda: cv2.distanceTransform(image, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, result)) if image.ndim == 2 else None
    )


def _edt(image: Any, threads: int) -> Work:
    edt, chosen = importlib.import_module("edt"), image != 0
    return lambda: edt.edt(chosen, parallel=threads)


def _cupy(image: Any, _: int) -> Work:
    ndimage = importlib.import_module("cupyx.scipy.ndimage")
    return lambda: ndimage.distance_transform_edt(image, float64_distances=False)


PEERS: dict[str, dict[str, Callable[[Any, int], Work | None]]] = {
    "cpu": {"OpenCV": _opencv, "edt": _edt},
    "cuda": {"CuPy": _cupy},
}


def measure(row: Row, image: Array, device: str, threads: int, stopwatch: Stopwatch, runs: int) -> Row:
    """Some peer must agree. They round otherwise, and those that add up floats are a little off."""
    pipeline = pixfuse.Pipeline(row.pipeline)
    layout: Any = "dhw"[-image.ndim :]
    source: Any = image if device == "cpu" else resident.cupy().asarray(image)
    target = pipeline(source, layout=layout, device=device)
    pixfuse.clear_cache()  # that call's scratch memory
    comparison, errors = Comparison(row, stopwatch), []
    comparison.add("pixfuse", pipeline.prepare(source, out=target, layout=layout, device=device))
    for name, prepare in PEERS[device].items():
        try:
            work = prepare(source, threads)
        except ImportError as failure:
            timing.skip(name, failure)
            continue
        if work:
            errors.append(float(abs(work() - target).max()))
            comparison.add_peer(name, {"exact": (work, errors[-1])})
    if min(errors, default=1) < 0.01:
        return comparison.measure(runs)
    row.failure = "the result is wrong, or there is no peer to check it with"
    return row


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__, picks_rows=True)
    parser.add_argument("--shrink", type=int, choices=(1, 2, 4), default=1, help="divide each side by this")
    options = parser.parse_args()
    on_cpu, (floor, goal) = options.device == "cpu", TARGETS[options.device]
    threads, stopwatch = threads_and_stopwatch(options) if on_cpu else (0, Stopwatch(3, resident.synchronize))
    pixfuse.set_threads(threads)
    count = command.threads_of(threads)
    shapes = [(content, tuple(side // options.shrink for side in shape)) for content, shape in ROWS]
    named = [
        (
            Row(
                "distance",
                "distance",
                f"{content}, {'×'.join(map(str, shape[::-1]))}",
                content,
                [Target(floor)],
                Target(goal),
            ),
            shape,
        )
        for content, shape in shapes
    ]
    rows = (
        measure(row, mask(row.content, shape), options.device, count, stopwatch, options.runs)
        for row, shape in named
        if options.only.search(str(row))
    )
    setting = command.setting("cpu", threads) if on_cpu else command.setting("cuda:0")
    return results.record(
        rows, setting | cpu_peers.versions(cpu_peers.installed(count, ("OpenCV",)) if on_cpu else []), options
    )
