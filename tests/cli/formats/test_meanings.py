"""info, explain, bench and view take a file as run does."""

import numpy as np
import pytest
from driver import fail, json_lines, pixels, succeed
from PIL import Image
from seeing import as_rgb, locate, noise

INDICES = noise(300, 480) % 5
COLOURS = noise(5, 3)
GEOTIFF = [
    (33550, "d", 3, (30, 30, 0)),
    (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32633, 3076, 0, 1, 9001)),
]


def sheet(*words):
    succeed("view", *words, "-o", "sheet.png")
    return pixels("sheet.png")


def details_of(path):
    """The lines after the first, by their labels."""
    return {line[2:19].strip(): line[20:] for line in succeed("info", path).stdout.decode().splitlines()[1:]}


@pytest.fixture
def classes():
    image = Image.fromarray(INDICES)
    image.putpalette(COLOURS.tobytes())
    image.save("classes.png", bits=8)


@pytest.mark.parametrize("command", ["explain", "bench", "view"])
def test_what_run_refuses_the_others_refuse(classes, command):
    fail(
        2, "classes", command, "flip x | gaussian 1", "classes.png", "--raw", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    )


def test_view_shows_a_palette_in_its_colours_after_each_stage(classes):
    found = sheet("flip x | flip y", "classes.png", "--raw", "--stages")
    for indices in (INDICES, INDICES[:, ::-1], INDICES[::-1, ::-1]):
        assert locate(found, COLOURS[indices])


def test_view_shows_twelve_bits_at_their_white():
    samples = 1000 + 11 * noise(300, 480).astype(np.uint16)
    with open("deep.pgm", "wb") as file:
        file.write(b"P5\n480 300\n4095\n" + samples.astype(">u2").tobytes())
    found = sheet("flip x | threshold 50%", "deep.pgm", "--raw", "--stages")
    shown = np.round(samples * (255 / 4095)).astype(np.uint8)
    for image in (shown, shown[:, ::-1], np.where(samples[:, ::-1] > 2047.5, 255, 0).astype(np.uint8)):
        assert locate(found, as_rgb(image))


def test_bands_are_binarised_one_by_one(tifffile):
    tifffile.imwrite("scene.tif", noise(6, 7, 3), photometric="minisblack", planarconfig="contig", extratags=GEOTIFF)
    (plan,) = json_lines(succeed("explain", "threshold 100", "scene.tif", "--json"))
    assert plan["output"]["channels"] == 3


def test_info_tells_people_about_a_map(tifffile):
    tifffile.imwrite("dem.tif", np.zeros((6, 7), np.int16), extratags=[*GEOTIFF, (42113, "s", 0, "-32768")])
    details = details_of("dem.tif")
    assert details.pop("pixel size").startswith("30 x 30 m")
    assert len(details.pop("geotransform").split(", ")) == 6
    assert details == {
        "values": "measurements, read as stored",
        "nodata": "-32768",
        "reference system": "EPSG:32633",
    }


def test_info_tells_people_about_a_stack(tifffile):
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 1.5, "finterval": 2}
    tifffile.imwrite(
        "cells.tif", np.zeros((2, 3, 2, 6, 7), np.uint16), imagej=True, resolution=(5, 5), metadata=metadata
    )
    details = details_of("cells.tif")
    assert details["axes"] == "TZCYX, 2 x 3 x 2 x 6 x 7"
    for label, start in [("pixel size", "0.2 x 0.2 "), ("Z step", "1.5 "), ("time step", "2 s")]:
        assert details[label].startswith(start)


def test_info_tells_people_about_private_data():
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (48.0, 8.0, 0.0)}
    Image.fromarray(noise(8, 8, 3)).save("photo.jpg", exif=exif.tobytes())
    assert "gps" in details_of("photo.jpg")["private data"].lower()
    assert details_of("rgb.png") == {}
