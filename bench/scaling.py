"""Times the CPU back end on 1, 2, 4... threads beside OpenCV, and its best instruction set beside AVX2."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

import binding
import cases
import cpu
import cpu_peers
import racing
import results
from binding import Device
from cases import Case
from racing import Field
from rows import Row

THREADS, SETS = "threads", "instruction sets"
PEERS = ("OpenCV",)
ON_THREADS = ("gamma 0.4", "gaussian 2", cpu.CHAIN, "median 5", "dilate 15")

WITH_PEERS = [
    replace(case, floor=None, goal=None) for case in cpu.CASES if case.table in (cases.STAGES, cases.FREQUENCY)
]
CASES = (
    *cases.in_table(THREADS, *(next(case for case in WITH_PEERS if case.pipeline == text) for text in ON_THREADS)),
    *cases.in_table(SETS, *WITH_PEERS),
)


def on_threads(case: Case, most: int, runs: int) -> Iterator[Row]:
    """A row for each power of two under `most`, and for that."""
    for threads in (*(2**power for power in range((most - 1).bit_length())), most):
        with Device("cpu", threads) as device:
            row = cpu.measure(device, cpu_peers.installed(threads, PEERS), case, runs)
        yield replace(row, notes={"threads": str(threads)})


def on_sets(case: Case, runs: int) -> Row:
    """On one thread, where memory is least in the way. The best set is the column "pixfuse"."""
    field = Field(case.row())
    with Device("cpu", 1) as best, Device.cpu_up_to("avx2", 1) as capped, ExitStack() as stack:
        for name, device in (("pixfuse", best), (capped.detail, capped)):
            cpu.enter_own(stack, field, name, device, case)
        row = field.race(runs)
        return replace(row, figures={"gain": row.ms[capped.detail] / row.ms["pixfuse"]})


def main() -> int:
    """Exits with 1 if a row fails."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, CASES)
    with Device("cpu") as device:
        most, has_better_set = device.compute_units, device.detail == "avx512"
        setting = device.setting() | {peer.name: peer.version for peer in cpu_peers.installed(most, PEERS)}
    if not has_better_set:
        racing.skip("the instruction sets", "pixfuse uses no AVX-512 here")

    def rows() -> Iterator[Row]:
        for case in chosen:
            if case.table == THREADS:
                yield from on_threads(case, most, options.runs)
            elif has_better_set:
                yield on_sets(case, options.runs)

    return results.record(rows(), setting, options)


if __name__ == "__main__":
    binding.exit_with(main)
