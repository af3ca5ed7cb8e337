"""Help, and mistakes in the command or the pipeline."""

import os
import re
from pathlib import Path

import pytest
from driver import ROOT, call, fail, succeed

COMMANDS = ["run", "measure", "view", "explain", "bench", "devices", "ops", "info"]
RUN = ["run", "invert", "rgb.png", "-o", "out.png"]


def test_version():
    parts = re.findall(r"#define PXF_VERSION_\w+ (\d+)", (ROOT / "include/pixfuse/base.h").read_text())
    version, formats, *absent = succeed("--version").stdout.decode().splitlines()
    assert version == f"pixfuse {'.'.join(parts)}"
    named = formats.split()[1:] + [re.findall(r"^no (\w+): \w+", line)[0] for line in absent]
    assert sorted(named) == ["avif", "bmp", "gif", "heic", "icc", "jpeg", "pfm", "png", "pnm", "tiff", "webp", "xml"]


def test_help_lists_the_commands():
    overview = succeed("--help").stdout.decode()
    assert re.findall(r"^  (\w+)  ", overview, re.MULTILINE) == COMMANDS
    bare = call()
    assert (bare.returncode, bare.stdout, bare.stderr) == (2, b"", overview)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_the_manual_has_its_options(command):
    text = succeed(command, "--help").stdout.decode()
    assert text.startswith(f"usage: pixfuse {command}")
    assert succeed("help", command).stdout.decode() == text
    manual = (ROOT / "docs/command.md").read_text(encoding="utf-8")
    assert [option for option in re.findall(r"--[a-z-]+", text) if f"`{option}" not in manual] == []


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("unknown command 'rnu'; did you mean 'run'?", ["rnu"]),
        ("did you mean 'devices'?", ["device"]),
        ("did you mean '--version'?", ["--verison"]),
        ("unknown command 'frobnicate'; a command comes first", ["frobnicate"]),
        ("unexpected argument 'x'", ["--version", "x"]),
        ("unknown option '--devcie'; did you mean '--device'?", [*RUN, "--devcie=cpu"]),
        ("did you mean '--time'?", [*RUN, "-time"]),
        ("unknown option '--frobnicate'; see", [*RUN, "--frobnicate"]),
        ("run takes no --size", [*RUN, "--size", "4"]),
        ("bench takes no --time", ["bench", "invert", "--time"]),
        ("--time takes no value", [*RUN, "--time=yes"]),
        ("--threads needs a value", [*RUN, "--threads"]),
        ("--output needs a value", ["run", "", "rgb.png", "-o", "--time"]),
        ("--output needs a value", ["run", "", "rgb.png", "-o", ""]),
        ("-o is given twice", [*RUN, "-o", "other.png"]),
        ("--threads takes a whole number from 1", [*RUN, "--threads", "0"]),
        ("not '-2'", [*RUN, "--threads", "-2"]),
        ("not '2x'", [*RUN, "--threads", "2x"]),
        ("--max-pixels takes", [*RUN, "--max-pixels", "99999999999999999999"]),
        ("--quality takes a whole number from 1 to 100", [*RUN, "--quality", "101"]),
        ("--quality is for JPEG", [*RUN, "--quality", "80"]),
        ("unknown device 'gpu'", [*RUN, "--device", "gpu"]),
        ("unknown device 'cuda:x'", ["bench", "invert", "--device", "cuda:x"]),
        ("cannot write the format 'gif'", [*RUN, "--format", "gif"]),
        ("the extension says PNG, but the format asked for is JPEG", [*RUN, "--format", "jpg"]),
        ("out.xyz: ", ["run", "", "absent.png", "-o", "out.xyz"]),
        ("out.gif: writing GIF files is not supported", ["run", "", "rgb.png", "-o", "out.gif"]),
        ("needs --format", ["run", "", "rgb.png", "-o", "-"]),
        ("both write to standard output", ["run", "", "rgb.png", "-o", "-", "--format", "png", "--json"]),
        ("run needs -o", ["run", "", "rgb.png"]),
        ("too few arguments", ["run", "rgb.png", "-o", "out.png"]),
        ("an input's name is empty", ["run", "", "", "-o", "out.png"]),
        ("too few arguments", ["info"]),
        ("unexpected argument 'x'", ["devices", "x"]),
        ("gaussian", ["ops", "gausian"]),
        ("--markdown prints the whole page", ["ops", "gamma", "--markdown"]),
        ("--size takes N, WxH or WxHxD", ["bench", "invert", "--size", "4x"]),
        ("--size takes N, WxH or WxHxD", ["explain", "invert", "--size", "0x4"]),
        ("--type takes u8, u16, i16", ["bench", "invert", "--type", "i64"]),
        ("--channels takes", ["bench", "invert", "--channels", "65"]),
        ("--size stands in for a file", ["bench", "invert", "rgb.png", "--size", "4"]),
        ("no file is given", ["explain", "invert", "--max-pixels", "4"]),
    ],
)
def test_a_wrong_command(message, words):
    fail(2, message, *words)


def test_no_image_goes_to_a_terminal():
    controller, terminal = os.openpty()
    fail(2, "terminal", "run", "", "gray.png", "-o", "-", "--format", "png", stdout=terminal)
    os.close(controller)
    os.close(terminal)


def underlined(done):
    line, carets = done.stderr.splitlines()[-2:]
    return line.strip(), "".join(character for character, mark in zip(line, carets, strict=False) if mark == "^")


@pytest.mark.parametrize("words", [["run", "rgb.png", "-o", "out.png"], ["explain", "rgb.png"], ["bench", "rgb.png"]])
@pytest.mark.parametrize(
    ("pipeline", "word"),
    [("gray | gausian 2", "gausian"), ("invert | gamma -1", "-1"), ("gray | channel 2", "2")],
)
def test_a_pipeline_error_points_at_the_word(words, pipeline, word):
    assert underlined(fail(2, "", words[0], pipeline, *words[1:])) == (pipeline, word)


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize(("line", "word"), [("\tinvert | gausian 2", "gausian"), ("invert | channel 9", "9")])
def test_an_error_in_a_pipeline_file_shows_its_line(start, line, word):
    Path("steps.txt").write_bytes(f"{start}gray # grün\r\n{line}\r\ninvert\r\n".encode())
    assert underlined(fail(2, "steps.txt", "run", "@steps.txt", "rgb.png", "-o", "out.png")) == (line.strip(), word)


def test_a_long_line_is_cut_around_the_word():
    line, word = underlined(fail(2, "", "explain", "invert | " * 50 + "oops" + " | invert" * 50))
    assert word == "oops" and len(line) < 160 and line.startswith("...") and line.endswith("...")


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("--predictor is for TIFF", ["out.png", "--predictor"]),
        ("--predictor is for TIFF", ["out.tif", "--predictor", "--compression", "packbits"]),
        ("--keep is for JPEG", ["out.bmp", "--keep", "gps"]),
        ("--keep excludes --strip", ["out.jpg", "--keep", "all", "--strip"]),
        ("owner", ["out.jpg", "--keep", "owner"]),
    ],
)
def test_an_option_for_writing_that_cannot_take_effect(message, words):
    fail(2, message, "run", "", "rgb.png", "-o", *words)
