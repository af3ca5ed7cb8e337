"""The benchmarks' pipelines in NVIDIA's CV-CUDA, on pixfuse's own images, in each variant that might be the fastest."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import resident
import stages
from binding import Array, Device, Image
from racing import Work
from stages import Stage

Step = Callable[[Any, Any], object]


class CvCuda:
    """CV-CUDA on CUDA's default stream. Raises ImportError if it is not here."""

    name = "CV-CUDA"

    def __init__(self, device: Device) -> None:
        self._device, self._cv = device, importlib.import_module("cvcuda")
        self._nearest = self._cv.Border.REPLICATE
        self.version = str(self._cv.__version__)

    def _tensor(self, image: Image) -> Any:
        return self._cv.as_tensor(image.foreign(), "HWC")

    def _batch(self, image: Image) -> Any:
        return self._cv.as_images([image.foreign()])

    def _parameter(self, values: Array, layout: str) -> Any:
        foreign = resident.upload(self._device, values.reshape(1, -1).view(np.uint8)).foreign()
        foreign.__cuda_array_interface__.update(shape=values.shape, strides=values.strides, typestr=values.dtype.str)
        return self._cv.as_tensor(foreign, layout)

    def _step(self, name: str, *arguments: object, **options: object) -> Step:
        call, stream = getattr(self._cv, f"{name}_into"), self._cv.Stream.default
        return lambda source, target: call(target, source, *arguments, **options, stream=stream)

    def _separable(self, stage: Stage, like: Image) -> dict[str, Step]:
        def step_for(window: tuple[int, int]) -> Step:
            if stage.name == "gaussian":
                return self._step("gaussian", window, (stage.number, stage.number), self._nearest)
            if stage.name == "box":
                return self._step("averageblur", window, (-1, -1), self._nearest)
            kind = getattr(self._cv.MorphologyType, stage.name.upper())
            return self._step("morphology", kind, window, (-1, -1), border=self._nearest)

        middle = self._tensor(self._device.allocate(like.shape))
        passes = [step_for((stage.size, 1)), step_for((1, stage.size))]
        return {
            stage.name: step_for((stage.size, stage.size)),
            f"{stage.name} twice": lambda source, target: stages.chain(passes, [source, middle, target]),
        }

    def _resizes(self, stage: Stage) -> dict[str, Step]:
        how = getattr(self._cv.Interp, stage.options["filter"].upper())
        if stage.options["filter"] in ("area", "nearest"):
            return {"resize": self._step("resize", how)}
        return {"hq_resize": self._step("hq_resize", antialias=True, interpolation=how)}

    def _steps(self, stage: Stage, like: Image) -> dict[str, Step]:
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

    def variants(self, pipeline: str, source: Image, target: Image) -> dict[str, Work]:
        """Ways to run the pipeline, with border=nearest, from `source` to `target`."""
        parsed = stages.parse(pipeline)
        if parsed[0].name == "correlate":  # it has this for batches of images alone
            weights = self._batch(resident.upload(self._device, parsed[0].matrix()))
            step = self._step("conv2d", weights, self._parameter(np.array([[-1, -1]], np.int32), "NC"), self._nearest)
            return {"conv2d": functools.partial(step, self._batch(source), self._batch(target))}
        images = [source, *(self._device.allocate(target.shape) for _ in parsed[1:]), target]
        choices = [self._steps(stage, like) for stage, like in zip(parsed, images, strict=False)]
        tensors = [self._tensor(image) for image in images]
        return {name: functools.partial(stages.chain, steps, tensors) for name, steps in stages.combinations(choices)}
