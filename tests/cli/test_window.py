"""The real window of pixfuse view, on an X server that the tests start: keys in, screenshots and the pipeline out."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import COMMAND, ROOT, assert_pixels, call, fail, names_in
from PIL import Image
from seeing import as_rgb, enlarged, locate, noise

sys.path.append(str(ROOT / "tests" / "support"))
from xvfb import HEIGHT, WIDTH, until, xvfb

ERROR, NOTICE, ACCENT = (0xA0, 0x21, 0x28), (0x1D, 0x5C, 0x3A), (0xFF, 0xC4, 0x4D)
# Too large to be enlarged, so the window shows it pixel for pixel.
IMAGE = noise(400, 400, 3)
GRAY = IMAGE[..., 1]


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    if not shutil.which("Xvfb") or not shutil.which("xdotool"):
        give_up("window", "Xvfb or xdotool is not installed")
    folder = tmp_path_factory.mktemp("screen")
    Image.fromarray(GRAY).save(folder / "in.png")
    with xvfb(folder) as server:
        problem = call("view", "", folder / "in.png", env={**server.settings, "SDL_VIDEODRIVER": "dummy"}).stderr
        if "SDL2" in problem:
            give_up("window", problem)
        yield server


@pytest.fixture(autouse=True)
def images(scratch_folder):
    Image.fromarray(IMAGE).save("in.png")
    Image.fromarray(GRAY).save("gray.png")


def view(display, *words):
    return display.showing([COMMAND, "view", *words])


def see(display, image):
    """Waits for it, and gives its corner."""
    return until(lambda: locate(display.screenshot(), image))


def has_banner(display, colour):
    return (display.screenshot()[:, 0] == colour).all(axis=1).sum() >= 20


def leave(display, process, *keys):
    display.press(*keys or ["q"])
    printed, errors = process.communicate(timeout=60)
    assert process.returncode == 0 and "runtime error" not in errors, errors
    return printed


def binarised(level):
    return as_rgb(np.where(level < GRAY, 255, 0).astype(np.uint8))


def test_keys_step_a_number_and_the_result_follows_and_is_saved(display):
    with view(display, "channel 1 | threshold 127", "in.png") as process:
        (x, y), (result_x, result_y) = see(display, IMAGE), see(display, binarised(127))
        assert y == result_y and x < WIDTH // 2 < result_x
        display.press("Right", "shift+Up", "Down")
        see(display, binarised(136))
        display.press("s", "Up", "s")
        until(lambda: Path("in-2.png").exists() and has_banner(display, NOTICE))
        display.press("h")
        until(lambda: not locate(display.screenshot(), IMAGE))
        display.press("Escape")
        see(display, IMAGE)
        assert leave(display, process, "Escape") == "channel 1 | threshold 137\n"
    assert_pixels("in-1.png", binarised(136)[..., 0])
    assert_pixels("in-2.png", binarised(137)[..., 0])
    assert names_in(".") == ["gray.png", "in-1.png", "in-2.png", "in.png", "rgb.png"]


def test_each_kind_of_number_has_its_step(display):
    cases = [
        ("gamma 0.40", ["Up"], "gamma 0.41"),
        ("gaussian 2x.5", ["ctrl+Up", "Right", "shift+Up"], "gaussian 2.1x1.5"),
        ("median 3", ["Up"], "median 5"),
        ("open 3 iterations=1", ["shift+Up", "Right", "ctrl+Up"], "open 13 iterations=2"),
        ("add 1 offset=-0.1", ["Down", "Down", "Right", "Up"], "add -1 offset=0.0"),
        ("div (box 3) scale=30000", ["Down", "Right", "Up"], "div (box 1) scale=30100"),
        ("min 1000", ["Down", "Up", "Up"], "min 1010"),
        ("correlate [1e-1 2]", ["Up", "Right", "Down"], "correlate [2e-1 1]"),
        ("convert u8 | rotate 270", ["Up", "shift+Up"], "convert u8 | rotate 1"),
    ]
    with view(display, " | ".join(case[0] for case in cases), "rgb.png") as process:
        display.press(*[key for case in cases for key in [*case[1], "Right"]])
        assert leave(display, process) == " | ".join(case[2] for case in cases) + "\n"


def test_a_refused_step_keeps_the_last_good_picture_and_shows_why(display):
    with view(display, "channel 1", "in.png") as process:
        assert not has_banner(display, ERROR)
        display.press("Up", "Up")
        until(lambda: has_banner(display, ERROR))
        see(display, as_rgb(IMAGE[..., 2]))
        display.press("BackSpace")
        see(display, as_rgb(GRAY))
        until(lambda: not has_banner(display, ERROR))
        display.press("Down", "Down", "Down")
        until(lambda: has_banner(display, ERROR))
        assert leave(display, process) == "channel 0\n"


def test_the_view_follows_its_file_through_broken_edits(display):
    file = Path("p.txt")
    file.write_text("invert\n")

    def replace(text):
        Path("new.txt").write_text(text)
        os.replace("new.txt", file)

    def spoil_in_place():
        with file.open("a") as end:
            end.write("threshld 1")

    with view(display, "@p.txt", "gray.png") as process:
        see(display, as_rgb(255 - GRAY))
        for level, spoil in enumerate([spoil_in_place, file.unlink], 100):
            spoil()
            until(lambda: has_banner(display, ERROR))
            see(display, as_rgb(255 - GRAY) if level == 100 else binarised(100))
            replace(f"# mended\ngray\nthreshold {level}\n")
            see(display, binarised(level))
            until(lambda: not has_banner(display, ERROR))
        replace("channel 0 1 2")
        until(lambda: has_banner(display, ERROR))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "gray | threshold 101\n"


def test_keys_move_between_inputs_and_past_a_bad_one(display):
    Path("bad.png").write_bytes(b"no image")
    with view(display, "invert", "in.png", "bad.png", "gray.png") as process:
        display.press("n")
        until(lambda: has_banner(display, ERROR))
        see(display, 255 - IMAGE)
        display.press("Next")
        see(display, as_rgb(255 - GRAY))
        until(lambda: display.title() == "gray.png (3 of 3): invert - pixfuse")
        display.press("p", "p")
        see(display, 255 - IMAGE)
        leave(display, process)


def test_keys_move_between_pages(display, with_tiff):
    Image.fromarray(GRAY).save("book.tif", save_all=True, append_images=[Image.fromarray(IMAGE)])
    with view(display, "invert", "book.tif") as process:
        display.press("n")
        see(display, 255 - IMAGE)
        leave(display, process)


def test_keys_move_between_slices_and_an_edit_may_make_them_a_volume(display, with_tiff):
    slices = [GRAY, IMAGE[..., 0], IMAGE[..., 2]]
    Image.fromarray(GRAY).save("z.tif", save_all=True, append_images=[Image.fromarray(each) for each in slices[1:]])
    Path("steps.txt").write_text("invert")
    with view(display, "@steps.txt", "z.tif", "--axes", "Z") as process:
        see(display, as_rgb(255 - GRAY))
        Path("steps.txt").write_text("dilate 1x1x3")
        see(display, as_rgb(np.max(slices[:2], axis=0)))
        display.press("n")
        see(display, as_rgb(np.max(slices, axis=0)))
        display.press("p", "p")
        see(display, as_rgb(slices[2]))
        see(display, as_rgb(np.max(slices[1:], axis=0)))
        leave(display, process)


def test_zoom_and_pan_are_shared_and_the_divider_is_dragged(display):
    with view(display, "invert", "in.png") as process:
        part = IMAGE[150:200, 150:200]
        display.press("plus", "plus")
        places = np.array([see(display, enlarged(image, 2)) for image in (part, 255 - part)])
        display.xdotool("mousemove", 100, 600, "mousedown", 1, "mousemove", 130, 580, "mouseup", 1)
        for image, place in zip((part, 255 - part), places + np.array([30, -20]), strict=True):
            until(lambda image=image, place=place: locate(display.screenshot(), enlarged(image, 2)) == tuple(place))
        display.xdotool("mousemove", *places[0] + [30, -20], "click", 4, "click", 4)
        x, y = see(display, enlarged(part, 4))
        assert (x, y) == tuple(places[0] + [30, -20])

        display.press("d", "0")
        x, y = see(display, IMAGE[:, :190])
        display.xdotool("mousemove", WIDTH // 2, HEIGHT // 2, "mousedown", 1, "mousemove", x + 100, y, "mouseup", 1)
        assert see(display, 255 - IMAGE[:, 110:]) == (x + 110, y)
        assert see(display, IMAGE[:, :90]) == (x, y)
        leave(display, process)


def test_keys_choose_bands_the_range_and_stages(display):
    levels = GRAY % 6
    Image.fromarray(np.dstack([IMAGE[..., 0], levels, IMAGE[..., 2]])).save("in.png")
    with view(display, "invert | channel 0 1 2 0", "in.png") as process:
        display.press("b")
        see(display, 255 - np.dstack([levels, IMAGE[..., 2], IMAGE[..., 0]]))
        display.press("b", "b", "r", "r")
        see(display, as_rgb(51 * levels))
        display.press("r", "shift+b", "shift+b", "t")
        see(display, 255 - np.dstack([IMAGE[..., 0], levels, IMAGE[..., 2]]))
        leave(display, process)


def test_the_values_under_the_pointer_are_shown(display):
    """The text is drawn, so it is read by comparing it with the same digits in the pipeline's line."""
    red, green, blue = IMAGE[20, 30]
    with view(display, f"stack 0 () 30 20 {red} {green} {blue}", "in.png") as process:
        x, y = see(display, IMAGE)
        display.xdotool("mousemove", x + 30, y + 20)
        until(lambda: (display.screenshot()[-52:-28] == ACCENT).all(axis=2).any())
        shot = display.screenshot()[..., 0]
        values, text = f"{red} {green} {blue}", "stack 0 () 30 20 "

        def ink(top, letter, count):
            cells = shot[top : top + 20, 8 + 9 * letter : 8 + 9 * (letter + count)]
            return cells == cells.max()

        np.testing.assert_array_equal(ink(HEIGHT - 49, 2, 2), ink(8, text.index("30"), 2))
        np.testing.assert_array_equal(ink(HEIGHT - 49, 7, 2), ink(8, text.index("20"), 2))
        np.testing.assert_array_equal(ink(HEIGHT - 49, 12, len(values)), ink(8, len(text), len(values)))
        display.xdotool("mousemove", 8 + 9 * text.index("20"), 15, "click", 1)
        display.press("Up")
        assert " 30 21 " in leave(display, process)


