"""The programs that pipelines keep, and how many. Nothing here takes a lock, which a fork could leave held."""

from __future__ import annotations

import itertools
import math
import operator
import weakref
from collections.abc import Hashable
from typing import Any

from . import _native, _readers
from ._devices import device_name
from ._marks import NO_MARKS, Alpha, Ground, Marks, Meaning
from ._shapes import Shape, result_layout

# For one pipeline on one thread, stream and device.
MOST_PER_CALLER = 8
# For the process.
MOST_PROGRAMS = 256
MOST_BYTES = 1 << 30

# The caller's thread, stream, CUDA device or -1, and option `device`.
Caller = tuple[int, int, int, str | None]
# The caller; what `describe` gave; the option `out_layout`; the input's meaning; the numbers; the operands' shapes,
# and their names with their meanings.
Key = tuple[Caller, tuple[Any, str, int], str | None, Meaning | None, bytes, Hashable, tuple[Any, ...]]

_threads = 0
_open_devices: dict[tuple[str, int], _native._Device] = {}
# For each pipeline, its batchers that are not running, the least recently used first.
idle_batchers: weakref.WeakKeyDictionary[object, dict[Any, bool]] = weakref.WeakKeyDictionary()


def threads() -> int:
    """What `set_threads` was last given."""
    return _threads


def open_device(name: str) -> _native._Device:
    """Devices stay open, with their threads and kernels."""
    key = name, _threads if name == "cpu" else 0
    return _open_devices.get(key) or _open_devices.setdefault(key, _native.open_device(*key))


class Program:
    """A pipeline on a device, with its scratch memory and what its binding gives. It serves one run at a time."""

    def __init__(self, cache: Cache, caller: Caller, stream_owner: object) -> None:
        name = device_name(caller[3], caller[2])
        self.device, self.on_cpu = open_device(name), name == "cpu"
        self.handle = _native.create_program(self.device, cache.pipeline)
        self.cache, self.stream_owner = weakref.ref(cache), stream_owner
        self.is_kept = True
        self.size = -1

    def bind(self, key: Key, operands: tuple[_native._Array, ...]) -> int:
        """Gives the bytes that this binding needs."""
        _, (fields, layout, _), out_layout, meaning, numbers, _, meanings = self.key = key
        source = Shape._make(fields)
        self.takes_volumes = "d" in layout
        depth = source.batch * self.takes_volumes
        bound = _native.bind(
            self.handle, fields, meaning and meaning.fitted(source), numbers, operands, depth, meanings
        )
        fields, result_meaning, size, self.transform, depth = bound
        self.result = result = Shape._make(fields)
        given, made = meaning or Meaning(), Meaning(*result_meaning or ())
        wanted = result_layout(layout, given.without_mask(source), made.without_mask(result), out_layout, depth > 0)
        self.layout = layout = wanted + "c" * (made.mask_channels > 0 and "c" not in wanted)
        self.has_mask = made.mask_channels > 0
        self.lengths, self.marks = result.lengths(layout), NO_MARKS
        if result.alpha is not None and "c" in layout:
            self.marks = Marks(Alpha(layout.find("c") - len(layout), result.alpha))
        if result_meaning:
            self.marks = self.marks._replace(meaning=made)
        if given.has_missing() or made.has_missing():
            self.marks = self.marks._replace(result_axes=(layout, wanted))
        if self.on_cpu:
            return size
        # A GPU has a copy of each array that is in host memory.
        size += source.bytes() + result.bytes() if key[0][2] < 0 else 0
        return size + sum(Shape(*shape).bytes() for shape, _, gpu in map(_native.describe, operands) if gpu < 0)

    def marks_after(self, given: Marks) -> Marks:
        """Those of the result, for an input with those marks."""
        transform = given.transform and given.transform.after(self.transform)
        ground = given.ground
        if ground and ground.fields(self.key[1][1]) and not math.isnan(self.transform[0]):
            ground = Ground(
                ground.transform.after(self.transform), ground.system, self.layout.find("w") - len(self.layout)
            )
        else:
            ground = None
        return self.marks._replace(
            srgb=given.srgb,
            profile=given.profile,
            transform=transform,
            ground=ground,
            system_file=ground and given.system_file,
        )


class Cache(dict[Key, Program]):
    """One pipeline's idle programs, the least recently used first. A run takes its program out and puts it back.

    Each thread and stream has its own, so the stream orders a run after the last one that used the same memory.
    """

    def __init__(self, pipeline: _native._Pipeline, image_bytes: int) -> None:
        self.pipeline, self.image_bytes = pipeline, image_bytes

    def bind(self, key: Key, operands: tuple[_native._Array, ...], stream_owner: object) -> Program:
        """Rebinds the caller's least recently used program, or a new one while the caller has only a few small ones."""
        caller = key[0]
        own = [program for program in tuple(self.values()) if program.key[0] == caller]
        is_full = len(own) >= MOST_PER_CALLER or sum(program.size for program in own) > MOST_BYTES // 2
        program = (self.pop(own[0].key, None) if is_full else None) or Program(self, caller, stream_owner)
        size = program.bind(key, operands) + self.image_bytes
        # A program's memory grows to the most that any binding has needed.
        if size > program.size:
            _keep(program, size)
        return program


_numbers = itertools.count()
_kept: dict[int, weakref.ref[Program]] = {}


def _keep(program: Program, size: int) -> None:
    """The oldest of all pipelines' programs make room for this one, which is kept whatever its size."""
    if program.size < 0:
        number = next(_numbers)
        _kept[number] = weakref.ref(program, lambda _: _kept.pop(number, None))
    program.size = size
    others = [other for known in reversed(_kept.copy().values()) if (other := known()) and other is not program]
    for count, other in enumerate(filter(operator.attrgetter("is_kept"), others), 1):
        size += other.size
        if count >= MOST_PROGRAMS or size > MOST_BYTES:
            _drop(other)


def _drop(program: Program) -> None:
    """One that is running goes when its run ends."""
    program.is_kept = False
    if cache := program.cache():
        cache.pop(program.key, None)


def clear_cache() -> None:
    """Frees the programs and batches that are kept, with their memory, and closes the file that `read` keeps open."""
    _readers.close_kept()
    idle_batchers.clear()
    for known in _kept.copy().values():
        if program := known():
            _drop(program)


def set_threads(count: int) -> None:
    """Caps the threads of a run on the CPU and of a batch for a GPU, in this process. 0, the default, takes all."""
    global _threads
    if operator.index(count) < 0:
        raise ValueError(f"the number of threads is {count}; 0 takes all there are")
    _threads = count
    clear_cache()
