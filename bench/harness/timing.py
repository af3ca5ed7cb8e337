"""Timing candidates side by side."""

from __future__ import annotations

import math
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench.harness.rows import PEERS, Row, Target

# A peer may be less exact than pixfuse, but one that is this many levels off is doing another job.
PEER_TOLERANCE = 8
# Beside work of this length, caches and sleeping threads count for nothing.
SLOW_MS = 25
# A candidate that takes this many times as long as another in a trial is not going to be the fastest.
FAR_SLOWER = 3

Work = Callable[[], object]


@dataclass(frozen=True)
class Stopwatch:
    """Short work is repeated back to back for `long_enough_ms`. Work that is only enqueued ends with `wait`."""

    long_enough_ms: float = 0.2
    wait: Work | None = None
    clock: Callable[[], float] = time.perf_counter
    fewest_calls: int = 1

    def ms(self, work: Work, count: int = 1) -> float:
        """How long each of so many calls takes."""
        start = self.clock()
        for _ in range(count):
            work()
        if self.wait:
            self.wait()
        return 1e3 * (self.clock() - start) / count


HOST = Stopwatch()


class Timer:
    """Warms work up by a trial run, and then times it."""

    def __init__(self, work: Work, stopwatch: Stopwatch) -> None:
        self._work, self._stopwatch = work, stopwatch
        self.trial_ms = stopwatch.ms(work)
        if self.trial_ms < SLOW_MS:
            self.trial_ms = min(self.trial_ms, stopwatch.ms(work))

    def sample_ms(self) -> float:
        """On the host it follows an untimed call, so that it does not meet the caches and threads that another left."""
        if self.trial_ms < SLOW_MS and not self._stopwatch.wait:
            self._work()
        count = math.ceil(self._stopwatch.long_enough_ms / max(self.trial_ms, 1e-3))
        return self._stopwatch.ms(self._work, max(count, self._stopwatch.fewest_calls))


def _interleaved(timers: Mapping[str, Timer], runs: int) -> dict[str, float]:
    """They are interleaved, so that a change in the load affects them alike."""
    rounds = [{name: timer.sample_ms() for name, timer in timers.items()} for _ in range(runs)]
    return {name: statistics.median(each[name] for each in rounds) for name in timers}


def medians(candidates: Mapping[str, Work], runs: int, stopwatch: Stopwatch = HOST) -> dict[str, float]:
    """Each candidate's median milliseconds."""
    return _interleaved({name: Timer(work, stopwatch) for name, work in candidates.items()}, runs)


def skip(what: str, why: object) -> None:
    """Says that something is left out."""
    print(f"skipped: {what}, since {why}", file=sys.stderr, flush=True)


class Comparison:
    """The candidates of a row."""

    def __init__(self, row: Row, stopwatch: Stopwatch = HOST) -> None:
        self.row, self._stopwatch = row, stopwatch
        self._timers: dict[str, Timer] = {}

    def add(self, name: str, work: Work) -> None:
        """Adds a candidate, after a trial run."""
        self._timers[name] = Timer(work, self._stopwatch)

    def add_peer(self, peer: str, checked: Mapping[str, tuple[Work, float]]) -> None:
        """Of a peer's variants and their errors, adds the quickest that is right, if any."""
        right = {name: Timer(work, self._stopwatch) for name, (work, off) in checked.items() if off <= PEER_TOLERANCE}
        for name in checked.keys() - right.keys():
            skip(f"{peer} ({name})", f"it is {checked[name][1]:.3g} levels off")
        if not right:
            return
        least = min(timer.trial_ms for timer in right.values())
        close = {name: timer for name, timer in right.items() if timer.trial_ms <= 2 * least}
        best = min(close, key=_interleaved(close, 3).__getitem__) if len(close) > 1 else next(iter(close))
        self._timers[peer], self.row.variants[peer], self.row.errors[peer] = close[best], best, checked[best][1]

    def drop_peers(self, over_ms: float) -> None:
        """Leaves out those that took longer in their trial, unless a floor or the goal names them."""
        named = [aim.peer for aim in (*self.row.floors, self.row.goal) if isinstance(aim, Target)]
        for peer in PEERS:
            if peer in self._timers and peer not in named and self._timers[peer].trial_ms > over_ms:
                del self._timers[peer]
                self.row.beaten.append(peer)

    def trial_ms(self, *names: str) -> float:
        """The least among those of these candidates that are here."""
        return min((self._timers[name].trial_ms for name in names if name in self._timers), default=math.inf)

    def measure(self, runs: int) -> Row:
        """The row with its times. A peer far slower than another is left out if it is slow, or on the photo."""
        self.drop_peers(max(FAR_SLOWER * self.trial_ms(*PEERS), 0 if self.row.content == "photo" else 4 * SLOW_MS))
        self.row.ms = _interleaved(self._timers, runs)
        return self.row
