"""WebP, BMP and PFM, bitmaps, --raw, and the encoders' settings and threads."""

import io
import struct
from pathlib import Path

import numpy as np
import png_reference
import pytest
from driver import GRAY, RGB, assert_pixels, fail, pixels, succeed
from PIL import Image

RGBA = np.dstack([RGB, RGB[::-1, :, 0] & 0xF0])


@pytest.mark.parametrize("extension", ["webp", "bmp", "tif"])
@pytest.mark.parametrize("samples", [RGB[:, :39], RGBA], ids=["rgb", "rgba"])
def test_nothing_is_lost_by_default_also_between_pipes(samples, extension, need_format):
    need_format(extension)
    Image.fromarray(samples).save("in.png", dpi=(100, 100))
    coded = succeed("run", "", "in.png", "-o", "-", "--format", extension).stdout
    assert_pixels(io.BytesIO(coded), samples)
    succeed("run", "", "-", "-o", "back.png", input=coded)
    assert_pixels("back.png", samples)


@pytest.mark.parametrize("dpi", [{}, {"dpi": (100, 100)}])
def test_a_quality_makes_webp_lossy(dpi, need_format):
    need_format("webp")
    Image.fromarray(RGBA).save("in.png", **dpi)
    for quality in (20, 95):
        succeed("run", "", "in.png", "-o", f"{quality}.webp", f"--quality={quality}")
        assert b"VP8 " in Path(f"{quality}.webp").read_bytes()
        np.testing.assert_array_equal(pixels(f"{quality}.webp")[..., 3], RGBA[..., 3])
    assert Path("20.webp").stat().st_size < Path("95.webp").stat().st_size


def test_an_animation_is_refused(need_format):
    need_format("webp")
    Image.fromarray(RGB).save("in.webp", save_all=True, append_images=[Image.fromarray(~RGB)])
    fail(1, "animated", "run", "", "in.webp", "-o", "out.png")


def save_bmp(size, bits, coding, after_header, data):
    start = 54 + len(after_header)
    header = struct.pack("<2sI4xIIiiHHI20x", b"BM", start + len(data), start, 40, *size, 1, bits, coding)
    Path("in.bmp").write_bytes(header + after_header + data)


GRAYS = b"".join(bytes([10 * i] * 4) for i in range(4))


@pytest.mark.parametrize(
    ("bits", "coding", "data", "expected"),
    [
        (2, 0, b"\x1b\0\0\0\xe4\0\0\0", [[30, 20, 10, 0], [0, 10, 20, 30]]),
        (4, 2, b"\4\x12\0\0\0\3\x32\x10\0\1", [[30, 20, 10, 0], [10, 20, 10, 20]]),
        (8, 1, b"\1\3\0\2\1\1\2\2\0\1", [[0, 0, 20, 20], [30, 0, 0, 0]]),
    ],
)
def test_bmp_palettes_and_runs(bits, coding, data, expected):
    save_bmp((4, 2), bits, coding, GRAYS, data)
    succeed("run", "", "in.bmp", "-o", "out.png")
    assert pixels("out.png").tolist() == expected


def test_bmp_channels_of_ten_bits():
    save_bmp((1, 1), 32, 3, struct.pack("<3I", 1023 << 20, 1023 << 10, 1023), struct.pack("<I", 512 << 10 | 1023))
    succeed("run", "", "in.bmp", "-o", "out.png")
    assert png_reference.decode(Path("out.png")).ravel().tolist() == [0, 32800, 65535]


@pytest.mark.parametrize(
    ("size", "bits", "coding", "data", "message"),
    [
        ((4, 1), 8, 0, b"\0\1\2\4", "not in its palette"),
        ((4, 1), 8, 1, b"\5\1\0\1", "beyond its row"),
        ((4, 2), 8, 1, b"\4\1\0\0", "truncated"),
        ((90000, 90000), 8, 1, b"\0\1", "too short"),
        ((90000, -90000), 24, 0, b"\0" * 99, "too short"),
        ((-4, 1), 24, 0, b"\0" * 99, "width"),
        ((4, 1), 24, 4, b"\0" * 99, "compression 4"),
    ],
)
def test_broken_bmps(size, bits, coding, data, message):
    save_bmp(size, bits, coding, GRAYS, data)
    fail(1, message, "run", "", "in.bmp", "-o", "out.png")


@pytest.mark.parametrize("header", [b"Pf\n2 2\n1.0\n", b"Pf\n2 2\n-1\n", b"Pf\r\n2 2\r\n-1.000000\r\n"])
def test_pfm_goes_from_the_bottom_up(header):
    data = np.array([[0.2, 1], [0, 0.4]], "<f4" if b"-" in header else ">f4")
    succeed("run", "convert u8", "-", "-o", "out.png", input=header + data.tobytes())
    assert pixels("out.png").tolist() == [[0, 102], [51, 255]]


