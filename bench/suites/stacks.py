"""The cookbook's Z stack from file to file, beside tifffile and SciPy."""

from __future__ import annotations

import functools
import importlib
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from bench.harness import command, results, timing
from bench.harness.images import Array
from bench.harness.rows import Row

ZCYX = 16, 2, 512, 512
PIPELINE = "div (load flat.tif) scale=30000 | median 3x3x3 | gaussian 1x1x0.5 | project max | otsu"
PEER, SLABS, LIMIT = "tifffile and SciPy", "`--memory 40M`", "--memory=40M"
# The peer takes seconds.
MOST_RUNS = 3


def make_files(folder: Path) -> None:
    """Bright boxes in noise, under uneven light."""
    tifffile, random = importlib.import_module("tifffile"), np.random.default_rng(1)
    light = np.broadcast_to(np.linspace(0.6, 1, ZCYX[-1]), ZCYX[1:])
    cells = random.normal(300, 40, ZCYX)
    cells[4:12, :, 100:300, 150:400] += 2000
    scale = {"axes": "ZCYX", "unit": "um", "spacing": 0.5}
    tifffile.imwrite(folder / "cells.tif", (cells * light).astype(np.uint16), imagej=True, metadata=scale)
    tifffile.imwrite(folder / "flat.tif", (30000 * light).astype(np.uint16), imagej=True, metadata={"axes": "CYX"})


def above_otsu(image: Array) -> Array:
    """As 0 and 255."""
    counts = np.bincount(image.ravel()).astype(float)
    below, sums = np.cumsum(counts), np.cumsum(counts * np.arange(len(counts)))
    spread = (sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(below * (below[-1] - below), 1)
    mask: Array = (image > spread.argmax()) * np.uint8(255)
    return mask


def with_scipy(folder: Path) -> None:
    """In this process, so its start and its imports do not count."""
    tifffile = importlib.import_module("tifffile")
    cells, flat = tifffile.imread(folder / "cells.tif"), tifffile.imread(folder / "flat.tif")
    masks = []
    for channel, light in enumerate(flat):
        even = np.rint(cells[:, channel] * (np.float32(30000) / light)).astype(np.uint16)
        median = ndimage.median_filter(even, 3, mode="mirror")
        smooth = ndimage.gaussian_filter(median, (0.5, 1, 1), output=np.float32, mode="mirror")
        masks.append(above_otsu(np.rint(smooth.max(0)).astype(np.uint16)))
    tifffile.imwrite(folder / "mask.tif", np.stack(masks), imagej=True, metadata={"axes": "CYX", "unit": "um"})


def with_pixfuse(folder: Path, *more: str) -> None:
    """As a process, whose start counts."""
    words = ["run", PIPELINE, "cells.tif", "-o", "mask.tif", "--device=cpu", "--threads=1", *more]
    subprocess.run([Path(command.PIXFUSE).resolve(), *words], cwd=folder, check=True)


def measure(folder: Path, runs: int) -> Iterator[Row]:
    """Checks what each candidate writes, then times them."""
    make_files(folder)
    works: dict[str, timing.Work] = {
        "pixfuse": functools.partial(with_pixfuse, folder),
        SLABS: functools.partial(with_pixfuse, folder, LIMIT),
        PEER: functools.partial(with_scipy, folder),
    }
    masks = []
    for who, work in works.items():
        work()
        masks.append(importlib.import_module("tifffile").imread(folder / "mask.tif"))
        if np.mean(masks[-1] != masks[0]) > 1e-3:
            raise SystemExit(f"{who} and pixfuse wrote different masks")
    size = f"2 channels of {ZCYX[3]}x{ZCYX[2]}x{ZCYX[0]} u16"
    yield Row("Z stack", PIPELINE, size, ms=timing.medians(works, runs))


def main() -> int:
    """On one thread, as SciPy's filters are."""
    options = results.parser(__doc__).parse_args()
    options.runs = min(options.runs, MOST_RUNS)
    with tempfile.TemporaryDirectory() as folder:
        return results.record(measure(Path(folder), options.runs), command.setting(threads=1), options)
