"""Draws a striped picture and makes the pictures of frequency.md from it.

Usage: python3 docs/images/frequency.py [PIXFUSE]. Needs NumPy and Pillow.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

FOLDER = Path(__file__).resolve().parent
SIDE = 256
STRIPE_FX, STRIPE_FY = 0.156, -0.094
NOTCH = "notch 0.156 -0.094 0.015 border=wrap"
PIPELINES = {
    "spectrum": "spectrum | levels 90 220",
    "clean": NOTCH,
    "mirrored": "notch 0.156 -0.094 0.015",
    "lowpass": f"{NOTCH} | lowpass 0.04",
    "highpass": f"{NOTCH} | highpass 0.03 offset=128",
    "masked": "fftmask mask.png",
}


def draw_striped() -> Image.Image:
    """Cells on an unevenly lit slide."""
    y, x = np.indices((SIDE, SIDE))
    scene = 205 - 0.2 * x - 0.1 * y
    for column, row, radius in [(70, 72, 44), (182, 58, 28), (168, 166, 52), (58, 192, 30), (226, 226, 14)]:
        body = np.hypot(x - column, (y - row) * 1.15) - radius
        nucleus = np.hypot(x - column - radius / 4, y - row + radius / 6) - radius / 3
        scene -= 35 * np.clip(-body, 0, 1) + 35 * np.exp(-(body**2) / 4) + 50 * np.clip(-nucleus, 0, 1)
    stripes = 35 * np.sin(2 * np.pi * (STRIPE_FX * x + STRIPE_FY * y))
    return Image.fromarray(np.rint(scene + stripes).clip(0, 255).astype(np.uint8))


def draw_mask() -> Image.Image:
    mask = Image.new("L", (SIDE, SIDE), "white")
    for sign in (1, -1):
        x, y = (SIDE // 2 + sign * round(f * SIDE) for f in (STRIPE_FX, STRIPE_FY))
        ImageDraw.Draw(mask).ellipse((x - 5, y - 5, x + 5, y + 5), fill="black")
    return mask


def main() -> None:
    command = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else FOLDER.parents[1] / "build" / "pixfuse"
    draw_striped().save(FOLDER / "striped.png")
    draw_mask().save(FOLDER / "mask.png")
    for name, pipeline in PIPELINES.items():
        subprocess.run([command, "run", pipeline, "striped.png", "-o", f"{name}.png"], cwd=FOLDER, check=True)


if __name__ == "__main__":
    main()
