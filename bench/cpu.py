"""Times pixfuse's CPU back end beside OpenCV, libvips, SciPy and a copy, on the same arrays in one run."""

from __future__ import annotations

import argparse
import time
from contextlib import ExitStack

import binding
import cases
import cpu_peers
import images
import numpy as np
import racing
import results
import stages
from binding import Array, Device, Plan
from cases import Case
from exact import reference
from images import Format
from racing import Field, Stopwatch, Work
from rows import Row, Target

GRAY, RGB = Format(6000, 4000), Format(6000, 4000, 3)
CHAIN = "gray | gamma 0.4 | gaussian 2 | threshold 127"

CASES = (
    Case("gamma 0.4", GRAY, Target(1), Target(2)),
    Case("threshold 127", GRAY, Target(0.9), Target(1, "copy")),
    Case("gaussian 0.66", GRAY, Target(1.1), Target(2)),
    Case("gaussian 2", GRAY, Target(1.7), Target(3)),
    Case("gaussian 8", GRAY, Target(1.5), Target(3)),
    Case("gaussian 2", RGB, Target(1.5), Target(3)),
    Case(CHAIN, RGB, Target(1.4), Target(2.5)),
    Case("correlate 3", GRAY, Target(1.5), Target(4)),
    Case("correlate 7", GRAY, Target(1.5), Target(4)),
    Case("box 51", GRAY, Target(1.2), Target(3)),
    Case("median 3", GRAY, Target(1), Target(2)),
    Case("median 5", GRAY, Target(1), Target(2)),
    Case("median 7", GRAY, Target(2), Target(10)),
    Case("median 15", GRAY, Target(2), Target(10)),
    Case("dilate 15", GRAY, Target(1), Target(3)),
    Case("lowpass 0.05 border=wrap", Format(2048, 2048, 3), Target(1.5), Target(4), cases.FREQUENCY),
    *cases.depth_cases(GRAY),
    *cases.window_cases(GRAY, Format(3000, 2000)),
)


def enter_peer(field: Field, peer: cpu_peers.Peer, case: Case, like: Array) -> None:
    """Adds the quickest of a peer's variants whose output is right, if there is one."""
    try:
        if not (variants := peer.variants(case.pipeline, images.make(case.content, case.form), like)):
            return
        exact = reference(case.pipeline, case.content, case.form, peer.border_of(case.pipeline))
        checked = {name: (work, exact.error(np.asarray(work()).__getitem__)) for name, work in variants.items()}
    except Exception as failure:  # each library has its own
        racing.skip(peer.name, repr(failure))
    else:
        field.enter_peer(peer.name, checked)


def enter_own(stack: ExitStack, field: Field, name: str, device: Device, case: Case) -> Array:
    """Adds one of the case's entries, once its result is seen to be right, and gives that."""
    pipeline, form = case.entries().get(name, (case.pipeline, case.form))
    source = images.make(case.content, form)
    plan = stack.enter_context(Plan(device, stages.text(pipeline), form.shape()))
    result = plan.output_shape.empty_array()
    stack.callback(lambda: (source, result))  # images do not keep their memory alive
    work = plan.bound(binding.describe(source), binding.describe(result))
    work()
    field.row.errors[name] = reference(pipeline, case.content, form).require_promise(result.__getitem__)
    field.enter(name, work)
    return result


def copier(device: Device, source: Array, result: Array) -> Work:
    """The device's threaded copy, of as many bytes in all as the pipeline reads and writes."""
    larger = max(source, result, key=lambda array: array.nbytes)
    part = larger.reshape(1, -1).view(np.uint8)[:, : (source.nbytes + result.nbytes) // 2]
    target = np.empty_like(part)
    return lambda: device.copy(binding.describe(part), binding.describe(target))


def measure(
    device: Device, peers: list[cpu_peers.Peer], case: Case, runs: int, stopwatch: Stopwatch = racing.HOST
) -> Row:
    """Checks every contestant's output, then races them. A failure is noted in the row."""
    field = Field(case.row(), stopwatch)
    try:
        with ExitStack() as stack:
            result, *others = [enter_own(stack, field, name, device, case) for name in case.entries()]
            if not others:
                field.enter("copy", copier(device, images.make(case.content, case.form), result))
                for peer in peers:
                    enter_peer(field, peer, case, result)
            return case.completed(field.race(runs))
    except binding.PixfuseError as failure:
        return case.row(str(failure))


def add_thread_options(parser: argparse.ArgumentParser) -> None:
    """--threads and --cpu-time."""
    group, count = parser.add_mutually_exclusive_group(), results.whole_number(1)
    group.add_argument("--threads", type=count, default=0, help="for each contestant; the default is all")
    group.add_argument("--cpu-time", action="store_true", help="one thread, timed by its CPU time: for a busy machine")


def threads_and_stopwatch(options: argparse.Namespace) -> tuple[int, Stopwatch]:
    """What those options ask for."""
    return (1, Stopwatch(clock=time.process_time)) if options.cpu_time else (options.threads, racing.HOST)


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = cases.parser(__doc__)
    add_thread_options(parser)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, (each for case in CASES for each in case.on_each_content()))
    threads, stopwatch = threads_and_stopwatch(options)
    with Device("cpu", threads) as device:
        peers = cpu_peers.installed(device.compute_units)
        rows = (measure(device, peers, case, options.runs, stopwatch) for case in chosen)
        return results.record(rows, device.setting() | {peer.name: peer.version for peer in peers}, options)


if __name__ == "__main__":
    binding.exit_with(main)
