"""The tasks of a step that depends on objects: each chunk's seams, one that joins them, and each chunk's result."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ._regions import Region, empty
from ._steps import Job


def _find_seams(job: Job, index: int, x: int, y: int, z: int, chunk: NDArray[Any]) -> bytes:
    planned = job.planned()
    part = planned.export(np.ascontiguousarray(chunk), planned.steps[index].source)
    return _native.find_seams(planned.handle, index, part, x, y, z)


def _join_seams(job: Job, index: int, *seams: bytes) -> tuple[bytes, ...]:
    return tuple(_native.join_seams(job.planned().handle, index, seams))


def _map_objects(job: Job, index: int, outcome: bytes, chunk: NDArray[Any]) -> NDArray[Any]:
    planned = job.planned()
    step = planned.steps[index]
    _, depth, height, width, _ = chunk.shape
    result = empty(Region(0, 0, width, height, 0, depth), planned.shapes[step.target])
    part = planned.export(np.ascontiguousarray(chunk), step.source)
    _native.map_objects(planned.handle, index, outcome, part, planned.export(result, step.target))
    return result


def object_tasks(
    name: str, job: Any, index: int, source: Any, chunks: Iterable[tuple[tuple[int, ...], Region]]
) -> dict[Any, Any]:
    """The layer of the array `name`. `job` is a key, and `chunks` are the source's places and regions."""
    layer: dict[Any, Any] = {}
    chunks = list(chunks)
    for n in range(source.shape[0]):
        joined, found = (f"outcomes-{name}", n), []
        for number, (place, region) in enumerate(chunks):
            chunk, outcome = (source.name, n, *place, 0), (f"outcome-{name}", n, number)
            found.append((f"seams-{name}", n, number))
            layer[found[-1]] = _find_seams, job, index, region.x, region.y, region.z, chunk
            # A task of its own picks the outcome, so that only that is sent to another worker.
            layer[outcome] = operator.getitem, joined, number
            layer[name, n, *place, 0] = _map_objects, job, index, outcome, chunk
        layer[joined] = _join_seams, job, index, *found
    return layer
