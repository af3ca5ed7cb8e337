"""The benchmarks' pipelines in NVIDIA's CV-CUDA, on CuPy's `hwc` arrays, in each variant that might be the fastest."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from bench.harness import resident, stages
from bench.harness.images import Array
from bench.harness.stages import Stage
from bench.harness.timing import Work

Step = Callable[[Any, Any], object]


class CvCuda:
    """CV-CUDA on CUDA's default stream. Raises ImportError if it is not here."""

    name = "CV-CUDA"

    def __init__(self) -> None:
        self._cv = importlib.import_module("cvcuda")
        self._nearest = self._cv.Border.REPLICATE
        self.version = str(self._cv.__version__)
        self._held: list[Any] = []  # the memory that the latest variants use

    def _wrap(self, array: Any) -> Any:
        """With its strides spelled out, and no stream for CV-CUDA to wait for."""
        self._held.append(array)
        changes = {"strides": (*array.strides[:-1], array.itemsize), "stream": None}
        return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | changes)

    def _tensor(self, image: Any) -> Any:
        return self._cv.as_tensor(self._wrap(image), "HWC")

    def _batch(self, image: Any) -> Any:
        return self._cv.as_images([self._wrap(image)])

    def _parameter(self, values: Array, layout: str) -> Any:
        return self._cv.as_tensor(self._wrap(resident.cupy().asarray(values)), layout)

    def _step(self, name: str, *arguments: object, **options: object) -> Step:
        call, stream = getattr(self._cv, f"{name}_into"), self._cv.Stream.default
        return lambda source, target: call(target, source, *arguments, **options, stream=stream)

    def _separable(self, stage: Stage, like: Any) -> dict[str, Step]:
        def step_for(window: tuple[int, int]) -> Step:
            if stage.name == "gaussian":
                return self._step("gaussian", window, (stage.number, stage.number), self._nearest)
            if stage.name == "box":
                return self._step("averageblur", window, (-1, -1), self._nearest)
            kind = getattr(self._cv.MorphologyType, stage.name.upper())
            return self._step("morphology", kind, window, (-1, -1), border=self._nearest)

        between = self._tensor(resident.gapless_like(like))
        passes = [step_for((stage.size, 1)), step_for((1, stage.size))]
        return {
            stage.name: step_for((stage.size, stage.size)),
            f"{stage.name} twice": lambda source, target: stages.chain(passes, [source, between, target]),
        }

    def _resizes(self, stage: Stage) -> dict[str, Step]:
        how = getattr(self._cv.Interp, stage.options["filter"].upper())
        if stage.options["filter"] in ("area", "nearest"):
            return {"resize": self._step("resize", how)}
        return {"hq_resize": self._step("hq_resize", antialias=True, interpolation=how)}

    def _steps(self, stage: Stage, like: Any) -> dict[str, Step]:
        cv, binary = self._cv, self._cv.ThresholdType.BINARY
        if stage.name in ("gaussian", "box", "dilate", "erode") and "shape" not in stage.options:
            return self._separable(stage, like)
        if stage.name == "resize":
            return self._resizes(stage)
        calls: dict[str, Callable[[], tuple[Any, ...]]] = {
            "gray": lambda: ("cvtcolor", cv.ColorConversion.RGB2GRAY),
            "gamma": lambda: ("gamma_contrast", stage.number),
            "threshold": lambda: (
                "threshold",
                *(self._parameter(np.array([each]), "N") for each in (stage.number, 255.0)),
                binary,
            ),
            "adaptive": lambda: ("adaptivethreshold", 255, cv.AdaptiveThresholdType.MEAN_C, binary, stage.size, 5),
            "median": lambda: ("median_blur", (stage.size, stage.size)),
            "flip": lambda: ("flip", 1),
        }
        call = calls.get(stage.name, tuple)()
        return {call[0]: self._step(*call)} if call else {}

    def variants(self, pipeline: str, source: Any, target: Any) -> dict[str, Work]:
        """Ways to run the pipeline, with border=nearest, from `source` to `target`."""
        parsed, self._held = stages.parse(pipeline), []
        if parsed[0].name == "correlate":  # it has this for batches of images alone
            weights = self._batch(resident.upload(parsed[0].matrix()))
            step = self._step("conv2d", weights, self._parameter(np.array([[-1, -1]], np.int32), "NC"), self._nearest)
            return {"conv2d": functools.partial(step, self._batch(source), self._batch(target))}
        images = [source, *(resident.gapless_like(target) for _ in parsed[1:]), target]
        choices = [self._steps(stage, like) for stage, like in zip(parsed, images, strict=False)]
        tensors = [self._tensor(image) for image in images]
        return {name: functools.partial(stages.chain, steps, tensors) for name, steps in stages.combinations(choices)}

    def warps(self, matrix: Array, source: Any, target: Any) -> dict[str, Work]:
        """Linear, by a 3x3 matrix from `source` to `target`."""
        name, rows = ("warp_perspective", 3) if matrix[2, :2].any() else ("warp_affine", 2)
        margin = {"border_mode": self._cv.Border.CONSTANT, "border_value": np.zeros(source.shape[2], np.float32)}
        step = self._step(name, matrix[:rows].astype(np.float32), self._cv.Interp.LINEAR, **margin)
        return {name: functools.partial(step, self._tensor(source), self._tensor(target))}
