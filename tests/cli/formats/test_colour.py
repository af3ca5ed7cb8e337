"""Tagged colour keeps its meaning: by its tags where they can be written, and otherwise as sRGB."""

import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import GRAY, RGB, assert_pixels, fail, json_lines, pixels, succeed
from icc_builder import (
    ADOBE,
    D50,
    P3,
    PROPHOTO,
    SRGB,
    SRGB_CURVE,
    assert_near,
    by_little_cms,
    colour_chunks,
    formula,
    from_light,
    gray_profile,
    lookup_profile,
    profile_of,
    rgb_profile,
    table,
    to_light,
    write_png,
)
from PIL import Image

DISPLAY_P3 = rgb_profile(P3, name="Display P3")
ADOBE_RGB = rgb_profile(ADOBE, formula(0, 2.2))
GRAY_18 = gray_profile(formula(0, 1.8))
PROFILES = {
    "p3": DISPLAY_P3,
    "adobe": ADOBE_RGB,
    "prophoto": rgb_profile(PROPHOTO, b"curv" + struct.pack(">4xIH", 1, 461)),
    "table": rgb_profile(P3, table(np.linspace(0, 1, 300) ** 1.5)),
    "raised black": rgb_profile(P3, formula(2, 2.2, 0.98, 0, 0.03)),
    "lookup": lookup_profile(ADOBE, 1.8),
}
LINEAR, USUAL_GAMMA = struct.pack(">I", 100000), struct.pack(">I", 45455)
SRGB_XY = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
ADOBE_XY = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
P3_CICP, PQ_CICP = bytes([12, 13, 0, 1]), bytes([9, 16, 0, 1])
# Chunks, and a profile that says the same.
CHUNKS = {
    "gamma": ({"gAMA": LINEAR}, rgb_profile(SRGB, formula(0, 1))),
    "chromaticities": ({"gAMA": USUAL_GAMMA, "cHRM": ADOBE_XY}, ADOBE_RGB),
    "chromaticities alone": ({"cHRM": ADOBE_XY}, rgb_profile(ADOBE)),
    "cicp": ({"cICP": P3_CICP}, DISPLAY_P3),
    "cicp first": ({"cICP": P3_CICP, "iCCP": ADOBE_RGB, "gAMA": LINEAR}, DISPLAY_P3),
    "profile second": ({"iCCP": ADOBE_RGB, "gAMA": LINEAR}, ADOBE_RGB),
}
SWOP = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc")


@pytest.fixture(autouse=True)
def with_little_cms(need_format):
    need_format("icc")


@pytest.fixture
def swop():
    return SWOP.read_bytes() if SWOP.exists() else give_up("icc", f"there is no {SWOP} (libgs-common)")


def run(output, *options, stages="", source="in.png"):
    succeed("run", stages, source, "-o", output, *options)
    return output


def shown(path):
    icc = profile_of(path)
    return by_little_cms(pixels(path), icc) if icc else pixels(path)


def gray_in_srgb(gray, gamma):
    return from_light((gray / 255) ** gamma) * 255


def test_stripping_display_p3_keeps_the_colour():
    write_png("in.png", np.full((2, 2, 3), (200, 80, 60), np.uint8), iCCP=DISPLAY_P3)
    assert pixels(run("out.png", "--strip"))[0, 0].tolist() == [216, 69, 50]


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_that_goes_is_applied(name):
    write_png("in.png", RGB, iCCP=PROFILES[name])
    for output, *options in (["a.png", "--srgb"], ["b.png", "--strip"], ["c.ppm"]):
        assert_near(pixels(run(output, *options)), by_little_cms(RGB, PROFILES[name]))
        assert not profile_of(output)
    assert_pixels(run("kept.png"), RGB)
    assert profile_of("kept.png") == PROFILES[name]
    assert_pixels(run("raw.ppm", "--raw"), RGB)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_type_converts_and_keeps_its_alpha(tifffile, dtype, channels):
    white, colours = {"u1": 255, "u2": 65535, "f4": 1}[dtype], 1 if channels < 3 else 3
    samples = (np.random.default_rng(3).uniform(0.3, 0.7, (3, 300, channels)) * white).astype(dtype)
    icc = GRAY_18 if colours == 1 else rgb_profile(P3, formula(0, 1.8))
    tifffile.imwrite(
        "in.tif",
        samples.squeeze(),
        photometric="minisblack" if colours == 1 else "rgb",
        extrasamples=["unassalpha"] * (channels - colours),
        extratags=[(34675, 7, len(icc), icc, True)],
    )
    found = np.atleast_3d(tifffile.imread(run("out.tif", "--srgb", source="in.tif")))
    light = (samples[..., :colours] / white) ** 1.8
    expected = from_light(light if colours == 1 else light @ np.array(P3) @ np.linalg.inv(SRGB)) * white
    assert_near(found[..., :colours], expected, 1 if dtype == "u1" else white / 2000)
    np.testing.assert_array_equal(found[..., colours:], samples[..., colours:])


