"""The benchmarks' pipelines in NVIDIA's NPP, through ctypes, in each variant that might be the fastest."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_void_p
from typing import Any

import numpy as np

from bench.harness import resident, stages
from bench.harness.images import Array
from bench.harness.rows import Failure
from bench.harness.stages import Stage
from bench.harness.timing import Work
from bench.peers.toolkit import load

REPLICATE, GREATER, LINEAR, SUPER_SAMPLING = 2, 4, 2, 8
SOBEL, MASK_3_BY_3, NORM_L2 = 0, 200, 2
# The pixels at each edge that a call with no border leaves out. It keeps the rest aligned.
MARGIN = 16


class Image:
    """A CuPy `hwc` array with interleaved channels, as the arguments that NPP takes, made before anything is timed."""

    def __init__(self, array: Any) -> None:
        height, width, self.channels = array.shape
        self.array, self.size = array, Pair(width, height)
        self.rows = c_void_p(array.data.ptr), array.strides[0]
        self.whole = *self.rows, self.size, Rectangle(0, 0, width, height)
        self.inside_margin = c_void_p(array.data.ptr + MARGIN * sum(array.strides[:2])), array.strides[0]
        # How the names of the functions for such an image end.
        self.kind = f"_{8 * array.itemsize}{array.dtype.kind}_C{self.channels}R"

    def gapless_like(self) -> Image:
        """A new image of its shape and type."""
        return Image(resident.gapless_like(self.array))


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


def _window(width: int, height: int) -> tuple[Pair, Pair]:
    return Pair(width, height), Pair(width // 2, height // 2)


class Npp:
    """NPP on cuda:0's default stream. It shares the primary context with pixfuse, and so its memory."""

    name = "NPP"
    WITHOUT_EDGES = ("FilterMedian",)

    def __init__(self) -> None:
        self._held: list[Any] = []  # the tables and scratch memory that the latest variants use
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
                raise Failure(f"this version of NPP lacks {symbol}")
            if (status := functions[0](*arguments, *last)) < 0:
                raise Failure(f"{symbol} failed with status {status}")

        return call

    def _pointer_to(self, array: Any) -> c_void_p:
        self._held.append(array)
        return c_void_p(array.data.ptr)

    def _scratch(self, count: int) -> c_void_p:
        return self._pointer_to(resident.cupy().empty(count + (1 << 16), np.uint8))

    def _upload(self, values: Array) -> c_void_p:
        return self._pointer_to(resident.cupy().asarray(np.ascontiguousarray(values)))

    def _filter(self, name: str, *details: object, after_border: tuple[object, ...] = ()) -> Step:
        call, rest = self._bind(name), (*details, REPLICATE, *after_border)
        return lambda a, b: call(*a.rows, a.size, Pair(0, 0), *b.rows, b.size, *rest)

    def _gaussians(self, stage: Stage, like: Image) -> dict[str, Step]:
        reach, weights = stage.size // 2, stages.gaussian_weights(stage.number, stage.size)
        floats, whole = self._upload(weights.astype(np.float32)), np.round(weights * 4096).astype(np.int32)
        kind, between = like.kind, like.gapless_like()
        is_float = "32f" in kind

        def two_passes(suffix: str, *details: object) -> Step:
            steps = [self._filter(f"Filter{axis}Border{suffix}{kind}", *details) for axis in ("Row", "Column")]
            return lambda a, b: stages.chain(steps, [a, between, b])

        steps = {
            "GaussAdvanced": self._filter(f"FilterGaussAdvancedBorder{kind}", len(weights), floats),
            "Row + Column": two_passes("" if is_float else "32f", floats, len(weights), reach),
        }
        if not is_float:
            steps["integer Row + Column"] = two_passes("", self._upload(whole), len(weights), reach, int(whole.sum()))
        return steps

    def _matrices(self, stage: Stage, like: Image) -> dict[str, Step]:
        window, kind, steps = _window(stage.size, stage.size), like.kind, {}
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
        measure(like.size, like.channels, byref(count))
        scratch = self._scratch(count.value)
        return {
            "FilterBox": self._filter(f"FilterBoxBorder{like.kind}", *window),
            "FilterBoxAdvanced": self._filter(f"FilterBoxBorderAdvanced{like.kind}", *window, after_border=(scratch,)),
        }

    def _medians(self, stage: Stage, like: Image) -> dict[str, Step]:
        inner = Pair(like.size.x - 2 * MARGIN, like.size.y - 2 * MARGIN)
        (sides, anchor), count = _window(stage.size, stage.size), c_uint()
        self._bind(f"FilterMedianGetBufferSize{like.kind}")(inner, sides, byref(count))
        median, scratch = self._bind(f"FilterMedian{like.kind}"), self._scratch(count.value)

        return {"FilterMedian": lambda a, b: median(*a.inside_margin, *b.inside_margin, inner, sides, anchor, scratch)}

    def _extremes(self, stage: Stage, like: Image) -> dict[str, Step]:
        if "shape" in stage.options:
            return {}
        name, between = "FilterMax" if stage.name == "dilate" else "FilterMin", like.gapless_like()
        windows = [_window(stage.size, 1), _window(1, stage.size)]
        steps = [self._filter(f"{name}Border{like.kind}", *window) for window in windows]
        return {f"{name} twice": lambda a, b: stages.chain(steps, [a, between, b])}

    def _on_gray_bytes(self, stage: Stage) -> dict[str, Step]:
        if stage.name == "adaptive":
            details = (Pair(stage.size, stage.size), c_float(5), 255, 0)
            return {"ThresholdAdaptiveBox": self._filter("FilterThresholdAdaptiveBoxBorder_8u_C1R", *details)}
        if stage.name == "threshold":
            compare, level = self._bind("CompareC_8u_C1R"), int(stage.number)
            return {"CompareC": lambda a, b: compare(*a.rows, level, *b.rows, a.size, GREATER)}
        if stage.name == "gamma":
            look_up = self._bind("LUTPalette_8u_C1R")
            table = self._upload(stages.gamma_table(stage.number, np.dtype(np.uint8)))
            return {"LUTPalette": lambda a, b: look_up(*a.rows, *b.rows, a.size, table, 8)}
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
            resize = self._bind(f"Resize{like.kind}")
            return {"Resize": lambda a, b: resize(*a.whole, *b.whole, SUPER_SAMPLING)}
        if stage.name == "gray":
            to_gray = self._bind(f"RGBToGray{like.kind[:-1]}C1R")
            return {"RGBToGray": lambda a, b: to_gray(*a.rows, *b.rows, a.size)}
        return self._on_gray_bytes(stage) if like.kind == "_8u_C1R" else {}

    def variants(self, pipeline: str, source: Any, target: Any) -> dict[str, Work]:
        """Ways to run the pipeline, with border=nearest, from `source` to `target`."""
        parsed, self._held = stages.parse(pipeline), []
        images = [Image(each) for each in (source, *(resident.gapless_like(target) for _ in parsed[1:]), target)]
        choices = [self._steps(stage, like) for stage, like in zip(parsed, images, strict=False)]
        return {name: functools.partial(stages.chain, steps, images) for name, steps in stages.combinations(choices)}

    def bilateral(self, array: Any, result: Any, radius: int, sigma: float, spread: float) -> Work:
        """Between two `hw` arrays of u8. Its window is a square."""
        step = self._filter("FilterBilateralGaussBorder_8u_C1R", radius, 1, c_float(spread**2), c_float(sigma**2))
        return functools.partial(step, Image(array[..., None]), Image(result[..., None]))

    def canny(self, array: Any, low: int, high: int) -> Work:
        """On an `hw` array of u8. The work gives the result."""
        source, needed = Image(array[..., None]), c_int()
        target, call = source.gapless_like(), self._bind("FilterCannyBorder_8u_C1R")
        self._bind("FilterCannyBorderGetBufferSize", has_context=False)(source.size, byref(needed))
        how = SOBEL, MASK_3_BY_3, low, high, NORM_L2, REPLICATE, self._scratch(needed.value)

        def work(_: object = self) -> Any:  # which holds the scratch memory
            call(*source.rows, source.size, Pair(0, 0), *target.rows, source.size, *how)
            return target.array

        return work

    def warps(self, matrix: Array, source: Any, target: Any) -> dict[str, Work]:
        """Linear, by a 3x3 matrix from `source` to `target`. It leaves the margin as it was."""
        a, b, coefficients = Image(source), Image(target), (ctypes.c_double * 9)(*matrix.flat)
        name = "WarpPerspective" if matrix[2, :2].any() else "WarpAffine"
        (data, pitch), bounds = a.rows, a.whole[-1]
        arguments = data, a.size, pitch, bounds, *b.rows, b.whole[-1], coefficients, LINEAR
        return {name: functools.partial(self._bind(name + a.kind), *arguments)}
