"""Names and text from files cannot steer a terminal or forge a line."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from driver import call, json_lines, succeed

NAMES = {
    "a\x1b[2Jb": r"a\x1b[2Jb",
    "a\nb\r\t\x7f": r"a\nb\r\t\x7f",
    "c1\x9b\x85": r"c1\xc2\x9b\xc2\x85",
    "bad\udc9b\udcff\udcc3": r"bad\x9b\xff\xc3",
    "\u202egnp\u2028": r"\xe2\x80\xaegnp\xe2\x80\xa8",
    "Größe 図 \U0001f600": "Größe 図 \U0001f600",
}


def printed(done):
    text = done.stdout.decode() + done.stderr
    assert "\ufffd" not in text and all(c == "\n" or unicodedata.category(c) != "Cc" for c in text), text
    return text


@pytest.mark.parametrize(
    "words",
    [
        ["info", "NAME.png"],
        ["info", "NAME.absent"],
        ["info", "NAME.png", "--pages", "1"],
        ["run", "", "NAME.png", "-o", "out.png", "--time"],
        ["run", "", "NAME.png", "-o", "./"],
        ["run", "", "rgb.png", "-o", "NAME.png/{name}.png"],
        ["run", "@NAME.absent", "rgb.png", "-o", "out.png"],
        ["view", "channel 9", "NAME.png", "-o", "out.png"],
        ["NAME"],
    ],
    ids=" ".join,
)
def test_a_name_is_escaped_wherever_it_is_printed(words):
    for name, escaped in NAMES.items():
        shutil.copy("rgb.png", f"{name}.png")
        assert escaped in printed(call(*[word.replace("NAME", name) for word in words]))


def test_json_has_the_name_itself_and_no_raw_controls():
    shutil.copy("rgb.png", "a\x1b\x7f\x9b\n.png")
    done = succeed("info", "a\x1b\x7f\x9b\n.png", "--json")
    assert printed(done).count("\n") == 1 and json_lines(done)[0]["input"] == "a\x1b\x7f\x9b\n.png"


def test_a_pipeline_is_escaped_where_it_is_quoted():
    shutil.copy("rgb.png", "é\x1b.png")
    Path("steps.txt").write_text("min (load 'é\x1b.png') | gausian 2")
    line, marks = printed(call("explain", "@steps.txt")).splitlines()[-2:]
    assert r"é\x1b.png" in line and marks == " " * line.index("gausian") + "^" * 7
    printed(succeed("explain", "min (load 'é\x1b.png')", "rgb.png"))


def test_text_within_a_file_is_escaped(tifffile):
    metadata = {"axes": "ZYX", "unit": "\x1b[31mm", "spacing": 2}
    tifffile.imwrite("stack.tif", np.zeros((2, 5, 6), np.uint8), imagej=True, resolution=(4, 4), metadata=metadata)
    assert "[31mm" in printed(succeed("info", "stack.tif"))
