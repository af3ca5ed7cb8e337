"""Draws an input for each job of cookbook.md, runs the job, and makes the page's pictures.

Usage: python3 docs/images/cookbook.py [PIXFUSE]. Needs NumPy and Pillow 10.1 or newer.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FOLDER = Path(__file__).resolve().parent
WIDTH, HEIGHT = 360, 240
TEXT = (
    "The tide tables for March are\nposted by the harbour office.\nBoats over nine metres must\n"
    "wait for high water before\ncrossing the bar at dawn."
)
# Each job's input, pipeline and output, as the page has them.
JOBS = [
    ("page.jpg", "document | despeckle 16 of=black | deskew", "clean.png"),
    (
        "cells.png",
        "div (load flat.png) scale=30000 | median 5 | tophat 101 shape=disk | stretch | convert u8",
        "nuclei.png",
    ),
    ("bands.tif", "cast f32 | div (sub (channel 3) (channel 2)) (add (channel 3) (channel 2)) | box 9", "ndvi.tif"),
    (
        "city.png",
        "rgb | cover 256x256 filter=linear | crop 224x224 | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]",
        "input.tif",
    ),
    ("city.png", "linear | fit 400x400 | srgb | convert u8 | unsharp 0.7", "small.png"),
]
NUCLEI = "gaussian 1.5 | tophat 51 | otsu | fillholes | despeckle 40"
# Each picture, from a file and what it takes to show that.
PICTURES = {
    "scan-before.jpg": ("page.jpg", "resize 50%"),
    "scan-after.png": ("clean.png", "resize 50% filter=area"),
    "cells-before.jpg": ("cells.png", "convert u8"),
    "cells-after.jpg": ("nuclei.png", ""),
    "bands-before.jpg": ("bands.tif", "channel 2 1 0 | levels 0 110"),
    "bands-after.jpg": ("ndvi.tif", "levels -0.5 1 | convert u8"),
    "city-plain.jpg": ("city.png", "fit 400x400"),
    "city-model.jpg": ("input.tif", "levels -2.2 2.7 | convert u8"),
    "city-thumbnail.jpg": ("small.png", ""),
}


def save_bytes(samples: np.ndarray, path: Path) -> None:
    Image.fromarray(np.rint(samples).clip(0, 255).astype(np.uint8)).save(path)


def draw_page(path: Path, random: np.random.Generator) -> None:
    """In its shadow the paper is darker than the ink is elsewhere."""
    ink = Image.new("L", (2 * WIDTH, 2 * HEIGHT))
    ImageDraw.Draw(ink).multiline_text((50, 62), TEXT, 255, ImageFont.load_default(45), spacing=30, stroke_width=0.4)
    ink = ink.rotate(5, Image.Resampling.BICUBIC)
    for left, top in random.integers(0, ink.size, (250, 2)):
        ImageDraw.Draw(ink).rectangle((left, top, left + 1, top + 1), 255)
    y, x = np.indices((2 * HEIGHT, 2 * WIDTH)) / 2
    shadow = 1 - 0.62 / (1 + np.exp((300 - x - 0.5 * y) / 22))
    stain = np.exp(-((np.hypot(x - 90, y - 160) / 55) ** 4))[..., None] * [0.08, 0.16, 0.3]
    light = (shadow * (1 - 0.58 * np.asarray(ink) / 255))[..., None] * (1 - stain)
    save_bytes(light * [238, 228, 205] + random.normal(0, 2, light.shape), path)


def draw_cells(path: Path, flat_path: Path, random: np.random.Generator) -> None:
    """Nuclei in a haze, through a lens that darkens the corners, on a sensor with hot pixels."""
    y, x = np.indices((HEIGHT, WIDTH))
    flat = 1 / (1 + (np.hypot(x - 170, y - 110) / 190) ** 2) ** 2
    scene = 14000 + 30.0 * x
    for column, row, radius, glow in random.uniform([0, 0, 6, 9000], [WIDTH, HEIGHT, 12, 20000], (60, 4)):
        scene += glow * np.exp(-((np.hypot(x - column, y - row) / radius) ** 6))
    scene = random.normal(scene * flat, 400) + 40000 * (random.random(flat.shape) < 0.003)
    Image.fromarray(scene.clip(0, 65535).astype(np.uint16)).save(path)
    Image.fromarray((40000 * flat).astype(np.uint16)).save(flat_path)


def draw_slides(folder: Path, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Nuclei with dark nucleoli in a haze, among specks. Gives the x, y and radius of each nucleus, by file."""
    folder.mkdir()
    y, x = np.indices((HEIGHT, WIDTH))
    places = np.mgrid[30:WIDTH:50, 30:HEIGHT:45].reshape(2, -1).T
    drawn = {}
    for name in "a1.tif", "a2.tif", "a3.tif":
        centres = random.permutation(places)[:20] + random.uniform(-8, 8, (20, 2))
        drawn[name] = np.column_stack([centres, random.uniform(7, 12, 20)])
        scene = 3000 + 12.0 * x + 60000 * (random.random(x.shape) < 0.0004)
        for column, row, radius in drawn[name]:
            inside, nucleolus = np.hypot(x - column, y - row) < radius, np.hypot(x - column - 1, y - row) < 2.5
            scene += random.uniform(11000, 17000) * (inside & ~nucleolus)
        Image.fromarray(random.normal(scene, 700).clip(0, 65535).astype(np.uint16)).save(folder / name)
    return drawn


