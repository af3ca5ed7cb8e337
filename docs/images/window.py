"""Takes the screenshot of `pixfuse view` for the README and docs/view.md.

Usage: python3 docs/images/window.py [PIXFUSE]. Needs NumPy, Pillow, Xvfb and xdotool.
"""

import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER.parents[1] / "tests" / "support"))
from xvfb import xvfb  # noqa: E402

WIDTH, HEIGHT = 900, 440
PIPELINE = "gray | div (close 31) scale=255 | sauvola 31 k=0.2"


def main() -> None:
    pixfuse = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else FOLDER.parents[1] / "build" / "pixfuse"
    with (
        tempfile.TemporaryDirectory() as scratch,
        xvfb(Path(scratch)) as display,
        display.showing([pixfuse, "view", PIPELINE, FOLDER / "scan-before.jpg"]),
    ):
        display.xdotool("getwindowfocus", "windowsize", WIDTH, HEIGHT, "mousemove", 200, 240)
        display.press("Left")
        time.sleep(1)
        Image.fromarray(display.screenshot()[:HEIGHT, :WIDTH]).save(FOLDER / "view.png", optimize=True)


if __name__ == "__main__":
    main()
