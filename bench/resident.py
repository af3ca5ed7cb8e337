"""Pipelines whose images stay on a GPU, and timing work that is only enqueued there."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_size_t, c_void_p

import binding
import racing
import stages
from binding import Array, Device, Image, Plan, Shape
from exact import Rows
from racing import Stopwatch, Work

# Short work is repeated back to back for this long, so that the microseconds of launching and waiting do not count.
LONG_ENOUGH_MS = 3


def stopwatch_for(*devices: Device) -> Stopwatch:
    """For work on any of these devices."""

    def each_ms(work: Work, count: int) -> float:
        def repeat() -> None:
            for _ in range(count):
                work()
            for device in devices:
                device.synchronize()

        return racing.wall_ms(repeat) / count

    def stopwatch(work: Work) -> Callable[[], float]:
        once = each_ms(work, 1)
        count = math.ceil(LONG_ENOUGH_MS / (min(once, each_ms(work, 1)) if once < LONG_ENOUGH_MS else once))
        return lambda: each_ms(work, count)

    return stopwatch


class Entry:
    """A pipeline on a device, with its output there too. Images last until the device's `free_images`."""

    def __init__(self, stack: ExitStack, device: Device, pipeline: str, source: Image) -> None:
        self.device, self.plan = device, stack.enter_context(Plan(device, stages.text(pipeline), source.shape))
        self.source, self.target = source, device.allocate(self.plan.output_shape)

    def run(self) -> None:
        """Enqueues the pipeline."""
        self.plan.run(self.source, self.target)

    def output_of(self, work: Work, bands: list[slice]) -> Rows:
        """What `work` leaves in these rows of the target, which are cleared first."""
        parts = [self.target.band(rows) for rows in bands]
        arrays: list[Array] = [part.shape.empty_array() for part in parts]
        alpha = self.target.shape.alpha if self.target.shape.has_alpha else None
        for part, array in zip(parts, arrays, strict=True):
            array.fill(7)
            self.device.copy(binding.describe(array, alpha), part)
        work()
        self.device.synchronize()
        for part, array in zip(parts, arrays, strict=True):
            self.device.copy(part, binding.describe(array, alpha))
        return lambda rows: arrays[bands.index(rows)]


def use_primary_context() -> ctypes.CDLL:
    """Makes the context that pixfuse uses on cuda:0 this thread's own, and gives CUDA's driver."""
    driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    if driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or driver.cuCtxSetCurrent(context):
        raise binding.PixfuseError("CUDA's primary context cannot be made current")
    return driver


def copier(entry: Entry) -> Work:
    """The driver's copy, of as many bytes in all as the pipeline reads and writes."""
    count = (entry.source.stride_batch + entry.target.stride_batch) // 2
    larger: Image = max(entry.source, entry.target, key=lambda image: image.stride_batch)
    target = entry.device.allocate(Shape(count, 1, 1, 1, 0, False, 0))
    # pxf_image_copy would wait for each copy, and the wait would flatter pixfuse.
    driver = use_primary_context()

    def copy() -> None:
        if driver.cuMemcpyDtoDAsync_v2(c_void_p(target.data), c_void_p(larger.data), c_size_t(count), None):
            raise binding.PixfuseError("the copy failed")

    return copy
