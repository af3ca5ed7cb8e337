"""Otsu's level as the command reports it, and operands from files."""

from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, RGB, assert_pixels, call, fail, json_lines, succeed
from PIL import Image


def values_of(pipeline, image):
    Image.fromarray(image).save("in.png", dpi=(300, 300))
    (line,) = json_lines(succeed("run", pipeline, "in.png", "-o", "out.png", "--json"))
    return line["values"]


@pytest.mark.parametrize("page", [np.full((9, 7), 255, np.uint8), np.where(GRAY > 90, 255, 0).astype(np.uint8)])
def test_a_black_and_white_page_stays_as_it_is_and_keeps_its_resolution(page):
    assert values_of("otsu", page) == {"otsu": 0}
    assert_pixels("out.png", page)
    assert b"pHYs" + 2 * (11811).to_bytes(4, "big") + b"\1" in Path("out.png").read_bytes()


def test_each_stage_and_channel_has_its_level():
    image = np.array([[[10, 50, 0], [20, 60, 0], [200, 220, 0], [210, 250, 0]]], np.uint8)
    assert values_of("channel 0 1 | otsu | channel 0 | add 7 | otsu", image) == {"otsu": [20, 60], "otsu_2": 7}
    assert values_of("channel 0 | cast f32 | mul 1024 | otsu", image) == {"otsu": (10 + 200 * 12.5 / 256) * 1024}


def test_each_file_has_its_own_level():
    for name, dark in [("a.png", 30), ("c.png", 70)]:
        Image.fromarray(np.array([[dark, 200]], np.uint8)).save(name)
    done = call("run", "otsu", "a.png", "b.png", "c.png", "-o", "out/", "--json", "--time")
    assert [line["values"] for line in json_lines(done)] == [{"otsu": 30}, {}, {"otsu": 70}]
    assert "\n  otsu: 30\n" in done.stderr and "\n  otsu: 70\n" in done.stderr


def test_load_keeps_the_type_and_is_found_beside_the_pipeline():
    flat = np.random.default_rng(3).integers(0, 60000, RGB.shape[:2], dtype=np.uint16)
    Path("job").mkdir()
    Image.fromarray(flat).save("job/flat field.png")
    Path("job/steps.txt").write_text("channel 1\nadd (load 'flat field.png')\n", encoding="utf-8")
    assert values_of("@job/steps.txt", RGB) == {}
    assert_pixels("out.png", flat + RGB[..., 1])


@pytest.mark.parametrize("pipeline", ["add (load dark.pgm)", "@steps.txt"])
def test_load_reads_as_the_input_is_read(pipeline):
    Path("dark.pgm").write_bytes(b"P2 4 1 11 0 3 7 11 ")
    Path("steps.txt").write_text("add (load dark.pgm)", encoding="utf-8")
    succeed("run", pipeline, "dark.pgm", "-o", "out.png", "--raw")
    assert_pixels("out.png", np.array([[0, 6, 14, 22]], np.uint8))
    fail(1, "load: dark.pgm: it has 4x1 pixels", "run", pipeline, "gray.png", "-o", "out.png", "--max-pixels", "3")


def test_a_mask_is_white_at_its_maxval_also_with_raw():
    Path("mask.pgm").write_bytes(b"P2 4 1 11 11 11 11 11 ")
    Path("in.pgm").write_bytes(b"P2 4 1 11 0 3 7 11 ")
    succeed("run", "fftmask mask.pgm", "in.pgm", "-o", "out.png", "--raw")
    assert_pixels("out.png", np.array([[0, 3, 7, 11]], np.uint8))


def test_a_file_that_cannot_be_loaded_is_named():
    Image.fromarray(RGB).save("in.png")
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:999])
    fail(1, "load: absent.png: cannot open it", "run", "div (load absent.png)", "in.png", "-o", "out.png")
    fail(1, "load: cut.png: ", "run", "div (load cut.png)", "in.png", "-o", "out.png")


def test_a_loaded_image_of_another_size_is_pointed_at():
    Image.fromarray(np.dstack([RGB, RGB[..., 0]])).save("in.png")
    Image.fromarray(GRAY).save("flat.png")
    done = fail(2, "40x30 and 24x20", "run", "div (load flat.png)", "in.png", "-o", "out.png")
    assert done.stderr.endswith("  div (load flat.png)\n      ^^^^^^^^^^^^^^^\n")
    fail(2, "24x20", "run", "add (load flat.png) (load flat.png)", "in.png", "-o", "out.png")
