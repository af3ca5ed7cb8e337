"""Host memory to host memory through cuda:0, beside the rate of a pinned copy one way."""

from __future__ import annotations

import argparse
import importlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import racing
from binding import Array, Device, PixfuseError, Plan, describe
from cases import FEWEST_RUNS
from images import Format, make
from report import as_cell

FRAMES, SIZE, PIPELINE, STREAMS, FLOOR = 32, Format(3840, 2160, 3), "gamma 0.4 | gaussian 2", 8, 0.6


def check(frames: Array, results: Array) -> None:
    """The first and the last, against the CPU."""
    expected = np.empty_like(frames[0])
    with Device("cpu") as cpu, Plan(cpu, PIPELINE, describe(expected).shape) as plan:
        for number in (0, -1):
            plan.run(describe(frames[number]), describe(expected))
            if not np.array_equal(results[number], expected):
                raise SystemExit("the GPU gave another result than the CPU")


def measure(device: Device, stack: ExitStack, runs: int) -> dict[str, float]:
    """Gigabytes a second, each way."""
    cupy, cupyx = importlib.import_module("cupy"), importlib.import_module("cupyx")
    frames = np.stack([np.roll(make("noise", SIZE), number, 0) for number in range(FRAMES)])
    results = np.empty_like(frames)
    pinned_frames, pinned_results = cupyx.empty_like_pinned(frames), cupyx.empty_like_pinned(frames)
    pinned_frames[:] = frames
    resident = cupy.empty(frames.shape, frames.dtype)
    whole = stack.enter_context(Plan(device, PIPELINE, describe(frames).shape))
    plans = [stack.enter_context(Plan(device, PIPELINE, describe(frames[0]).shape)) for _ in range(STREAMS)]
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in plans]
    pool = stack.enter_context(ThreadPoolExecutor(STREAMS))

    def lane(first: int) -> None:
        for number in range(first, FRAMES, STREAMS):
            plans[first].run(describe(pinned_frames[number]), describe(pinned_results[number]), streams[first].ptr)

    def upload() -> None:
        resident.set(pinned_frames)
        cupy.cuda.Device().synchronize()

    works: dict[str, racing.Work] = {
        "a pinned upload alone": upload,
        f"pinned, {STREAMS} threads with a stream each": lambda: list(pool.map(lane, range(STREAMS))),
        "pageable, one call": lambda: whole.run(describe(frames), describe(results)),
    }
    for work in works.values():
        work()
    check(frames, results)
    check(frames, pinned_results)
    return {name: frames.nbytes / 1e6 / ms for name, ms in racing.race(works, runs).items()}


def main() -> int:
    """Exits with 1 if the floor is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=FEWEST_RUNS, help="timed runs of each row")
    runs = parser.parse_args().runs
    try:
        with Device("cuda:0") as device, ExitStack() as stack:
            rates = measure(device, stack, runs)
    except (PixfuseError, ImportError) as absent:
        racing.skip("the host-to-host rate", absent)
        return 0
    limit, pinned, _ = rates.values()
    print(f"| {FRAMES} frames, {SIZE}, {as_cell(PIPELINE)} | GB/s each way | of the upload |\n|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:.1f} | {rate / limit:.0%} |")
    print(f"\nThe floor, {FLOOR:.0%} with pinned memory, is {'held' if pinned >= FLOOR * limit else 'missed'}.")
    return 0 if pinned >= FLOOR * limit else 1


if __name__ == "__main__":
    raise SystemExit(main())
