"""A folder of photos from JPEG to JPEG, beside libvips and OpenCV with a file on each core."""

from __future__ import annotations

import importlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from bench.harness import command, results, stages, timing
from bench.harness.images import Array, Format, contents, make
from bench.harness.rows import Row, Target
from bench.peers import cpu as cpu_peers

PHOTOS, SIZE, QUALITY = 200, Format(2000, 1500, 3), 90
PIPELINE = "gamma 0.4 | gaussian 2"
CORES = len(os.sched_getaffinity(0))
CODECS = "the codecs alone"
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
    """The pipeline on one file."""
    cv2, table = importlib.import_module("cv2"), stages.gamma_table(0.4, np.dtype(np.uint8))

    def convert(source: Path, target: Path) -> None:
        blurred = cv2.GaussianBlur(cv2.LUT(cv2.imread(str(source)), table), (13, 13), 2)
        cv2.imwrite(str(target), blurred, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])

    return convert


def with_pyvips() -> Converter:
    """The pipeline on one file, in integers, which is its quickest."""
    pyvips = importlib.import_module("pyvips")
    pyvips.cache_set_max(0)
    table = pyvips.Image.new_from_array(stages.gamma_table(0.4, np.dtype(np.uint8))[None])

    def convert(source: Path, target: Path) -> None:
        picture = pyvips.Image.new_from_file(str(source), access="sequential").maplut(table)
        blurred = picture.gaussblur(2, min_ampl=0.01, precision="integer")
        blurred.write_to_file(str(target), Q=QUALITY, subsample_mode="on")

    return convert


def peer_work(convert: Converter, source: Path, target: Path) -> timing.Work:
    """The whole folder."""
    target.mkdir()

    def work() -> None:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda path: convert(path, target / path.name), source.iterdir()))

    return work


def own_work(pipeline: str, device: str, source: Path, target: Path) -> timing.Work:
    """As a process, whose start counts."""
    words = [
        command.PIXFUSE,
        "run",
        pipeline,
        str(source),
        "-o",
        str(target),
        f"--device={device}",
        f"--quality={QUALITY}",
    ]
    return lambda: subprocess.run(words, check=True)


def last_result(folder: Path) -> Array:
    """Fails unless all the photos are there."""
    with Image.open(sorted(folder.iterdir())[PHOTOS - 1]) as image:
        return np.asarray(image).astype(np.int16)


def measure(folder: Path, peers: list[str], runs: int) -> Iterator[Row]:
    """Checks what each candidate writes, then times them."""
    make_folder(folder / "in")
    ours = {"pixfuse": "auto", **({"`--device cuda`": "cuda"} if "cuda:0" in command.devices() else {})}
    works = {who: own_work(PIPELINE, device, folder / "in", folder / who) for who, device in ours.items()}
    for peer in peers:
        works[peer] = peer_work({"OpenCV": with_opencv, "libvips": with_pyvips}[peer](), folder / "in", folder / peer)
    for who, work in works.items():
        work()
        if np.abs(last_result(folder / who) - last_result(folder / "pixfuse")).mean() > MOST_DIFFERENCE:
            raise SystemExit(f"{who} and pixfuse wrote different pictures")
    ms = timing.medians(works | {CODECS: own_work("", "cpu", folder / "in", folder / "plain")}, runs)
    yield Row("folder", PIPELINE, f"{PHOTOS} JPEGs, {SIZE}", contents()[-1], [Target(1.1)], Target(1 / 1.1, CODECS), ms)


def main() -> int:
    """Exits with 1 if the floor is missed."""
    options = results.parser(__doc__).parse_args()
    # Each file has a thread, in which the peers start no more.
    peers = cpu_peers.versions(cpu_peers.installed(1, ("OpenCV", "libvips")))
    with tempfile.TemporaryDirectory() as folder:
        return results.record(measure(Path(folder), list(peers), options.runs), command.setting() | peers, options)
