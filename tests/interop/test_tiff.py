"""ImageJ, GDAL, Pillow and tifffile read the same values in our TIFF files as we wrote, and we in theirs."""

import subprocess
import sys

import numpy as np
import pytest
from driver import GRAY, succeed
from PIL import Image

RANDOM = np.random.default_rng(7)
WITHOUT_IMAGECODECS = """
import sys
sys.modules["imagecodecs"] = None
import glob, numpy, tifffile
for path in glob.glob("out/*.tif"):
    numpy.save(path, tifffile.imread(path))
"""


def noise(shape, dtype):
    return (RANDOM.random(shape) * (1 if dtype == "f4" else np.iinfo(dtype).max)).astype(dtype)


def by_gdal(gdal, path):
    samples = gdal.Open(path).ReadAsArray()
    return np.moveaxis(samples, 0, 2) if samples.ndim == 3 else samples


def by_imagej(imagej, path):
    samples = imagej.read(path).pixels[0, 0]
    return samples[0] if len(samples) == 1 else np.moveaxis(samples, 0, 2)


def by_pillow(path):
    with Image.open(path) as image:
        return np.array(image)


def write_with_tifffile(tifffile, path, samples, photometric, alpha):
    extras = np.atleast_3d(samples).shape[2] - (3 if photometric == "rgb" else 1)
    kinds = [0] * (extras - alpha) + [2] * alpha
    planar = "contig" if samples.ndim == 3 else None
    tifffile.imwrite(path, samples, photometric=photometric, planarconfig=planar, extrasamples=kinds or None)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    ("channels", "photometric", "alpha", "in_imagej", "in_pillow"),
    [
        (1, "minisblack", False, "u1 u2 f4", "u1 u2 f4"),
        (2, "minisblack", True, "", "u1"),
        (2, "minisblack", False, "", ""),
        (3, "rgb", False, "u1 u2", "u1"),
        (3, "minisblack", False, "u1 u2", ""),
        (4, "rgb", True, "u1 u2", "u1"),
        (4, "rgb", False, "u1 u2", ""),
        (4, "minisblack", False, "u1 u2", ""),
        (5, "rgb", True, "", ""),
        (7, "minisblack", False, "", ""),
    ],
)
def test_the_default_everywhere(tifffile, gdal, imagej, dtype, channels, photometric, alpha, in_imagej, in_pillow):
    """ImageJ and Pillow have only some types, and ImageJ drops a fourth byte. There are several strips."""
    samples = noise((700, 401, channels), dtype).squeeze()
    write_with_tifffile(tifffile, "in.tif", samples, photometric, alpha)
    succeed("run", "flip y", "in.tif", "-o", "out.tif")
    expected = samples[::-1]
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        assert after.pages[0].photometric == before.pages[0].photometric
        assert after.pages[0].extrasamples == before.pages[0].extrasamples
        np.testing.assert_array_equal(after.asarray(), expected)
    np.testing.assert_array_equal(by_gdal(gdal, "out.tif"), expected)
    if dtype in in_imagej:
        shown = expected[..., :3] if channels == 4 and dtype == "u1" else expected
        np.testing.assert_array_equal(by_imagej(imagej, "out.tif"), shown)
    if dtype in in_pillow:
        np.testing.assert_array_equal(by_pillow("out.tif"), expected)


def test_tifffile_needs_no_imagecodecs(tifffile):
    arrays = {dtype: noise((30, 41), dtype) for dtype in ("u1", "u2", "f4")} | {"bits": GRAY > 99}
    for name, samples in arrays.items():
        tifffile.imwrite(f"{name}.tif", samples)
    succeed("run", "", *(f"{name}.tif" for name in arrays), "-o", "out/{name}.tif")
    subprocess.run([sys.executable, "-c", WITHOUT_IMAGECODECS], check=True)
    for name, samples in arrays.items():
        np.testing.assert_array_equal(np.load(f"out/{name}.tif.npy"), samples)


