"""pixfuse view without a window: sheets and the terminal."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from driver import COMMAND, GRAY, RGB, call, fail, names_in, pixels, succeed
from PIL import Image
from seeing import BACKGROUND, as_rgb, enlarged, locate, noise

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "COLUMNS": "81", "LINES": "40"}
PHOTO = noise(300, 480, 3)


def sheet(pipeline, source, *options):
    if isinstance(source, np.ndarray):
        Image.fromarray(source).save("in.png")
        source = "in.png"
    succeed("view", pipeline, source, "-o", "sheet.png", *options)
    return pixels("sheet.png")


def in_terminal(*words, **keywords):
    return succeed("view", *words, env=NO_DISPLAY, **keywords).stdout.decode()


def write_pfm(path, samples):
    Path(path).write_bytes(b"Pf\n%d %d\n-1\n" % samples.shape[::-1] + samples[::-1].astype("<f4").tobytes())


def test_a_sheet_has_the_input_and_the_result_side_by_side():
    found = sheet("invert", PHOTO)
    (x, y), (result_x, result_y) = locate(found, PHOTO), locate(found, 255 - PHOTO)
    assert y == result_y and result_x >= x + 480


def test_a_small_image_is_enlarged_by_a_whole_factor():
    assert locate(sheet("invert", "rgb.png"), enlarged(255 - RGB, 10))


def test_stages_adds_a_panel_after_every_stage_but_not_those_of_operands():
    steps = [PHOTO, 255 - PHOTO, 255 - PHOTO[..., ::-1], np.minimum(PHOTO, 255 - PHOTO)[..., ::-1]]
    pipeline = "invert | channel 2 1 0 | min (invert | clamp 0 255)"
    places = [locate(sheet(pipeline, PHOTO, "--stages"), step)[::-1] for step in steps]
    assert places == sorted(places)
    assert [bool(locate(sheet(pipeline, PHOTO), step)) for step in steps] == [True, False, False, True]


@pytest.mark.parametrize(
    ("pipeline", "expected", "corner"),
    [
        ("crop 30 20 100 50 | invert", 255 - PHOTO[20:70, 30:130], (30, 20)),
        ("crop y=20 x=30 100 50 | crop 50x10 | invert", 255 - PHOTO[40:50, 55:105], (55, 40)),
        ("resize 160x100 filter=nearest | invert", enlarged(255 - PHOTO[1::3, 1::3], 3), (0, 0)),
        (
            "fit 160 filter=nearest | crop 5 6 20 10 | invert",
            enlarged(255 - PHOTO[1::3, 1::3][6:16, 5:25], 3),
            (15, 18),
        ),
        ("flip x | crop 30 20 100 50 | invert", 255 - PHOTO[:, ::-1][20:70, 30:130], (30, 20)),
        ("crop 30 20 100 50 | transpose | invert", 255 - PHOTO[20:70, 30:130].swapaxes(0, 1), (55, -5)),
        ("sub 255 (crop 30 20 100 50)", 255 - PHOTO[20:70, 30:130], (30, 20)),
        ("pad 7 border=wrap | invert", np.pad(255 - PHOTO, ((7, 7), (7, 7), (0, 0)), "wrap"), (-7, -7)),
    ],
)
def test_a_result_of_another_size_lies_where_it_came_from(pipeline, expected, corner):
    found = sheet(pipeline, PHOTO)
    (x, y), (result_x, result_y) = locate(found, PHOTO), locate(found, expected)
    pitch = (found.shape[1] + 4) // 2
    assert (result_x - pitch - x, result_y - y) == corner


def test_an_image_beyond_any_texture_is_shown_averaged():
    stripes = np.zeros((400, 40000), np.uint8)
    stripes[:, :20000:2] = 200
    stripes[:, 20000:] = 50
    found = sheet("invert", stripes)
    assert found.shape[1] <= 3200
    for low, high in ((90, 110), (50, 50), (145, 165), (205, 205)):
        gray = (found[..., 0] == found[..., 2]) & (found[..., 0] >= low) & (found[..., 0] <= high)
        assert gray.sum(axis=1).max() >= found.shape[1] // 2 - 2


@pytest.mark.parametrize("shape", [(1, 1), (524281, 3), (3, 524281)])
def test_the_thinnest_images_are_shown(shape):
    found = sheet("invert", np.full(shape, 10, np.uint8))
    assert (found == 10).all(axis=2).any() and (found == 245).all(axis=2).any()


def test_transparency_shows_a_checkerboard():
    image = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)])
    image[:, 240:, 3] = 0
    found = sheet("invert", image)
    x, y = locate(found, PHOTO[:, :240])
    clear = found[y : y + 300, x + 240 : x + 480]
    assert set(np.unique(clear)) == {0x99, 0xCC}
    assert (clear[8:] != clear[:-8]).all() and (clear[:, 8:] != clear[:, :-8]).all()


def test_16_bit_data_in_a_narrow_range_is_stretched_and_the_result_shares_the_range():
    levels = noise(60, 420) % 6
    found = sheet("sub 100 | max 1000", (1000 + 100 * levels.astype(np.uint16)))
    assert locate(found, as_rgb(51 * levels)) and locate(found, as_rgb(51 * (np.maximum(levels, 1) - 1)))
    assert in_terminal("sub 100 | max 1000", "in.png").count("u16, shown 1000 to 1500") == 2


def test_floats_are_shown_from_0_to_1_if_that_suits_them_and_nan_is_magenta():
    levels = noise(60, 420) % 6
    samples, expected = levels / 5, as_rgb(51 * levels)
    samples[3, 4], expected[3, 4] = np.nan, (255, 0, 255)
    write_pfm("in.pfm", samples)
    assert locate(sheet("clamp 0 0", "in.pfm"), expected)
    assert re.findall(r"shown (\S+) to (\w+)", in_terminal("mul 10 offset=-5", "in.pfm")) == [("0", "1"), ("-5", "5")]


def test_of_many_bands_the_first_three_are_shown():
    assert locate(sheet("stack (invert) 7 ()", PHOTO), 255 - PHOTO)
    assert "bands 0 1 2 of 7" in in_terminal("stack (invert) 7 ()", "in.png")


def test_without_a_display_the_terminal_gets_two_pixels_a_character():
    rows = []
    for line in in_terminal("invert", "rgb.png").splitlines():
        colours, cells = {}, []
        for ground, *rgb in re.findall(r"\x1b\[([34])8;2;(\d+);(\d+);(\d+)m|▀", line):
            if ground:
                colours[ground] = [int(part) for part in rgb]
            else:
                cells.append([colours["3"], colours["4"]])
        if cells:
            assert line.endswith("\x1b[0m")
            rows.extend(np.array(cells).transpose(1, 0, 2))
    np.testing.assert_array_equal(rows, np.hstack([RGB, np.full((30, 1, 3), BACKGROUND), 255 - RGB]))


def test_the_terminal_names_the_file_the_device_and_reported_values():
    two_levels = np.where(GRAY > 127, 200, 60).astype(np.uint8)
    Image.fromarray(two_levels).save("a\x1b[2Jb.png")
    *_, facts, pipeline = in_terminal("otsu", "a\x1b[2Jb.png").splitlines()
    assert re.fullmatch(r"a\\x1b\[2Jb.png, otsu 60, [\d.]+ ms on cpu \(.+\)", facts) and pipeline == "otsu"
    assert "standard input" in in_terminal("otsu", "-", input=Path("gray.png").read_bytes())


def test_a_pipeline_file_becomes_one_line_that_run_takes_from_here():
    os.mkdir("my work")
    shutil.copy("rgb.png", "my work/2.png")
    Path("my work/w.txt").write_text("1 2 1\n")
    Path("my work/p.txt").write_bytes(
        b"\xef\xbb\xbf# a | title\r\nGaussian  2x0.5 # soft\r\n\r\ncorrelate [1, 0 # one; row\n 0 -1e0;\n] offset=9 |\n"
        b"convolve row=@w.txt divide=4\nsub (load 2.png\n  invert) ()\n"
    )
    line = in_terminal("@my work/p.txt", "rgb.png").splitlines()[-1]
    assert line == (
        'Gaussian 2x0.5 | correlate [1 0; 0 -1e0] offset=9 | convolve row=@"my work/w.txt" divide=4'
        ' | sub (load "my work/2.png" | invert) ()'
    )
    succeed("run", line, "rgb.png", "-o", "line.png")
    succeed("run", "@my work/p.txt", "rgb.png", "-o", "file.png")
    np.testing.assert_array_equal(pixels("line.png"), pixels("file.png"))


def test_the_printed_pipeline_has_the_values_of_parameters():
    text = "crop ${w}x${w} | correlate [$k \u22121] when=$on | sub b=(gamma $k) | threshold $w%"
    settings = ["--set", "w=20", "--set", "k=0.30000000000000004", "--set", "on=0"]
    assert in_terminal(text, "rgb.png", "--stages", *settings).splitlines()[-1] == (
        "crop 20x20 | correlate [0.30000000000000004 -1] when=0 | sub b=(gamma 0.30000000000000004) | threshold 20%"
    )


def test_every_stage_s_example_is_shown_and_printed_as_it_was_given():
    Image.fromarray(noise(300, 300, 3)).save("in.png")
    examples = [op["example"] for op in json.loads(succeed("ops", "--json").stdout)]
    suitable = [text for text in examples if call("explain", text, "in.png").returncode == 0]
    assert len(suitable) > 40
    assert [in_terminal(text, "in.png", "--stages").splitlines()[-1] for text in suitable] == suitable


def test_several_inputs_get_a_sheet_each_and_a_bad_one_stops_nothing():
    Path("bad.png").write_bytes(b"no image")
    done = call("view", "invert", "rgb.png", "bad.png", "gray.png", "-o", "sheets/{name}.png")
    assert done.returncode == 1 and "bad.png" in done.stderr
    assert names_in("sheets") == ["gray.png", "rgb.png"]


@pytest.mark.parametrize(
    ("status", "message", "words"),
    [
        (2, "would overwrite the input rgb.png", ["invert", "rgb.png", "-o", "./rgb.png"]),
        (2, "would overwrite the input", ["invert", "rgb.png", "gray.png", "-o", "{name}.png"]),
        (2, "is one file", ["invert", "rgb.png", "gray.png", "-o", "sheet.png"]),
        (2, "did you mean 'gamma'", ["gama 2", "rgb.png", "-o", "sheet.png"]),
        (2, "gray.png: channel", ["channel 2", "gray.png", "-o", "sheet.png"]),
        (2, "--format is the sheet's", ["invert", "rgb.png", "--format", "png"]),
        (2, "unknown device 'gpu'", ["invert", "rgb.png", "--device", "gpu"]),
        (1, "absent.png", ["invert", "absent.png"]),
        (1, "absent/sheet.png", ["invert", "rgb.png", "-o", "absent/sheet.png"]),
    ],
)
def test_mistakes(status, message, words):
    fail(status, message, "view", *words, env=NO_DISPLAY)


@pytest.mark.parametrize("command", ["run", "view"])
def test_sdl_is_neither_linked_nor_loaded_for_a_file(command):
    settings = {**os.environ, "LD_DEBUG": "files"}
    loaded = subprocess.run([COMMAND, command, "", "rgb.png", "-o", "out.png"], env=settings, capture_output=True)
    assert loaded.returncode == 0 and b"libc.so" in loaded.stderr and b"SDL" not in loaded.stderr


def test_a_volume_has_a_sheet_for_each_slice(tifffile):
    stack = noise(3, 2, 300, 480)
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    succeed("view", "erode 1x1x3 | invert", "in.tif", "-o", "eroded-{page}.png", "--stages")
    succeed("view", "project max", "in.tif", "-o", "projected-{page}.png")
    for z, channel in np.ndindex(3, 2):
        eroded, found = stack[max(z - 1, 0) : z + 2, channel].min(axis=0), pixels(f"eroded-{2 * z + channel}.png")
        assert all(locate(found, as_rgb(each)) for each in (stack[z, channel], eroded, 255 - eroded))
        assert locate(pixels(f"projected-{2 * z + channel}.png"), as_rgb(stack[:, channel].max(axis=0)))
    assert "slice 0 of 0-2" in in_terminal("median 3x3x3", "in.tif")


def test_each_label_has_a_colour_of_its_own():
    mask = np.zeros((300, 480), np.uint8)
    mask[150, 0:480:8] = 255
    found = sheet("label", mask)
    y = locate(found, as_rgb(mask))[1]
    result = found[y : y + 300, -480:]
    colours = result[mask > 0].astype(int)
    assert not result[mask == 0].any() and colours.max(axis=1).min() > 100
    assert len(np.unique(colours, axis=0)) == 60 and np.abs(np.diff(colours, axis=0)).max(axis=1).min() > 40


@pytest.mark.parametrize("rest", ["", "| threshold 100", "| cast i16", "| threshold 0 | label"])
def test_missing_pixels_are_magenta(rest):
    gray = np.maximum(PHOTO[..., 0], 10)
    gray[40:90, 100:300] = 7
    found = sheet(f"nodata 7 {rest}", gray)
    y = locate(found, as_rgb(gray))[1]
    np.testing.assert_array_equal((found[y : y + 300, -480:] == (255, 0, 255)).all(axis=2), gray == 7)


def test_the_display_range_and_shrinking_leave_missing_samples_out(tifffile):
    heights = np.tile(np.int16([-32768, 141, 547, 547]), (40, 100))
    tifffile.imwrite("in.tif", heights, extratags=[(42113, "s", 0, "-32768", True)])
    shown = succeed("view", "", "in.tif", env={**NO_DISPLAY, "COLUMNS": "160"}).stdout.decode()
    assert "i16, missing in magenta, shown 141 to 547" in shown and "255;0;255" not in shown
