"""The stages that look along Z, against SciPy's filters of three dimensions, NumPy, Pillow and scikit-image."""

import math

import numpy as np
import pytest
from comparing import twins
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology

import pixfuse

SHAPE = (11, 13, 37)


def noise(dtype, shape=SHAPE):
    random = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return random.normal(0.5, 0.5, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def run(pipeline, volume, layout="dhw"):
    return np.asarray(pixfuse.Pipeline(pipeline)(volume, layout=layout))


def assert_near(found, exact):
    if found.dtype.kind == "f":
        np.testing.assert_allclose(found, exact, rtol=0, atol=1e-5 * np.abs(exact).max())
    else:
        np.testing.assert_array_less(np.abs(found - np.clip(exact, 0, np.iinfo(found.dtype).max)), 1)


def gaussian(volume, sigmas, **keywords):
    for axis, sigma in enumerate(sigmas[::-1]):
        if sigma:
            volume = ndimage.gaussian_filter1d(volume, sigma, axis, truncate=math.ceil(3 * sigma) / sigma, **keywords)
    return volume


def resized(volume, sides, resample):
    """Pillow scales one axis at a time, each as the rows of a picture."""
    for axis, side in enumerate(sides[::-1]):
        rows = np.moveaxis(volume, axis, 0)
        picture = Image.fromarray(rows.reshape(len(rows), -1).astype(np.float32))
        scaled = np.array(picture.resize((picture.width, side), resample))
        volume = np.moveaxis(scaled.reshape(side, *rows.shape[1:]), 0, axis)
    return volume


@twins(
    {
        "gaussian 2x1x0.5": lambda v: gaussian(v, (2, 1, 0.5), mode="mirror"),
        "gaussian 0x0x9 border=wrap": lambda v: gaussian(v, (0, 0, 9), mode="wrap"),
        "box 3x5x7 border=constant fill=1": lambda v: ndimage.uniform_filter(v, (7, 5, 3), mode="constant", cval=1),
        "unsharp 1x1x1 border=reflect": lambda v: 2 * v - gaussian(v, (1, 1, 1), mode="reflect"),
        "resize 20x20x5": lambda v: resized(v, (20, 20, 5), Image.Resampling.LANCZOS),
        "resize 9x5x24 filter=linear": lambda v: resized(v, (9, 5, 24), Image.Resampling.BILINEAR),
    }
)
def test_weighted_sums(pipeline, twin, dtype):
    volume = noise(dtype)
    found = run(pipeline, volume)
    assert found.dtype == dtype
    assert_near(found, twin(volume.astype(float)))


BALL, CROSS = morphology.ball(2), ndimage.generate_binary_structure(3, 1)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.int16, np.float32])
@twins(
    {
        "median 3x3x3": lambda v: ndimage.median_filter(v, 3, mode="mirror"),
        "median 5x1x3 border=nearest": lambda v: ndimage.median_filter(v, (3, 1, 5), mode="nearest"),
        "dilate 7x3x5": lambda v: ndimage.grey_dilation(v, (5, 3, 7), mode="mirror"),
        "erode 5x5x5 shape=disk border=wrap": lambda v: ndimage.grey_erosion(v, footprint=BALL, mode="wrap"),
        "close 3x3x3 shape=cross": lambda v: ndimage.grey_closing(v, footprint=CROSS, mode="mirror"),
    }
)
def test_ranks(pipeline, twin, kind):
    volume = noise(kind)
    np.testing.assert_array_equal(run(pipeline, volume), twin(volume), strict=True)


@pytest.mark.parametrize("kind", ["u1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_projections_and_picked_slices(kind):
    volume = noise(kind)
    if volume.dtype.kind == "f":
        volume[3, 4, 5], volume[0, 1, 2] = np.nan, -np.inf
    np.testing.assert_array_equal(run("project max", volume), volume.max(0), strict=True)
    np.testing.assert_array_equal(run("project min", volume), volume.min(0), strict=True)
    picked = volume[(2 * np.arange(17) + 1) * len(volume) // 34]
    np.testing.assert_array_equal(run("resize 37x13x17 filter=nearest", volume), picked, strict=True)


@pytest.mark.parametrize("depth", [256, 300])
def test_sums_and_means_of_integers_are_correctly_rounded(depth):
    volume = noise(np.uint16, (depth, 5, 21)) | 0xF000
    total = volume.sum(0, np.float64)
    np.testing.assert_array_equal(run("project sum", volume), total.astype(np.float32), strict=True)
    np.testing.assert_array_equal(run("project mean", volume), (total / depth).astype(np.float32), strict=True)


def test_a_stack_with_signal_in_few_slices_has_one_level_for_each_channel():
    stack = noise(np.uint16, (2, *SHAPE)) >> 10
    stack[0, 5, 3:8, 10:20] += 3000
    stack[1, 2, 1:4, 5:9] += 500
    expected = [255 * (volume > filters.threshold_otsu(volume)) for volume in stack]
    assert np.count_nonzero(expected) == 5 * 10 + 3 * 4
    np.testing.assert_array_equal(run("otsu", stack, "cdhw"), expected)
    np.testing.assert_array_equal(run("otsu", stack, "ndhw"), expected)


def lower_median(values):
    valid = np.sort(values[~np.isnan(values)])
    return valid[(len(valid) - 1) // 2] if len(valid) else np.nan


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.float32])
@twins(
    {
        "median 3x3x3": lambda v: ndimage.generic_filter(v, lower_median, 3, mode="mirror"),
        "dilate 3x3x3 shape=disk": lambda v: ndimage.generic_filter(v, np.fmax.reduce, footprint=CROSS, mode="mirror"),
        "box 3x1x3": lambda v: (
            ndimage.generic_filter(np.ma.fix_invalid(v).filled(0), np.sum, (3, 1, 3), mode="mirror")
            / ndimage.generic_filter(1.0 - np.isnan(v), np.sum, (3, 1, 3), mode="mirror").clip(1)
        ),
    }
)
def test_missing_voxels_are_left_out_and_stay_missing(pipeline, twin, kind):
    volume = (noise(np.uint8, (5, 6, 19)) | 1).astype(kind)
    is_missing = np.random.default_rng(2).random(volume.shape) < 0.4
    volume[is_missing] = 0
    expected = np.where(is_missing, 0, twin(np.where(is_missing, np.nan, volume.astype(float))))
    found = run(f"nodata 0 | {pipeline} | unmask 0", volume)
    np.testing.assert_allclose(found, expected, rtol=0, atol=0.51 if pipeline.startswith("box") else 0)


def test_functions_take_x_y_and_z():
    volume = noise(np.uint8)
    found = pixfuse.dilate(volume, (7, 3, 5), layout="dhw")
    np.testing.assert_array_equal(found, ndimage.grey_dilation(volume, (5, 3, 7), mode="mirror"))
    np.testing.assert_array_equal(pixfuse.project(volume, "max", layout="dhw"), volume.max(0))
