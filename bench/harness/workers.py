"""Measuring in other processes: kernels compile on all cores, and a fault on a GPU spoils only one process."""

from __future__ import annotations

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, wait
from typing import TypeVar

from bench.harness.rows import Row

# Each of these processes holds a row's images on the GPU, about 1 GB.
MOST_PROCESSES = 15

Task = TypeVar("Task")


class PeerFault(RuntimeError):
    """The peer or variant that it names has left CUDA unusable in this process."""


def start(count: int = 1) -> ProcessPoolExecutor:
    """New processes, since CUDA does not survive a fork."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def compile_ahead(
    run_once: Callable[[Task], object], tasks: Sequence[Task], pool_of: Callable[[int], Executor] = start
) -> None:
    """Fills the kernel caches on all cores. Whatever fails here does so again when measured, and is reported then."""
    began, distinct = time.perf_counter(), dict.fromkeys(tasks)
    with pool_of(min(MOST_PROCESSES, len(os.sched_getaffinity(0)), len(distinct))) as pool:
        wait([pool.submit(run_once, task) for task in distinct])
    print(f"compiled in {time.perf_counter() - began:.0f} s", file=sys.stderr, flush=True)


def measure_all(
    worker: ProcessPoolExecutor,
    measure: Callable[[Executor, Task, set[str]], list[Row]],
    failed: Callable[[Task, str], Row],
    tasks: Sequence[Task],
) -> Iterator[Row]:
    """Each task's rows. After any failure the rest go to a new worker, without a peer that was at fault.

    `measure` is called in this process with the worker, the task, and the peers and variants to leave out.
    """
    pending, absent = list(tasks), set[str]()
    while pending:
        rows = []
        try:
            rows = measure(worker, pending[0], absent)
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
