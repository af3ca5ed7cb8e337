"""Measuring labels that are in chunks. Each chunk is measured where it lies, and the results are merged in a tree."""

from __future__ import annotations

import itertools
from typing import Any

import dask
import dask.array as da
import numpy as np

from .. import _native
from .._devices import device_name
from .._masked import is_masked
from .._measure import Laid, Measuring, export, image_samples, label_samples
from .._shapes import Shape
from ._apply import lazy_array, to_ndhwc
from ._graph import MERGED_AT_ONCE

_AXES = "ndhwc"


def _exports(labels: Any, image: Any, has_mask: bool) -> list[tuple[_native._Array, Shape, int]]:
    exports = [export(Laid(label_samples(labels), _AXES), "the labels")]
    if is_masked(image) and not has_mask:
        raise ValueError("a chunk of the image is masked, of which its Dask array knows nothing; use dask.array.ma")
    return exports if image is None else [*exports, export(image_samples(Laid(image, _AXES), has_mask), "the image")]


def _measure_chunk(measuring: Measuring, device: str | None, origin: tuple[int, ...], labels: Any, image: Any) -> bytes:
    source, *side = (triple for triple, _, _ in _exports(labels, image, measuring.mask_channels > 0))
    measurer = measuring.start(device_name(device, -1))
    _native.measure_part(measurer, source, side[0] if side else None, 0, origin, 0)
    return _native.save_measurer(measurer)


def _merged(measuring: Measuring, *saved: bytes) -> _native._Measurer:
    measurer = measuring.start("cpu")
    for each in saved:
        _native.merge_measurer(measurer, each)
    return measurer


def _merge(measuring: Measuring, *saved: bytes) -> bytes:
    return _native.save_measurer(_merged(measuring, *saved))


def _chunked(laid: Laid) -> Any:
    array = lazy_array(laid.array)
    if not isinstance(getattr(array, "_meta", array), np.ndarray):
        raise TypeError("measure takes Dask arrays of NumPy chunks, and beside them Zarr's or NumPy's arrays")
    if np.isnan(array.shape).any():
        raise ValueError("the sizes of an array's chunks are unknown; call its compute_chunk_sizes() first")
    return to_ndhwc(array if isinstance(array, da.Array) else da.from_array(array, asarray=False), laid.layout)


def _describe(labels: Any, image: Any, is_volume: bool) -> Measuring:
    """By the samples that one pixel of each gives."""
    has_mask = image is not None and is_masked(image._meta)
    pixels = [None if each is None else np.zeros((1, 1, 1, 1, each.shape[-1]), each.dtype) for each in (labels, image)]
    depth, height, width = labels.shape[1:4]
    shape, *side = (
        one._replace(batch=depth, height=height, width=width) for _, one, _ in _exports(pixels[0], pixels[1], has_mask)
    )
    return Measuring(shape, side[0] if side else None, is_volume, image.shape[-1] if has_mask else 0)


def measure_chunks(laid_labels: Laid, laid_image: Laid | None, device: str | None) -> list[_native._Measurer]:
    """A measurer for each image or volume. Both arrays are computed at once, so they may share work."""
    labels, image = _chunked(laid_labels), laid_image and _chunked(laid_image)
    leader = image if image is not None and isinstance(laid_labels.array, np.ndarray) else labels
    chunks = (1, *leader.chunks[1:4], -1)
    measuring = _describe(labels, image, "d" in laid_labels.layout)
    measuring.start("cpu")  # for its errors
    blocks = [
        None if each is None else each.rechunk(chunks).to_delayed(optimize_graph=False) for each in (labels, image)
    ]
    starts = [[0, *itertools.accumulate(lengths)][:-1] for lengths in leader.chunks[1:4]]
    trees, shared = [], dask.delayed(measuring, traverse=False)
    for n in range(labels.shape[0]):
        tasks = [
            dask.delayed(_measure_chunk)(
                shared, device, origin, *(None if each is None else each[n, *place, 0] for each in blocks)
            )
            for place, origin in zip(np.ndindex(*map(len, starts)), itertools.product(*starts), strict=True)
        ]
        while len(tasks) > MERGED_AT_ONCE:
            groups = range(0, len(tasks), MERGED_AT_ONCE)
            tasks = [dask.delayed(_merge)(shared, *tasks[first : first + MERGED_AT_ONCE]) for first in groups]
        trees.append(tasks)
    return [_merged(measuring, *saved) for saved in dask.compute(*trees)]
