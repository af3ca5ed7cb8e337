"""Tone, global thresholds and arithmetic, against scikit-image, Pillow and NumPy."""

import numpy as np
import pytest
from comparing import assert_binarised, assert_near, assert_same, each_channel, twins, white
from PIL import Image
from skimage import color, exposure, filters, util

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def shares(picture):
    return picture.astype(float) / white(picture)


def to_linear(plane):
    return color.rgb2xyz(color.gray2rgb(plane))[..., 1]


def to_srgb(plane):
    return color.xyz2rgb(plane[..., None] * color.rgb2xyz(np.ones((1, 1, 3))))[..., 1]


@twins(
    {
        "gamma 0.4": lambda v: exposure.adjust_gamma(v, 0.4),
        "gamma 2.2": lambda v: exposure.adjust_gamma(v, 2.2),
        "invert": util.invert,
        "clamp {low} {high}": lambda v: np.clip(v, 0.2, 0.8),
        "levels {low} {high} | clamp 0 {max}": lambda v: exposure.rescale_intensity(v, (0.2, 0.8), (0.0, 1.0)),
    }
)
def test_curves(pictures, pipeline, twin):
    for picture in pictures:
        top = white(picture)
        assert_near(pipeline.format(low=top / 5, high=top * 4 / 5, max=top), picture, top * twin(shares(picture)))


@twins(
    {
        "linear": lambda v: each_channel(to_linear, v),
        "srgb": lambda v: each_channel(to_srgb, v),
        "rgb | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]": lambda v: (v - MEAN) / STD,
    }
)
def test_curves_that_give_floats(pictures, pipeline, twin):
    for picture in pictures:
        assert_near(pipeline, picture, twin(shares(picture)), np.float32)


@twins({"u8": util.img_as_ubyte, "u16": util.img_as_uint, "f32": util.img_as_float32})
def test_types(pictures, pipeline, twin):
    for picture in pictures:
        # From integers scikit-image drops the lower bits, where from floats it rounds.
        expected = twin(shares(picture))
        assert_near(f"convert {pipeline}", picture, expected.astype(float), expected.dtype)
        assert_near(f"cast {pipeline}", picture, picture.astype(float), expected.dtype)


@pytest.mark.parametrize("turns", [0.1, -0.4])
def test_hue(pictures, turns):
    picture = pictures[1]
    hsv = color.rgb2hsv(shares(picture))
    hsv[..., 0] = (hsv[..., 0] + turns) % 1
    assert_near(f"hue {turns}", picture, white(picture) * color.hsv2rgb(hsv))


def test_channels(pictures):
    gray, colour = pictures
    assert_same("rgb", gray, color.gray2rgb(gray[..., 0]))
    assert_same("channel 2 0", colour, colour[..., [2, 0]])
    assert_same("stack (channel 1) ()", colour, np.dstack([colour[..., 1], colour]))
    assert_near("gray", colour, white(colour) * color.rgb2yiq(shares(colour))[..., :1])
    with_alpha = np.dstack([colour, colour[::-1, :, 0]])
    assert_near("flatten", with_alpha, white(colour) * color.rgba2rgb(shares(with_alpha)), alpha=3)


@pytest.mark.parametrize("dtype", [np.uint8])
def test_gray_is_pillows(pictures):
    colour = pictures[1]
    assert_near("gray", colour, np.atleast_3d(Image.fromarray(colour).convert("F")).astype(float))


@twins(
    {
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "div": lambda a, b: np.divide(a, b, out=np.zeros_like(a), where=b != 0),
        "min": np.minimum,
        "max": np.maximum,
        "absdiff": lambda a, b: np.abs(a - b),
    }
)
def test_arithmetic(pictures, pipeline, twin):
    colour = pictures[1]
    top = white(colour)
    if top == 1:
        colour += np.float32(0.01)
    scale = {"mul": 1 / top, "div": top / 4}.get(pipeline, 0.75)
    exact = twin(colour.astype(float), colour[..., 1:2].astype(float)) * scale + top / 8
    assert_near(f"{pipeline} (channel 1) scale={scale} offset={top / 8}", colour, exact)


def test_threshold(pictures):
    for picture in pictures:
        level = 0.4 * white(picture)
        assert_binarised(f"threshold {level}", picture, lambda _, level=level: level)


def test_otsu(pictures):
    for picture in pictures:
        # Recent scikit-image counts in float32, which moves its level by a few among 65,536.
        assert_binarised("otsu", picture, filters.threshold_otsu, 32 if picture.dtype == np.uint16 else 0)


@pytest.mark.parametrize(("low", "high"), [(1, 99), (12.5, 75), (0, 100)])
def test_stretch(pictures, low, high):
    for picture in pictures:
        black, top = np.percentile(picture, [low, high], method="inverted_cdf").astype(float)
        exact = (picture.astype(float) - black) / (top - black) * white(picture)
        # On f32 each end is found to within one of 65,536 bins.
        share = 1e-5 + 3 * float(np.ptp(picture)) / 65536 / (top - black)
        assert_near(f"stretch {low} {high}", picture, exact, share=share)


def test_equalize(pictures):
    for picture in pictures:
        # The f32 pictures are made from u16, so each of their values has a bin to itself.
        levels = util.img_as_uint(picture) if picture.dtype.kind == "f" else picture
        exact = white(picture) * exposure.equalize_hist(levels.reshape(len(levels), -1)).reshape(levels.shape)
        assert_near("equalize", picture, exact.astype(float))
