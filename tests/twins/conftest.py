"""Each test runs on each type, with a gray and a colour picture: photos from the corpus, and then noise."""

import os
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]

GRAY_PHOTOS = ["camera.png", "cell.png", "coins.png", "moon.png", "page.png", "text.png"]
COLOUR_PHOTOS = ["astronaut.png", "coffee.png", "hubble_deep_field.jpg", "retina.jpg", "rocket.jpg"]
# The middle of a photo is enough, and SciPy's rank filters are slow.
LARGEST = (240, 324)


@cache
def middle_of(path):
    """Its sides are multiples of 12, so that it can be reduced by whole factors."""
    with Image.open(path) as file:
        photo = np.atleast_3d(np.array(file))
    height, width = (min(side // 12 * 12, most) for side, most in zip(photo.shape, LARGEST, strict=False))
    return photo[(photo.shape[0] - height) // 2 :, (photo.shape[1] - width) // 2 :][:height, :width]


def as_type(picture, dtype, random):
    """The wider types get noise in their lower bits."""
    if dtype == np.uint8:
        return picture.copy()
    wide = picture.astype(np.uint16) << 8 | random.integers(0, 256, picture.shape, dtype=np.uint16)
    return wide if dtype == np.uint16 else (wide / 65535).astype(np.float32)


@pytest.fixture(params=[np.uint8, np.uint16, np.float32], ids=["u8", "u16", "f32"])
def dtype(request):
    return request.param


@pytest.fixture(params=["photos", "noise"])
def pictures(request, dtype):
    """Two `hwc` arrays. The test's name decides which, so that the tests share out the photos."""
    random = np.random.default_rng(zlib.crc32(request.node.name.encode()))
    if request.param == "noise":
        chosen = [random.integers(0, 256, shape, dtype=np.uint8) for shape in ((72, 60, 1), (60, 84, 3))]
    else:
        corpus = ROOT / os.environ.get("PIXFUSE_CORPUS", "../shared/corpus")
        if not corpus.is_dir():
            is_required = "corpus" in os.environ.get("PIXFUSE_REQUIRE", "").split(",")
            (pytest.fail if is_required else pytest.skip)(f"there is no corpus at {corpus}; set PIXFUSE_CORPUS")
        chosen = [middle_of(corpus / "photos" / random.choice(names)) for names in (GRAY_PHOTOS, COLOUR_PHOTOS)]
    return [as_type(picture, dtype, random) for picture in chosen]
