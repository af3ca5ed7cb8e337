"""The sets of JPEG files, the training job on them, and timing work that runs on several threads."""

from __future__ import annotations

import functools
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from bench.harness.images import PHOTO, Array
from bench.harness.rows import Failure
from bench.harness.timing import Work

SIDE, MEAN, STD = 224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TRAINING = (
    f"rgb | crop $x $y $w $h | resize {SIDE}x{SIDE} filter=linear | flip x when=$mirror"
    " | normalize [0.485 0.456 0.406] [0.229 0.224 0.225] | cast f16"
)
PHOTOS = ("astronaut.png", "coffee.png", "rocket.jpg", "hubble_deep_field.jpg")
TILE = 250
TIMED_SECONDS = 0.4


class Recipe(NamedTuple):
    """Without a size or a subsampling, each file has its own. Pillow's 0 is 4:4:4, and its 2 is 4:2:0."""

    files: int
    quality: int
    size: tuple[int, int] | None = None
    subsampling: int | None = None


SETS = {
    "small420": Recipe(1024, 96, (500, 375), 2),
    "mixed": Recipe(1024, 94),
    "camera": Recipe(132, 90, (4000, 3000), 2),
}


@functools.cache
def _photos() -> list[Array]:
    try:
        return [np.asarray(Image.open(PHOTO.with_name(name)).convert("RGB")) for name in PHOTOS]
    except OSError as error:
        raise Failure(f"the JPEG sets are made from the corpus's photos (set PIXFUSE_CORPUS): {error}") from error


def _mosaic(width: int, height: int, random: np.random.Generator) -> Array:
    """Of cuts that all differ, so that it compresses as a photo does."""

    def cut() -> Array:
        photo = _photos()[random.integers(len(PHOTOS))]
        top, left = (random.integers(side - TILE) for side in photo.shape[:2])
        return photo[top : top + TILE, left : left + TILE]

    bands = [np.hstack([cut() for _ in range(0, width, TILE)]) for _ in range(0, height, TILE)]
    return np.vstack(bands)[:height, :width]


def make_set(root: Path, name: str) -> Path:
    """The set's folder. Files that are there already are kept."""
    recipe, folder = SETS[name], root / name

    def save(number: int) -> None:
        if (path := folder / f"{number:04}.jpg").exists():
            return
        random = np.random.default_rng([number, len(name)])
        width, height = recipe.size or random.integers(300, 640, 2)
        subsampling = (2 if number % 3 else 0) if recipe.subsampling is None else recipe.subsampling
        picture = Image.fromarray(_mosaic(width, height, random))
        picture.save(path, quality=recipe.quality, subsampling=subsampling, optimize=bool(number % 2))

    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(save, range(recipe.files)))
    return folder


def paths_in(folder: Path, count: int) -> list[Path]:
    """The first so many."""
    return sorted(folder.glob("*.jpg"))[:count]


def crops(paths: Sequence[Path]) -> dict[str, Any]:
    """TRAINING's parameters, drawn as torchvision's RandomResizedCrop and RandomHorizontalFlip would."""
    random, count = np.random.default_rng(1), len(paths)
    widths, heights = np.array([Image.open(path).size for path in paths]).T
    area, aspect = widths * heights * random.uniform(0.08, 1, count), (4 / 3) ** random.uniform(-1, 1, count)
    w, h = (
        np.minimum(np.sqrt(area * aspect).astype(int), widths),
        np.minimum(np.sqrt(area / aspect).astype(int), heights),
    )
    x, y = random.integers(widths - w + 1), random.integers(heights - h + 1)
    return {"x": x, "y": y, "w": w, "h": h, "mirror": random.integers(2, size=count)}


def boxes(paths: Sequence[Path]) -> list[tuple[int, ...]]:
    """The same as x, y, w, h and mirror for each file."""
    return list(zip(*(values.tolist() for values in crops(paths).values()), strict=True))


def ms_together(lanes: Sequence[Work]) -> float:
    """The milliseconds from one finished call to the next, while each lane repeats on a thread of its own."""
    for work in [*lanes, *lanes]:
        work()
    ready = threading.Barrier(len(lanes))

    def calls_a_second(work: Work) -> float:
        ready.wait()
        start, calls = time.perf_counter(), 0
        while calls < 3 or time.perf_counter() - start < TIMED_SECONDS:
            work()
            calls += 1
        return calls / (time.perf_counter() - start)

    with ThreadPoolExecutor(len(lanes)) as pool:
        return 1e3 / sum(pool.map(calls_a_second, lanes))
