"""Times pixfuse's CPU back end beside OpenCV, libvips, SciPy and a copy, on the same arrays in one run."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from contextlib import ExitStack

import binding
import cases
import cpu_peers
import images
import numpy as np
import racing
import report
import stages
from binding import Array, Device, Plan
from cases import Case, Target
from exact import Reference
from images import Format
from racing import Work
from report import Row

GRAY, RGB, ODD = Format(6000, 4000), Format(6000, 4000, 3), Format(5999, 4001)

CASES = (
    Case("gamma 0.4", GRAY, Target(1), Target(2)),
    Case("threshold 127", GRAY, Target(0.9), Target(1, "copy")),
    Case("gaussian 0.66", GRAY, Target(1.1), Target(2)),
    Case("gaussian 2", GRAY, Target(1.7), Target(3)),
    Case("gaussian 8", GRAY, Target(1.5), Target(3)),
    Case("gaussian 2", RGB, Target(1.5), Target(3)),
    Case("gray | gamma 0.4 | gaussian 2 | threshold 127", RGB, Target(1.4), Target(2.5)),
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
    *cases.sweep_cases(GRAY, Format(3000, 2000)),
    # Where a cliff would show.
    *cases.in_table(
        cases.NEIGHBOURS,
        *(Case(pipeline, ODD) for pipeline in ("gaussian 2", "correlate 7", "box 51", "median 3", "dilate 15")),
        *(Case(pipeline, GRAY) for pipeline in ("gaussian 1.7", "gaussian 30", "correlate 15", "box 5", "dilate 3")),
        Case("adaptive 31", GRAY),
        *(Case(pipeline, RGB) for pipeline in ("correlate 3", "box 51", "median 3", "dilate 15")),
        Case("resize 1500x1000 filter=area", RGB),
        Case("gaussian 2", Format(6000, 4000, 4)),
        Case("gaussian 2", Format(6000, 4000, 1, "uint16")),
        Case("gaussian 2", Format(6000, 4000, 1, "float32")),
        Case("gamma 0.4", Format(6000, 4000, 1, "float32")),
        Case("gaussian 2", Format(256, 256)),
        Case("lowpass 0.05", Format(2048, 2048, 3)),
        Case("lowpass 0.05 border=wrap", Format(4000, 3000, 3)),
        Case("lowpass 0.05 border=wrap", Format(2039, 2039, 3)),
        Case("lowpass 0.05 border=wrap", Format(256, 256, 3)),
    ),
)


def enter_peer(peer: cpu_peers.Peer, case: Case, source: Array, like: Array, row: Row) -> dict[str, Work]:
    """The quickest of a peer's variants whose output is right, if there is one."""
    try:
        if not (variants := peer.variants(case.pipeline, source, like)):
            return {}
        reference = Reference(case.pipeline, source, border=peer.border_of(case.pipeline))
        checked = {name: (work, reference.error(np.asarray(work()).__getitem__)) for name, work in variants.items()}
    except Exception as failure:  # each library has its own
        racing.skip(peer.name, repr(failure))
        return {}
    return racing.fastest_variant(row, peer.name, checked)


def copier(device: Device, source: Array, result: Array) -> Work:
    """The device's threaded copy, of as many bytes in all as the pipeline reads and writes."""
    larger = max(source, result, key=lambda array: array.nbytes)
    part = larger.reshape(1, -1).view(np.uint8)[:, : (source.nbytes + result.nbytes) // 2]
    target = np.empty_like(part)
    return lambda: device.copy(binding.describe(part), binding.describe(target))


def measure(device: Device, peers: list[cpu_peers.Peer], case: Case, content: str, runs: int) -> Row:
    """Checks every contestant's output, then races them."""
    row = Row.of(case, content)
    contestants: dict[str, Work] = {}
    arrays = []  # images do not keep their memory alive
    with ExitStack() as stack:
        for name, (pipeline, form) in case.entries().items():
            source = images.make(content, form)
            source_image = binding.describe(source, form.alpha)
            plan = stack.enter_context(Plan(device, stages.text(pipeline), source_image.shape))
            result = plan.output_shape.empty_array()
            arrays.append((source, result))
            contestants[name] = functools.partial(plan.run, source_image, binding.describe(result, form.alpha))
            contestants[name]()
            row.errors[name] = Reference(pipeline, source, form.alpha).require_promise(result.__getitem__)
        if len(contestants) == 1:
            contestants["copy"] = copier(device, source, result)
            for peer in peers:
                contestants |= enter_peer(peer, case, source, result, row)
        row.ms = racing.race(contestants, runs)
    return row


def measure_all(device: Device, peers: list[cpu_peers.Peer], chosen: list[Case], runs: int) -> Iterator[Row]:
    """A row that fails does not stop the rest."""
    for case in chosen:
        for content in case.contents():
            try:
                yield measure(device, peers, case, content, runs)
            except binding.PixfuseError as failure:
                yield Row.of(case, content, str(failure))


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = cases.parser(__doc__)
    parser.add_argument("--threads", type=int, default=0, help="for each contestant; the default is all")
    options = parser.parse_args()
    chosen = cases.choose(parser, options, CASES)
    with Device("cpu", options.threads) as device:
        peers = cpu_peers.installed(device.compute_units)
        setting = {
            "processor": f"{device.model}, {device.detail}, {device.compute_units} threads",
            "pixfuse": binding.version(),
            **{peer.name: peer.version for peer in peers},
            "runs": options.runs,
        }
        return report.publish(measure_all(device, peers, chosen, options.runs), setting, options.json)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except binding.PixfuseError as failure:
        sys.exit(f"error: {failure}")
