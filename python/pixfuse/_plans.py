"""Plans, and how many of them are kept. Nothing here takes a lock, which a fork could leave held."""

from __future__ import annotations

import itertools
import operator
import weakref
from collections.abc import Hashable

from . import _native, _readers
from ._marks import NO_MARKS, Alpha, Marks, Meaning
from ._shapes import Shape, result_layout

MOST_PLANS = 256
MOST_BYTES = 1 << 30

_threads = 0
_open_devices: dict[tuple[str, int], _native._Device] = {}


def open_device(name: str) -> _native._Device:
    """Devices stay open, with their threads and kernels."""
    key = name, _threads if name == "cpu" else 0
    return _open_devices.get(key) or _open_devices.setdefault(key, _native.open_device(*key))


class Plan:
    """A pipeline for one shape, device and stream."""

    def __init__(
        self,
        pipeline: _native._Pipeline,
        source: Shape,
        layout: str,
        out_layout: str | None,
        device: str,
        meaning: Meaning | None = None,
    ) -> None:
        self.device = open_device(device)
        planned = _native.create_plan(self.device, pipeline, source, meaning and meaning.fitted(source))
        self.handle, result, result_meaning, self.scratch_bytes, self.reach = planned
        self.result = Shape(*result)
        self.layout = result_layout(layout, source, self.result, out_layout)
        self.lengths = self.result.lengths(self.layout)
        alpha, axis = self.result.alpha, self.layout.find("c") - len(self.layout)
        self.marks = NO_MARKS if alpha is None or "c" not in self.layout else Marks(Alpha(axis, alpha))
        if meaning:
            self.marks = self.marks._replace(meaning=Meaning(*result_meaning))
        # A run takes one out and puts it back. The stream then orders it before the next run that takes the same one.
        self.idle_workspaces: list[_native._Workspace] = []
        self.stream_owner: object = None


class Shelf(dict[Hashable, Plan]):
    """One pipeline's plans, which go with it. All shelves share one limit, and the oldest plans make room."""

    def keep(self, key: Hashable, plan: Plan, size: int) -> None:
        """The newest plan is kept whatever its size."""
        self[key] = plan
        number = next(_numbers)
        _kept[number] = weakref.ref(self, lambda _: _kept.pop(number, None)), key, size
        total = 0
        for count, (older, (_, _, older_size)) in enumerate(reversed(_kept.copy().items())):
            total += older_size
            if count and (count >= MOST_PLANS or total > MOST_BYTES):
                _drop(older)


_numbers = itertools.count()
_kept: dict[int, tuple[weakref.ref[Shelf], Hashable, int]] = {}


def _drop(number: int) -> None:
    entry = _kept.pop(number, None)
    if entry and (shelf := entry[0]()):
        shelf.pop(entry[1], None)


def clear_cache() -> None:
    """Frees the plans that are kept, and their scratch memory, and closes the file that `read` keeps open."""
    _readers.close_kept()
    for number in _kept.copy():
        _drop(number)


def set_threads(count: int) -> None:
    """Caps the threads of a run on the CPU, in this process. 0, the default, takes all that the process may use."""
    global _threads
    if operator.index(count) < 0:
        raise ValueError(f"the number of threads is {count}; 0 takes all there are")
    _threads = count
    clear_cache()
