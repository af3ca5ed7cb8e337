"""Times pixfuse on cuda:0 beside its peers and a copy, then OpenCL beside CUDA, with the images resident on the GPU."""

from __future__ import annotations

import functools
import importlib
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

import pixfuse
from bench.harness import cases, command, images, resident, results, stages, timing, workers
from bench.harness.cases import Case
from bench.harness.exact import Reference, reference
from bench.harness.images import Format
from bench.harness.resident import Resident
from bench.harness.rows import Failure, Row, Target
from bench.harness.timing import Comparison, Stopwatch
from bench.peers import fft
from bench.peers import gpu as gpu_peers
from bench.peers.npp import Npp

CUDA, OPENCL, PLAIN_CUDA = "CUDA", "OpenCL", "CUDA without tensor cores"
TORCH, CUFFT = "PyTorch", "cuFFT alone"
# In 3 ms, the microseconds of launching and waiting do not count.
STOPWATCH = Stopwatch(3, resident.synchronize)

# A pipeline, its image, and the device or the peer to run it on.
Kernel = tuple[str, Format, str]


def opencl_name() -> str:
    """The OpenCL device that is the same GPU as cuda:0."""
    listed = command.devices()
    for name, each in listed.items():
        if name.startswith("opencl") and each["model"] == listed["cuda:0"]["model"]:
            return name
    raise Failure("no OpenCL driver has this GPU")


def command_ms(pipeline: str, form: Format, name: str) -> float:
    """On OPENCL or PLAIN_CUDA, by `pixfuse bench`: no array in Python is resident on an OpenCL device."""
    device = opencl_name() if name == OPENCL else "cuda:0"
    return command.Timing(pipeline, form, device, variables={"PIXFUSE_TENSOR": "0"}).ms()


@functools.cache
def version_of(rival: str) -> str | None:
    """None if it is not here, which it says."""
    if rival in gpu_peers.NAMES:
        peer = gpu_peers.find(rival)
        return peer.version if peer else None
    try:
        if rival == OPENCL:
            return str(command.devices()[opencl_name()]["detail"])
        return fft.cufft_version() if rival == CUFFT else str(importlib.import_module("torch").__version__)
    except (ImportError, OSError, Failure) as failure:
        timing.skip(rival, failure)
        return None


def versions(rivals: set[str]) -> dict[str, object]:
    """Of each of these that is here."""
    resident.synchronize()  # starts CUDA, which NPP expects
    return {name.split()[0]: version_of(name) for name in sorted(rivals) if version_of(name)}


def rivals_of(case: Case) -> list[str]:
    """The other libraries and devices that run this case."""
    peers = {cases.STAGES: [*gpu_peers.NAMES], cases.FREQUENCY: [TORCH, CUFFT]}.get(case.table, [])
    return [*peers, OPENCL] if peers and case.content == "noise" else peers


def kernels_of(case: Case) -> list[Kernel]:
    """What can be compiled in parallel."""
    names = [CUDA, *(name for name in rivals_of(case) if name in ("CuPy", OPENCL))]
    return [(*entry, name) for entry in case.entries().values() for name in names]


def compile_ahead(kernel: Kernel) -> None:
    """Runs a pipeline once, on uncleared memory, to fill a kernel cache."""
    pipeline, form, name = kernel
    if name == OPENCL:
        command_ms(pipeline, form, name)
        return
    resident.cupy().get_default_memory_pool().free_all_blocks()
    own = Resident(pipeline, resident.cupy().empty((form.height, form.width, form.channels), form.dtype))
    if name != CUDA and (peer := gpu_peers.find(name)):
        for work in peer.variants(pipeline, own.source, own.target).values():
            work()
    resident.synchronize()


@functools.cache
def uploaded(content: str, form: Format) -> Any:
    """Once for all its rows."""
    return resident.upload(images.make(content, form))


def add_transform(stack: ExitStack, comparison: Comparison, name: str, case: Case, exact: Reference) -> None:
    """PyTorch or cuFFT."""
    source = images.make(case.content, case.form)
    with gpu_peers.trying(name):
        if name == CUFFT:
            comparison.add(name, fft.cufft_round_trip(stack, source))
        else:
            run = fft.torch_filter(stages.parse(case.pipeline)[0], source)
            comparison.add_peer(name, {"rfft2": (run, exact.error(lambda rows: run()[rows].cpu().numpy()))})


def opencl_row(case: Case, own: Resident, exact: Reference) -> Row:
    """OpenCL's result is checked from host memory, and must be CUDA's bytes unless it comes of a transform."""
    row = replace(case, table=OPENCL, floor=Target(1 / 3, PLAIN_CUDA), goal=Target(0.8, PLAIN_CUDA)).row()
    try:
        found = pixfuse.Pipeline(stages.text(case.pipeline))(images.make(case.content, case.form), device=opencl_name())
        row.errors[OPENCL] = exact.require_accuracy(found.__getitem__)
        wanted = own.output_of(own.run, exact.bands)
        if case.table != cases.FREQUENCY and not all(np.array_equal(found[rows], wanted(rows)) for rows in exact.bands):
            raise Failure("OpenCL gives other bytes")
        columns = {"pixfuse": OPENCL, PLAIN_CUDA: PLAIN_CUDA}
        row.ms = {column: command_ms(case.pipeline, case.form, name) for column, name in columns.items()}
    except resident.FAILURES as failure:
        row.failure = str(failure)
    return row


def measure(case: Case, absent: set[str], runs: int) -> list[Row]:
    """In a worker: checks every candidate's output, then times them. Gives CUDA's row, and perhaps OpenCL's."""
    resident.cupy().get_default_memory_pool().free_all_blocks()
    comparison = Comparison(case.row(), STOPWATCH)
    for name, (pipeline, form) in case.entries().items():
        own, exact = Resident(pipeline, uploaded(case.content, form)), reference(pipeline, case.content, form)
        comparison.row.errors[name] = exact.require_accuracy(own.output_of(own.run, exact.bands))
        comparison.add(name, own.run)
    if len(case.entries()) == 1:
        comparison.add("copy", own.copier())
    rivals = [name for name in rivals_of(case) if name not in absent and version_of(name)]
    with ExitStack() as stack:
        for name in rivals:
            if name in (TORCH, CUFFT):
                add_transform(stack, comparison, name, case, exact)
            elif name != OPENCL and (peer := gpu_peers.find(name)):
                outputs = gpu_peers.outputs(peer, case.pipeline, own, exact.bands, absent).items()
                checked = {key: (work, exact.error(rows, key in Npp.WITHOUT_EDGES)) for key, (work, rows) in outputs}
                comparison.add_peer(name, checked)
        row = case.completed(comparison.measure(runs))
    return [row, opencl_row(case, own, exact)] if OPENCL in rivals else [row]


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, (each for case in cases.ON_GPU for each in case.on_each_content()))
    if "cuda:0" not in command.devices():
        timing.skip("the GPU benchmark", "there is no CUDA device")
        return 0

    def in_worker(worker: Executor, case: Case, absent: set[str]) -> list[Row]:
        return worker.submit(measure, case, absent, options.runs).result()

    with workers.start() as worker:
        found = worker.submit(versions, {name for case in chosen for name in rivals_of(case)})
        workers.compile_ahead(compile_ahead, [kernel for case in chosen for kernel in kernels_of(case)])
        rows = workers.measure_all(worker, in_worker, Case.row, chosen)
        return results.record(rows, command.setting("cuda:0") | found.result(), options)
