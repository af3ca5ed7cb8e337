"""Several images in a PNM or PFM file, and what their headers say."""

from pathlib import Path

import numpy as np
import pytest
from driver import fail, json_lines, pixels, succeed

IMAGES = [
    (b"P5 2 1 255\nP5", [[80, 53]]),
    (b"P2 1 2 255 7 # P2 1 1\n8\n\n", [[7], [8]]),
    (b"P6\r\n1 1\r\n255\r\n\1\2\3\r\n", [[[1, 2, 3]]]),
    (b"P1 2 1 01", [[255, 0]]),
    (b"P4 1 1\n\x80", [[0]]),
]
ALL = b"".join(data for data, _ in IMAGES)
LARGE = b"P5 4096 2049 255\n" + bytes(4096 * 2049)


@pytest.mark.parametrize("source", ["in.pnm", "-"])
def test_later_images_are_pages(source):
    Path("in.pnm").write_bytes(ALL)
    assert json_lines(succeed("info", source, "--json", input=ALL))[0]["pages"] == len(IMAGES)
    fail(1, "holds one page, and the input has 5", "run", "", source, "-o", "out.png", input=ALL)
    succeed("run", "", source, "-o", "pages/{page}.png", input=ALL)
    assert [pixels(path).tolist() for path in sorted(Path("pages").iterdir())] == [image for _, image in IMAGES]


def test_an_image_after_a_large_one_is_not_lost_from_a_pipe():
    words = ["run", "", "-", "-o", "out.pgm"]
    fail(1, "another image follows the first in this pipe; give --pages 0-", *words, input=LARGE + ALL)
    succeed(*words, "--pages=1", input=LARGE + ALL)
    assert pixels("out.pgm").tolist() == IMAGES[0][1]
    for data, more in ((LARGE + ALL, ["--pages=0"]), (LARGE, [])):
        succeed(*words, *more, input=data, env={"TMPDIR": "/nowhere"})
        assert pixels("out.pgm").shape == (2049, 4096)


@pytest.mark.parametrize("source", ["in.pgm", "-"])
@pytest.mark.parametrize("rest", [b"\n", b"\0\0\0", b"\nProduced by a scanner\n"])
def test_other_bytes_after_an_image_are_no_page(rest, source):
    Path("in.pgm").write_bytes(IMAGES[0][0] + rest)
    succeed("run", "", source, "-o", "out.png", input=IMAGES[0][0] + rest)
    assert pixels("out.png").tolist() == IMAGES[0][1]


@pytest.mark.parametrize(
    ("rest", "message"), [(b"P5 2 2 255\nabc", "truncated"), (b"P5 x", "the width"), (b"P7\n", "different formats")]
)
def test_a_damaged_later_image_fails_by_its_page(rest, message):
    Path("in.pgm").write_bytes(IMAGES[0][0] + rest)
    assert "page 1" in fail(1, message, "run", "", "in.pgm", "-o", "out.png", "--pages=1").stderr


def test_tolerant_gives_the_whole_rows():
    succeed("run", "", "-", "-o", "out.png", "--tolerant", input=b"P5 2 3 51\n\1\2\3")
    assert pixels("out.png").tolist() == [[5, 10], [0, 0], [0, 0]]


def test_the_maxval_is_white_with_raw():
    succeed("run", "threshold 50%", "-", "-o", "out.png", "--raw", input=b"P2 2 1 1000 499 501")
    assert pixels("out.png").tolist() == [[0, 255]]


@pytest.mark.parametrize(("pipeline", "scale", "values"), [("flip x", b"-0.25", [2, 1]), ("mul 2", b"-1.0", [2, 4])])
def test_a_pfm_keeps_its_scale_while_it_keeps_its_levels(pipeline, scale, values):
    data = b"Pf\n1 1\n-1\n\0\0\0\0Pf\n2 1\n0.25\n" + np.array([1, 2], ">f4").tobytes()
    done = succeed("run", pipeline, "-", "-o", "-", "--format=pfm", "--pages=1", input=data)
    assert done.stdout == b"Pf\n2 1\n" + scale + b"\n" + np.array(values, "<f4").tobytes()
