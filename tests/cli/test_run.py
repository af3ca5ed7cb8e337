"""pixfuse run on one file: options, streams, reports and devices."""

import io
import re
from pathlib import Path

import pytest
from driver import GRAY, RGB, assert_pixels, fail, json_lines, pixels, succeed

PARTS = ["startup", "decode", "upload", "compute", "download", "encode"]


@pytest.mark.parametrize(
    "words",
    [
        ["invert", "rgb.png", "-o", "out.png"],
        ["-oout.png", "invert", "--threads", "1", "rgb.png"],
        ["--output=out.png", "--device=cpu", "--max-pixels=1200", "--", "invert", "rgb.png"],
    ],
)
def test_options_go_anywhere_and_success_is_silent(words):
    done = succeed("run", *words)
    assert (done.stdout, done.stderr) == (b"", "")
    assert_pixels("out.png", 255 - RGB)


def test_a_name_that_starts_with_dashes():
    Path("rgb.png").rename("--time")
    succeed("run", "", "-o", "-out.png", "--", "--time")
    assert_pixels("-out.png", RGB)


def test_a_pipeline_from_a_file():
    Path("steps.txt").write_text("# negative\ninvert\n\nchannel 2  # blue\n")
    succeed("run", "@steps.txt", "rgb.png", "-o", "out.png")
    assert_pixels("out.png", 255 - RGB[..., 2])


@pytest.mark.parametrize("format_name", ["png", "pgm"])
def test_pipes(format_name):
    first = succeed("run", "invert", "gray.png", "-o", "-", "--format", format_name)
    assert_pixels(io.BytesIO(first.stdout), 255 - GRAY)
    succeed("run", "invert", "-", "-o", "back.png", input=first.stdout)
    assert_pixels("back.png", GRAY)


def test_the_output_may_be_the_input():
    succeed("run", "invert", "rgb.png", "-o", "rgb.png")
    assert_pixels("rgb.png", 255 - RGB)
    Path("cut.png").write_bytes(Path("rgb.png").read_bytes()[:-20])
    fail(1, "cut.png: the file is truncated", "run", "invert", "cut.png", "-o", "cut.png")


def test_time_names_the_device_and_each_part_in_order():
    done = succeed("run", "gaussian 2", "rgb.png", "-o", "out.png", "--time")
    parts = ", ".join(rf"{part} \d+\.\d\d ms" for part in ["start-up", *PARTS[1:]])
    assert re.fullmatch(rf"rgb.png: 40x30 on cpu .*\n  {parts}\n  \d+\.\d megapixels a second.*\n", done.stderr)
    assert not done.stdout


def test_json():
    (line,) = json_lines(succeed("run", "gaussian 2", "rgb.png", "-o", "out.png", "--json"))
    ms = line.pop("ms")
    assert line == {
        "input": "rgb.png",
        "output": "out.png",
        "page": None,
        "ok": True,
        "skipped": False,
        "error": None,
        "warning": None,
        "device": "cpu",
        "width": 40,
        "height": 30,
        "values": {},
    }
    assert list(ms) == PARTS
    assert [part for part in PARTS if ms[part] <= 0] == ["upload", "download"]


def test_a_failure_gets_its_json_line():
    (line,) = json_lines(fail(1, "absent.png", "run", "", "absent.png", "-o", "out.png", "--json"))
    assert (line["ok"], line["device"], line["width"], list(line["ms"])) == (False, None, None, PARTS)
    assert line["error"].startswith("absent.png: cannot open it")


def test_every_usable_device_gives_the_same_pixels():
    pipeline = "gray | gamma 0.4 | gaussian 2"
    succeed("run", pipeline, "rgb.png", "-o", "auto.png")
    for device in json_lines(succeed("devices", "--json"))[0]:
        if device["problem"] is None:
            done = succeed(
                "run", pipeline, "rgb.png", "-o", "out.png", "--json", env={"PIXFUSE_DEVICE": device["name"]}
            )
            assert json_lines(done)[0]["device"] == device["name"]
            assert_pixels("out.png", pixels("auto.png"))


def test_a_small_file_loads_no_gpu_driver():
    loaded = succeed("run", "gaussian 2", "rgb.png", "-o", "out.png", env={"LD_DEBUG": "libs"}).stderr
    if "libpng" not in loaded:
        pytest.skip("this system's loader does not list the libraries that it looks for")
    assert not re.search("libcuda|libOpenCL|libnvrtc", loaded)


def test_a_missing_device_is_no_reason_to_take_another():
    done = fail(1, "cuda:99", "run", "", "rgb.png", "gray.png", "-o", "out/", "--device", "cuda:99", "--json")
    assert [(line["ok"], "cuda:99" in line["error"]) for line in json_lines(done)] == [(False, True)] * 2


def test_the_option_overrides_the_environment():
    words = ["run", "", "rgb.png", "-o", "out.png"]
    fail(2, "PIXFUSE_DEVICE", *words, env={"PIXFUSE_DEVICE": "abacus"})
    succeed(*words, "--device", "cpu", env={"PIXFUSE_DEVICE": "abacus"})
    succeed(*words, env={"PIXFUSE_DEVICE": ""})


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("absent.png: cannot open it", ["", "absent.png", "-o", "out.png"]),
        ("absent.txt", ["@absent.txt", "rgb.png", "-o", "out.png"]),
        ("no/out.png: cannot write it: its folder does not exist", ["", "rgb.png", "-o", "no/out.png"]),
        ("gray.png/out/rgb.png: cannot make its folder", ["", "rgb.png", "-o", "gray.png/out/"]),
        ("40x30 pixels, more than the limit of 1199", ["", "rgb.png", "-o", "out.png", "--max-pixels", "1199"]),
        ("makes it 42x32 pixels", ["pad 1 | box 3 | crop 2", "rgb.png", "-o", "out.png", "--max-pixels", "1200"]),
        ("makes it 99999x99999 pixels", ["resize 99999", "rgb.png", "-o", "out.png"]),
        ("standard input: the file is empty", ["", "-", "-o", "out.png"]),
    ],
)
def test_a_file_that_fails(message, words):
    fail(1, message, "run", *words, input=b"")
