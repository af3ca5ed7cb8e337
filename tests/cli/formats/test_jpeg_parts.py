"""Decoding only the rectangle of a JPEG that a pipeline reads."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import assert_pixels, call, pixels, succeed
from icc_builder import P3, rgb_profile
from PIL import Image, ImageOps

WIDTH, HEIGHT = 157, 171


def noise(seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8))


def cjpeg(*words):
    if not shutil.which("cjpeg"):
        give_up("cjpeg", "cjpeg and djpeg are not installed")
    plain = io.BytesIO()
    noise().save(plain, "ppm")
    done = subprocess.run(["cjpeg", *words], input=plain.getvalue(), capture_output=True, check=True)
    Path("in.jpg").write_bytes(done.stdout)
    return done.stdout


def rectangles(width, height, count, seed):
    """Each corner's pixel, then some whose edges lie at or beside those of blocks."""
    yield from [(0, 0, 1, 1), (width - 1, height - 1, 1, 1)]
    random = np.random.default_rng(seed)
    for _ in range(count):
        (x, right), (y, bottom) = (
            np.sort(random.choice(np.arange(1, side // 8), 2, replace=False)) * 8 + random.integers(-2, 3, 2)
            for side in (width, height)
        )
        yield x, y, right - x, bottom - y


def assert_crops(whole, count, seed, *options):
    for x, y, width, height in rectangles(whole.shape[1], whole.shape[0], count, seed):
        succeed("run", f"crop {x} {y} {width} {height}", "in.jpg", "-o", "out.pnm", *options)
        assert_pixels("out.pnm", whole[y : y + height, x : x + width])


CODINGS = [
    *(f"-sample {sampling}" for sampling in ("1x1", "2x1", "1x2", "2x2", "4x1", "4x2", "3x2", "1x4", "2x2,2x1,1x2")),
    "-progressive",
    "-arithmetic",
    "-restart 3B",
    "-grayscale",
    "-grayscale -sample 2x2",
    "-rgb",
]


@pytest.mark.parametrize("coding", CODINGS)
def test_a_crop_has_the_bytes_of_djpeg(coding):
    cjpeg(*coding.split())
    subprocess.run(["djpeg", "-outfile", "whole.pnm", "in.jpg"], check=True)
    assert_crops(pixels("whole.pnm"), 8, CODINGS.index(coding))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_crop_is_of_the_upright_picture(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    noise().save("in.jpg", exif=exif)
    with Image.open("in.jpg") as image:
        assert_crops(np.array(ImageOps.exif_transpose(image)), 2, orientation)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_colours_are_converted_in_a_crop(need_format, mode):
    need_format("icc")
    noise().convert(mode).save("in.jpg", icc_profile=rgb_profile(P3) if mode == "RGB" else None)
    succeed("run", "", "in.jpg", "-o", "whole.ppm", "--srgb")
    assert_crops(pixels("whole.ppm"), 3, 0, "--srgb")


@pytest.mark.parametrize(
    "pipeline",
    [
        "gaussian 3 | crop 48 64 32 32",
        "box 9 border=wrap | crop 0 64 32 32",
        "crop 48 64 50 40 | resize 21x70 | flip x",
        "resize 80x80 | crop 10x10",
        "rotate 90 | crop 5 9 30 20 | pad 40 border=wrap",
        "pad 20 border=constant | crop 0 0 8 8",
        "equalize | crop 16x16",
        "crop 64x64 | equalize | crop 16x16",
        "absdiff (flip y) | crop 32 16 16 16",
        "lowpass 0.1 | crop 16x16",
    ],
)
def test_all_that_a_pipeline_reads_is_decoded(with_tiff, pipeline):
    noise().save("in.jpg")
    Image.fromarray(pixels("in.jpg")).save("in.ppm")
    succeed("run", pipeline, "in.jpg", "-o", "part.tif")
    succeed("run", pipeline, "in.ppm", "-o", "whole.tif")
    assert Path("part.tif").read_bytes() == Path("whole.tif").read_bytes()


@pytest.mark.parametrize("coding", ["-sample 2x2", "-sample 1x1", "-restart 1", "-progressive"])
def test_damage_outside_a_crop_is_reported_as_by_a_whole_decode(coding):
    sound = cjpeg(*coding.split())
    refused = 0
    for place in (len(sound) // 8, len(sound) * 3 // 4, len(sound) - 40):
        for rest in (b"", bytes(30) + sound[place + 30 :], sound[place + 200 :], b"\xff\xd9" + sound[place:]):
            Path("in.jpg").write_bytes(sound[:place] + rest)
            whole, part = (call("run", text, "in.jpg", "-o", "out.ppm") for text in ("", "crop 48 48 20 20"))
            assert (part.returncode, part.stderr) == (whole.returncode, whole.stderr)
            refused += whole.returncode != 0
    assert refused >= 6
