"""Memory and size: a scene under a cap, ten times the pixels, and what a refusal costs."""

from __future__ import annotations

import importlib
import statistics
import struct
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import pixfuse
from bench.harness import cases, command, results, timing
from bench.harness.images import Format, contents, make
from bench.harness.resident import Resident
from bench.harness.rows import Limit, Row, Target

SIDE, CAP_MIB, SCENE_PIPELINE, HALO = 40000, 256, "gaussian 3 | gamma 0.8", 9
# The side of each pipeline's smaller image, which is beyond the caches already, and that of its larger one.
SIDES = {
    **dict.fromkeys(("gamma 0.4", "gaussian 2", "box 51", "median 3"), (8000, 25300)),
    "lowpass 0.05 border=wrap": (4096, 12960),
}
PEAK = "peak MiB"
# A child starts with its parent's peak memory, so the command is started by a small process of its own.
MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 1024)"""


@dataclass(frozen=True)
class Cost:
    """Of a whole process."""

    ms: float
    peak_mib: float


def cost_of(expected_status: int, *words: str | Path) -> Cost:
    """Runs the command once."""
    done = subprocess.run(
        [sys.executable, "-Sc", MEASURE, command.PIXFUSE, *words], capture_output=True, text=True, check=True
    )
    status, seconds, peak_mib = done.stdout.split()
    if int(status) != expected_status:
        raise SystemExit(f"{words} ended with {status}: {done.stderr}")
    return Cost(1e3 * float(seconds), float(peak_mib))


def check_scene(source: Path, result: Path) -> None:
    """A band that crosses several strips must be what the library makes of it in one piece."""
    pyvips = importlib.import_module("pyvips")
    before, after = (
        pyvips.Image.new_from_file(str(path), access="sequential").crop(0, SIDE - 1000, SIDE, 1000).numpy()
        for path in (source, result)
    )
    expected = pixfuse.Pipeline(SCENE_PIPELINE)(before, device="cpu")
    if not np.array_equal(after[HALO:], expected[HALO:]):
        raise SystemExit(f"{result} is not the right picture")


def scene(row: Row, folder: Path, runs: int) -> Row:
    """With the cap and without, interleaved."""
    tile = importlib.import_module("pyvips").Image.new_from_array(make(row.content, Format(500, 500)))
    source, result = folder / "scene.tif", folder / "out.tif"
    tile.replicate(SIDE // 500, SIDE // 500).tiffsave(str(source), compression="deflate", tile=True, level=1)
    words: list[str | Path] = ["run", SCENE_PIPELINE, source, "-o", result, "--device=cpu"]
    capped = f"--memory={CAP_MIB}M"
    cost_of(0, *words, capped)
    check_scene(source, result)
    rounds = [{"pixfuse": cost_of(0, *words, capped), "no cap": cost_of(0, *words)} for _ in range(runs)]
    ms = {name: statistics.median(each[name].ms for each in rounds) for name in rounds[0]}
    return replace(row, ms=ms, figures={PEAK: max(each["pixfuse"].peak_mib for each in rounds)})


def growth(row: Row, _: Path, runs: int) -> Row:
    """Resident on the CPU, with the two sizes interleaved."""
    small, large = (Resident(row.pipeline, make("noise", Format(side, side))) for side in SIDES[row.pipeline])
    row.ms = timing.medians({"pixfuse": small.run, "ten times the pixels": large.run}, runs)
    return replace(row, figures={"growth": row.ms["ten times the pixels"] / row.ms["pixfuse"]})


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


def refusals(row: Row, folder: Path, _: int) -> Row:
    """The worst among the formats."""
    costs = []
    for extension, data in lying_files().items():
        (folder / f"lie.{extension}").write_bytes(data)
        costs.append(cost_of(1, "run", row.pipeline, folder / f"lie.{extension}", "-o", folder / "lie-out.png"))
    return replace(
        row, ms={"pixfuse": max(cost.ms for cost in costs)}, figures={PEAK: max(cost.peak_mib for cost in costs)}
    )


def offered() -> list[Row]:
    """With no times yet."""
    tiff = f"{Format(SIDE, SIDE)} TIFF, `--memory {CAP_MIB}M`"
    return [
        Row("scene", SCENE_PIPELINE, tiff, contents()[-1], [Limit(CAP_MIB, PEAK)], Target(0.9, "no cap")),
        *(
            Row("growth", text, str(Format(side, side)), floors=[Limit(15 if "lowpass" in text else 12, "growth")])
            for text, (side, _) in SIDES.items()
        ),
        Row("refusals", "gaussian 2", "a header that claims 90000×90000", floors=[Limit(1000, "ms"), Limit(95, PEAK)]),
    ]


def main() -> int:
    """Exits with 1 if a floor is missed."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen, measures = (
        cases.choose(parser, options, offered()),
        {"scene": scene, "growth": growth, "refusals": refusals},
    )
    with tempfile.TemporaryDirectory() as folder:
        rows = (measures[row.table](row, Path(folder), options.runs) for row in chosen)
        return results.record(rows, command.setting(), options)
