"""Signals, full disks, little memory, and outputs that are not plain files."""

import io
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from driver import COMMAND, GRAY, TIMEOUT, assert_pixels, call, fail, is_sanitized, limited, names_in, snapshot, succeed
from PIL import Image

MEGABYTE = 1 << 20


def start_and_stall(handling, number):
    """Starts a run whose input stops short, and waits until it has begun its output."""
    process = subprocess.Popen(
        [COMMAND, "run", "", "-", "-o", "gray.png"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, handling),
    )
    assert process.stdin
    process.stdin.write(b"P2 2 1 255\n100 20")
    process.stdin.flush()
    deadline = time.monotonic() + TIMEOUT
    while len(names_in(".")) == 2:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_everything_as_it_was(number):
    before = snapshot()
    with start_and_stall(signal.SIG_DFL, number) as process:
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
    assert snapshot() == before


def test_nohup_is_respected():
    with start_and_stall(signal.SIG_IGN, signal.SIGHUP) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(b"0\n", TIMEOUT)
    assert process.returncode == 0
    assert_pixels("gray.png", np.array([[100, 200]]))


@pytest.mark.parametrize("side", [64, 1024])
@pytest.mark.parametrize("output", ["gray.png", "out.jpg", "out.pgm", "out.bmp"])
def test_a_disk_that_fills_up(output, side):
    Image.effect_noise((side, side), 90).save("in.pgm")
    full = limited(resource.RLIMIT_FSIZE, 1000)
    fail(1, f"{output}: cannot write it: File too large", "run", "", "in.pgm", "-o", output, preexec_fn=full)


def test_a_read_only_file_is_not_replaced():
    Path("gray.png").chmod(0o444)
    if os.access("gray.png", os.W_OK):
        pytest.skip("this user may write to read-only files")
    fail(1, "gray.png: cannot write it: Permission denied", "run", "", "rgb.png", "-o", "gray.png")


def test_a_fifo_is_written_to_and_not_replaced():
    os.mkfifo("pipe.pgm")
    with os.fdopen(os.open("pipe.pgm", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        succeed("run", "", "gray.png", "-o", "pipe.pgm")
        assert_pixels(io.BytesIO(pipe.read()), GRAY)
    assert Path("pipe.pgm").is_fifo()


def test_a_character_device_is_written_to_and_not_replaced():
    controller, terminal = os.openpty()
    succeed("run", "", "gray.png", "-o", os.ttyname(terminal), "--format", "pgm")
    assert os.read(controller, 2) == b"P5"
    os.close(controller)
    os.close(terminal)


@pytest.mark.parametrize(
    "words", [["--help"], ["ops", "--json"], ["info", "rgb.png"], ["run", "", "rgb.png", "-o", "-", "--format=png"]]
)
def test_a_failed_write_to_standard_output(words):
    reading, writing = os.pipe()
    os.close(reading)
    fail(1, "standard output", *words, stdout=writing)
    os.close(writing)
    fail(1, "standard output", *words, preexec_fn=lambda: os.close(1))


@pytest.mark.parametrize(("source", "output"), [("in.png", "out.jpg"), ("in.jpg", "out.png"), ("in.ppm", "out.ppm")])
def test_too_little_memory_at_any_point(source, output):
    if is_sanitized():
        pytest.skip("a sanitizer cannot run with a limit on the address space")
    Image.new("RGB", (2000, 1500), "teal").save(source, progressive=True)
    before, refusals = snapshot(), 0
    for megabytes in range(12, 400, 2):
        words = ["run", "gaussian 2 | gaussian 3", source, "-o", output, "--threads=2"]
        done = call(*words, preexec_fn=limited(resource.RLIMIT_AS, megabytes * MEGABYTE))
        if done.returncode == 0:
            break
        if "error while loading shared libraries" not in done.stderr:
            assert done.returncode == 1 and "out of memory" in done.stderr, (megabytes, done.stderr)
            refusals += 1
        assert snapshot() == before
    assert refusals and Path(output).exists()
