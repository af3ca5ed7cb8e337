"""From the inputs and -o to a list of files, as `pixfuse run` makes it."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import _native

_PIECE = re.compile(r"\{\{|\}\}|\{([A-Za-z]+)\}")


class Job(NamedTuple):
    """One file."""

    input: str
    output: str


def _images_in(folder: str) -> Iterator[str]:
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    # Opening a FIFO would wait for ever. A broken link counts, so that it is reported.
    files = [path for path in paths if os.path.isfile(path) or not os.path.exists(path)]
    images = [path for path in files if _native.is_image(os.fsencode(path))]
    if not images:
        raise ValueError(f"{folder}: the folder holds no image files")
    yield from images


def _expand(pattern: str, path: str) -> str:
    name, extension = os.path.splitext(os.path.basename(path))
    fields = {"name": name, "ext": extension[1:], "dir": os.path.dirname(path) or "."}

    def piece(match: re.Match[str]) -> str:
        if match[1] and match[1] not in fields:
            raise ValueError(f"-o has the unknown field {match[0]}; there are {{name}}, {{ext}} and {{dir}}")
        return fields[match[1]] if match[1] else match[0][0]

    return _PIECE.sub(piece, pattern)


def _identity(path: str) -> Hashable:
    """The same for every name of one file, also on a file system that ignores case."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _without_earlier_results(jobs: list[Job]) -> list[Job]:
    results = {_identity(job.output) for job in jobs if _identity(job.output) != _identity(job.input)}
    return [job for job in jobs if _identity(job.input) not in results]


def _check_clashes(jobs: list[Job], named: Iterable[str]) -> None:
    originals = {_identity(path): f"{path}, which the pipeline reads" for path in named}
    originals |= {_identity(job.input): f"the input {job.input}" for job in jobs}
    writers: dict[str, Job] = {}
    for job in jobs:
        # Not even its own: a file is done again when its worker is lost, and would be filtered twice.
        if original := originals.get(_identity(job.output)):
            raise ValueError(
                f"the result of {job.input} would overwrite {original}; that takes 'pixfuse run --in-place'"
            )
        target = os.path.realpath(job.output)
        if writers.setdefault(target, job) is not job:
            raise ValueError(f"{writers[target].input} and {job.input} would both be written to {job.output}")


def list_jobs(
    inputs: list[str], out: str, file_format: str | None, named: Iterable[str] = (), skip_existing: bool = False
) -> list[Job]:
    """Raises a ValueError, before anything is written, if the names cannot be right. The pipeline reads `named`."""
    if "-" in (*inputs, out) or "" in (*inputs, out):
        raise ValueError("workers need files with names, and have no standard input or output")
    paths = [path for name in inputs for path in (_images_in(name) if os.path.isdir(name) else [name])]
    several, literal = paths != inputs[:1], os.path.isdir(out)
    has_fields = not literal and any(_PIECE.findall(out))
    into_folder = literal or out.endswith("/") or (several and not has_fields and not Path(out).suffix)
    if several and not into_folder and not has_fields:
        raise ValueError(f"-o {out} is one file, but several inputs need a folder or a pattern such as '{{name}}.png'")

    def output(path: str) -> str:
        target, name = out if literal else _expand(out, path), os.path.basename(path)
        if not into_folder:
            return target
        return os.path.join(target, f"{os.path.splitext(name)[0]}.{file_format}" if file_format else name)

    jobs = [Job(path, output(path)) for path in paths]
    if skip_existing:
        jobs = _without_earlier_results(jobs)
    _check_clashes(jobs, named)
    return [job for job in jobs if not (skip_existing and os.path.exists(job.output))]
