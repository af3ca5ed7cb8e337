"""What the rows of a benchmark run and how fast they should be, with the rows that the CPU and the GPU share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import images
from images import Format

FEWEST_RUNS = 11
SWEEP_SIZES = (15, 31, 75, 151, 301)

# The tables, in their order.
STAGES, FREQUENCY, DEPTH, SWEEP, NEIGHBOURS = "stages", "frequency", "u16", "sweep", "neighbours"


@dataclass(frozen=True)
class Target:
    """A speed to reach: `ratio` times that of the contestant `peer`, or of the fastest peer if there is no name."""

    ratio: float
    peer: str = ""

    def __str__(self) -> str:
        return f"{self.ratio:g}× {self.peer}".strip()


@dataclass(frozen=True)
class Case:
    """A row. In a sweep, N in the pipeline stands for each size, and the time may grow `most_growth` times."""

    pipeline: str
    form: Format
    floor: Target | None = None
    goal: Target | None = None
    table: str = STAGES
    most_growth: float | None = None

    def __str__(self) -> str:
        return f"{self.table}: {self.pipeline} on {self.form}"

    def entries(self) -> dict[str, tuple[str, Format]]:
        """What pixfuse runs for this row, by the name of its column."""
        if self.table == SWEEP:
            return {str(size): (self.pipeline.replace("N", str(size)), self.form) for size in SWEEP_SIZES}
        own = {"pixfuse": (self.pipeline, self.form)}
        return {**own, "f32": (self.pipeline, replace(self.form, dtype="float32"))} if self.table == DEPTH else own

    def contents(self) -> list[str]:
        """The rows that have a peer to beat are repeated on a photograph."""
        return images.contents() if self.table in (STAGES, FREQUENCY) else ["noise"]


def in_table(table: str, *cases: Case) -> list[Case]:
    """The cases, moved there."""
    return [replace(case, table=table) for case in cases]


def depth_cases(form: Format) -> list[Case]:
    """u16 beside f32, on images of this size."""
    pipelines = ["gamma 0.4", "gaussian 2", "correlate 3", "correlate 7", "box 51", "median 3", "median 5", "median 15"]
    pipelines += ["dilate 15", "adaptive 31", "sauvola 31", f"resize {form.width // 4}x{form.height // 4} filter=area"]
    return [Case(pipeline, replace(form, dtype="uint16"), Target(1, "f32"), table=DEPTH) for pipeline in pipelines]


def sweep_cases(large: Format, small: Format) -> list[Case]:
    """The stages whose time should hardly grow with the window, and on the small image those that follow its side."""
    integers, with_side = ("uint8", "uint16"), SWEEP_SIZES[-1] / SWEEP_SIZES[0]
    rows = [(f"{name} N", large, integers, 3.0) for name in ("box", "dilate", "adaptive", "sauvola")]
    slow = [("dilate N shape=disk", small, integers, with_side), ("median N", small, (*integers, "float32"), with_side)]
    return [
        Case(pipeline, replace(form, dtype=dtype), table=SWEEP, most_growth=growth)
        for pipeline, form, dtypes, growth in [*rows, *slow]
        for dtype in dtypes
    ]


def _run_count(text: str) -> int:
    if not text.isdigit() or int(text) < FEWEST_RUNS:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {FEWEST_RUNS} up")
    return int(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from error


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--runs", type=_run_count, default=FEWEST_RUNS, help="timed runs of each contestant")
    options.add_argument("--only", type=_pattern, default="", metavar="REGEX", help="only rows whose name has a match")
    options.add_argument("--neighbours", action="store_true", help="add odd sizes, other types and other windows")
    options.add_argument("--list", action="store_true", help="print the rows' names and stop")
    options.add_argument("--json", type=Path, metavar="FILE", help="also write the results there, as they come")
    return options


def choose(options_parser: argparse.ArgumentParser, options: argparse.Namespace, cases: Sequence[Case]) -> list[Case]:
    """The cases that the options ask for."""
    offered = [case for case in cases if options.neighbours or case.table != NEIGHBOURS]
    chosen = [case for case in offered if options.only.search(str(case))]
    if not chosen:
        options_parser.error(f"no row matches '{options.only.pattern}'; --list names them")
    if options.list:
        print(*chosen, sep="\n")
        options_parser.exit()
    return chosen
