"""--pages, and {page} in an output."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, assert_pixels, call, fail, json_lines, names_in, pixels, succeed
from PIL import Image, ImageSequence
from seeing import as_rgb, enlarged, locate


def page(number):
    """Each has its own size, and its own level for `otsu`."""
    return np.where(GRAY[: 20 - number] > 127, 200, 10 + number).astype(np.uint8)


def write_book(path, count):
    first, *others = [Image.fromarray(page(number)) for number in range(count)]
    first.save(path, save_all=True, append_images=others)


def heights_in(path):
    with Image.open(path) as image:
        return [frame.height for frame in ImageSequence.Iterator(image)]


@pytest.fixture(autouse=True)
def book(scratch_folder, with_tiff):
    write_book("book.tif", 12)


def test_pages_are_taken_in_the_order_that_they_are_named():
    succeed("run", "", "book.tif", "--pages", "10-,0,2-3", "-o", "out.tif")
    assert heights_in("out.tif") == [10, 9, 20, 18, 17]
    succeed("run", "invert", "book.tif", "--pages", "5", "-o", "out.png")
    assert_pixels("out.png", 255 - page(5))


@pytest.mark.parametrize(
    ("out", "name"),
    [
        ("p{page}.png", "p{0}.png"),
        ("new/{name}-{page:03}.pgm", "new/book-{0:03}.pgm"),
        ("{page}/{{page}}{page}.png", "{0}/{{page}}{0}.png"),
        ("all/{page}/", "all/{0}/book.tif"),
    ],
)
def test_each_page_gets_a_file_and_a_line_of_json(out, name):
    lines = json_lines(succeed("run", "otsu", "book.tif", "-o", out, "--json"))
    assert [(line["page"], line["output"], line["height"], line["values"]) for line in lines] == [
        (number, name.format(number), 20 - number, {"otsu": 10 + number}) for number in range(12)
    ]
    for number in range(12):
        assert_pixels(name.format(number), np.where(page(number) == 200, 255, 0))


def test_split_pages_keep_their_numbers_and_a_single_picture_is_page_0():
    done = succeed("run", "", "book.tif", "--pages", "3,11", "-o", "out/{page}.png", "--time")
    assert "book.tif, page 11: 24x9" in done.stderr
    succeed("run", "", "gray.png", "-o", "out/{page}.png")
    assert names_in("out") == ["0.png", "11.png", "3.png"]
    assert_pixels("out/11.png", page(11))


def test_braces_in_the_names_of_inputs_stay_text():
    Path("scans/{page}").mkdir(parents=True)
    write_book("scans/{page}/{page}}}{{.tif", 2)
    succeed("run", "", "scans", "-r", "-o", "split/{name}{page}.png")
    assert names_in("split/{page}") == ["{page}}}{{0.png", "{page}}}{{1.png"]
    succeed("run", "", "scans", "-r", "-o", "whole/{name}.tif")
    assert heights_in("whole/{page}/{page}}}{{.tif") == [20, 19]


def test_a_pipe_is_split_too():
    piped = {"input": Path("book.tif").read_bytes()}
    succeed("run", "", "-", "-o", "out/p{page}.png", **piped)
    assert_pixels("out/p11.png", page(11))
    fail(
        2,
        "out/p11.png, which the pipeline reads",
        "run",
        "add (load out/p11.png)",
        "-",
        "-o",
        "out/p{page}.png",
        **piped,
    )
    fail(2, "split it by itself, into one folder", "run", "", "-", "-o", "{page}/a.png", **piped)


def test_resuming_writes_only_the_pages_that_are_missing():
    Path("scans").mkdir()
    write_book("scans/a.tif", 3)
    write_book("scans/b.tif", 2)
    words = ["run", "invert", "scans", "-o", "scans/{name}-{page}.png"]
    succeed(*words)
    names = names_in("scans")
    Path("scans/a-1.png").unlink()
    shutil.copy("gray.png", "scans/a-2.png")
    done = succeed(*words, "--skip-existing", "--json")
    assert [line["skipped"] for line in json_lines(done)] == [True, False, True, True, True]
    assert "skipped 4 of 5 pages" in done.stderr and names_in("scans") == names
    assert_pixels("scans/a-1.png", 255 - page(1))
    assert_pixels("scans/a-2.png", GRAY)


def test_a_page_that_fails_ends_its_file_and_not_the_batch():
    words = ["crop 0 0 4 19", "book.tif", "gray.png", "-o", "out/{page}/{name}.png", "--json"]
    done = call("run", *words)
    assert done.returncode == 1 and "book.tif: page 2: " in done.stderr
    assert [(line["page"], line["ok"]) for line in json_lines(done)] == [(0, True), (1, True), (None, False), (0, True)]
    assert names_in("out") == ["0", "1"] and names_in("out/0") == ["book.png", "gray.png"]


@pytest.mark.parametrize(
    ("status", "message", "words"),
    [
        (2, "would both be written to book10.png", ["book.tif", "book1.tif", "-o", "{name}{page}.png"]),
        (2, "would both be written to 0.png", ["book.tif", "gray.png", "-o", "{page}.png"]),
        (2, "would overwrite the input book1.tif", ["book1.tif", "-o", "book{page}.tif"]),
        (1, "holds all its pages", ["book1.tif", "-o", "book{page}.tif", "--pages", "1", "--in-place"]),
        (2, "{page:03} for 3 digits", ["book.tif", "-o", "{page:x}.png"]),
        (2, "only 2 of the 12 pages", ["book.tif", "-o", "./book.tif", "--pages", "0-1"]),
        (1, "its pages go from 0 to 11, not to 12", ["book.tif", "-o", "new/{page}.png", "--pages", "12"]),
        (2, "counted from 0", ["book.tif", "-o", "out.tif", "--pages", "3-1"]),
        (1, "{page}", ["book.tif", "-o", "out.jpg"]),
    ],
)
def test_what_would_lose_pages_is_refused(status, message, words):
    os.link("book.tif", "book1.tif")
    fail(status, message, "run", "", *words)


def test_a_file_may_lose_pages_with_in_place_and_needs_no_flag_to_have_them_reordered():
    succeed("run", "", "book.tif", "-o", "book.tif", "--pages", "1-,0")
    succeed("run", "", "book.tif", "-o", "book.tif", "--pages", "10-", "--in-place")
    assert heights_in("book.tif") == [9, 20]


def test_the_other_commands_take_pages():
    lines = json_lines(succeed("info", "book.tif", "--pages", "7,2", "--json"))
    assert [(line["page"], line["height"], line["pages"]) for line in lines] == [(7, 13, 12), (2, 18, 12)]
    assert succeed("info", "book.tif", "--pages", "11").stdout.startswith(b"book.tif, page 11: tiff, 24x9,")
    assert json_lines(succeed("explain", "", "book.tif", "--pages", "4-", "--json"))[0]["input"]["height"] == 16
    assert json_lines(succeed("bench", "", "book.tif", "--pages", "4", "--device", "cpu", "--json"))[0]["height"] == 16
    fail(1, "book.tif: its pages go from 0 to 11", "info", "book.tif", "--pages", "12")
    fail(2, "no file is given", "explain", "", "--pages", "1")
    succeed("view", "", "book.tif", "--pages", "0,9", "-o", "sheets/{page}.png")
    assert names_in("sheets") == ["0.png", "9.png"]
    for number in (0, 9):
        assert locate(pixels(f"sheets/{number}.png"), enlarged(as_rgb(page(number)), 16))
