"""EXIF, profiles, resolution and GeoTIFF tags: kept while they are true, and corrected or dropped when not."""

import struct
from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, RGB, succeed
from PIL import Image, ImageCms

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MAKE, ORIENTATION, EXIF, GPS, DATE, NOTE, COLOUR_SPACE, WIDTH, HEIGHT = (
    271,
    274,
    34665,
    34853,
    36867,
    37500,
    40961,
    40962,
    40963,
)
SCALE, TIE, MATRIX, KEYS, NODATA = 33550, 33922, 34264, 34735, 42113
THUMBNAIL = b"a thumbnail of the old picture"


def directory(entries, link=0):
    coded = b"".join(struct.pack(">HHI", tag, kind, count) + value for tag, kind, count, value in entries)
    return struct.pack(">H", len(entries)) + coded + struct.pack(">I", link)


def camera_exif(orientation):
    """Big-endian, with each part at a multiple of 100 bytes."""

    def long(value):
        return struct.pack(">I", value)

    main = [(MAKE, 2, 4, b"Cam\0"), (ORIENTATION, 3, 1, long(orientation << 16))]
    exif = [(DATE, 2, 20, long(300)), (NOTE, 7, 9, long(400)), (COLOUR_SPACE, 3, 1, long(1 << 16))]
    parts = [
        b"MM\0*" + long(8) + directory([*main, (EXIF, 4, 1, long(100)), (GPS, 4, 1, long(200))], 500),
        directory([*exif, (WIDTH, 4, 1, long(40)), (HEIGHT, 4, 1, long(30))]),
        directory([(6, 5, 1, long(250))]).ljust(50, b"\0") + long(25) + long(2),
        b"2020:01:02 03:04:05\0",
        b"the maker",
        directory([(513, 4, 1, long(600)), (514, 4, 1, long(len(THUMBNAIL)))]),
        THUMBNAIL,
    ]
    return b"Exif\0\0" + b"".join(part.ljust(100, b"\0") for part in parts)


def save_photo(orientation=1):
    Image.fromarray(RGB).save("in.jpg", exif=camera_exif(orientation), icc_profile=SRGB, dpi=(300, 150))


def tags_of(path):
    with Image.open(path) as image:
        main = image.getexif()
        return {**main, **main.get_ifd(EXIF), **main.get_ifd(GPS)}, image.info


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp"])
def test_exif_passes_through_each_format(extension, need_format):
    need_format(extension)
    save_photo(orientation=6)
    succeed("run", "gamma 0.8", "in.jpg", "-o", f"out.{extension}", "--keep=gps")
    succeed("run", "", f"out.{extension}", "-o", "back.jpg", "--keep=gps")
    for path in (f"out.{extension}", "back.jpg"):
        tags, info = tags_of(path)
        assert (tags[MAKE], tags[DATE], tags[6], tags[COLOUR_SPACE]) == ("Cam", "2020:01:02 03:04:05", 12.5, 1)
        assert (tags[WIDTH], tags[HEIGHT], tags[282], tags[283]) == pytest.approx((30, 40, 150, 300), abs=0.02)
        assert ORIENTATION not in tags and THUMBNAIL not in Path(path).read_bytes()
        assert info["icc_profile"] == SRGB


def test_a_maker_note_stays_where_its_own_offsets_expect_it():
    save_photo()
    succeed("run", "", "in.jpg", "-o", "out.jpg", "--keep=device")
    tags, info = tags_of("out.jpg")
    assert tags[NOTE] == b"the maker" == info["exif"][406:415] and info["exif"][6:8] == b"MM"


@pytest.mark.parametrize(
    ("pipeline", "orientation", "keep"),
    [("", 1, "gps"), ("", 6, "all"), ("invert", 1, "all"), ("crop 0 0 8 8", 1, "all"), ("flip x", 1, "all")],
)
def test_a_maker_note_goes_unless_it_is_asked_for_and_true(pipeline, orientation, keep):
    save_photo(orientation)
    succeed("run", pipeline, "in.jpg", "-o", "out.jpg", "--keep", keep)
    assert b"the maker" not in Path("out.jpg").read_bytes()


def test_exif_too_long_for_jpeg_loses_its_longest_tag():
    exif = Image.Exif()
    exif.update({MAKE: "Cam", 270: "long" * 20000})
    Image.fromarray(RGB).save("in.png", exif=exif.tobytes())
    succeed("run", "", "in.png", "-o", "out.jpg")
    assert tags_of("out.jpg")[0] == {MAKE: "Cam"}


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "bmp"])
def test_strip(extension, need_format):
    need_format(extension)
    save_photo(orientation=6)
    succeed("run", "", "in.jpg", "-o", f"out.{extension}", "--strip")
    tags, info = tags_of(f"out.{extension}")
    assert MAKE not in tags and DATE not in tags and not info.get("icc_profile") and max(info.get("dpi", [0])) <= 1
    with Image.open(f"out.{extension}") as image:
        assert image.size == (30, 40)


