"""Timing contestants side by side, and writing up the results."""

from __future__ import annotations

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from images import Format

FEWEST_RUNS = 11
# A peer may be less exact than pixfuse, but one that is this many levels off is doing another job.
PEER_TOLERANCE = 8

Work = Callable[[], object]


def wall_ms(work: Work) -> float:
    """How long one call takes."""
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def race(contestants: Mapping[str, Work], runs: int, timer: Callable[[Work], float] = wall_ms) -> dict[str, float]:
    """Each contestant's median milliseconds.

    They take turns, so that a change in the machine's load touches them alike. Each timed call follows an untimed one
    of the same contestant, so that none meets the caches and the sleeping threads that another left.
    """
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(runs):
        for name, work in contestants.items():
            timer(work)
            times[name].append(timer(work))
    return {name: statistics.median(samples) for name, samples in times.items()}


@dataclass(frozen=True)
class Target:
    """A speed to reach: `ratio` times that of the contestant `peer`, or of the fastest peer if there is no name."""

    ratio: float
    peer: str = ""

    def __str__(self) -> str:
        return f"{self.ratio:g}× {self.peer}".strip()


@dataclass(frozen=True)
class Case:
    """What a row of a benchmark runs, and how fast it should be."""

    pipeline: str
    form: Format
    floor: Target | None = None
    goal: Target | None = None


@dataclass
class Row:
    """One pipeline on one image. `ms` has "pixfuse", perhaps "copy", and the peers."""

    pipeline: str
    image: str
    content: str
    ms: dict[str, float]
    floor: Target | None = None
    goal: Target | None = None
    errors: dict[str, float] = field(default_factory=dict)
    variants: dict[str, str] = field(default_factory=dict)

    def speedup(self, peer: str = "") -> float | None:
        """pixfuse's speed over a contestant's, or over the fastest peer's. None if there was no such one."""
        names = [peer] if peer else [name for name in self.ms if name not in ("pixfuse", "copy")]
        times = [self.ms[name] for name in names if name in self.ms]
        return min(times) / self.ms["pixfuse"] if times else None

    def reaches(self, target: Target | None) -> bool | None:
        """None if there is no target, or nothing to hold it against."""
        speedup = self.speedup(target.peer) if target else None
        return None if target is None or speedup is None else speedup >= target.ratio


def fastest_variant(
    row: Row,
    peer: str,
    variants: Mapping[str, Work],
    errors: Mapping[str, float],
    timer: Callable[[Work], float] = wall_ms,
) -> Work | None:
    """The quickest of a peer's variants whose output is right. Its name and its error go in `row`."""
    right = {name: work for name, work in variants.items() if errors[name] <= PEER_TOLERANCE}
    for name in variants.keys() - right.keys():
        print(f"skipped: {peer} ({name}), which is {errors[name]:.3g} levels off", file=sys.stderr)
    if not right:
        return None
    times = race(right, 3, timer) if len(right) > 1 else dict.fromkeys(right, 0.0)
    best = min(times, key=times.__getitem__)
    row.variants[peer], row.errors[peer] = best, errors[best]
    return right[best]


def _verdict(row: Row, target: Target | None) -> str:
    return f"{target}: { {True: 'met', False: 'missed', None: 'not run'}[row.reaches(target)] }" if target else ""


def markdown(rows: Sequence[Row]) -> str:
    """A table with a column for each contestant."""
    names = list(dict.fromkeys(name for row in rows for name in row.ms))
    heads = ["pipeline", "image", "content", *(f"{name} ms" for name in names), "to the fastest peer", "floor", "goal"]
    lines = [heads, ["---"] * len(heads)]
    for row in rows:
        pipeline, speedup = row.pipeline.replace("|", "\\|"), row.speedup()
        times = [f"{row.ms[name]:#.3g}".rstrip(".") if name in row.ms else "" for name in names]
        verdicts = [_verdict(row, row.floor), _verdict(row, row.goal)]
        lines.append([f"`{pipeline}`", row.image, row.content, *times, f"{speedup:.2f}×" if speedup else "", *verdicts])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _run_count(text: str) -> int:
    if not text.isdigit() or int(text) < FEWEST_RUNS:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {FEWEST_RUNS} up")
    return int(text)


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--runs", type=_run_count, default=FEWEST_RUNS, help="timed runs of each contestant")
    options.add_argument("--only", default="", metavar="TEXT", help="only rows with TEXT in their pipeline or image")
    options.add_argument("--neighbours", action="store_true", help="add odd sizes, other types and other windows")
    options.add_argument("--json", type=Path, metavar="FILE", help="also write the results there")
    return options


def choose_cases(
    options_parser: argparse.ArgumentParser, options: argparse.Namespace, cases: Sequence[Case], more: Sequence[Case]
) -> list[Case]:
    """The cases that --only and --neighbours ask for."""
    offered = [*cases, *more] if options.neighbours else cases
    chosen = [case for case in offered if options.only in f"{case.pipeline} {case.form}"]
    if not chosen:
        options_parser.error(f"no row has '{options.only}' in it")
    return chosen


def publish(tables: Mapping[str, Sequence[Row]], setting: Mapping[str, object], json_path: Path | None) -> int:
    """Prints the setting and the tables, and writes the JSON. Returns the exit status: 1 if a floor was missed."""
    print("\n".join(f"- {key}: {value}" for key, value in setting.items()))
    for title, rows in tables.items():
        print(f"\n### {title}\n\n{markdown(rows)}")
    if json_path:
        results = {title: [asdict(row) for row in rows] for title, rows in tables.items()}
        json_path.write_text(json.dumps({"setting": setting, "tables": results}, indent=1) + "\n", encoding="utf-8")
    return int(any(row.reaches(row.floor) is False for rows in tables.values() for row in rows))
