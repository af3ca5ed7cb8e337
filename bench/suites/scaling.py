"""Times the CPU back end on 1, 2, 4... threads beside OpenCV, and its best instruction set beside AVX2."""

from __future__ import annotations

import functools
import os
import statistics
from collections.abc import Iterator
from dataclasses import replace

import pixfuse
from bench.harness import cases, command, results, timing, workers
from bench.harness.cases import Case
from bench.harness.rows import Row
from bench.harness.timing import Timer
from bench.peers import cpu as cpu_peers
from bench.suites import cpu

THREADS, SETS = "threads", "instruction sets"
PEERS = ("OpenCV",)
ON_THREADS = ("gamma 0.4", "gaussian 2", cases.CHAIN, "median 5", "dilate 15")

WITH_PEERS = [replace(case, floor=None, goal=None) for case in cases.ON_CPU if case.has_peers]
CASES = (
    *cases.in_table(THREADS, *(next(case for case in WITH_PEERS if case.pipeline == text) for text in ON_THREADS)),
    *cases.in_table(SETS, *WITH_PEERS),
)


def on_threads(case: Case, most: int, runs: int) -> Iterator[Row]:
    """A row for each power of two under `most`, and for that."""
    for threads in (*(2**power for power in range((most - 1).bit_length())), most):
        pixfuse.set_threads(threads)
        row = cpu.measure(cpu_peers.installed(threads, PEERS), case, runs)
        yield replace(row, notes={"threads": str(threads)})


@functools.lru_cache(maxsize=1)
def timer_on(instruction_set: str, case: Case) -> Timer:
    """For a new process, as the CPU's instruction set is fixed when pixfuse first runs."""
    os.environ["PIXFUSE_CPU"] = instruction_set
    pixfuse.set_threads(1)
    return Timer(cpu.checked(case.pipeline, case.content, case.form)[0].run, timing.HOST)


def sample_on(instruction_set: str, case: Case) -> float:
    """One timed run."""
    return timer_on(instruction_set, case).sample_ms()


def on_sets(case: Case, runs: int) -> Row:
    """On one thread, where memory is least in the way. Each set has a process, and their runs are interleaved."""
    with workers.start() as best, workers.start() as capped:
        sets = (("avx512", best), ("avx2", capped))
        rounds = [[worker.submit(sample_on, name, case).result() for name, worker in sets] for _ in range(runs)]
    own, avx2 = map(statistics.median, zip(*rounds, strict=True))
    return replace(case.row(), ms={"pixfuse": own, "avx2": avx2}, figures={"gain": avx2 / own})


def main() -> int:
    """Exits with 1 if a row fails."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, CASES)
    most, has_better_set = command.threads_of(), command.devices()["cpu"]["detail"] == "avx512"
    setting = command.setting() | cpu_peers.versions(cpu_peers.installed(most, PEERS))
    if not has_better_set:
        timing.skip("the instruction sets", "pixfuse uses no AVX-512 here")

    def rows() -> Iterator[Row]:
        for case in chosen:
            if case.table == THREADS:
                yield from on_threads(case, most, options.runs)
            elif has_better_set:
                yield on_sets(case, options.runs)

    return results.record(rows(), setting, options)
