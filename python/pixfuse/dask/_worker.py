"""What a worker does with a file."""

from __future__ import annotations

import fcntl
import functools
import itertools
import os
import tempfile
import threading
from typing import Any, NamedTuple

from .. import _native
from .._devices import Device, devices
from .._pipeline import Pipeline, arrange_values


class Setting(NamedTuple):
    """What all the files of one command share."""

    command_id: str
    text: str
    device: str
    threads: int
    file_options: dict[str, Any]
    memory: int  # the bytes for each file; 0 takes most of what is free


def claim_seat(folder: str) -> int:
    """The least number that no other living process has claimed in that folder. It is held until this one ends."""
    for seat in itertools.count():
        path = os.path.join(folder, f"pixfuse-{os.getuid()}-seat-{seat}")
        lock = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(lock)
    return seat


def usable_gpus(found: list[Device], kind: str) -> list[str]:
    """Of the kind cuda or opencl, or for auto of the first that has any, since both list the same NVIDIA card."""
    names = [device.name for device in found if device.is_gpu and not device.problem]
    if kind == "auto":
        return usable_gpus(found, "cuda") or usable_gpus(found, "opencl")
    return [name for name in names if name.startswith(f"{kind}:")]


@functools.cache
def _seat() -> int:
    return claim_seat(tempfile.gettempdir())


_choosing = threading.Lock()


def own_device(wanted: str) -> str:
    """The workers of one machine take its GPUs in turn. A name with a number is taken as it is."""
    gpus = usable_gpus(devices(), wanted) if wanted in ("auto", "cuda", "opencl") else []
    if not gpus:
        return "cpu" if wanted == "auto" else wanted
    with _choosing:
        return gpus[_seat() % len(gpus)]


_thread = threading.local()


def _runner(setting: Setting) -> _native._Runner:
    if getattr(_thread, "setting", None) != setting:
        _thread.runner = _native.create_runner(
            Pipeline(setting.text)._handle, own_device(setting.device), setting.threads, setting.memory
        )
        _thread.setting = setting
    runner: _native._Runner = _thread.runner
    return runner


def process(source: str, target: str, setting: Setting) -> dict[str, Any]:
    """Both paths are whole. Gives the fields of the file's report."""
    runner, options = _runner(setting), _native.create_options(**setting.file_options)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    device, shape, values, warning = _native.process_file(runner, os.fsencode(source), os.fsencode(target), options)
    return {
        "device": device,
        "width": shape[2],
        "height": shape[1],
        "values": arrange_values(values, False),
        "warning": warning,
    }
