"""Pillow's images, as the arrays that reading the same picture from a file gives."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._marked import with_alpha

_ORIENTATION = 0x0112
# What the other modes are converted to. La and RGBa are premultiplied.
_CONVERTED = {
    "1": "L",
    "P": "RGB",
    "PA": "RGBA",
    "La": "LA",
    "RGBa": "RGBA",
    "RGBX": "RGB",
    "YCbCr": "RGB",
    "HSV": "RGB",
}


def to_array(image: Any) -> NDArray[Any]:
    """Upright, and marked if it has alpha."""
    from PIL import ImageOps

    from ._files import read

    image.load()
    # Loading turns a TIFF image upright.
    if image.format != "TIFF" and image.getexif().get(_ORIENTATION, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode in ("CMYK", "LAB"):
        # The library converts these while it reads them, by the profile.
        file = io.BytesIO()
        image.save(file, "TIFF", compression="raw", icc_profile=image.info.get("icc_profile"))
        return read(file.getvalue())
    mode = _CONVERTED.get(image.mode, image.mode)
    if mode in ("L", "RGB") and ("transparency" in image.info or (image.mode == "P" and image.palette.mode == "RGBA")):
        mode += "A"
    samples = np.asarray(image if mode == image.mode else image.convert(mode))
    if mode.startswith("I"):
        # Pillow before 10.3 opens a PNG file of 16 bits in the mode I.
        samples = samples.astype(np.int32 if mode == "I" and image.format != "PNG" else np.uint16, copy=False)
    return with_alpha(samples, len(mode) - 1 if mode.endswith("A") else None)