def test_colours_are_converted_before_the_stages():
    write_png("in.png", RGB, iCCP=DISPLAY_P3)
    assert_near(pixels(run("out.png", "--srgb", stages="invert")), 255 - by_little_cms(RGB, DISPLAY_P3))


def test_a_batch_gives_each_file_its_own_profile():
    profiles = [rgb_profile(P3, formula(0, 1.5 + i % 12 / 10)) for i in range(30)]
    Path("in").mkdir()
    for i, icc in enumerate(profiles):
        write_png(f"in/{i}.png", RGB, iCCP=icc)
    run("out/", "--strip", source="in")
    for i, icc in enumerate(profiles):
        assert_near(pixels(f"out/{i}.png"), by_little_cms(RGB, icc))


@pytest.mark.parametrize(
    "chunks",
    [
        {"iCCP": rgb_profile(SRGB)},
        {"iCCP": rgb_profile(SRGB, table(to_light(np.linspace(0, 1, 1024))))},
        {"sRGB": b"\0", "gAMA": LINEAR},
        {"gAMA": USUAL_GAMMA},
        {"gAMA": USUAL_GAMMA, "cHRM": SRGB_XY},
        {"cICP": bytes([1, 13, 0, 1])},
        {"cHRM": bytes(32), "gAMA": struct.pack(">I", 1)},
        {"iCCP": DISPLAY_P3[:200]},
        {"iCCP": GRAY_18},
    ],
    ids=["profile", "table", "chunk", "gamma", "chromaticities", "cicp", "nonsense", "damaged", "unsuited"],
)
def test_srgb_and_tags_that_say_nothing_change_no_pixel(chunks):
    write_png("in.png", RGB, **chunks)
    assert_pixels(run("out.png", "--srgb"), RGB)
    assert_pixels(run("out.ppm"), RGB)
    assert "iCCP" in chunks or not profile_of(run("out.jpg"))


@pytest.mark.parametrize("name", CHUNKS)
def test_png_chunks_are_kept_converted_or_become_a_profile(name, with_tiff):
    chunks, icc = CHUNKS[name]
    write_png("in.png", RGB, **chunks)
    assert_pixels(run("out.png"), RGB)
    assert colour_chunks("out.png") == chunks
    assert_near(pixels(run("bare.png", "--strip")), by_little_cms(RGB, icc))
    assert not colour_chunks("bare.png")
    assert_pixels(run("out.tif"), RGB)
    assert_near(shown("out.tif"), by_little_cms(RGB, icc))
    assert profile_of("out.tif") == profile_of(run("out.jpg"))


def test_a_profile_that_is_made_has_no_time_in_it():
    write_png("in.png", RGB, gAMA=LINEAR)
    assert struct.unpack_from(">6H", profile_of(run("out.jpg")), 24) == (2000, 1, 1, 0, 0, 0)


def test_gray_with_only_gamma_is_converted_only_on_request():
    flat = np.full((8, 8), 55, np.uint8)
    write_png("in.png", flat, gAMA=LINEAR)
    assert_pixels(run("out.pgm"), flat)
    assert_pixels(run("out.png", "--strip"), flat)
    assert_near(pixels(run("srgb.png", "--srgb")), flat + 72.5, 0.5)
    assert_near(shown(run("out.jpg")), np.full((8, 8, 3), 127.5), 0.5)
    write_png("in.png", GRAY, iCCP=GRAY_18)
    assert_near(pixels(run("out.pgm")), gray_in_srgb(GRAY, 1.8), 0.6)


@pytest.mark.parametrize("icc", [rgb_profile(PROPHOTO, formula(0, 1.8)), PROFILES["lookup"]], ids=["matrix", "lookup"])
def test_gray_from_colour_keeps_the_tone_curve(icc):
    write_png("in.png", np.dstack([GRAY] * 3), iCCP=icc)
    assert_pixels(run("out.png", stages="gray"), GRAY)
    assert_near(shown("out.png"), by_little_cms(pixels("in.png"), icc, resample=False))


