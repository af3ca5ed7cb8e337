"""What differs between array libraries: how they share memory, allocate it and order work. None is imported here."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _pillow
from ._marked import mark
from ._marks import NO_MARKS, Marks
from ._shapes import DTYPES, MOST_PLAIN_CHANNELS, TYPE_NAMES, Shape, check_default_layout

# CUDA's handle, which DLPack shares.
LEGACY_STREAM = 1


class Framework:
    """NumPy."""

    # Whether the framework's own work may go to another stream than `stream` gives.
    needs_waiting = False
    gives_numpy = True

    def samples(self, array: Any, true: int = 255) -> Any:
        """The array itself, or a copy if it is of `bool`, whose True becomes `true`, or is byte-swapped."""
        dtype = array.dtype
        if dtype.kind == "b":
            return array.astype(np.uint8) * np.uint8(true)
        return array if dtype.isnative else array.astype(dtype.newbyteorder("="))

    def export(self, array: Any) -> object:
        """A buffer or a DLPack capsule, without waiting for a GPU."""
        return array

    def export_out(self, array: Any) -> object:
        """The same, of an array of the caller's that is about to be overwritten."""
        return self.export(array)

    def stream(self, gpu: int) -> tuple[int, object]:
        """The current stream's handle, and what keeps that handle from being given to another stream."""
        return LEGACY_STREAM, None

    def empty(self, like: Any, lengths: tuple[int, ...], sample_type: int, gpu: int) -> Any:
        """Room for a result, on the device of `like`."""
        return np.empty(lengths, DTYPES[sample_type])

    def finish(self, like: Any, result: Any, marks: Marks) -> Any:
        """What the caller gets of a result from `empty`."""
        return result if marks is NO_MARKS or type(result) is not np.ndarray else mark(result, marks)

    def to_host(self, array: Any) -> NDArray[Any]:
        """The same samples, copied if they are on a GPU."""
        return np.asarray(array)


class Masked(Framework):
    """NumPy's masked arrays, which must be packed before the library sees them."""

    def samples(self, array: Any, true: int = 255) -> Any:
        return array

    def export(self, array: Any) -> object:
        return self.to_host(array)

    def to_host(self, array: Any) -> NDArray[Any]:
        raise TypeError("a masked array's mask cannot be used here; pass array.filled() or array.data")


class Buffer(Framework):
    """Any other exporter of the buffer protocol."""

    def samples(self, array: Any, true: int = 255) -> Any:
        return super().samples(np.asarray(memoryview(array)), true)


class Pillow(Framework):
    """Pillow, whose images are copied into NumPy's arrays."""

    def samples(self, array: Any, true: int = 255) -> Any:
        return _pillow.to_array(array)

    def export_out(self, array: Any) -> object:
        raise TypeError("out must be an array, not a Pillow image")


class Torch(Framework):
    """PyTorch."""

    gives_numpy = False

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._dtypes = [getattr(torch, name, None) for name in TYPE_NAMES]
        # Tensor.__dlpack__ and torch.cuda.current_stream would each take several microseconds.
        self._to_dlpack = torch.utils.dlpack.to_dlpack
        self._stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
        )

    def samples(self, array: Any, true: int = 255) -> Any:
        return array.to(self._torch.uint8) * true if array.dtype is self._torch.bool else array

    def export(self, array: Any) -> object:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("the tensor requires a gradient, which pixfuse does not give; pass tensor.detach()")
        if array.is_neg():
            raise ValueError("the tensor is a negated view, which DLPack cannot describe; pass tensor.resolve_neg()")
        return self._to_dlpack(array)

    def export_plain(self, arrays: tuple[Any, ...]) -> list[object]:
        """A capsule for each, or none at all if one may be a file, must be converted or is refused."""
        boolean = self._torch.bool
        if any(each.ndim == 1 or each.dtype is boolean or each.requires_grad or each.is_neg() for each in arrays):
            return []
        try:
            return list(map(self._to_dlpack, arrays))
        except (TypeError, ValueError):
            return []

    def export_out(self, array: Any) -> object:
        capsule = self.export(array)
        # So that a backward pass which saved the old samples fails, as after any other change in place.
        if hasattr(self._torch.autograd.graph, "increment_version") and not array.is_inference():
            self._torch.autograd.graph.increment_version(array)
        return capsule

    def stream(self, gpu: int) -> tuple[int, object]:
        return self._stream(gpu), None

    def empty(self, like: Any, lengths: tuple[int, ...], sample_type: int, gpu: int) -> Any:
        if self._dtypes[sample_type] is None:
            raise TypeError(f"the result is {TYPE_NAMES[sample_type]}, which this version of PyTorch lacks")
        return like.new_empty(lengths, dtype=self._dtypes[sample_type])

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu().numpy())


class CuPy(Framework):
    """CuPy."""

    gives_numpy = False

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def samples(self, array: Any, true: int = 255) -> Any:
        if array.dtype.kind != "b":
            return array
        with array.device:
            return super().samples(array, true)

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def stream(self, gpu: int) -> tuple[int, object]:
        current = self._cupy.cuda.get_current_stream(gpu)
        return current.ptr, current

    def empty(self, like: Any, lengths: tuple[int, ...], sample_type: int, gpu: int) -> Any:
        if self._cupy.cuda.runtime.getDevice() == gpu:
            return self._cupy.empty(lengths, DTYPES[sample_type])
        with like.device:
            return self._cupy.empty(lengths, DTYPES[sample_type])

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())


