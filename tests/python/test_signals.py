"""Ctrl-C and other signals during a long call. No test assumes a speed: its image grows until a signal falls inside."""

import contextlib
import os
import signal

import numpy as np
import pytest
from samples import assert_same, noise

import pixfuse
from pixfuse import Pipeline, _native

HEIGHTS = [512 << doublings for doublings in range(7)]
MATRIX = "correlate [" + "; ".join(" ".join(map(str, row)) for row in noise((61, 61)) + 1.0) + "] divide=500000"


@contextlib.contextmanager
def signals_to(handler):
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def is_interrupted(call, when=lambda: True):
    """Sends Ctrl-C once, as soon as `when` holds."""
    pressed = []

    def press(*arguments):
        if not pressed and when():
            pressed.append(True)
            signal.default_int_handler(*arguments)

    with contextlib.suppress(KeyboardInterrupt), signals_to(press):
        call()
        assert not pressed
    return bool(pressed)


def is_partly_filled(out):
    sample = out[::16, ::16]
    return sample.any() and not sample.all()


@pytest.fixture(params=[1, 2], ids=["one thread", "two threads"])
def threads(request):
    pixfuse.set_threads(request.param)
    yield
    pixfuse.set_threads(0)


@pytest.mark.parametrize("text", ["median 31", "gaussian 60", MATRIX], ids=["median", "gaussian", "matrix"])
def test_ctrl_c_ends_a_run_and_the_next_is_right(threads, text):
    pipeline = Pipeline(text)
    for height in HEIGHTS:
        image = noise((height, 2048), "float32") + 1
        out = np.zeros_like(image)
        stopped = is_interrupted(lambda: pipeline(image, out=out, device="cpu"), lambda: is_partly_filled(out))  # noqa: B023
        if stopped and not out.all():
            assert_same(pipeline(image, out=out, device="cpu"), Pipeline(text)(image, device="cpu"))
            return
    pytest.fail("every run went on to its end")


def test_a_run_goes_on_after_a_handler_that_uses_pixfuse_itself(threads):
    pipeline, small, results = Pipeline("median 31"), noise((600, 600)), []

    def handle(*_):
        if not results and is_partly_filled(out):
            results.append(None)
            results.append(pixfuse.invert(small, device="cpu"))

    for height in HEIGHTS:
        image = noise((height, 2048), "float32") + 1
        out = np.zeros_like(image)
        with signals_to(handle):
            pipeline(image, out=out, device="cpu")
        if results:
            break
    assert_same(results[1], 255 - small)
    assert_same(out, pipeline(image, device="cpu"))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_ctrl_c_ends_a_write_and_leaves_no_file(tmp_path, name):
    row = noise((1, 4096, 3))
    for height in [1024, 4096, 16384, 65000]:
        image = np.broadcast_to(row, (height, 4096, 3))[:, ::-1]
        if is_interrupted(lambda: pixfuse.write(tmp_path / name, image)) and not os.listdir(tmp_path):  # noqa: B023
            return
        (tmp_path / name).unlink()
    pytest.fail("every write went on to its end")


def test_ctrl_c_ends_a_read_that_waits_for_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDWR), "wb", buffering=0) as pipe:
        pipe.write(b"P5 100 100 255\n" + bytes(5000))
        assert is_interrupted(lambda: pixfuse.read(tmp_path / "pipe"))


def test_ctrl_c_ends_a_file_and_the_runner_goes_on(tmp_path):
    source, target = os.fsencode(tmp_path / "in.pgm"), os.fsencode(tmp_path / "out.pgm")
    runner = _native.create_runner(Pipeline("convert f32 | median 31 | convert u8")._handle, "cpu", 2)

    def process():
        _native.process_file(runner, source, target, _native.create_options())

    for height in HEIGHTS:
        pixfuse.write(tmp_path / "in.pgm", noise((height, 2048)))
        if is_interrupted(process) and os.listdir(tmp_path) == ["in.pgm"]:
            break
        os.unlink(target)
    else:
        pytest.fail("every file went on to its end")
    pixfuse.write(tmp_path / "in.pgm", np.full((40, 40), 7, "uint8"))
    process()
    assert_same(pixfuse.read(tmp_path / "out.pgm"), np.full((40, 40), 7, "uint8"))


def test_ctrl_c_ends_a_batch_and_a_folder(threads, tmp_path):
    pipeline, image = Pipeline("median 31"), noise((256, 512), "float32")
    assert is_interrupted(lambda: pipeline.batch([image] * 512))
    assert_same(pipeline.batch([image[:40]])[0], pipeline(image[:40]))
    pixfuse.write(tmp_path / "0.pfm", image)
    for number in range(1, 512):
        (tmp_path / f"{number}.pfm").symlink_to("0.pfm")
    out = tmp_path / "out"
    assert is_interrupted(
        lambda: pixfuse.run(pipeline, tmp_path, f"{out}/", device="cpu"), lambda: any(out.glob("*.pfm"))
    )
    assert len(list(out.iterdir())) < 512
    assert not list(out.glob(".*"))
