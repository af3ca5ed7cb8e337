"""Hunts for cliffs: times seeded draws of stages and images beside a plainer neighbour and a peer, the worst first."""

from __future__ import annotations

import contextlib
import functools
import os
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np

import pixfuse
from bench.harness import cases, command, draws, images, resident, results, stages, timing, workers
from bench.harness.draws import Draw, Job
from bench.harness.images import Array, Format
from bench.harness.resident import Resident, squeezed
from bench.harness.rows import PEERS, Failure, Limit, Row, Target
from bench.harness.timing import Comparison, Stopwatch, Work
from bench.peers import cpu as cpu_peers
from bench.peers import gpu as gpu_peers
from bench.suites import cpu

MOST_COST = 1.5
CHECKED_ROWS = 4
# Of a draw's input: well beyond the caches.
MOST_BYTES_ON_CPU, MOST_BYTES_ON_GPU = 32 << 20, 192 << 20
# --only looks through this many draws for each that is asked for.
MOST_TRIES = 2000
# A crop is of an image with this many more columns, and starts that far in on its fourth row.
CROPPED_COLUMNS, CROP_START = 37, 5

# A variant of a peer, and the middle band of its result.
Attempts = dict[str, tuple[Work, Array]]
# Some rows of a result, each band by the number of its first.
Bands = dict[int, Array]

_blocks: dict[tuple[str, bool], Any] = {}


