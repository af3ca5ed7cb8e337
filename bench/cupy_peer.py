"""The GPU benchmark's pipelines in CuPy, on pixfuse's own images."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import binding
import stages
from binding import Image
from racing import Work

# CuPy goes through every sample of a window for every pixel. Beyond this side it is too slow to be worth the wait.
LARGEST_WINDOW = 7


def _wrap(cupy: Any, image: Image) -> Any:
    memory = cupy.cuda.UnownedMemory(image.data, image.stride_y * image.shape.height, None, 0)
    sides = (image.shape.height, image.shape.width)
    return cupy.ndarray(sides, binding.TYPES[image.shape.type], cupy.cuda.MemoryPointer(memory, image.offset))


def version() -> str:
    """Raises ImportError if CuPy is not here."""
    return str(importlib.import_module("cupy").__version__)


def variants(pipeline: str, source: Image, target: Image) -> dict[str, Work]:
    """Ways to run one stage with border=nearest on a gray image, on CUDA's default stream."""
    stage, *rest = stages.parse(pipeline)
    if rest or source.shape.channels > 1 or (stage.name in ("correlate", "median") and stage.size > LARGEST_WINDOW):
        return {}
    cupy, ndimage = map(importlib.import_module, ("cupy", "cupyx.scipy.ndimage"))
    image, result = _wrap(cupy, source), _wrap(cupy, target)

    def filter_by(name: str, *arguments: object, **options: object) -> dict[str, Work]:
        call = getattr(ndimage, name)
        return {name: functools.partial(call, image, *arguments, output=result, mode="nearest", **options)}

    if stage.name == "threshold":
        return {"greater": functools.partial(cupy.greater, image, int(stage.number), out=result.view(cupy.bool_))}
    if stage.name == "gaussian":
        return filter_by("gaussian_filter", stage.number, truncate=stage.size // 2 / stage.number)
    if stage.name == "correlate":
        return filter_by("correlate", cupy.asarray(stage.matrix()))
    names = {"box": "uniform_filter", "median": "median_filter", "dilate": "maximum_filter"}
    return filter_by(names[stage.name], stage.size) if stage.name in names else {}
