"""Host memory to host memory through cuda:0, beside the rate of a pinned copy one way."""

from __future__ import annotations

import importlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import binding
import numpy as np
import racing
import results
from binding import Array, Device, PixfuseError, Plan, describe
from images import Format, make
from rows import Row, Target

FRAMES, SIZE, PIPELINE, STREAMS = 32, Format(3840, 2160, 3), "gamma 0.4 | gaussian 2", 8
UPLOAD, PINNED, PAGEABLE = "a pinned upload", f"pinned, {STREAMS} threads with a stream each", "pageable, one call"


def check(frames: Array, outputs: Array) -> None:
    """The first and the last, against the CPU."""
    expected = np.empty_like(frames[0])
    with Device("cpu") as cpu, Plan(cpu, PIPELINE, describe(expected).shape) as plan:
        for number in (0, -1):
            plan.run(describe(frames[number]), describe(expected))
            if not np.array_equal(outputs[number], expected):
                raise SystemExit("the GPU gave another result than the CPU")


def measure(device: Device, stack: ExitStack, runs: int) -> list[Row]:
    """A row for each kind of memory."""
    cupy, cupyx = importlib.import_module("cupy"), importlib.import_module("cupyx")
    frames = np.stack([np.roll(make("noise", SIZE), number, 0) for number in range(FRAMES)])
    outputs = np.empty_like(frames)
    pinned_frames, pinned_outputs = cupyx.empty_like_pinned(frames), cupyx.empty_like_pinned(frames)
    pinned_frames[:] = frames
    resident = cupy.empty(frames.shape, frames.dtype)
    whole = stack.enter_context(Plan(device, PIPELINE, describe(frames).shape))
    plans = [stack.enter_context(Plan(device, PIPELINE, describe(frames[0]).shape)) for _ in range(STREAMS)]
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in plans]
    pool = stack.enter_context(ThreadPoolExecutor(STREAMS))

    def lane(first: int) -> None:
        for number in range(first, FRAMES, STREAMS):
            plans[first].run(describe(pinned_frames[number]), describe(pinned_outputs[number]), streams[first].ptr)

    def upload() -> None:
        resident.set(pinned_frames)
        cupy.cuda.Device().synchronize()

    works: dict[str, racing.Work] = {
        UPLOAD: upload,
        PINNED: lambda: list(pool.map(lane, range(STREAMS))),
        PAGEABLE: lambda: whole.run(describe(frames), describe(outputs)),
    }
    for work in works.values():
        work()
    check(frames, outputs)
    check(frames, pinned_outputs)
    ms = racing.race(works, runs)
    return [
        Row(
            "host to host",
            PIPELINE,
            f"{FRAMES} frames of {SIZE}, {name}",
            floors=floors,
            ms={"pixfuse": ms[name], UPLOAD: ms[UPLOAD]},
            figures={"GB/s each way": frames.nbytes / 1e6 / ms[name]},
        )
        for name, floors in ((PINNED, [Target(0.6, UPLOAD)]), (PAGEABLE, []))
    ]


def main() -> int:
    """Exits with 1 if the floor is missed."""
    options = results.parser(__doc__).parse_args()
    try:
        device = Device("cuda:0")
        importlib.import_module("cupy")
    except (PixfuseError, ImportError) as absent:
        racing.skip("the host-to-host rate", absent)
        return 0
    with device, ExitStack() as stack:
        return results.record(measure(device, stack, options.runs), device.setting(), options)


if __name__ == "__main__":
    binding.exit_with(main)
