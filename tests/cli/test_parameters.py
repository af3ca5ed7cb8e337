"""--set, against the same pipelines with their numbers written out."""

from pathlib import Path

import pytest
from driver import GRAY, RGB, assert_pixels, call, fail, json_lines, names_in, succeed


def settings(text):
    return [word for setting in text.split() for word in ("--set", setting)]


@pytest.mark.parametrize(
    ("pipeline", "values", "written_out"),
    [
        ("gaussian $s | gamma $g", "g=0.4 s=1.5", "gaussian 1.5 | gamma 0.4"),
        ("resize ${w}x${h} | median $k", "w=17 h=23 k=5", "resize 17x23 | median 5"),
        ("add $n | sub (gaussian $nn) | add $n", "nn=2 n=-7", "add -7 | sub (gaussian 2) | add -7"),
        ("flip x when=$a | invert when=$b", "a=1 b=0", "flip x"),
        ("flip x when=$a | invert when=$b", "a=0 b=1", "invert"),
        ("threshold $t", "t=9 t=1e2", "threshold 100"),
    ],
)
def test_values_give_the_bytes_and_the_plan_of_written_numbers(pipeline, values, written_out):
    succeed("run", pipeline, "rgb.png", "-o", "set.png", *settings(values))
    succeed("run", written_out, "rgb.png", "-o", "written.png")
    assert Path("set.png").read_bytes() == Path("written.png").read_bytes()
    (plan,) = json_lines(succeed("explain", pipeline, "rgb.png", "--json", *settings(values)))
    (expected,) = json_lines(succeed("explain", written_out, "rgb.png", "--json"))
    assert (plan["output"], plan["halo"]) == (expected["output"], expected["halo"])


def test_bench_takes_values():
    assert json_lines(succeed("bench", "box $k", "--set=k=3", "--size", "32", "--device", "cpu", "--json"))


@pytest.mark.parametrize("command", ["run", "view", "explain", "bench"])
@pytest.mark.parametrize(
    ("pipeline", "values", "message"),
    [
        ("gamma $g", "", "$g has no value; give it one with --set g=NUMBER"),
        ("gamma $g", "gg=1", "--set gg=1: the pipeline has no parameter 'gg'; it has g"),
        ("invert", "g=1", "--set g=1: the pipeline has no parameter 'g'; it has none"),
        ("gamma $g", "g", "--set takes NAME=NUMBER, not 'g'"),
        ("gamma $g", "g=", "--set g takes a number, not ''"),
        ("gamma $g", "g=0,4", "--set g takes a number, not '0,4'"),
        ("gamma $g", "g=nan", "--set g takes a number, not 'nan'"),
        ("div (load $flat)", "flat=gray.png", "--set gives only numbers; write the file's name"),
    ],
)
def test_wrong_settings_are_refused_before_any_file_is_read(command, pipeline, values, message):
    output = ["-o", "out/"] if command in ("run", "view") else []
    fail(2, message, command, pipeline, "absent.png", *output, *settings(values))


@pytest.mark.parametrize(
    ("pipeline", "is_hinted"), [("gaussian ", True), ("resize x", True), ("threshold", True), ("gausian $s", False)]
)
def test_names_that_the_shell_replaced_get_a_hint(pipeline, is_hinted):
    done = call("run", pipeline, "rgb.png", "-o", "out.png", "--set", "s=2")
    assert done.returncode == 2
    assert ("single quotes" in done.stderr) == is_hinted


def test_a_value_that_suits_no_file_is_a_pipeline_error():
    fail(2, "gaussian", "run", "gaussian $s", "rgb.png", "gray.png", "-o", "out/", "--set", "s=-1")


def test_a_value_that_does_not_suit_one_file_fails_that_file_only():
    done = call("run", "crop $x 0 5 5", "gray.png", "rgb.png", "-o", "out/", "--set", f"x={GRAY.shape[1]}")
    assert done.returncode == 1 and "gray.png" in done.stderr
    assert names_in("out") == ["rgb.png"]
    assert_pixels("out/rgb.png", RGB[:5, GRAY.shape[1] :][:, :5])