def test_a_terminal_gets_the_pipeline_quoted_for_the_shell(display):
    shutil.copy("in.png", "it's.png")
    reading, writing = pty.openpty()
    with display.showing([COMMAND, "view", 'min (load "it\'s.png")', "in.png"], stdout=writing) as process:
        leave(display, process)
    printed = os.read(reading, 1000).decode().strip()
    os.close(reading)
    os.close(writing)
    assert subprocess.check_output(f"printf %s {printed}", shell=True) == b'min (load "it\'s.png")'


def test_without_a_usable_window_the_message_says_what_to_do(display):
    invisible = {**display.settings, "SDL_VIDEODRIVER": "dummy"}
    assert "-o sheet.png" in fail(1, "the display does not answer", "view", "", "in.png", env=invisible).stderr
    Path("libSDL2-2.0.so.0").touch()
    fail(1, "libsdl2-2.0-0", "view", "", "in.png", env={**display.settings, "LD_LIBRARY_PATH": str(Path.cwd())})


def test_a_share_of_white_is_stepped(display):
    with view(display, "threshold 50%", "gray.png") as process:
        see(display, binarised(127.5))
        display.press("shift+Up", "ctrl+Down")
        see(display, binarised(0.599 * 255))
        assert leave(display, process) == "threshold 59.9%\n"


def test_the_uses_of_a_parameter_step_together_and_follow_the_file(display):
    Path("p.txt").write_text("threshold $t")
    with view(display, "@p.txt", "gray.png", "--set", "t=99") as process:
        see(display, binarised(99))
        Path("p.txt").write_text("threshold $t | max $t")
        see(display, np.maximum(binarised(99), 99))
        display.press("Up", "t")
        see(display, binarised(100))
        see(display, np.maximum(binarised(100), 100))
        assert leave(display, process) == "threshold 100 | max 100\n"


def test_a_saved_measurement_is_the_file_that_run_writes(display, tifffile, need_format):
    need_format("xml")
    tifffile.imwrite("cells.ome.tif", np.stack([GRAY, 255 - GRAY, GRAY // 2]), metadata={"axes": "ZYX"})
    with view(display, "invert", "cells.ome.tif", "--pages", "2") as process:
        see(display, as_rgb(255 - GRAY // 2))
        display.press("s")
        until(lambda: has_banner(display, NOTICE))
        leave(display, process)
    assert call("run", "invert", "cells.ome.tif", "--pages", "2", "-o", "run.ome.tif").returncode == 0
    assert Path("cells-1.ome.tif").read_bytes() == Path("run.ome.tif").read_bytes()
