"""A pipeline's steps for one shape, as <pixfuse/parts.h> gives them, and the tasks that workers run with them."""

from __future__ import annotations

import enum
import functools
import pickle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._devices import device_name
from .._marks import Meaning
from .._pipeline import Pipeline
from .._programs import open_device
from .._shapes import DTYPES, Shape
from ._regions import Region, Tile, assemble, empty

# The numbers of images.
INPUT, RESULT, FIRST_OPERAND = range(3)

Tally = NDArray[np.int64]


class Dependence(enum.IntEnum):
    """What a pixel of a step's target depends on."""

    WINDOW = 0
    OTHER_PLACES = 1
    STATISTICS = 2
    WHOLE_IMAGE = 3
    OBJECTS = 4


class Step(NamedTuple):
    """`source`, `side` and `target` are the numbers of images."""

    stages: str
    dependence: int
    sweeps: int
    tally_length: int
    spans_slices: bool
    total_bytes: int
    source: int
    side: int | None
    target: int


class Request(NamedTuple):
    """All that a process needs to plan. An image among the parameters is given by its shape.

    A volume's slices are the batch of its shape, and its `depth`, which is 0 for a flat image.
    """

    pipeline: Pipeline
    shape: Shape
    meaning: Meaning | None
    parameters: dict[str, float | Shape]
    depth: int
    meanings: tuple[tuple[str, Meaning], ...]  # of operands with missing samples


class Planned:
    """A request on one device of this process. It allocates no images."""

    def __init__(self, request: Request, device: _native._Device) -> None:
        self._pipeline, shape, meaning, parameters, depth, meanings = request
        self.handle = _native.create_steps(
            device, self._pipeline._handle, shape, meaning and meaning.fitted(shape), parameters, depth, meanings
        )
        self.gives_volume = _native.result_depth(self.handle) > 0
        self.meaning = Meaning(*_native.result_meaning(self.handle))
        self.steps: list[Step] = []
        self.shapes = {INPUT: shape}
        # Views of the pipeline's memory, such as loaded files. They must not outlive this object.
        self.constants: dict[int, Tile] = {}
        for listed in _native.list_steps(self.handle):
            source, side, target = listed[-3:]
            self.steps.append(Step(*listed[:-3], source[0], side[0] if side else None, target[0]))
            for number, fields, contents in filter(None, (source, side, target)):
                self.shapes[number] = own = Shape(*fields)
                if contents is not None:
                    samples = np.frombuffer(contents, DTYPES[own.type]).reshape(1, *own[:4])
                    self.constants[number] = Region.whole(own), samples

    def regions(self, index: int, wanted: Region) -> tuple[Region, Region]:
        """What that step reads and writes to make `wanted`."""
        read, written = _native.step_regions(self.handle, index, wanted)
        return Region(*read), Region(*written)

    def depth_before(self, index: int) -> int:
        """The slices that go into a step which makes one of them all."""
        return self.regions(index, Region(0, 0, 1, 1))[0].depth

    def export(self, array: NDArray[Any], image: int) -> _native._Array:
        """A part of that image, for the extension."""
        return array, "ndhwc", self.shapes[image].alpha

    def run(self, index: int, wanted: Region, tiles: dict[int, list[Tile]], tally: Tally | bytes) -> NDArray[Any]:
        """Makes a region of a step's target from the tiles of its sources."""
        step = self.steps[index]
        read, written = self.regions(index, wanted)
        source, side = assemble(tiles[step.source], read, self.shapes[step.source]), None
        if step.sweeps:
            source = np.ascontiguousarray(source)
        if step.side is not None:
            side = self.export(assemble(tiles[step.side], written, self.shapes[step.side]), step.side)
        target = empty(written, self.shapes[step.target])
        _native.run_step(
            self.handle, index, wanted, self.export(source, step.source), side, tally, self.export(target, step.target)
        )
        return target[wanted.index_in(written)]


