"""A pipeline on a Dask array of any layout."""

from __future__ import annotations

from types import EllipsisType
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _syntax
from .._frameworks import NUMPY, describe
from .._marked import alpha_of, marks_of, plain
from .._pipeline import Pipeline
from .._shapes import DTYPES, Layout, Shape, result_layout
from ._chunked import Chunked, plan_for, run_chunk
from ._stages import Splitter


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


def _whole_images(pipeline: Pipeline, batch: Any, result: Shape, **options: Any) -> Any:
    chunks = (batch.chunks[0], *((length,) for length in result.lengths("hwc")))
    meta = np.empty((0, 0, 0, 0), DTYPES[result.type])
    return da.map_blocks(run_chunk, batch, chunks=chunks, dtype=meta.dtype, meta=meta, pipeline=pipeline, **options)


def apply(
    pipeline: Pipeline | str,
    array: da.Array,
    *,
    layout: Layout | None = None,
    out_layout: Layout | None = None,
    alpha: int | EllipsisType | None = ...,
    device: str | None = None,
) -> da.Array:
    """A lazy array with the same bytes as the pipeline gives on the array in one piece.

    The chunks are NumPy arrays, and `device` is where the workers run them. The overlap comes from the plan; otsu,
    stretch and equalize add up the chunks' histograms. A geometry or frequency stage raises a PipelineError unless the
    array is chunked only along its batch. `alpha` is by default that of an AlphaArray given to `dask.array.from_array`.
    """
    pipeline = pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
    if not isinstance(array, da.Array) or not isinstance(array._meta, np.ndarray):
        raise TypeError(f"apply takes a Dask array of NumPy chunks, not {array!r:.200}")
    if np.isnan(array.shape).any():
        raise ValueError("the sizes of the array's chunks are unknown; call its compute_chunk_sizes() first")
    # from_array keeps an array of a subclass whole in the graph, under this key.
    original = array.dask.get(f"original-{array.name}") if f"original-{array.name}" in array.dask.layers else None
    alpha_is_known = alpha is not ... or original is not None
    alpha = alpha_of(original, layout) if alpha is ... else alpha
    meaning = marks_of(original).meaning
    meta = NUMPY.samples(np.empty((0,) * array.ndim, array.dtype))
    array = array.map_blocks(_plain_samples, alpha_is_known, dtype=meta.dtype, meta=meta)
    stand_in = np.broadcast_to(np.zeros((), array.dtype), array.shape)
    fields, axes, _ = describe((stand_in, layout, alpha), stand_in, "the array")
    shape = Shape(*fields)
    result = plan_for(pipeline, shape, meaning).result
    out_axes = result_layout(axes, shape, result, out_layout)

    batch = _to_nhwc(array, axes)
    if batch.numblocks[1:3] == (1, 1):
        batch = _whole_images(pipeline, batch, result, meaning=meaning, alpha=shape.alpha, device=device)
    else:
        splitter, stages = Splitter(pipeline, device), _syntax.parse(pipeline.text)
        batch = da.stack(
            [splitter.run(stages, Chunked(batch[n], shape.alpha, meaning)).array for n in range(shape.batch)]
        )
    lazy: da.Array = _from_nhwc(batch, out_axes)
    return lazy
