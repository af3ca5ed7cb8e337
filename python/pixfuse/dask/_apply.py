"""A pipeline on a Dask array of any layout."""

from __future__ import annotations

from collections.abc import Mapping
from types import EllipsisType
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .._frameworks import NUMPY, describe
from .._marked import alpha_of, mark, marks_of, plain
from .._marks import Marks, Meaning
from .._pipeline import Pipeline
from .._programs import open_device
from .._shapes import DTYPES, Layout, Shape, result_layout
from ._graph import Builder
from ._steps import FIRST_OPERAND, INPUT, RESULT, Planned, Request


class _Batch(NamedTuple):
    """An `nhwc` Dask array whose channels are in one chunk, and the layout that it came in."""

    array: Any
    shape: Shape
    layout: str
    meaning: Meaning | None


def _plain_samples(chunk: NDArray[Any], alpha_is_known: bool) -> Any:
    if not alpha_is_known and (marks_of(chunk).alpha or marks_of(chunk).alpha_lost_among):
        raise ValueError(
            "a chunk has alpha, of which its Dask array knows nothing; give apply alpha=, which may be None"
        )
    return NUMPY.samples(plain(chunk))


def _to_nhwc(array: Any, layout: str) -> Any:
    array = array.transpose([layout.index(axis) for axis in "nhwc" if axis in layout])
    array = array[tuple(slice(None) if axis in layout else None for axis in "nhwc")]
    return array.rechunk((*(tuple(filter(None, lengths)) for lengths in array.chunks[:3]), -1))


def _from_nhwc(array: Any, layout: str) -> Any:
    present = [axis for axis in "nhwc" if axis in layout]
    array = array[tuple(slice(None) if axis in layout else 0 for axis in "nhwc")]
    return array.transpose([present.index(axis) for axis in layout])


def _as_batch(array: Any, layout: str | None, alpha: int | EllipsisType | None, role: str) -> _Batch:
    if not isinstance(array, da.Array) or not isinstance(array._meta, np.ndarray):
        found = "a NumPy array; try dask.array.from_array" if isinstance(array, np.ndarray) else f"{array!r:.200}"
        raise TypeError(f"apply takes a Dask array of NumPy chunks, not {found}")
    if np.isnan(array.shape).any():
        raise ValueError(f"the sizes of {role}'s chunks are unknown; call its compute_chunk_sizes() first")
    # from_array keeps an array of a subclass whole in the graph, under this key.
    original = array.dask.get(f"original-{array.name}") if f"original-{array.name}" in array.dask.layers else None
    alpha_is_known = alpha is not ... or original is not None
    alpha = alpha_of(original, layout) if alpha is ... else alpha
    meta = NUMPY.samples(np.empty((0,) * array.ndim, array.dtype))
    array = array.map_blocks(_plain_samples, alpha_is_known, dtype=meta.dtype, meta=meta)
    stand_in = np.broadcast_to(np.zeros((), array.dtype), array.shape)
    fields, axes, _ = describe((stand_in, layout, alpha), stand_in, role)
    return _Batch(_to_nhwc(array, axes), Shape(*fields), axes, marks_of(original).meaning)


def _as_operand(name: str, array: Any, source: _Batch) -> _Batch:
    """It has the source's axes, or those without the batch's, or else the default for its rank."""
    layout = next((own for own in (source.layout, source.layout.removeprefix("n")) if len(own) == array.ndim), None)
    if isinstance(array, np.ndarray):
        operand = _as_batch(da.from_array(array), layout, alpha_of(array, layout), f"${name}")
    else:
        operand = _as_batch(array, layout, ..., f"${name}")
    if operand.shape.batch not in (1, source.shape.batch):
        raise ValueError(f"${name} has {operand.shape.batch} images, but needs 1 or the array's {source.shape.batch}")
    return operand


def _run_whole(chunk: NDArray[Any], pipeline: Pipeline, meaning: Meaning | None, **options: Any) -> NDArray[Any]:
    result: NDArray[Any] = pipeline(mark(chunk, Marks(meaning=meaning)), layout="nhwc", **options)
    return result.view(np.ndarray)


def _whole_images(pipeline: Pipeline, batch: Any, result: Shape, **options: Any) -> Any:
    chunks = (batch.chunks[0], *((length,) for length in result.lengths("hwc")))
    meta = np.empty((0, 0, 0, 0), DTYPES[result.type])
    return da.map_blocks(_run_whole, batch, chunks=chunks, dtype=meta.dtype, meta=meta, pipeline=pipeline, **options)


def apply(
    pipeline: Pipeline | str,
    array: da.Array,
    *,
    layout: Layout | None = None,
    out_layout: Layout | None = None,
    alpha: int | EllipsisType | None = ...,
    device: str | None = None,
    params: Mapping[str, Any] | None = None,
) -> da.Array:
    """A lazy array with the same bytes as the pipeline gives on the array in one piece.

    The chunks are NumPy arrays, and `device` is where the workers run them. The result's chunks are of about the same
    size. A frequency stage raises a PipelineError unless its image is in one chunk. `alpha` is by default that of an
    AlphaArray given to `dask.array.from_array`. `params` has a number for each $name, or for `load $name` a NumPy or
    Dask array.
    """
    pipeline = pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
    pipeline._parameters.pack_numbers(params)  # for the errors that a call of the pipeline gives
    source, params = _as_batch(array, layout, alpha, "the array"), params or {}
    operands = {name: _as_operand(name, value, source) for name, value in params.items() if np.ndim(value) > 1}
    values = {
        name: operands[name].shape._replace(batch=1) if name in operands else float(params[name]) for name in params
    }
    request = Request(pipeline, source.shape._replace(batch=1), source.meaning, values)
    planned = Planned(request, open_device("cpu"))
    result = planned.shapes[RESULT]._replace(batch=source.shape.batch)
    out_axes = result_layout(source.layout, source.shape, result, out_layout)

    if source.array.numblocks[1:3] == (1, 1) and not operands:
        options = {"meaning": source.meaning, "alpha": source.shape.alpha, "device": device, "params": values}
        batch = _whole_images(pipeline, source.array, result, **options)
    else:
        names = enumerate(pipeline._parameters.images, FIRST_OPERAND)
        given = {INPUT: source} | {number: operands[name] for number, name in names if name in operands}
        arrays = {number: each.array.rechunk({0: 1}) for number, each in given.items()}
        batch = Builder(request, planned, arrays, device).result()
    lazy: da.Array = _from_nhwc(batch, out_axes)
    return lazy
