"""What the rows of a benchmark run and how fast they should be, with the rows that the CPU and the GPU share."""

from __future__ import annotations

import argparse
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import images
import results
from images import Format
from rows import Aim, Limit, Row, Target

WINDOW_SIZES = (15, 31, 75, 151, 301)

# The tables, in their order.
STAGES, FREQUENCY, DEPTH, WINDOWS = "stages", "frequency", "u16", "windows"

Named = TypeVar("Named")


@dataclass(frozen=True)
class Case:
    """What a row runs. In the table of windows, N in the pipeline stands for each size."""

    pipeline: str
    form: Format
    floor: Aim | None = None
    goal: Aim | None = None
    table: str = STAGES
    content: str = "noise"

    def __str__(self) -> str:
        return str(self.row())

    def row(self, failure: str = "") -> Row:
        """With no times yet."""
        floors = [self.floor] if self.floor else []
        return Row(self.table, self.pipeline, str(self.form), self.content, floors, self.goal, failure=failure)

    def entries(self) -> dict[str, tuple[str, Format]]:
        """What pixfuse runs for this row, by the name of its column."""
        if self.table == WINDOWS:
            return {str(size): (self.pipeline.replace("N", str(size)), self.form) for size in WINDOW_SIZES}
        own = {"pixfuse": (self.pipeline, self.form)}
        return {**own, "f32": (self.pipeline, replace(self.form, dtype="float32"))} if self.table == DEPTH else own

    def completed(self, row: Row) -> Row:
        """The row, with what follows from its times."""
        if self.table == WINDOWS:
            row.figures["growth"] = max(row.ms.values()) / row.ms[str(WINDOW_SIZES[0])]
        return row

    def on_each_content(self) -> list[Case]:
        """The rows that have a peer to beat are repeated on a photograph."""
        contents = images.contents() if self.table in (STAGES, FREQUENCY) else ["noise"]
        return [replace(self, content=content) for content in contents]


def in_table(table: str, *cases: Case) -> list[Case]:
    """The cases, moved there."""
    return [replace(case, table=table) for case in cases]


def depth_cases(form: Format) -> list[Case]:
    """u16 beside f32, on images of this size."""
    pipelines = ["gamma 0.4", "gaussian 2", "correlate 3", "correlate 7", "box 51", "median 3", "median 5", "median 15"]
    pipelines += ["dilate 15", "adaptive 31", "sauvola 31", f"resize {form.width // 4}x{form.height // 4} filter=area"]
    return [Case(pipeline, replace(form, dtype="uint16"), Target(1, "f32"), table=DEPTH) for pipeline in pipelines]


def window_cases(large: Format, small: Format) -> list[Case]:
    """The stages whose time should hardly grow with the window, and on the small image those that follow its side."""
    integers, with_side = ("uint8", "uint16"), WINDOW_SIZES[-1] // WINDOW_SIZES[0]
    rows = [(f"{name} N", large, integers, 3.0) for name in ("box", "dilate", "adaptive", "sauvola")]
    slow = [("dilate N shape=disk", small, integers, with_side), ("median N", small, (*integers, "float32"), with_side)]
    return [
        Case(pipeline, replace(form, dtype=dtype), Limit(growth, "growth"), table=WINDOWS)
        for pipeline, form, dtypes, growth in [*rows, *slow]
        for dtype in dtypes
    ]


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from error


def parser(description: str | None) -> argparse.ArgumentParser:
    """With the options of a benchmark whose rows can be chosen."""
    options = results.parser(description)
    options.add_argument("--only", type=_pattern, default="", metavar="REGEX", help="only rows whose name has a match")
    options.add_argument("--list", action="store_true", help="print the rows' names and stop")
    return options


def choose(
    options_parser: argparse.ArgumentParser,
    options: argparse.Namespace,
    offered: Iterable[Named],
    most: int | None = None,
) -> list[Named]:
    """The first so many of the rows that the options ask for."""
    chosen = list(itertools.islice((each for each in offered if options.only.search(str(each))), most))
    if not chosen:
        options_parser.error(f"no row matches '{options.only.pattern}'; --list names them")
    if options.list:
        print(*chosen, sep="\n")
        options_parser.exit()
    return chosen
