"""Running one pipeline on many files and arrays at once."""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Iterable, Iterator
from threading import get_ident
from typing import TYPE_CHECKING, Any, Literal, TypedDict, get_args

import numpy as np
from numpy.typing import NDArray

from . import _native, _programs
from ._frameworks import NUMPY, describe, framework_of, survey
from ._items import HAS_MISSING, MARKED, Errors, Items, Place
from ._marked import MarkedArray, mark, marks_of, with_colours
from ._marks import NO_MARKS, Alpha, Marks
from ._masked import is_masked, stacked
from ._parameters import Parameters, Params, export_operand, numbers_for
from ._readers import DamageWarning, Settings
from ._shapes import DTYPES, TYPE_NAMES, FlatLayout, Shape

if TYPE_CHECKING:
    from ._pipeline import Pipeline

    Shapes = list[_native._Shape | None]
    Targets = list[_native._Array | None]

# For one pipeline.
MOST_IDLE = 8
# CUDA's handle for a stream that is another one on each thread.
_PER_THREAD_STREAM = 2


class BatchOptions(TypedDict, total=False):
    """What `Pipeline.batch` takes by name.

    params: for each $name one number, or a list, array or tensor with one for each item. For `load $name` one array,
        or a list with one for each item.
    out: an array to fill and return, whose first axis is as long as the list of items.
    out_layout: the results' axes, such as "nchw". The n is the list's, and may be left out.
    device: as for a call, or a `torch.device`, which gives tensors there.
    layout, alpha: of the items that are arrays, as for a call.
    raw, srgb, tolerant, max_pixels: for the items that are files, as for `read`.
    """

    params: Params | None
    out: Any
    out_layout: FlatLayout | None
    device: Any
    layout: FlatLayout | None
    alpha: int | None
    raw: bool
    srgb: bool
    tolerant: bool
    max_pixels: int | None


class Batcher:
    """A pipeline on a device and a stream, with the memory for its batches. It serves one call at a time."""

    def __init__(self, pipeline: Pipeline, place: Place, key: object) -> None:
        self.key = key
        self.handle = _native.create_batch(
            place.device, pipeline._handle, _programs.threads(), place.stream, place.stream_owner
        )
        # The shape that all its last results had. Trying that first saves reading each header twice.
        self.usual: Shape | None = None

    def bind(self) -> Shapes:
        """Each result's shape, or None for an item that fails."""
        _native.bind_batch(self.handle)
        return _native.batch_shapes(self.handle)


@contextlib.contextmanager
def _started(pipeline: Pipeline, place: Place, items: Items, settings: Settings) -> Iterator[Batcher]:
    """Takes an idle batcher out, or makes one. Nothing takes a lock, which a fork could leave held."""
    idle = _programs.idle_batchers.setdefault(pipeline, {})
    key = place.device, place.stream, place.stream == _PER_THREAD_STREAM and get_ident()
    taken = (each for each in reversed(tuple(idle)) if each.key == key and idle.pop(each, False))
    batcher = next(taken, None) or Batcher(pipeline, place, key)
    _native.start_batch(batcher.handle, items.handle, _file_options(settings))
    try:
        yield batcher
    finally:
        idle[batcher] = True
        for oldest in tuple(idle)[:-MOST_IDLE]:
            idle.pop(oldest, None)


@functools.lru_cache(16)
def _file_options(settings: Settings) -> _native._Options:
    return _native.create_options(**settings._asdict())


@functools.cache
def _empty_pipeline() -> Pipeline:
    from ._pipeline import Pipeline

    return Pipeline("")


def raises_errors(errors: str) -> bool:
    """From the option `errors`."""
    if errors not in ("raise", "report"):
        raise ValueError(f"errors must be 'raise' or 'report', not {errors!r}")
    return errors == "raise"


def _common(shapes: Shapes) -> Shape | None:
    known = {shape for shape in set(shapes) if shape}
    return Shape(*known.pop()) if len(known) == 1 else None


def _marks(shape: Shape | None, layout: str) -> Marks:
    if shape is None or shape.alpha is None or "c" not in layout:
        return NO_MARKS
    return Marks(Alpha(layout.find("c") - len(layout), shape.alpha))