def _block(kind: str, count: int, on_gpu: bool) -> Any:
    """At least so many bytes that all draws share: a type's noise, which always starts alike, or for "" a result's."""
    if len(_blocks.get((kind, on_gpu), ())) < count:
        count, library = 1 << count.bit_length(), resident.cupy() if on_gpu else np
        noise = images.noise(Format(count // np.dtype(kind).itemsize, 1, 1, kind)) if kind else None
        block = library.empty(count, np.uint8) if noise is None else library.asarray(noise.reshape(-1).view(np.uint8))
        _blocks[kind, on_gpu] = block
    return _blocks[kind, on_gpu]


def _view(shape: tuple[int, ...], dtype: np.dtype[Any], layout: str, on_gpu: bool, is_noise: bool) -> Any:
    """An `hwc` image in that layout at the start of a shared block, which costs nothing to make."""
    height, width, channels = shape
    row, wider = width * channels, width + CROPPED_COLUMNS
    count = (wider * channels * dtype.itemsize + 256) * (height + 4)
    samples = _block(dtype.name if is_noise else "", count, on_gpu).view(dtype)
    if layout == "padded rows":
        pitch = (row * dtype.itemsize // 256 + 1) * 256 // dtype.itemsize
        return samples[: height * pitch].reshape(height, pitch)[:, :row].reshape(shape)
    if layout == "crop":
        whole = samples[: (height + 3) * wider * channels].reshape(-1, wider, channels)
        return whole[3:, CROP_START : CROP_START + width]
    samples = samples[channels if layout == "unaligned start" else 0 :][: height * row]
    if layout == "planar":
        return samples.reshape(channels, height, width).transpose(1, 2, 0)
    return samples.reshape(shape)[:: -1 if layout == "bottom-up" else 1]


def _source(job: Job, on_gpu: bool) -> Any:
    form = job.form
    return _view((form.height, form.width, form.channels), np.dtype(form.dtype), job.layout, on_gpu, is_noise=True)


def _check(job: Job, found: Bands) -> None:
    """Against the CPU in this process, which computes only those rows where it can."""
    source, is_global = _source(job, on_gpu=False), job.kind.family in ("frequency", "histogram")

    @functools.cache
    def result_of(more: str) -> Array:
        pipeline = pixfuse.Pipeline(stages.text(job.pipeline) + more)
        result = pipeline(source, layout="hwc", out_layout="hwc", alpha=job.form.alpha, device="cpu")
        return np.asarray(squeezed(result))

    for top, band in found.items():
        crop = f" | crop 0 {top} {band.shape[1]} {CHECKED_ROWS}"
        if not _agrees(job, band, result_of("")[top : top + CHECKED_ROWS] if is_global else result_of(crop)):
            raise Failure(f"`{job.pipeline}` on {job.image} gives a wrong result")


def _agrees(job: Job, actual: Array, expected: Array) -> bool:
    if job.kind.family != "frequency":
        return np.array_equal(actual, expected)
    return bool(np.abs(actual.astype(np.float64) - expected).max() <= (1e-5 if expected.dtype.kind == "f" else 1))


def _levels_off(actual: Array, expected: Array) -> float:
    """In 255ths of white. A peer keeps its own border, and may put a few samples on the other side of a threshold."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return np.inf
    width = expected.shape[1]
    off = np.abs(actual.astype(np.float64) - expected)[:, width // 3 : 2 * width // 3]
    return float(np.quantile(off, 0.97)) * 255 / images.white(expected.dtype)


def _on_cpu(peer: cpu_peers.Peer, job: Job, own: Resident, rows: slice) -> Attempts:
    source, like, attempts = squeezed(own.source), squeezed(np.empty(own.target.shape, own.target.dtype)), {}
    for name, work in peer.variants(job.pipeline, source, like).items():
        with contextlib.suppress(Exception):  # each library has its own way to refuse a type or a channel count
            attempts[name] = work, np.asarray(work())[rows]
    return attempts


def _on_gpu(peer: gpu_peers.Peer, job: Job, own: Resident, rows: slice, absent: set[str]) -> Attempts:
    if job.layout in ("planar", "bottom-up"):
        return {}
    outputs = gpu_peers.outputs(peer, job.pipeline, own, [rows], absent, complain=lambda *_: None)
    return {name: (work, output(rows)) for name, (work, output) in outputs.items()}


def row_of(draw: Draw, failure: str = "") -> Row:
    """With no times yet."""
    # The floor of the CPU's row for `threshold`, which is as quick as a copy on both sides, is the lower one.
    floors = (Limit(MOST_COST, "cost"), Target(0.9 if draw.job.pipeline.startswith("threshold") else 1))
    notes = {"change": draw.change, "neighbour": draw.difference()}
    return Row("cliffs", draw.job.pipeline, draw.job.image, floors=floors, notes=notes, failure=failure)


@dataclass(frozen=True)
class Sweep:
    """Where and how the draws are timed. All methods but `measure` run in worker processes."""

    on_gpu: bool
    threads: int
    stopwatch: Stopwatch
    runs: int

    def _peers(self) -> list[cpu_peers.Peer | gpu_peers.Peer]:
        if not self.on_gpu:
            return [*cpu_peers.installed(self.threads, ("OpenCV", "SciPy"))]
        resident.synchronize()  # starts CUDA, which NPP expects
        return [peer for name in ("NPP", "CV-CUDA") if (peer := gpu_peers.find(name))]

    def versions(self) -> dict[str, str]:
        """The peers'."""
        return {peer.name: peer.version for peer in self._peers()}

    def run_once(self, job: Job) -> tuple[Resident, Bands]:
        """The job, and bands at the top, at the bottom and in the middle of its result."""
        own = Resident(job.pipeline, _source(job, self.on_gpu), job.form.alpha)
        own.write_to(_view(own.target.shape, own.target.dtype, job.layout, self.on_gpu, is_noise=False))
        height = len(own.target)
        bands = [slice(top, top + CHECKED_ROWS) for top in (0, height - CHECKED_ROWS, height // 2)]
        output = own.output_of(own.run, bands)
        return own, {rows.start: output(rows) for rows in bands}

    def compile_ahead(self, job: Job) -> None:
        """Fills the kernel cache."""
        self.run_once(job)
        resident.cupy().get_default_memory_pool().free_all_blocks()

    def time(self, draw: Draw, absent: set[str]) -> tuple[Row, Bands, Bands]:
        """Times both jobs and the peers that agree with the first, and also gives the two results' bands."""
        pixfuse.set_threads(self.threads)
        job, comparison = draw.job, Comparison(row_of(draw), self.stopwatch)
        (own, bands), (neighbour, its_bands) = self.run_once(job), self.run_once(draw.neighbour)
        comparison.add("pixfuse", own.run)
        comparison.add("neighbour", neighbour.run)
        top = len(own.target) // 2
        rows = slice(top, top + CHECKED_ROWS)
        for peer in [] if job.form.has_alpha else self._peers():  # none of them treats alpha as such
            attempts = (
                _on_cpu(peer, job, own, rows)
                if isinstance(peer, cpu_peers.Peer)
                else _on_gpu(peer, job, own, rows, absent)
            )
            checked = {name: (work, _levels_off(output, bands[top])) for name, (work, output) in attempts.items()}
            right = {name: each for name, each in checked.items() if each[1] <= timing.PEER_TOLERANCE}
            comparison.add_peer(peer.name, right)
        comparison.drop_peers(timing.FAR_SLOWER * comparison.trial_ms("pixfuse", *PEERS))
        for _ in range(2):  # a second time if the first may have met a passing load
            row = comparison.measure(self.runs)
            row.figures["cost"] = row.ms["pixfuse"] / row.ms["neighbour"] / draw.work
            if not row.falls_short():
                break
        row.errors.clear()
        return row, bands, its_bands

    def measure(self, worker: Executor, draw: Draw, absent: set[str]) -> list[Row]:
        """Has the worker time a draw, and checks its results here: the CPU's against its kernels in plain C."""
        row, bands, its_bands = worker.submit(self.time, draw, absent).result()
        with mock.patch.dict(os.environ, {} if self.on_gpu else {"PIXFUSE_CPU": "scalar"}):
            _check(draw.job, bands)
            _check(draw.neighbour, its_bands)
        return [row]


def main() -> int:
    """Exits with 1 if a draw fails, breaks the neighbour rule or loses to its peer."""
    parser = cases.parser(__doc__)
    parser.add_argument("--seed", type=results.whole_number(0), default=1, help="the same seed gives the same draws")
    parser.add_argument("--count", type=results.whole_number(1), default=200, help="draws, of those that match --only")
    parser.add_argument("--device", choices=("cpu", "cuda", "cuda:0"), default="cpu")
    cpu.add_thread_options(parser)
    options = parser.parse_args()
    on_gpu = options.device != "cpu"
    if on_gpu and (options.cpu_time or options.threads):
        parser.error("--threads and --cpu-time are for the CPU")
    most_bytes = MOST_BYTES_ON_GPU if on_gpu else MOST_BYTES_ON_CPU
    numbers = range(MOST_TRIES * min(options.count, 50) + options.count)
    chosen = cases.choose(parser, options, (draws.draw(options.seed, n, most_bytes) for n in numbers), options.count)
    threads, stopwatch = (0, Stopwatch(0.5, resident.synchronize)) if on_gpu else cpu.threads_and_stopwatch(options)
    setting = command.setting("cuda:0" if on_gpu else "cpu", threads)
    sweep = Sweep(on_gpu, command.threads_of(threads), stopwatch, options.runs)
    with workers.start() as worker:
        versions = worker.submit(sweep.versions)
        if on_gpu:
            workers.compile_ahead(sweep.compile_ahead, [job for each in chosen for job in (each.job, each.neighbour)])
        rows = workers.measure_all(worker, sweep.measure, row_of, chosen)
        return results.record(rows, setting | versions.result(), options)