def test_bmp_keeps_the_profile_and_the_resolution():
    save_photo()
    succeed("run", "", "in.jpg", "-o", "out.bmp")
    succeed("run", "", "out.bmp", "-o", "back.jpg")
    assert tags_of("out.bmp")[1]["dpi"] == pytest.approx((300, 150), abs=0.02)
    assert tags_of("back.jpg")[1]["icc_profile"] == SRGB


@pytest.mark.parametrize(
    ("pipeline", "kept"),
    [
        ("linear | convert u8", False),
        ("linear | gaussian 1 | srgb | convert u8", True),
        ("channel 2 1 0", False),
        ("channel 0 1 2", True),
        ("spectrum", False),
    ],
)
def test_a_profile_goes_with_its_colour_space(pipeline, kept):
    save_photo()
    succeed("run", pipeline, "in.jpg", "-o", "out.jpg")
    tags, info = tags_of("out.jpg")
    assert ("icc_profile" in info, tags[COLOUR_SPACE]) == (kept, 1 if kept else 0xFFFF)


@pytest.mark.parametrize(
    ("pipeline", "size", "dpi"),
    [
        ("resize 20x60", (20, 60), (150, 300)),
        ("crop 10x10", (10, 10), (300, 150)),
        ("rotate 90 | resize 10x20", (10, 20), (50, 150)),
        ("spectrum", (40, 30), None),
    ],
)
def test_geometry_corrects_the_resolution_and_the_size(pipeline, size, dpi):
    save_photo()
    succeed("run", pipeline, "in.jpg", "-o", "out.jpg")
    tags, info = tags_of("out.jpg")
    assert (tags[WIDTH], tags[HEIGHT]) == size
    assert (info["jfif_density"] if info["jfif_unit"] else None) == dpi == (dpi and (tags[282], tags[283]))


def test_a_binarised_scan_is_still_300_dpi():
    Image.fromarray(GRAY).save("in.jpg", dpi=(300, 300))
    succeed("run", "otsu", "in.jpg", "-o", "out.png")
    assert b"pHYs" + struct.pack(">IIB", 11811, 11811, 1) in Path("out.png").read_bytes()


def save_scene(tifffile, samples, raster_type=1, nodata="7", places=None):
    places = places or {SCALE: (10, 20, 0), TIE: (1, 2, 0, 5010, 6960, 0)}
    tags = [(tag, "d", len(numbers), numbers) for tag, numbers in places.items()]
    tags += [
        (KEYS, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type)),
        (NODATA, "s", 0, nodata),
    ]
    tifffile.imwrite("in.tif", samples, photometric="rgb" if samples.ndim == 3 else None, extratags=tags)


def scene_after(tifffile, pipeline):
    succeed("run", pipeline, "in.tif", "-o", "out.tif", "--compression=none")
    with tifffile.TiffFile("out.tif") as file:
        page = file.pages[0]
        assert 270 not in page.tags, "tifffile's description of the old shape is still there"
        return page.asarray(), {tag.code: tag.value for tag in page.tags.values()}


@pytest.mark.parametrize("raster_type", [1, 2])
@pytest.mark.parametrize(
    "pipeline",
    ["", "crop 3 4 10 8", "resize 12x5 filter=area", "flip y | crop 1 2 9 9", "rotate 90", "pad 2 | crop 3 3 4 4"],
)
def test_pixels_keep_their_places_on_the_ground(tifffile, pipeline, raster_type):
    """Each pixel holds where its own centre is."""
    centre = 0.5 if raster_type == 1 else 0
    rows, columns = np.mgrid[:20, :24] + centre
    save_scene(tifffile, np.float32(np.dstack([5000 + 10 * columns, 7000 - 20 * rows, rows])), raster_type)
    samples, tags = scene_after(tifffile, pipeline)
    rows, columns = np.mgrid[: samples.shape[0], : samples.shape[1]] + centre
    if MATRIX in tags:
        m = np.ravel(tags[MATRIX])
        x, y = m[0] * columns + m[1] * rows + m[3], m[4] * columns + m[5] * rows + m[7]
    else:
        scale, tie = tags[SCALE], tags[TIE]
        x, y = tie[3] + scale[0] * (columns - tie[0]), tie[4] - scale[1] * (rows - tie[1])
    np.testing.assert_allclose(samples[..., :2], np.dstack([x, y]), atol=0.01)
    assert tags[KEYS][-1] == raster_type and (MATRIX in tags) != (SCALE in tags)


def test_control_points_move_and_a_spectrum_has_no_place(tifffile):
    save_scene(tifffile, GRAY, places={TIE: (4, 6, 0, 1, 2, 0, 24, 20, 0, 3, 4, 0)})
    tags = scene_after(tifffile, "crop 2 2 20 16 | resize 10x4")[1]
    assert np.ravel(tags[TIE]).tolist() == [1, 1, 0, 1, 2, 0, 11, 4.5, 0, 3, 4, 0]
    assert not {TIE, KEYS} & scene_after(tifffile, "unmask 0 | spectrum")[1].keys()


@pytest.mark.parametrize("pipeline", ["", "median 3", "gamma 2", "invert"])
def test_nodata_lasts_while_the_type_does(tifffile, pipeline):
    save_scene(tifffile, GRAY, nodata="7")
    assert scene_after(tifffile, pipeline)[1][NODATA] == "7"
