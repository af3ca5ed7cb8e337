"""NumPy's masked arrays as the library takes and gives them: with a nodata value, or with the mask as more channels.

Such a *packed* array is a MarkedArray whose meaning says which.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._frameworks import MASKED, NUMPY, describe, framework_of
from ._marked import mark, marks_of, plain
from ._marks import NO_MARKS, Marks, Meaning

_MOST_CHANNELS = 64


def is_masked(array: object) -> bool:
    """Of any value."""
    return isinstance(array, np.ndarray) and framework_of(array) is MASKED


def samples_in(array: Any) -> Any:
    """A view with its marks and without any mask."""
    if not is_masked(array):
        return array
    if hasattr(array, "marked"):
        return array.marked
    # `np.ma.array` makes a view of a marked array, and copies its marks to every later result, true or not.
    samples, base = np.asarray(array), array.base
    if marks_of(base) != NO_MARKS and base.__array_interface__ == samples.__array_interface__:
        return base
    marks = getattr(array, "_marks", NO_MARKS)
    had_alpha = samples.ndim > 2 and (marks.alpha or marks.alpha_lost_among)
    return mark(samples, Marks(alpha_lost_among=samples.shape[-1] if had_alpha else 0))


def same_nan(value: float | None) -> float | None:
    """All NaNs become one object, so that tuples which hold one are equal."""
    return math.nan if value is not None and math.isnan(value) else value


def equals_nodata(samples: Any, nodata: float) -> Any:
    """Of a NumPy or a Dask array."""
    return np.isnan(samples) if math.isnan(nodata) else samples == samples.dtype.type(nodata)


def _nodata_of(array: Any, otherwise: float | None) -> float | None:
    """Its fill_value, unless that is only NumPy's default, or the value of a valid sample."""
    if array.dtype.kind not in "iuf":
        return None
    nodata = float(array.fill_value)
    with np.errstate(over="ignore", invalid="ignore"):
        default = np.array(np.ma.default_fill_value(array))
        is_default = array.fill_value in (default, default.astype(array.dtype))
        if is_default and nodata != getattr(array, "_nodata", None):
            if otherwise is None:
                return None
            nodata = otherwise
        is_held = np.array(nodata).astype(array.dtype).item() == nodata or (
            math.isnan(nodata) and array.dtype.kind == "f"
        )
    if not is_held or (equals_nodata(np.asarray(array), nodata) > np.ma.getmaskarray(array)).any():
        return None
    return same_nan(nodata)


def _with_meaning(samples: NDArray[Any], like: Any, **fields: Any) -> Any:
    marks = marks_of(like)
    return mark(samples, marks._replace(meaning=(marks.meaning or Meaning())._replace(**fields)))


def pack(array: Any, axis: int, *, true: int = 255, nodata: float | None = None, for_each: bool = False) -> Any:
    """A packed copy of a masked array that has an axis of channels. `nodata` is for one that has none of its own.

    `for_each` asks for a mask channel for each channel, whatever would be enough.
    """
    samples, mask = NUMPY.samples(samples_in(array), true), np.ma.getmaskarray(array)
    nodata = None if for_each or not is_masked(array) else _nodata_of(array, nodata)
    if nodata is not None:
        return _with_meaning(np.where(mask, samples.dtype.type(nodata), np.asarray(samples)), samples, nodata=nodata)
    first = mask.take([0], axis)
    if mask.shape[axis] > 1 and not for_each and (mask == first).all():
        mask = first
    if samples.shape[axis] + mask.shape[axis] > _MOST_CHANNELS:
        raise ValueError(
            f"with its mask the array would have over {_MOST_CHANNELS} channels; give it a fill_value that no valid "
            "sample has, or take fewer channels at a time"
        )
    packed = np.concatenate([np.asarray(samples), ~mask], axis, dtype=samples.dtype)
    if marks_of(samples).alpha_lost_among == samples.shape[axis]:
        samples = mark(samples, marks_of(samples)._replace(alpha_lost_among=packed.shape[axis]))
    return _with_meaning(packed, samples, mask_channels=mask.shape[axis])


