"""The GPU benchmark's peers for a frequency filter: the whole of it in PyTorch, and cuFFT's two transforms alone."""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_int, c_void_p
from typing import Any

import numpy as np

from bench.harness import resident
from bench.harness.images import Array
from bench.harness.rows import Failure
from bench.harness.stages import Stage
from bench.peers import lowpass
from bench.peers.toolkit import load

REAL_TO_COMPLEX, COMPLEX_TO_REAL = 0x2A, 0x2C
CUFFT_MAJORS = (12, 11)
CHECKED_ROWS = 64


def torch_filter(stage: Stage, source: Array) -> Callable[[], Any]:
    """Filters a resident copy of an 8-bit `hwc` image, with border=wrap and its gains made beforehand."""
    torch = importlib.import_module("torch")
    sides = source.shape[:2]
    image = torch.from_numpy(source).cuda()
    gains = torch.from_numpy(lowpass.gains(stage, *sides) / np.prod(sides)).float().cuda()
    result = torch.empty_like(image)

    def run() -> Any:
        spectrum = torch.fft.rfft2(image.permute(2, 0, 1).float()).mul_(gains)
        planes = torch.fft.irfft2(spectrum, s=sides, norm="forward").round_().clamp_(0, 255)
        return result.copy_(planes.permute(1, 2, 0))

    return run


def cufft_version() -> str:
    """Raises OSError if cuFFT is not here."""
    number = c_int()
    load("cufft", CUFFT_MAJORS).cufftGetVersion(ctypes.byref(number))
    return f"{number.value // 1000}.{number.value // 100 % 10}"


def cufft_round_trip(stack: ExitStack, source: Array) -> Callable[[], None]:
    """There and back on float planes that are resident already. It does less than any filter has to."""
    cufft = load("cufft", CUFFT_MAJORS)

    def call(name: str, *arguments: object) -> None:
        if status := getattr(cufft, name)(*arguments):
            raise Failure(f"{name} failed with status {status}")

    height, width, channels = source.shape
    planes = np.ascontiguousarray(np.moveaxis(source, 2, 0), np.float32).reshape(-1, width)
    cupy = resident.cupy()
    before = cupy.asarray(planes)
    after, spectrum = cupy.empty_like(before), cupy.empty((channels * height, width // 2 + 1), np.complex64)
    stack.callback(lambda: (before, after, spectrum))  # keeps their memory
    source_at, spectrum_at, result_at = (c_void_p(each.data.ptr) for each in (before, spectrum, after))
    there, back = c_int(), c_int()
    for plan, kind in ((there, REAL_TO_COMPLEX), (back, COMPLEX_TO_REAL)):
        call("cufftPlanMany", ctypes.byref(plan), 2, (c_int * 2)(height, width), None, 1, 0, None, 1, 0, kind, channels)
        stack.callback(cufft.cufftDestroy, plan)

    def run() -> None:
        call("cufftExecR2C", there, source_at, spectrum_at)
        call("cufftExecC2R", back, spectrum_at, result_at)

    run()
    returned = after[-CHECKED_ROWS:].get()
    if not np.abs(returned / (width * height) - planes[-CHECKED_ROWS:]).max() < 1:
        raise Failure("cuFFT's round trip does not return its input")
    return run
