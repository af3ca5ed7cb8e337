"""What each format holds, and the metadata that goes with the pixels."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import png_reference
import pytest
from driver import GRAY, RGB, assert_pixels, fail, json_lines, pixels, succeed
from PIL import Image, ImageCms, ImageOps, JpegImagePlugin

ORIENTATION = 0x112
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TWO_FORMATS = [("in.jpg", "out.jpg"), ("in.jpg", "out.png"), ("in.png", "out.jpg"), ("in.png", "out.png")]


def info_of(path):
    with Image.open(path) as image:
        return image.info


@pytest.mark.parametrize(("name", "format_name"), [("a.PNG", "PNG"), ("a.jpg", "JPEG"), ("a.jpeg", "JPEG")])
def test_the_extension_picks_the_format(name, format_name):
    succeed("run", "", "rgb.png", "-o", name)
    with Image.open(name) as image:
        assert image.format == format_name


def test_the_content_tells_the_format():
    Path("rgb.png").rename("really-a-png.jpg")
    succeed("run", "", "really-a-png.jpg", "-o", "out.ppm")
    assert_pixels("out.ppm", RGB)


def test_a_bitmap():
    succeed("run", "threshold 100", "gray.png", "-o", "out.pbm")
    assert_pixels("out.pbm", 255 * (GRAY > 100))
    fail(1, "threshold 127", "run", "", "gray.png", "-o", "other.pbm")


@pytest.mark.parametrize(
    ("words", "quality", "sampling"), [([], 90, 2), (["--quality=30"], 30, 2), (["--quality=96"], 96, 0)]
)
def test_jpeg_quality_means_what_it_does_elsewhere(words, quality, sampling):
    succeed("run", "", "rgb.png", "-o", "out.jpg", *words)
    Image.fromarray(RGB).save("theirs.jpg", quality=quality, subsampling=sampling)
    with Image.open("out.jpg") as ours, Image.open("theirs.jpg") as theirs:
        assert isinstance(ours, JpegImagePlugin.JpegImageFile) and isinstance(theirs, JpegImagePlugin.JpegImageFile)
        assert ours.quantization == theirs.quantization
        assert JpegImagePlugin.get_sampling(ours) == sampling
        assert np.abs(np.array(ours, int) - np.array(theirs)).mean() < 1


@pytest.mark.parametrize(
    ("pipeline", "source", "output", "remedy"),
    [
        ("convert f32", "rgb.png", "out.png", "convert u16"),
        ("convert u16", "rgb.png", "out.jpg", "convert u8"),
        ("convert f32", "rgb.png", "out.pgm", "gray | convert u16"),
        ("", "gray.png", "out.ppm", "rgb"),
        ("", "rgba.png", "out.jpg", "flatten"),
        ("", "rgba.png", "out.pgm", "flatten | gray"),
        ("channel 0 1", "rgb.png", "out.png", "channel 0"),
        ("channel 0 1 2 0", "rgb.png", "out.png", "channel 0 1 2"),
        ("channel 3 0 1 2", "rgba.png", "out.png", "channel 1 2 3 0"),
        ("channel 3 0", "rgba.png", "out.png", "channel 1 0"),
    ],
)
def test_what_a_format_cannot_hold_names_a_stage_that_works(pipeline, source, output, remedy):
    Image.fromarray(np.dstack([RGB, RGB[::-1, :, 0]])).save("rgba.png")
    fail(1, f"end the pipeline with '{remedy}'", "run", pipeline, source, "-o", output)
    succeed("run", f"{pipeline}\n{remedy}", source, "-o", output)


def test_floats_from_a_transform_are_pointed_to_cast_and_spectrum():
    fail(1, "cast keeps values, as is right after ifft", "run", "fft | ifft", "rgb.png", "-o", "out.png")
    fail(1, "to see an fft, use spectrum", "run", "fft", "gray.png", "-o", "out.jpg")
    assert "ifft" not in fail(1, "'convert u8'", "run", "convert u16", "rgb.png", "-o", "out.jpg").stderr


def test_a_side_too_long_for_jpeg():
    Image.new("L", (65501, 1)).save("wide.png")
    fail(1, "out.jpg: JPEG holds at most 65500", "run", "", "wide.png", "-o", "out.jpg")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("source", "samples"), [("in.jpg", RGB), ("in.png", RGB), ("in.png", GRAY)])
def test_orientation_is_applied_once(source, samples, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    Image.fromarray(np.concatenate([samples] * 5)).save(source, exif=exif.tobytes(), dpi=(100, 200))
    succeed("run", "", source, "-o", "out.png")
    succeed("run", "", source, "-o", "out.jpg")
    with Image.open(source) as image, Image.open("out.jpg") as written:
        expected = ImageOps.exif_transpose(image)
        assert_pixels("out.png", np.array(expected))
        assert written.size == expected.size and ORIENTATION not in written.getexif()
        assert written.info["dpi"] == ((200, 100) if orientation > 4 else (100, 200))


@pytest.mark.parametrize(("source", "output"), TWO_FORMATS)
def test_resolution_and_profile_are_carried(source, output):
    Image.fromarray(RGB).save(source, dpi=(300, 300), icc_profile=SRGB)
    succeed("run", "invert", source, "-o", output)
    assert info_of(output)["dpi"] == pytest.approx((300, 300), abs=0.001)
    assert info_of(output)["icc_profile"] == SRGB
    succeed("run", "gray", source, "-o", output)
    assert info_of(output)["dpi"] == pytest.approx((300, 300), abs=0.001)
    assert "icc_profile" not in info_of(output)


def test_a_gray_profile_goes_when_the_image_becomes_colour():
    profile = SRGB[:16] + b"GRAY" + SRGB[20:]
    Image.fromarray(GRAY).save("in.jpg", icc_profile=profile)
    succeed("run", "", "in.jpg", "-o", "same.jpg")
    succeed("run", "rgb", "in.jpg", "-o", "colour.jpg")
    assert info_of("same.jpg")["icc_profile"] == profile
    assert "icc_profile" not in info_of("colour.jpg")


@pytest.mark.parametrize("output", ["out.png", "out.jpg"])
def test_no_resolution_is_made_up(output):
    Image.fromarray(RGB).save("in.jpg")
    succeed("run", "", "in.jpg", "-o", output)
    assert "dpi" not in info_of(output) and "aspect" not in info_of(output)


def test_a_resolution_in_centimetres_stays_exact():
    Image.fromarray(RGB).save("in.png", dpi=(118 * 2.54, 118 * 2.54))
    succeed("run", "", "in.png", "-o", "out.jpg")
    assert (info_of("out.jpg")["jfif_unit"], info_of("out.jpg")["jfif_density"]) == (2, (118, 118))


def test_cmyk_becomes_rgb():
    inks = np.dstack([RGB, RGB[::-1, :, 0]])
    Image.frombytes("CMYK", (40, 30), inks.tobytes()).save("in.jpg", icc_profile=SRGB)
    succeed("run", "", "in.jpg", "-o", "out.png")
    stored = pixels("in.jpg") / 255
    assert_pixels("out.png", np.round(255 * (1 - stored[..., :3]) * (1 - stored[..., 3:])))
    assert "icc_profile" not in info_of("out.png")


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_cut_in_half(progressive):
    Image.fromarray(RGB).save("in.jpg", progressive=progressive, quality=95)
    data = Path("in.jpg").read_bytes()
    Path("in.jpg").write_bytes(data[: len(data) // 2])
    fail(1, "in.jpg: the file is truncated", "run", "", "in.jpg", "-o", "out.png")


def test_a_png_whose_chunks_are_sound_but_whose_pixels_are_not():
    chunks = png_reference.read_chunks(Path("gray.png"))
    rows = zlib.decompress(chunks[b"IDAT"])
    stored = zlib.compress(rows, 0)
    wrong_sum = stored[:-5] + bytes([stored[-5] ^ 1]) + stored[-4:]
    for data in (wrong_sum, zlib.compress(rows[:-25]), zlib.compress(b"\7" + rows[1:])):
        png_reference.write_chunks(Path("in.png"), {**chunks, b"IDAT": data})
        fail(1, "in.png: corrupt PNG", "run", "", "in.png", "-o", "out.png")


def test_a_header_that_claims_too_much_from_a_file_and_from_a_pipe():
    chunks = png_reference.read_chunks(Path("gray.png"))
    header = struct.pack(">II", 80000, 80000) + chunks[b"IHDR"][8:]
    png_reference.write_chunks(Path("in.png"), {**chunks, b"IHDR": header})
    fail(1, "too short for the 80000x80000 pixels", "run", "", "in.png", "-o", "out.png")
    fail(
        1,
        "standard input: the file is truncated or",
        "run",
        "",
        "-",
        "-o",
        "out.png",
        input=Path("in.png").read_bytes(),
    )


@pytest.mark.parametrize(
    "options", [{"format": "PNG", "optimize": True}, {"format": "JPEG", "optimize": True, "progressive": True}]
)
def test_the_most_compressible_files_are_not_taken_for_truncated(options):
    file = io.BytesIO()
    Image.new("L", (4000, 4000)).save(file, **options)
    assert json_lines(succeed("info", "-", "--json", input=file.getvalue()))[0]["width"] == 4000
