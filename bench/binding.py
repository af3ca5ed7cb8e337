"""As much of libpixfuse's public API as the benchmarks need, through ctypes."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from ctypes import byref, c_bool, c_char, c_char_p, c_int, c_int32, c_int64, c_void_p
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn, Self
from unittest import mock

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parent.parent
TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))
HOST, CUDA = range(2)
NVIDIA_DRIVER = Path("/sys/module/nvidia/version")


class PixfuseError(RuntimeError):
    """A call failed, or the library is missing."""


class Error(ctypes.Structure):
    """pxf_error."""

    _fields_ = (("status", c_int), ("offset", c_int32), ("length", c_int32), ("message", c_char * 1012))


class Shape(ctypes.Structure):
    """pxf_shape."""

    _fields_ = (
        ("width", c_int64),
        ("height", c_int64),
        ("batch", c_int64),
        ("channels", c_int32),
        ("type", c_int),
        ("has_alpha", c_bool),
        ("alpha", c_int32),
    )

    def empty_array(self) -> Array:
        """An uncleared `hw`, `hwc` or `nhwc` array of this shape."""
        sides = (self.batch, self.height, self.width, self.channels)
        kept = sides if self.batch > 1 else sides[1:] if self.channels > 1 else sides[1:3]
        return np.empty(kept, TYPES[self.type])


class Image(ctypes.Structure):
    """pxf_image. It does not keep its memory alive."""

    _fields_ = (
        ("shape", Shape),
        ("memory", c_int),
        ("data", c_void_p),
        ("offset", c_int64),
        ("stride_x", c_int64),
        ("stride_y", c_int64),
        ("stride_channel", c_int64),
        ("stride_batch", c_int64),
    )

    def band(self, rows: slice) -> Image:
        """Those rows of a single image."""
        band = Image.from_buffer_copy(self)
        band.shape.height = rows.stop - rows.start
        band.offset += rows.start * self.stride_y
        band.stride_batch = band.shape.height * self.stride_y
        return band

    def _interface(self) -> dict[str, object]:
        sides = (self.shape.height, self.shape.width, self.shape.channels)
        strides = (self.stride_y, self.stride_x, self.stride_channel)
        data, typestr = (self.data + self.offset, False), TYPES[self.shape.type].str
        return {"version": 3, "data": data, "typestr": typestr, "shape": sides, "strides": strides, "stream": None}

    def foreign(self) -> Any:
        """A single image in host or CUDA memory, as what other libraries take for an `hwc` array."""
        protocol = "__array_interface__" if self.memory == HOST else "__cuda_array_interface__"
        return SimpleNamespace(**{protocol: self._interface()})


class DeviceInfo(ctypes.Structure):
    """pxf_device_info."""

    _fields_ = (
        ("name", c_char_p),
        ("model", c_char_p),
        ("detail", c_char_p),
        ("problem", c_char_p),
        ("is_gpu", c_bool),
        ("compute_units", c_int32),
        ("memory_bytes", c_int64),
        ("memory", c_int),
    )


def library_path() -> Path:
    """At $PIXFUSE_LIBRARY, or in build/."""
    return Path(os.environ.get("PIXFUSE_LIBRARY", ROOT / "build" / "libpixfuse.so"))


def command() -> str:
    """The command beside the library."""
    return str(library_path().with_name("pixfuse"))


@cache
def library() -> ctypes.CDLL:
    """Loaded once."""
    path = str(library_path())
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise PixfuseError(f"{error}; build it with ./dev build, or name it in PIXFUSE_LIBRARY") from error
    loaded.pxf_version.restype = c_char_p
    loaded.pxf_device_get_info.restype = ctypes.POINTER(DeviceInfo)
    loaded.pxf_plan_output_shape.restype = Shape
    return loaded


def call(function: str, *arguments: object) -> None:
    """Calls a function whose last parameter is a pxf_error, and raises what it reports."""
    error = Error()
    if getattr(library(), function)(*arguments, byref(error)):
        raise PixfuseError(error.message.decode(errors="replace"))


def exit_with(main: Callable[[], int]) -> NoReturn:
    """Runs a benchmark, and ends with its status or with the library's complaint."""
    try:
        sys.exit(main())
    except PixfuseError as failure:
        sys.exit(f"error: {failure}")


def version() -> str:
    """The library's version."""
    return str(library().pxf_version().decode())


