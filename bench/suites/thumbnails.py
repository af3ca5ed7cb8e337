"""Thumbnails of camera JPEGs on one thread, beside libvips and Pillow."""

from __future__ import annotations

import importlib
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from bench.harness import command, results, timing
from bench.harness.images import Format, contents, make
from bench.harness.rows import Row, Target
from bench.peers import cpu as cpu_peers

PHOTOS, SIDE, QUALITY = 8, 400, 90
SIZES = (Format(4000, 3000, 3), Format(6000, 4000, 3))
ORIENTATIONS = {"upright": 1, "turned": 6}
PIPELINE = f"thumbnail {SIDE}"
DECODING = "the scaled decoding alone"
# In levels, on average. The peers use other filters.
MOST_DIFFERENCE = 6


def with_pillow(source: Path, target: Path) -> None:
    """`thumbnail` calls `draft`, and leaves turning to be done on the small picture."""
    with Image.open(source) as image:
        image.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
        ImageOps.exif_transpose(image).save(target, quality=QUALITY)


def with_pyvips(source: Path, target: Path) -> None:
    """What vipsthumbnail calls."""
    small = importlib.import_module("pyvips").Image.thumbnail(str(source), SIDE)
    small.write_to_file(str(target), Q=QUALITY, subsample_mode="on")


def decode_only(source: Path, _: Path) -> None:
    """At the scale that pixfuse takes."""
    with Image.open(source) as image:
        image.draft(None, (2 * SIDE, 2 * SIDE * image.height // image.width))
        image.load()


def on_each(convert: Callable[[Path, Path], object], source: Path, target: Path) -> timing.Work:
    """The whole folder."""
    target.mkdir()
    return lambda: [convert(path, target / path.name) for path in source.iterdir()]


def measure(form: Format, stored: str, peers: list[str], runs: int) -> Row:
    """Checks what each candidate writes, then times them."""
    floors = [Target(1.1)]
    row = Row(
        "thumbnails", PIPELINE, f"{PHOTOS} JPEGs, {form}, {stored}", contents()[-1], floors, Target(0.95, DECODING)
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (source := folder / "in").mkdir()
        exif = Image.Exif()
        exif[274] = ORIENTATIONS[stored]
        Image.fromarray(make(row.content, form)).save(source / "0.jpg", quality=QUALITY, exif=exif)
        for number in range(1, PHOTOS):
            (source / f"{number}.jpg").write_bytes((source / "0.jpg").read_bytes())
        words = [command.PIXFUSE, "run", PIPELINE, str(source), "-o", str(folder / "pixfuse"), "--threads=1"]
        works: dict[str, timing.Work] = {"pixfuse": lambda: subprocess.run(words, check=True)}
        for peer in [*peers, "Pillow"]:
            works[peer] = on_each({"libvips": with_pyvips, "Pillow": with_pillow}[peer], source, folder / peer)
        for who, work in works.items():
            work()
            with Image.open(folder / who / "0.jpg") as theirs, Image.open(folder / "pixfuse" / "0.jpg") as ours:
                if np.abs(np.asarray(theirs).astype(np.int16) - np.asarray(ours)).mean() > MOST_DIFFERENCE:
                    raise SystemExit(f"{who} and pixfuse wrote different pictures")
        return replace(row, ms=timing.medians(works | {DECODING: on_each(decode_only, source, folder / "none")}, runs))


def main() -> int:
    """Exits with 1 if a floor is missed."""
    options = results.parser(__doc__).parse_args()
    peers = cpu_peers.versions(cpu_peers.installed(1, ("libvips",)))
    if peers:
        importlib.import_module("pyvips").cache_set_max(0)
    rows = (measure(form, stored, list(peers), options.runs) for form in SIZES for stored in ORIENTATIONS)
    return results.record(rows, command.setting(threads=1) | peers, options)
