"""Damaged TIFF files are refused, odd ones open, and tiny ones do not grow without bound."""

import lzma
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tiff_builder as tiff
from driver import GRAY, RGB, assert_pixels, call, fail, json_lines, pixels, succeed
from PIL import Image

pytestmark = pytest.mark.usefixtures("with_tiff")
RAMP = (np.add.outer(np.arange(48) // 3, np.arange(64) // 5) + np.resize(GRAY, (48, 64)) // 100).astype(np.uint8)


@pytest.mark.parametrize(
    ("lies", "message"),
    [
        ({tiff.WIDTH: 90000, tiff.HEIGHT: 90000}, "truncated"),
        ({tiff.WIDTH: 90000, tiff.HEIGHT: 90000, tiff.COMPRESSION: 8}, "too short for the 90000x90000"),
        ({tiff.WIDTH: 2**20, tiff.HEIGHT: 2**20}, "truncated"),
        ({tiff.WIDTH: 2**29, tiff.BITS: 1, tiff.COMPRESSION: 4, tiff.HEIGHT: 1}, "pixels wide"),
        ({tiff.HEIGHT: 400, tiff.ROWS_PER_STRIP: 20, tiff.COMPRESSION: 32773}, "corrupt"),
        ({tiff.TILE_WIDTH: 65536, tiff.TILE_HEIGHT: 32768, tiff.COMPRESSION: 5}, "too short"),
        ({tiff.OFFSETS: 70000}, "truncated"),
        ({tiff.COMPRESSION: 8}, "corrupt"),
        ({tiff.COMPRESSION: 12345}, "number 12345"),
        ({tiff.BITS: 128}, "128 bits"),
        ({tiff.SAMPLES: 1000}, "channels"),
        ({tiff.FORMAT: 6}, "complex"),
    ],
)
def test_lying_headers(lies, message):
    tiff.write_samples("in.tif", GRAY, 8, more=lies)
    fail(1, message, "run", "", "in.tif", "-o", "out.tif")


@pytest.mark.parametrize(("link", "message"), [(-1, "loop"), (70000, "truncated")])
def test_a_broken_chain_of_pages(link, message):
    tiff.write("in.tif", [b"\0"], {tiff.WIDTH: 1, tiff.HEIGHT: 1, tiff.BITS: 8, tiff.PHOTOMETRIC: 1}, link)
    fail(1, message, "run", "", "in.tif", "-o", "out.tif")


def test_a_chain_that_leads_to_something_else_which_links_to_itself():
    tags = {tiff.WIDTH: 1, tiff.HEIGHT: 1, tiff.BITS: 8, tiff.PHOTOMETRIC: 1}
    tiff.write("in.tif", [b"\0"], tags, 0)
    end = Path("in.tif").stat().st_size
    tiff.write("in.tif", [b"\0"], tags, end)
    with Path("in.tif").open("ab") as file:
        file.write(struct.pack("<HHHIII", 1, 50000, 4, 1, 0, end))
    fail(1, "pages may be missing", "run", "", "in.tif", "-o", "out.tif")


@pytest.mark.parametrize("compression", ["group4", "jpeg", "tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_a_strip_that_ends_early(compression):
    Image.fromarray(GRAY > 100 if compression == "group4" else GRAY).save("in.tif", compression=compression)
    with Image.open("in.tif") as image:
        count = image.tag_v2[tiff.COUNTS][0]
    data = bytearray(Path("in.tif").read_bytes())
    at = data.rindex(tiff.COUNTS.to_bytes(2, "little") + b"\4\0\1\0\0\0") + 8
    data[at : at + 4] = (count // 2).to_bytes(4, "little")
    Path("in.tif").write_bytes(data)
    fail(1, "in.tif: corrupt TIFF", "run", "", "in.tif", "-o", "out.tif")


def blocks_of(path):
    with Image.open(path) as image:
        tags = image.tag_v2
        places = (tiff.TILE_OFFSETS, tiff.TILE_COUNTS) if tiff.TILE_WIDTH in tags else (tiff.OFFSETS, tiff.COUNTS)
        return list(zip(tags[places[0]], tags[places[1]], strict=True))


def matches_by_chance(stream, clean):
    """Adler-32 misses a few changes, and no reader can tell those."""
    try:
        return zlib.decompress(stream) != zlib.decompress(clean)
    except zlib.error:
        return False


def assert_flips_do_no_harm(path, start, length, count):
    """Each copy of the file, with one bit flipped, is refused or gives what the file does."""
    clean = Path(path).read_bytes()
    Path("flipped").mkdir()
    for bit in np.random.default_rng(3).choice(8 * length, count, replace=False):
        data = bytearray(clean)
        data[start + bit // 8] ^= 1 << bit % 8
        if matches_by_chance(data[start:], clean[start:]):
            count -= 1
        else:
            Path(f"flipped/{bit}.tif").write_bytes(data)
    succeed("run", "", path, "-o", "clean.tif", "--compression=none")
    done = call("run", "", "flipped", "-o", "out/{name}.tif", "--compression=none")
    results = [path.read_bytes() for path in Path().glob("out/*.tif")]
    assert done.returncode == 1 and done.stderr.count("corrupt TIFF") == count - len(results) > count // 2
    assert all(result == Path("clean.tif").read_bytes() for result in results)


@pytest.mark.parametrize(
    ("pipeline", "words"), [("", []), ("convert u16", ["--predictor"]), ("convert f32", ["--predictor"])]
)
def test_flipped_bits_in_our_deflate(pipeline, words):
    Image.fromarray(RAMP).save("in.png")
    succeed("run", pipeline, "in.png", "-o", "in.tif", *words)
    assert_flips_do_no_harm("in.tif", *blocks_of("in.tif")[0], 300)


@pytest.mark.parametrize("layout", [{"tile": (32, 32)}, {"byteorder": ">", "predictor": True}])
def test_flipped_bits_in_others_deflate(tifffile, layout):
    tifffile.imwrite("in.tif", RAMP * np.uint16(3), compression="zlib", **layout)
    assert_flips_do_no_harm("in.tif", *blocks_of("in.tif")[0], 200)


def write_strips(strips, height, width=64, more=None):
    tags = {tiff.WIDTH: width, tiff.HEIGHT: height, tiff.BITS: 8, tiff.PHOTOMETRIC: 1, tiff.COMPRESSION: 8}
    tiff.write("in.tif", strips, {**tags, **(more or {})})


def test_flipped_bits_in_lzma():
    strip = lzma.compress(RAMP.tobytes(), preset=0)
    write_strips([strip], 48, more={tiff.COMPRESSION: 34925})
    assert_flips_do_no_harm("in.tif", 8, len(strip), 200)


def test_flipped_bits_in_subsampled_ycbcr():
    strip = zlib.compress(RAMP.tobytes())
    write_strips([strip], 32, more={tiff.BITS: [8] * 3, tiff.SAMPLES: 3, tiff.PHOTOMETRIC: 6})
    assert_flips_do_no_harm("in.tif", 8, len(strip), 200)


@pytest.mark.parametrize("memory", ["2G", "80M"])
def test_a_long_strip_that_damage_has_lengthened(memory):
    """It is read row by row, and with little memory from a mapped file."""
    samples = np.resize(RAMP, (3000, 6000)).tobytes()
    longer = zlib.compress(b"\1" + samples, 0)
    write_strips([longer[:-4] + zlib.adler32(samples).to_bytes(4, "big")], 3000, 6000)
    fail(1, "checksum", "run", "", "in.tif", "-o", "out.pgm", f"--memory={memory}")


@pytest.mark.parametrize("change", ["surplus rows", "padding", "reversed bits"])
def test_odd_deflate_streams(change):
    samples = np.full((48, 64), 77, np.uint8)
    strip = zlib.compress(samples.tobytes() * (2 if change == "surplus rows" else 1))
    if change == "reversed bits":
        strip = np.packbits(np.unpackbits(np.frombuffer(strip, np.uint8)), bitorder="little").tobytes()
    write_strips([strip + b"\0" * 5 * (change == "padding")], 48, more={266: 2 if change == "reversed bits" else 1})
    succeed("run", "", "in.tif", "-o", "out.png")
    assert_pixels("out.png", samples)


@pytest.mark.parametrize(
    "odd",
    [
        {280: [0, 1, 2], 281: [255, 254, 253]},
        {340: [1, 2], 341: "high"},
        {tiff.ORIENTATION: 0, 296: 9, 282: "many"},
        {266: 0, tiff.PLANAR: 0, tiff.FORMAT: [0] * 3, tiff.PREDICTOR: 0, tiff.ROWS_PER_STRIP: 0},
        {266: 7},
        {tiff.EXTRAS: [0] * 4},
        {tiff.PALETTE: [1, 2, 3], 301: [1, 2]},
        {330: 999999, 34665: 999999, 297: [1, 2, 3]},
        {tiff.COUNTS: 0},
    ],
)
def test_odd_tags_around_whole_pixels(odd):
    tiff.write_samples("in.tif", RGB, 8, 2, odd)
    succeed("run", "", "in.tif", "-o", "out.png")
    assert_pixels("out.png", RGB)


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({tiff.PHOTOMETRIC: 3}, "palette"),
        ({tiff.PHOTOMETRIC: 3, tiff.PALETTE: range(700)}, "palette"),
        ({tiff.PHOTOMETRIC: "white"}, "Photometric"),
        ({tiff.PREDICTOR: "two"}, "Predictor"),
    ],
)
def test_damaged_tags_that_the_pixels_depend_on(tags, message):
    write_strips([zlib.compress(RAMP.tobytes())], 48, more=tags)
    fail(1, message, "run", "", "in.tif", "-o", "out.png")
    assert message in succeed("run", "", "in.tif", "-o", "out.png", "--tolerant").stderr
    assert_pixels("out.png", RAMP)


@pytest.mark.parametrize(("filler", "opens"), [(b"\0", True), (b"\7", False)])
def test_bytes_before_a_jpeg_marker(filler, opens):
    Image.fromarray(RAMP).save("in.jpg")
    write_strips([Path("in.jpg").read_bytes()[:-2] + filler * 30 + b"\xff\xd9"], 48, more={tiff.COMPRESSION: 7})
    if opens:
        succeed("run", "", "in.tif", "-o", "out.png")
        assert_pixels("out.png", pixels("in.jpg"))
    else:
        fail(1, "corrupt TIFF", "run", "", "in.tif", "-o", "out.png")


@pytest.mark.parametrize(
    ("repeats", "layout", "lost"),
    [
        (1, {"rowsperstrip": 16}, np.s_[16:32]),
        (1, {"tile": (16, 32)}, np.s_[:16, 32:]),
        (75, {"rowsperstrip": 1200}, np.s_[1200:2400]),
    ],
)
def test_tolerant_reading_loses_only_the_damaged_block(tifffile, repeats, layout, lost):
    samples = np.tile(RAMP + 1, (repeats, repeats))
    tifffile.imwrite("in.tif", samples, compression="zlib", **layout)
    data = bytearray(Path("in.tif").read_bytes())
    data[blocks_of("in.tif")[1][0]] ^= 1
    Path("in.tif").write_bytes(data)
    assert "corrupt TIFF" in succeed("run", "", "in.tif", "-o", "out.pgm", "--tolerant").stderr
    samples[lost] = 0
    assert_pixels("out.pgm", samples)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("rows", [8, 48])
def test_tolerant_reading_of_a_truncated_file(tifffile, compression, rows):
    samples = np.resize(GRAY | 1, (48, 10))
    tifffile.imwrite("in.tif", samples, rowsperstrip=rows, compression=compression)
    Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:-200])
    fail(1, "in.tif: ", "run", "", "in.tif", "-o", "out.png")
    assert "in.tif" in succeed("run", "", "in.tif", "-o", "out.png", "--tolerant").stderr
    found = pixels("out.png")
    read = found.any(axis=1).sum()
    assert 26 <= read < 48 and not found[read:].any()
    np.testing.assert_array_equal(found[:read], samples[:read])


def test_tolerant_reading_goes_on_after_a_bad_line_of_a_fax():
    page = np.tile(GRAY[:1] > 100, (60, 4))
    Image.fromarray(page).save("in.tif", compression="group3")
    data = bytearray(Path("in.tif").read_bytes())
    start, length = blocks_of("in.tif")[0]
    data[start + length // 4 + 6] ^= 0x55
    Path("in.tif").write_bytes(data)
    fail(1, "corrupt TIFF", "run", "", "in.tif", "-o", "out.png")
    succeed("run", "", "in.tif", "-o", "out.png", "--tolerant")
    assert (pixels("out.png") != 255 * page).any(axis=1).sum() == 1


def test_a_blank_page_of_our_own_may_grow(monkeypatch):
    """Group 4 codes a blank row in one bit."""
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    width, height, rows = 1 << 20, 264, 8
    tags = {tiff.WIDTH: width, tiff.HEIGHT: height, tiff.BITS: 1, tiff.PHOTOMETRIC: 0, tiff.COMPRESSION: 4}
    tiff.write("in.tif", [b"\xff\0\x10\1"] * (height // rows), {**tags, tiff.ROWS_PER_STRIP: rows})
    fail(1, "--max-pixels", "run", "", "in.tif", "-o", "out.tif")
    succeed("run", "", "in.tif", "-o", "out.tif", "--compression=g4", "--max-pixels=300000000")
    assert json_lines(succeed("info", "out.tif", "--json"))[0]["width"] == width

    # Strips that share their bytes are not ours.
    data = Path("out.tif").read_bytes()
    offsets = np.array([start for start, _ in blocks_of("out.tif")], "<u4")
    Path("shared.tif").write_bytes(data.replace(offsets.tobytes(), offsets[:1].tobytes() * len(offsets)))
    fail(1, "--max-pixels", "run", "", "shared.tif", "-o", "out.tif")
