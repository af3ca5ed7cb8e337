"""What `--device auto` chooses for light to heavy commands, and what that costs against the CPU or CUDA by name."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from bench.harness import command, results
from bench.harness.images import Format, contents, make
from bench.harness.rows import Row

LARGE, SMALL = Format(6000, 4000, 3), Format(2000, 1500, 3)
# A pipeline, and so many JPEGs of a format.
JOBS = (
    ("gaussian 2", 1, LARGE),
    ("median 15", 1, LARGE),
    ("convert f32 | gaussian 100 | convert u8", 1, LARGE),
    ("gamma 0.4 | gaussian 2", 32, SMALL),
    ("median 15", 32, SMALL),
)


def timed(words: list[str], cache: Path) -> tuple[float, float]:
    """A process's milliseconds, and the percentage of its files that went to a GPU."""
    start = time.perf_counter()
    done = subprocess.run(words, env={**os.environ, "PIXFUSE_CACHE": str(cache)}, stdout=subprocess.PIPE, check=True)
    ms = 1e3 * (time.perf_counter() - start)
    return ms, 100 * statistics.mean(json.loads(line)["device"] != "cpu" for line in done.stdout.splitlines())


def one_round(words: list[str], gpu: str, folder: Path) -> dict[str, tuple[float, float]]:
    """Each device with an empty kernel cache, and then with the one that the GPU has filled."""
    runs = {"cpu": ("cpu", "unused"), "gpu cold": (gpu, "filled"), "gpu warm": (gpu, "filled")}
    runs |= {"auto cold": ("auto", "empty"), "auto warm": ("auto", "filled")}
    with tempfile.TemporaryDirectory(dir=folder) as name:
        own = Path(name)
        found = {
            run: timed([*words, "-o", f"{own / run}/", "--device", device], own / cache)
            for run, (device, cache) in runs.items()
        }
        names = [path.name for path in (own / "cpu").iterdir()]
        for run in runs:
            if filecmp.cmpfiles(own / "cpu", own / run, names, shallow=False)[0] != names:
                raise SystemExit(f"{run} and the CPU wrote different files for {words[2]}")
    return found


def make_inputs(folder: Path, count: int, size: Format) -> Path:
    """Copies of one photo, unless they are there."""
    inputs = folder / f"{count}-{size.width}"
    if not inputs.exists():
        inputs.mkdir()
        Image.fromarray(make(contents()[-1], size)).save(inputs / "0.jpg", quality=90)
        for number in range(1, count):
            shutil.copy(inputs / "0.jpg", inputs / f"{number}.jpg")
    return inputs


def measure(folder: Path, gpu: str, more_words: list[str], runs: int) -> Iterator[Row]:
    """Two rows for each job."""
    for pipeline, count, size in JOBS:
        words = [command.PIXFUSE, "run", pipeline, str(make_inputs(folder, count, size)), "--json", *more_words]
        rounds = [one_round(words, gpu, folder) for _ in range(runs)]
        ms = {run: statistics.median(each[run][0] for each in rounds) for run in rounds[0]}
        for cache in ("cold", "warm"):
            times = {"pixfuse": ms[f"auto {cache}"], "`cpu`": ms["cpu"], f"`{gpu}`": ms[f"gpu {cache}"]}
            figures = {"% on the GPU": rounds[0][f"auto {cache}"][1]}
            figures["to the better"] = times["pixfuse"] / min(ms["cpu"], ms[f"gpu {cache}"])
            image = f"{count} × {size}, {cache} cache"
            yield Row("auto", pipeline, image, contents()[-1], ms=times, figures=figures)


def main() -> int:
    """Exits with 1 if a command fails."""
    # A job's five commands take seconds, and a wrong choice shows in one run.
    parser = results.parser(__doc__, fewest_runs=1)
    parser.add_argument("--gpu", default="cuda", help="the device that auto would take")
    parser.add_argument("--threads", type=results.whole_number(1), help="for every command")
    options = parser.parse_args()
    words = ["--threads", str(options.threads)] if options.threads else []
    # This process starts no driver, since one that stayed open here would shorten the commands' start.
    command.output_of(command.PIXFUSE, "explain", "", "--device", options.gpu)
    gpu = next((each["model"] for each in command.devices().values() if each["gpu"]), "none")
    setting = command.setting("cpu", options.threads or 0) | {"GPU": gpu}
    with tempfile.TemporaryDirectory() as folder:
        return results.record(measure(Path(folder), options.gpu, words, options.runs), setting, options)
