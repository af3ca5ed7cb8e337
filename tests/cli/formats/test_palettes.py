"""Indices and their palettes in PNG, GIF and BMP."""

from pathlib import Path

import numpy as np
import png_reference
import pytest
from driver import GRAY, assert_pixels, fail, json_lines, pixels, succeed
from PIL import Image

COLOURS = np.array([[200, 0, 0], [0, 150, 0], [0, 0, 100], [9, 9, 9]], np.uint8)
INDICES = GRAY % 4


def save_indices(name, indices=INDICES, **options):
    image = Image.fromarray(indices)
    image.putpalette(COLOURS.tobytes())
    image.save(name, **options)


def palette_of(name):
    with Image.open(name) as image:
        assert image.mode == "P"
        return np.reshape(image.getpalette(), (-1, 3))


@pytest.mark.parametrize("output", ["out.png", "out.bmp"])
@pytest.mark.parametrize("source", ["in.png", "in.bmp", "in.gif"])
def test_raw_gives_indices_and_the_palette_is_written_back(source, output, need_format):
    need_format(source[3:])
    save_indices(source)
    assert json_lines(succeed("info", source, "--json"))[0]["channels"] == 3
    succeed("run", "flip x", source, "-o", output, "--raw")
    assert_pixels(output, INDICES[:, ::-1])
    np.testing.assert_array_equal(palette_of(output)[:4], COLOURS)
    succeed("run", "", output, "-o", "colours.ppm")
    assert_pixels("colours.ppm", COLOURS[INDICES[:, ::-1]])
    assert "filter=nearest" in fail(2, "rgb", "run", "resize 9x9", source, "-o", output, "--raw").stderr


@pytest.mark.parametrize(("source", "transparency"), [("in.png", b"\xff\0\x80"), ("in.png", 1), ("in.gif", 1)])
def test_the_transparency_of_a_palette(source, transparency, need_format):
    need_format(source[3:])
    save_indices(source, transparency=transparency)
    succeed("run", "", source, "-o", "same.png", "--raw")
    succeed("run", "rgb", source, "-o", "applied.png", "--raw")
    succeed("run", "", source, "-o", "read.png")
    assert_pixels("same.png", INDICES)
    with Image.open(source) as image:
        for name in ("same.png", "applied.png", "read.png"):
            np.testing.assert_array_equal(png_reference.decode(Path(name)), np.array(image.convert("RGBA")))
    fail(1, "BMP has no place for the transparency", "run", "", source, "-o", "out.bmp", "--raw")


@pytest.mark.parametrize("side", [20, 2500])
@pytest.mark.parametrize("output", ["out.png", "out.bmp"])
def test_a_fill_beyond_the_palette_is_black(output, side):
    indices = np.random.default_rng(4).integers(4, size=(side, side), dtype=np.uint8)
    save_indices("in.bmp", indices)
    succeed("run", f"pad 1 border=constant fill=7 | crop 1 1 {side} {side + 1}", "in.bmp", "-o", output, "--raw")
    succeed("run", "", output, "-o", "colours.ppm")
    assert_pixels("colours.ppm", np.vstack([COLOURS[indices], np.zeros((1, side, 3))]))
    assert set(pixels(output)[-1]) == {7}


def test_every_palette_of_the_png_suite(corpus):
    paths = [path for path in (corpus / "png").iterdir() if png_reference.read_chunks(path)[b"IHDR"][9] == 3]
    assert paths
    succeed("run", "", *paths, "-o", "out/", "--raw")
    for path in paths:
        before, after = png_reference.read_chunks(path), png_reference.read_chunks(Path("out", path.name))
        assert after[b"PLTE"] == before[b"PLTE"] and after.get(b"tRNS", b"") == before.get(b"tRNS", b"").rstrip(b"\xff")
        np.testing.assert_array_equal(png_reference.read_samples(after)[0], png_reference.read_samples(before)[0])


@pytest.mark.parametrize("samples", [GRAY, GRAY > 100], ids=["8 bits", "1 bit"])
def test_the_grays_of_a_bmp_are_levels_and_not_classes(samples):
    Image.fromarray(samples).save("in.bmp")
    succeed("run", "box 1", "in.bmp", "-o", "out.png", "--raw")
    assert b"PLTE" not in png_reference.read_chunks(Path("out.png"))
    assert_pixels("out.png", samples.astype(np.uint8))
