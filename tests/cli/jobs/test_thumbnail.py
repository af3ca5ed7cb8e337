"""The thumbnail stage on files: reduced decoding of JPEG, and whatever else a folder holds."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import assert_pixels, call, fail, names_in, pixels, succeed
from icc_builder import P3, assert_near, by_little_cms, rgb_profile, write_png
from PIL import Image, ImageOps


def scene(width, height):
    """Steep waves, in which a shift by a fraction of a pixel shows, and a little noise."""
    y, x = np.mgrid[:height, :width]
    waves = np.dstack([np.sin(x / 9) + np.sin(y / 11), 2 * np.sin(x / 13 + y / 17), 2 * np.cos(y / 8 - x / 40)])
    return Image.fromarray((128 + 40 * waves + np.random.default_rng(1).normal(0, 4, waves.shape)).astype(np.uint8))


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def fitted(image, box):
    """By Pillow, from the full picture."""
    scale = box / max(image.size)
    return np.array(image.resize([int(side * scale + 0.5) for side in image.size], Image.LANCZOS))


def decibels(found, expected):
    assert found.shape == expected.shape
    return 10 * np.log10(255**2 / max(np.mean((found.astype(float) - expected) ** 2), 1e-9))


def thumbnail(size, source, output="out.png", *options):
    succeed("run", f"thumbnail {size}", source, "-o", output, *options)
    return pixels(output)


def reduction(pipeline, *options):
    return json.loads(succeed("explain", pipeline, "in.jpg", "--json", *options).stdout).get("reduction", 1)


def test_twice_the_size_of_the_result_remains():
    scene(800, 400).save("in.jpg")
    for box, factor in {900: 1, 201: 1, 200: 2, 101: 2, 100: 4, 51: 4, 50: 8, 1: 8, "800x50": 4}.items():
        assert reduction(f"thumbnail {box}") == factor
    assert reduction("thumbnail $side", "--set", "side=100") == 4
    assert reduction("flip x | thumbnail 50") == reduction("fit 50") == 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("box", "factor"), [(190, 2), (97, 4), (50, 8)])
def test_sides_that_the_reduction_does_not_divide_shift_nothing(orientation, box, factor):
    scene(801, 609).save("in.jpg", quality=95, exif=turned(orientation))
    assert reduction(f"thumbnail {box}") == factor
    with Image.open("in.jpg") as image:
        assert decibels(thumbnail(box, "in.jpg"), fitted(ImageOps.exif_transpose(image), box)) > 41


@pytest.mark.parametrize("name", ["rocket.jpg", "hubble_deep_field.jpg"])
def test_a_photograph_is_within_40_db_of_fit(corpus, need_format, name):
    need_format("icc")
    for box in (160, 75, 40):
        succeed("run", f"fit {box}", corpus / "photos" / name, "-o", "fit.png", "--srgb")
        assert decibels(thumbnail(box, corpus / "photos" / name), pixels("fit.png")) > 40


def test_files_that_reduce_to_one_size_each_keep_their_own_extent():
    Path("in").mkdir()
    for width in (801, 808):
        scene(width, 609).save(f"in/{width}.jpg")
    succeed("run", "thumbnail 50", "in", "-o", "out/{name}.png", "--threads", "1")
    for width in (801, 808):
        assert_pixels(f"out/{width}.png", thumbnail(50, f"in/{width}.jpg", f"{width}.png"))


def test_a_reduced_file_may_come_from_a_pipe_or_be_cropped():
    scene(801, 609).save("in.jpg", progressive=True)
    expected = thumbnail(50, "in.jpg")
    succeed("run", "thumbnail 50", "-", "-o", "pipe.png", input=Path("in.jpg").read_bytes())
    assert_pixels("pipe.png", expected)
    assert np.array_equal(thumbnail("50 | crop 7 5 20 9", "in.jpg"), expected[5:14, 7:27])


@pytest.mark.parametrize("device", ["opencl", "cuda"])
def test_devices_agree(device):
    if call("explain", "", "rgb.png", "--device", device).returncode:
        give_up(device, f"there is no {device} device")
    scene(801, 609).save("in.jpg", exif=turned(6))
    assert np.array_equal(thumbnail(50, "in.jpg", "a.png", "--device", device), thumbnail(50, "in.jpg", "b.png"))


def test_the_resolution_follows_the_full_picture():
    scene(801, 609).save("in.jpg", dpi=(3204, 1218), exif=turned(8))
    assert thumbnail(50, "in.jpg").shape == (50, 38, 3)
    with Image.open("out.png") as image:
        assert image.info["dpi"] == pytest.approx((76, 200), abs=0.05)


def test_a_world_file_is_rewritten_as_by_fit():
    for stage in ("fit", "thumbnail"):
        scene(801, 609).save(f"{stage}.jpg", exif=turned(3))
        Path(f"{stage}.jgw").write_text("2\n0\n0\n-2\n1001\n4999\n")
        succeed("run", f"{stage} 50", f"{stage}.jpg", "-o", f"{stage}.jpg")
    expected = np.loadtxt("fit.jgw")
    assert abs(expected[0]) == pytest.approx(2 * 801 / 50)
    assert np.loadtxt("thumbnail.jgw") == pytest.approx(expected, rel=1e-12)


def test_a_mixed_folder(need_format):
    need_format("gif")
    need_format("icc")
    Path("in").mkdir()
    picture, p3 = scene(400, 300), rgb_profile(P3)
    indexed, half_clear = picture.quantize(), picture.copy()
    half_clear.putalpha(102)
    picture.save("in/p3.jpg", icc_profile=p3, quality=98, subsampling=0)
    picture.save("in/tagged.png", icc_profile=p3)
    picture.convert("CMYK").save("in/inks.jpg", quality=98)
    picture.convert("L").save("in/gray.jpg", quality=98)
    write_png("in/deep.png", np.array(picture).astype(np.uint16) * 257)
    indexed.save("in/palette.png")
    indexed.save("in/still.gif")
    half_clear.save("in/alpha.png")
    converted = Image.fromarray(by_little_cms(picture, p3))
    expected = {"p3": converted, "tagged": converted, "inks": picture, "gray": picture.convert("L"), "deep": picture}
    expected |= {"palette": indexed.convert("RGB"), "still": indexed.convert("RGB")}
    expected["alpha"] = Image.blend(Image.new("RGB", picture.size, "white"), picture, 0.4)

    succeed("run", "thumbnail 80", "in", "-o", "out/{name}.jpg", "--quality", "100")
    assert len(names_in("out")) == len(expected)
    for name, image in expected.items():
        assert decibels(pixels(f"out/{name}.jpg"), fitted(image, 80)) > 40, name
        with Image.open(f"out/{name}.jpg") as small:
            assert "icc_profile" not in small.info


def test_colours_are_converted_wherever_the_stage_stands(need_format):
    need_format("icc")
    scene(60, 40).save("in.png", icc_profile=rgb_profile(P3))
    succeed("run", "crop 0 0 30 30 | thumbnail 90", "in.png", "-o", "out.png")
    assert_near(pixels("out.png"), by_little_cms(scene(60, 40), rgb_profile(P3))[:30, :30])


def test_alpha_stays_where_it_has_a_place():
    Image.new("LA", (40, 20), (200, 51)).save("in.png")
    assert (thumbnail(10, "in.png", "out.png") == (200, 51)).all()
    assert (thumbnail(10, "in.png", "out.pgm") == 244).all()
    assert (thumbnail("10 background=0", "in.png", "out.bmp") == 40).all()
    assert (thumbnail("10 background=[255 0 100]", "in.png", "out.pnm") == (244, 40, 120)).all()
    fail(2, "not 1 or 3", "run", "thumbnail 10 background=[1 2]", "in.png", "-o", "out.png")
    fail(2, "from 0 to 255", "run", "thumbnail 10 background=[1 2 300]", "in.png", "-o", "out.png")


def test_a_tiff_has_no_place_for_alpha_in_jpeg(with_tiff):
    Image.new("RGBA", (40, 20), (200, 200, 200, 51)).save("in.png")
    assert thumbnail(16, "in.png", "out.tif").shape == (8, 16, 4)
    assert_near(thumbnail(16, "in.png", "out.tif", "--compression", "jpeg"), np.full((8, 16, 3), 244))


def test_white_becomes_255():
    Path("in.pgm").write_bytes(b"P5 8 8 4095\n" + np.full(64, 819, ">u2").tobytes())
    assert (thumbnail(4, "in.pgm", "out.png", "--raw") == 51).all()


def test_what_has_no_look_of_its_own_is_refused(tifffile):
    tifffile.imwrite("signed.tif", np.zeros((9, 9), np.int16))
    fail(2, "'stretch'", "run", "thumbnail 4", "signed.tif", "-o", "out.png")
    succeed("run", "stretch | thumbnail 4", "signed.tif", "-o", "shown.png")
    fail(2, "'channel'", "run", "channel 0 1 | thumbnail 4", "rgb.png", "-o", "out.png")
