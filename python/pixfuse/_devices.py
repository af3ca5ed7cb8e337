"""Listing devices, and choosing one for an array."""

import os
from typing import NamedTuple

from . import _native


class Device(NamedTuple):
    """`name` is what `device=` takes. `problem` is None, or says why the device cannot be used."""

    name: str
    model: str
    detail: str
    is_gpu: bool
    compute_units: int
    memory_bytes: int
    problem: str | None


def devices() -> list[Device]:
    """The CPU, then the CUDA devices, then the OpenCL devices. This starts the GPU drivers."""
    return [Device(*fields) for fields in _native.list_devices()]


def device_name(wanted: str | None, gpu: int) -> str:
    """Where to run on an array that is on the CUDA device `gpu`, or for -1 in host memory."""
    if gpu < 0:
        name = wanted if wanted is not None else os.environ.get("PIXFUSE_DEVICE") or "auto"
        # Starting a driver unasked would cost a third of a second, and the process the right to fork.
        return "cpu" if name == "auto" else name
    if wanted not in (None, "auto", "cuda", f"cuda:{gpu}"):
        raise ValueError(f"the array is on cuda:{gpu}, and stays there; move it to run on the device {wanted}")
    return f"cuda:{gpu}"
