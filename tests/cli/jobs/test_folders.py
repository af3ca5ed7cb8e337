"""Large batches: folders within folders, resuming, and many files at once."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from driver import COMMAND, GRAY, TIMEOUT, assert_pixels, call, fail, json_lines, succeed
from PIL import Image

TREE = ["a.png", "sub/a.png", "sub/deep/b.png", "z.png"]


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def picture(number):
    return np.roll(GRAY, number)[: 20 - number % 3]


def make(folder, names):
    for number, name in enumerate(names):
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(number)).save(Path(folder, name), "PNG")


@pytest.mark.parametrize(
    ("out", "folder", "ending"),
    [
        ("out", "out", ".png"),
        ("clean/{name}.pgm", "clean", ".pgm"),
        ("{{x}}/{name}-2.{ext}", "{x}", "-2.png"),
        ("new/{dir}/{name}.png", "new/scans", ".png"),
    ],
)
@pytest.mark.parametrize("given", ["scans", "scans/"])
def test_recursive_mirrors_the_folders(given, out, folder, ending):
    make("scans", TREE)
    Path("scans/sub/notes.txt").write_text("no image")
    Path("scans/sub/loop").symlink_to("..")
    done = succeed("run", "invert", given, "-o", out, "--recursive")
    assert "passed over 2 entries" in done.stderr
    assert files_in(folder) == [name.replace(".png", ending) for name in TREE]
    for number, name in enumerate(TREE):
        assert_pixels(Path(folder, name.replace(".png", ending)), 255 - picture(number))


def test_results_within_the_input_folder_are_not_taken_again():
    make("scans", TREE)
    for _ in range(2):
        succeed("run", "invert", "scans", "-o", "scans/out/", "--recursive")
    assert files_in("scans/out") == TREE


def test_without_recursive_it_is_suggested():
    make("scans", ["sub/a.png"])
    fail(1, "--recursive", "run", "invert", "scans", "-o", "out")


def test_skip_existing_resumes():
    make("scans", TREE)
    Path("out/sub").mkdir(parents=True)
    Path("out/sub/a.png").write_bytes(b"kept")
    Path("out/z.png").write_bytes(b"kept")
    done = succeed("run", "invert", "scans", "-o", "out", "--recursive", "--skip-existing", "--json")
    lines = json_lines(done)
    assert [line["output"] for line in lines] == [f"out/{name}" for name in TREE]
    assert [(line["ok"], line["skipped"]) for line in lines] == [(True, False), (True, True)] * 2
    assert "skipped 2 of 4" in done.stderr and Path("out/z.png").read_bytes() == b"kept"
    assert_pixels("out/sub/deep/b.png", 255 - picture(2))


@pytest.mark.parametrize("device", ["cpu", "opencl", "cuda"])
def test_many_files_at_once_each_get_their_own_result(device):
    if call("explain", "", "--device", device).returncode != 0:
        pytest.skip(f"there is no {device} device")
    names = [f"{number:02}.png" for number in range(60)]
    make("scans", names)
    for broken in (7, 8, 41):
        Path("scans", names[broken]).write_bytes(Path("scans", names[broken]).read_bytes()[:200])
    done = call("run", "invert", "scans", "-o", "out", "--json", "--device", device)
    assert done.returncode == 1 and "3 of 60 files failed" in done.stderr
    for number, (name, line) in enumerate(zip(names, json_lines(done), strict=True)):
        assert (line["input"], line["ok"]) == (f"scans/{name}", number not in (7, 8, 41))
        if line["ok"]:
            assert_pixels(f"out/{name}", 255 - picture(number))
    assert len(files_in("out")) == 57


def test_each_file_reports_its_own_level():
    Path("scans").mkdir()
    for level in range(10, 40):
        Image.fromarray(np.array([[level, 200]], np.uint8)).save(f"scans/{level}.png")
    lines = json_lines(succeed("run", "otsu", "scans", "-o", "out", "--json"))
    assert [line["values"]["otsu"] for line in lines] == list(range(10, 40))


def start_held_batch(**keywords):
    """A batch that cannot get past its pipes until they are written to."""
    for name in ("first.png", "second.png"):
        os.mkfifo(name)
    words = ["run", "invert", "first.png", "second.png", "-o", "out/"]
    return subprocess.Popen([COMMAND, *words], **keywords)


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    with start_held_batch(stderr=theirs) as process:
        os.close(theirs)
        # The pipes may be opened in either order, and the line appears only after a pause.
        feeders = [subprocess.Popen(["sh", "-c", f"(sleep 0.4; cat gray.png) > {n}.png"]) for n in ("first", "second")]
        assert [each.wait(TIMEOUT) for each in (*feeders, process)] == [0, 0, 0]
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    assert "50%, 1 of 2 files, 0:" in shown and " left" in shown and shown.endswith("\r\033[K")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_batch_leaves_whole_files_and_resumes(stop):
    Path("scans").mkdir()
    large = np.random.default_rng(4).integers(0, 256, (700, 900), dtype=np.uint8)
    Image.fromarray(large).save("scans/00.pgm")
    for number in range(1, 40):
        os.link("scans/00.pgm", f"scans/{number:02}.pgm")
    words = ["run", "invert", "scans", "-o", "out/{name}.png"]
    with subprocess.Popen([COMMAND, *words]) as process:
        while not Path("out/03.png").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(stop)
    succeed(*words, "--skip-existing")
    for number in range(40):
        assert_pixels(f"out/{number:02}.png", 255 - large)
    assert_pixels("scans/00.pgm", large)


@pytest.mark.parametrize(
    ("out", "results"),
    [
        ("{dir}/{name}.pgm", ["a.pgm", "sub/b.pgm"]),
        ("{dir}/{name}-2.png", ["a-2.png", "sub/b-2.png"]),
        ("{dir}/clean/", ["clean/a.png", "sub/clean/b.png"]),
    ],
)
def test_a_batch_that_writes_beside_its_inputs_resumes(out, results):
    inputs = ["a.png", "sub/b.png"]
    make("scans", inputs)
    words = ["run", "invert", "scans", "-o", out, "--recursive"]
    succeed(*words)
    Path("scans", results[1]).unlink()
    fail(2, f"scans/{results[0]}", *words)
    assert "passed over 1 file that is another's output" in succeed(*words, "--skip-existing").stderr
    assert files_in("scans") == sorted(inputs + results)
    for number, name in enumerate(results):
        assert_pixels(Path("scans", name), 255 - picture(number))


def test_the_working_folder_is_not_entered_if_the_results_go_there():
    make("scans", ["a.png"])
    Path("scans/out").mkdir()
    for _ in range(2):
        succeed("run", "invert", "..", "-o", "{name}.png", "--recursive", cwd="scans/out")
    assert files_in("scans") == ["a.png", "out/a.png"]
