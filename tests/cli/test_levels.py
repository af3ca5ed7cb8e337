"""Levels as shares of white, and `load` of several pages."""

from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, assert_pixels, fail, succeed
from PIL import Image

WHITES = [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)]


def run(tifffile, pipeline, samples):
    tifffile.imwrite("in.tif", samples, photometric="minisblack")
    succeed("run", pipeline, "in.tif", "-o", "out.tif")
    return tifffile.imread("out.tif")


@pytest.mark.parametrize(("dtype", "white"), WHITES)
def test_a_share_of_white_is_that_level(tifffile, dtype, white):
    ramp = np.linspace(0, white, 200).reshape(10, 20).astype(dtype)
    np.testing.assert_array_equal(run(tifffile, "threshold 50%", ramp), (ramp > white / 2) * 255)
    np.testing.assert_allclose(run(tifffile, "clamp 20% 80%", ramp), np.clip(ramp, white / 5, white * 4 / 5), rtol=1e-6)
    stretched = (ramp - white / 4) * 2
    expected = stretched if dtype is np.float32 else np.clip(stretched, 0, white)
    np.testing.assert_allclose(run(tifffile, "levels 25% 75%", ramp), expected, atol=1e-6 if white == 1 else 0.5)
    assert run(tifffile, "pad 1 border=constant fill=50%", ramp)[0, 0] == {255: 128, 65535: 32768, 1: 0.5}[white]
    np.testing.assert_array_equal(
        run(tifffile, "adaptive 3 2%", ramp), run(tifffile, f"adaptive 3 {white / 50!r}", ramp)
    )


def test_white_is_that_of_the_stored_samples():
    Path("ten.pgm").write_bytes(b"P2 4 1 1023 0 511 512 1023")
    for raw in [], ["--raw"]:
        succeed("run", "threshold 50%", "ten.pgm", "-o", "out.png", *raw)
        assert_pixels("out.png", np.array([[0, 0, 255, 255]]))


@pytest.mark.parametrize("dtype", [np.int16, np.uint32, np.float64])
def test_signed_and_wide_types_have_no_white(tifffile, dtype):
    tifffile.imwrite("in.tif", GRAY.astype(dtype))
    fail(2, "signed and wide", "run", "threshold 50%", "in.tif", "-o", "out.tif")


def test_load_goes_page_by_page(tifffile):
    pages = np.stack([np.full((6, 8), value, np.uint16) for value in (1000, 4000)])
    np.testing.assert_array_equal(run(tifffile, "div (load in.tif) scale=1000", pages), np.full_like(pages, 1000))
    succeed("run", "sub (load in.tif) offset=7", "in.tif", "-o", "one.tif", "--pages", "1")
    np.testing.assert_array_equal(tifffile.imread("one.tif"), np.full((6, 8), 7))


def test_other_numbers_of_pages_are_refused(tifffile):
    tifffile.imwrite("two.tif", np.stack([GRAY] * 2), photometric="minisblack")
    tifffile.imwrite("three.tif", np.stack([GRAY] * 3), photometric="minisblack")
    fail(2, "two.tif has 2 pages and the input 3", "run", "add (load two.tif)", "three.tif", "-o", "out.tif")
    fail(2, "two.tif has 2 pages and the input 1", "run", "add (load two.tif)", "gray.png", "-o", "out.tif")
    fail(1, "2 pages, and a mask is one", "run", "fftmask two.tif", "gray.png", "-o", "out.tif")
    Image.fromarray(GRAY).save("mixed.tif", save_all=True, append_images=[Image.fromarray(GRAY[1:])])
    fail(1, "its pages differ", "run", "add (load mixed.tif)", "two.tif", "-o", "out.tif")
