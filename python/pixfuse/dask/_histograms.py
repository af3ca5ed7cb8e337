"""otsu, stretch and equalize: the chunks' histograms are added up, and the library decides from the sum."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._pipeline import Pipeline
from ._chunked import Chunked, map_chunks, plan_for, run_with_overlap

NAMES = frozenset({"otsu", "stretch", "equalize"})

# As in <pixfuse/parts.h>.
_RANGE, _COUNT, _MAP = range(3)
_RANGE_LENGTH = 128
_MERGED_AT_ONCE = 8

Tally = NDArray[np.int64]


def _take_step(part: NDArray[Any], stage: Pipeline, step: int, limits: Tally | None) -> Tally:
    tally = np.zeros(_RANGE_LENGTH + part.shape[2] * (256 if part.dtype == np.uint8 else 65536), np.int64)
    if limits is not None:
        tally[:_RANGE_LENGTH] = limits
    _native.histogram_part(stage._handle, step, (np.ascontiguousarray(part), None, None), tally)
    return tally[:_RANGE_LENGTH].copy() if step == _RANGE else tally


def _widest(tallies: list[Tally]) -> Tally:
    return np.asarray(np.max(tallies, axis=0))


def _added(tallies: list[Tally]) -> Tally:
    total: Tally = np.sum(tallies, axis=0)
    total[:_RANGE_LENGTH] = tallies[0][:_RANGE_LENGTH]
    return total


def _over_chunks(array: Any, stage: Pipeline, step: int, limits: Any, merge: Callable[[list[Tally]], Tally]) -> Any:
    # Optimising would rename the chunks, which the mapping would then compute a second time.
    chunks = array.to_delayed(optimize_graph=False).flat
    tallies = [dask.delayed(_take_step)(chunk, stage, step, limits) for chunk in chunks]
    while len(tallies) > 1:
        starts = range(0, len(tallies), _MERGED_AT_ONCE)
        tallies = [dask.delayed(merge)(tallies[first : first + _MERGED_AT_ONCE]) for first in starts]
    return tallies[0]


def _map_chunk(part: NDArray[Any], tally: Tally, stage: Pipeline, binarises: bool) -> NDArray[Any]:
    result = np.empty(part.shape, np.uint8 if binarises else part.dtype)
    source = np.ascontiguousarray(part), None, None
    _native.histogram_part(stage._handle, _MAP, source, tally.copy(), (result, None, None))
    return result


def _without_alpha(stage: Pipeline, array: Any, binarises: bool) -> Any:
    limits = _over_chunks(array, stage, _RANGE, None, _widest) if array.dtype.kind == "f" else None
    tally = _over_chunks(array, stage, _COUNT, limits, _added)
    result = plan_for(stage, Chunked(array, None).shape).result
    return map_chunks(_map_chunk, result, array, tally, stage=stage, binarises=binarises)


def run(name: str, stage: Pipeline, image: Chunked, device: str | None) -> Chunked:
    """`stage` is that one stage. Histograms are counted and applied on the CPU."""
    alpha, channels = image.alpha, image.shape.channels
    if name == "otsu":
        is_rgb = channels - (alpha is not None) == 3 and not (image.meaning and image.meaning.bands)
        steps = ["flatten"] * (alpha is not None) + ["gray"] * is_rgb
        gray = run_with_overlap(Pipeline("|".join(steps)), image, (0, 0), False, device) if steps else image
        # Three bands together would be taken for RGB.
        parts = [gray.array[..., :1], gray.array[..., 1:]] if gray.shape.channels == 3 else [gray.array]
        return Chunked(_joined(*(_without_alpha(stage, part, True) for part in parts)), None)
    if alpha is None:
        return Chunked(_without_alpha(stage, image.array, False), None)
    if channels == 1:
        return image
    colours = _joined(image.array[..., :alpha], image.array[..., alpha + 1 :])
    mapped = _without_alpha(stage, colours, False)
    return Chunked(_joined(mapped[..., :alpha], image.array[..., alpha : alpha + 1], mapped[..., alpha:]), alpha)


def _joined(*channels: Any) -> Any:
    return da.concatenate([some for some in channels if some.shape[2]], axis=2).rechunk({2: -1})