def show_nuclei(work: Path) -> None:
    """The first slide, with the box and the label of each of its rows."""
    with Image.open(work / "slides/a1.tif") as slide:
        picture = Image.fromarray((np.asarray(slide) / 100).clip(0, 255).astype(np.uint8)).convert("RGB")
    draw = ImageDraw.Draw(picture)
    for row in csv.DictReader((work / "nuclei.csv").read_text().splitlines()):
        if row["input"] == "slides/a1.tif":
            left, top, width, height = (int(row[name]) for name in ("left", "top", "width", "height"))
            draw.rectangle((left - 1, top - 1, left + width, top + height), outline=(255, 200, 40))
            draw.text((left + width + 3, top - 2), row["label"], (255, 200, 40))
    picture.save(FOLDER / "nuclei-measured.jpg", quality=90, subsampling=0)


def draw_fields(path: Path, random: np.random.Generator) -> None:
    """Blue, green, red and near infrared, of fields by a river."""
    y, x = np.indices((HEIGHT, WIDTH))
    soil, leaves, water = np.array([[48, 66, 84, 100], [14, 48, 18, 190], [52, 44, 30, 14]])
    growth = random.random((9, 9, 1))[(y + x // 5) // 44, (x - y // 5 + 50) // 58]
    river = np.clip(9 - np.abs(y - 150 + 0.2 * x - 28 * np.sin(x / 45)), 0, 1)[..., None]
    bands = (soil + growth * (leaves - soil)) * (1 - river) + water * river + random.normal(0, 2, (HEIGHT, WIDTH, 4))
    Image.frombytes("RGBX", (WIDTH, HEIGHT), np.rint(bands).clip(0, 255).astype(np.uint8).tobytes()).save(path)


def draw_city(path: Path, random: np.random.Generator) -> None:
    """Its lights are smaller than a thumbnail's pixel."""
    dusk = np.linspace([14, 20, 62], [226, 116, 72], 1600).astype(np.uint8)
    city = Image.fromarray(np.repeat(dusk[:, None], 2400, axis=1))
    draw = ImageDraw.Draw(city)
    draw.ellipse((1480, 170, 1700, 390), fill=(244, 238, 214))
    for left in range(0, 2400, 200):
        top = int(random.integers(480, 1200))
        draw.rectangle((left + 8, top, left + 191, 1600), fill=(14, 14, 24))
        for y in range(top + 30, 1600, 36):
            for x in range(left + 30, left + 170, 30):
                if random.random() < 0.6:
                    draw.rectangle((x, y, x + 1, y + 13), fill=(255, 226, 150))
    city.save(path)


def main() -> None:
    command = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else FOLDER.parents[1] / "build" / "pixfuse"
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        draw_page(work / "page.jpg", random)
        draw_cells(work / "cells.png", work / "flat.png", random)
        draw_fields(work / "bands.tif", random)
        draw_city(work / "city.png", random)
        views = [(source, pipeline, str(FOLDER / picture)) for picture, (source, pipeline) in PICTURES.items()]
        for source, pipeline, target in JOBS + views:
            subprocess.run([command, "run", pipeline, source, "-o", target], cwd=work, check=True)
        draw_slides(work / "slides", np.random.default_rng(1))
        subprocess.run([command, "measure", NUCLEI, "slides/", "-o", "nuclei.csv"], cwd=work, check=True)
        show_nuclei(work)


if __name__ == "__main__":
    main()
