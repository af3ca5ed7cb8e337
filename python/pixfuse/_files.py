"""Reading image files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, cast

from numpy.typing import NDArray

from . import _native, _readers
from ._marked import Stack
from ._masked import is_masked, masked_like, samples_in
from ._readers import ANY_SIZE, Reader, Settings, Source


def read(
    path: Source,
    *,
    page: int | None = None,
    raw: bool = False,
    srgb: bool = False,
    tolerant: bool = False,
    max_pixels: int | None = None,
) -> NDArray[Any]:
    """The upright picture in a file, as an `hw` array if it has one channel and otherwise as `hwc`.

    If the file has alpha, the result is an AlphaArray, which says where. If it has a nodata value or a mask, the
    result is a masked array, whose fill_value is that value.

    Args:
        path: a path, the file's bytes, or a file object, which is read from its position to its end.
        page: which page, from 0. A file of several needs it.
        raw: keep samples as they are stored: those of 12 bits unscaled, and a palette's as indices.
        srgb: convert colour that has a profile to sRGB.
        tolerant: give what there is of a damaged file, with a DamageWarning.
        max_pixels: refuse a page with more. Default: 2^33, and 2^28 for a file that would grow over 10,000-fold.
    """
    settings = Settings(raw, srgb, tolerant, max_pixels)
    reader, key = (Reader(path, settings), None) if page is None else _readers.borrow(path, settings)
    if page is None and reader.pages > 1:
        raise ValueError(
            f"{reader.name} has {reader.pages} pages; give page=, or use pixfuse.pages(path) or read_stack(path)"
        )
    image = reader.read(page or 0)
    if (page or 0) + 1 < reader.pages:
        _readers.keep(reader, key)
    return image


def pages(
    path: Source, *, raw: bool = False, srgb: bool = False, tolerant: bool = False, max_pixels: int | None = None
) -> Iterator[NDArray[Any]]:
    """Each page of a file in turn, as `read` gives it. Only one is decoded at a time."""
    reader = Reader(path, Settings(raw, srgb, tolerant, max_pixels))
    return map(reader.read, range(reader.pages))


def read_stack(
    path: Source,
    *,
    axes: str | None = None,
    raw: bool = False,
    srgb: bool = False,
    tolerant: bool = False,
    max_pixels: int | None = None,
) -> Stack:
    """All the pages of a file as one array, with its axes, spacing, units and channel names.

    `axes` names those of the pages, in place of the file's: "Z", or the slowest first as in "Z,C=2". The other options
    are `read`'s.
    """
    reader = Reader(path, Settings(raw, srgb, tolerant, max_pixels, axes))
    found = _native.get_axes(reader.handle)
    given = reader.read_all()
    planes = samples_in(given)
    stack = Stack(
        planes.reshape(*(length for _, length, *_ in found[:-2]), *planes.shape[1:]),
        "".join(name for name, *_ in found) + "S" * (planes.ndim == 4),
        {name: spacing for name, _, spacing, _, _ in found if spacing > 0},
        {name: unit for name, _, spacing, unit, _ in found if spacing > 0 and unit},
        next((labels for name, *_, labels in found if name == "C"), None),
    )
    return cast("Stack", masked_like(stack, given.reshape(stack.shape))) if is_masked(given) else stack


def info(path: Source, *, page: int = 0) -> dict[str, Any]:
    """What the headers of a file say, with the fields of `pixfuse info --json`. No pixels are decoded."""
    reader = Reader(path, Settings(max_pixels=ANY_SIZE))
    reader.start(page)
    name = reader.name if isinstance(path, str | os.PathLike) else None
    return {"input": name, "ok": True, "error": None} | dict(_native.list_properties(reader.handle))
