"""Measuring in other processes: kernels compile on all cores, and a fault on a GPU spoils only one process."""

from __future__ import annotations

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from typing import TypeVar

from rows import Row

# Each of these processes holds a row's images on the GPU, about 1 GB.
MOST_COMPILERS = 15

Task = TypeVar("Task")


class PeerFault(RuntimeError):
    """The peer or variant that it names has left CUDA unusable in this process."""


def start(count: int = 1) -> ProcessPoolExecutor:
    """New processes, since CUDA does not survive a fork."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def compile_ahead(compile_one: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    """Fills the kernel caches on all cores, before anything is timed."""
    began, distinct = time.perf_counter(), dict.fromkeys(tasks)
    with start(min(MOST_COMPILERS, len(os.sched_getaffinity(0)), len(distinct))) as pool:
        wait([pool.submit(compile_one, task) for task in distinct])
    print(f"compiled in {time.perf_counter() - began:.0f} s", file=sys.stderr, flush=True)


def measure_all(
    worker: ProcessPoolExecutor,
    measure: Callable[[Task, set[str]], list[Row]],
    failed: Callable[[Task, str], Row],
    tasks: Sequence[Task],
) -> Iterator[Row]:
    """Each task's rows. After any failure the rest go to a new process, without a peer that was at fault."""
    pending, absent = list(tasks), set[str]()
    while pending:
        rows = []
        try:
            rows = worker.submit(measure, pending[0], absent).result()
            del pending[0]
        except PeerFault as fault:
            absent = absent | {str(fault)}
        except Exception as failure:  # a crash of the worker too
            rows = [failed(pending.pop(0), str(failure) or repr(failure))]
        yield from rows
        if not rows or any(row.failure for row in rows):
            worker.shutdown()
            worker = start()
    worker.shutdown()