@pytest.mark.parametrize(("stages", "output"), [("rgb", "out.png"), ("", "out.webp")])
def test_colour_from_gray_keeps_the_tone_curve(need_format, stages, output):
    need_format(output[4:])
    write_png("in.png", GRAY, iCCP=GRAY_18)
    assert_pixels(run(output, stages=stages), np.dstack([GRAY] * 3))
    assert_near(shown(output), np.dstack([gray_in_srgb(GRAY, 1.8)] * 3))


def test_the_curve_of_srgb_needs_no_profile_of_the_other_kind():
    write_png("in.png", RGB, iCCP=DISPLAY_P3)
    assert not colour_chunks(run("out.png", stages="gray"))
    write_png("in.png", GRAY, iCCP=gray_profile(SRGB_CURVE))
    assert not colour_chunks(run("out.png", stages="rgb"))


def test_tags_go_when_the_channels_leave_their_space():
    write_png("in.png", RGB, iCCP=DISPLAY_P3, cICP=P3_CICP)
    assert colour_chunks(run("out.png", stages="linear | srgb | convert u8")) == colour_chunks("in.png")
    for stages in ("linear | convert u16", "channel 2 1 0"):
        assert not colour_chunks(run("out.png", stages=stages))


@pytest.mark.parametrize(
    ("cicp", "cause"),
    [
        (PQ_CICP, "HDR (PQ)"),
        (b"\x09\x12\0\1", "HDR (HLG)"),
        (b"\1\x0d\0\0", "narrow range"),
        (b"\1\x09\0\1", "unusual"),
    ],
)
def test_what_cannot_be_converted_is_kept_in_png_and_otherwise_refused(cicp, cause):
    write_png("in.png", RGB, cICP=cicp)
    assert colour_chunks(run("out.png")) == {"cICP": cicp}
    for words in (["a.jpg"], ["a.ppm"], ["a.png", "--strip"], ["a.png", "--srgb"]):
        assert "--raw" in fail(1, cause, "run", "", "in.png", "-o", *words).stderr
    assert_pixels(run("raw.bmp", "--raw"), RGB)


def test_a_profile_of_hdr_is_kept_but_not_applied():
    icc = rgb_profile(P3, cicp=b"cicp\0\0\0\0" + PQ_CICP)
    write_png("in.png", RGB, iCCP=icc)
    assert profile_of(run("out.jpg")) == icc
    assert colour_chunks(run("out.png", stages="gray")) == {"cICP": PQ_CICP}
    fail(1, "HDR (PQ)", "run", "", "in.png", "-o", "a.png", "--strip")


def test_indices_keep_their_numbers_and_their_palette_is_converted():
    indexed = Image.fromarray(RGB).quantize(50)
    indexed.save("in.png", icc_profile=DISPLAY_P3)
    assert profile_of(run("kept.png", "--raw")) == DISPLAY_P3
    assert_pixels(run("out.png", "--raw", "--srgb"), np.array(indexed))
    with Image.open("out.png") as image:
        assert_near(np.array(image.convert("RGB")), by_little_cms(indexed.convert("RGB"), DISPLAY_P3), 1)


def test_a_palette_of_grays_goes_by_its_rgb_profile():
    indexed = Image.fromarray(GRAY).convert("P")
    indexed.save("in.png", icc_profile=PROFILES["prophoto"])
    expected = by_little_cms(indexed.convert("RGB"), PROFILES["prophoto"])
    assert_near(pixels(run("out.ppm", stages="rgb")), expected)
    assert_near(shown(run("out.png")), expected)
    assert not profile_of(run("indices.jpg", "--raw"))


def test_measurements_are_not_converted_when_their_profile_goes(tifffile):
    place = [(33550, "d", 3, (1, 1, 0), True), (33922, "d", 6, (0, 0, 0, 5, 5, 0), True)]
    tifffile.imwrite("in.tif", GRAY, extratags=[*place, (34675, 7, len(GRAY_18), GRAY_18, True)])
    assert_pixels(run("out.pgm", source="in.tif"), GRAY)
    assert_near(pixels(run("out.pgm", "--srgb", source="in.tif")), gray_in_srgb(GRAY, 1.8), 0.6)


def test_exif_says_srgb_after_converting():
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF}
    Image.fromarray(RGB).save("in.jpg", icc_profile=ADOBE_RGB, exif=exif)
    with Image.open(run("out.jpg", "--srgb", source="in.jpg")) as image:
        assert image.getexif().get_ifd(0x8769)[0xA001] == 1


