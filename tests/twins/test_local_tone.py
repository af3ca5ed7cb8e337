"""`bilateral` and `clahe`, against OpenCV."""

import cv2
import numpy as np
import pytest
from comparing import run, white


@pytest.mark.parametrize(("sigma", "share", "radius"), [(2, 0.1, 4), (0.8, 0.5, 2), (3, 0.02, 7)])
def test_bilateral(pictures, sigma, share, radius):
    for picture in pictures:
        spread = share * white(picture)
        found = run(f"bilateral {sigma} {spread} radius={radius}", picture)
        # OpenCV has no u16, and on floats it interpolates its weights from a table.
        given = picture if picture.dtype == np.uint8 else picture.astype(np.float32)
        expected = np.atleast_3d(cv2.bilateralFilter(given, 2 * radius + 1, spread, sigma))
        assert found.dtype == picture.dtype
        assert np.abs(found - expected.astype(float)).max() <= (1 if found.dtype.kind == "u" else 2e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("clip", "across", "down"), [(2, 8, 8), (40, 4, 3), (0, 5, 2)])
def test_clahe(pictures, clip, across, down):
    twin = cv2.createCLAHE(clip, (across, down))
    for picture in pictures:
        found = run(f"clahe clip={clip} tiles={across}x{down}", picture)
        expected = np.dstack([twin.apply(np.ascontiguousarray(plane)) for plane in np.moveaxis(picture, 2, 0)])
        differences = np.abs(found.astype(int) - expected)
        assert differences.max() <= 1 and differences.mean() < 0.05
