"""Times pixfuse on cuda:0 beside its peers and a copy, then OpenCL beside CUDA, with the images resident on the GPU."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_size_t, c_void_p
from dataclasses import replace

import binding
import exact
import exact_frequency
import fft_peers
import images
import numpy as np
import report
from binding import Array, Device, Image, Plan, Shape
from images import Format
from npp import Npp
from report import Case, Row, Target, Work

# Short work is repeated back to back for this long, so that the microseconds of launching and waiting do not count.
LONG_ENOUGH_MS = 4
PLAIN_CUDA = "CUDA without tensor cores"

GRAY, RGB, FLOATS = Format(16384, 16384), Format(8192, 8192, 3), Format(8192, 8192, 1, "float32")

LOWPASS = "lowpass 0.05 border=wrap"

# NPP has no other border than `nearest`.
CASES = (
    Case("gamma 0.4", GRAY, Target(0.9, "copy"), Target(0.98, "copy")),
    Case("threshold 127", GRAY, Target(0.9, "copy"), Target(0.98, "copy")),
    Case("gaussian 0.66 border=nearest", GRAY, Target(1.4, "NPP"), Target(0.85, "copy")),
    Case("gaussian 2 border=nearest", GRAY, Target(8, "NPP"), Target(0.8, "copy")),
    Case("gaussian 8 border=nearest", GRAY, Target(10, "NPP"), Target(0.5, "copy")),
    Case("gaussian 2 border=nearest", RGB, Target(3, "NPP"), Target(0.7, "copy")),
    Case("gaussian 2 border=nearest", FLOATS, Target(3, "NPP"), Target(0.85, "copy")),
    Case("gray | gamma 0.4 | gaussian 2 border=nearest | threshold 127", RGB, Target(6, "NPP"), Target(0.8, "copy")),
    Case(LOWPASS, Format(256, 256, 3), Target(1.5, "PyTorch"), Target(5, "PyTorch")),
    Case(LOWPASS, Format(4096, 4096, 3), Target(1.5, "PyTorch"), Target(4, "PyTorch")),
    Case(LOWPASS, Format(4000, 3000, 3), Target(1.2, "PyTorch"), Target(3, "PyTorch")),
    Case(LOWPASS, Format(4099, 4099, 3), Target(0.7, "PyTorch"), Target(2, "PyTorch")),
)

# Where a cliff would show. These run beside the copy alone.
NEIGHBOURS = (
    Case("gaussian 2", GRAY),
    Case("gaussian 2", Format(16383, 16385)),
    Case("gaussian 1.7", GRAY),
    Case("gaussian 3", GRAY),
    Case("gaussian 20", GRAY),
    Case("gaussian 50", GRAY),
    Case("gaussian 2", Format(8191, 8193, 3)),
    Case("gaussian 2", Format(8192, 8192, 4)),
    Case("gaussian 2", Format(8192, 8192, 1, "uint16")),
    Case("gaussian 2", Format(8191, 8193, 1, "float32")),
    Case("gray | gamma 0.4 | gaussian 2 | threshold 127", Format(8191, 8193, 3)),
    Case("gamma 0.4", Format(8192, 8192, 1, "uint16")),
    Case("gamma 0.4", FLOATS),
    Case("gaussian 2", Format(1920, 1080, 3)),
    Case("lowpass 0.05", Format(4096, 4096, 3)),
    Case("lowpass 0.05", Format(6000, 4000, 3)),
)


def timer_for(*devices: Device) -> Callable[[Work], float]:
    """A timer for work that is only enqueued, on any of these devices."""

    def repeat(work: Work, count: int) -> None:
        for _ in range(count):
            work()
        for device in devices:
            device.synchronize()

    def time_ms(work: Work) -> float:
        once = report.wall_ms(lambda: repeat(work, 1))
        count = 1 + int(LONG_ENOUGH_MS / once)
        return once if count == 1 else report.wall_ms(lambda: repeat(work, count)) / count

    return time_ms


class Entry:
    """A pipeline on a device, with its input and output resident there."""

    def __init__(self, stack: ExitStack, device: Device, case: Case, source: Array) -> None:
        stack.callback(device.free_images)
        host = binding.describe(source, case.form.alpha)
        self.device, self.plan = device, stack.enter_context(Plan(device, case.pipeline, host.shape))
        self.source, self.target = device.allocate(host.shape), device.allocate(self.plan.output_shape)
        device.copy(host, self.source)

    def run(self) -> None:
        """Enqueues the pipeline."""
        self.plan.run(self.source, self.target)

    def output_of(self, work: Work) -> Array:
        """What `work` leaves in the target, which is cleared first."""
        shape = self.target.shape
        result: Array = shape.empty_array()
        result.fill(7)
        host = binding.describe(result, shape.alpha if shape.has_alpha else None)
        self.device.copy(host, self.target)
        work()
        self.device.copy(self.target, host)
        return result


def copier(entry: Entry) -> Work:
    """The driver's copy, of as many bytes in all as the pipeline reads and writes."""
    count = (entry.source.stride_batch + entry.target.stride_batch) // 2
    larger: Image = max(entry.source, entry.target, key=lambda image: image.stride_batch)
    target = entry.device.allocate(Shape(count, 1, 1, 1, 0, False, 0))
    # pxf_image_copy would wait for each copy, and the wait would flatter pixfuse.
    driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    if driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or driver.cuCtxSetCurrent(context):
        raise binding.PixfuseError("CUDA's primary context cannot be made current")

    def copy() -> None:
        if driver.cuMemcpyDtoDAsync_v2(c_void_p(target.data), c_void_p(larger.data), c_size_t(count), None):
            raise binding.PixfuseError("the copy failed")

    return copy


