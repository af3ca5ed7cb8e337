"""Measuring one row of the GPU benchmark. This runs in worker processes, which open their devices once."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import cases
import fft_peers
import gpu_peers
import images
import numpy as np
import racing
import resident
import stages
from binding import Device, Image, PixfuseError
from cases import Case
from exact import Reference, reference
from images import Format
from npp import Npp
from racing import Field
from resident import Entry, stopwatch_for
from rows import Row, Target

CUDA, OPENCL, PLAIN_CUDA = "CUDA", "OpenCL", "CUDA without tensor cores"
TORCH, CUFFT = "PyTorch", "cuFFT alone"

# A pipeline, its image, and the devices or CuPy to run it on.
Kernels = tuple[str, Format, tuple[str, ...]]


@functools.cache
def device(name: str) -> Device:
    """cuda:0 as it comes, or held to the kernels that OpenCL has too; or OpenCL on the same GPU."""
    if name == CUDA:
        return Device("cuda:0")
    with mock.patch.dict(os.environ, PIXFUSE_TENSOR="0"):
        opened = Device("opencl" if name == OPENCL else "cuda:0")
    if opened.model != device(CUDA).model:
        opened.close()
        raise PixfuseError(f"its device is {opened.model}")
    return opened


@functools.cache
def version_of(rival: str) -> str | None:
    """None if it is not here, which it says."""
    if rival in gpu_peers.NAMES:
        peer = gpu_peers.find(rival, device(CUDA))
        return peer.version if peer else None
    try:
        if rival == CUFFT:
            return fft_peers.cufft_version()
        return device(OPENCL).detail if rival == OPENCL else str(importlib.import_module("torch").__version__)
    except (ImportError, OSError, PixfuseError) as failure:
        racing.skip(rival, failure)
        return None


def survey(rivals: set[str]) -> dict[str, object]:
    """The GPU, and the version of each of these that is here."""
    return device(CUDA).setting() | {name.split()[0]: version_of(name) for name in sorted(rivals) if version_of(name)}


def rivals_of(case: Case) -> list[str]:
    """The other libraries and devices that run this case."""
    peers = {cases.STAGES: [*gpu_peers.NAMES], cases.FREQUENCY: [TORCH, CUFFT]}.get(case.table, [])
    return [*peers, OPENCL] if peers and case.content == "noise" else peers


def compile_ahead(kernels: Kernels) -> None:
    """Runs a pipeline once on each, on uncleared memory, to fill their kernel caches."""
    pipeline, form, names = kernels
    for name in names:
        # Whatever fails here does so again when it is measured, and is reported then.
        with contextlib.suppress(Exception), ExitStack() as stack:
            own = device(CUDA if name == "CuPy" else name)
            stack.enter_context(own.freeing())
            entry = Entry.of(stack, own, pipeline, own.allocate(form.shape()))
            peer = gpu_peers.find(name, own) if name == "CuPy" else None
            for work in peer.variants(pipeline, entry.source, entry.target).values() if peer else [entry.run]:
                work()
            own.synchronize()


@functools.cache
def _source(owner: Device, content: str, form: Format) -> Image:
    """Uploaded once for all its rows."""
    return resident.upload(owner, images.make(content, form))


class Measurement:
    """One case, without the peers and variants that are `absent`."""

    def __init__(self, stack: ExitStack, case: Case, absent: set[str]) -> None:
        self._stack, self._case, self._absent = stack, case, absent
        self._field = Field(case.row(), stopwatch_for(device(CUDA)))

    def _entry(self, name: str, pipeline: str, form: Format) -> Entry:
        source = _source(device(OPENCL if name == OPENCL else CUDA), self._case.content, form)
        return Entry.of(self._stack, device(name), pipeline, source)

    def _enter_library(self, peer: gpu_peers.Peer, entry: Entry, exact: Reference) -> None:
        outputs = gpu_peers.outputs(peer, self._case.pipeline, entry, exact.bands, self._absent)
        checked = {
            name: (work, exact.error(output, centre_only=name in Npp.WITHOUT_EDGES))
            for name, (work, output) in outputs.items()
        }
        self._field.enter_peer(peer.name, checked)

    def _enter_transforms(self, name: str, entry: Entry, exact: Reference) -> None:
        source = images.make(self._case.content, self._case.form)
        with gpu_peers.trying(name, entry.device):
            if name == CUFFT:
                self._field.enter(name, fft_peers.cufft_round_trip(self._stack, entry.device, source))
            else:
                run = fft_peers.torch_filter(stages.parse(self._case.pipeline)[0], source)
                self._field.enter_peer(name, {"rfft2": (run, exact.error(lambda rows: run()[rows].cpu().numpy()))})

    def _opencl(self, main: Entry, exact: Reference, runs: int) -> Row:
        case, wanted = self._case, main.output_of(main.run, exact.bands)
        row = replace(case, table=OPENCL, floor=Target(1 / 3, PLAIN_CUDA), goal=Target(0.8, PLAIN_CUDA)).row()
        try:
            entries = {name: self._entry(name, case.pipeline, case.form) for name in (OPENCL, PLAIN_CUDA)}
            for name, entry in entries.items():
                output = entry.output_of(entry.run, exact.bands)
                row.errors[name] = exact.require_promise(output)
                same = all(np.array_equal(output(rows), wanted(rows)) for rows in exact.bands)
                if not same and case.table != cases.FREQUENCY:
                    raise PixfuseError(f"{name} gives other bytes")
            pair = {"pixfuse": entries[OPENCL].run, PLAIN_CUDA: entries[PLAIN_CUDA].run}
            row.ms = racing.race(pair, runs, stopwatch_for(device(OPENCL), device(PLAIN_CUDA)))
        except PixfuseError as failure:
            row.failure = str(failure)
        return row

    def rows(self, runs: int) -> list[Row]:
        """Checks every contestant's output, then races them. Gives CUDA's row, and perhaps OpenCL's."""
        case, field = self._case, self._field
        rivals = [name for name in rivals_of(case) if name not in self._absent and version_of(name)]
        for _, form in case.entries().values():  # before the stack begins to collect what it is to free
            for name in (CUDA, OPENCL) if OPENCL in rivals else (CUDA,):
                _source(device(name), case.content, form)
        for name, (pipeline, form) in case.entries().items():
            entry, exact = self._entry(CUDA, pipeline, form), reference(pipeline, case.content, form)
            field.row.errors[name] = exact.require_promise(entry.output_of(entry.run, exact.bands))
            field.enter(name, entry.run)
        if len(case.entries()) == 1:
            field.enter("copy", resident.copier(entry))
        for name in rivals:
            if name in (TORCH, CUFFT):
                self._enter_transforms(name, entry, exact)
            elif name != OPENCL and (peer := gpu_peers.find(name, entry.device)):
                self._enter_library(peer, entry, exact)
        row = case.completed(field.race(runs))
        return [row, self._opencl(entry, exact, runs)] if OPENCL in rivals else [row]


def measure(runs: int, case: Case, absent: set[str]) -> list[Row]:
    """The rows of a Measurement, which then frees what it took."""
    with ExitStack() as stack:
        return Measurement(stack, case, absent).rows(runs)