@pytest.mark.parametrize("extension", ["jpg", "tif"])
def test_inks_go_by_their_profile_or_else_by_the_formula(need_format, swop, extension):
    need_format(extension)
    inks = np.random.default_rng(4).integers(0, 256, (16, 300, 4), dtype=np.uint8)
    inks[:8, :8] = (255, 0, 0, 0)
    for icc in (swop, None, swop[:1000]):
        Image.frombytes("CMYK", (300, 16), inks.tobytes()).save(f"in.{extension}", icc_profile=icc)
        found = pixels(run("out.png", source=f"in.{extension}"))
        with Image.open(f"in.{extension}") as image:
            paper = 255.0 - np.array(image)
            assert_near(found, by_little_cms(image, swop) if icc is swop else paper[..., :3] * paper[..., 3:] / 255)
        assert_near(found[0, 0], (0, 176, 240) if icc is swop else (0, 255, 255), 3)
        assert not colour_chunks("out.png")


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_inks_of_every_type_keep_their_alpha(tifffile, swop, dtype, white):
    inks = np.random.default_rng(4).integers(0, 256, (2, 300, 5), dtype=np.uint8)
    stored = (inks * (white / 255)).astype(dtype)
    tag = (34675, 7, len(swop), swop, True)
    tifffile.imwrite(
        "in.tif", stored, photometric="separated", planarconfig="contig", extrasamples=["unassalpha"], extratags=[tag]
    )
    found = tifffile.imread(run("out.tif", source="in.tif"))
    expected = by_little_cms(Image.frombytes("CMYK", (300, 2), inks[..., :4].tobytes()), swop, dtype != "f4")
    assert_near(found[..., :3].clip(0, white) * (255 / white), expected)
    np.testing.assert_array_equal(found[..., 3], stored[..., 4])


def test_lab_is_relative_to_the_white_point_of_its_file(tifffile):
    srgb_to_d65 = np.array([[0.4124, 0.2126, 0.0193], [0.3576, 0.7152, 0.1192], [0.1805, 0.0722, 0.9505]])
    colours = np.array([[[255, 255, 255], [200, 80, 60], [60, 110, 200]]])
    x, y, z = np.cbrt(to_light(colours[0] / 255) @ srgb_to_d65 / srgb_to_d65.sum(0)).T
    # ITU-T T.42's default ranges.
    lab = np.dstack([(116 * y - 16) / 100, 500 * (x - y) / 170, 200 * (y - z) / 200]) * 65535 + (0, 32768, 24576)
    white_point = (318, 5, 2, (3127, 10000, 3290, 10000), True)
    tifffile.imwrite("in.tif", np.rint(lab).astype("u2"), photometric="itulab", extratags=[white_point])
    assert_near(tifffile.imread(run("out.tif", source="in.tif")) / 257, colours, 0.2)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
def test_lab_becomes_srgb(tifffile, dtype, photometric):
    white, step = (255, 1) if dtype == "u1" else (65535, 256)
    colours = np.array([[200, 80, 60], [60, 110, 200], [90, 160, 70]])
    x, y, z = np.cbrt(to_light(colours / 255) @ np.array(SRGB) / D50).T
    lab = np.array([[[100, 0, 0], [50, 0, 0], *np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])]])
    lightness = lab[..., :1] / 100 * (white if photometric == "cielab" else 255 * step)
    stored = np.dstack([lightness, (lab[..., 1:] + (128 if photometric == "icclab" else 0)) * step])
    tifffile.imwrite("in.tif", np.rint(stored).astype(int).astype(dtype), photometric=photometric)
    found = tifffile.imread(run("out.tif", source="in.tif")) * (255 / white)
    assert_near(found[0, :2], [[255] * 3, [119] * 3], 0.2)
    assert_near(found[0, 2:], colours, 2 if dtype == "u1" else 0.1)


@pytest.mark.parametrize(
    ("chunks", "name"),
    [
        ({}, None),
        ({"iCCP": DISPLAY_P3}, "Display P3"),
        ({"iCCP": rgb_profile(P3, name="Écran\x1b 色")}, "Écran? 色"),
        ({"iCCP": rgb_profile(P3, name="色" * 200)}, "色" * 42),
        ({"sRGB": b"\0"}, "sRGB"),
        ({"cICP": P3_CICP}, "Display P3"),
        ({"cICP": PQ_CICP}, "HDR (PQ)"),
        ({"gAMA": LINEAR}, "Calibrated RGB, gamma 1"),
    ],
)
def test_info_names_the_colour_space(chunks, name):
    write_png("in.png", RGB, **chunks)
    assert json_lines(succeed("info", "--json", "in.png"))[0]["colour_space"] == name
