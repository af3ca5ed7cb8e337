"""Converting an array to sRGB by the colour space that it is marked with."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._files import read
from ._marked import MarkedArray, mark
from ._readers import ANY_SIZE
from ._shapes import MOST_PLAIN_CHANNELS
from ._writing import encode


def _converted(pixels: NDArray[Any], alpha: int | None, profile: bytes) -> NDArray[Any]:
    """The last axis is the channels. The library converts colours while it reads them."""
    is_float = pixels.dtype.kind == "f"
    rows = pixels.reshape(-1, *pixels.shape[-2:]).astype(np.float32 if is_float else pixels.dtype, copy=False)
    file = encode(rows, "tiff" if is_float else "png", layout="hwc", alpha=alpha, like=profile, compression="none")
    return np.asarray(read(file, srgb=True, max_pixels=ANY_SIZE), pixels.dtype).reshape(pixels.shape)


def in_srgb(image: MarkedArray, layout: str | None, alpha: int | None) -> Any:
    """What reading its file with srgb=True would have given."""
    marks, samples = image._marks, np.asarray(image)
    meaning = marks.meaning
    if not marks.profile or (meaning and meaning.white and not meaning.palette):
        return image
    if meaning and meaning.palette:
        entries = _converted(np.frombuffer(meaning.palette, np.uint16).reshape(-1, 4), 3, marks.profile)
        meaning = meaning._replace(palette=entries.tobytes())
    else:
        axes = layout or (marks.description.axes if marks.description else "nhwc"[-image.ndim :] * (image.ndim > 2))
        axis = axes.find("S" if axes.isupper() else "c")
        pixels = np.moveaxis(samples, axis, -1) if axis >= 0 else samples[..., None]
        if pixels.shape[-1] > MOST_PLAIN_CHANNELS:
            return image
        pixels = _converted(pixels, alpha, marks.profile)
        samples = np.moveaxis(pixels, -1, axis) if axis >= 0 else pixels[..., 0]
    return mark(samples, marks._replace(meaning=meaning, srgb=True, profile=None))