def test_pfm_is_written_from_floats():
    Image.fromarray(np.tile(RGB, (30, 3, 1))).save("in.png")
    fail(1, "end the pipeline with 'convert f32'", "run", "", "in.png", "-o", "out.pfm")
    done = succeed("run", "cast f32", "in.png", "-o", "-", "--format=pfm")
    assert done.stdout == b"PF\n120 900\n-1.0\n" + pixels("in.png")[::-1].astype("<f4").tobytes()


@pytest.mark.parametrize(
    ("maxval", "stored", "scaled"), [(11, [0, 3, 7, 11], [0, 70, 162, 255]), (1023, [0, 512, 1023], [0, 32800, 65535])]
)
def test_raw_keeps_a_pgms_values(maxval, stored, scaled):
    Path("in.pgm").write_text(f"P2 {len(stored)} 1 {maxval} {' '.join(map(str, stored))}\n")
    for words, expected in (([], scaled), (["--raw"], stored)):
        succeed("run", "", "in.pgm", "-o", "out.png", *words)
        found = png_reference.decode(Path("out.png"))
        assert found.ravel().tolist() == expected and found.itemsize == 1 + (maxval > 255)


def test_raw_keeps_a_pngs_values():
    Image.fromarray(GRAY > 100).save("in.png")
    succeed("run", "", "in.png", "-o", "out.png", "--raw")
    assert_pixels("out.png", (GRAY > 100).astype(np.uint8))


@pytest.mark.parametrize("extension", ["png", "tif", "bmp"])
@pytest.mark.parametrize(
    ("source", "pipeline", "mode"),
    [
        ("rgb.png", "threshold 100", "1"),
        ("gray.png", "sauvola 5 | median 3 | invert", "1"),
        ("gray.png", "otsu | gaussian 1", "L"),
        ("gray.png", "otsu | erode 3 border=constant fill=9", "L"),
        ("rgb.png", "channel 0 1 | threshold 99 | channel 0 1 0 | gray", "L"),
        ("bits.png", "", "1"),
        ("bits.png", "gray | median 3", "1"),
        ("bits.png", "rotate 90 | resize 9x9 filter=nearest", "1"),
        ("bits.png", "resize 9x9", "L"),
    ],
)
def test_a_binarised_result_has_a_bit_a_pixel(source, pipeline, mode, extension, need_format):
    need_format(extension)
    Image.fromarray(GRAY[:, :21] > 100).save("bits.png")
    succeed("run", pipeline, source, "-o", f"out.{extension}")
    succeed("run", pipeline, source, "-o", "out.pgm")
    with Image.open(f"out.{extension}") as image:
        # A TIFF has one bit only if its input had, since not every program reads that.
        assert image.mode == ("L" if extension == "tif" and source != "bits.png" else mode)
        np.testing.assert_array_equal(np.array(image.convert("L")), pixels("out.pgm"))


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "bmp"])
def test_many_bands_give_one_file_with_any_number_of_threads(extension, need_format):
    need_format(extension)
    image = Image.fromarray(RGB).resize((1001, 2003), Image.Resampling.BICUBIC)
    image.save("in.ppm")
    for threads in (1, 3):
        succeed("run", "", "in.ppm", "-o", f"{threads}.{extension}", f"--threads={threads}")
    assert Path(f"1.{extension}").read_bytes() == Path(f"3.{extension}").read_bytes()
    image.save("theirs.jpg", quality=90)
    found, expected = pixels(f"3.{extension}"), pixels("theirs.jpg" if extension == "jpg" else "in.ppm")
    np.testing.assert_array_equal(found, expected)


def test_png_levels():
    Image.fromarray(RGB).resize((700, 600), Image.Resampling.BICUBIC).save("in.ppm")
    for level in ("0", "1", "9"):
        succeed("run", "", "in.ppm", "-o", f"{level}.png", "--compression", level)
        assert_pixels(f"{level}.png", pixels("in.ppm"))
    assert Path("0.png").stat().st_size > 700 * 600 * 3 > Path("1.png").stat().st_size > Path("9.png").stat().st_size


@pytest.mark.parametrize(
    ("output", "words", "message"),
    [
        ("out.png", ["--compression=lzw"], "PNG has no compression 'lzw'; it has none, deflate"),
        ("out.png", ["--compression=tight"], "no compression 'tight'"),
        ("out.jpg", ["--compression=none"], "suits none of the outputs"),
        ("out.tif", ["--quality=50"], "--quality is for"),
        ("out.webp", ["--quality=50", "--compression=lossless"], "--quality is for"),
    ],
)
def test_settings_that_do_not_apply(output, words, message):
    fail(2, message, "run", "", "rgb.png", "-o", output, *words)
