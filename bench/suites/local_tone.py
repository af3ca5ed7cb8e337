"""bilateral and clahe on gray8 8192×8192, beside OpenCV on the CPU and NPP and CV-CUDA on a GPU."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

import pixfuse
from bench.harness import images, resident, results, timing
from bench.harness.images import Array, Format
from bench.harness.rows import Failure, Row, Target
from bench.harness.timing import Comparison, Stopwatch, Work
from bench.peers.npp import Npp
from bench.suites.cpu import device_parser, on_device

SIZE = Format(8192, 8192, 1)
SIGMA, RANGE, RADIUS = 2, 25, 4
BILATERAL, CLAHE = f"bilateral {SIGMA} {RANGE}", "clahe"


def _opencv(pipeline: str, source: Any, target: Any) -> Work | None:
    cv2 = importlib.import_module("cv2")
    if pipeline == BILATERAL:
        return lambda: cv2.bilateralFilter(source, 2 * RADIUS + 1, RANGE, SIGMA, target)
    equaliser = cv2.createCLAHE(2, (8, 8))
    return lambda: equaliser.apply(source, target)


def _npp(pipeline: str, source: Any, target: Any) -> Work | None:
    return Npp().bilateral(source, target, RADIUS, SIGMA, RANGE) if pipeline == BILATERAL else None


def _cvcuda(pipeline: str, source: Any, target: Any) -> Work | None:
    cv = importlib.import_module("cvcuda")
    given, made = (cv.as_tensor(image[..., None], "HWC") for image in (source, target))
    if pipeline == BILATERAL:
        return lambda: cv.bilateral_filter_into(made, given, 2 * RADIUS + 1, RANGE, SIGMA, border=cv.Border.REFLECT101)
    return lambda: cv.clahe_into(made, given, 2, (8, 8))


def measure(row: Row, image: Array, device: str, stopwatch: Stopwatch, runs: int) -> Row:
    """On the CPU the result must be within a level of OpenCV's, and on a GPU be the CPU's."""
    on_cpu, pipeline = device == "cpu", pixfuse.Pipeline(row.pipeline)
    source: Any = image if on_cpu else resident.cupy().asarray(image)
    ours, theirs = pipeline(source, device=device), source.copy()
    if not on_cpu and not np.array_equal(ours.get(), pipeline(image, device="cpu")):
        row.failure = "the GPU gave another result than the CPU"
    comparison = Comparison(row, stopwatch)
    comparison.add("pixfuse", pipeline.prepare(source, out=ours, device=device))
    for name, work_of in ({"OpenCV": _opencv} if on_cpu else {"NPP": _npp, "CV-CUDA": _cvcuda}).items():
        try:
            if not (work := work_of(row.pipeline, source, theirs)):
                continue
            work()
        except (ImportError, OSError, Failure) as failure:
            timing.skip(name, failure)
            continue
        differences = abs(theirs.astype(np.int16) - ours)
        if on_cpu and differences.max() > 1:
            row.failure = "the result is not OpenCV's"
        comparison.add_peer(name, {"": (work, float(differences.mean()))})
    return comparison.measure(runs)


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = device_parser(__doc__)
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    stopwatch, setting = on_device(options, "OpenCV")
    floor, goal = (1.2, 3) if on_cpu else (1.5, 4)
    rows = (
        measure(
            Row("local tone", pipeline, str(SIZE), content, [Target(floor)], Target(goal)),
            images.make(content, SIZE),
            options.device,
            stopwatch,
            options.runs,
        )
        for pipeline in (BILATERAL, CLAHE)
        for content in images.contents()
    )
    return results.record(rows, setting, options)
