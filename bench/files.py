"""File to file: the codecs beside libvips and OpenCV, start-up, and the library's size."""

from __future__ import annotations

import argparse
import importlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from binding import Array, library_path
from cases import FEWEST_RUNS
from images import PHOTO, Format, contents, make
from PIL import Image
from racing import Work, race

cv2, pyvips = importlib.import_module("cv2"), importlib.import_module("pyvips")

LARGE = Format(6000, 4000, 3)
QUALITY = 90
VIPS_SETTINGS: dict[str, dict[str, object]] = {
    "jpg": {"Q": QUALITY, "subsample_mode": "on"},
    "tif": {"compression": "deflate"},
}


def pixels(path: Path) -> Array:
    """By a decoder that is none of the contestants' own."""
    with Image.open(path) as image:
        return np.asarray(image)


def sources(folder: Path) -> dict[str, Path]:
    """JPEGs of 24 megapixels. A tiled photo repeats itself within deflate's window, and the mosaic does not."""
    pictures = {"noise": make("noise", LARGE)}
    if "photo" in contents():
        pictures["tiled photo"] = make("photo", LARGE)
        with Image.open(PHOTO) as photo:
            sides = range(512, 512 + 96 * 4, 4)
            tiles = [np.asarray(photo.resize((side, side)).crop((0, 0, 500, 500))) for side in sides]
        pictures["mosaic"] = np.vstack([np.hstack(tiles[first : first + 12]) for first in range(0, 96, 12)])
    paths = {name: folder / f"{number}.jpg" for number, name in enumerate(pictures)}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(paths[name], quality=QUALITY)
    return paths


def converters(command: Path, source: Path, extension: str) -> dict[str, tuple[Work, Path]]:
    """Each contestant and its output. Only pixfuse's time includes starting a process."""
    ours, vips, opencv = (source.with_name(f"{name}.{extension}") for name in ("ours", "vips", "opencv"))
    settings = VIPS_SETTINGS.get(extension, {})
    flags = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, QUALITY], "tif": [cv2.IMWRITE_TIFF_COMPRESSION, 8]}.get(extension, [])

    def with_opencv() -> None:
        picture = cv2.imread(str(source))
        assert picture is not None and cv2.imwrite(str(opencv), picture, flags)

    return {
        "pixfuse": (lambda: subprocess.run([command, "run", "", source, "-o", ours], check=True), ours),
        "libvips": (
            lambda: pyvips.Image.new_from_file(str(source), access="sequential").write_to_file(str(vips), **settings),
            vips,
        ),
        "OpenCV": (with_opencv, opencv),
    }


def check(contestants: Mapping[str, tuple[Work, Path]], source: Path) -> None:
    """All must have written the same picture."""
    expected = pixels(source)
    for name, (work, output) in contestants.items():
        work()
        if output.suffix == ".jpg" and name == "pixfuse":
            Image.fromarray(expected).save(source.with_name("expected.jpg"), quality=QUALITY)
            expected = pixels(source.with_name("expected.jpg"))
        if np.abs(pixels(output).astype(np.int16) - expected).mean() > (0.01 if name == "pixfuse" else 8):
            raise SystemExit(f"{name} wrote another picture to {output}")


def conversions(command: Path, folder: Path, runs: int, match: str) -> bool:
    """Prints the table, and returns whether the floors hold."""
    print(
        "| 6000×4000 JPEG of | to | pixfuse | libvips | OpenCV | speed and size to libvips |\n|---|---|---|---|---|---|"
    )
    held = True
    for name, source in sources(folder).items():
        for extension in (e for e in ("png", "jpg", "tif") if match in f"{name} {e}"):
            contestants = converters(command, source, extension)
            check(contestants, source)
            ms = race({who: work for who, (work, _) in contestants.items()}, runs)
            size = {who: output.stat().st_size / 1e6 for who, (_, output) in contestants.items()}
            speed, growth = ms["libvips"] / ms["pixfuse"], size["pixfuse"] / size["libvips"]
            floors = {"png": speed >= 1.5 and growth <= 1.1, "jpg": min(ms, key=ms.__getitem__) == "pixfuse"}
            held &= floors.get(extension, True)
            cells = " | ".join(f"{ms[who]:.0f} ms, {size[who]:.1f} MB" for who in contestants)
            verdict = "" if floors.get(extension, True) else ", below the floor"
            print(f"| {name} | {extension} | {cells} | {speed:.2f}×, {growth:.2f}×{verdict} |", flush=True)
    return held


def start_up(command: Path, folder: Path, runs: int) -> bool:
    """The whole process on a small file. The floor is 20 ms and the goal 5."""
    print("\n| 256×256 RGB, `gaussian 2`, whole process | ms |\n|---|---|")
    picture, slowest = Image.fromarray(make(contents()[-1], Format(256, 256, 3))), 0.0
    for extension in ("png", "jpg", "tif", "bmp"):
        source = folder / f"small.{extension}"
        picture.save(source)
        words = [str(command), "run", "gaussian 2", str(source), "-o", str(source.with_stem("out")), "--device=auto"]

        def work(words: list[str] = words) -> None:
            assert os.waitpid(os.posix_spawn(words[0], words, os.environ), 0)[1] == 0

        ms = race({"pixfuse": work}, 5 * runs)["pixfuse"]
        slowest = max(slowest, ms)
        print(f"| {extension} to {extension} | {ms:.1f} |")
    return slowest <= 20


def library_size(library: Path, folder: Path) -> bool:
    """The floor is 3 MB."""
    copy = Path(shutil.copy(library, folder))
    subprocess.run(["strip", copy], check=True)
    print(f"\nThe stripped library has {copy.stat().st_size / 1e6:.2f} MB.")
    return copy.stat().st_size <= 3e6


def main() -> int:
    """Exits with 1 if a floor is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=FEWEST_RUNS, help="timed runs of each contestant")
    parser.add_argument("--match", default="", help="only the conversions whose content and extension have this")
    options = parser.parse_args()
    library = library_path()
    command = library.with_name("pixfuse")
    pyvips.cache_set_max(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        held = conversions(command, folder, options.runs, options.match)
        held &= start_up(command, folder, options.runs)
        held &= library_size(library, folder)
    return 0 if held else 1


if __name__ == "__main__":
    raise SystemExit(main())
