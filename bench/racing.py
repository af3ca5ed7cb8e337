"""Timing contestants side by side."""

from __future__ import annotations

import math
import statistics
import sys
import time
from collections.abc import Callable, Mapping

from report import Row

# A peer may be less exact than pixfuse, but one that is this many levels off is doing another job.
PEER_TOLERANCE = 8
# Beside work of this length, caches and sleeping threads count for nothing.
SLOW_MS = 50

Work = Callable[[], object]
# Warms the work up, and gives what times one run of it in milliseconds.
Stopwatch = Callable[[Work], Callable[[], float]]


def wall_ms(work: Work) -> float:
    """How long one call takes."""
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def host_stopwatch(work: Work) -> Callable[[], float]:
    """Each timed call follows an untimed one, so that it does not meet the caches and threads that another left."""
    is_slow = wall_ms(work) > SLOW_MS

    def time_ms() -> float:
        if not is_slow:
            work()
        return wall_ms(work)

    return time_ms


def race(contestants: Mapping[str, Work], runs: int, stopwatch: Stopwatch = host_stopwatch) -> dict[str, float]:
    """Each contestant's median milliseconds. They take turns, so that a change in the load touches them alike."""
    timers = {name: stopwatch(work) for name, work in contestants.items()}
    laps = [{name: time_ms() for name, time_ms in timers.items()} for _ in range(runs)]
    return {name: statistics.median(lap[name] for lap in laps) for name in timers}


def skip(what: str, why: object) -> None:
    """Says that something is left out."""
    print(f"skipped: {what}, since {why}", file=sys.stderr, flush=True)


def fastest_variant(
    row: Row, peer: str, checked: Mapping[str, tuple[Work, float]], stopwatch: Stopwatch = host_stopwatch
) -> dict[str, Work]:
    """Of a peer's variants and their errors, the quickest that is right, if any. Its name and error go in `row`."""
    right = {name: work for name, (work, error) in checked.items() if error <= PEER_TOLERANCE}
    for name in checked.keys() - right.keys():
        skip(f"{peer} ({name})", f"it is {checked[name][1]:.3g} levels off")
    if not right:
        return {}
    times = race(right, 1, stopwatch) if len(right) > 1 else dict.fromkeys(right, math.nan)
    close = {name: work for name, work in right.items() if times[name] < 2 * min(times.values())}
    times = race(close, 3, stopwatch) if len(close) > 1 else times
    best = min(times, key=times.__getitem__)
    row.variants[peer], row.errors[peer] = best, checked[best][1]
    return {peer: right[best]}
