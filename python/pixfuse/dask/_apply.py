"""A pipeline on a Dask array of any layout."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from types import EllipsisType
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .._frameworks import NUMPY, describe
from .._marked import alpha_of, mark, marks_of, plain
from .._marks import Marks, Meaning
from .._masked import is_masked, samples_in
from .._parameters import layout_beside
from .._pipeline import Pipeline
from .._programs import open_device
from .._shapes import DTYPES, Layout, Shape, result_layout, with_volumes
from . import _masked
from ._graph import Builder
from ._stacks import Batching, original_of
from ._steps import FIRST_OPERAND, INPUT, RESULT, Planned, Request

_AXES = "ndhwc"


class _Batch(NamedTuple):
    """An `ndhwc` Dask array whose channels are in one chunk, the shape of one n, and the layout that it came in."""

    array: Any
    shape: Shape
    layout: str
    meaning: Meaning | None


def _plain_samples(chunk: NDArray[Any], alpha_is_known: bool, takes_mask: bool) -> Any:
    if is_masked(chunk) and not takes_mask:
        raise ValueError("a chunk has a mask, of which its Dask array knows nothing; make that with dask.array.ma")
    chunk = samples_in(chunk)
    if not alpha_is_known and (marks_of(chunk).alpha or marks_of(chunk).alpha_lost_among):
        raise ValueError(
            "a chunk has alpha, of which its Dask array knows nothing; give apply alpha=, which may be None"
        )
    return NUMPY.samples(plain(chunk))


def to_ndhwc(array: Any, layout: str) -> Any:
    array = array.transpose([layout.index(axis) for axis in _AXES if axis in layout])
    array = array[tuple(slice(None) if axis in layout else None for axis in _AXES)]
    return array.rechunk((*(tuple(filter(None, lengths)) for lengths in array.chunks[:-1]), -1))


def _from_ndhwc(array: Any, layout: str) -> Any:
    present = [axis for axis in _AXES if axis in layout]
    array = array[tuple(slice(None) if axis in layout else 0 for axis in _AXES)]
    return array.transpose([present.index(axis) for axis in layout])


def lazy_array(array: Any) -> Any:
    """A Zarr array as a Dask array with its chunks, and anything else as it is."""
    zarr = sys.modules.get("zarr")
    return da.from_zarr(array) if zarr and isinstance(array, zarr.Array) else array


def _as_batch(
    array: Any, layout: str | None, alpha: int | EllipsisType | None, role: str, original: Any = None
) -> _Batch:
    """`original` has its marks, where the array is no longer that of `from_array`."""
    if not isinstance(array, da.Array) or not isinstance(array._meta, np.ndarray):
        found = "a NumPy array; try dask.array.from_array" if isinstance(array, np.ndarray) else f"{array!r:.200}"
        raise TypeError(f"apply takes a Dask array of NumPy chunks or a Zarr array, not {found}")
    if np.isnan(array.shape).any():
        raise ValueError(f"the sizes of {role}'s chunks are unknown; call its compute_chunk_sizes() first")
    original = original_of(array) if original is None else original
    alpha_is_known = alpha is not ... or original is not None
    alpha = alpha_of(original, layout) if alpha is ... else alpha
    meta = NUMPY.samples(np.empty((0,) * array.ndim, array.dtype))
    mask = da.ma.getmaskarray(array) if is_masked(array._meta) else None
    array = array.map_blocks(_plain_samples, alpha_is_known, mask is not None, dtype=meta.dtype, meta=meta)
    stand_in = np.broadcast_to(np.zeros((), array.dtype), array.shape)
    fields, axes, _ = describe((stand_in, layout, alpha), stand_in, role)
    array, meaning = to_ndhwc(array, axes), marks_of(original).meaning
    if mask is not None:
        array, meaning = _masked.pack(array, to_ndhwc(mask, axes), meaning)
    return _Batch(array, Shape(*fields)._replace(batch=array.shape[1], channels=array.shape[-1]), axes, meaning)


def _as_operand(name: str, array: Any, source: _Batch) -> _Batch:
    """It has the source's axes, or those without n and perhaps d, or else the default for its rank."""
    layout = layout_beside(source.layout, array.ndim)
    if isinstance(array, np.ndarray):
        operand = _as_batch(da.from_array(array), layout, alpha_of(samples_in(array), layout), f"${name}")
    else:
        operand = _as_batch(lazy_array(array), layout, ..., f"${name}")
    count, needed = operand.array.shape[0], source.array.shape[0]
    if count not in (1, needed):
        raise ValueError(f"${name} has {count} images, but needs 1 or the array's {needed}")
    return operand


