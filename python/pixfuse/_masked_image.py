"""The masked arrays that pixfuse gives. This is imported on first need, as NumPy's module for them is slow to load."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._axes import permuted
from ._marked import combined, mark, marks_of
from ._marks import NO_MARKS, Marks
from ._masked import samples_in

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "pow")


class MaskedImage(np.ma.MaskedArray[Any, Any]):
    """A masked array with marks. Indexing, copying and arithmetic keep them as a MarkedArray does.

    Any other operation that keeps its shape, such as a comparison or `masked_where`, keeps its place and its axes. Of a
    stack it has the attributes of a `Stack`.
    """

    _marks = NO_MARKS
    # The file's nodata value, which counts as a fill_value even if it is NumPy's default one.
    _nodata: float | None = None

    @property
    def marked(self) -> Any:
        """A view of the samples, with the marks and without the mask."""
        return mark(np.asarray(self), self._marks)

    def __getattr__(self, name: str) -> Any:
        if name in ("alpha", "axes", "spacing", "units", "channel_names"):
            return getattr(self.marked, name)
        raise AttributeError(f"a masked array has no attribute '{name}'")

    def _update_from(self, obj: Any) -> None:
        super()._update_from(obj)  # type: ignore[misc]
        if isinstance(obj, MaskedImage):
            self._marks, self._nodata = obj._marks.unfollowed(obj.shape, self.shape), obj._nodata
        elif isinstance(obj, np.ma.MaskedArray):
            # NumPy has just copied the marks that it found on the array which was masked, whatever has been done since.
            self._marks = marks_of(samples_in(obj)).moved(obj.shape, self.shape, None)

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        result = super().__array_function__(function, types, args, keywords)
        return (
            _with_marks(result, marks_of(np.roll(self.marked, *args[1:], **keywords)))
            if function is np.roll and args
            else result
        )

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return _with_marks(part, marks_of(self.marked[key])) if np.ndim(part) > 1 else part

    def __array_wrap__(self, result: Any, context: Any = None, *rest: Any) -> Any:
        result = super().__array_wrap__(result, context, *rest)
        return _computed(result, context[1]) if context and not context[0].signature else result

    def __reduce__(self) -> Any:
        return _restored, (np.asarray(self), np.ma.getmask(self), self.fill_value, self._marks, self._nodata)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any = None) -> Any:
        return self.copy()

    def copy(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the marks."""
        return _with_marks(super().copy(*args, **keywords), self._marks)

    def astype(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the marks."""
        result = super().astype(*args, **keywords)
        return _with_marks(result, self._marks if result.dtype == self.dtype else self._marks.revalued())

    def transpose(self, *axes: Any) -> Any:
        """As NumPy's, with the marks."""
        return _with_marks(super().transpose(*axes), marks_of(self.marked.transpose(*axes)))

    def swapaxes(self, axis1: Any, axis2: Any, /) -> Any:
        """As NumPy's, with the marks."""
        return _with_marks(super().swapaxes(axis1, axis2), marks_of(self.marked.swapaxes(axis1, axis2)))

    def take(self, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
        """As NumPy's, with the marks."""
        result = super().take(indices, axis, out, mode)
        return _with_marks(result, marks_of(self.marked.take(np.ma.filled(indices, 0), axis, mode=mode)))


def _with_marks(array: Any, marks: Marks) -> Any:
    if isinstance(array, MaskedImage):
        array._marks = marks
    return array


def _computed(result: Any, inputs: Any) -> Any:
    if not isinstance(result, MaskedImage) or result.ndim < 2:
        return result
    views = [each.marked if isinstance(each, MaskedImage) else each for each in inputs]
    return _with_marks(result, marks_of(combined(views, np.asarray(result))).revalued())


def _operator(name: str) -> Any:
    def compute(self: MaskedImage, other: Any) -> Any:
        # NumPy 2 widens a masked array for a Python number, though not a plain one.
        if type(other) in (int, float) and self.dtype.kind in "iuf":
            other = np.result_type(self.dtype, float(other) if "truediv" in name else other).type(other)
        inputs = self.marked, other
        return _computed(getattr(np.ma.MaskedArray, name)(self, other), inputs)

    return compute


def _reduction(name: str) -> Any:
    def reduce(self: MaskedImage, axis: Any = None, *args: Any, **keywords: Any) -> Any:
        result = getattr(np.ma.MaskedArray, name)(self, axis, *args, **keywords)
        if axis is None or not 1 < np.ndim(result) < self.ndim:
            return result
        kept = permuted(self.shape, np.delete(np.arange(self.ndim), axis).tolist())
        marks = self._marks.moved(self.shape, result.shape, kept)
        return _with_marks(result, marks if name in ("min", "max") else marks.revalued())

    return reduce


for _name in ("min", "max", "sum", "mean"):
    setattr(MaskedImage, _name, _reduction(_name))
for _name in (f"__{side}{word}__" for word in _ARITHMETIC for side in ("", "r", "i")):
    setattr(MaskedImage, _name, _operator(_name))


def _restored(samples: Any, mask: Any, fill_value: Any, marks: Marks, nodata: float | None) -> MaskedImage:
    image = MaskedImage(samples, mask, fill_value=fill_value)
    image._marks, image._nodata = marks, nodata
    return image


def masked_image(samples: Any, mask: Any, nodata: float | None) -> MaskedImage:
    """With the marks of the samples, and with `nodata` as its fill_value."""
    return _restored(np.asarray(samples), mask, nodata, marks_of(samples), nodata)
