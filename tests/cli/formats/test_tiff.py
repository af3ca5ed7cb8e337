"""TIFF's layouts, samples, colours and pages."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tiff_builder as tiff
from driver import COMMAND, GRAY, RGB, TIMEOUT, assert_pixels, fail, json_lines, memory_limit, pixels, succeed
from PIL import Image, ImageOps, ImageSequence

pytestmark = pytest.mark.usefixtures("with_tiff")
RANDOM = np.random.default_rng(5)


def noise(shape, dtype):
    return (RANDOM.random(shape) * (1 if dtype == "f4" else np.iinfo(dtype).max)).astype(dtype)


def assert_reads_as(tifffile, expected, *words):
    succeed("run", "", "in.tif", "-o", "out.tif", "--threads=3", *words)
    found = tifffile.imread("out.tif")
    assert found.dtype == expected.dtype and found.shape == expected.shape
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(("dtype", "bands"), [("u1", 1), ("u2", 3), ("f4", 5), ("u1", 64)])
@pytest.mark.parametrize(
    "layout",
    [
        {"rowsperstrip": 7, "byteorder": ">"},
        {"tile": (16, 32), "compression": "zlib", "bigtiff": True},
        {"rowsperstrip": 5, "planarconfig": "separate", "compression": "zlib"},
        {"tile": (32, 16), "planarconfig": "separate", "byteorder": ">", "bigtiff": True},
    ],
)
def test_layouts(tifffile, layout, dtype, bands):
    samples = noise((37, 45, bands), dtype)
    options = {"planarconfig": "contig", **layout} if bands > 1 else {**layout, "planarconfig": None}
    stored = np.moveaxis(samples, 2, 0) if options["planarconfig"] == "separate" else samples
    tifffile.imwrite("in.tif", stored.squeeze(), photometric="minisblack", **options)
    assert_reads_as(tifffile, samples.squeeze())


@pytest.mark.parametrize(
    "layout",
    [
        {"rowsperstrip": 1500},
        {"rowsperstrip": 1500, "planarconfig": "separate"},
        {"rowsperstrip": 33},
        {"tile": (128, 256), "planarconfig": "separate"},
    ],
)
def test_long_strips_and_many_rounds_of_blocks(tifffile, layout):
    samples = np.tile(noise((311, 97, 3), "u1"), (6, 11, 1))
    stored = np.moveaxis(samples, 2, 0) if "planarconfig" in layout else samples
    tifffile.imwrite("in.tif", stored, photometric="rgb", compression="zlib", **layout)
    assert_reads_as(tifffile, samples)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("dtype", "order"), [("u2", ">"), ("f4", "<")])
def test_long_strips_under_a_memory_limit(tifffile, compression, dtype, order):
    samples = noise((2600, 2000, 2), dtype)
    layout = {"planarconfig": "separate", "rowsperstrip": 2500, "byteorder": order, "compression": compression}
    tifffile.imwrite("in.tif", np.moveaxis(samples, 2, 0), photometric="minisblack", **layout)
    succeed("run", "", "in.tif", "-o", "out.tif", "--compression=none", memory_limit(80))
    np.testing.assert_array_equal(tifffile.imread("out.tif"), samples)


@pytest.mark.parametrize(
    ("compression", "memory", "survives"), [(None, "80M", False), ("zlib", "80M", True), ("zlib", "2G", False)]
)
def test_a_file_that_is_shortened_during_the_run(tifffile, compression, memory, survives):
    """The command cannot get further than its output is read."""
    samples = noise((16000, 3000), "u1")
    tifffile.imwrite("in.tif", samples, rowsperstrip=8000, compression=compression, compressionargs={"level": 0})
    words = [COMMAND, "run", "", "in.tif", "-o", "-", "--format=pgm", "--threads=1", f"--memory={memory}"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        start = process.stdout.read(1)
        os.truncate("in.tif", 4096)
        rest, messages = process.communicate(timeout=TIMEOUT)
    if survives:
        assert process.returncode == 0 and (start + rest).endswith(samples.tobytes())
    else:
        assert process.returncode == 1 and messages.startswith(b"pixfuse: in.tif: ")


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 7, 10, 12, 14, 17, 24, 32, 33, 48, 63, 64])
def test_every_depth(tifffile, bits):
    top = 2**bits - 1
    stored = RANDOM.integers(0, top, (3, 67, 2), np.uint64, endpoint=True)
    tiff.write_samples("in.tif", stored, bits)
    dtype = np.uint8 if bits <= 8 else np.uint16 if bits <= 16 else np.uint32 if bits <= 32 else np.float64
    rounding = ["--tolerant"] * (bits > 53)
    assert_reads_as(tifffile, stored.astype(dtype), "--raw", *rounding)
    if bits <= 16:
        assert_reads_as(tifffile, np.floor(stored * (np.iinfo(dtype).max / top) + 0.5).astype(dtype))
    tiff.write_samples("in.tif", stored, bits, more={tiff.FORMAT: [2, 2]})
    signed = (stored << np.uint64(64 - bits)).view(np.int64) >> (64 - bits)
    assert_reads_as(tifffile, signed.astype("i2" if bits <= 16 else "i4" if bits <= 32 else "f8"), *rounding)


@pytest.mark.parametrize("dtype", ["<f2", ">f2", ">f8"])
def test_other_floats(tifffile, dtype):
    stored = np.array([[0, -1.5, 6e-8, 65504, np.inf, np.nan, 0.1, -3e-5]], dtype)
    tifffile.imwrite("in.tif", stored, byteorder=dtype[0])
    assert_reads_as(tifffile, stored.astype(dtype[1:]))


def test_floats_of_24_bits(tifffile):
    tiff.write_samples("in.tif", np.array([[0x3F0000, 0xC08000, 0x3D0000]]), 24, more={tiff.FORMAT: 3})
    assert_reads_as(tifffile, np.float32([[1, -3, 0.25]]))


@pytest.mark.parametrize(
    ("stored", "bits", "photometric", "more", "expected"),
    [
        ([[0], [5], [15]], 4, 0, {}, [[255], [170], [0]]),
        ([[10, 200]], 8, 0, {tiff.EXTRAS: 2}, [[245, 200]]),
        ([[50, 0, 100, 100], [9, 9, 9, 0]], 8, 2, {tiff.EXTRAS: 1}, [[128, 0, 255, 100], [0, 0, 0, 0]]),
        ([[1, 2, 3, 4]], 8, 2, {}, [[1, 2, 3, 4]]),
        ([[0, 255, 51, 51, 7]], 8, 5, {tiff.EXTRAS: 2}, [[204, 0, 163, 7]]),
        ([[1], [0]], 1, 3, {tiff.PALETTE: [257, 514, 771, 1028, 65535, 0]}, [[2, 4, 0], [1, 3, 255]]),
        ([[1], [0]], 1, 3, {tiff.PALETTE: [1, 2, 3, 4, 255, 0]}, [[2, 4, 0], [1, 3, 255]]),
    ],
)
def test_colours(stored, bits, photometric, more, expected):
    tiff.write_samples("in.tif", np.array([stored]), bits, photometric, more)
    succeed("run", "", "in.tif", "-o", "out.png")
    assert np.atleast_3d(pixels("out.png")).tolist() == [expected]


def test_subsampled_ycbcr():
    units = [[10, 20, 30, 40, 128, 128], [100, 100, 100, 100, 128, 178]]
    tags = {tiff.WIDTH: 2, tiff.HEIGHT: 4, tiff.BITS: [8] * 3, tiff.PHOTOMETRIC: 6, tiff.SAMPLES: 3}
    tiff.write("in.tif", [bytes(unit) for unit in units], {**tags, tiff.SUBSAMPLING: [2, 2], tiff.ROWS_PER_STRIP: 2})
    succeed("run", "", "in.tif", "-o", "out.png")
    reddish = [[170, 64, 100]] * 2
    assert pixels("out.png").tolist() == [[[10] * 3, [20] * 3], [[30] * 3, [40] * 3], reddish, reddish]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(orientation):
    tiff.write_samples("in.tif", RGB, 8, 2, {tiff.ORIENTATION: orientation})
    succeed("run", "", "in.tif", "-o", "once.tif")
    succeed("run", "", "once.tif", "-o", "out.png")
    image = Image.fromarray(RGB)
    image.getexif()[tiff.ORIENTATION] = orientation
    assert_pixels("out.png", np.array(ImageOps.exif_transpose(image)))


def test_what_a_sparse_file_leaves_out_is_nodata(tifffile):
    tags = {tiff.WIDTH: 2, tiff.HEIGHT: 2, tiff.BITS: 16, tiff.PHOTOMETRIC: 1, tiff.ROWS_PER_STRIP: 1, tiff.FORMAT: 2}
    tiff.write("in.tif", [tiff.pack([[1, 2]], 16), None], {**tags, tiff.NODATA: "-9999"})
    assert_reads_as(tifffile, np.int16([[1, 2], [-9999, -9999]]))


@pytest.mark.parametrize(
    ("word", "name", "predictor"),
    [("none", "raw", []), ("packbits", "packbits", []), ("9", None, [])]
    + [
        (*pair, words)
        for pair in [("lzw", "tiff_lzw"), ("deflate", "tiff_adobe_deflate")]
        for words in ([], ["--predictor"])
    ],
)
def test_compressions(word, name, predictor):
    for samples in (np.tile(RGB, (20, 9, 1)), noise((300, 500), "u2"), noise((300, 300), "f4")):
        Image.fromarray(samples).save("in.tif", compression=name)
        succeed("run", "", "in.tif", "-o", "out.tif", "--compression", word, *predictor)
        with Image.open("out.tif") as image:
            assert (tiff.PREDICTOR in image.tag_v2) == bool(predictor)
            assert image.info["compression"] == (name or "tiff_adobe_deflate")
        assert_pixels("out.tif", samples)


def test_zstd_and_jpeg():
    ramp = np.dstack(np.broadcast_arrays(*np.ogrid[:601, :250], 100)) * [0.4, 1, 1]
    Image.fromarray(ramp.astype(np.uint8)).save("in.png")
    for words, number, tolerance in [(["zstd"], 50000, 0), (["jpeg", "--quality=95"], 7, 4)]:
        succeed("run", "", "in.png", "-o", "out.tif", "--compression", *words)
        succeed("run", "", "out.tif", "-o", "back.png")
        with Image.open("out.tif") as image:
            assert image.tag_v2[tiff.COMPRESSION] == number
        assert np.abs(pixels("back.png") - np.floor(ramp)).max() <= tolerance
    assert_pixels("out.tif", pixels("back.png"))
    fail(1, "'convert u8'", "run", "convert u16", "in.png", "-o", "out.tif", "--compression=jpeg")
    fail(1, "'threshold 127'", "run", "gray", "in.png", "-o", "out.tif", "--compression=g4")


def test_bands_in_jpeg_stay_bands(tifffile):
    tiff.write_samples("in.tif", np.full((8, 8, 3), [10, 200, 90]), 8)
    succeed("run", "", "in.tif", "-o", "jpeg.tif", "--compression=jpeg")
    succeed("run", "threshold 100", "jpeg.tif", "-o", "out.tif")
    assert (tifffile.imread("out.tif") == [0, 255, 0]).all()


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
def test_a_fax_stays_one_with_g4(compression):
    Image.fromarray(GRAY > 100).save("in.tif", compression=compression)
    succeed("run", "", "in.tif", "-o", "out.tif", "--compression=g4")
    with Image.open("out.tif") as image:
        assert image.info["compression"] == "group4"
    assert_pixels("out.tif", 255 * (GRAY > 100))


def test_every_page_is_processed_also_between_pipes():
    pages = [Image.fromarray(samples) for samples in (RGB, GRAY, GRAY.T > 9)]
    pages[0].save("in.tif", save_all=True, append_images=pages[1:])
    assert json_lines(succeed("info", "in.tif", "--json"))[0]["pages"] == 3
    done = succeed("run", "invert", "-", "-o", "-", "--format=tif", input=Path("in.tif").read_bytes())
    with Image.open(io.BytesIO(done.stdout)) as image:
        found = [np.array(page) for page in ImageSequence.Iterator(image)]
    assert len(found) == 3
    for page, before in zip(found, pages, strict=True):
        np.testing.assert_array_equal(page, ~np.array(before))
    fail(1, "PNG holds one page, and the input has 3; write a .tif", "run", "", "in.tif", "-o", "out.png")
    fail(2, "in.tif: page 1: ", "run", "channel 2", "in.tif", "-o", "out.tif")


def test_overviews_are_not_pages(tifffile):
    with tifffile.TiffWriter("in.tif") as file:
        file.write(GRAY)
        file.write(GRAY[::2, ::2], subfiletype=1)
    succeed("run", "", "in.tif", "-o", "out.png")
    assert_pixels("out.png", GRAY)


def test_a_palette_is_applied_unless_raw():
    colours = np.arange(48) * 1000
    tiff.write_samples("in.tif", np.array([[0, 15, 3]]), 4, 3, {tiff.PALETTE: colours})
    succeed("run", "flip x", "in.tif", "-o", "out.tif", "--raw")
    with Image.open("out.tif") as image:
        assert image.mode == "P" and np.array(image).tolist() == [[3, 15, 0]]
        np.testing.assert_array_equal(np.reshape(image.tag_v2[tiff.PALETTE], (3, 256))[:, :16], colours.reshape(3, 16))
    fail(2, "filter=nearest", "run", "gaussian 1", "in.tif", "-o", "out.tif", "--raw")
    succeed("run", "gaussian 1", "in.tif", "-o", "out.tif")
    assert pixels("out.tif").shape == (1, 3, 3)


@pytest.mark.parametrize(("pipeline", "photometric", "value"), [("median 3", 0, 10), ("invert", 1, 245)])
def test_raw_min_is_white_stays_while_levels_do(tifffile, pipeline, photometric, value):
    tiff.write_samples("in.tif", np.full((3, 3), 10), 8, 0)
    succeed("run", pipeline, "in.tif", "-o", "out.tif", "--raw")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].photometric == photometric and (file.asarray() == value).all()


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(
    ("photometric", "dtype", "stored"),
    [
        (8, "u1", [[255, 0, 0], [128, 0, 0], [138, 81, 70], [75, 68, 256 - 112]]),
        (8, "u2", [[65535, 0, 0], [32768, 0, 0], [35579, 20686, 17892], [19377, 17482, 65536 - 28680]]),
        (9, "u1", [[255, 128, 128], [128, 128, 128], [138, 209, 198], [75, 196, 16]]),
        (10, "u1", [[255, 128, 96], [128, 128, 96], [138, 249, 185], [0, 128, 96]]),
    ],
)
def test_lab_with_alpha(need_format, tifffile, photometric, dtype, stored, planar):
    """White, L* = 50, and sRGB's red and blue under D50. ITU's range has no room for that blue, and has black."""
    need_format("icc")
    top = np.iinfo(dtype).max
    samples = np.hstack([stored, np.full((4, 1), top // 5)])
    blocks = [samples.reshape(1, -1)] if planar == "contig" else samples.T[:, None]
    bits = 8 * np.dtype(dtype).itemsize
    tags = {tiff.WIDTH: 4, tiff.HEIGHT: 1, tiff.BITS: [bits] * 4, tiff.SAMPLES: 4, tiff.PHOTOMETRIC: photometric}
    tags |= {tiff.EXTRAS: 2, tiff.PLANAR: 1 if planar == "contig" else 2}
    tiff.write("in.tif", [tiff.pack(block, bits) for block in blocks], tags)
    succeed("run", "", "in.tif", "-o", "out.tif")
    found = tifffile.imread("out.tif")[0]
    assert found.dtype == dtype and (found[:, 3] == top // 5).all()
    expected = [[255] * 3, [119] * 3, [255, 0, 0], [0, 0, 0 if photometric == 10 else 255]]
    np.testing.assert_allclose(found[:2, :3] * (255 / top), expected[:2], atol=1)
    np.testing.assert_allclose(found[2:, :3] * (255 / top), expected[2:], atol=4)


def test_logluv_is_read_only_as_stored(tifffile):
    """LogL has 256 steps to an octave, from 2^-64, and codes each byte of a row apart."""
    row = bytes([2, 64, 66, 2, 0, 0])
    tags = {tiff.WIDTH: 2, tiff.HEIGHT: 1, tiff.BITS: 16, tiff.FORMAT: 2}
    tiff.write("in.tif", [row], {**tags, tiff.PHOTOMETRIC: 32844, tiff.COMPRESSION: 34676})
    fail(1, "--raw", "run", "", "in.tif", "-o", "out.tif")
    succeed("run", "", "in.tif", "-o", "out.tif", "--raw")
    np.testing.assert_allclose(tifffile.imread("out.tif"), [[1, 4]], rtol=0.002)


@pytest.mark.parametrize(("pipeline", "kept"), [("flip x", True), ("gray", False)])
def test_primaries_stay_with_the_colours(tifffile, pipeline, kept):
    primaries = (64, 100, 33, 100, 21, 100, 71, 100, 15, 100, 6, 100)
    tifffile.imwrite("in.tif", RGB, extratags=[(319, 5, 6, primaries, True)])
    succeed("run", pipeline, "in.tif", "-o", "out.tif")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].tags.valueof(319) == (primaries if kept else None)
