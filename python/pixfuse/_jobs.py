"""Taking files through a pipeline, as `pixfuse run` does."""

from __future__ import annotations

import copy
import os
import warnings
from collections.abc import Iterable
from typing import Any, Literal, TypedDict, Unpack, overload

from . import _native, _programs
from ._batch import raises_errors
from ._parameters import Params, numbers_for
from ._pipeline import Pipeline, arrange_values
from ._readers import DamageWarning, as_list

Path = str | os.PathLike[str]
Report = dict[str, Any]


class FileOptions(TypedDict, total=False):
    """The command's options for reading and writing."""

    format: str | None
    quality: int | None
    compression: str | None
    predictor: bool
    tiled: bool
    cog: bool
    max_pixels: int | None
    pages: str | int | Iterable[int] | None
    axes: str | None
    strip: bool
    keep: str | Iterable[str] | None
    raw: bool
    srgb: bool
    tolerant: bool


class RunOptions(FileOptions, total=False):
    """What `run` takes by name. They are the command's, with `params` for --set and `memory` in bytes."""

    params: Params | None
    device: str | None
    threads: int | None
    memory: int | None
    recursive: bool
    skip_existing: bool
    in_place: bool


def report_fields(device: str, shape: _native._Shape, values: _native._Values, warning: str | None) -> Report:
    """What the extension says of a file that it has written, by the names of `pixfuse run --json`."""
    found = arrange_values(values, False)
    return {"device": device, "width": shape[2], "height": shape[1], "values": found, "warning": warning}


def _runner(pipeline: Pipeline, options: RunOptions) -> _native._Runner:
    """A runner takes its numbers from the pipeline, which others may be using, so they go into a copy."""
    params = pipeline._parameters.check_names(options.get("params") or {})
    if images := pipeline._parameters.images:
        raise TypeError(f"run takes no array for ${images[0]}; name it in the pipeline: Pipeline('load a', a=array)")
    if params:
        pipeline = copy.copy(pipeline)
        settings = (f"{name}={numbers_for(name, value, 1).item()!r}".encode() for name, value in params.items())
        _native.apply_settings(pipeline._handle, tuple(settings))
    device = options.get("device") or os.environ.get("PIXFUSE_DEVICE") or "auto"
    threads, memory = options.get("threads") or _programs.threads(), options.get("memory") or 0
    return _native.create_runner(pipeline._handle, device, threads, memory, options.get("skip_existing", False))


@overload
def run(
    pipeline: Pipeline | str,
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    errors: Literal["raise"] = "raise",
    **options: Unpack[RunOptions],
) -> list[Report]: ...
@overload
def run(
    pipeline: Pipeline | str,
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    errors: Literal["report"],
    **options: Unpack[RunOptions],
) -> tuple[list[Report], dict[str, Exception]]: ...
def run(
    pipeline: Pipeline | str,
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    errors: str = "raise",
    **options: Unpack[RunOptions],
) -> Any:
    """Takes files and folders through a pipeline, many at once. `output` is a file, a folder or a pattern.

    Gives a dict for each file that it wrote, with `input`, `output`, `device`, `width`, `height`, `values` and
    `warning`. A file that fails stops no other. The first error is raised at the end, or with errors="report" the call
    gives (those dicts, {input: error}).
    """
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    raises = raises_errors(errors)
    pipeline = pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
    names = tuple(map(os.fsencode, [inputs] if isinstance(inputs, str | bytes | os.PathLike) else inputs))
    given: dict[str, Any] = {name: value for name, value in options.items() if name in FileOptions.__annotations__}
    given |= {"pages": as_list(options.get("pages")), "keep": as_list(options.get("keep")) or None}
    runner = _runner(pipeline, options)
    flags = [bool(options.get(name)) for name in ("skip_existing", "in_place", "recursive")]
    _, notices, splits_pages, folder_failed, jobs = _native.prepare_jobs(
        names, os.fsencode(output), options.get("format"), pipeline._handle, _native.create_options(**given), *flags
    )
    written, failed = _native.run_jobs(runner, jobs, _native.create_options(**given, split_pages=splits_pages))
    reports = [{"input": source, "output": target} | report_fields(*fields) for source, target, fields in written]
    failures = dict(failed)
    if folder_failed:
        folders = [os.fsdecode(name) for name in names if os.path.isdir(name)]
        folder = next((name for name in folders if any(name in notice for notice in notices)), folders[0])
        failures[folder], notices = OSError("; ".join(notices)), []
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    for report in reports:
        if report["warning"]:
            warnings.warn(report["warning"], DamageWarning, stacklevel=2)
    if not raises:
        return reports, failures
    for error in failures.values():
        error.add_note(f"{len(failures)} failed and {len(reports)} were written; errors='report' lists them")
        raise error
    return reports
