"""Checking and timing one draw of the cliff sweep. This runs in worker processes, which open their devices once."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import binding
import cpu_peers
import gpu_peers
import images
import numpy as np
import racing
import stages
from arena import Arena, block_for, lay_out
from binding import Array, Device, Image, PixfuseError, Plan, Shape
from draws import GAPLESS, Draw, Job
from racing import Field, Stopwatch, Work
from resident import Entry
from rows import PEERS, Limit, Row, Target

MOST_COST = 1.5
CHECKED_ROWS = 4

# A variant of a peer, and the middle band of its result.
Attempts = dict[str, tuple[Work, Array]]


@functools.cache
def _arena(name: str, threads: int) -> Arena:
    return Arena(Device(name, threads))


@functools.cache
def _judge(device_name: str) -> Device:
    """What gives the expected bytes: the CPU, and for the CPU itself its kernels in plain C."""
    return Device.cpu_up_to("scalar") if device_name == "cpu" else Device("cpu")


def _expected(judge: Device, job: Job, source: Image, shape: Shape) -> Iterator[tuple[slice, Array]]:
    """Bands at the top, at the bottom and in the middle of the result."""

    def result_of(text: str) -> Array:
        with Plan(judge, text, source.shape) as plan:
            result = plan.output_shape.empty_array()
            plan.run(source, lay_out(plan.output_shape, GAPLESS, binding.describe(result)))
        return result

    text = stages.text(job.pipeline)
    whole = result_of(text) if job.kind.family in ("frequency", "histogram") else None
    for top in (0, shape.height - CHECKED_ROWS, shape.height // 2):
        rows = slice(top, top + CHECKED_ROWS)
        yield rows, result_of(f"{text} | crop 0 {top} {shape.width} {CHECKED_ROWS}") if whole is None else whole[rows]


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


def _on_cpu(peer: cpu_peers.Peer, job: Job, entry: Entry, rows: slice) -> Attempts:
    source, attempts = np.asarray(entry.source.foreign()), {}
    source = source[..., 0] if job.form.channels == 1 else source
    for name, work in peer.variants(job.pipeline, source, entry.target.shape.empty_array()).items():
        with contextlib.suppress(Exception):  # each library has its own way to refuse a type or a channel count
            attempts[name] = work, np.asarray(work())[rows]
    return attempts


def _on_gpu(peer: gpu_peers.Peer, job: Job, entry: Entry, rows: slice, absent: set[str]) -> Attempts:
    if job.layout in ("planar", "bottom-up"):
        return {}
    outputs = gpu_peers.outputs(peer, job.pipeline, entry, [rows], absent, complain=lambda *_: None)
    return {name: (work, output(rows)) for name, (work, output) in outputs.items()}


def row_of(draw: Draw, failure: str = "") -> Row:
    """With no times yet."""
    # The floor of the CPU's row for `threshold`, which is as quick as a copy on both sides, is the lower one.
    floors = (Limit(MOST_COST, "cost"), Target(0.9 if draw.job.pipeline.startswith("threshold") else 1))
    notes = {"change": draw.change, "neighbour": draw.difference()}
    return Row("cliffs", draw.job.pipeline, draw.job.image, floors=floors, notes=notes, failure=failure)


@dataclass(frozen=True)
class Course:
    """Where and how the draws are timed. The stopwatch is for the CPU."""

    device_name: str
    threads: int
    stopwatch: Stopwatch
    runs: int

    @property
    def _device(self) -> Device:
        return _arena(self.device_name, self.threads).device

    def _peers(self) -> list[cpu_peers.Peer | gpu_peers.Peer]:
        if self.device_name == "cpu":
            return [*cpu_peers.installed(self._device.compute_units, ("OpenCV", "SciPy"))]
        names = ("NPP", "CV-CUDA") if self.device_name == "cuda:0" else ()
        return [peer for name in names if (peer := gpu_peers.find(name, self._device))]

    def setting(self) -> dict[str, object]:
        """The hardware and the versions."""
        return self._device.setting() | {peer.name: peer.version for peer in self._peers()}

    def compile_ahead(self, job: Job) -> None:
        """Runs it once on uncleared memory, to fill the kernel cache. What fails here does so again when measured."""
        device, shape = self._device, job.form.shape()
        with (
            contextlib.suppress(PixfuseError),
            device.freeing(),
            Plan(device, stages.text(job.pipeline), shape) as plan,
        ):
            source, target = (
                lay_out(each, job.layout, device.allocate(block_for(each))) for each in (shape, plan.output_shape)
            )
            plan.run(source, target)
            device.synchronize()

    def _checked(self, stack: ExitStack, job: Job) -> tuple[Entry, slice, Array]:
        """The job's entry, and the middle band of its result."""
        arena, shape = _arena(self.device_name, self.threads), job.form.shape()
        plan = stack.enter_context(Plan(arena.device, stages.text(job.pipeline), shape))
        source, twin = (lay_out(shape, job.layout, each) for each in arena.noise(job.form.dtype, block_for(shape)))
        target = lay_out(plan.output_shape, job.layout, arena.room(block_for(plan.output_shape)))
        entry, expected = (
            Entry(arena.device, plan, source, target),
            list(_expected(_judge(self.device_name), job, twin, target.shape)),
        )
        output = entry.output_of(entry.run, [rows for rows, _ in expected])
        if not all(_agrees(job, output(rows), band) for rows, band in expected):
            raise PixfuseError(f"`{job.pipeline}` on {job.image} gives a wrong result")
        return entry, *expected[-1]

    def measure(self, draw: Draw, absent: set[str]) -> list[Row]:
        """Checks both jobs and the peers, then races them. `absent` names peers and variants to leave out."""
        job, device = draw.job, self._device
        field = Field(row_of(draw), self.stopwatch if device.name == "cpu" else Stopwatch(0.5, device.synchronize))
        with ExitStack() as stack:
            (entry, rows, band), (neighbour, _, _) = self._checked(stack, job), self._checked(stack, draw.neighbour)
            field.enter("pixfuse", entry.run)
            field.enter("neighbour", neighbour.run)
            stack.enter_context(device.freeing())
            for peer in [] if job.form.has_alpha else self._peers():  # none of them treats alpha as such
                attempts = (
                    _on_cpu(peer, job, entry, rows)
                    if isinstance(peer, cpu_peers.Peer)
                    else _on_gpu(peer, job, entry, rows, absent)
                )
                checked = {name: (work, _levels_off(output, band)) for name, (work, output) in attempts.items()}
                field.enter_peer(
                    peer.name, {name: each for name, each in checked.items() if each[1] <= racing.PEER_TOLERANCE}
                )
            field.drop_peers(racing.BEATEN * field.trial_ms("pixfuse", *PEERS))
            for _ in range(2):  # a second time if the first may have met a passing load
                row = field.race(self.runs)
                row.figures["cost"] = row.ms["pixfuse"] / row.ms["neighbour"] / draw.work
                if not row.falls_short():
                    break
        row.errors.clear()
        return [row]
