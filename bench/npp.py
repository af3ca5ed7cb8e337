"""The benchmarks' pipelines in NVIDIA's NPP, through ctypes, in each variant that might be the fastest."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_void_p

import binding
import numpy as np
import resident
import stages
from binding import Array, Device, Image, Shape
from nvidia_libraries import load
from racing import Work
from stages import Stage

REPLICATE, GREATER, SUPER_SAMPLING = 2, 4, 8
# The pixels at each edge that a call with no border leaves out. It keeps the rest aligned.
MARGIN = 16

Step = Callable[[Image, Image], None]


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class Rectangle(ctypes.Structure):
    """NppiRect."""

    _fields_ = (("x", c_int), ("y", c_int), ("width", c_int), ("height", c_int))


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
        driver.cuDeviceGetAttribute(byref(value), number, 0)
        return value.value

    # The numbers are those of CUdevice_attribute, in the order of the fields.
    return StreamContext(None, 0, *(attribute(number) for number in (16, 39, 1, 8, 75, 76)))


def _rows(image: Image) -> tuple[c_void_p, int]:
    return c_void_p(image.data + image.offset), image.stride_y


def _kind(image: Image) -> str:
    """How the names of the functions for such an image end."""
    return f"_{('8u', '16u', '32f')[image.shape.type]}_C{image.shape.channels}R"


def _size(image: Image) -> Pair:
    return Pair(image.shape.width, image.shape.height)


def _whole(image: Image) -> tuple[object, ...]:
    return *_rows(image), _size(image), Rectangle(0, 0, image.shape.width, image.shape.height)


def _window(width: int, height: int) -> tuple[Pair, Pair]:
    return Pair(width, height), Pair(width // 2, height // 2)


class Npp:
    """NPP on cuda:0's default stream. It shares the primary context with pixfuse, and so its memory."""

    name = "NPP"
    WITHOUT_EDGES = ("FilterMedian",)

    def __init__(self, device: Device) -> None:
        self._device = device
        self._libraries = [load(part, (13, 12)) for part in ("nppc", "nppif", "nppig", "nppicc", "nppitc")]
        self._context = _first_device_context()
        get_version = self._libraries[0].nppGetLibVersion
        get_version.restype = ctypes.POINTER(c_int)
        self.version = ".".join(map(str, get_version()[:3]))

    def _bind(self, name: str, has_context: bool = True) -> Callable[..., None]:
        symbol, last = (f"nppi{name}_Ctx", [self._context]) if has_context else (f"nppi{name}", [])
        functions = [getattr(part, symbol) for part in self._libraries if hasattr(part, symbol)]

        def call(*arguments: object) -> None:
            if not functions:
                raise binding.PixfuseError(f"this version of NPP lacks {symbol}")
            if (status := functions[0](*arguments, *last)) < 0:
                raise binding.PixfuseError(f"{symbol} failed with status {status}")

        return call

    def _scratch(self, count: int) -> c_void_p:
        return c_void_p(self._device.allocate(Shape(1 << 16, 1 + (count >> 16), 1, 1, 0, False, 0)).data)

    def _upload(self, values: Array) -> c_void_p:
        return c_void_p(resident.upload(self._device, np.ascontiguousarray(values).reshape(1, -1).view(np.uint8)).data)

    def _filter(self, name: str, *details: object, after_border: tuple[object, ...] = ()) -> Step:
        call, rest = self._bind(name), (*details, REPLICATE, *after_border)
        return lambda a, b: call(*_rows(a), _size(a), Pair(0, 0), *_rows(b), _size(b), *rest)

    def _gaussians(self, stage: Stage, like: Image) -> dict[str, Step]:
        reach, weights = stage.size // 2, stages.gaussian_weights(stage.number, stage.size)
        floats, whole = self._upload(weights.astype(np.float32)), np.round(weights * 4096).astype(np.int32)
        kind, middle = _kind(like), self._device.allocate(like.shape)
        is_float = "32f" in kind

        def two_passes(suffix: str, *details: object) -> Step:
            steps = [self._filter(f"Filter{axis}Border{suffix}{kind}", *details) for axis in ("Row", "Column")]
            return lambda a, b: stages.chain(steps, [a, middle, b])

        steps = {
            "GaussAdvanced": self._filter(f"FilterGaussAdvancedBorder{kind}", len(weights), floats),
            "Row + Column": two_passes("" if is_float else "32f", floats, len(weights), reach),
        }
        if not is_float:
            steps["integer Row + Column"] = two_passes("", self._upload(whole), len(weights), reach, int(whole.sum()))
        return steps

    def _matrices(self, stage: Stage, like: Image) -> dict[str, Step]:
        window, kind, steps = _window(stage.size, stage.size), _kind(like), {}
        # NPP is documented to take the weights in reverse. The check drops the order that a call does not follow.
        for order, weights in ((" in reverse", stage.matrix()[::-1, ::-1]), ("", stage.matrix())):
            whole = np.round(weights * 2**15).astype(np.int32)
            name = f"FilterBorder{kind}" if "32f" in kind else f"FilterBorder32f{kind}"
            steps[f"Filter32f{order}"] = self._filter(name, self._upload(weights), *window)
            if "8u" in kind:
                steps[f"Filter{order}"] = self._filter(f"FilterBorder{kind}", self._upload(whole), *window, 2**15)
        return steps

    def _boxes(self, stage: Stage, like: Image) -> dict[str, Step]:
        window, count = _window(stage.size, stage.size), c_int()
        measure = self._bind("FilterBoxBorderAdvancedGetDeviceBufferSize", has_context=False)
        measure(_size(like), like.shape.channels, byref(count))
        scratch = self._scratch(count.value)
        return {
            "FilterBox": self._filter(f"FilterBoxBorder{_kind(like)}", *window),
            "FilterBoxAdvanced": self._filter(
                f"FilterBoxBorderAdvanced{_kind(like)}", *window, after_border=(scratch,)
            ),
        }

    def _medians(self, stage: Stage, like: Image) -> dict[str, Step]:
        inner = Pair(like.shape.width - 2 * MARGIN, like.shape.height - 2 * MARGIN)
        (sides, anchor), count = _window(stage.size, stage.size), c_uint()
        self._bind(f"FilterMedianGetBufferSize{_kind(like)}")(inner, sides, byref(count))
        median, scratch = self._bind(f"FilterMedian{_kind(like)}"), self._scratch(count.value)

        def inside(image: Image) -> tuple[c_void_p, int]:
            return c_void_p(image.data + image.offset + MARGIN * (image.stride_y + image.stride_x)), image.stride_y

        return {"FilterMedian": lambda a, b: median(*inside(a), *inside(b), inner, sides, anchor, scratch)}

    def _extremes(self, stage: Stage, like: Image) -> dict[str, Step]:
        if "shape" in stage.options:
            return {}
        name, middle = "FilterMax" if stage.name == "dilate" else "FilterMin", self._device.allocate(like.shape)
        windows = [_window(stage.size, 1), _window(1, stage.size)]
        steps = [self._filter(f"{name}Border{_kind(like)}", *window) for window in windows]
        return {f"{name} twice": lambda a, b: stages.chain(steps, [a, middle, b])}

    def _on_gray_bytes(self, stage: Stage) -> dict[str, Step]:
        if stage.name == "adaptive":
            details = (Pair(stage.size, stage.size), c_float(5), 255, 0)
            return {"ThresholdAdaptiveBox": self._filter("FilterThresholdAdaptiveBoxBorder_8u_C1R", *details)}
        if stage.name == "threshold":
            compare, level = self._bind("CompareC_8u_C1R"), int(stage.number)
            return {"CompareC": lambda a, b: compare(*_rows(a), level, *_rows(b), _size(a), GREATER)}
        if stage.name == "gamma":
            look_up = self._bind("LUTPalette_8u_C1R")
            table = self._upload(stages.gamma_table(stage.number, np.dtype(np.uint8)))
            return {"LUTPalette": lambda a, b: look_up(*_rows(a), *_rows(b), _size(a), table, 8)}
        return {}

    def _steps(self, stage: Stage, like: Image) -> dict[str, Step]:
        """`like` is the stage's input."""
        windows = {
            "gaussian": self._gaussians,
            "correlate": self._matrices,
            "box": self._boxes,
            "median": self._medians,
            "dilate": self._extremes,
            "erode": self._extremes,
        }
        if stage.name in windows:
            return windows[stage.name](stage, like)
        if stage.name == "resize" and stage.options["filter"] == "area":
            resize = self._bind(f"Resize{_kind(like)}")
            return {"Resize": lambda a, b: resize(*_whole(a), *_whole(b), SUPER_SAMPLING)}
        if stage.name == "gray":
            to_gray = self._bind(f"RGBToGray{_kind(like)[:-1]}C1R")
            return {"RGBToGray": lambda a, b: to_gray(*_rows(a), *_rows(b), _size(a))}
        return self._on_gray_bytes(stage) if _kind(like) == "_8u_C1R" else {}

    def variants(self, pipeline: str, source: Image, target: Image) -> dict[str, Work]:
        """Ways to run the pipeline, with border=nearest, from `source` to `target`."""
        parsed = stages.parse(pipeline)
        images = [source, *(self._device.allocate(target.shape) for _ in parsed[1:]), target]
        choices = [self._steps(stage, like) for stage, like in zip(parsed, images, strict=False)]
        return {name: functools.partial(stages.chain, steps, images) for name, steps in stages.combinations(choices)}
