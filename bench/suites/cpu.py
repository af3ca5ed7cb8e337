"""Times pixfuse's CPU back end beside OpenCV, libvips, SciPy and a copy, on the same arrays in one run."""

from __future__ import annotations

import argparse
import re
import time

import numpy as np

import pixfuse
from bench.harness import cases, command, images, results, timing
from bench.harness.cases import Case
from bench.harness.exact import reference
from bench.harness.images import Array, Format
from bench.harness.resident import FAILURES, Resident, squeezed, synchronize
from bench.harness.rows import Row
from bench.harness.timing import Comparison, Stopwatch
from bench.peers import cpu as cpu_peers


def add_peer(comparison: Comparison, peer: cpu_peers.Peer, case: Case, like: Array) -> None:
    """Adds the quickest of a peer's variants whose output is right, if there is one."""
    try:
        if not (variants := peer.variants(case.pipeline, images.make(case.content, case.form), like)):
            return
        exact = reference(case.pipeline, case.content, case.form, peer.border_of(case.pipeline))
        checked = {name: (work, exact.error(np.asarray(work()).__getitem__)) for name, work in variants.items()}
    except Exception as failure:  # each library has its own
        timing.skip(peer.name, repr(failure))
    else:
        comparison.add_peer(peer.name, checked)


def checked(pipeline: str, content: str, form: Format) -> tuple[Resident, float]:
    """pixfuse on that image, and the error of its result, which is seen to be right."""
    own, exact = Resident(pipeline, images.make(content, form)), reference(pipeline, content, form)
    return own, exact.require_accuracy(own.output_of(own.run, exact.bands))


def measure(peers: list[cpu_peers.Peer], case: Case, runs: int, stopwatch: Stopwatch = timing.HOST) -> Row:
    """Checks every candidate's output, then times them. A failure is noted in the row."""
    comparison = Comparison(case.row(), stopwatch)
    try:
        for name, (pipeline, form) in case.entries().items():
            own, comparison.row.errors[name] = checked(pipeline, case.content, form)
            comparison.add(name, own.run)
        if len(case.entries()) == 1:
            comparison.add("copy", own.copier())
            for peer in peers:
                add_peer(comparison, peer, case, squeezed(own.target))
        return case.completed(comparison.measure(runs))
    except FAILURES as failure:
        return case.row(str(failure))


def add_thread_options(parser: argparse.ArgumentParser) -> None:
    """--threads and --cpu-time."""
    group, count = parser.add_mutually_exclusive_group(), results.whole_number(1)
    group.add_argument("--threads", type=count, default=0, help="for each candidate; the default is all")
    group.add_argument("--cpu-time", action="store_true", help="one thread, timed by its CPU time: for a busy machine")


def threads_and_stopwatch(options: argparse.Namespace) -> tuple[int, Stopwatch]:
    """What those options ask for."""
    return (1, Stopwatch(clock=time.process_time)) if options.cpu_time else (options.threads, timing.HOST)


def device_parser(description: str | None, *, picks_rows: bool = False) -> argparse.ArgumentParser:
    """For a suite that runs on the CPU or a GPU: --device, the thread options and perhaps --only."""
    parser = results.parser(description, fewest_runs=3)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    if picks_rows:
        parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="the rows whose names match")
    add_thread_options(parser)
    return parser


def on_device(options: argparse.Namespace, *peers: str) -> tuple[Stopwatch, dict[str, object]]:
    """For such a suite: readies pixfuse and those CPU peers, and describes the setting."""
    if options.device != "cpu":
        pixfuse.set_threads(0)
        return Stopwatch(3, synchronize), command.setting("cuda:0")
    threads, stopwatch = threads_and_stopwatch(options)
    pixfuse.set_threads(threads)
    installed = cpu_peers.installed(command.threads_of(threads), peers) if peers else []
    return stopwatch, {**command.setting("cpu", threads), **cpu_peers.versions(installed)}


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = cases.parser(__doc__)
    add_thread_options(parser)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, (each for case in cases.ON_CPU for each in case.on_each_content()))
    threads, stopwatch = threads_and_stopwatch(options)
    pixfuse.set_threads(threads)
    peers = cpu_peers.installed(command.threads_of(threads))
    rows = (measure(peers, case, options.runs, stopwatch) for case in chosen)
    return results.record(rows, command.setting("cpu", threads) | cpu_peers.versions(peers), options)