def _run_whole(chunk: NDArray[Any], pipeline: Pipeline, meaning: Meaning | None, **given: Any) -> NDArray[Any]:
    options: Any = given
    images = chunk if "d" in options["layout"] else chunk[:, 0]
    result: NDArray[Any] = pipeline._run_samples(mark(images, Marks(meaning=meaning)), options, options["params"]).view(
        np.ndarray
    )
    return result if result.ndim == len(_AXES) else result[:, None]


def _whole_images(pipeline: Pipeline, batch: Any, result: Shape, **options: Any) -> Any:
    chunks = (batch.chunks[0], *((length,) for length in result[:4]))
    meta = np.empty((0,) * len(_AXES), DTYPES[result.type])
    return da.map_blocks(_run_whole, batch, chunks=chunks, dtype=meta.dtype, meta=meta, pipeline=pipeline, **options)


def _for_each_slice(operand: Any, depth: int, like: tuple[int, ...]) -> Any:
    """A flat operand stands for each slice, in chunks like the input's if it has as many."""
    if operand.shape[1] == depth:
        return operand
    chunks = operand.chunks[0], like if sum(like) == depth else 1, *operand.chunks[2:]
    return da.broadcast_to(operand, (operand.shape[0], depth, *operand.shape[2:]), chunks)


def apply(
    pipeline: Pipeline | str,
    array: Any,
    *,
    layout: Layout | None = None,
    out_layout: Layout | None = None,
    alpha: int | EllipsisType | None = ...,
    device: str | None = None,
    params: Mapping[str, Any] | None = None,
) -> da.Array:
    """A lazy array with the same bytes as the pipeline gives on the array in one piece.

    `array` is a Zarr array, or a Dask array of NumPy chunks, and `device` is where the workers run them. A volume, with
    d in its layout, may be chunked along Z too. The result's chunks are of about the same size. A frequency stage
    raises a PipelineError unless its image is in one chunk. `alpha` is by default that of an AlphaArray given to
    `dask.array.from_array`, and a Stack given to that goes by its axes. `params` has a number for each $name, or
    for `load $name` a NumPy, Dask or Zarr array.
    """
    pipeline = pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
    pipeline._parameters.pack_numbers(params)  # for the errors that a call of the pipeline gives
    stack = original_of(array)
    if layout or out_layout or not marks_of(stack).description:
        return _apply(
            pipeline, _as_batch(lazy_array(array), layout, alpha, "the array"), out_layout, device, params or {}
        )
    batching = Batching(stack)
    pipeline, params = pipeline._loading_for(stack, params)
    source = _as_batch(batching.batch(array, stack.axes), batching.layout, alpha, "the array", batching.first())
    params = {
        name: batching.operand(name, lazy_array(value)) if np.ndim(value) > 1 else value
        for name, value in (params or {}).items()
    }
    lazy: da.Array = batching.restore(_apply(pipeline, source, ..., device, params))
    return lazy


def _apply(
    pipeline: Pipeline,
    source: _Batch,
    out_layout: Layout | EllipsisType | None,
    device: str | None,
    params: Mapping[str, Any],
) -> da.Array:
    """With `...` for a layout, the result has every axis that it can."""
    operands = {name: _as_operand(name, value, source) for name, value in params.items() if np.ndim(value) > 1}
    values = {name: operands[name].shape if name in operands else float(params[name]) for name in params}
    is_volume, count = "d" in source.layout, source.array.shape[0]
    masks = {name: each.meaning.mask_channels for name, each in operands.items() if each.meaning}
    meanings = tuple((name, Meaning(mask_channels=channels)) for name, channels in masks.items())
    request = Request(pipeline, source.shape, source.meaning, values, source.shape.batch * is_volume, meanings)
    planned = Planned(request, open_device("cpu"))
    result = planned.shapes[RESULT]
    if out_layout is ...:
        out_layout = "ndhwc" if planned.gives_volume else "nhwc"
    out_axes = result_layout(
        source.layout,
        (source.meaning or Meaning()).without_mask(source.shape),
        planned.meaning.without_mask(result if is_volume else result._replace(batch=count)),
        out_layout,
        planned.gives_volume,
    )
    with_volumes((), out_axes, count)

    if source.array.numblocks[1:4] == (1, 1, 1) and not operands:
        options = {"meaning": source.meaning, "alpha": source.shape.alpha, "device": device, "params": values}
        batch = _whole_images(pipeline, source.array, result, layout="ndhwc" if is_volume else "nhwc", **options)
    else:
        arrays = {INPUT: source.array.rechunk({0: 1})}
        for number, name in enumerate(pipeline._parameters.images, FIRST_OPERAND):
            if name in operands and number in planned.shapes:
                operand, depth = operands[name].array.rechunk({0: 1}), planned.shapes[number].batch
                arrays[number] = _for_each_slice(operand, depth, source.array.chunks[1])
        batch = Builder(request, planned, arrays, device).result()
    lazy: da.Array = _from_ndhwc(_masked.unpack(batch, planned.meaning), out_axes)
    return lazy
