"""The stages on connected objects against SciPy and scikit-image, and canny against OpenCV."""

import cv2
import numpy as np
import pytest
from comparing import run
from scipy import ndimage
from skimage import measure

import pixfuse


def masks_of(pictures):
    """Flat ones, and volumes of their tiles. Foreground keeps its values."""
    for picture in pictures:
        gray = run("gray", picture)[..., 0]
        flat = np.where(gray > np.quantile(gray, 0.6), gray, 0)
        yield flat, "hw"
        yield flat.reshape(6, -1, flat.shape[1]), "dhw"


def neighbours(mask, diagonal):
    return ndimage.generate_binary_structure(mask.ndim, mask.ndim if diagonal else 1)


@pytest.mark.parametrize("connectivity", [8, 4])
def test_label(pictures, connectivity):
    for mask, layout in masks_of(pictures):
        expected, count = ndimage.label(mask, neighbours(mask, connectivity == 8))
        labels, values = pixfuse.Pipeline(f"label connectivity={connectivity}").with_values(mask, layout=layout)
        np.testing.assert_array_equal(labels, expected.astype(np.uint32), strict=True)
        assert values == {"objects": count}


@pytest.mark.parametrize("connectivity", [8, 4])
@pytest.mark.parametrize("of", ["white", "black"])
def test_despeckle(pictures, of, connectivity):
    for mask, layout in masks_of(pictures):
        labels = measure.label((mask != 0) == (of == "white"), connectivity=mask.ndim if connectivity == 8 else 1)
        is_speck = (np.bincount(labels.ravel()) < 7)[labels] & (labels > 0)
        found = pixfuse.despeckle(mask, 7, of=of, connectivity=connectivity, layout=layout)
        np.testing.assert_array_equal(found, np.uint8(255) * ((mask != 0) ^ is_speck), strict=True)


def test_distance(pictures):
    for mask, layout in masks_of(pictures):
        for image in (mask, mask == 0):
            expected = ndimage.distance_transform_edt(image).astype(np.float32)
            np.testing.assert_array_equal(pixfuse.distance(image, layout=layout), expected, strict=True)


def test_fillholes(pictures):
    for mask, layout in masks_of(pictures):
        expected = np.uint8(255) * ndimage.binary_fill_holes(mask)
        np.testing.assert_array_equal(pixfuse.fillholes(mask, layout=layout), expected, strict=True)


@pytest.mark.parametrize("dtype", [np.uint8])
@pytest.mark.parametrize(("low", "high"), [(0, 0), (20, 60.5), (100, 300)])
def test_canny(pictures, low, high):
    """The wider types hold the same numbers."""
    for picture in pictures:
        gray = run("gray", picture)[..., 0]
        expected = cv2.Canny(gray, low, high, L2gradient=True)
        for image in (picture, gray.astype(np.uint16), gray.astype(np.float32)):
            np.testing.assert_array_equal(np.squeeze(pixfuse.canny(image, low, high)), expected, strict=True)


def test_a_count_beyond_what_f32_holds():
    checkers = np.zeros((5793, 5793), np.uint8)
    checkers.ravel()[::2] = 1
    labels, values = pixfuse.Pipeline("label connectivity=4").with_values(checkers)
    assert values["objects"] == labels[-1, -1] == 16_779_425
