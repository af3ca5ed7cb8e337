"""Memory and size: a scene under a cap, ten times the pixels, and what a refusal costs."""

from __future__ import annotations

import argparse
import importlib
import statistics
import struct
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from binding import Device, Plan, command, describe
from cases import FEWEST_RUNS
from images import Format, contents, make
from report import as_cell

SIDE, CAP_MIB, SCENE_PIPELINE, HALO = 40000, 256, "gaussian 3 | gamma 0.8", 9
# A child starts with its parent's peak memory, so the command is started by a small process of its own.
MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 1024)"""


@dataclass(frozen=True)
class Cost:
    """Of a whole process."""

    seconds: float
    peak_mib: float


def cost_of(expected_status: int, *words: str | Path) -> Cost:
    """Runs the command once."""
    done = subprocess.run(
        [sys.executable, "-Sc", MEASURE, command(), *words], capture_output=True, text=True, check=True
    )
    status, seconds, peak_mib = done.stdout.split()
    if int(status) != expected_status:
        raise SystemExit(f"{words} ended with {status}: {done.stderr}")
    return Cost(float(seconds), float(peak_mib))


def check_scene(source: Path, result: Path) -> None:
    """A band that crosses several strips must be what the library makes of it in one piece."""
    pyvips = importlib.import_module("pyvips")
    before, after = (
        pyvips.Image.new_from_file(str(path), access="sequential").crop(0, SIDE - 1000, SIDE, 1000).numpy()
        for path in (source, result)
    )
    expected = np.empty_like(before)
    with Device("cpu") as device, Plan(device, SCENE_PIPELINE, describe(before).shape) as plan:
        plan.run(describe(before), describe(expected))
    if not np.array_equal(after[HALO:], expected[HALO:]):
        raise SystemExit(f"{result} is not the right picture")


def scene(folder: Path, runs: int) -> bool:
    """The floor is a peak under the cap, and the goal 90% of the speed without one."""
    tile = importlib.import_module("pyvips").Image.new_from_array(make(contents()[-1], Format(500, 500)))
    source, result = folder / "scene.tif", folder / "out.tif"
    tile.replicate(SIDE // 500, SIDE // 500).tiffsave(str(source), compression="deflate", tile=True, level=1)
    words: list[str | Path] = ["run", SCENE_PIPELINE, source, "-o", result, "--device=cpu"]
    laps = [(cost_of(0, *words), cost_of(0, *words, f"--memory={CAP_MIB}M")) for _ in range(runs)]
    check_scene(source, result)
    print(f"| {SIDE}×{SIDE} gray8 TIFF, tiled and deflated, {as_cell(SCENE_PIPELINE)} | s | peak MiB |\n|---|---|---|")
    for name, costs in zip(("no cap", f"`--memory {CAP_MIB}M`"), zip(*laps, strict=True), strict=True):
        seconds = statistics.median(cost.seconds for cost in costs)
        print(f"| {name} | {seconds:.1f} | {max(cost.peak_mib for cost in costs):.0f} |")
    return all(capped.peak_mib < CAP_MIB for _, capped in laps)


def growth(runs: int) -> bool:
    """The floor is 12 times the time, and 15 for a transform."""
    print("\n| gray8, resident on the CPU | side | ms | ten times the pixels, ms | growth | at most |")
    print("|---|---|---|---|---|---|")
    cases = [(pipeline, 8000, 25300, 12) for pipeline in ("gamma 0.4", "gaussian 2", "box 51", "median 3")]
    held = True
    with Device("cpu") as device:
        for pipeline, *sides, most in (*cases, ("lowpass 0.05 border=wrap", 4096, 12960, 15)):
            ms = []
            for side in sides:
                source = describe(make("noise", Format(side, side)))
                with Plan(device, pipeline, source.shape) as plan:
                    ms.append(plan.benchmark(source, runs)[0])
            held &= ms[1] <= most * ms[0]
            print(f"| `{pipeline}` | {sides[0]} | {ms[0]:.1f} | {ms[1]:.0f} | {ms[1] / ms[0]:.1f}× | {most}× |")
    return held


def lying_files() -> dict[str, bytes]:
    """Each claims 90000×90000 pixels, which --max-pixels allows, and holds almost none."""
    side = 90000

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    tags = {256: side, 257: side, 258: 8, 259: 8, 262: 1, 273: 8, 278: side, 279: 64}
    directory = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 1))
    return {
        "pgm": b"P5 %d %d 255 " % (side, side) + bytes(999),
        "png": b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**8))) + chunk(b"IEND", b""),
        "tif": b"II*\0" + struct.pack("<IH", 8, len(tags)) + directory + bytes(4),
        "bmp": b"BM" + struct.pack("<IIIIiiHH", 0, 0, 54, 40, side, side, 1, 24) + bytes(999),
    }


def refusals(folder: Path) -> bool:
    """The floor is a second and 100 MB."""
    costs = []
    for extension, data in lying_files().items():
        (folder / f"lie.{extension}").write_bytes(data)
        costs.append(cost_of(1, "run", "gaussian 2", folder / f"lie.{extension}", "-o", folder / "lie-out.png"))
    seconds, peak_mib = max(cost.seconds for cost in costs), max(cost.peak_mib for cost in costs)
    print(f"\nA header that lies is refused within {1e3 * seconds:.0f} ms and {peak_mib:.0f} MiB.")
    return seconds < 1 and peak_mib < 95


def main() -> int:
    """Exits with 1 if a floor is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=FEWEST_RUNS, help="timed runs of each size")
    parser.add_argument("--scene-runs", type=int, default=3, help="timed runs of the scene, each of seconds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        held = [scene(Path(name), options.scene_runs), growth(options.runs), refusals(Path(name))]
    return 0 if all(held) else 1


if __name__ == "__main__":
    raise SystemExit(main())
