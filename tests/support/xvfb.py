"""An X server of one's own, with `pixfuse view` on it: keys in, pixels out."""

from __future__ import annotations

import contextlib
import os
import struct
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 1280, 800
PATIENCE = 60
T = TypeVar("T")


def until(condition: Callable[[], T | None], pause: float = 0.02) -> T:
    """The first true result of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the window never got there")
        time.sleep(pause)
    return result


class Display:
    """The server's screen is a file in XWD format: a header, a colour map and the pixels."""

    def __init__(self, number: int, folder: Path) -> None:
        screen = np.memmap(folder / "Xvfb_screen0", np.uint8, "r")
        header = struct.unpack(">25I", bytes(screen[:100]))
        start = header[0] + 12 * header[19]
        self.pixels: NDArray[np.uint8] = screen[start:][: HEIGHT * WIDTH * 4].reshape(HEIGHT, WIDTH, 4)[..., 2::-1]
        # SDL must find this server alone, and nothing of the desktop that the tests are started from.
        no_bus = f"unix:path={folder / 'no-bus'}"
        self.settings = {
            "DISPLAY": f":{number}",
            "SDL_VIDEODRIVER": "x11",
            "XMODIFIERS": "@im=none",
            "DBUS_SESSION_BUS_ADDRESS": no_bus,
            "DBUS_SYSTEM_BUS_ADDRESS": no_bus,
        }

    def xdotool(self, *words: object) -> str:
        command = ["xdotool", *map(str, words)]
        done = subprocess.run(command, env={**os.environ, **self.settings}, capture_output=True, timeout=PATIENCE)
        return done.stdout.decode(errors="replace").strip()

    def press(self, *keys: str) -> None:
        """With less of a delay, SDL takes a second press of a key for the keyboard's own repetition."""
        self.xdotool("key", "--delay", 10, *keys)

    def screenshot(self) -> NDArray[np.uint8]:
        return np.array(self.pixels)

    def title(self) -> str:
        return self.xdotool("search", "--name", " - pixfuse$", "getwindowname")

    @contextlib.contextmanager
    def showing(self, command: Sequence[str | Path], stdout: int = subprocess.PIPE) -> Iterator[subprocess.Popen[str]]:
        """Enters once the command has drawn its window, with the pointer in the corner."""
        self.xdotool("mousemove", WIDTH - 1, HEIGHT - 1)
        settings = {**os.environ, **self.settings}
        with subprocess.Popen(command, env=settings, stdout=stdout, stderr=subprocess.PIPE, text=True) as process:
            try:
                until(lambda: process.poll() is not None or self.title())
                if process.poll() is not None:
                    raise RuntimeError(process.communicate()[1])
                self.xdotool("search", "--name", " - pixfuse$", "windowfocus", "--sync")
                yield process
            finally:
                process.kill()
        until(lambda: not self.title())


@contextlib.contextmanager
def xvfb(folder: Path) -> Iterator[Display]:
    """The server picks a free display, and prints its number when it is ready."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", str(folder)]
    command += ["-nolisten", "tcp", "-noreset", "-nocursor", "-r", "-extension", "GLX"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield Display(int(server.stdout.readline()), folder)
        finally:
            server.terminate()
