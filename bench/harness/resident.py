"""Pipelines whose images stay where they run: NumPy's arrays on the CPU, and CuPy's on cuda:0."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import numpy as np

import pixfuse
from bench.harness import stages
from bench.harness.exact import Rows
from bench.harness.images import Array
from bench.harness.rows import Failure
from bench.harness.timing import Work

# What spoils one row, and not the run.
FAILURES = (Failure, pixfuse.DeviceError, pixfuse.PipelineError)


def cupy() -> Any:
    """Imported on first need, since only a GPU's rows need it."""
    return importlib.import_module("cupy")


def upload(array: Array) -> Any:
    """An `hwc` copy on cuda:0."""
    return cupy().asarray(np.atleast_3d(array))


def gapless_like(image: Any) -> Any:
    """A new array on cuda:0 of that shape and type."""
    return cupy().empty(image.shape, image.dtype)


def synchronize() -> None:
    """Waits for CUDA's default stream, which pixfuse and all its peers use."""
    cupy().cuda.Stream.null.synchronize()


def squeezed(image: Any) -> Any:
    """`hw` if the `hwc` array has one channel."""
    return image[..., 0] if image.shape[2] == 1 else image


class Resident:
    """A pipeline that has run once, with its input and output as `hwc` arrays.

    `run` costs only the call of the C library, as Python's checks are done beforehand. On a GPU it only enqueues.
    """

    def __init__(self, pipeline: str, source: Any, alpha: int | None = None) -> None:
        self.source = source if source.ndim == 3 else source[..., None]
        self._is_on_host = isinstance(source, np.ndarray)
        self._pipeline = pixfuse.Pipeline(stages.text(pipeline))
        device = "cpu" if self._is_on_host else "cuda"
        self._options: pixfuse.Options = {"layout": "hwc", "out_layout": "hwc", "alpha": alpha, "device": device}
        result = self._pipeline(self.source, **self._options)
        pixfuse.clear_cache()  # that call's scratch memory
        self.write_to(np.asarray(result) if self._is_on_host else result)

    def write_to(self, target: Any) -> None:
        """Makes `run` fill this array."""
        self.target = target
        self.run: Work = self._pipeline.prepare(self.source, **(self._options | {"out": target}))

    def output_of(self, work: Work, bands: list[slice]) -> Rows:
        """What `work` leaves in these rows of the target, which are overwritten first."""
        for rows in bands:
            self.target[rows] = 7
        work()
        found = [squeezed(self.target[rows].copy() if self._is_on_host else self.target[rows].get()) for rows in bands]
        return lambda rows: found[bands.index(rows)]

    def copier(self) -> Work:
        """A plain copy of as many bytes in all as the pipeline reads and writes. Both images must be gapless."""
        count = (self.source.nbytes + self.target.nbytes) // 2
        part = max(self.source, self.target, key=lambda image: image.nbytes).reshape(-1).view(np.uint8)[:count]
        if self._is_on_host:  # the empty pipeline, which copies on the same threads
            return Resident("", part[: count // 4096 * 4096].reshape(-1, 4096)).run
        runtime, room = cupy().cuda.runtime, cupy().empty_like(part)
        copy = functools.partial(
            runtime.memcpyAsync, room.data.ptr, part.data.ptr, count, runtime.memcpyDeviceToDevice, 0
        )
        vars(copy).update(arrays=(part, room))  # keeps their memory
        return copy
