"""One image in chunks, and running a pipeline on each of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import overlap, trim_internal
from numpy.typing import NDArray

from .._marked import mark
from .._marks import Marks, Meaning
from .._pipeline import Pipeline
from .._plans import Plan
from .._shapes import DTYPES, Shape


class Chunked(NamedTuple):
    """An `hwc` Dask array, whose channels are in one chunk."""

    array: Any
    alpha: int | None
    meaning: Meaning | None = None

    @property
    def shape(self) -> Shape:
        """Of the whole image."""
        height, width, channels = self.array.shape
        return Shape(1, height, width, channels, DTYPES.index(self.array.dtype), self.alpha)


def plan_for(pipeline: Pipeline, shape: Shape, meaning: Meaning | None = None) -> Plan:
    """It is never run, so the image may be of any size."""
    return Plan(pipeline._handle, shape, "nhwc", None, "cpu", meaning)


def map_chunks(function: Any, result: Shape, first: Any, *others: Any, **keywords: Any) -> Any:
    """Each chunk keeps its height and width, and takes the result's channels and type."""
    meta = np.empty((0, 0, 0), DTYPES[result.type])
    chunks = (*first.chunks[:2], (result.channels,))
    return da.map_blocks(function, first, *others, chunks=chunks, dtype=meta.dtype, meta=meta, **keywords)


def run_chunk(chunk: NDArray[Any], pipeline: Pipeline, meaning: Meaning | None, **options: Any) -> NDArray[Any]:
    """The result has no mark."""
    result: NDArray[Any] = pipeline(
        mark(chunk, Marks(meaning=meaning)), layout="hwc" if chunk.ndim == 3 else "nhwc", **options
    )
    return result.view(np.ndarray)


def _at_least(lengths: tuple[int, ...], least: int) -> tuple[int, ...]:
    """Joins the chunks that are shorter to their neighbours."""
    joined = [0]
    for length in lengths:
        if joined[-1] >= least:
            joined.append(0)
        joined[-1] += length
    if len(joined) > 1 and joined[-1] < least:
        joined[-2:] = [sum(joined[-2:])]
    return tuple(joined)


def run_with_overlap(
    pipeline: Pipeline, image: Chunked, reach: tuple[int, int], wraps: bool, device: str | None
) -> Chunked:
    """Each chunk runs as a smaller image, with a margin that the border spoils and that is then cut off.

    There is no margin at the image's own edges, where each stage's own border is right, unless all the stages wrap.
    """
    plan = plan_for(pipeline, image.shape, image.meaning)
    lengths = [_at_least(image.array.chunks[axis], reach[axis]) for axis in (0, 1)]
    depth = {axis: reach[axis] if len(lengths[axis]) > 1 else 0 for axis in (0, 1)} | {2: 0}
    boundary = {axis: "periodic" if wraps and margin else "none" for axis, margin in depth.items()}
    array = image.array.rechunk((*lengths, -1))
    if any(depth.values()):
        array = overlap(array, depth, boundary)
    options = {"meaning": image.meaning, "alpha": image.alpha, "out_layout": "hwc", "device": device}
    array = map_chunks(run_chunk, plan.result, array, pipeline=pipeline, **options)
    if any(depth.values()):
        array = trim_internal(array, depth, boundary)
    return Chunked(array.rechunk((*image.array.chunks[:2], -1)), plan.result.alpha, plan.marks.meaning)
