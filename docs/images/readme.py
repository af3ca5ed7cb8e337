"""Draws a dim, noisy photograph of a page and makes the README's pictures from it.

Usage: python3 docs/images/readme.py [PIXFUSE]. Needs NumPy and Pillow 10.1 or newer.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FOLDER = Path(__file__).resolve().parent
WIDTH, HEIGHT = 720, 400
PIPELINE = "document | deskew"
TEXT = "Write the pipeline once.\nIt runs on the CPU\nor a GPU, with the\nsame bytes everywhere."


def draw_page() -> Image.Image:
    """Brown ink on underexposed paper."""
    ink = Image.new("L", (WIDTH, HEIGHT))
    font = ImageFont.load_default(54)
    ImageDraw.Draw(ink).multiline_text((50, 44), TEXT, 255, font, spacing=23, stroke_width=0.4)
    ink = ink.rotate(-3, Image.Resampling.BICUBIC)
    y, x = np.indices((HEIGHT, WIDTH))
    light = (1 - 0.0003 * x - 0.0003 * y) * (1 - 0.62 * np.asarray(ink) / 255)
    page = light[..., None] * [104, 86, 62] + np.random.default_rng(1).normal(0, 6, (HEIGHT, WIDTH, 3))
    return Image.fromarray(np.rint(page).clip(0, 255).astype(np.uint8))


def main() -> None:
    command = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else FOLDER.parents[1] / "build" / "pixfuse"
    draw_page().save(FOLDER / "before.jpg", quality=70)
    subprocess.run([command, "run", PIPELINE, "before.jpg", "-o", "after.png"], cwd=FOLDER, check=True)


if __name__ == "__main__":
    main()
