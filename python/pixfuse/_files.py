"""Image files."""

from __future__ import annotations

import errno
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._frameworks import describe, framework_of, samples_of
from ._marked import alpha_of, with_alpha
from ._shapes import DTYPES, Layout, Shape

Path = str | bytes | os.PathLike[str]


def _open(path: Path, options: _native._Options, page: int) -> tuple[_native._Reader, _native._Shape, int]:
    try:
        return _native.open_reader(os.fsencode(path), options, page)
    except OSError as error:
        if os.fsencode(path) == b"-" or os.path.exists(path):
            raise
        raise FileNotFoundError(errno.ENOENT, str(error)) from None


def read(path: Path, *, page: int = 0, raw: bool = False, max_pixels: int | None = None) -> NDArray[Any]:
    """The upright picture in a file, as an `hw` array if it has one channel and otherwise as `hwc`.

    If the file has alpha, the result is an AlphaArray, which says where.

    Args:
        page: which page of a TIFF file, from 0.
        raw: keep samples whose white is not 255 or 65535, such as those of 12 bits, as they are stored.
        max_pixels: refuse a file with more. Default: 2^33.
    """
    reader, fields, _ = _open(path, _native.create_options(raw=raw, max_pixels=max_pixels), page)
    shape = Shape(*fields)
    image = np.empty(shape.lengths("hw" if shape.channels == 1 else "hwc"), DTYPES[shape.type])
    _native.read_rows(reader, (image, None, shape.alpha))
    return with_alpha(image, shape.alpha)


def write(
    path: Path,
    image: object,
    *,
    layout: Layout | None = None,
    alpha: int | None = None,
    format: str | None = None,
    quality: int | None = None,
    compression: str | None = None,
    like: Path | None = None,
) -> None:
    """Writes one image, from the host or a GPU, in the format of the path's extension. A failure leaves the old file.

    Args:
        layout: the array's axes. By default hw or hwc, by their number.
        alpha: the channel that is alpha. By default the one that `read` marked, if any.
        format: such as "png", where the path has no extension to say.
        quality: from 1 to 100, for JPEG (default 90) and for WebP, which is lossless without it.
        compression: for PNG and TIFF "none", "deflate" or "0" to "9"; for TIFF also "lzw", "packbits", "zstd", "jpeg"
            or "g4"; for WebP "lossless" or "lossy".
        like: the file that the image came from, whose metadata is kept as far as it is still true.
    """
    options = _native.create_options(format=format, quality=quality, compression=compression)
    image = samples_of(image)
    samples = framework_of(image).to_host(image)
    source = samples, layout, alpha_of(image, layout) if alpha is None else alpha
    describe(source, samples, "the image")
    if like is None:
        _native.write_file(os.fsencode(path), source, options)
    else:
        _native.write_file(os.fsencode(path), source, options, _open(like, options, 0)[0])
