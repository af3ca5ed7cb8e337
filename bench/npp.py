"""The GPU benchmark's pipelines in NVIDIA's NPP, through ctypes, in each variant that might be the fastest."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable
from ctypes import c_int, c_size_t, c_uint, c_void_p

import binding
import numpy as np
from binding import Array, Device, Image
from exact import radius
from nvidia_libraries import load

REPLICATE, GREATER = 2, 4

Step = Callable[[Image, Image], None]


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class StreamContext(ctypes.Structure):
    """NppStreamContext."""

    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


def _first_device_context() -> StreamContext:
    driver = ctypes.CDLL("libcuda.so.1")

    def attribute(number: int) -> int:
        value = c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), number, 0)
        return value.value

    # The numbers are those of CUdevice_attribute, in the order of the fields.
    return StreamContext(None, 0, *(attribute(number) for number in (16, 39, 1, 8, 75, 76)))


def _rows(image: Image) -> tuple[c_void_p, int]:
    return c_void_p(image.data), image.stride_y


def _size(image: Image) -> Pair:
    return Pair(image.shape.width, image.shape.height)


class Npp:
    """NPP on cuda:0's default stream. It shares the primary context with pixfuse, and so its memory."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._libraries = [load(part, (13, 12)) for part in ("nppc", "nppif", "nppicc", "nppitc")]
        self._context = _first_device_context()
        get_version = self._libraries[0].nppGetLibVersion
        get_version.restype = ctypes.POINTER(c_int)
        self.version = ".".join(map(str, get_version()[:3]))

    def _bind(self, name: str) -> Callable[..., None]:
        function = next(
            getattr(part, f"nppi{name}_Ctx") for part in self._libraries if hasattr(part, f"nppi{name}_Ctx")
        )

        def call(*arguments: object) -> None:
            if (status := function(*arguments, self._context)) < 0:
                raise binding.PixfuseError(f"nppi{name} failed with status {status}")

        return call

    def _upload(self, values: Array) -> c_void_p:
        host = values.view(np.uint8)[None]
        resident = self._device.allocate(binding.describe(host).shape)
        self._device.copy(binding.describe(host), resident)
        return c_void_p(resident.data)

    def _filter(self, name: str, *details: object) -> Step:
        call = self._bind(name)
        return lambda a, b: call(*_rows(a), _size(a), Pair(0, 0), *_rows(b), _size(b), *details, REPLICATE)

    def _gaussians(self, sigma: float, like: Image) -> dict[str, Step]:
        reach = radius(sigma)
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
        weights /= weights.sum()
        floats, whole = self._upload(weights.astype(np.float32)), np.round(weights * 4096).astype(np.int32)
        is_float, middle = binding.TYPES[like.shape.type].kind == "f", self._device.allocate(like.shape)
        kind = f"_{'32f' if is_float else '8u'}_C{like.shape.channels}R"

        def two_passes(suffix: str, *details: object) -> Step:
            row, column = (self._filter(f"Filter{axis}Border{suffix}{kind}", *details) for axis in ("Row", "Column"))

            def run(source: Image, target: Image) -> None:
                row(source, middle)
                column(middle, target)

            return run

        steps = {
            "GaussAdvanced": self._filter(f"FilterGaussAdvancedBorder{kind}", len(weights), floats),
            "Row + Column": two_passes("" if is_float else "32f", floats, len(weights), reach),
        }
        if not is_float:
            steps["integer Row + Column"] = two_passes("", self._upload(whole), len(weights), reach, int(whole.sum()))
        return steps

    def _steps(self, words: list[str], like: Image) -> dict[str, Step]:
        if words[0] == "gaussian":
            return self._gaussians(float(words[1]), like)
        if words[0] == "gray":
            to_gray = self._bind("RGBToGray_8u_C3C1R")
            return {"RGBToGray": lambda a, b: to_gray(*_rows(a), *_rows(b), _size(a))}
        if words[0] == "threshold":
            compare = self._bind("CompareC_8u_C1R")
            return {"CompareC": lambda a, b: compare(*_rows(a), int(words[1]), *_rows(b), _size(a), GREATER)}
        look_up = self._bind("LUTPalette_8u_C1R")
        table = self._upload(np.floor(255 * (np.arange(256) / 255) ** float(words[1]) + 0.5).astype(np.uint8))
        return {"LUTPalette": lambda a, b: look_up(*_rows(a), *_rows(b), _size(a), table, 8)}

    def variants(self, pipeline: str, source: Image, target: Image) -> dict[str, Callable[[], None]]:
        """Ways to run the pipeline, whose filters have border=nearest, from `source` to `target`."""
        stages = [stage.split() for stage in pipeline.split("|")]
        images = [source, *(self._device.allocate(target.shape) for _ in stages[1:]), target]

        def chain(steps: list[Step]) -> Callable[[], None]:
            def run() -> None:
                for index, step in enumerate(steps):
                    step(images[index], images[index + 1])

            return run

        choices = itertools.product(*(self._steps(words, target).items() for words in stages))
        return {", ".join(name for name, _ in choice): chain([step for _, step in choice]) for choice in choices}
