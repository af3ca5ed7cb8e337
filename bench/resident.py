"""Pipelines whose images stay on a device, and timing work that is only enqueued there."""

from __future__ import annotations

import ctypes
from contextlib import ExitStack
from ctypes import c_size_t, c_void_p

import binding
import numpy as np
import stages
from binding import Array, Device, Image, Plan, Shape
from exact import Rows
from racing import Stopwatch, Work


def stopwatch_for(*devices: Device) -> Stopwatch:
    """For work on any of these devices. In 3 ms, the microseconds of launching and waiting do not count."""

    def wait() -> None:
        for device in devices:
            device.synchronize()

    return Stopwatch(3, wait)


def upload(device: Device, array: Array) -> Image:
    """A copy in the device's own memory."""
    host = binding.describe(array)
    image = device.allocate(host.shape)
    device.copy(host, image)
    return image


class Mirror:
    """Host memory for all the bytes that an image of any layout spans, since a GPU copies only gapless ones."""

    def __init__(self, image: Image) -> None:
        dtype, sides = binding.TYPES[image.shape.type], (image.shape.height, image.shape.width, image.shape.channels)
        strides = (image.stride_y, image.stride_x, image.stride_channel)
        reaches = [(side - 1) * stride for side, stride in zip(sides, strides, strict=True)]
        before, count = -sum(min(reach, 0) for reach in reaches), sum(map(abs, reaches)) + dtype.itemsize
        self.memory = np.full((1, count), 7, np.uint8)
        self.span = binding.describe(self.memory)
        self.span.memory, self.span.data, self.span.offset = image.memory, image.data, image.offset - before
        samples = np.ndarray(sides, dtype, self.memory, before, strides)
        self.samples: Array = samples if image.shape.channels > 1 else samples[..., 0]


class Entry:
    """A plan with its input and output on the device. On a GPU, `run` only enqueues it."""

    def __init__(self, device: Device, plan: Plan, source: Image, target: Image) -> None:
        self.device, self.source, self.target, self.run = device, source, target, plan.bound(source, target)

    @staticmethod
    def of(stack: ExitStack, device: Device, pipeline: str, source: Image) -> Entry:
        """With a plan and an output of its own, which last as long as `stack`."""
        stack.enter_context(device.freeing())
        plan = stack.enter_context(Plan(device, stages.text(pipeline), source.shape))
        return Entry(device, plan, source, device.allocate(plan.output_shape))

    def output_of(self, work: Work, bands: list[slice]) -> Rows:
        """What `work` leaves in these rows of the target, which are cleared first."""
        parts = [Mirror(self.target.band(rows)) for rows in bands]
        for part in parts:
            self.device.copy(binding.describe(part.memory), part.span)
        work()
        self.device.synchronize()
        for part in parts:
            self.device.copy(part.span, binding.describe(part.memory))
        return lambda rows: parts[bands.index(rows)].samples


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
