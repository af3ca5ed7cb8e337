"""What the rows of a benchmark run and how fast they should be, with the resident rows of the CPU and the GPU."""

from __future__ import annotations

import argparse
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from bench.harness import images, results
from bench.harness.images import Format
from bench.harness.rows import Aim, Limit, Row, Target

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

    @property
    def has_peers(self) -> bool:
        """Whether its table compares it with other libraries."""
        return self.table in (STAGES, FREQUENCY)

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
        contents = images.contents() if self.has_peers else ["noise"]
        return [replace(self, content=content) for content in contents]


def in_table(table: str, *cases: Case) -> list[Case]:
    """The cases, as rows of that table."""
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


GRAY, RGB = Format(6000, 4000), Format(6000, 4000, 3)
LOWPASS = "lowpass 0.05 border=wrap"
CHAIN = "gray | gamma 0.4 | gaussian 2 | threshold 127"

ON_CPU = (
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
    Case(LOWPASS, Format(2048, 2048, 3), Target(1.5), Target(4), FREQUENCY),
    *depth_cases(GRAY),
    *window_cases(GRAY, Format(3000, 2000)),
)

GPU_GRAY, GPU_RGB, GPU_FLOATS = Format(16384, 16384), Format(8192, 8192, 3), Format(8192, 8192, 1, "float32")


def of_npp(ratio: float) -> Target:
    """That many times NPP's speed."""
    return Target(ratio, "NPP")


def of_copy(share: float) -> Target:
    """That share of a copy's speed."""
    return Target(share, "copy")


# NPP has no other border than `nearest`. Rows on one image stay together, so that it is made once.
ON_GPU = (
    Case("gamma 0.4", GPU_GRAY, of_copy(0.9), of_copy(0.98)),
    Case("threshold 127", GPU_GRAY, of_copy(0.9), of_copy(0.98)),
    Case("gaussian 0.66 border=nearest", GPU_GRAY, of_npp(1.4), of_copy(0.85)),
    Case("gaussian 2 border=nearest", GPU_GRAY, of_npp(8), of_copy(0.8)),
    Case("gaussian 8 border=nearest", GPU_GRAY, of_npp(10), of_copy(0.5)),
    Case("correlate 3 border=nearest", GPU_GRAY, of_npp(1), of_copy(0.85)),
    Case("correlate 7 border=nearest", GPU_GRAY, of_npp(4), of_npp(15)),
    Case("correlate 15 border=nearest", GPU_GRAY, of_npp(4), of_npp(15)),
    Case("box 51 border=nearest", GPU_GRAY, Target(40, "CuPy"), of_copy(0.6)),
    Case("median 3 border=nearest", GPU_GRAY, of_npp(4), of_copy(0.8)),
    Case("median 5 border=nearest", GPU_GRAY, of_npp(3), of_npp(6)),
    Case("median 7 border=nearest", GPU_GRAY, of_npp(5), of_npp(12)),
    Case("median 15 border=nearest", GPU_GRAY, of_npp(20), of_npp(60)),
    Case("dilate 15 border=nearest", GPU_GRAY, of_npp(6), of_copy(0.7)),
    Case("adaptive 31 border=nearest", GPU_GRAY, of_npp(80), of_copy(0.6)),
    Case("gaussian 2 border=nearest", GPU_FLOATS, of_npp(3), of_copy(0.85)),
    Case("gaussian 2 border=nearest", GPU_RGB, of_npp(3), of_copy(0.7)),
    Case("gray | gamma 0.4 | gaussian 2 border=nearest | threshold 127", GPU_RGB, of_npp(6), of_copy(0.8)),
    Case("resize 2048x2048 filter=area", GPU_RGB, of_npp(1), of_copy(0.9)),
    *in_table(
        FREQUENCY,
        Case(LOWPASS, Format(256, 256, 3), Target(1.5, "PyTorch"), Target(5, "PyTorch")),
        Case(LOWPASS, Format(4096, 4096, 3), Target(1.5, "PyTorch"), Target(4, "PyTorch")),
        Case(LOWPASS, Format(4000, 3000, 3), Target(1.2, "PyTorch"), Target(3, "PyTorch")),
        Case(LOWPASS, Format(4099, 4099, 3), Target(0.7, "PyTorch"), Target(2, "PyTorch")),
    ),
    *depth_cases(GPU_FLOATS),
    *window_cases(Format(8192, 8192), Format(4096, 4096)),
)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from error


def parser(description: str | None, fewest_runs: int = results.FEWEST_RUNS) -> argparse.ArgumentParser:
    """With the options of a benchmark whose rows can be chosen."""
    options = results.parser(description, fewest_runs)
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
