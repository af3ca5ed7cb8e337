"""Files that others wrote, against decoders that share no code with pixfuse's reader."""

from pathlib import Path

import numpy as np
import png_reference
import pytest
from driver import assert_pixels, call, fail, json_lines, pixels, succeed
from PIL import Image, ImageOps


def files_in(folder):
    files = sorted(folder.iterdir())
    assert files
    return files


def test_every_kind_of_png(corpus):
    succeed("run", "", corpus / "png", "-o", "out/")
    for path in files_in(corpus / "png"):
        expected, found = png_reference.decode(path), png_reference.decode(Path("out", path.name))
        assert found.dtype == expected.dtype and np.array_equal(found, expected), path.name
        with Image.open(path) as theirs, Image.open(Path("out", path.name)) as ours:
            if expected.dtype == np.uint8 and not (theirs.mode == "L" and "transparency" in theirs.info):
                assert theirs.convert("RGBA").tobytes() == ours.convert("RGBA").tobytes(), path.name


@pytest.mark.parametrize("folder", ["jpeg", "photos"])
def test_jpegs_and_photos_come_out_upright(corpus, folder):
    lines = json_lines(call("run", "", corpus / folder, "-o", "out/{name}.pnm", "--json"))
    assert [Path(line["input"]) for line in lines] == files_in(corpus / folder)
    for line in lines:
        if not line["ok"]:
            assert line["input"].endswith("testimgari.jpg") and "rithmetic" in line["error"]
            continue
        # The same coefficients in Huffman code, which every Pillow can read.
        with Image.open(line["input"].replace("testimgari", "testimgint")) as image:
            upright = ImageOps.exif_transpose(image)
            expected = np.array(upright.convert("L" if image.mode == "L" else "RGB"), np.int16)
        found = pixels(line["output"])
        assert found.shape == expected.shape, line["input"]
        assert np.abs(found - expected).max() <= (image.format == "JPEG"), line["input"]


def test_pnm(corpus):
    succeed("run", "", corpus / "pnm", "-o", "out", "--format", "png")
    for path in files_in(corpus / "pnm"):
        output = Path("out", path.stem + ".png")
        with Image.open(path) as image:
            if path.name == "monkey16.ppm":
                stored = np.frombuffer(path.read_bytes()[-6 * image.width * image.height :], ">u2")
                np.testing.assert_array_equal(png_reference.decode(output).ravel(), stored)
            else:
                assert_pixels(output, np.array(image.convert("L") if image.mode == "1" else image))


@pytest.mark.parametrize(("folder", "title"), [("tiff", "TIFF"), ("webp", "WebP"), ("bmp", "BMP")])
def test_other_formats_are_refused_by_name(corpus, folder, title):
    lines = json_lines(fail(1, title, "run", "", corpus / folder, "-o", "out/{name}.png", "--json"))
    assert len(lines) == len(files_in(corpus / folder))
    assert all(f"{title} files are not supported" in line["error"] for line in lines)


@pytest.mark.parametrize("output", ["out.jpg", "out.png"])
def test_a_photo_keeps_its_profile(corpus, output):
    succeed("run", "gamma 0.8", corpus / "photos/rocket.jpg", "-o", output)
    with Image.open(corpus / "photos/rocket.jpg") as before, Image.open(output) as after:
        assert after.info["icc_profile"] == before.info["icc_profile"]


def test_the_chain_on_a_photo_is_within_a_level_at_each_stage(corpus):
    photo = corpus / "photos/astronaut.png"
    succeed("run", "gray | gamma 0.4 | gaussian 2 | threshold 190", photo, "-o", "out.png")
    gray = (pixels(photo).astype(int) @ [299, 587, 114] + 500) // 1000
    level = np.pad(np.floor(255 * (gray / 255) ** 0.4 + 0.5), 6, mode="reflect")
    weights = np.exp(-(np.arange(-6, 7) ** 2) / 8)
    for axis in (0, 1):
        level = np.apply_along_axis(np.convolve, axis, level, weights / weights.sum(), "valid")
    certain = (level <= 190) | (level >= 191)
    np.testing.assert_array_equal(pixels("out.png")[certain], 255 * (level > 190)[certain])
