"""Takes files through a pipeline on the workers of a Dask cluster, which must all see the same files."""

from __future__ import annotations

import argparse
import contextlib
import json
import logging
import os
import pickle
import signal
import sys
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from distributed import Client, KilledWorker, LocalCluster, as_completed

from .. import _native
from .._devices import devices
from .._jobs import FileOptions
from .._pipeline import Pipeline
from . import _worker

PROGRAM = "python -m pixfuse.dask"
MOST_FILES_ON_A_GPU = 8
FREE_SHARE = 0.75
# Python and Dask take about half of this.
LEAST_WORKER_BYTES = 256 << 20


class Job(NamedTuple):
    """One file."""

    input: str
    output: str


def positive(word: str) -> int:
    """A count."""
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def printable(message: str) -> str:
    """Escapes control characters, so that a file's name cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)


def say(message: str) -> None:
    """On standard error."""
    print(f"pixfuse: {printable(message)}", file=sys.stderr)


def make_parser() -> argparse.ArgumentParser:
    """The options that `pixfuse run` also has mean the same."""
    parser = argparse.ArgumentParser(PROGRAM, description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("pipeline", metavar="PIPELINE", help="its text, or @FILE")
    add("inputs", metavar="INPUT", nargs="+", help="a file or a folder")
    add(
        "-o", "--output", metavar="OUT", required=True, help="a file, a folder, or a pattern: {name} {ext} {dir} {page}"
    )
    add("--set", metavar="NAME=V", type=os.fsencode, action="append", default=[], help="the number for $NAME")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--scheduler", metavar="ADDRESS", help="of a running cluster; without it one is started on this machine")
    where(
        "--workers", metavar="N", type=positive, help="in that local cluster; default: one for each GPU, or processor"
    )
    add("--device", metavar="D", help="auto (each worker's own GPU, if any), cpu, cuda, cuda:N, opencl or opencl:N")
    add("--threads", metavar="N", type=positive, help="for each file on the CPU; default: the local share, or 1")
    add("--format", metavar="F", help="where OUT has no extension to say")
    add("--quality", metavar="Q", type=int, help="from 1 to 100")
    add("--compression", metavar="C", help="for PNG, TIFF and WebP")
    add("--predictor", action="store_true", help="make a compressed TIFF smaller; not all programs read it")
    add("--tiled", action="store_true", help="write a TIFF in tiles")
    add("--cog", action="store_true", help="write a TIFF as a Cloud Optimized GeoTIFF")
    add("--pages", metavar="LIST", help="the pages to take, counted from 0, as 0,2-4")
    add("--axes", metavar="AXES", help="name the axes of the pages, as Z or Z,C=2")
    add("--max-pixels", metavar="N", type=int, help="refuse larger files")
    add("--strip", action="store_true", help="write no metadata")
    add("--keep", metavar="WHAT", help="private data to write too: gps, device, gps,device or all")
    add("--raw", action="store_true", help="keep stored sample values unscaled, and a palette's indices")
    add("--srgb", action="store_true", help="convert tagged colour to sRGB before the stages")
    add("--tolerant", action="store_true", help="write what there is of a damaged file, with a warning")
    add("--skip-existing", action="store_true", help="pass over files whose output is there")
    add("--in-place", action="store_true", help="let results replace the inputs, or files that the pipeline names")
    add("--json", action="store_true", help="print a line for each file")
    return parser


class Share(NamedTuple):
    """How this machine is shared out in a local cluster."""

    workers: int = 1
    files_each: int = 1
    threads_for_a_file: int = 1
    bytes_for_a_file: int = 0


def share_out(workers: int | None, device: str, files: int) -> Share:
    """A GPU's worker takes several files at a time, since decoding them takes longer than filtering."""
    processors, free_bytes = _native.host_resources()
    memory = int(free_bytes * FREE_SHARE)
    gpus = 0 if device == "cpu" else 1 if ":" in device else len(_worker.usable_gpus(devices(), device))
    workers = min(workers or max(1, min(gpus or processors, memory // LEAST_WORKER_BYTES)), files)
    each = max(1, processors // workers)
    files_each = min(each, MOST_FILES_ON_A_GPU, files) if gpus else 1
    return Share(workers, files_each, each // files_each, memory // (workers * files_each))


@contextlib.contextmanager
def connect(scheduler: str | None, share: Share) -> Iterator[Any]:
    """A local cluster listens on the loopback address alone, and has no dashboard."""
    with contextlib.ExitStack() as stack:
        address = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=share.workers,
                threads_per_worker=share.files_each,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        yield stack.enter_context(Client(address))


def report(job: Job, future: Any, as_json: bool) -> bool:
    """Whether the file was written."""
    fields = _worker.NO_REPORT
    problem = None
    try:
        fields = future.result()
    except KilledWorker:
        problem = f"{job.input}: every worker that tried it died"
    except Exception as error:
        named = any(os.path.basename(path) in str(error) for path in job)
        problem = str(error) if named else f"{job.input}: {str(error) or type(error).__name__}"
    if problem:
        say(problem)
    if fields["warning"]:
        say(f"warning: {fields['warning']}")
    if as_json:
        print(json.dumps(job._asdict() | {"ok": not problem, "error": problem} | fields), flush=True)
    return not problem


def spread(client: Any, jobs: list[Job], setting: _worker.Setting, as_json: bool) -> bool:
    """Whether every file was written. The scheduler gives a lost worker's files to the others."""
    if not client.nthreads():
        say("waiting for a worker to join the cluster")
    here = os.getcwd()
    # Where pages are split, an output is a pattern, whose literal braces are doubled.
    base = here.replace("{", "{{").replace("}", "}}") if setting.file_options.get("split_pages") else here
    sources, targets = [os.path.join(here, job.input) for job in jobs], [os.path.join(base, job.output) for job in jobs]
    versions = map(_worker.version_if_replaced, sources, targets)
    futures = client.map(_worker.process, sources, targets, list(versions), setting=setting, pure=False)
    waiting = dict(zip(futures, jobs, strict=True))
    del futures
    all_written, too_large = True, []
    for future in as_completed(list(waiting)):
        if setting.memory and future.status == "error" and isinstance(future.exception(), MemoryError):
            too_large.append(waiting.pop(future))
        else:
            all_written &= report(waiting.pop(future), future, as_json)
        # A result that is still wanted is computed again when its worker goes.
        future.release()
    # What its share of the memory cannot hold is done alone.
    for job in too_large:
        all_written &= spread(client, [job], setting._replace(memory=0), as_json)
    return all_written


def main() -> int:
    """Returns 0 if all was done and 1 if a file or the cluster failed, and exits with 2 if the command is wrong."""
    parser = make_parser()
    given = parser.parse_intermixed_args()
    file_options = {name: getattr(given, name) for name in FileOptions.__annotations__}
    device = given.device or os.environ.get("PIXFUSE_DEVICE") or "auto"
    if "-" in (*given.inputs, given.output):
        parser.error("workers need files with names, and have no standard input or output")
    try:
        pipeline = Pipeline(given.pipeline)
        _native.apply_settings(pipeline._handle, tuple(given.set))
        inputs, output = tuple(map(os.fsencode, given.inputs)), os.fsencode(given.output)
        options = _native.create_options(**file_options)
        pairs, notices, file_options["split_pages"], folder_failed, _ = _native.prepare_jobs(
            inputs, output, given.format, pipeline._handle, options, given.skip_existing, given.in_place
        )
    except (ValueError, OSError, OverflowError) as error:
        parser.error(printable(str(error)))
    for notice in notices:
        say(notice)
    jobs = [Job(*map(os.fsdecode, pair)) for pair in pairs]
    if not jobs:
        return int(folder_failed)

    share = Share() if given.scheduler else share_out(given.workers, device, len(jobs))
    threads = given.threads or share.threads_for_a_file
    setting = _worker.Setting(
        uuid.uuid4().hex,
        pickle.dumps(pipeline),
        device,
        threads,
        file_options,
        share.bytes_for_a_file,
        tuple(given.set),
        given.skip_existing,
    )
    try:
        with connect(given.scheduler, share) as client:
            return 0 if spread(client, jobs, setting, given.json) and not folder_failed else 1
    except (OSError, ValueError) as error:
        say(f"{given.scheduler or 'the local cluster'}: {error}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