def _target_of(out: Any, items: Items, wanted: str | None) -> tuple[object, str, Shape, int]:
    """The memory of `out`, its layout, the shape of one image in it, and its CUDA device or -1."""
    memory = framework_of(out).export_out(out)
    rank = len(survey(memory, out, "out")[0])
    layout = "n" + (wanted or ("hw" if rank < 4 else "chw" if items.layout == "chw" else "hwc")).removeprefix("n")
    fields, _, gpu = describe((memory, layout, None), out, "out")
    if fields[0] != len(items.given):
        raise ValueError(f"out has room for {fields[0]} results, but there are {len(items.given)} items")
    return memory, layout, Shape(1, *fields[1:]), gpu


def _for_each(name: str, operand: Any, count: int) -> Any:
    if isinstance(operand, list | tuple) and len(operand) != count:
        raise ValueError(f"${name} has {len(operand)} arrays for {count} items")
    return operand if isinstance(operand, list | tuple) else [operand] * count


class Call:
    """One call of `Pipeline.batch`."""

    def __init__(self, pipeline: Pipeline, items: Iterable[Any], options: BatchOptions) -> None:
        if unknown := options.keys() - BatchOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        self.pipeline, self.options = pipeline, options
        self.out, self.wanted = options.get("out"), options.get("out_layout")
        if self.wanted not in (None, *get_args(FlatLayout)):
            raise ValueError(f"out_layout must be one of {', '.join(get_args(FlatLayout))}, not {self.wanted!r}")
        self.items = Items(items, options.get("layout"), options.get("alpha", MARKED), pipeline._wants_srgb)
        self.target = None if self.out is None else _target_of(self.out, self.items, self.wanted)
        self.place = Place(self.items, options.get("device"), self.out, self.target[3] if self.target else -1)
        self._operands: list[_native._Items] = []
        # The one array that has all the results, and the shape of each.
        self._stacked: tuple[Targets, Shape] | None = None

    def run(self, raises: bool) -> tuple[Any, Errors]:
        """The results, and the errors by index. With `raises`, the first error is raised."""
        settings = Settings(**{name: value for name, value in self.options.items() if name in Settings._fields})  # type: ignore[arg-type]
        if self._may_give_masks(settings):
            return self._run_each(settings, raises)
        with _started(self.pipeline, self.place, self.items, settings) as batcher:
            self._set_parameters(batcher, self.pipeline._parameters)
            results = self._fill_out(batcher, *self.target[:3]) if self.target else self._fill_new(batcher)
            failures, damage = _native.batch_problems(batcher.handle)
            if failures and self.target:
                failures |= self._misfits(_native.batch_shapes(batcher.handle), *self.target[1:3])
        errors = self.items.explain(failures)
        if errors and not raises and self._stacked:
            self._clear(errors, *self._stacked)
        elif errors and not raises:
            results = [None if index in errors else each for index, each in enumerate(results)]
        if self.place.needs_waiting:
            _native.synchronize(self.place.device, self.place.stream)
        if errors and raises:
            raise next(iter(errors.values()))
        for index, warning in damage.items():
            warnings.warn(f"item {index}: {warning}", DamageWarning, stacklevel=3)
        return self._with_colours(results, settings), errors

    def _may_give_masks(self, settings: Settings) -> bool:
        """Only new NumPy arrays can have them."""
        given = (self.options.get("params") or {}).values() if self.pipeline._parameters.images else ()
        arrays = (each for value in given for each in (value if isinstance(value, list | tuple) else [value]))
        has_masked = self.items.has_masked or any(map(is_masked, arrays))
        if self.out is None and self.place.gpu < 0 and self.place.framework is NUMPY:
            return (
                has_masked
                or self.pipeline._marks_missing
                or max(self.items.tags(_file_options(settings)), default=0) >= HAS_MISSING
            )
        if has_masked:
            raise TypeError("a batch of masked arrays gives masked arrays, and takes no out; or pass array.filled()")
        return False

    def _run_each(self, settings: Settings, raises: bool) -> tuple[Any, Errors]:
        """By a call for each item."""
        parameters, count = self.pipeline._parameters, len(self.items.given)
        params = parameters.check_names(self.options.get("params") or {})
        lists = {name: np.broadcast_to(numbers_for(name, params[name], count), count) for name in parameters.numbers}
        lists |= {name: _for_each(name, params[name], count) for name in parameters.images}
        options: Any = {
            "device": _native.name_of(self.place.device),
            "out_layout": self.wanted and self.wanted.removeprefix("n"),
        }
        of_arrays = {name: value for name, value in self.options.items() if name in ("layout", "alpha")}
        results: list[Any] = [None] * count
        failures: Errors = {}
        for index in sorted(set(range(count)) - self.items.errors.keys()):
            try:
                array = self.items.array_at(index, settings)
                own = options | (of_arrays if array is self.items.given[index] else {})
                results[index] = self.pipeline(array, params={name: each[index] for name, each in lists.items()}, **own)
            except (OSError, TypeError, ValueError, MemoryError) as error:
                failures[index] = error
        errors = self.items.explain(failures)
        if errors and raises:
            raise next(iter(errors.values()))
        return stacked(results), errors

    def _with_colours(self, results: Any, settings: Settings) -> Any:
        """Only NumPy's arrays have marks, and a plain `out` cannot get any."""
        arrays = results if isinstance(results, list) else [results]
        kind = np.ndarray if self.out is None else MarkedArray
        if not self.items.given or not any(isinstance(each, kind) for each in arrays):
            return results
        colours = self.items.colours(settings, _file_options(settings))
        if isinstance(results, list):
            pairs = zip(results, colours, strict=True)
            return [each if each is None or own is NO_MARKS else with_colours(each, [own]) for each, own in pairs]
        marked = with_colours(results, colours)
        if self.out is None:
            return marked
        self.out._marks = marks_of(marked)
        return self.out

    def _misfits(self, shapes: Shapes, layout: str, room: Shape) -> Errors:
        """Errors for the results that `out` cannot hold. If that is the call's fault, it raises one."""
        found = {index: Shape(*fields) for index, fields in enumerate(shapes) if fields}
        misfits = {index: shape for index, shape in found.items() if shape[:5] != room[:5]}
        has, errors = room.lengths(layout[1:]), {}
        for index, shape in misfits.items():
            needs = shape.lengths(layout[1:] if "c" in layout or shape.channels == 1 else "hwc")
            message = (
                f"out has room for {TYPE_NAMES[room.type]} {has}, but the result is of {TYPE_NAMES[shape.type]} {needs}"
            )
            others = [name for name in ("chw", "hwc") if name != layout[1:] and shape.lengths(name) == has]
            message += f'; give out_layout="n{others[0]}"' if others else ""
            message += (
                "; the stage flatten removes its alpha"
                if shape.alpha is not None and shape.channels == room.channels + 1
                else ""
            )
            if len(misfits) == len(found) and (others or all(each.type != room.type for each in found.values())):
                raise ValueError(message)
            errors[index] = ValueError(message)
        return dict(errors)

    def _set_parameters(self, batcher: Batcher, parameters: Parameters) -> None:
        given, count = self.options.get("params"), len(self.items.given)
        params = parameters.check_names({} if given is None else given)
        for name in parameters.numbers:
            _native.set_batch_numbers(batcher.handle, name, numbers_for(name, params[name], count))
        beside = Shape(1, 1, 1, 1, 0, None), "hw", self.place.gpu
        options = {"layout": self.items.layout, "out": self.out}
        for name in parameters.images:
            arrays = _for_each(name, params[name], count if isinstance(params[name], list | tuple) else 1)
            errors: Errors = {}
            exported = [(*export_operand(each, self.place.framework, beside, options), None) for each in arrays]
            self._operands.append(_native.gather_items(tuple(exported), errors)[0])
            for error in errors.values():
                raise type(error)(f"${name}: {error}")
            _native.set_batch_operands(batcher.handle, name, self._operands[-1])

    def _fill_out(self, batcher: Batcher, memory: object, layout: str, shape: Shape) -> Any:
        """An array does not say which channel is alpha. If the last results do not either, binding does."""
        alpha = batcher.usual.alpha if batcher.usual and batcher.usual.channels == shape.channels else None
        self._stacked = [(memory, layout, None)], shape
        _native.run_batch(batcher.handle, self.items.handle, [(memory, layout, alpha)])
        shapes = _native.batch_shapes(batcher.handle)
        if any(each and each[:5] == shape[:5] and each[5] != alpha for each in set(shapes)):
            batcher.bind()
            _native.run_batch(batcher.handle, self.items.handle, self._stacked[0])
        batcher.usual = _common(shapes)
        if isinstance(self.out, MarkedArray):
            self.out._marks, self.out._marks_of_each = _marks(batcher.usual, layout), None
        return self.out

    def _fill_new(self, batcher: Batcher) -> Any:
        usual = batcher.usual
        # The last results may have had more channels than this call's layout can hold.
        if usual and self.items.given and (usual.channels == 1 or "c" in (self.wanted or "c")):
            results = self._fill_stack(batcher, usual)
            if _common(_native.batch_shapes(batcher.handle)) == usual:
                return results
            results = self._stacked = None
        shapes = batcher.bind()
        batcher.usual = _common(shapes)
        return self._fill_stack(batcher, batcher.usual) if batcher.usual else self._fill_list(batcher, shapes)

    def _fill_stack(self, batcher: Batcher, shape: Shape) -> Any:
        layout = "n" + self.items.result_layout(shape, self.wanted)
        [result] = self.place.allocate([(shape._replace(batch=len(self.items.given)).lengths(layout), shape.type)])
        memory = framework_of(result).export(result)
        _native.run_batch(batcher.handle, self.items.handle, [(memory, layout, shape.alpha)])
        self._stacked = [(memory, layout, None)], shape
        return mark(result, _marks(shape, layout)) if type(result) is np.ndarray else result

    def _fill_list(self, batcher: Batcher, shapes: Shapes) -> list[Any]:
        known = {index: Shape(*fields) for index, fields in enumerate(shapes) if fields}
        layouts = {
            kind: self.items.result_layout(Shape(1, 1, 1, kind, 0, None), self.wanted)
            for kind in {shape.channels for shape in known.values()}
        }
        arrays = self.place.allocate([(shape.lengths(layouts[shape.channels]), shape.type) for shape in known.values()])
        results: list[Any] = [None] * len(shapes)
        targets: Targets = [None] * len(shapes)
        for (index, shape), array in zip(known.items(), arrays, strict=True):
            layout = layouts[shape.channels]
            targets[index] = framework_of(array).export(array), layout, shape.alpha
            is_marked = shape.alpha is not None and type(array) is np.ndarray
            results[index] = mark(array, _marks(shape, layout)) if is_marked else array
        _native.run_batch(batcher.handle, self.items.handle, targets)
        return results

    def _clear(self, errors: Errors, targets: Targets, shape: Shape) -> None:
        """Copies zeros over what the items that failed have left, by a batch that lacks all the others."""
        zeros = np.zeros(shape.lengths("hwc"), DTYPES[shape.type])
        items = Items([zeros if index in errors else None for index in range(len(self.items.given))], "hwc")
        with _started(_empty_pipeline(), self.place, items, Settings()) as batcher:
            _native.run_batch(batcher.handle, items.handle, targets)
            failures = _native.batch_problems(batcher.handle)[0]
        for index in errors.keys() & failures.keys():
            raise failures[index]


def find_sizes(items: Items, settings: Settings) -> tuple[NDArray[np.int64], Errors]:
    """A row of width and height for each item, which is 0 for those that fail, and their errors."""
    with _started(_empty_pipeline(), Place(items, None if items.on_gpu() else "cpu"), items, settings) as batcher:
        shapes = batcher.bind()
        failures = _native.batch_problems(batcher.handle)[0]
    found = np.array([shape[2:0:-1] if shape else (0, 0) for shape in shapes], np.int64)
    return found.reshape(-1, 2), items.explain(failures)


def sizes(
    items: Iterable[Any],
    *,
    layout: FlatLayout | None = None,
    max_pixels: int | None = None,
    errors: Literal["raise", "report"] = "raise",
) -> Any:
    """A row of the upright width and height for each item of a batch. Of files only the headers are read.

    With errors="report" it gives (sizes, {index: error}), and zeros for an item that fails.
    """
    raises = raises_errors(errors)
    found, failures = find_sizes(Items(items, layout), Settings(max_pixels=max_pixels))
    if raises and failures:
        raise next(iter(failures.values()))
    return found if raises else (found, failures)
