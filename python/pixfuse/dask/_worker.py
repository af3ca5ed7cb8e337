"""What a worker does with a file."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import itertools
import os
import pickle
import tempfile
import threading
from typing import Any, NamedTuple

from .. import _native
from .._devices import Device, devices
from .._jobs import report_fields

NO_REPORT: dict[str, Any] = {"device": None, "width": None, "height": None, "values": {}, "warning": None}


class Setting(NamedTuple):
    """What all the files of one command share."""

    command_id: str
    pipeline: bytes  # pickled, with the contents of its files, which --in-place may replace meanwhile
    device: str
    threads: int
    file_options: dict[str, Any]
    memory: int  # the bytes for each file; 0 takes most of what is free
    parameters: tuple[bytes, ...] = ()  # the values of --set
    skip_existing: bool = False


def claim_slot(folder: str) -> int:
    """The least number that no other living process has claimed in that folder. It is held until this one ends."""
    for slot in itertools.count():
        path = os.path.join(folder, f"pixfuse-{os.getuid()}-slot-{slot}")
        lock = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(lock)
    return slot


def usable_gpus(found: list[Device], kind: str) -> list[str]:
    """Of the kind cuda or opencl, or for auto of the first that has any, since both list the same NVIDIA card."""
    names = [device.name for device in found if device.is_gpu and not device.problem]
    if kind == "auto":
        return usable_gpus(found, "cuda") or usable_gpus(found, "opencl")
    return [name for name in names if name.startswith(f"{kind}:")]


@functools.cache
def _slot() -> int:
    return claim_slot(tempfile.gettempdir())


_choosing = threading.Lock()


def own_device(wanted: str) -> str:
    """The workers of one machine are spread over its GPUs, round robin. A name with a number is taken as it is."""
    gpus = usable_gpus(devices(), wanted) if wanted in ("auto", "cuda", "opencl") else []
    if not gpus:
        return "cpu" if wanted == "auto" else wanted
    with _choosing:
        return gpus[_slot() % len(gpus)]


_thread = threading.local()


def _runner(setting: Setting) -> _native._Runner:
    if getattr(_thread, "setting", None) != setting:
        handle = pickle.loads(setting.pipeline)._handle
        _native.apply_settings(handle, setting.parameters)
        device = own_device(setting.device)
        _thread.runner = _native.create_runner(handle, device, setting.threads, setting.memory, setting.skip_existing)
        _thread.setting = setting
    runner: _native._Runner = _thread.runner
    return runner


def _version(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def version_if_replaced(source: str, target: str) -> tuple[int, int] | None:
    """The size and time of an input that is its own output."""
    with contextlib.suppress(OSError):
        if os.path.samefile(source, target):
            return _version(target)
    return None


def process(source: str, target: str, version: tuple[int, int] | None, setting: Setting) -> dict[str, Any]:
    """Both paths are absolute, and `version` is from version_if_replaced. Gives the fields of the file's report."""
    runner, options = _runner(setting), _native.create_options(**setting.file_options)
    with contextlib.ExitStack() as stack:
        # A lost worker's files are given to another, which must not filter one that has been replaced already. The lock
        # waits for a worker that only seems lost.
        if version:
            with contextlib.suppress(OSError):
                fcntl.flock(stack.enter_context(open(target, "r+b")), fcntl.LOCK_EX)
            if _version(target) != tuple(version):
                return NO_REPORT | {"warning": f"{target}: already replaced in this run, so it was not filtered again"}
        return report_fields(*_native.process_file(runner, os.fsencode(source), os.fsencode(target), options))