class Job:
    """The one entry of a graph that holds the pipeline. Each process plans it once, when a task first needs that."""

    def __init__(self, request: Request, device: str | None, steps: list[Step]) -> None:
        self._fields = request, device, steps
        self._plans: dict[_native._Device, Planned] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_job, (pickle.dumps(self._fields),)

    def planned(self) -> Planned:
        """For the device that the name stands for here."""
        request, name, steps = self._fields
        device = open_device(device_name(name, -1))
        planned = self._plans.get(device) or self._plans.setdefault(device, Planned(request, device))
        if planned.steps != steps:
            raise RuntimeError(
                "a worker plans other steps than the caller; give both the same pixfuse and PIXFUSE_FUSE"
            )
        return planned


# The multiprocessing scheduler sends the job again with every task.
@functools.lru_cache(maxsize=2)
def _restore_job(fields: bytes) -> Job:
    return Job(*pickle.loads(fields))


class ChunkTask(NamedTuple):
    """How to make `region` of `image`: each of `calls` is a step's index and the region of its target to make.

    `run` is given the arrays of `reads`, each a region of an image, and then the tallies of the steps `tallied`.
    """

    image: int
    region: Region
    calls: list[tuple[int, Region]]
    reads: list[tuple[int, Region]]
    tallied: list[int]

    def run(self, job: Job, *arrays: NDArray[Any]) -> NDArray[Any]:
        """Frees each intermediate image after its last use."""
        planned = job.planned()
        tiles = {image: [tile] for image, tile in planned.constants.items()}
        for (image, region), array in zip(self.reads, arrays, strict=False):
            tiles.setdefault(image, []).append((region, array))
        tallies = dict(zip(self.tallied, arrays[len(self.reads) :], strict=True))
        steps = [planned.steps[index] for index, _ in self.calls]
        last_use = {image: position for position, step in enumerate(steps) for image in (step.source, step.side)}
        for position, (index, wanted) in enumerate(self.calls):
            made = planned.run(index, wanted, tiles, tallies.get(index, b""))
            tiles = {image: held for image, held in tiles.items() if last_use.get(image) != position}
            tiles.setdefault(steps[position].target, []).append((wanted, made))
        chunk = assemble(tiles[self.image], self.region, planned.shapes[self.image])
        return chunk.copy() if self.image in planned.constants else chunk


def gather(job: Job, index: int, sweep: int, part: NDArray[Any], earlier: Tally | None) -> Tally:
    """One chunk's tally. `earlier` is the whole image's from the sweep before."""
    planned = job.planned()
    step = planned.steps[index]
    tally = np.zeros(step.tally_length, np.int64) if earlier is None else earlier.copy()
    _native.gather_step(planned.handle, index, sweep, planned.export(np.ascontiguousarray(part), step.source), tally)
    return tally


def merge(job: Job, index: int, first: Tally, *others: Tally) -> Tally:
    """The tally of all their chunks."""
    total = first.copy()
    for other in others:
        _native.merge_tallies(job.planned().handle, index, total, other)
    return total


def accumulate(job: Job, index: int, z: int, slab: NDArray[Any], earlier: Tally | None) -> NDArray[Any]:
    """The totals of a column of chunks up to this one, which starts at slice `z`. The last gives the step's target."""
    planned = job.planned()
    step = planned.steps[index]
    _, depth, height, width, channels = slab.shape
    length = -(-height * width * channels * step.total_bytes // 8)
    totals = np.empty(length, np.int64) if earlier is None else earlier.copy()
    is_last = z + depth == planned.depth_before(index)
    result = empty(Region(0, 0, width, height), planned.shapes[step.target]) if is_last else None
    target = None if result is None else planned.export(result, step.target)
    _native.accumulate_step(
        planned.handle, index, planned.export(np.ascontiguousarray(slab), step.source), z, totals, target
    )
    return totals if result is None else result
