"""measure beside its peers, on ordinary masks and on the worst ones: given the labels, and from the mask."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import pixfuse
from bench.harness import resident, results, timing
from bench.harness.rows import Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.suites.cpu import device_parser, on_device
from bench.suites.objects import mask

PLACES, ALL, FROM_MASK = "measure, no image", "measure", "label, measure, no image"
# The job, the image's type and the contents.
ROWS = (
    (PLACES, None, ("blobs", "noise", "white")),
    (ALL, "uint8", ("blobs", "noise", "white")),
    (ALL, "float32", ("blobs",)),
    (FROM_MASK, None, ("blobs", "noise", "white")),
)
CPU_AIMS, GPU_AIMS = (1.2, 3), (3, 8)

# Does the job and gives each object's area. It takes the mask, the labels, their count and the image or None.
Peer = Callable[[Any, Any, int, Any], Any]


def _opencv(source: Any, *_: Any) -> Any:
    cv2 = importlib.import_module("cv2")
    return cv2.connectedComponentsWithStats(source)[2][1:, cv2.CC_STAT_AREA]


def _cc3d(_: Any, labels: Any, *__: Any) -> Any:
    return importlib.import_module("cc3d").statistics(labels, no_slice_conversion=True)["voxel_counts"][1:]


def _cc3d_from_mask(source: Any, *_: Any) -> Any:
    return _cc3d(source, importlib.import_module("cc3d").connected_components(source, binary_image=True))


def _scipy(_: Any, labels: Any, count: int, image: Any) -> Any:
    """Only the boxes, the areas and the sums: its centroids, minima and maxima take many times as long again."""
    ndimage = importlib.import_module("scipy.ndimage")
    ndimage.find_objects(labels, count)
    ndimage.sum_labels(image, labels, np.arange(1, count + 1))
    return np.bincount(labels.ravel())[1:]


def _cupy(_: Any, labels: Any, count: int, image: Any) -> Any:
    """The same columns, by scattering the foreground."""
    cupy = resident.cupy()
    places = cupy.nonzero(labels)
    owners = labels[places]
    for values in (*(axis.astype(np.int32) for axis in places), *([] if image is None else [image[places]])):
        wide = values.astype(np.float32 if values.dtype.kind == "f" else np.int32, copy=False)
        least, greatest = cupy.full(count + 1, 2**30, wide.dtype), cupy.zeros(count + 1, wide.dtype)
        cupy.minimum.at(least, owners, wide)
        cupy.maximum.at(greatest, owners, wide)
        for column in least, greatest, cupy.bincount(owners, wide):
            column.get()
    return cupy.bincount(owners)[1:].get()


def _cupy_from_mask(source: Any, *_: Any) -> Any:
    labels, count = importlib.import_module("cupyx.scipy.ndimage").label(source, np.ones((3, 3)))
    return _cupy(source, labels, count, None)


ON_CPU: dict[str, dict[str, Peer]] = {
    PLACES: {"cc3d": _cc3d},
    ALL: {"SciPy": _scipy},
    FROM_MASK: {"OpenCV": _opencv, "cc3d": _cc3d_from_mask},
}
ON_GPU: dict[str, dict[str, Peer]] = {
    PLACES: {"CuPy": _cupy},
    ALL: {"CuPy": _cupy},
    FROM_MASK: {"CuPy": _cupy_from_mask},
}


def measure(row: Row, source: Any, image: Any, stopwatch: Stopwatch, runs: int) -> Row:
    """The areas must be each peer's, in whatever order."""
    on_cpu, label = isinstance(source, np.ndarray), pixfuse.Pipeline("label")
    device = "cpu" if on_cpu else "cuda"
    labels = label(source, device=device)

    def ours() -> Any:
        return pixfuse.measure(
            label(source, device=device) if row.pipeline == FROM_MASK else labels, image, device=device
        )

    areas = np.sort(ours()["area"])
    comparison = Comparison(row, stopwatch)
    comparison.add("pixfuse", ours)
    for name, peer in (ON_CPU if on_cpu else ON_GPU)[row.pipeline].items():
        work = functools.partial(peer, source, labels, len(areas), image)
        try:
            if not np.array_equal(np.sort(work()), areas):
                row.failure = f"the areas are not those of {name}"
                return row
        except ImportError as failure:
            timing.skip(name, failure)
            continue
        comparison.add(name, work)
    return comparison.measure(runs)


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__, picks_rows=True)
    parser.add_argument("--shrink", type=int, choices=(1, 2, 4), default=1, help="divide each side by this")
    options = parser.parse_args()
    on_cpu, side = options.device == "cpu", 8192 // options.shrink
    stopwatch, setting = on_device(options, "OpenCV", "SciPy")
    place = np.asarray if on_cpu else resident.cupy().asarray
    floor, goal = CPU_AIMS if on_cpu else GPU_AIMS
    samples = np.random.default_rng(2).integers(0, 256, (side, side), np.uint8)

    def rows() -> Iterator[Row]:
        for job, kind, contents in ROWS:
            for content in contents:
                name = f"{content}, {side}×{side}{f', {kind}' if kind else ''}"
                row = Row("measure", job, name, content, [Target(floor)], Target(goal))
                if options.only.search(str(row)):
                    image = place(samples).astype(kind) if kind else None
                    yield measure(row, place(mask(content, (side, side))), image, stopwatch, options.runs)

    return results.record(rows(), setting, options)
