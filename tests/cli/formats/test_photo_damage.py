"""JPEG and WebP files that are odd but whole, and those whose pixels are harmed."""

import io
import random
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from driver import assert_pixels, call, fail, pixels, succeed
from PIL import Image

END, RESTART, SCAN = b"\xff\xd9", re.compile(rb"(?=\xff[\xd0-\xd7])"), b"\xff\xda"


def scene(height=96, width=128):
    y, x = np.mgrid[:height, :width]
    noise = np.random.default_rng(5).integers(0, 40, (height, width, 3))
    return (np.dstack([x + y, x // 2, 3 * y]) % 200 + noise).astype(np.uint8)


def encoded(picture, format="JPEG", **options):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, format, **options)
    return file.getvalue()


def jpeg_of(kind):
    if kind == "large":  # with restart markers, and decoded on two threads
        Image.fromarray(scene(1400, 1200)).save("large.ppm")
        return succeed("run", "", "large.ppm", "-o", "-", "--format=jpeg").stdout
    picture = scene()[..., 0] if kind == "gray" else scene()
    return encoded(picture, progressive=kind == "progressive")


def assert_opens_as(odd, clean):
    Path("odd").write_bytes(odd)
    for source in ("odd", "-"):
        done = succeed("run", "", source, "-o", "out.pnm", input=odd)
        assert not done.stderr
        assert_pixels("out.pnm", pixels(io.BytesIO(clean)))


def before_markers(file, stray):
    return stray.join(RESTART.split(file[:-2])) + stray + END


ODDITIES = {
    "a few zeros": lambda file: before_markers(file, bytes(3)),
    "many zeros": lambda file: before_markers(file, bytes(5000)),
    "fill bytes": lambda file: before_markers(file, b"\xff" * 9),
    "no end": lambda file: file[:-2],
    "half an end": lambda file: file[:-1],
    "zeros for an end": lambda file: file[:-2] + bytes(100),
    "a trailer": lambda file: file + b"a video" + file[:900],
    "bytes between segments": lambda file: file.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
    "a last restart": lambda file: file[:-2] + b"\xff\xd3" + END,
    "a last comment": lambda file: file[:-2] + b"\xff\xfe\0\4hi" + END,
}


@pytest.mark.parametrize("kind", ["colour", "gray", "progressive", "large"])
@pytest.mark.parametrize("oddity", ODDITIES)
def test_a_whole_jpeg_opens(kind, oddity):
    clean = jpeg_of(kind)
    assert_opens_as(ODDITIES[oddity](clean), clean)


@pytest.mark.parametrize("kind", ["colour", "gray", "large"])
def test_other_bytes_after_a_whole_scan(kind):
    clean = jpeg_of(kind)
    assert_opens_as(before_markers(clean, b"left over from the camera's buffer"), clean)
    assert_opens_as(clean[:-2] + clean[:400], clean)


@pytest.mark.parametrize("kind", ["colour", "gray", "progressive", "large"])
@pytest.mark.parametrize("end", [END, b""])
def test_an_end_that_is_overwritten_with_zeros(kind, end):
    Path("in.jpg").write_bytes(jpeg_of(kind)[:-300] + bytes(20000) + end)
    fail(1, "corrupt JPEG", "run", "", "in.jpg", "-o", "out.pnm")


@pytest.mark.parametrize("kind", ["colour", "gray", "progressive", "large"])
def test_a_scan_that_is_out_of_step(kind):
    """With a piece of its data twice, it has all its blocks before that ends."""
    clean, generator = jpeg_of(kind), random.Random(1)
    for _ in range(8):
        place = generator.randrange(max(clean.rindex(SCAN) + 150, len(clean) - 9000), len(clean) - 200)
        Path("in.jpg").write_bytes(clean[:place] + clean[place - 120 :])
        fail(1, "JPEG", "run", "", "in.jpg", "-o", "out.pnm")


@pytest.mark.parametrize(("end", "message"), [(END, "scans are missing"), (b"", "truncated")])
def test_a_progressive_jpeg_without_its_last_scan(end, message):
    clean = jpeg_of("progressive")
    Path("in.jpg").write_bytes(clean[: clean.rindex(b"\xff\xc4")] + end)
    fail(1, message, "run", "", "in.jpg", "-o", "out.pnm")
    assert message in succeed("run", "", "in.jpg", "-o", "out.pnm", "--tolerant").stderr
    assert np.abs(pixels("out.pnm") - pixels(io.BytesIO(clean)).astype(int)).mean() < 8


def test_a_jpeg_of_12_bits_is_refused_by_name():
    Path("in.jpg").write_bytes(jpeg_of("gray").replace(b"\xff\xc0\0\x0b\x08", b"\xff\xc1\0\x0b\x0c"))
    fail(1, "JPEG files of 12 bits", "run", "", "in.jpg", "-o", "out.pnm")


@pytest.mark.parametrize("kind", ["colour", "large", "lossy", "lossless"])
def test_tolerant_gives_the_top_of_a_short_file(kind, need_format):
    need_format("webp" if "loss" in kind else "jpg")
    clean = encoded(scene(), "WEBP", lossless=kind == "lossless") if "loss" in kind else jpeg_of(kind)
    Path("cut").write_bytes(clean[: len(clean) * 3 // 4])
    assert call("run", "", "cut", "-o", "out.ppm").returncode == 1
    assert "cut: " in succeed("run", "", "cut", "-o", "out.ppm", "--tolerant").stderr
    np.testing.assert_array_equal(pixels("out.ppm")[:24], pixels(io.BytesIO(clean))[:24])


@pytest.mark.parametrize("lossless", [False, True])
def test_a_whole_webp_opens(lossless, need_format):
    need_format("webp")
    exif = Image.Exif()
    exif[271] = "a camera with a long name"
    clean = encoded(scene(), "WEBP", lossless=lossless, exif=exif.tobytes())
    for size in (0, 100, len(clean) + 50):
        assert_opens_as(clean[:4] + struct.pack("<I", size) + clean[8:], clean)
    assert_opens_as(clean[:-10], clean)
    assert_opens_as(clean + b"a trailer", clean)


@pytest.mark.parametrize("channels", [1, 2])
def test_gray_goes_to_webp(channels, need_format):
    need_format("webp")
    source = Image.fromarray(scene()[..., :channels].squeeze())
    source.save("in.png")
    succeed("run", "", "in.png", "-o", "out.webp")
    assert_pixels("out.webp", np.array(source.convert("RGBA" if channels == 2 else "RGB")))
