"""Times two builds of the command on the published resident rows, and lists the ratios, the worst first."""

from __future__ import annotations

import os
import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from bench.harness import cases, command, images, results, workers
from bench.harness.command import Timing
from bench.harness.images import Format
from bench.harness.rows import Failure, Limit, Row

TOLERANCE = 1.03
# A row that differs by more than that, either way, is timed again until it does not, or has had so many more runs.
MOST_RETRIES = 4
# So many rows have their two processes started together.
BATCH = max(1, min(workers.MOST_PROCESSES, len(os.sched_getaffinity(0))) // 2)


@dataclass
class Pair:
    """A published figure, and each build's times for it so far."""

    pipeline: str
    form: Format
    content: str
    times: dict[str, list[float]] = field(default_factory=lambda: {"old": [], "new": []})
    failure: str = ""

    def __str__(self) -> str:
        return f"{self.pipeline} on {self.form}, {self.content}"

    def row(self) -> Row:
        """With the median of each build."""
        row = Row("compare", self.pipeline, str(self.form), self.content, [Limit(TOLERANCE, "new/old")])
        row.failure = self.failure
        if not self.failure:
            row.ms = {build: statistics.median(times) for build, times in self.times.items()}
            row.figures = {"new/old": row.ms["new"] / row.ms["old"], "runs": len(self.times["new"])}
        return row

    def is_settled(self, runs: int) -> bool:
        """Whether it needs no further run."""
        done = len(self.times["new"])
        if self.failure or done >= runs + MOST_RETRIES:
            return True
        return done >= runs and 1 / TOLERANCE <= self.row().figures["new/old"] <= TOLERANCE


def offered(device: str) -> list[Pair]:
    """Each column of pixfuse in the tables of `cpu` or `gpu`, once. The command makes the floats, so they are noise."""
    published = cases.ON_CPU if device == "cpu" else cases.ON_GPU
    if device.startswith("opencl"):
        found = [(case.pipeline, case.form, case.content) for case in published if case.has_peers]
    else:
        every = [each for case in published for each in case.on_each_content()]
        found = [(*entry, case.content) for case in every for entry in case.entries().values()]
    return [Pair(*each) for each in dict.fromkeys(found) if each[2] == "noise" or each[1].dtype != "float32"]


def run_once(batch: Sequence[Pair], builds: dict[str, str], device: str) -> None:
    """Starts all the processes together, then lets them time one after another. The builds alternate as the first."""
    timings = [
        (pair, build, Timing(pair.pipeline, pair.form, device, pair.content, builds[build]))
        for number, pair in enumerate(batch)
        for build in sorted(builds, reverse=(number + len(pair.times["new"])) % 2 == 0)
    ]
    for pair in batch:
        if pair.form.dtype != "float32":
            images.make(pair.content, pair.form)  # here, or each thread would make its own
    with ThreadPoolExecutor(len(timings)) as pool:
        list(pool.map(Timing.load, [timing for _, _, timing in timings]))
    for pair, build, timing in timings:
        try:
            pair.times[build].append(timing.ms())
        except Failure as failure:
            pair.failure = f"{build}: {failure}"


def measure(waiting: list[Pair], builds: dict[str, str], device: str, runs: int) -> Iterator[Row]:
    """Each row when it is settled."""
    while waiting:
        batch = waiting[:BATCH]
        run_once(batch, builds, device)
        yield from (pair.row() for pair in batch if pair.is_settled(runs))
        waiting = [pair for pair in batch if not pair.is_settled(runs)] + waiting[BATCH:]


def main() -> int:
    """Exits with 1 if a row fails, or is more than 3% slower in the new build."""
    parser = cases.parser(__doc__, fewest_runs=1)
    parser.add_argument("--old", required=True, metavar="PATH", help="the command to compare with")
    parser.add_argument("--new", default=command.PIXFUSE, metavar="PATH", help="the default is this tree's")
    parser.add_argument("--device", default="cuda:0", help="cuda:0, which is the default, opencl:N or cpu")
    options = parser.parse_args()
    device = f"{options.device}:0" if options.device in ("cuda", "opencl") else options.device
    chosen, builds = cases.choose(parser, options, offered(device)), {"old": options.old, "new": options.new}
    setting = command.setting(device, program=options.new)
    setting["old"] = command.setting(device, program=options.old)["pixfuse"]
    if device != "cpu":
        distinct = dict.fromkeys((pair.pipeline, pair.form) for pair in chosen)
        timings = [Timing(*each, device, program=program) for program in builds.values() for each in distinct]
        workers.compile_ahead(Timing.ms, timings, ThreadPoolExecutor)
    return results.record(measure(chosen, builds, device, options.runs), setting, options)
