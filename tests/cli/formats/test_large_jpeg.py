"""JPEGs that are large enough to be decoded ahead, and PNG from either build of the encoder's loops."""

from pathlib import Path

import numpy as np
import pytest
from driver import assert_pixels, fail, memory_limit, pixels, succeed
from PIL import Image


def scene(height, width):
    y, x = np.mgrid[:height, :width]
    noise = np.random.default_rng(4).integers(0, 56, (height, width, 3))
    return (np.dstack([x + y, x // 2, 3 * y]) % 200 + noise).astype(np.uint8)


@pytest.mark.parametrize("size", [(1001, 1203), (40001, 33), (97, 9001)])
@pytest.mark.parametrize(("mode", "subsampling"), [("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0), ("L", 2)])
def test_the_pixels_are_those_of_one_decoder(size, mode, subsampling):
    Image.fromarray(scene(*size)).convert(mode).save("in.jpg", subsampling=subsampling)
    succeed("run", "", "in.jpg", "-o", "out.pnm")
    assert_pixels("out.pnm", pixels("in.jpg"))


def test_inks_and_restart_markers_and_a_second_reading():
    Image.fromarray(scene(1500, 1203)).convert("CMYK").save("inks.jpg")
    succeed("run", "", "inks.jpg", "-o", "restarts.jpg")
    assert b"\xff\xd7" in Path("restarts.jpg").read_bytes()
    for file in ("inks.jpg", "restarts.jpg"):
        words = ("run", "convert f32 | gaussian 1 | gaussian 1 | stretch | convert u8", file, "-o")
        succeed(*words, "one.ppm", "--threads", "1")
        succeed(*words, "whole.ppm")
        succeed(*words, "strips.ppm", memory_limit(56))
        assert Path("whole.ppm").read_bytes() == Path("strips.ppm").read_bytes() == Path("one.ppm").read_bytes()


@pytest.mark.parametrize("pipeline", ["", "invert", "crop 0 0 8 8"])
def test_damage_is_found_wherever_it_is(pipeline):
    Image.fromarray(scene(2000, 2400)).save("in.jpg")
    whole = Path("in.jpg").read_bytes()
    for share in (0.05, 0.5, 0.999):
        place = int(share * len(whole))
        Path("cut.jpg").write_bytes(whole[:place])
        fail(1, "cut.jpg: the file is truncated", "run", pipeline, "cut.jpg", "-o", "out.ppm")
        Path("cut.jpg").write_bytes(whole[:place] + b"\xff\xd9" + whole[place:])
        fail(1, "cut.jpg: cannot decode the JPEG", "run", pipeline, "cut.jpg", "-o", "out.ppm")


def test_a_png_is_the_same_without_vector_instructions():
    picture = np.tile(scene(300, 211), (2, 5, 1))
    Image.fromarray(picture).save("in.ppm")
    succeed("run", "", "in.ppm", "-o", "plain.png", env={"PIXFUSE_CPU": "scalar"})
    succeed("run", "", "in.ppm", "-o", "best.png")
    assert_pixels("best.png", picture)
    assert Path("plain.png").read_bytes() == Path("best.png").read_bytes()
    assert Path("best.png").stat().st_size < picture.size / 4
