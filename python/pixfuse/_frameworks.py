"""What differs between array libraries: how they share memory, allocate it and order work. None is imported here."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._alpha import mark
from ._shapes import DTYPES, TYPE_NAMES

# CUDA's handles, which DLPack shares.
LEGACY_STREAM, THREADS_OWN_STREAM = 1, 2


class Framework:
    """NumPy, which also stands for every other exporter of the buffer protocol."""

    # Whether the framework's own work may go to another stream than `stream` gives.
    needs_waiting = False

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

    def finish(self, like: Any, result: Any, alpha: int | None) -> Any:
        """What the caller gets of a result from `empty`, whose last axis has that alpha."""
        return result if alpha is None else mark(result, alpha)

    def to_host(self, array: Any) -> NDArray[Any]:
        """The same samples, copied if they are on a GPU."""
        return np.asarray(array)

    def can_join(self, array: Any) -> bool:
        """Whether it can be indexed and concatenated."""
        return hasattr(array, "dtype")

    def concatenate(self, arrays: list[Any], axis: int) -> Any:
        """On their device and the current stream."""
        return np.concatenate(arrays, axis)


class Torch(Framework):
    """PyTorch."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._dtypes = [getattr(torch, name, None) for name in TYPE_NAMES]
        # Tensor.__dlpack__ and torch.cuda.current_stream would each take several microseconds.
        self._to_dlpack = torch.utils.dlpack.to_dlpack
        self._stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
        )

    def export(self, array: Any) -> object:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("the tensor requires a gradient, which pixfuse does not give; pass tensor.detach()")
        if array.is_neg():
            raise ValueError("the tensor is a negated view, which DLPack cannot describe; pass tensor.resolve_neg()")
        return self._to_dlpack(array)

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

    def finish(self, like: Any, result: Any, alpha: int | None) -> Any:
        return result

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu().numpy())

    def concatenate(self, arrays: list[Any], axis: int) -> Any:
        return self._torch.cat(arrays, axis)


class CuPy(Framework):
    """CuPy."""

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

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

    def finish(self, like: Any, result: Any, alpha: int | None) -> Any:
        return result

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def concatenate(self, arrays: list[Any], axis: int) -> Any:
        with arrays[0].device:
            return self._cupy.concatenate(arrays, axis)


class DLPack(Framework):
    """Any other exporter of DLPack. Its results are made through the array API, if it has that."""

    needs_waiting = True

    def export(self, array: Any) -> object:
        on_cuda = array.__dlpack_device__()[0] in (2, 13)
        ordering = {"stream": LEGACY_STREAM} if on_cuda else {}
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
        return space.zeros(lengths, dtype=getattr(space, TYPE_NAMES[sample_type]), device=like.device)

    def finish(self, like: Any, result: Any, alpha: int | None) -> Any:
        if isinstance(result, np.ndarray) and hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(result)
        return result

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)

    def can_join(self, array: Any) -> bool:
        return hasattr(array, "dtype") and hasattr(array, "__array_namespace__")

    def concatenate(self, arrays: list[Any], axis: int) -> Any:
        return arrays[0].__array_namespace__().concat(arrays, axis=axis)


NUMPY, DLPACK = Framework(), DLPack()


@functools.cache
def _adapter(kind: type[Torch | CuPy], module: object) -> Framework:
    return kind(module)


def _choose(array: Any) -> Framework:
    torch, cupy, masked = (sys.modules.get(name) for name in ("torch", "cupy", "numpy.ma"))
    if masked and isinstance(array, masked.MaskedArray):
        raise TypeError("pixfuse would ignore a masked array's mask; pass array.filled() or array.data")
    if torch and isinstance(array, torch.Tensor):
        return _adapter(Torch, torch)
    if cupy and isinstance(array, cupy.ndarray):
        return _adapter(CuPy, cupy)
    if isinstance(array, np.ndarray):
        return NUMPY
    if hasattr(array, "__dlpack__"):
        return DLPACK
    try:
        memoryview(array).release()
    except TypeError:
        hint = "pixfuse.dask.apply takes it" if hasattr(array, "dask") else "try numpy.asarray"
        raise TypeError(f"a {type(array).__name__} has neither DLPack nor the buffer protocol; {hint}") from None
    return NUMPY


_known: dict[type, Framework] = {}


def framework_of(array: object) -> Framework:
    """Raises a TypeError for what is no array."""
    return _known.get(type(array)) or _known.setdefault(type(array), _choose(array))
