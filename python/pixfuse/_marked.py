"""The NumPy arrays that carry marks, such as which channel is alpha, through NumPy's operations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _axes
from ._axes import Sources
from ._marks import NO_MARKS, Alpha, Description, Marks, merged

# These leave each axis in its place, and leave alone those whose length they do not change.
_IN_PLACE = {np.pad, np.tile, np.delete, np.insert, np.broadcast_to, np.copy, np.round, np.nan_to_num, np.where}
_IN_PLACE |= {np.empty_like, np.zeros_like, np.ones_like, np.full_like}


class MarkedArray(np.ndarray[Any, Any]):
    """An array that knows something about its samples. NumPy's operations keep as much of that as stays true."""

    _marks = NO_MARKS
    # Of a batch whose images differ in them: those of each, along the first axis. Only indexing keeps them.
    _marks_of_each: NDArray[Any] | None = None

    @property
    def alpha(self) -> int | None:
        """Alpha's index along the last axis, or None."""
        alpha = self._marks.alpha
        return alpha.channel if alpha and alpha.axis == -1 else None

    @alpha.setter
    def alpha(self, channel: int | None) -> None:
        alpha = None if channel is None else Alpha(-1, range(self.shape[-1])[channel])
        self._marks = self._marks._replace(alpha=alpha, alpha_lost_among=0)

    def _follow(self, result: Any, sources: Sources) -> Any:
        return mark(result, self._marks.moved(self.shape, result.shape, sources)) if _can_mark(result) else result

    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, MarkedArray):
            self._marks = parent._marks.unfollowed(parent.shape, self.shape)

    def __getitem__(self, key: Any) -> Any:
        part = plain(self)[key]
        if not _can_mark(part):
            return part
        part = self._follow(part, _axes.indexed(self.shape, key, part.ndim))
        if self._marks_of_each is None:
            return part
        numbers = np.arange(len(self)).reshape(-1, *[1] * (self.ndim - 1))
        origins = np.broadcast_to(numbers, self.shape)[key]
        return with_colours(part, self._marks_of_each[origins[(slice(None), *[slice(1)] * (part.ndim - 1))].ravel()])

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        outs = keywords.get("out", ())
        keywords = {name: tuple(map(plain, outs)) if name == "out" else plain(each) for name, each in keywords.items()}
        result = getattr(ufunc, method)(*map(plain, inputs), **keywords)
        for changed in (*outs, *inputs[: method == "at"]):
            if isinstance(changed, MarkedArray):
                changed._marks = changed._marks.revalued()
        if len(outs) == 1:
            return outs[0]
        if not _can_mark(result):
            return result
        if method == "__call__" and ufunc.signature is None:
            result = combined(inputs, result)
        elif method == "reduce" and inputs[0] is self and not keywords.get("keepdims"):
            gone = np.ravel(keywords.get("axis", 0)) % self.ndim
            result = self._follow(result, _axes.permuted(self.shape, [a for a in range(self.ndim) if a not in gone]))
        else:
            result = self._follow(result, None)
        # The maximum along an axis, such as a projection of Z, only picks samples.
        return result if ufunc in (np.maximum, np.minimum) else mark(result, marks_of(result).revalued())

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        # Most functions are written in terms of indexing, the methods below and concatenate, and need nothing here.
        result = super().__array_function__(function, types, args, keywords)
        if not _can_mark(result) or result is keywords.get("out"):
            return result
        if function is np.concatenate:
            return _concatenated(result, *args, **keywords)
        if function in _IN_PLACE:
            return combined([*(args[1:] if function is np.where else args[:1] or [self])], result)
        if function is np.roll:
            return self._follow(result, _rolled(self.shape, *args[1:], **keywords))
        return result if isinstance(result, MarkedArray) else self._follow(result, None)

    def transpose(self, *axes: Any) -> Any:
        """As NumPy's, with the marks."""
        result = plain(self).transpose(*axes)
        order = np.ravel(axes).tolist() if axes and axes[0] is not None else reversed(range(self.ndim))
        return self._follow(result, _axes.permuted(self.shape, order))

    @property
    def T(self) -> Any:
        """As NumPy's, with the marks."""
        return self.transpose()

    def swapaxes(self, axis1: Any, axis2: Any, /) -> Any:
        """As NumPy's, with the marks."""
        result, order = plain(self).swapaxes(axis1, axis2), list(range(self.ndim))
        order[axis1], order[axis2] = order[axis2], order[axis1]
        return self._follow(result, _axes.permuted(self.shape, order))

    def reshape(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the marks."""
        result = plain(self).reshape(*args, **keywords)
        in_order = keywords.get("order", "C") == "C"
        return self._follow(result, _axes.reshaped(self.shape, result.shape) if in_order else None)

    def squeeze(self, axis: Any = None) -> Any:
        """As NumPy's, with the marks."""
        result = plain(self).squeeze(axis)
        gone = range(self.ndim) if axis is None else np.ravel(axis) % self.ndim
        kept = [at for at, length in enumerate(self.shape) if length != 1 or at not in gone]
        return self._follow(result, _axes.permuted(self.shape, kept))

    def take(self, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
        """As NumPy's, with the marks."""
        if axis is None or out is not None:
            return super().take(indices, axis, out, mode)
        return self[(slice(None),) * range(self.ndim)[axis] + (np.arange(self.shape[axis]).take(indices, mode=mode),)]

    def repeat(self, repeats: Any, axis: Any = None) -> Any:
        """As NumPy's, with the marks."""
        result = plain(self).repeat(repeats, axis)
        if axis is None:
            return result
        return self._follow(
            result, _axes.picked(self.shape, axis, np.arange(self.shape[axis]).repeat(repeats).tolist())
        )

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        """As NumPy's, with the marks."""
        result = plain(self).round(decimals, out)
        return mark(result, self._marks) if out is None else out

    def view(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the marks unless another class or type is asked for."""
        # This is how `masked_where` makes its result.
        if len(args) == 1 and getattr(args[0], "__name__", None) == "MaskedArray":
            from ._masked_image import masked_image

            return masked_image(self, np.ma.nomask, None)
        return super().view(*args, **keywords) if args or keywords else mark(self, self._marks)

    def copy(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the marks."""
        return mark(plain(self).copy(*args, **keywords), self._marks)

    def astype(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the marks."""
        result = plain(self).astype(*args, **keywords)
        return mark(result, self._marks if result.dtype == self.dtype else self._marks.revalued())

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy("K")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return mark, (plain(self), self._marks)

    def __repr__(self) -> str:
        return np.array_repr(plain(self)).replace("array", type(self).__name__, 1)

    def __str__(self) -> str:
        return str(plain(self))


class AlphaArray(MarkedArray):
    """An array with an alpha channel. If the channels are the last axis, `alpha` is its index."""


class Stack(MarkedArray):
    """The planes of a file as one array, with named axes.

    axes: a letter for each, from T (time), Z (depth), C (channels), I (other pages), Y, X and S (a pixel's samples).
    spacing: the distance between samples, for each axis that has one: {"Z": 1.5, "Y": 0.2, "X": 0.2}.
    units: those of `spacing`, for each axis that has one.
    channel_names: one for each index of C, or None.

    Indexing and NumPy's other operations keep these true, or give an array without them.
    """

    def __new__(
        cls,
        samples: Any,
        axes: str,
        spacing: Mapping[str, float] | None = None,
        units: Mapping[str, str] | None = None,
        channel_names: Sequence[str] | None = None,
    ) -> Stack:
        """A view of `samples` with that description. Of a masked array it is a masked one."""
        array = np.asarray(samples)
        if len(axes) != array.ndim or len(set(axes) & set("TZCIYXS")) != array.ndim:
            raise ValueError(f"axes must be {array.ndim} different letters of TZCIYXS, not {axes!r}")
        spacing, units = {axis: float(step) for axis, step in (spacing or {}).items()}, dict(units or {})
        if not spacing.keys() | units.keys() <= set(axes) or not all(0 < step < np.inf for step in spacing.values()):
            raise ValueError(f"spacing and units are for the axes {axes}, and each step is above 0")
        if channel_names is not None and ("C" not in axes or len(channel_names) != array.shape[axes.index("C")]):
            raise ValueError("channel_names must have one name for each index of the axis C")
        description = Description(axes, spacing, units, None if channel_names is None else tuple(channel_names))
        from ._masked import is_masked, masked_like, samples_in  # Here, as that imports this module.

        stack: Stack = mark(array, marks_of(samples_in(samples))._replace(description=description))
        return cast("Stack", masked_like(stack, samples)) if is_masked(samples) else stack

    @property
    def _description(self) -> Description:
        if self._marks.description is None:
            raise AttributeError("the axes of this array are unknown after an operation that may have mixed them")
        return self._marks.description

    @property
    def axes(self) -> str:
        """Such as "TZCYX"."""
        return self._description.axes

    @property
    def spacing(self) -> dict[str, float]:
        """By axis."""
        return dict(self._description.spacing)

    @property
    def units(self) -> dict[str, str]:
        """By axis."""
        return dict(self._description.units)

    @property
    def channel_names(self) -> tuple[str, ...] | None:
        """Along C."""
        return self._description.channel_names


def plain(array: Any) -> Any:
    """A view without marks. Anything but a marked array is given back."""
    return np.asarray(array) if isinstance(array, MarkedArray) else array


def mark(array: NDArray[Any], marks: Marks) -> Any:
    """A view with those marks, or a plain one if there are none."""
    if marks == NO_MARKS:
        return plain(array)
    marked = plain(array).view(Stack if marks.description else AlphaArray if marks.alpha else MarkedArray)
    marked._marks = marks
    return marked


def with_alpha(array: NDArray[Any], channel: int | None) -> NDArray[Any]:
    """A view whose only mark is that alpha along its last axis."""
    marked: NDArray[Any] = mark(array, Marks(None if channel is None else Alpha(-1, channel)))
    return marked


def with_colours(array: NDArray[Any], of_each: Sequence[Marks] | NDArray[Any]) -> Any:
    """A view that also has the colour space in those marks, which are of each index along its first axis."""
    distinct = set(of_each)
    if len(distinct) == 1:
        colour = distinct.pop()
        return mark(array, marks_of(array)._replace(srgb=colour.srgb, profile=colour.profile))
    marked = array if isinstance(array, MarkedArray) else array.view(MarkedArray)
    marked._marks_of_each = np.fromiter(of_each, object, len(of_each))
    return marked


def marks_of(array: object) -> Marks:
    """Of any kind of array."""
    return array._marks if isinstance(array, MarkedArray) else NO_MARKS


def alpha_of(array: Any, layout: str | None) -> int | None:
    """The marked alpha among the channels of that layout. Raises a ValueError rather than overlook one."""
    if not isinstance(array, MarkedArray) or array.ndim != len(layout or array.shape) or "c" not in (layout or "c"):
        return None
    marks, axis = array._marks, layout.find("c") - len(layout) if layout else -1
    if marks.alpha and marks.alpha.axis == axis:
        return marks.alpha.channel
    if marks.alpha and layout is None:
        raise ValueError(f"the channels of this array, with alpha, are its axis {marks.alpha.axis}; give layout=")
    if marks.alpha_lost_among == array.shape[axis]:
        raise ValueError(
            "this array had alpha before an operation that may have moved it; give alpha=, which may be None"
        )
    return None


def _can_mark(result: object) -> bool:
    return (type(result) is np.ndarray or isinstance(result, MarkedArray)) and result.ndim > 1


def _mark_merged(result: NDArray[Any], several: list[Marks]) -> Any:
    marks, alphas = merged(several), [marks.alpha for marks in several if marks.alpha]
    return mark(
        result, marks._replace(alpha_lost_among=result.shape[alphas[0].axis]) if alphas and not marks.alpha else marks
    )


def combined(inputs: Sequence[Any], result: NDArray[Any]) -> Any:
    """Of a result in which the axes of all the inputs keep their places."""
    several = [NO_MARKS]
    for array in inputs:
        if isinstance(array, MarkedArray):
            marks = array._marks
            # Alpha alone, once it is computed with, is a weight like any other.
            if marks.alpha and array.shape[marks.alpha.axis] == 1:
                marks = marks._replace(alpha=None)
            several.append(marks.moved(array.shape, result.shape, _axes.aligned(array.shape, result.shape)))
    return _mark_merged(result, several)


def _concatenated(result: NDArray[Any], arrays: Any, axis: int = 0, *_: Any, **__: Any) -> Any:
    several, start = [NO_MARKS], 0
    for array in arrays:
        if isinstance(array, MarkedArray):
            marks = array._marks.moved(array.shape, result.shape, _axes.picked(array.shape, axis, None))
            alpha = array._marks.alpha
            if alpha and (alpha.axis - axis) % array.ndim == 0:
                marks = marks._replace(alpha=Alpha(alpha.axis, start + alpha.channel), alpha_lost_among=0)
            several.append(marks)
        start += np.shape(array)[axis]
    return _mark_merged(result, several)


def _rolled(old: _axes.Lengths, shift: Any, axis: Any = None, **_: Any) -> Sources:
    if axis is None:
        return None
    picks = [np.arange(length) for length in old]
    for distance, along in np.broadcast(shift, axis):
        picks[along] = np.roll(picks[along], distance)
    return [_axes.Source(along, each.tolist()) for along, each in enumerate(picks)]
