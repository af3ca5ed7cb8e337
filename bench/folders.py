"""A folder of photos from JPEG to JPEG, beside pyvips and OpenCV with a file on each core."""

from __future__ import annotations

import argparse
import importlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import racing
import stages
from binding import Array, command
from cases import FEWEST_RUNS
from images import Format, contents, make
from PIL import Image
from report import as_cell

PHOTOS, SIZE, QUALITY = 200, Format(2000, 1500, 3), 90
PIPELINE = "gamma 0.4 | gaussian 2"
CORES = len(os.sched_getaffinity(0))
FLOOR, GOAL = 1.1, 1.1
# In levels, on average. The peers round differently, and JPEG magnifies that.
MOST_DIFFERENCE = 2

Converter = Callable[[Path, Path], object]


def make_folder(folder: Path) -> None:
    """Each photo is another cut of the same tiled one."""
    picture = make(contents()[-1], SIZE)

    def save(number: int) -> None:
        Image.fromarray(np.roll(picture, (7 * number, 11 * number), (0, 1))).save(
            folder / f"{number:03}.jpg", quality=QUALITY
        )

    folder.mkdir()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(save, range(PHOTOS)))


def with_opencv() -> Converter:
    """One thread for each file."""
    cv2, table = importlib.import_module("cv2"), stages.gamma_table(0.4, np.dtype(np.uint8))
    cv2.setNumThreads(1)

    def convert(source: Path, target: Path) -> None:
        blurred = cv2.GaussianBlur(cv2.LUT(cv2.imread(str(source)), table), (13, 13), 2)
        cv2.imwrite(str(target), blurred, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])

    return convert


def with_pyvips() -> Converter:
    """Likewise, in integers, which is its quickest."""
    pyvips = importlib.import_module("pyvips")
    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)
    table = pyvips.Image.new_from_array(stages.gamma_table(0.4, np.dtype(np.uint8))[None])

    def convert(source: Path, target: Path) -> None:
        picture = pyvips.Image.new_from_file(str(source), access="sequential").maplut(table)
        blurred = picture.gaussblur(2, min_ampl=0.01, precision="integer")
        blurred.write_to_file(str(target), Q=QUALITY, subsample_mode="on")

    return convert


def peer_work(convert: Converter, source: Path, target: Path) -> racing.Work:
    """The whole folder."""
    target.mkdir()

    def work() -> None:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda path: convert(path, target / path.name), source.iterdir()))

    return work


def own_work(pipeline: str, device: str, source: Path, target: Path) -> racing.Work:
    """As a process, whose start counts."""
    words: list[str | Path] = [
        command(),
        "run",
        pipeline,
        source,
        "-o",
        target,
        "--device",
        device,
        "--quality",
        str(QUALITY),
    ]
    return lambda: subprocess.run(words, check=True)


def last_result(folder: Path) -> Array:
    """Fails unless all the photos are there."""
    with Image.open(sorted(folder.iterdir())[PHOTOS - 1]) as image:
        return np.asarray(image).astype(np.int16)


def main() -> int:
    """Exits with 1 if the floor is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=FEWEST_RUNS, help="timed runs of each contestant")
    runs = parser.parse_args().runs
    has_cuda = (
        subprocess.run([command(), "explain", "", "--device=cuda"], capture_output=True, check=False).returncode == 0
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_folder(folder / "in")
        ours = {"pixfuse": "auto", **({"pixfuse --device cuda": "cuda"} if has_cuda else {})}
        works = {who: own_work(PIPELINE, device, folder / "in", folder / who) for who, device in ours.items()}
        for peer, start in (("OpenCV", with_opencv), ("pyvips", with_pyvips)):
            try:
                works[peer] = peer_work(start(), folder / "in", folder / peer)
            except ImportError as absent:
                racing.skip(peer, absent)
        for who, work in works.items():
            work()
            if np.abs(last_result(folder / who) - last_result(folder / "pixfuse")).mean() > MOST_DIFFERENCE:
                raise SystemExit(f"{who} and pixfuse wrote different pictures")
        works["decoding and encoding alone"] = own_work("", "cpu", folder / "in", folder / "plain")
        ms = racing.race(works, runs)

    print(f"| {PHOTOS} JPEGs, {SIZE}, {as_cell(PIPELINE)}, {CORES} cores | ms | to pixfuse |\n|---|---|---|")
    for who, time_ms in ms.items():
        print(f"| {who} | {time_ms:.0f} | {time_ms / ms['pixfuse']:.2f}× |")
    peers = [ms[peer] / ms["pixfuse"] for peer in ("OpenCV", "pyvips") if peer in ms]
    held = bool(peers) and min(peers) >= FLOOR
    reached = ms["pixfuse"] <= GOAL * ms["decoding and encoding alone"]
    print(f"\nThe floor, {FLOOR}× the faster peer, is {'held' if held else 'missed'}.", end=" ")
    print(f"The goal, within 10% of the codecs alone, is {'reached' if reached else 'missed'}.")
    return 0 if held else 1


if __name__ == "__main__":
    raise SystemExit(main())
