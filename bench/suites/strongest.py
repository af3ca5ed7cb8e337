"""Single stages on one AVX2 thread, beside OpenCV, fast_image_resize, StringZilla, NumPy and a copy."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import pixfuse
from bench.harness import cases, command, images, results, timing
from bench.harness.images import Array, Format
from bench.harness.resident import Resident, squeezed
from bench.harness.rows import Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.peers import strongest
from bench.peers.strongest import NORMALIZE, Peer, Task

SIZES = ((1920, 1080), (6000, 4000))
# Results are compared on every so many rows, and must be this many levels apart at most, in the mean.
CHECKED_ROWS, AGREEMENT = 7, 1


@dataclass(frozen=True)
class Case:
    """A pipeline and its input."""

    pipeline: str
    form: Format
    to_planes: bool = False

    def __str__(self) -> str:
        return str(self.row())

    def row(self) -> Row:
        """With nothing measured."""
        image = f"{self.form}{', to planes' * self.to_planes}"
        return Row("one thread", self.pipeline.partition(" [")[0], image, floors=[Target(1)], goal=Target(2))


def cases_on(width: int, height: int) -> Iterator[Case]:
    """On images of that size."""
    gray, rgb, four = (Format(width, height, channels) for channels in (1, 3, 4))
    yield from (Case(NORMALIZE, rgb, to_planes) for to_planes in (False, True))
    for size in (f"{2 * width}x{2 * height} filter=linear", f"{width // 4}x{height // 4}", "224x224"):
        pipeline = f"resize {size}" if "filter" in size else f"resize {size} filter=lanczos"
        yield from (Case(pipeline, form) for form in (rgb, four, Format(width, height, 4, has_alpha=True)))
    yield from (Case("rotate 90", form) for form in (gray, rgb, four))
    yield from (Case(pipeline, gray) for pipeline in ("box 3", "median 3", "median 5", "gamma 0.4"))
    yield from (Case(f"box {side}", Format(width, height, 1, "float32")) for side in (21, 101))
    yield Case("gray", rgb)
    yield from (Case(f"gaussian {sigma}", gray) for sigma in (2, 8, 30))


def levels_apart(ours: Array, theirs: Array) -> float:
    """The mean difference. A level of floats is 1e-5."""
    difference = np.abs(ours[..., ::CHECKED_ROWS, :] - theirs[..., ::CHECKED_ROWS, :].astype(np.float32))
    return float(difference.mean()) * (1e5 if ours.dtype.kind == "f" else 1)


def by_rows(image: Array, case: Case) -> Array:
    """With rows as the last axis but one."""
    return image if case.to_planes else image.reshape(len(image), -1)


def measure(peers: list[Peer], case: Case, runs: int, stopwatch: Stopwatch) -> Row:
    """pixfuse's result must agree with some peer's."""
    source, row = images.make("noise", case.form), case.row()
    own = Resident(case.pipeline, source, case.form.alpha)
    comparison, ours = Comparison(row, stopwatch), squeezed(own.target)
    comparison.add("copy", own.copier())
    if case.to_planes:
        ours = np.empty_like(np.moveaxis(ours, 2, 0), order="C")
        own.write_to(np.moveaxis(ours, 0, 2))
    ours.fill(7)
    comparison.add("pixfuse", own.run)
    task = Task(case.pipeline, source, ours, case.form.has_alpha, case.to_planes)
    for peer in peers:
        checked = {
            name: (each.work, levels_apart(by_rows(ours, case), by_rows(each.result(each.work()), case)))
            for name, each in peer.variants(task).items()
        }
        comparison.add_peer(peer.name, checked)
    if min(row.errors.values(), default=np.inf) > AGREEMENT:
        row.failure = "no peer that is here gives this result"
        return row
    return comparison.measure(runs)


def main() -> int:
    """Exits with 1 if a result is wrong or a floor is missed."""
    parser = cases.parser(__doc__, fewest_runs=3)
    parser.add_argument("--cpu-time", action="store_true", help="time by CPU time: for a busy machine")
    options = parser.parse_args()
    chosen = cases.choose(parser, options, (case for size in SIZES for case in cases_on(*size)))
    os.environ["PIXFUSE_CPU"] = "avx2"
    pixfuse.set_threads(1)
    peers = strongest.installed()
    stopwatch = Stopwatch(clock=time.process_time) if options.cpu_time else timing.HOST
    rows = (measure(peers, case, options.runs, stopwatch) for case in chosen)
    return results.record(rows, command.setting("cpu", 1) | {peer.name: peer.version for peer in peers}, options)