def describe(array: Any, alpha: int | None = None) -> Image:
    """Describes an `hw`, `hwc` or `nhwc` array of NumPy, in host memory, or of CuPy, in CUDA memory."""
    view = array[..., None] if array.ndim == 2 else array
    view = view[None] if view.ndim == 3 else view
    batch, height, width, channels = view.shape
    stride_batch, stride_y, stride_x, stride_channel = view.strides
    shape = Shape(width, height, batch, channels, TYPES.index(view.dtype), alpha is not None, alpha or 0)
    memory, data = (HOST, view.ctypes.data) if isinstance(view, np.ndarray) else (CUDA, view.data.ptr)
    return Image(shape, memory, data, 0, stride_x, stride_y, stride_channel, stride_batch)


class Handle:
    """An object of the library, closed at the end of a `with` block."""

    def close(self) -> None:
        """Releases it."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Device(Handle):
    """An open device, and the images allocated on it."""

    def __init__(self, name: str, threads: int = 0) -> None:
        self.pointer = c_void_p()
        self._images: list[Image] = []
        call("pxf_device_open", name.encode(), threads, byref(self.pointer))
        info = library().pxf_device_get_info(self.pointer).contents
        self.name: str = info.name.decode()
        self.model: str = info.model.decode()
        self.detail: str = info.detail.decode()
        self.compute_units: int = info.compute_units

    @staticmethod
    def cpu_up_to(instruction_set: str, threads: int = 0) -> Device:
        """The CPU, with its instruction set capped."""
        with mock.patch.dict(os.environ, PIXFUSE_CPU=instruction_set):
            return Device("cpu", threads)

    def setting(self) -> dict[str, object]:
        """What a results file says of it."""
        found: dict[str, object] = {"device": f"{self.model}, {self.detail}"}
        if self.name == "cpu":
            found["threads"] = self.compute_units
        elif "NVIDIA" in self.model and NVIDIA_DRIVER.is_file():
            found["driver"] = NVIDIA_DRIVER.read_text(encoding="ascii").strip()
        return found | {"pixfuse": version()}

    def allocate(self, shape: Shape) -> Image:
        """An image in the device's own memory, which lasts until `free_images` or `close`."""
        image = Image()
        call("pxf_image_alloc", self.pointer, byref(shape), byref(image))
        self._images.append(image)
        return image

    def copy(self, source: Image, target: Image) -> None:
        """Copies between images on the host or the device, and returns when done."""
        call("pxf_image_copy", self.pointer, byref(source), byref(target))

    def synchronize(self, stream: int | None = None) -> None:
        """Waits for the work on a stream."""
        call("pxf_device_synchronize", self.pointer, c_void_p(stream))

    def free_images(self, kept: int = 0) -> None:
        """Frees what `allocate` gave, but for so many of the oldest."""
        while len(self._images) > kept:
            library().pxf_image_free(self.pointer, byref(self._images.pop()))

    @contextlib.contextmanager
    def freeing(self) -> Iterator[None]:
        """Frees what is allocated in the `with` block, at its end."""
        kept = len(self._images)
        try:
            yield
        finally:
            self.free_images(kept)

    def close(self) -> None:
        """Closes the device. Close its plans first."""
        self.free_images()
        library().pxf_device_close(self.pointer)


class Plan(Handle):
    """A pipeline planned for a device and a shape, with one workspace."""

    def __init__(self, device: Device, text: str, shape: Shape) -> None:
        pipeline, self._plan, self._workspace = c_void_p(), c_void_p(), c_void_p()
        call("pxf_pipeline_parse", text.encode(), byref(pipeline))
        try:
            call("pxf_plan_create", device.pointer, pipeline, byref(shape), byref(self._plan))
            call("pxf_workspace_create", self._plan, byref(self._workspace))
        except PixfuseError:
            self.close()
            raise
        finally:
            library().pxf_pipeline_destroy(pipeline)
        self.output_shape: Shape = library().pxf_plan_output_shape(self._plan)

    def run(self, source: Image, target: Image, stream: int | None = None) -> None:
        """Runs it. Between two images on a GPU this only enqueues on `stream`."""
        call("pxf_run", self._workspace, byref(source), byref(target), c_void_p(stream))

    def bound(self, source: Image, target: Image) -> Callable[[], None]:
        """As `run`, with the arguments converted beforehand, which takes longer than a small image does."""
        run, error = library().pxf_run, Error()
        arguments = (self._workspace, byref(source), byref(target), None, byref(error))

        def work() -> None:
            if run(*arguments):
                raise PixfuseError(error.message.decode(errors="replace"))

        return work

    def close(self) -> None:
        """Destroys the workspace and the plan."""
        library().pxf_workspace_destroy(self._workspace)
        library().pxf_plan_destroy(self._plan)
