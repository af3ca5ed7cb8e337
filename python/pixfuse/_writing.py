"""Writing image files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, Protocol, TypedDict, Unpack, cast

import numpy as np

from . import _native, _planes
from ._frameworks import describe, framework_of, samples_of
from ._marked import Stack, alpha_of, marks_of
from ._marks import Meaning
from ._masked import is_masked, pack_image, packed_alpha, samples_in
from ._readers import ANY_SIZE, Reader, Settings, Source, as_list
from ._shapes import Layout, Shape


class Writable(Protocol):
    """A file object in binary mode."""

    def write(self, content: Any, /) -> object: ...


class WriteOptions(TypedDict, total=False):
    """What `write` and `encode` take by name.

    layout: the array's axes. By default a Stack's own, or as for a Pipeline. The images of a batch become pages,
        and d becomes the axis Z.
    alpha: the channel that is alpha. By default the one that is marked, if any.
    quality: from 1 to 100, for JPEG (default 90) and for WebP, which is lossless without it.
    compression: for PNG and TIFF "none", "deflate" or "0" to "9"; for TIFF also "lzw", "packbits", "zstd", "jpeg" or
        "g4"; for WebP "lossless" or "lossy".
    predictor: makes a TIFF file smaller, but some programs cannot read it.
    tiled: writes a TIFF in tiles, as is done anyway if `like` is tiled.
    cog: writes a TIFF as a Cloud Optimized GeoTIFF, with overviews.
    like: the file that the image came from, whose metadata is kept as far as it is still true.
    srgb: whether `like` was read with srgb=True, so that its profile is not the image's. By default as is marked.
    keep: the private data of `like` to write too: "gps", "device", "gps,device" or "all", or a list of those.
    strip: write no metadata. Colour that has a profile in `like` becomes sRGB.
    """

    layout: Layout | None
    alpha: int | None
    quality: int | None
    compression: str | None
    predictor: bool
    tiled: bool
    cog: bool
    like: Source | None
    srgb: bool
    keep: str | Iterable[str] | None
    strip: bool


def _axes_of(stack: Any) -> tuple[_native._Axis, ...]:
    """In the order of `planes_of`."""
    axes = [(stack.axes[at], stack.shape[at]) for at in _planes.order_of(stack.axes) if stack.axes[at] != "S"]
    return tuple(
        (name, length, stack.spacing.get(name, 0), stack.units.get(name), stack.channel_names if name == "C" else None)
        for name, length in axes
    )


def _as_stack(volume: Any, layout: str) -> Stack:
    samples = volume if isinstance(volume, np.ndarray) else framework_of(volume).to_host(volume)
    describe((samples, layout, None), samples, "the image")
    return Stack(samples, layout.translate(str.maketrans("ndhwc", "IZYXS")))


def _write(path: bytes | None, image: Any, file_format: str | None, given: WriteOptions) -> Any:
    """Gives the file's bytes if there is no path."""
    if unknown := given.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    chosen: dict[str, Any] = {
        name: value for name, value in given.items() if name not in ("layout", "alpha", "like", "srgb")
    }
    chosen["keep"] = as_list(given.get("keep")) or None
    image, layout, alpha, like = samples_of(image), given.get("layout"), given.get("alpha"), given.get("like")
    marks = marks_of(samples_in(image))
    moved = marks.transform is not None and not marks.transform.is_identity()
    options = _native.create_options(format=file_format, moved=moved, **chosen)
    if like is None and marks.ground:
        like = marks.system_file
    if like is None and not given.get("srgb"):
        like = marks.profile
    settings = Settings(srgb=given.get("srgb", marks.srgb), tolerant=True, max_pixels=ANY_SIZE)
    origin = None if like is None else Reader(like, settings)
    if is_masked(image):
        image, packed_layout = pack_image(image, layout, nodata=origin and origin.nodata())
        layout, alpha = cast("Layout | None", packed_layout), packed_alpha(image, alpha)
    if layout and "d" in layout:
        image, layout = _as_stack(image, layout), None
    marks = marks_of(image)
    axes: tuple[_native._Axis, ...] = ()
    if marks.description and layout is None:
        image, axes, layout = _planes.planes_of(image), _axes_of(image), "nhwc"
    samples = framework_of(image).to_host(image)
    if alpha is None and (marks.alpha or "alpha" not in given):
        alpha = alpha_of(image, layout)
    source = samples, layout, alpha
    fields, own_layout, _ = describe(source, samples, "the image")
    meaning = marks.meaning.fitted(Shape(*fields)) if marks.meaning else Meaning() if axes else None
    if ground := marks_of(image).ground:
        meaning = (meaning or Meaning())._replace(ground=ground.fields(own_layout))
    return _native.write_file(path, source, meaning, axes, origin.handle if origin else None, options)


def encode(image: object, format: str, **options: Unpack[WriteOptions]) -> bytes:
    """The bytes of a file in that format, such as "png". The options are those of `write`."""
    content: bytes = _write(None, image, format, options)
    return content


def write(
    path: str | bytes | os.PathLike[str] | Writable,
    image: object,
    *,
    format: str | None = None,
    **options: Unpack[WriteOptions],
) -> None:
    """Writes an image or a Stack, from the host or a GPU. A failure leaves the old file.

    Args:
        path: a path, or a file object, which is written from its position and left open.
        format: such as "png", where the name has no extension to say.
        options: see `WriteOptions`.
    """
    if isinstance(path, str | bytes | os.PathLike):
        _write(os.fsencode(path), image, format, options)
        return
    name = getattr(path, "name", None)
    if isinstance(name, str | bytes):
        format = _native.output_format(os.fsencode(name), _native.create_options(format=format))
    if format is None:
        raise ValueError("the file object has no name to take the format from; give format=")
    rest = memoryview(encode(image, format, **options))
    # An unbuffered file may take only a part, and says how much.
    while rest:
        taken = path.write(rest)
        rest = rest[taken if isinstance(taken, int) else len(rest) :]
