"""Masked Dask arrays, with their channels last and in one chunk, as the library takes and gives them."""

from __future__ import annotations

from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .._marks import Meaning
from .._masked import equals_nodata


def _joined(samples: NDArray[Any], mask: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([samples, ~mask], -1, dtype=samples.dtype)


def pack(samples: Any, mask: Any, meaning: Meaning | None) -> tuple[Any, Meaning]:
    """With a mask channel for each channel, as the chunks are not known yet."""
    channels = samples.shape[-1]
    chunks = *samples.chunks[:-1], (2 * channels,)
    packed = da.map_blocks(_joined, samples, mask, chunks=chunks, dtype=samples.dtype, meta=samples._meta)
    return packed, (meaning or Meaning())._replace(mask_channels=channels)


def _parted(chunk: NDArray[Any], nodata: float | None, channels: int) -> Any:
    samples = chunk[..., :channels]
    mask = chunk[..., channels:] == 0 if nodata is None else equals_nodata(samples, nodata)
    return np.ma.array(samples, mask=np.broadcast_to(mask, samples.shape).copy(), fill_value=nodata)


def unpack(packed: Any, meaning: Meaning) -> Any:
    """A masked array if the meaning has missing samples."""
    if not meaning.has_missing():
        return packed
    channels = packed.shape[-1] - meaning.mask_channels
    chunks, meta = (*packed.chunks[:-1], (channels,)), np.ma.zeros((0,) * packed.ndim, packed.dtype)
    return packed.map_blocks(_parted, meaning.nodata, channels, chunks=chunks, dtype=packed.dtype, meta=meta)
