"""Resizing against Pillow's mode F, and the other geometry against Pillow and NumPy."""

import numpy as np
import pytest
from comparing import assert_near, assert_same, each_channel, twins
from PIL import Image

FILTERS = {"lanczos": Image.Resampling.LANCZOS, "cubic": Image.Resampling.BICUBIC, "linear": Image.Resampling.BILINEAR}
PAD_MODES = {"mirror": "reflect", "reflect": "symmetric", "nearest": "edge", "wrap": "wrap", "constant": "constant"}


def through_pillow(change, picture):
    return each_channel(lambda plane: np.array(change(Image.fromarray(plane.astype(np.float32))), float), picture)


def resized(picture, size, resampling):
    return through_pillow(lambda image: image.resize(size, resampling), picture)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("size", [(37, 23), (401, 350), (500, 31)], ids=["smaller", "larger", "both"])
def test_resize(pictures, name, size):
    for picture in pictures:
        assert_near(f"resize {size[0]}x{size[1]} filter={name}", picture, resized(picture, size, FILTERS[name]))


def test_area_and_nearest_by_whole_factors(pictures):
    """At other factors Pillow's box filter does not weight by overlap, and its rounding decides the nearest's ties."""
    for picture in pictures:
        height, width = picture.shape[:2]
        for size in ((width // 3, height // 4), (width * 2, height // 2)):
            stage = f"resize {size[0]}x{size[1]} filter="
            assert_near(stage + "area", picture, resized(picture, size, Image.Resampling.BOX))
            assert_same(stage + "nearest", picture, resized(picture, size, Image.Resampling.NEAREST))


@twins(
    {
        "fit 50x50": lambda width, height: 50 / max(width, height),
        "fit 1000x41": lambda _, height: 41 / height,
        "fit 1000x1000": lambda *_: 1,
        "cover 100x100": lambda width, height: 100 / min(width, height),
        "cover 10x401": lambda _, height: 401 / height,
    }
)
def test_sizes_that_keep_the_aspect(pictures, pipeline, twin):
    for picture in pictures:
        sides = picture.shape[1::-1]
        size = tuple(int(side * twin(*sides) + 0.5 + 1e-9) for side in sides)
        assert_near(pipeline, picture, resized(picture, size, FILTERS["lanczos"]))


@twins(
    {
        "crop 7 3 41 50": lambda image: image.crop((7, 3, 48, 53)),
        "crop 31x40": lambda image: image.crop(
            (x := image.width // 2 - 16, y := image.height // 2 - 20, x + 31, y + 40)
        ),
        "flip x": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        "flip y": lambda image: image.transpose(Image.Transpose.FLIP_TOP_BOTTOM),
        # Pillow rotates the other way.
        "rotate 90": lambda image: image.transpose(Image.Transpose.ROTATE_270),
        "rotate 180": lambda image: image.transpose(Image.Transpose.ROTATE_180),
        "rotate 270": lambda image: image.transpose(Image.Transpose.ROTATE_90),
        "transpose": lambda image: image.transpose(Image.Transpose.TRANSPOSE),
    }
)
def test_moves(pictures, pipeline, twin):
    for picture in pictures:
        assert_same(pipeline, picture, through_pillow(twin, picture))


@twins(PAD_MODES)
def test_pad(pictures, pipeline, twin):
    for picture in pictures:
        assert_same(f"pad 50 border={pipeline}", picture, np.pad(picture, [(50, 50), (50, 50), (0, 0)], twin))
