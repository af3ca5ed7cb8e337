"""HEIC and AVIF, as libheif's and libavif's encoders write them."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import RGB, assert_pixels, call, fail, json_lines, pixels, succeed
from icc_builder import P3, assert_near, by_little_cms, colour_chunks, profile_of, rgb_profile, write_png
from PIL import Image

NOISE = np.random.default_rng(5).integers(0, 65536, (64, 80, 4), dtype=np.uint16)
BYTES = (NOISE >> 8).astype(np.uint8)
DISPLAY_P3 = rgb_profile(P3)


def program(need_format, requirement, name, *always):
    need_format(requirement)
    if not shutil.which(name):
        give_up(requirement, f"{name} is not installed")
    return lambda *words: subprocess.run([name, *always, *words], check=True, capture_output=True)


@pytest.fixture
def heif_enc(need_format):
    """Writes in.heic, losing no more than a level."""
    return program(need_format, "heic", "heif-enc", "-L", "-p", "chroma=444", "-p", "preset=ultrafast", "-o", "in.heic")


@pytest.fixture
def avifenc(need_format):
    """Writes in.avif, losing no more than its matrix and range do."""
    return program(need_format, "avif", "avifenc", "--speed", "9", "--min", "0", "--max", "0", "-o", "in.avif")


def run(source, output="out.png", *options):
    succeed("run", "", source, "-o", output, *options)
    return output


def info(path):
    return json_lines(succeed("info", "--json", path))[0]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_heic_gives_the_pixels_that_went_in(heif_enc, channels):
    samples = BYTES[..., :channels].squeeze()
    write_png("in.png", samples)
    heif_enc("in.png", *["--matrix_coefficients=0"] * (channels > 2))
    assert_near(pixels(run("in.heic")), samples, int(channels > 2))
    assert info("in.heic")["format"] == "heic"


@pytest.mark.parametrize("bits", [10, 12])
def test_deep_heic_fills_16_bits_unless_it_is_raw(heif_enc, tifffile, bits):
    write_png("in.png", NOISE[..., :3])
    heif_enc("in.png", "--matrix_coefficients=0", "-b", str(bits))
    stored = tifffile.imread(run("in.heic", "raw.tif", "--raw"))
    assert_near(stored, NOISE[..., :3] >> 16 - bits)
    assert_near(tifffile.imread(run("in.heic", "out.tif")), stored * (65535 / (2**bits - 1)), 0.5)
    assert info("in.heic")["stored_type"] == f"u{bits}"


def test_subsampled_heic_is_as_libheif_shows_it(need_format):
    program(need_format, "heic", "heif-enc")("rgb.png", "-p", "preset=ultrafast", "-o", "in.heic")
    program(need_format, "heic", "heif-convert")("in.heic", "shown.png")
    assert_near(pixels(run("in.heic")), pixels("shown.png"))


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("extent", ["full", "limited"])
@pytest.mark.parametrize("channels", [1, 2, 4])
def test_avif_of_any_depth_and_range(avifenc, tifffile, bits, extent, channels):
    samples = BYTES[:16, :24, :channels].squeeze()
    write_png("in.png", samples)
    avifenc("in.png", "--depth", str(bits), "--range", extent, "--yuv", "400" if channels < 3 else "444")
    found = tifffile.imread(run("in.avif", "out.tif"))
    assert found.dtype == (np.uint8 if bits == 8 else np.uint16)
    assert_near(found / (1 if bits == 8 else 257), samples, 1 if channels < 3 else 3)


def test_premultiplied_alpha_is_divided_out(avifenc):
    samples = BYTES | np.array([0, 0, 0, 128], np.uint8)
    write_png("in.png", samples)
    avifenc("in.png", "--cicp", "1/13/0", "--premultiply")
    assert_near(pixels(run("in.avif")), samples)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--irot", "1"], np.rot90(RGB)),
        (["--irot", "2"], np.rot90(RGB, 2)),
        (["--imir", "1"], RGB[:, ::-1]),
        (["--irot", "3", "--imir", "0"], np.rot90(RGB, 3)[::-1]),
        (["--crop", "4,2,20,10"], RGB[2:12, 4:24]),
    ],
)
def test_the_container_turns_and_crops(avifenc, words, expected):
    avifenc("rgb.png", "--lossless", *words)
    assert_pixels(run("in.avif"), expected)


def test_metadata_is_read_and_its_orientation_is_not_applied_again(avifenc, need_format):
    need_format("xml")
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "A. Photographer"})
    Path("exif").write_bytes(exif.tobytes())
    Path("xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><rdf:Alt>'
        '<rdf:li xml:lang="x-default">Some rights</rdf:li></rdf:Alt></dc:rights></rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    )
    avifenc("rgb.png", "--lossless", "--irot", "3", "--exif", "exif", "--xmp", "xmp")
    assert_pixels(run("in.avif"), np.rot90(RGB, 3))
    with Image.open(run("in.avif", "out.jpg")) as image:
        assert image.getexif()[0x013B] == "A. Photographer" and image.getexif().get(0x0112, 1) == 1
    assert b"Some rights" in Path("out.jpg").read_bytes()


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_tiles_are_one_page(avifenc, channels):
    samples = np.hstack([BYTES, BYTES[::-1]])[..., :channels].squeeze()
    write_png("in.png", samples)
    avifenc("in.png", "--grid", "2x1", *(["--yuv", "400"] if channels == 1 else ["--lossless"]))
    assert_pixels(run("in.avif"), samples)


@pytest.mark.parametrize(
    ("channels", "words", "turns"),
    [(4, ["--irot", "1"], 1), (4, ["--irot", "2"], 2), (1, ["--yuv", "400", "--range", "limited", "--grid", "2x1"], 0)],
)
def test_what_some_versions_of_libheif_misread_is_right_or_refused(avifenc, channels, words, turns):
    samples = np.hstack([BYTES, BYTES[::-1]])[..., :channels].squeeze()
    write_png("in.png", samples)
    avifenc("in.png", *words)
    done = call("run", "", "in.avif", "-o", "out.png")
    if done.returncode:
        assert "libheif cannot" in done.stderr
    else:
        assert_near(pixels("out.png"), np.rot90(samples, turns), 2)


def test_images_are_pages_and_thumbnails_are_not(heif_enc, need_format):
    write_png("a.png", BYTES[..., :3])
    write_png("b.png", BYTES[..., 1:])
    heif_enc("a.png", "b.png", "--matrix_coefficients=0", "--thumb", "16")
    assert info("in.heic")["pages"] == 2
    run("in.heic", "{page}.png")
    assert_near(pixels("0.png"), BYTES[..., :3])
    assert_near(pixels("1.png"), BYTES[..., 1:])
    listing = program(need_format, "heic", "heif-info")("in.heic").stdout
    first, second = (b"pitm" + int(item).to_bytes(6, "big") for item in re.findall(rb"image: .*id=(\d+)", listing))
    Path("in.heic").write_bytes(Path("in.heic").read_bytes().replace(first, second))
    assert_pixels(run("in.heic", "out.png", "--pages", "0"), pixels("1.png"))


def test_an_animation_is_not_taken_for_its_still_picture(avifenc):
    write_png("other.png", RGB[::-1])
    avifenc("rgb.png", "other.png", "--lossless")
    fail(1, "give --pages 0", "run", "", "in.avif", "-o", "out.png")
    assert_near(pixels(run("in.avif", "out.png", "--pages", "0"))[..., :3], RGB, 0)


@pytest.mark.parametrize("tag", [["--icc", "p3.icc"], ["--cicp", "12/13/0"]])
def test_colour_is_kept_or_converted(avifenc, need_format, tag):
    need_format("icc")
    Path("p3.icc").write_bytes(DISPLAY_P3)
    avifenc("rgb.png", "--lossless", *tag)
    expected = by_little_cms(RGB, DISPLAY_P3)
    assert_pixels(run("in.avif"), RGB)
    for output in ("out.png", run("in.avif", "out.jpg")):
        assert_near(by_little_cms(RGB, profile_of(output)), expected)
    assert_near(pixels(run("in.avif", "out.ppm")), expected)


def test_hdr_goes_to_png_only(avifenc):
    avifenc("rgb.png", "--cicp", "9/16/9", "--depth", "10", "--range", "limited")
    assert colour_chunks(run("in.avif")) == {"cICP": bytes([9, 16, 0, 1])}
    fail(1, "HDR (PQ)", "run", "convert u8", "in.avif", "-o", "out.jpg")


def test_the_coding_names_the_format_whatever_the_brand(avifenc):
    avifenc("rgb.png", "--lossless")
    Path("in.heif").write_bytes(Path("in.avif").read_bytes().replace(b"ftypavif", b"ftypmif1"))
    assert info("in.heif")["format"] == "avif"
    assert_pixels(run("in.heif"), RGB)
    succeed("run", "", "-", "-o", "piped.png", input=Path("in.heif").read_bytes())
    assert_pixels("piped.png", RGB)


def test_what_cannot_be_read_is_refused(avifenc):
    avifenc("rgb.png", "--cicp", "1/13/6", "--crop", "0,0,2,2")
    whole = Path("in.avif").read_bytes()
    fail(1, "--max-pixels", "run", "", "in.avif", "-o", "out.png", "--max-pixels", "100")
    for damaged, message in (
        (whole[:100], "truncated or corrupt"),
        (whole[:-100], "truncated or corrupt"),
        (whole.replace(b"nclx\0\1\0\x0d\0\6", b"nclx\0\1\0\x0d\0\x0e"), "matrix coefficients 14"),
    ):
        Path("in.avif").write_bytes(damaged)
        fail(1, message, "run", "", "in.avif", "-o", "out.png")
