"""rotate, affine and perspective against SciPy, scikit-image and OpenCV."""

import cv2
import numpy as np
import pytest
from comparing import assert_near, assert_same, each_channel, run, white
from scipy import ndimage
from skimage import transform

MODES = {
    "mirror": "mirror",
    "reflect": "reflect",
    "nearest": "nearest",
    "wrap": "grid-wrap",
    "constant": "grid-constant",
}
# Its inverse has entries of a few bits, so no position is rounded.
EXACT = np.linalg.inv([[0.875, 0.375, -9.25], [-0.25, 1.125, 4.125], [0, 0, 1]])
KEYSTONE = np.array([[1.1, 0.2, -7], [0.05, 0.9, 3], [0.0004, 0.001, 1]])


def text(matrix):
    return "[" + "; ".join(" ".join(map(repr, row)) for row in matrix.tolist()) + "]"


def assert_within(pipeline, picture, expected, pixels):
    """Under a level off, beyond what positions that are so many pixels off each way could add."""
    found = run(pipeline, picture)
    span = float(picture.max()) - min(float(picture.min()), 0)
    assert found.shape == expected.shape
    assert np.abs(found - expected.astype(float)).max() < (1 if white(picture) > 1 else 1e-5) + 2 * pixels * span


@pytest.mark.parametrize("border", MODES)
def test_affine_against_scipy(pictures, border):
    by_rows = np.linalg.inv(EXACT)[np.ix_((1, 0), (1, 0, 2))].round(9)
    for picture in pictures:

        def twin(order, picture=picture):
            how = {"output_shape": (70, 150), "order": order, "mode": MODES[border]}
            return each_channel(lambda plane: ndimage.affine_transform(plane, by_rows, **how), picture)

        assert_near(f"affine {text(EXACT[:2])} size=150x70 border={border}", picture, twin(1))
        if border == "constant":
            assert_same(f"affine {text(EXACT)} size=150x70 filter=nearest", picture, twin(0))


@pytest.mark.parametrize("degrees", [7, -100.5, 405])
def test_rotate_against_scipy(pictures, degrees):
    for picture in pictures:
        expected = ndimage.rotate(picture.astype(float), -degrees, reshape=False, order=1, mode="grid-constant")
        assert_within(f"rotate {degrees} size=same", picture, expected, 1 / 4096)
        fitted = run(f"rotate {degrees}", picture).shape
        assert all(
            0 <= a - b <= 1 for a, b in zip(fitted, ndimage.rotate(picture, -degrees, order=0).shape, strict=True)
        )


def test_cubic_against_scikit_image(pictures):
    for picture in pictures:
        expected = transform.warp(picture.astype(float), np.linalg.inv(EXACT), order=3, mode="edge", clip=False)
        assert_near(f"affine {text(EXACT)} filter=cubic border=nearest", picture, expected)


def test_perspective_against_scikit_image(pictures):
    for picture in pictures:
        expected = transform.warp(picture.astype(float), np.linalg.inv(KEYSTONE), order=1, clip=False)
        assert_within(f"perspective {text(KEYSTONE)}", picture, expected, 1 / 4096)


def test_against_opencv(pictures):
    """Some of its releases round positions to 1/32 of a pixel."""
    for picture in pictures:
        turn = cv2.getRotationMatrix2D((20, 30), 25, 1.3)
        expected = cv2.warpAffine(picture, turn, (90, 60), borderMode=cv2.BORDER_REFLECT_101)
        assert_within(f"affine {text(turn)} size=90x60 border=mirror", picture, np.atleast_3d(expected), 1 / 50)
        expected = cv2.warpPerspective(picture, KEYSTONE, (90, 60))
        assert_within(f"perspective {text(KEYSTONE)} size=90x60", picture, np.atleast_3d(expected), 1 / 50)
