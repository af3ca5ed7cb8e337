"""The Dask graph of a pipeline's steps.

Only some images become Dask arrays: the result, the source of statistics and of objects, and the target of a step that
moves pixels, joins objects or needs a whole image. The task for a chunk of one runs all the steps since the last such
arrays, on the regions it needs.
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
from ._objects import object_tasks
from ._regions import Region, include
from ._steps import INPUT, RESULT, ChunkTask, Dependence, Job, Planned, Request, accumulate, gather, merge

MERGED_AT_ONCE = 8

Lengths = tuple[int, ...]
# The depths, the heights and the widths of an image's chunks.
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


def _chunks_under(starts: list[list[int]], region: Region) -> Iterator[tuple[tuple[int, int, int], Region]]:
    """The place in the grid and the region of each chunk that `region` touches."""
    zs, ys, xs = starts
    touched = (
        range(bisect.bisect_right(own, first) - 1, bisect.bisect_left(own, first + length))
        for own, first, length in zip(starts, (region.z, region.y, region.x), region.lengths(), strict=True)
    )
    for k, i, j in itertools.product(*touched):
        yield (k, i, j), Region(xs[j], ys[i], xs[j + 1] - xs[j], ys[i + 1] - ys[i], zs[k], zs[k + 1] - zs[k])


class Builder:
    """`arrays` are the input and the operands by their numbers: `ndhwc`, with one n and all channels in a chunk."""

    def __init__(self, request: Request, planned: Planned, arrays: dict[int, Any], device: str | None) -> None:
        self._planned, self._arrays = planned, dict(arrays)
        self._tallies: dict[int, Any] = {}
        job = Job(request, device, planned.steps)
        self._job = dask.delayed(job, name=f"pixfuse-job-{tokenize(*request, device, planned.steps)}", traverse=False)
        self._token = tokenize(self._job.key, [(number, array.name) for number, array in arrays.items()])
        self._batch: int = arrays[INPUT].shape[0]
        self._chunks: Grid = arrays[INPUT].chunks[1:4]

    def result(self) -> Any:
        """Raises a PipelineError for a step that needs the whole of an image that is in chunks."""
        chunked = {number for number, array in self._arrays.items() if array.numblocks[1:4] != (1, 1, 1)}
        for index, step in enumerate(self._planned.steps):
            if step.source in chunked or step.side in chunked:
                chunked.add(step.target)
            if step.total_bytes:
                self._add_projection(index)
            elif step.dependence == Dependence.STATISTICS:
                self._add_statistics(index)
            elif step.dependence == Dependence.OTHER_PLACES:
                self._add_array(step.target, tuple(self._split(index, axis) for axis in range(3)))
            elif step.dependence == Dependence.WHOLE_IMAGE:
                self._add_whole(index, step.source in chunked)
            elif step.dependence == Dependence.OBJECTS:
                self._add_objects(index)
        return self._array(RESULT).rechunk((1, *self._grid(RESULT), -1))

    def _grid(self, image: int) -> Grid:
        """Chunks like the input's."""
        return tuple(map(_like, self._chunks, self._planned.shapes[image][:3]))

    def _add_whole(self, index: int, is_chunked: bool) -> None:
        """A step that takes each slice by itself keeps the chunks along Z."""
        step = self._planned.steps[index]
        kept = 0 if step.spans_slices else 1
        if is_chunked and any(len(lengths) > 1 for lengths in self._grid(step.source)[kept:]):
            thing = "volume" if step.spans_slices and self._planned.shapes[step.source].batch > 1 else "image"
            raise _native.PipelineError(
                f"{step.stages}: it needs the whole {thing} at once, so it cannot be chunked; "
                f"rechunk the array so that each {thing} is whole"
            )
        grid = self._grid(step.target)
        self._add_array(step.target, (*grid[:kept], *((sum(lengths),) for lengths in grid[kept:])))

    def _split(self, index: int, axis: int) -> Lengths:
        """Splits the chunks of a step's target that would read much more than one chunk of its source.

        That happens where it shrinks, where it transposes long chunks, and across the seam of a border that wraps.
        """

        def read(start: int, length: int) -> tuple[int, int, int]:
            return self._planned.regions(index, Region(0, 0, 1, 1).along(axis, start, length))[0].lengths()

        def reads_too_much(start: int, length: int) -> bool:
            sides = zip(read(start, length), read(start, 1), most, strict=True)
            return any(side - least > limit for side, least, limit in sides)

        most = [1.5 * max(lengths) for lengths in self._chunks]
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
            calls, _ = self._trace(image, Region(shape.width // 2, shape.height // 2, 1, 1, shape.batch // 2))
            reads = [self._planned.regions(*call)[0].lengths() for call in calls]
            margins = (max((read[axis] // 2 for read in reads), default=0) for axis in range(3))
            self._add_array(image, tuple(map(_at_least, self._grid(image), margins)))
        return self._arrays[image]

    def _source(self, index: int, depth: int) -> Any:
        """That of a step, with all its slices even if one stands for them."""
        source = self._array(self._planned.steps[index].source)
        if source.shape[1] == depth:
            return source
        return da.broadcast_to(source, (self._batch, depth, *source.shape[2:]), (1, 1, *source.chunks[2:]))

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

    def _name(self, image: int) -> str:
        return f"pixfuse-{image}-{self._token}"

    def _keep(self, image: int, layer: dict[Any, Any], grid: Grid, used: list[Any], batch: int) -> None:
        name, shape = self._name(image), self._planned.shapes[image]
        graph = HighLevelGraph.from_collections(name, layer, used)
        meta = np.empty((0,) * 5, DTYPES[shape.type])
        self._arrays[image] = da.Array(graph, name, ((1,) * batch, *grid, (shape.channels,)), meta=meta)

    def _add_array(self, image: int, grid: Grid) -> None:
        name, whole = self._name(image), Region.whole(self._planned.shapes[image])
        starts = {number: [_starts(lengths) for lengths in array.chunks[1:4]] for number, array in self._arrays.items()}
        layer: dict[Any, Any] = {}
        used = {self._job.key: self._job}
        for place, region in _chunks_under([_starts(lengths) for lengths in grid], whole):
            calls, needed = self._trace(image, region)
            parts = [
                (number, chunk_place, chunk, part)
                for number, regions in needed.items()
                for wanted in regions
                for chunk_place, chunk in _chunks_under(starts[number], wanted)
                if (part := chunk.overlap(wanted))
            ]
            tallied = sorted({index for index, _ in calls} & self._tallies.keys())
            task = ChunkTask(image, region, calls, [(number, part) for number, *_, part in parts], tallied)
            for n in range(self._batch):
                keys: list[Any] = []
                for number, chunk_place, chunk, part in parts:
                    array = used[self._arrays[number].name] = self._arrays[number]
                    keys.append((array.name, n % array.shape[0], *chunk_place, 0))
                    # A task of its own cuts a margin out, so that only that is sent to another worker.
                    if part != chunk:
                        key = f"margin-{name}", n, *place, len(keys)
                        layer[key], keys[-1] = (getitem, keys[-1], part.index_in(chunk)), key
                for tally in (self._tallies[index] for index in tallied):
                    used[tally.name] = tally
                    keys.append((tally.name, n % tally.shape[0], region.z % tally.shape[1], 0))
                layer[name, n, *place, 0] = task.run, self._job.key, *keys
        self._keep(image, layer, grid, list(used.values()), self._batch)

    def _add_projection(self, index: int) -> None:
        """Each column of chunks is added up from its first slice to its last, so no task needs them all."""
        target, source = self._planned.steps[index].target, self._source(index, self._planned.depth_before(index))
        name, starts = self._name(target), _starts(source.chunks[1])
        layer: dict[Any, Any] = {}
        for n, i, j in np.ndindex(source.shape[0], *source.numblocks[2:4]):
            earlier = None
            for k, z in enumerate(starts[:-1]):
                key = (name, n, 0, i, j, 0) if k == len(starts) - 2 else (f"totals-{name}", n, k, i, j)
                layer[key], earlier = (accumulate, self._job.key, index, z, (source.name, n, k, i, j, 0), earlier), key
        self._keep(target, layer, ((1,), *source.chunks[2:4]), [self._job, source], source.shape[0])

    def _add_objects(self, index: int) -> None:
        target = self._planned.steps[index].target
        shape = self._planned.shapes[target]
        source = self._source(index, shape.batch)
        chunks = _chunks_under([_starts(lengths) for lengths in source.chunks[1:4]], Region.whole(shape))
        layer = object_tasks(self._name(target), self._job.key, index, source, chunks)
        self._keep(target, layer, source.chunks[1:4], [self._job, source], source.shape[0])

    def _add_statistics(self, index: int) -> None:
        """Where each slice has its own, the target is made slice by slice."""
        step = self._planned.steps[index]
        depth = self._planned.shapes[step.target].batch
        source = self._source(index, depth)
        if step.spans_slices or depth == 1:
            self._add_tally(index, source, 1)
        else:
            self._add_tally(index, source.rechunk({1: 1}), depth)
            self._add_array(step.target, ((1,) * depth, *source.chunks[2:4]))

    def _add_tally(self, index: int, source: Any, count: int) -> None:
        """An array with `count` tallies for each image. Each sweep gathers every chunk, and merges those in a tree."""
        step, job, tally = self._planned.steps[index], self._job.key, None
        for sweep in range(step.sweeps):
            name = f"tally-{index}-{sweep}-{self._token}"
            layer: dict[Any, Any] = {}
            for n, z in np.ndindex(source.shape[0], count):
                earlier = None if tally is None else (tally.name, n, z, 0)
                places = itertools.product(range(z, source.numblocks[1], count), *map(range, source.numblocks[2:4]))
                tasks: list[Any] = [(gather, job, index, sweep, (source.name, n, *at, 0), earlier) for at in places]
                while len(tasks) > 1:
                    keys = [(f"partial-{name}", len(layer) + k) for k in range(len(tasks))]
                    layer.update(zip(keys, tasks, strict=True))
                    groups = range(0, len(keys), MERGED_AT_ONCE)
                    tasks = [(merge, job, index, *keys[first : first + MERGED_AT_ONCE]) for first in groups]
                layer[name, n, z, 0] = tasks[0]
            graph = HighLevelGraph.from_collections(
                name, layer, [self._job, source, *([] if tally is None else [tally])]
            )
            chunks = source.chunks[0], (1,) * count, (step.tally_length,)
            tally = da.Array(graph, name, chunks, meta=np.empty((0, 0, 0), np.int64))
        self._tallies[index] = tally
