"""Measuring one row of the GPU benchmark. This runs in worker processes, which open their devices once."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import binding
import cases
import cupy_peer
import fft_peers
import images
import numpy as np
import racing
import resident
import stages
from binding import Device, Image, PixfuseError
from cases import Case, Target
from exact import Reference
from images import Format
from npp import Npp
from racing import Work
from report import Row
from resident import Entry, stopwatch_for

CUDA, OPENCL, PLAIN_CUDA = "CUDA", "OpenCL", "CUDA without tensor cores"


class PeerFault(RuntimeError):
    """The peer or variant that it names has left CUDA unusable in this process."""


@functools.cache
def device(name: str) -> Device:
    """cuda:0 as it comes, or held to the kernels that OpenCL has too; or OpenCL on the same GPU."""
    if name == CUDA:
        return Device("cuda:0")
    model = device(CUDA).model  # opened before the variable below is set
    os.environ["PIXFUSE_TENSOR"] = "0"
    opened = Device("opencl" if name == OPENCL else "cuda:0")
    if opened.model != model:
        opened.close()
        raise PixfuseError(f"its device is {opened.model}")
    return opened


@functools.cache
def npp() -> Npp:
    """Raises OSError if NPP is not here."""
    return Npp(device(CUDA))


def survey(needs_torch: bool) -> dict[str, str]:
    """The GPU, and the version of each contestant that is here. Raises PixfuseError if there is no GPU."""
    found = {"GPU": device(CUDA).model, "pixfuse": binding.version()}
    probes: dict[str, Callable[[], str]] = {
        OPENCL: lambda: device(OPENCL).detail,
        "NPP": lambda: npp().version,
        "CuPy": cupy_peer.version,
    }
    if needs_torch:
        probes["PyTorch"] = lambda: str(importlib.import_module("torch").__version__)
    for name, probe in probes.items():
        try:
            found[name] = probe()
        except (ImportError, OSError, PixfuseError) as failure:
            racing.skip(name, failure)
    return found


def rivals_of(case: Case) -> list[str]:
    """The other libraries and devices that run this case."""
    peers = {cases.STAGES: ["NPP", "CuPy"], cases.FREQUENCY: ["PyTorch", "cuFFT alone"]}.get(case.table, [])
    return peers if case.table in (cases.DEPTH, cases.SWEEP) else [*peers, OPENCL]


def compile_ahead(pipeline: str, form: Format, names: list[str]) -> None:
    """Runs a pipeline once on each of these devices or in CuPy, on uncleared memory, to fill their kernel caches."""
    for name in names:
        # Whatever fails here does so again when it is measured, and is reported then.
        with contextlib.suppress(Exception), ExitStack() as stack:
            own = device(CUDA if name == "CuPy" else name)
            stack.callback(own.free_images)
            entry = Entry(stack, own, pipeline, own.allocate(form.shape()))
            ways = cupy_peer.variants(pipeline, entry.source, entry.target) if name == "CuPy" else {name: entry.run}
            for work in ways.values():
                work()
            own.synchronize()


class Measurement:
    """One case on one content, without the peers and variants that are `absent`."""

    def __init__(self, stack: ExitStack, case: Case, content: str, absent: set[str]) -> None:
        self._stack, self._case, self._content, self._absent = stack, case, content, absent
        self._sources: dict[tuple[bool, Format], Image] = {}
        self._row = Row.of(case, content)

    def _entry(self, name: str, pipeline: str, form: Format) -> Entry:
        key, owner = (name == OPENCL, form), device(name)
        self._stack.callback(owner.free_images)
        if key not in self._sources:
            self._sources[key] = owner.allocate(form.shape())
            owner.copy(binding.describe(images.make(self._content, form), form.alpha), self._sources[key])
        return Entry(self._stack, owner, pipeline, self._sources[key])

    @contextlib.contextmanager
    def _trying(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as failure:  # each library has its own
            racing.skip(name, repr(failure))
            try:
                device(CUDA).synchronize()
            except PixfuseError:
                raise PeerFault(name) from None

    def _library(self, peer: str, entry: Entry, reference: Reference) -> dict[str, Work]:
        pipeline, checked = self._case.pipeline, {}
        variants: dict[str, Work] = {}
        with self._trying(peer):
            variants = (npp().variants if peer == "NPP" else cupy_peer.variants)(pipeline, entry.source, entry.target)
        for name, work in variants.items():
            if f"{peer} ({name})" not in self._absent:
                with self._trying(f"{peer} ({name})"):
                    output = entry.output_of(work, reference.bands)
                    checked[name] = work, reference.error(output, centre_only=name in Npp.WITHOUT_EDGES)
        return racing.fastest_variant(self._row, peer, checked, stopwatch_for(entry.device))

    def _peer(self, peer: str, entry: Entry, reference: Reference) -> dict[str, Work]:
        if peer in ("NPP", "CuPy"):
            return self._library(peer, entry, reference)
        source = images.make(self._content, self._case.form)
        with self._trying(peer):
            if peer == "cuFFT alone":
                return {peer: fft_peers.cufft_round_trip(self._stack, entry.device, source)}
            run = fft_peers.torch_filter(stages.parse(self._case.pipeline)[0], source)
            error = reference.error(lambda rows: run()[rows].cpu().numpy())
            return racing.fastest_variant(self._row, peer, {"rfft2": (run, error)})
        return {}

    def _opencl(self, main: Entry, reference: Reference, runs: int) -> Row:
        case, wanted = self._case, main.output_of(main.run, reference.bands)
        table = "OpenCL neighbours" if case.table == cases.NEIGHBOURS else OPENCL
        row = Row.of(replace(case, table=table, floor=Target(0.333), goal=Target(0.8)), self._content)
        try:
            entries = {name: self._entry(name, case.pipeline, case.form) for name in (OPENCL, PLAIN_CUDA)}
            for name, entry in entries.items():
                output = entry.output_of(entry.run, reference.bands)
                row.errors[name] = reference.require_promise(output)
                same = all(np.array_equal(output(rows), wanted(rows)) for rows in reference.bands)
                if not same and not case.pipeline.startswith("lowpass"):
                    raise PixfuseError(f"{name} gives other bytes")
            pair = {"pixfuse": entries[OPENCL].run, PLAIN_CUDA: entries[PLAIN_CUDA].run}
            row.ms = racing.race(pair, runs, stopwatch_for(device(OPENCL), device(PLAIN_CUDA)))
        except PixfuseError as failure:
            row.failure = str(failure)
        return row

    def rows(self, runs: int) -> list[Row]:
        """Checks every contestant's output, then races them. Gives CUDA's row, and on noise perhaps OpenCL's."""
        contestants: dict[str, Work] = {}
        for name, (pipeline, form) in self._case.entries().items():
            entry = self._entry(CUDA, pipeline, form)
            reference = Reference(pipeline, images.make(self._content, form), form.alpha)
            self._row.errors[name] = reference.require_promise(entry.output_of(entry.run, reference.bands))
            contestants[name] = entry.run
        if len(contestants) == 1:
            contestants["copy"] = resident.copier(entry)
        rivals = [name for name in rivals_of(self._case) if name not in self._absent]
        for peer in rivals:
            contestants |= self._peer(peer, entry, reference) if peer != OPENCL else {}
        self._row.ms = racing.race(contestants, runs, stopwatch_for(entry.device))
        with_opencl = OPENCL in rivals and self._content == "noise"
        return [self._row, self._opencl(entry, reference, runs)] if with_opencl else [self._row]


def measure(case: Case, content: str, absent: set[str], runs: int) -> list[Row]:
    """The rows of a Measurement, which then frees what it took."""
    with ExitStack() as stack:
        return Measurement(stack, case, content, absent).rows(runs)
