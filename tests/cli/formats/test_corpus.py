"""Files that others wrote, against decoders that share no code with pixfuse's reader."""

from pathlib import Path

import numpy as np
import png_reference
import pytest
from driver import assert_pixels, call, json_lines, pixels, succeed
from PIL import Image, ImageOps, ImageSequence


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
    lines = json_lines(call("run", "", corpus / folder, "-o", "out/{name}.pnm", "--json", "--raw"))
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


def rgba_of(path):
    data = path.read_bytes()
    if path.name == "rgba32.bmp":  # whose order of channels not every Pillow knows
        start, _, width, height = np.frombuffer(data, "<i4", 4, 10)
        words = np.frombuffer(data, "<u4", width * height, start).reshape(height, width)[::-1]
        return np.dstack([(words & mask) // (mask // 255) for mask in np.frombuffer(data, "<u4", 4, 54)])
    with Image.open(path) as image:
        return np.array(image.convert("RGBA"))


@pytest.mark.parametrize("folder", ["bmp", "webp"])
def test_bmp_and_webp(corpus, folder, need_format):
    need_format(folder)
    succeed("run", "", corpus / folder, "-o", "out/{name}.png")
    for path in files_in(corpus / folder):
        with Image.open(f"out/{path.stem}.png") as ours:
            difference = rgba_of(path).astype(int) - np.array(ours.convert("RGBA"))
        # Pillow rounds channels of 5 and 6 bits down.
        assert np.abs(difference).max() <= ("565" in path.name), path.name


def decode_tiff(path, page):
    """By tifffile, or by Pillow for the codings that tifffile needs another package for."""
    if page.compression in (1, 8, 32773) and page.bitspersample % 8 == 0 and page.photometric in (1, 2):
        samples = np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray()
        if page.extrasamples == (1,):
            alpha = samples[..., -1:]
            straight = np.minimum(255, np.floor(samples[..., :-1] * 255.0 / np.maximum(alpha, 1) + 0.5)) * (alpha > 0)
            samples = np.dstack([straight.astype(np.uint8), alpha])
        return samples.astype({"int8": "i2", "int64": "f8", "uint64": "f8"}.get(samples.dtype.name, samples.dtype))
    with Image.open(path) as file:
        image = ImageSequence.Iterator(file)[page.index]
        if image.mode == "CMYK":
            paper = 1 - np.array(image) / 255
            return np.round(255 * paper[..., :3] * paper[..., 3:]).astype(np.uint8)
        samples = np.array(image.convert("RGB") if image.mode in ("P", "YCbCr") else image)
    return np.round(samples * (65535 / 4095)).astype(np.uint16) if page.bitspersample == 12 else samples


def test_tiff(corpus, tifffile):
    succeed("run", "", corpus / "tiff", "-o", "out/", "--compression=none")
    for path in files_in(corpus / "tiff"):
        with tifffile.TiffFile(path) as theirs, tifffile.TiffFile(Path("out", path.name)) as ours:
            for before, after in zip(theirs.pages, ours.pages, strict=True):
                expected, found = decode_tiff(path, before), after.asarray()
                # True is white to Pillow, and the stored bit to tifffile.
                found = ~found if after.photometric == 0 else found
                assert found.dtype == expected.dtype and found.shape == expected.shape, path.name
                tolerance = 1 if before.compression == 7 else 0
                np.testing.assert_allclose(found * 1.0, expected * 1.0, 0, tolerance, err_msg=path.name)


def test_a_turned_photo_is_fitted_upright(corpus):
    for number in (1, 6):
        succeed("run", "fit 300x300", corpus / f"jpeg/Landscape_{number}.jpg", "-o", f"{number}.jpg")
    with Image.open("6.jpg") as image:
        assert image.size == (300, 200) and 0x112 not in image.getexif()
    assert np.abs(pixels("6.jpg") - pixels("1.jpg").astype(int)).mean() < 3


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
