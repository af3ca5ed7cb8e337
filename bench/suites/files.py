"""File to file: the codecs beside libvips and OpenCV, start-up, and the library's size."""

from __future__ import annotations

import functools
import importlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from bench.harness import cases, command, results
from bench.harness.images import PHOTO, Array, Format, contents, make
from bench.harness.rows import Aim, Limit, Row, Target
from bench.harness.timing import Comparison, Work, medians
from bench.peers import cpu as cpu_peers

cv2, pyvips = importlib.import_module("cv2"), importlib.import_module("pyvips")

LARGE, SMALL = Format(6000, 4000, 3), Format(256, 256, 3)
QUALITY = 90
SIZE_RATIO = "size to libvips's"
VIPS_SETTINGS: dict[str, dict[str, object]] = {
    "jpg": {"Q": QUALITY, "subsample_mode": "on"},
    "tif": {"compression": "deflate"},
}


def pixels(path: Path) -> Array:
    """By a decoder that is none of the candidates' own."""
    with Image.open(path) as image:
        return np.asarray(image)


def mosaic() -> Array:
    """A tiled photo repeats itself within deflate's window, and this does not."""
    with Image.open(PHOTO) as photo:
        sides = range(512, 512 + 96 * 4, 4)
        tiles = [np.asarray(photo.resize((side, side)).crop((0, 0, 500, 500))) for side in sides]
    return np.vstack([np.hstack(tiles[first : first + 12]) for first in range(0, 96, 12)])


@functools.cache
def large_jpeg(folder: Path, content: str) -> Path:
    """Of 24 megapixels."""
    path = folder / f"{content}.jpg"
    Image.fromarray(mosaic() if content == "mosaic" else make(content, LARGE)).save(path, quality=QUALITY)
    return path


def converters(source: Path, extension: str) -> dict[str, tuple[Work, Path]]:
    """Each candidate and its output. Only pixfuse's time includes starting a process."""
    ours, vips, opencv = (source.with_name(f"{name}.{extension}") for name in ("ours", "vips", "opencv"))
    settings = VIPS_SETTINGS.get(extension, {})
    flags = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, QUALITY], "tif": [cv2.IMWRITE_TIFF_COMPRESSION, 8]}.get(extension, [])

    def with_opencv() -> None:
        picture = cv2.imread(str(source))
        assert picture is not None and cv2.imwrite(str(opencv), picture, flags)

    return {
        "pixfuse": (lambda: subprocess.run([command.PIXFUSE, "run", "", source, "-o", ours], check=True), ours),
        "libvips": (
            lambda: pyvips.Image.new_from_file(str(source), access="sequential").write_to_file(str(vips), **settings),
            vips,
        ),
        "OpenCV": (with_opencv, opencv),
    }


def check(candidates: Mapping[str, tuple[Work, Path]], source: Path) -> None:
    """All must have written the same picture."""
    expected = pixels(source)
    for name, (work, output) in candidates.items():
        work()
        if output.suffix == ".jpg" and name == "pixfuse":
            Image.fromarray(expected).save(source.with_name("expected.jpg"), quality=QUALITY)
            expected = pixels(source.with_name("expected.jpg"))
        if np.abs(pixels(output).astype(np.int16) - expected).mean() > (0.01 if name == "pixfuse" else 8):
            raise SystemExit(f"{name} wrote another picture to {output}")


def conversion(row: Row, folder: Path, runs: int) -> Row:
    """Checks what each candidate writes, then times them."""
    source, comparison = large_jpeg(folder, row.content), Comparison(row)
    candidates = converters(source, row.image.split()[-1])
    check(candidates, source)
    for name, (work, _) in candidates.items():
        comparison.add(name, work)
    ours, theirs = (candidates[name][1].stat().st_size for name in ("pixfuse", "libvips"))
    return replace(comparison.measure(runs), figures={"MB": ours / 1e6, SIZE_RATIO: ours / theirs})


def start_up(row: Row, folder: Path, runs: int) -> Row:
    """The whole process on a small file."""
    source = folder / f"small.{row.image.split()[-1]}"
    Image.fromarray(make(row.content, SMALL)).save(source)
    words = [command.PIXFUSE, "run", row.pipeline, str(source), "-o", str(source.with_stem("out")), "--device=auto"]

    def work() -> None:
        if os.waitpid(os.posix_spawn(words[0], words, os.environ), 0)[1]:
            raise SystemExit(f"{words} failed")

    return replace(row, ms=medians({"pixfuse": work}, 5 * runs))


def library_size(row: Row, folder: Path, _: int) -> Row:
    """Without its symbols."""
    copy = Path(shutil.copy(command.BUILD / "libpixfuse.so", folder))
    subprocess.run(["strip", copy], check=True)
    return replace(row, figures={"MB": copy.stat().st_size / 1e6})


def offered() -> list[Row]:
    """With no times yet."""
    names = {"noise": "noise"} | ({"photo": "a tiled photo", "mosaic": "a mosaic"} if "photo" in contents() else {})
    aims: dict[str, tuple[list[Aim], Aim | None]] = {
        "png": ([Target(1.5, "libvips"), Limit(1.1, SIZE_RATIO)], Target(4, "libvips")),
        "jpg": ([Target(1)], None),
        "tif": ([], None),
    }
    return [
        *(
            Row("conversions", "", f"{name} to {to}", content, *aims[to])
            for to in aims
            for content, name in names.items()
        ),
        *(
            Row(
                "start-up",
                "gaussian 2",
                f"{SMALL}, {each} to {each}",
                contents()[-1],
                [Limit(20, "ms")],
                Limit(5, "ms"),
            )
            for each in ("png", "jpg", "tif", "bmp")
        ),
        Row("size", "", "the stripped library", floors=[Limit(3, "MB")]),
    ]


def main() -> int:
    """Exits with 1 if a floor is missed."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, offered())
    measures = {"conversions": conversion, "start-up": start_up, "size": library_size}
    pyvips.cache_set_max(0)
    with tempfile.TemporaryDirectory() as folder:
        peers = cpu_peers.installed(command.threads_of(), ("OpenCV", "libvips"))
        rows = (measures[row.table](row, Path(folder), options.runs) for row in chosen)
        return results.record(rows, command.setting() | cpu_peers.versions(peers), options)
