"""Running a pipeline on the device that PIXFUSE_DEVICE names, and comparing it with another library's result."""

import numpy as np
import pytest

import pixfuse


def run(pipeline, picture, alpha=None):
    return np.asarray(pixfuse.Pipeline(pipeline)(picture, layout="hwc", out_layout="hwc", alpha=alpha))


def white(picture):
    return 1.0 if picture.dtype.kind == "f" else float(np.iinfo(picture.dtype).max)


def each_channel(twin, picture):
    """`twin` takes and gives a plane of float64."""
    return np.dstack([twin(plane) for plane in np.moveaxis(picture.astype(float), 2, 0)])


def twins(table):
    """Runs a test for each pipeline in the table, with its twin."""
    return pytest.mark.parametrize(("pipeline", "twin"), table.items(), ids=list(table))


def assert_same(pipeline, picture, expected):
    np.testing.assert_array_equal(run(pipeline, picture), expected.astype(picture.dtype), strict=True)


def assert_near(pipeline, picture, exact, dtype=None, alpha=None, share=1e-5):
    """What the manual promises: under a level off, or on f32 within `share` of the largest magnitude."""
    found = run(pipeline, picture, alpha)
    assert (found.dtype, found.shape) == (dtype or picture.dtype, exact.shape)
    if found.dtype.kind == "f":
        largest = max(np.abs(exact).max(), np.abs(picture).max() if picture.dtype.kind == "f" else 0)
        assert np.abs(found - exact).max() <= share * largest
    else:
        assert np.abs(found - np.clip(exact, 0, white(found))).max() < 1


def assert_binarised(pipeline, picture, level_of, doubt=0.0):
    """`level_of` gives the level for the gray picture. Samples nearer to it than `doubt` may go either way."""
    gray = run("gray", picture)
    above = gray.astype(float) - level_of(gray)
    certain = np.abs(above) >= doubt
    found = run(pipeline, picture)
    assert found.dtype == np.uint8 and certain.mean() > 0.5
    np.testing.assert_array_equal(found[certain], 255 * (above > 0)[certain])
