"""The benchmarks' pipelines in CuPy, on the same arrays as pixfuse."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from bench.harness import stages
from bench.harness.timing import Work

# CuPy goes through every sample of a window for every pixel. Beyond this side it is too slow to be worth the wait.
LARGEST_WINDOW = 7


class CuPy:
    """CuPy on CUDA's default stream. Raises ImportError if it is not here."""

    name = "CuPy"

    def __init__(self) -> None:
        self._cupy, self._ndimage = map(importlib.import_module, ("cupy", "cupyx.scipy.ndimage"))
        self.version = str(self._cupy.__version__)

    def variants(self, pipeline: str, source: Any, target: Any) -> dict[str, Work]:
        """Ways to run one stage with border=nearest on a gray image."""
        cupy, (stage, *rest) = self._cupy, stages.parse(pipeline)
        if rest or source.shape[2] > 1 or (stage.name in ("correlate", "median") and stage.size > LARGEST_WINDOW):
            return {}
        image, result = source[..., 0], target[..., 0]

        def filter_by(name: str, *arguments: object, **options: object) -> dict[str, Work]:
            call = getattr(self._ndimage, name)
            return {name: functools.partial(call, image, *arguments, output=result, mode="nearest", **options)}

        if stage.name == "threshold":
            return {"greater": functools.partial(cupy.greater, image, int(stage.number), out=result.view(cupy.bool_))}
        if stage.name == "gaussian":
            return filter_by("gaussian_filter", stage.number, truncate=stage.size // 2 / stage.number)
        if stage.name == "correlate":
            return filter_by("correlate", cupy.asarray(stage.matrix()))
        names = {"box": "uniform_filter", "median": "median_filter", "dilate": "maximum_filter"}
        return filter_by(names[stage.name], stage.size) if stage.name in names else {}