def layout_of(array: Any, layout: str | None, role: str) -> str:
    stand_in = np.broadcast_to(np.uint8(0), array.shape)
    return describe((stand_in, layout, None), array, role)[1]


def in_layout(array: Any, layout: str, wanted: str) -> Any:
    """A view, in which the axes that it lacks have a length of 1."""
    if is_masked(array) and not hasattr(array, "marked") and marks_of(samples_in(array)) != NO_MARKS:
        array = masked_like(samples_in(array), array)
    order = [layout.index(axis) for axis in wanted if axis in layout]
    key = tuple(slice(None) if axis in layout else None for axis in wanted)
    return array.transpose(order)[key]


def pack_stack(stack: Any, **keywords: Any) -> Any:
    samples = samples_in(stack)
    description = samples._marks.description
    axes = description.axes if "S" in description.axes else description.axes + "S"
    packed = pack(in_layout(stack, description.axes, axes), axes.index("S") - len(axes), **keywords)
    return mark(packed, marks_of(packed)._replace(description=description._replace(axes=axes)))


def pack_image(image: Any, layout: str | None, **keywords: Any) -> tuple[Any, str | None]:
    """A masked array packed, and its layout. That is None for a stack whose own axes count."""
    if layout is None and marks_of(samples_in(image)).description:
        return pack_stack(image, **keywords), None
    layout = layout_of(image, layout, "the image")
    wanted = layout if "c" in layout else layout + "c"
    return pack(in_layout(image, layout, wanted), wanted.index("c") - len(wanted), **keywords), wanted


def packed_alpha(packed: Any, alpha: Any) -> Any:
    """An index that counts from the last channel must pass over those of the mask."""
    return alpha - packed._marks.meaning.mask_channels if isinstance(alpha, int) and alpha < 0 else alpha


def masked_like(samples: Any, like: Any) -> Any:
    """Those samples, with their marks, under the mask of `like`."""
    from ._masked_image import masked_image

    return masked_image(samples, np.ma.getmaskarray(like), _nodata_of(like, None))


def is_packed(array: object) -> bool:
    """Whether its meaning has missing samples."""
    meaning = marks_of(array).meaning
    return meaning is not None and meaning.has_missing()


def unpack(packed: Any, axis: int = -1, *, keeps_axis: bool = True) -> Any:
    """The masked array. Mask channels are along `axis`, which without `keeps_axis` goes if one channel is left."""
    from ._masked_image import masked_image

    marks = packed._marks
    nodata, count = marks.meaning.nodata, marks.meaning.mask_channels
    samples = packed
    if count:
        after: Any = (slice(None),) * (-1 - axis)
        samples, valid = packed[..., :-count, *after].copy(), plain(packed)[..., -count:, *after]
        mask = np.array(np.broadcast_to(valid == 0, samples.shape))
    else:
        mask = equals_nodata(np.asarray(packed), nodata)
    if not keeps_axis and samples.shape[axis] == 1:
        samples, mask = samples.squeeze(axis), mask.squeeze(axis)
    meaning = marks.meaning._replace(nodata=None, mask_channels=0)
    marks = marks_of(samples)._replace(meaning=None if meaning == Meaning() else meaning, result_axes=None)
    return masked_image(mark(samples, marks), mask, nodata)


def stacked(results: list[Any]) -> Any:
    """One array if they agree in shape and type, and otherwise the list. None becomes zeros in an array."""
    known = [each for each in results if each is not None]
    if len({(each.shape, each.dtype) for each in known}) != 1:
        return results
    results = [np.zeros_like(np.asarray(known[0])) if each is None else each for each in results]
    samples = np.stack([samples_in(each) for each in results])
    if not any(map(is_masked, known)):
        return samples
    masks = [np.ma.getmaskarray(each) for each in results]
    return masked_like(
        samples, np.ma.array(np.asarray(samples), mask=masks, fill_value=getattr(known[0], "_nodata", None))
    )
