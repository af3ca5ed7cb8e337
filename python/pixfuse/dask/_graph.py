"""The Dask graph of a pipeline's steps.

Only some images become Dask arrays: the result, the source of statistics, and the target of a step that moves pixels or
needs a whole image. The task for a chunk of one runs all the steps since the last such arrays, on the regions it needs.
"""

from __future__ import annotations

import bisect
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.chunk import getitem
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .. import _native
from .._shapes import DTYPES
from ._regions import Region, include
from ._steps import INPUT, RESULT, ChunkTask, Dependence, Job, Planned, Request, gather, merge

_MERGED_AT_ONCE = 8

Lengths = tuple[int, ...]
# The heights and the widths of an image's chunks.
Grid = tuple[Lengths, ...]


def _starts(lengths: Lengths) -> list[int]:
    return [0, *itertools.accumulate(lengths)]


def _like(lengths: Lengths, total: int) -> Lengths:
    """The same chunks if they add up to `total`, or else even ones of about their size."""
    if sum(lengths) == total:
        return lengths
    count = max(1, round(total / max(lengths)))
    return tuple((total + i) // count for i in range(count))


def _at_least(lengths: Lengths, least: int) -> Lengths:
    """Joins the chunks that are shorter to their neighbours."""
    joined = [0]
    for length in lengths:
        if joined[-1] >= max(least, 1):
            joined.append(0)
        joined[-1] += length
    if len(joined) > 1 and joined[-1] < least:
        joined[-2:] = [sum(joined[-2:])]
    return tuple(joined)


def _chunks_under(starts: list[list[int]], region: Region) -> Iterator[tuple[int, int, Region]]:
    """The row, the column and the region of each chunk that `region` touches."""
    ys, xs = starts
    for i in range(bisect.bisect_right(ys, region.y) - 1, bisect.bisect_left(ys, region.y + region.height)):
        for j in range(bisect.bisect_right(xs, region.x) - 1, bisect.bisect_left(xs, region.x + region.width)):
            yield i, j, Region(xs[j], ys[i], xs[j + 1] - xs[j], ys[i + 1] - ys[i])


class Builder:
    """`arrays` are the input and the operands by their numbers: `nhwc`, with one image and all channels in a chunk."""

    def __init__(self, request: Request, planned: Planned, arrays: dict[int, Any], device: str | None) -> None:
        self._planned, self._arrays = planned, dict(arrays)
        self._tallies: dict[int, Any] = {}
        job = Job(request, device, planned.steps)
        self._job = dask.delayed(job, name=f"pixfuse-job-{tokenize(*request, device, planned.steps)}", traverse=False)
        self._token = tokenize(self._job.key, [(number, array.name) for number, array in arrays.items()])
        self._batch: int = arrays[INPUT].shape[0]
        self._chunks: Grid = arrays[INPUT].chunks[1:3]

    def result(self) -> Any:
        """Raises a PipelineError for a step that needs the whole of an image that is in chunks."""
        chunked = {number for number, array in self._arrays.items() if array.numblocks[1:3] != (1, 1)}
        for index, step in enumerate(self._planned.steps):
            if step.source in chunked or step.side in chunked:
                chunked.add(step.target)
            if step.dependence == Dependence.STATISTICS:
                self._add_tally(index, self._array(step.source))
            elif step.dependence == Dependence.OTHER_PLACES:
                self._add_array(step.target, tuple(self._split(index, axis) for axis in (0, 1)))
            elif step.dependence == Dependence.WHOLE_IMAGE:
                if step.source in chunked and any(len(lengths) > 1 for lengths in self._grid(step.source)):
                    raise _native.PipelineError(
                        f"{step.stages}: it needs the whole image at once, so it cannot be chunked; "
                        "rechunk the array so that each image is whole"
                    )
                self._add_array(step.target, tuple((sum(lengths),) for lengths in self._grid(step.target)))
        return self._array(RESULT).rechunk((1, *self._grid(RESULT), -1))

    def _grid(self, image: int) -> Grid:
        """Chunks like the input's."""
        return tuple(map(_like, self._chunks, self._planned.shapes[image].lengths("hw")))

    def _split(self, index: int, axis: int) -> Lengths:
        """Splits the chunks of a step's target that would read much more than one chunk of its source.

        That happens where it shrinks, where it transposes long chunks, and across the seam of a border that wraps.
        """

        def read(start: int, length: int) -> Region:
            return self._planned.regions(index, Region(start, 0, length, 1) if axis else Region(0, start, 1, length))[0]

        def reads_too_much(start: int, length: int) -> bool:
            least, region = read(start, 1), read(start, length)
            return region.height - least.height > most_height or region.width - least.width > most_width

        most_height, most_width = (1.5 * max(lengths) for lengths in self._chunks)
        split = []
        for first, end in itertools.pairwise(_starts(self._grid(self._planned.steps[index].target)[axis])):
            start = first
            while start < end:
                lengths = range(1, end - start + 1)
                split.append(bisect.bisect_left(lengths, True, key=functools.partial(reads_too_much, start)))
                start += split[-1]
        return tuple(split)

    def _array(self, image: int) -> Any:
        """Chunks that are smaller than their margins are joined, since margins are computed by both neighbours."""
        if image not in self._arrays:
            shape = self._planned.shapes[image]
            calls, _ = self._trace(image, Region(shape.width // 2, shape.height // 2, 1, 1))
            reads = [self._planned.regions(*call)[0] for call in calls]
            margins = (max((read[side] // 2 for read in reads), default=0) for side in (3, 2))
            self._add_array(image, tuple(map(_at_least, self._grid(image), margins)))
        return self._arrays[image]

    def _trace(self, image: int, region: Region) -> tuple[list[tuple[int, Region]], dict[int, list[Region]]]:
        """Works backwards. Gives the calls of steps that make the region, and the regions of arrays that those read."""
        needed: dict[int, list[Region]] = defaultdict(list, {image: [region]})
        calls, shapes = [], self._planned.shapes
        for index, step in reversed(list(enumerate(self._planned.steps))):
            for wanted in () if step.target in self._arrays else needed.pop(step.target, ()):
                calls.append((index, wanted))
                include(needed[step.source], self._planned.regions(index, wanted)[0], shapes[step.source])
                if step.side is not None:
                    include(needed[step.side], wanted, shapes[step.side])
        return calls[::-1], {number: regions for number, regions in needed.items() if number in self._arrays}

    def _add_array(self, image: int, grid: Grid) -> None:
        name, shape = f"pixfuse-{image}-{self._token}", self._planned.shapes[image]
        starts = {number: [_starts(lengths) for lengths in array.chunks[1:3]] for number, array in self._arrays.items()}
        layer: dict[Any, Any] = {}
        used = {self._job.key: self._job}
        for i, j, region in _chunks_under(
            [_starts(lengths) for lengths in grid], Region(0, 0, shape.width, shape.height)
        ):
            calls, needed = self._trace(image, region)
            parts = [
                (number, row, column, chunk, part)
                for number, regions in needed.items()
                for wanted in regions
                for row, column, chunk in _chunks_under(starts[number], wanted)
                if (part := chunk.overlap(wanted))
            ]
            tallied = sorted({index for index, _ in calls} & self._tallies.keys())
            task = ChunkTask(image, region, calls, [(number, part) for number, *_, part in parts], tallied)
            for n in range(self._batch):
                keys: list[Any] = []
                for number, row, column, chunk, part in parts:
                    array = used[self._arrays[number].name] = self._arrays[number]
                    keys.append((array.name, n % array.shape[0], row, column, 0))
                    # A task of its own cuts a margin out, so that only that is sent to another worker.
                    if part != chunk:
                        key = f"margin-{name}", n, i, j, len(keys)
                        layer[key], keys[-1] = (getitem, keys[-1], part.index_in(chunk)), key
                for tally in (self._tallies[index] for index in tallied):
                    used[tally.name] = tally
                    keys.append((tally.name, n % tally.shape[0], 0))
                layer[name, n, i, j, 0] = task.run, self._job.key, *keys
        graph = HighLevelGraph.from_collections(name, layer, list(used.values()))
        meta = np.empty((0, 0, 0, 0), DTYPES[shape.type])
        self._arrays[image] = da.Array(graph, name, ((1,) * self._batch, *grid, (shape.channels,)), meta=meta)

    def _add_tally(self, index: int, source: Any) -> None:
        """An array with a row for each image. Each sweep gathers every chunk, and merges their tallies in a tree."""
        step, job, tally = self._planned.steps[index], self._job.key, None
        for sweep in range(step.sweeps):
            name = f"tally-{index}-{sweep}-{self._token}"
            layer: dict[Any, Any] = {}
            for n in range(source.shape[0]):
                earlier = None if tally is None else (tally.name, n, 0)
                chunks = np.ndindex(source.numblocks[1:3])
                tasks: list[Any] = [(gather, job, index, sweep, (source.name, n, i, j, 0), earlier) for i, j in chunks]
                while len(tasks) > 1:
                    keys = [(f"partial-{name}", len(layer) + k) for k in range(len(tasks))]
                    layer.update(zip(keys, tasks, strict=True))
                    groups = range(0, len(keys), _MERGED_AT_ONCE)
                    tasks = [(merge, job, index, *keys[first : first + _MERGED_AT_ONCE]) for first in groups]
                layer[name, n, 0] = tasks[0]
            graph = HighLevelGraph.from_collections(
                name, layer, [self._job, source, *([] if tally is None else [tally])]
            )
            tally = da.Array(graph, name, (source.chunks[0], (step.tally_length,)), meta=np.empty((0, 0), np.int64))
        self._tallies[index] = tally
