"""Host memory to host memory through cuda:0, beside the rate of a pinned copy one way."""

from __future__ import annotations

import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import pixfuse
from bench.harness import command, results, timing
from bench.harness.images import Array, Format, make
from bench.harness.rows import Row, Target

FRAMES, SIZE, PIPELINE, STREAMS = 32, Format(3840, 2160, 3), "gamma 0.4 | gaussian 2", 8
UPLOAD, PINNED, PAGEABLE = "a pinned upload", f"pinned, {STREAMS} threads with a stream each", "pageable, one call"


def check(frames: Array, outputs: Array) -> None:
    """The first and the last, against the CPU."""
    if not np.array_equal(outputs[[0, -1]], pixfuse.Pipeline(PIPELINE)(frames[[0, -1]], device="cpu")):
        raise SystemExit("the GPU gave another result than the CPU")


def measure(pool: ThreadPoolExecutor, runs: int) -> list[Row]:
    """A row for each kind of memory."""
    cupy, cupyx = importlib.import_module("cupy"), importlib.import_module("cupyx")
    frames = np.stack([np.roll(make("noise", SIZE), number, 0) for number in range(FRAMES)])
    outputs = np.empty_like(frames)
    pinned_frames, pinned_outputs = cupyx.empty_like_pinned(frames), cupyx.empty_like_pinned(frames)
    pinned_frames[:] = frames
    resident = cupy.empty(frames.shape, frames.dtype)
    pipeline, streams = pixfuse.Pipeline(PIPELINE), [cupy.cuda.Stream(non_blocking=True) for _ in range(STREAMS)]
    calls = [
        pipeline.prepare(frame, out=pinned_outputs[number], device="cuda:0", stream=streams[number % STREAMS].ptr)
        for number, frame in enumerate(pinned_frames)
    ]

    def on_stream(number: int) -> None:
        for call in calls[number::STREAMS]:
            call()

    def upload() -> None:
        resident.set(pinned_frames)
        cupy.cuda.Device().synchronize()

    works: dict[str, timing.Work] = {
        UPLOAD: upload,
        PINNED: lambda: list(pool.map(on_stream, range(STREAMS))),
        PAGEABLE: pipeline.prepare(frames, out=outputs, device="cuda:0"),
    }
    for work in works.values():
        work()
    check(frames, outputs)
    check(frames, pinned_outputs)
    ms = timing.medians(works, runs)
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
    if "cuda:0" not in command.devices():
        timing.skip("the host-to-host rate", "there is no CUDA device")
        return 0
    with ThreadPoolExecutor(STREAMS) as pool:
        return results.record(measure(pool, options.runs), command.setting("cuda:0"), options)
