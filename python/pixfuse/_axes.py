"""Where the axes of a NumPy operation's result came from."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

Lengths = tuple[int, ...]


class Source(NamedTuple):
    """An axis of the input, and the input's index at each position along it, or None if those are not known."""

    axis: int
    picks: Any


# One for each axis of the result, with None for a new axis. None for the whole if the operation cannot be followed.
Sources = list[Source | None] | None


def permuted(old: Lengths, order: Any) -> list[Source | None]:
    """Whole axes, in that order."""
    return [Source(axis % len(old), range(old[axis])) for axis in order]


def aligned(old: Lengths, new: Lengths) -> list[Source | None]:
    """Axes that stay in place, counted from the last as in broadcasting. One whose length changed was rearranged."""
    added = len(new) - len(old)
    return [
        None if axis < 0 else Source(axis, range(length) if length == old[axis] else None)
        for axis, length in enumerate(new, -added)
    ]


def picked(old: Lengths, axis: int, picks: Any) -> list[Source | None]:
    """All the axes in place, with one of them rearranged."""
    sources = aligned(old, old)
    sources[axis] = Source(axis % len(old), picks)
    return sources


def reshaped(old: Lengths, new: Lengths) -> list[Source | None]:
    """In C order, an axis is intact if it keeps its length and the number of samples in a step along it."""
    unused = [((length, math.prod(old[axis + 1 :])), axis) for axis, length in enumerate(old)]
    sources: list[Source | None] = [None] * len(new)
    for at in reversed(range(len(new))):
        same = [entry for entry in unused if entry[0] == (new[at], math.prod(new[at + 1 :]))]
        if same:
            unused.remove(same[-1])
            sources[at] = Source(same[-1][1], range(new[at]))
    return sources


def _axes_taken(key: Any) -> int:
    if key is None or key is ...:
        return 0
    return key.ndim if isinstance(key, np.ndarray) and key.dtype == bool else 1


def indexed(old: Lengths, index: Any, rank: int) -> list[Source | None]:
    """By NumPy's rules, for an index that gave a result of that rank."""
    given = index if isinstance(index, tuple) else (index,)
    keys = [key if key is None or key is ... or isinstance(key, slice) else np.asarray(key) for key in given]
    sources: list[Source | None] = []
    arrays: list[tuple[int, int, Any]] = []
    axis = place = 0
    for number, key in enumerate(keys):
        if key is ...:
            passed = len(old) - sum(map(_axes_taken, keys))
            sources += permuted(old, range(axis, axis + passed))
            axis += passed
        elif isinstance(key, np.ndarray):
            arrays.append((number, axis, key))
            place = len(sources)
        else:
            sources.append(None if key is None else Source(axis, range(old[axis])[key]))
        axis += _axes_taken(key)
    sources += permuted(old, range(axis, len(old)))

    # The axes of all the index arrays stand where those did if they were side by side, and otherwise first.
    block: list[Source | None] = [None] * (rank - len(sources))
    for _, axis, key in arrays:
        if key.ndim and key.size:
            _claim(block, old, axis, key, [other for _, _, other in arrays if other is not key])
    if arrays and arrays[-1][0] - arrays[0][0] >= len(arrays):
        place = 0
    return sources[:place] + block + sources[place:]


def _claim(block: list[Source | None], old: Lengths, axis: int, key: Any, others: list[Any]) -> None:
    """An index array gives an axis of its own if it varies along only one, along which no other varies."""
    long = [at - key.ndim for at, length in enumerate(key.shape) if length > 1] or [-1]
    at = long[0]
    if len(long) > 1 or (key.dtype == bool and (key.ndim > 1 or any(other.ndim for other in others))):
        return
    if not any(other.ndim and (other.dtype == bool or (other.ndim >= -at and other.shape[at] > 1)) for other in others):
        block[at] = Source(axis, np.arange(old[axis])[key.ravel()].tolist())
