"""pixfuse run on several files."""

import os
import shutil
from pathlib import Path

import pytest
from driver import GRAY, RGB, assert_pixels, call, fail, json_lines, names_in, succeed
from PIL import Image


@pytest.fixture(autouse=True)
def scans(scratch_folder):
    Path("scans").mkdir()
    Image.fromarray(RGB).save("scans/a.1.png")
    Image.fromarray(RGB[::-1]).save("scans/b.ppm")
    Image.fromarray(GRAY).save("scans/c.png")


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["out"], ["out/a.1.png", "out/b.ppm", "out/c.png"]),
        (["deep/er/", "--format", "pnm"], ["deep/er/a.1.pnm", "deep/er/b.pnm", "deep/er/c.pnm"]),
        (["{ext}/{name}.png"], ["png/a.1.png", "ppm/b.png", "png/c.png"]),
        (["{dir}/new/"], ["scans/new/a.1.png", "scans/new/b.ppm", "scans/new/c.png"]),
        (["{{{name}}}{1}.{ext}"], ["{a.1}{1}.png", "{b}{1}.ppm", "{c}{1}.png"]),
        (["scans", "--in-place"], ["scans/a.1.png", "scans/b.ppm", "scans/c.png"]),
    ],
)
def test_folders_and_patterns(words, names):
    lines = json_lines(succeed("run", "invert", "scans/", "--json", "-o", *words))
    assert [line["output"] for line in lines] == names
    for name, image in zip(names, [RGB, RGB[::-1], GRAY], strict=True):
        assert_pixels(name, 255 - image)


def test_one_file_into_a_folder_or_a_pattern():
    succeed("run", "", "rgb.png", "-o", "scans")
    succeed("run", "", "rgb.png", "-o", "{dir}/{name}-copy.{ext}")
    assert_pixels("scans/rgb.png", RGB)
    assert_pixels("rgb-copy.png", RGB)


def test_a_bad_file_is_named_and_the_rest_go_on():
    Image.fromarray(RGB).save("whole.jpg", quality=95)
    data = Path("whole.jpg").read_bytes()
    Path("scans/b2.jpg").write_bytes(data[: len(data) // 2])
    done = call("run", "invert", "scans", "-o", "out", "--json")
    assert done.returncode == 1
    assert "scans/b2.jpg: the file is truncated" in done.stderr and "1 of 4 files failed" in done.stderr
    assert [line["ok"] for line in json_lines(done)] == [True, True, False, True]
    assert names_in("out") == ["a.1.png", "b.ppm", "c.png"]
    assert_pixels("out/c.png", 255 - GRAY)


def test_a_pipeline_is_wrong_only_if_it_suits_no_file():
    fail(2, "scans/c.png: ", "run", "channel 7", "scans", "-o", "out")
    done = call("run", "channel 2", "gray.png", "rgb.png", "-o", "out")
    assert done.returncode == 1 and "gray.png: " in done.stderr
    assert names_in("out") == ["rgb.png"]


def test_what_is_not_an_image_is_passed_over_and_counted():
    Path("scans/notes.txt").write_text("not a picture")
    Path("scans/inner").mkdir()
    os.mkfifo("scans/pipe.png")
    shutil.copy("rgb.png", "scans/.hidden.png")
    shutil.copy("rgb.png", "scans/unnamed")
    assert "passed over 3 entries" in succeed("run", "", "scans", "-o", "out/{name}.png").stderr
    assert names_in("out") == ["a.1.png", "b.png", "c.png", "unnamed.png"]
    fail(1, "scans/inner: the folder holds no image files", "run", "", "scans/inner", "-o", "other")


def test_an_input_without_an_extension_fails_alone():
    shutil.copy("rgb.png", "scans/unnamed")
    done = call("run", "", "scans", "-o", "out")
    assert done.returncode == 1 and "out/unnamed: " in done.stderr and "--format" in done.stderr
    assert len(names_in("out")) == 3


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("scans/c.png and c.png would both be written to out/c.png", ["scans", "c.png", "-o", "out"]),
        ("would both be written", ["scans/c.png", "./link/c.png", "-o", "{dir}/new/../x{name}.png"]),
        ("would both be written", ["rgb.png", "gray.png", "-o", "{ext}.png"]),
        ("the result of c.png would overwrite the input c2.png", ["c.png", "c2.png", "-o", "{name}2.png"]),
        ("-o one.png is one file", ["rgb.png", "gray.png", "-o", "one.png"]),
        ("-o - is one file", ["scans", "-o", "-", "--format", "png"]),
        ("unknown field {nme}", ["scans", "-o", "{nme}.png"]),
        ("writing GIF files is not supported", ["scans", "-o", "out/{name}.gif"]),
        ("standard input has no name", ["-", "-o", "out/"]),
    ],
)
def test_outputs_that_make_no_sense_are_refused_before_any_work(message, words):
    shutil.copy("rgb.png", "c.png")
    shutil.copy("rgb.png", "c2.png")
    Path("link").symlink_to("scans")
    fail(2, message, "run", "invert", *words)


@pytest.mark.parametrize(
    "name", ["a b", 'q"\\', "{name}", "%s%n", "new\nline\x01", "übér\u2028\U0001f600", "bad\udcff\udcc3"]
)
def test_any_name_works_and_is_valid_json(name):
    shutil.copy("rgb.png", f"{name}.png")
    (line,) = json_lines(succeed("run", "", f"{name}.png", "-o", "out/{name}.ppm", "--json"))
    assert line["input"] == os.fsencode(f"{name}.png").decode(errors="replace")
    assert_pixels(f"out/{name}.ppm", RGB)