def fastest_npp(npp: Npp, entry: Entry, case: Case, source: Array, row: Row) -> Work | None:
    """The quickest of NPP's variants whose output is right."""
    variants = npp.variants(case.pipeline, entry.source, entry.target)
    errors = {name: exact.error(case.pipeline, source, entry.output_of(work)) for name, work in variants.items()}
    return report.fastest_variant(row, "NPP", variants, errors, timer_for(entry.device))


def frequency_peers(stack: ExitStack, entry: Entry, case: Case, source: Array, row: Row) -> dict[str, Work]:
    """Those that are installed, with their outputs checked."""
    peers: dict[str, Work] = {}
    try:
        peers["cuFFT alone"] = fft_peers.cufft_round_trip(stack, entry.device, source)
    except OSError as failure:
        print(f"skipped: cuFFT, since {failure}", file=sys.stderr)
    try:
        run = fft_peers.torch_filter(case.pipeline, source)
    except ImportError as failure:
        print(f"skipped: PyTorch, since {failure}", file=sys.stderr)
        return peers
    errors = {"rfft2": exact.error(case.pipeline, source, run().cpu().numpy())}
    work = report.fastest_variant(row, "PyTorch", {"rfft2": run}, errors)
    return {**peers, "PyTorch": work} if work else peers


def measure(devices: dict[str, Device], npp: Npp | None, case: Case, content: str, runs: int) -> list[Row]:
    """Checks every contestant's output, then races them. Gives CUDA's row, and OpenCL's if there is a device."""
    row = Row(case.pipeline, str(case.form), content, {}, case.floor, case.goal)
    source = images.make(content, case.form)
    with ExitStack() as stack:
        entries = {name: Entry(stack, device, case, source) for name, device in devices.items()}
        main = entries["pixfuse"]
        result = main.output_of(main.run)
        row.errors["pixfuse"] = exact.require_promise(case.pipeline, source, result, case.form.alpha)
        for name, entry in entries.items():
            other = result if entry is main else entry.output_of(entry.run)
            if case.pipeline.startswith(exact_frequency.STAGES):
                exact.require_promise(case.pipeline, source, other, case.form.alpha)
            elif not np.array_equal(other, result):
                raise binding.PixfuseError(f"`{case.pipeline}` on {case.form}: {name} gives other bytes")
        contestants: dict[str, Work] = {"pixfuse": main.run, "copy": copier(main)}
        if case.pipeline == LOWPASS:
            contestants |= frequency_peers(stack, main, case, source, row)
        elif npp and case.floor and (work := fastest_npp(npp, main, case, source, row)):
            contestants["NPP"] = work
        row.ms = report.race(contestants, runs, timer_for(main.device))
        if "OpenCL" not in entries:
            return [row]
        pair = {"pixfuse": entries["OpenCL"].run, PLAIN_CUDA: entries[PLAIN_CUDA].run}
        times = report.race(pair, runs, timer_for(devices["OpenCL"], devices[PLAIN_CUDA]))
    return [row, replace(row, ms=times, floor=Target(0.333), goal=Target(0.8), errors={}, variants={})]


def open_devices(stack: ExitStack, cuda: Device) -> dict[str, Device]:
    """CUDA as it comes and, where OpenCL has the same GPU, that with CUDA held to the same kernels."""
    try:
        opencl = stack.enter_context(Device("opencl"))
        if opencl.model != cuda.model:
            raise binding.PixfuseError(f"its device is {opencl.model}")
    except binding.PixfuseError as failure:
        print(f"skipped: OpenCL, since {failure}", file=sys.stderr)
        return {"pixfuse": cuda}
    os.environ["PIXFUSE_TENSOR"] = "0"
    return {"pixfuse": cuda, "OpenCL": opencl, PLAIN_CUDA: stack.enter_context(Device("cuda:0"))}


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = report.parser(__doc__)
    options = parser.parse_args()
    chosen = report.choose_cases(parser, options, CASES, NEIGHBOURS)
    binding.library()
    with ExitStack() as stack:
        try:
            cuda = stack.enter_context(Device("cuda:0"))
        except binding.PixfuseError as failure:
            print(f"skipped: the GPU benchmark, since {failure}", file=sys.stderr)
            return 0
        devices = open_devices(stack, cuda)
        try:
            npp = Npp(cuda)
        except OSError as failure:
            npp = None
            print(f"skipped: NPP, since {failure}", file=sys.stderr)
        results, contents = [], images.contents()
        for case in chosen:
            print(f"timing `{case.pipeline}` on {case.form}", file=sys.stderr)
            results += [measure(devices, npp, case, content, options.runs) for content in contents]
    setting = {"GPU": cuda.model, "pixfuse": binding.version(), "NPP": npp and npp.version, "runs": options.runs}
    tables = dict(zip(("CUDA", "OpenCL"), zip(*results, strict=True), strict=False))
    return report.publish(tables, setting, options.json)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except binding.PixfuseError as failure:
        sys.exit(f"error: {failure}")
