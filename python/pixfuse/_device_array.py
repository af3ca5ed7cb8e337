"""Results on a GPU that belong to no array library."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._shapes import DTYPES

_DLPACK_HOST, _DLPACK_CUDA = 1, 2
# As CUDA aligns its own allocations, which JAX relies on.
_ALIGNMENT = 256


class DeviceArray:
    """Finished, gapless samples on a CUDA device.

    `torch.from_dlpack`, `cupy.from_dlpack` and the like take them without a copy, and `numpy.asarray` downloads them.
    """

    def __init__(
        self, memory: _native._Memory, gpu: int, offset: int, shape: tuple[int, ...], sample_type: int
    ) -> None:
        self._memory, self._gpu, self._offset, self._type = memory, gpu, offset, sample_type
        self.shape, self.dtype = shape, DTYPES[sample_type]

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.dtype} {self.shape} on cuda:{self._gpu}>"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> DeviceArray:
        """One image of a batch, or another part along the first axis."""
        if len(self.shape) == 1:
            raise TypeError("a sample cannot be read where it lies; download the array with numpy.asarray")
        start = range(len(self))[operator.index(index)] * math.prod(self.shape[1:]) * self.dtype.itemsize
        return DeviceArray(self._memory, self._gpu, self._offset + start, self.shape[1:], self._type)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_HOST, 0) if self._gpu < 0 else (_DLPACK_CUDA, self._gpu)

    def __dlpack__(
        self, *, stream: object = None, max_version: object = None, dl_device: Any = None, copy: bool | None = None
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray is only lent where it lies; numpy.asarray downloads it")
        return _native.lend(self._memory, self._gpu, self._offset, self._type, *self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray comes to the host only as a copy")
        samples = np.empty(self.shape, self.dtype)
        _native.download(self._memory, self._offset, samples)
        return np.asarray(samples, dtype)


def allocate(device: _native._Device, gpu: int, wanted: list[tuple[tuple[int, ...], int]]) -> list[DeviceArray]:
    """An array for each pair of lengths and type. They share one allocation, since each costs far more than a run."""
    offsets = [0]
    for lengths, sample_type in wanted:
        size = math.prod(lengths) * DTYPES[sample_type].itemsize
        offsets.append(offsets[-1] + size + -size % _ALIGNMENT)
    memory = _native.allocate(device, offsets.pop())
    return [DeviceArray(memory, gpu, offset, *each) for offset, each in zip(offsets, wanted, strict=True)]
