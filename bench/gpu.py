"""Times pixfuse on cuda:0 beside its peers and a copy, then OpenCL beside CUDA, with the images resident on the GPU."""

from __future__ import annotations

import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, wait

import binding
import cases
import gpu_rows
import racing
import report
from cases import Case, Target
from gpu_rows import CUDA, OPENCL, PLAIN_CUDA
from images import Format
from report import Row

# Each of these processes holds a row's images on the GPU, about 1 GB.
MOST_COMPILERS = 14

GRAY, RGB, FLOATS = Format(16384, 16384), Format(8192, 8192, 3), Format(8192, 8192, 1, "float32")

LOWPASS = "lowpass 0.05 border=wrap"


def of_npp(ratio: float) -> Target:
    """That many times NPP's speed."""
    return Target(ratio, "NPP")


def of_copy(share: float) -> Target:
    """That share of a copy's speed."""
    return Target(share, "copy")


WINDOWS = ("gaussian 2", "correlate 7", "box 51", "median 3", "dilate 15")

# NPP has no other border than `nearest`. Rows on one image stay together, so that it is made once.
CASES = (
    Case("gamma 0.4", GRAY, of_copy(0.9), of_copy(0.98)),
    Case("threshold 127", GRAY, of_copy(0.9), of_copy(0.98)),
    Case("gaussian 0.66 border=nearest", GRAY, of_npp(1.4), of_copy(0.85)),
    Case("gaussian 2 border=nearest", GRAY, of_npp(8), of_copy(0.8)),
    Case("gaussian 8 border=nearest", GRAY, of_npp(10), of_copy(0.5)),
    Case("correlate 3 border=nearest", GRAY, of_npp(1), of_copy(0.85)),
    Case("correlate 7 border=nearest", GRAY, of_npp(4), of_npp(15)),
    Case("correlate 15 border=nearest", GRAY, of_npp(4), of_npp(15)),
    Case("box 51 border=nearest", GRAY, Target(40, "CuPy"), of_copy(0.6)),
    Case("median 3 border=nearest", GRAY, of_npp(4), of_copy(0.8)),
    Case("median 5 border=nearest", GRAY, of_npp(3), of_npp(6)),
    Case("median 7 border=nearest", GRAY, of_npp(5), of_npp(12)),
    Case("median 15 border=nearest", GRAY, of_npp(20), of_npp(60)),
    Case("dilate 15 border=nearest", GRAY, of_npp(6), of_copy(0.7)),
    Case("adaptive 31 border=nearest", GRAY, of_npp(80), of_copy(0.6)),
    Case("gaussian 2 border=nearest", FLOATS, of_npp(3), of_copy(0.85)),
    Case("gaussian 2 border=nearest", RGB, of_npp(3), of_copy(0.7)),
    Case("gray | gamma 0.4 | gaussian 2 border=nearest | threshold 127", RGB, of_npp(6), of_copy(0.8)),
    Case("resize 2048x2048 filter=area", RGB, of_npp(1), of_copy(0.9)),
    *cases.in_table(
        cases.FREQUENCY,
        Case(LOWPASS, Format(256, 256, 3), Target(1.5, "PyTorch"), Target(5, "PyTorch")),
        Case(LOWPASS, Format(4096, 4096, 3), Target(1.5, "PyTorch"), Target(4, "PyTorch")),
        Case(LOWPASS, Format(4000, 3000, 3), Target(1.2, "PyTorch"), Target(3, "PyTorch")),
        Case(LOWPASS, Format(4099, 4099, 3), Target(0.7, "PyTorch"), Target(2, "PyTorch")),
    ),
    *cases.depth_cases(FLOATS),
    *cases.sweep_cases(Format(8192, 8192), Format(4096, 4096)),
    # Where a cliff would show. These run beside the copy alone.
    *cases.in_table(
        cases.NEIGHBOURS,
        *(Case(f"gaussian {sigma}", GRAY) for sigma in (2, 1.7, 3, 20, 50)),
        *(Case(pipeline, GRAY) for pipeline in ("correlate 5", "box 5", "dilate 3", "sauvola 31")),
        *(Case(pipeline, Format(16383, 16385)) for pipeline in WINDOWS),
        *(Case(pipeline, Format(8191, 8193, 3)) for pipeline in WINDOWS),
        Case("gray | gamma 0.4 | gaussian 2 | threshold 127", Format(8191, 8193, 3)),
        Case("gaussian 2", Format(8192, 8192, 4)),
        Case("gaussian 2", Format(8191, 8193, 1, "float32")),
        Case("gaussian 2", Format(1920, 1080, 3)),
        Case("lowpass 0.05", Format(4096, 4096, 3)),
        Case("lowpass 0.05", Format(6000, 4000, 3)),
    ),
)


def workers(count: int) -> ProcessPoolExecutor:
    """New processes, since CUDA does not survive a fork."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def compile_ahead(chosen: list[Case]) -> None:
    """Fills the kernel caches on all cores, before anything is timed."""
    start, jobs = time.perf_counter(), []
    for case in chosen:
        rivals = gpu_rows.rivals_of(case)
        # The two CUDA devices mostly have the same kernel, which is then compiled once.
        groups = [[CUDA, PLAIN_CUDA], [OPENCL]] if OPENCL in rivals else [[CUDA]]
        groups += [["CuPy"]] if "CuPy" in rivals else []
        jobs += [(*entry, names) for entry in case.entries().values() for names in groups]
    with workers(min(MOST_COMPILERS, len(os.sched_getaffinity(0)), len(jobs))) as pool:
        wait([pool.submit(gpu_rows.compile_ahead, *job) for job in jobs])
    print(f"compiled in {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)


def measure_all(worker: ProcessPoolExecutor, chosen: list[Case], absent: set[str], runs: int) -> Iterator[Row]:
    """A fault on the GPU spoils its whole process, so the rest goes to a new one after any failure."""
    pending = [(case, content) for case in chosen for content in case.contents()]
    while pending:
        rows = []
        try:
            rows = worker.submit(gpu_rows.measure, *pending[0], absent, runs).result()
            del pending[0]
        except gpu_rows.PeerFault as fault:
            absent = absent | {str(fault)}
        except Exception as failure:  # a crash of the worker too
            rows = [Row.of(*pending.pop(0), str(failure) or repr(failure))]
        yield from rows
        if not rows or any(row.failure for row in rows):
            worker.shutdown()
            worker = workers(1)
    worker.shutdown()


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, CASES)
    binding.library()
    try:
        binding.Device("cuda:0").close()
    except binding.PixfuseError as failure:
        racing.skip("the GPU benchmark", failure)
        return 0
    with workers(1) as worker:
        survey = worker.submit(gpu_rows.survey, any(case.table == cases.FREQUENCY for case in chosen))
        compile_ahead(chosen)
        found = survey.result()
        rows = measure_all(worker, chosen, {OPENCL, "NPP", "CuPy", "PyTorch"} - found.keys(), options.runs)
        return report.publish(rows, {**found, "runs": options.runs}, options.json)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except binding.PixfuseError as failure:
        sys.exit(f"error: {failure}")