def test_a_binarised_result_has_8_bits(tifffile, gdal, imagej):
    succeed("run", "threshold 100", "gray.png", "-o", "out.tif")
    found = [tifffile.imread("out.tif"), by_gdal(gdal, "out.tif"), by_imagej(imagej, "out.tif"), by_pillow("out.tif")]
    for samples in found:
        np.testing.assert_array_equal(samples, 255 * (GRAY > 100))
    assert not imagej.read("out.tif").inverted


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_one_bit_keeps_its_sense(tifffile, gdal, imagej, photometric):
    bits = RANDOM.random((3, 20, 27)) > 0.8
    tifffile.imwrite("in.tif", bits, photometric=photometric)
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), bits)
    np.testing.assert_array_equal(by_gdal(gdal, "out.tif"), bits[0])
    np.testing.assert_array_equal(by_pillow("out.tif"), by_pillow("in.tif"))
    image = imagej.read("out.tif")
    np.testing.assert_array_equal(image.pixels.squeeze(), 255 * bits)
    assert image.inverted == (photometric == "miniswhite")


@pytest.mark.parametrize(("dtype", "channels"), [("u1", 3), ("u1", 4), ("u2", 3)])
def test_pages_of_colour_in_imagej(tifffile, imagej, dtype, channels):
    pages = noise((3, 200, 500, channels), dtype)
    tifffile.imwrite("in.tif", pages, photometric="rgb", metadata=None)
    succeed("run", "", "in.tif", "-o", "out.tif")
    found = imagej.read("out.tif").pixels.squeeze()
    np.testing.assert_array_equal(
        found if dtype == "u1" else np.moveaxis(found.reshape(3, 3, 200, 500), 1, 3), pages[..., :3]
    )


def test_pages_that_compress_to_their_own_size(tifffile, gdal, imagej):
    """ImageJ would take them for uncompressed. Noise with more and more zeros passes that size."""
    for length in range(150):
        pages = noise((2, 16, 16), "u1")
        pages[0].flat[:length] = 0
        tifffile.imwrite(f"{length}.tif", pages, metadata=None)
    succeed("run", "", *(f"{length}.tif" for length in range(150)), "-o", "out/{name}.tif")
    met = 0
    for length in range(150):
        with tifffile.TiffFile(f"out/{length}.tif") as file:
            if file.pages[0].databytecounts[0] not in (256, 257):
                continue
        met += 1
        pages, path = tifffile.imread(f"{length}.tif"), f"out/{length}.tif"
        for found in (imagej.read(path).pixels.squeeze(), tifffile.imread(path)):
            np.testing.assert_array_equal(found, pages)
        np.testing.assert_array_equal(by_gdal(gdal, path), pages[0])
    assert met


@pytest.mark.parametrize("compression", ["none", "lzw", "packbits", "9"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_other_compressions(tifffile, gdal, imagej, compression, dtype):
    samples = noise((500, 301), dtype)
    tifffile.imwrite("in.tif", samples)
    succeed("run", "", "in.tif", "-o", "out.tif", "--compression", compression)
    for found in (by_gdal(gdal, "out.tif"), by_imagej(imagej, "out.tif"), by_pillow("out.tif")):
        np.testing.assert_array_equal(found, samples)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_what_imagej_writes(tifffile, imagej, dtype):
    samples = noise((30, 41), dtype)
    imagej.write("in.tif", samples, colours=["00ff00 0 255"])
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), samples)
    assert imagej.read("out.tif").colours == imagej.read("in.tif").colours


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    "options",
    [
        "COMPRESS=DEFLATE PREDICTOR=2 ENDIANNESS=BIG",
        "COMPRESS=LZW TILED=YES BLOCKXSIZE=16 BLOCKYSIZE=16 INTERLEAVE=BAND",
        "COMPRESS=ZSTD PREDICTOR=2 BIGTIFF=YES",
        "COMPRESS=PACKBITS",
        "COMPRESS=LZMA",
        "COMPRESS=LERC_DEFLATE",
    ],
)
def test_what_gdal_writes(tifffile, gdal, options, dtype):
    samples = noise((30, 41, 4), dtype)
    write_with_tifffile(tifffile, "plain.tif", samples, "rgb", True)
    gdal.Translate("in.tif", "plain.tif", creationOptions=options.split())
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), samples)