def is_on_cuda(array: Any) -> bool:
    """Of an exporter of DLPack."""
    return array.__dlpack_device__()[0] in (2, 13)


def _is_immutable(array: Any) -> bool:
    """JAX and TensorFlow do not say so through DLPack, but they refuse even to assign no samples."""
    if not hasattr(array, "__getitem__"):
        return False
    try:
        array[:0, ...] = array[:0, ...]
    except (TypeError, ValueError):
        return True
    return False


class DLPack(Framework):
    """Any other exporter of DLPack. Its results are made through the array API, if it has that."""

    needs_waiting = True
    gives_numpy = False

    def samples(self, array: Any, true: int = 255) -> Any:
        if not hasattr(array, "dtype") or not hasattr(array, "__array_namespace__"):
            return array
        space = array.__array_namespace__()
        return space.astype(array, space.uint8) * true if array.dtype == space.bool else array

    def export_out(self, array: Any) -> object:
        if _is_immutable(array):
            raise ValueError(f"out is read-only: its library never changes a {type(array).__name__}")
        return self.export(array)

    def export(self, array: Any) -> object:
        ordering = {"stream": LEGACY_STREAM} if is_on_cuda(array) else {}
        try:
            return array.__dlpack__(max_version=(1, 0), **ordering)
        except TypeError:
            return array.__dlpack__(**ordering)

    def empty(self, like: Any, lengths: tuple[int, ...], sample_type: int, gpu: int) -> Any:
        if gpu < 0:
            return super().empty(like, lengths, sample_type, gpu)
        if not hasattr(like, "__array_namespace__"):
            raise TypeError(f"pixfuse cannot allocate a {type(like).__name__} on a GPU; give one as out=")
        space = like.__array_namespace__()
        dtype = getattr(space, TYPE_NAMES[sample_type])
        if _is_immutable(space.zeros((1,), dtype=dtype, device=like.device)):
            return super().empty(like, lengths, sample_type, gpu)
        return space.zeros(lengths, dtype=dtype, device=like.device)

    def finish(self, like: Any, result: Any, marks: Marks) -> Any:
        if not isinstance(result, np.ndarray) or not hasattr(like, "__array_namespace__"):
            return super().finish(like, result, marks)
        space = like.__array_namespace__()
        return space.asarray(result, device=like.device) if is_on_cuda(like) else space.from_dlpack(result)

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)


NUMPY, MASKED, BUFFER, PILLOW, DLPACK = Framework(), Masked(), Buffer(), Pillow(), DLPack()


@functools.cache
def _adapter(kind: type[Torch | CuPy], module: object) -> Framework:
    return kind(module)


def _choose(array: Any) -> Framework:
    torch, cupy, masked, pillow = (sys.modules.get(name) for name in ("torch", "cupy", "numpy.ma", "PIL.Image"))
    if masked and isinstance(array, masked.MaskedArray):
        return MASKED
    if torch and isinstance(array, torch.Tensor):
        return _adapter(Torch, torch)
    if cupy and isinstance(array, cupy.ndarray):
        return _adapter(CuPy, cupy)
    if isinstance(array, np.ndarray):
        return NUMPY
    if pillow and isinstance(array, pillow.Image):
        return PILLOW
    if hasattr(array, "__dlpack__"):
        return DLPACK
    try:
        memoryview(array).release()
    except TypeError:
        hint = "pixfuse.dask.apply takes it" if hasattr(array, "dask") else "try numpy.asarray"
        raise TypeError(f"a {type(array).__name__} has neither DLPack nor the buffer protocol; {hint}") from None
    return BUFFER


_known: dict[type, Framework] = {}


def framework_of(array: object) -> Framework:
    """Raises a TypeError for what is no array."""
    return _known.get(type(array)) or _known.setdefault(type(array), _choose(array))


def samples_of(array: Any, true: int = 255) -> Any:
    """What any accepted kind of image is run as."""
    return framework_of(array).samples(array, true)


def _blamed(error: Exception, array: object, role: str) -> Exception:
    about = f", of {array.dtype} {tuple(array.shape)}" if hasattr(array, "dtype") and hasattr(array, "shape") else ""
    return type(error)(f"{role}{about}: {error}")


def survey(memory: object, array: object, role: str) -> tuple[tuple[int, ...], int, int]:
    """The lengths of the axes, the type, and the CUDA device or -1."""
    try:
        return _native.survey(memory)
    except (TypeError, ValueError) as error:
        raise _blamed(error, array, role) from None


def count_volumes(triple: _native._Array) -> int:
    """Of an array that has been described. A flat one counts as one."""
    layout = triple[1] or ""
    return _native.survey(triple[0])[0][0] if "n" in layout and "d" in layout else 1


def describe(triple: _native._Array, array: object, role: str) -> tuple[_native._Shape, str, int]:
    """The shape, the layout, and the CUDA device or -1."""
    try:
        found = _native.describe(triple)
        if found[0][3] > MOST_PLAIN_CHANNELS and triple[1] is None:
            check_default_layout(Shape(*found[0]), found[1])
        return found
    except (TypeError, ValueError) as error:
        raise _blamed(error, array, role) from None
