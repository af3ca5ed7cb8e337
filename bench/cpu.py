"""Times pixfuse's CPU back end beside OpenCV, libvips, SciPy and a copy, on the same arrays in one run."""

from __future__ import annotations

import re
import sys

import binding
import cpu_peers
import exact
import images
import numpy as np
import report
from binding import Array, Device, Plan
from images import Format
from report import Case, Row, Target, Work

GRAY, RGB = Format(6000, 4000), Format(6000, 4000, 3)

CASES = (
    Case("gamma 0.4", GRAY, Target(1), Target(2)),
    Case("threshold 127", GRAY, Target(0.9), Target(1, "copy")),
    Case("gaussian 0.66", GRAY, Target(1.1), Target(2)),
    Case("gaussian 2", GRAY, Target(1.7), Target(3)),
    Case("gaussian 8", GRAY, Target(1.5), Target(3)),
    Case("gaussian 2", RGB, Target(1.5), Target(3)),
    Case("gray | gamma 0.4 | gaussian 2 | threshold 127", RGB, Target(1.4), Target(2.5)),
    Case("lowpass 0.05 border=wrap", Format(2048, 2048, 3), Target(1.5), Target(4)),
)

# Where a cliff would show.
NEIGHBOURS = (
    Case("gaussian 2", Format(5999, 4001)),
    Case("gaussian 1.7", GRAY),
    Case("gaussian 30", GRAY),
    Case("gaussian 2", Format(6000, 4000, 4)),
    Case("gaussian 2", Format(6000, 4000, 1, "uint16")),
    Case("gaussian 2", Format(6000, 4000, 1, "float32")),
    Case("gamma 0.4", Format(6000, 4000, 1, "float32")),
    Case("gaussian 2", Format(256, 256)),
    Case("lowpass 0.05", Format(2048, 2048, 3)),
    Case("lowpass 0.05 border=wrap", Format(4000, 3000, 3)),
    Case("lowpass 0.05 border=wrap", Format(2039, 2039, 3)),
    Case("lowpass 0.05 border=wrap", Format(256, 256, 3)),
)


def fastest_variant(peer: cpu_peers.Peer, case: Case, source: Array, like: Array, row: Row) -> Work | None:
    """The quickest of a peer's variants whose output is right. Its name and its error go in `row`."""
    pipeline = re.sub(r"gaussian \S+", rf"\g<0> border={peer.border}", case.pipeline)
    variants = peer.variants(case.pipeline, source, like)
    errors = {name: exact.error(pipeline, source, np.asarray(work())) for name, work in variants.items()}
    return report.fastest_variant(row, peer.name, variants, errors)


def copier(device: Device, source: Array, result: Array) -> Work:
    """The device's threaded copy, of as many bytes in all as the pipeline reads and writes."""
    larger = max(source, result, key=lambda array: array.nbytes)
    part = larger.reshape(1, -1).view(np.uint8)[:, : (source.nbytes + result.nbytes) // 2]
    target = np.empty_like(part)
    return lambda: device.copy(binding.describe(part), binding.describe(target))


def measure(device: Device, peers: list[cpu_peers.Peer], case: Case, content: str, runs: int) -> Row:
    """Checks every contestant's output, then races them."""
    row = Row(case.pipeline, str(case.form), content, {}, case.floor, case.goal)
    source = images.make(content, case.form)
    source_image = binding.describe(source, case.form.alpha)
    with Plan(device, case.pipeline, source_image.shape) as plan:
        result = plan.output_shape.empty_array()
        result_image = binding.describe(result, case.form.alpha)
        plan.run(source_image, result_image)
        row.errors["pixfuse"] = exact.require_promise(case.pipeline, source, result, case.form.alpha)
        contestants = {"pixfuse": lambda: plan.run(source_image, result_image), "copy": copier(device, source, result)}
        for peer in peers:
            if work := fastest_variant(peer, case, source, result, row):
                contestants[peer.name] = work
        row.ms = report.race(contestants, runs)
    return row


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = report.parser(__doc__)
    parser.add_argument("--threads", type=int, default=0, help="for each contestant; the default is all")
    options = parser.parse_args()
    chosen = report.choose_cases(parser, options, CASES, NEIGHBOURS)
    with Device("cpu", options.threads) as device:
        peers, contents, rows = cpu_peers.installed(device.compute_units), images.contents(), []
        for case in chosen:
            print(f"timing `{case.pipeline}` on {case.form}", file=sys.stderr)
            rows += [measure(device, peers, case, content, options.runs) for content in contents]
        setting = {
            "processor": f"{device.model}, {device.detail}, {device.compute_units} threads",
            "pixfuse": binding.version(),
            **{peer.name: peer.version for peer in peers},
            "runs": options.runs,
        }
    return report.publish({"CPU": rows}, setting, options.json)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except binding.PixfuseError as failure:
        sys.exit(f"error: {failure}")
