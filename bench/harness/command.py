"""The pixfuse command: where it is, the devices that it lists, and its own `bench`."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bench.harness import images, stages
from bench.harness.images import ROOT, Format
from bench.harness.rows import Failure

BUILD = ROOT / os.environ.get("PIXFUSE_BUILD_DIR", "build")
PIXFUSE = str(BUILD / "pixfuse")
NVIDIA_DRIVER = Path("/sys/module/nvidia/version")


def output_of(program: str, *words: str, given: str = "") -> str:
    """What a program of the build prints, with `given` on its standard input."""
    try:
        done = subprocess.run([program, *words], input=given, capture_output=True, text=True, check=False)
    except OSError as error:
        raise Failure(f"{program} cannot be run: {error.strerror}; ./dev build makes it") from error
    if done.returncode:
        raise Failure(done.stderr.strip() or f"{program} ended with status {done.returncode}")
    return done.stdout


@functools.cache
def devices(program: str = PIXFUSE) -> dict[str, dict[str, Any]]:
    """The usable ones, by name. The command lists them, so that no GPU driver is started in this process."""
    return {each["name"]: each for each in json.loads(output_of(program, "devices", "--json")) if not each["problem"]}


def threads_of(cap: int = 0, program: str = PIXFUSE) -> int:
    """How many threads the CPU uses with that cap, where 0 is no cap."""
    return cap or int(devices(program)["cpu"]["compute_units"])


def setting(name: str = "cpu", threads: int = 0, program: str = PIXFUSE) -> dict[str, object]:
    """What a results file says of a device."""
    if not (device := devices(program).get(name)):
        raise Failure(f"there is no usable device {name}; `pixfuse devices` lists them")
    found: dict[str, object] = {"device": f"{device['model']}, {device['detail']}"}
    if name == "cpu":
        found["threads"] = threads_of(threads, program)
    elif "NVIDIA" in device["model"] and NVIDIA_DRIVER.is_file():
        found["driver"] = NVIDIA_DRIVER.read_text(encoding="ascii").strip()
    return found | {"pixfuse": output_of(program, "--version").split()[1]}


class Timing:
    """One `pixfuse bench`, which times a pipeline on a resident image in C. `ms` runs it.

    `load` may come first. It starts the process and pipes in all of the image but its last byte. Many processes can
    so open their devices at once, and still be timed one at a time. Floats are always the command's own noise, since
    it reads none of their formats from a pipe as they come.
    """

    def __init__(
        self,
        pipeline: str,
        form: Format,
        device: str,
        content: str = "noise",
        program: str = PIXFUSE,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._words = [program, "bench", stages.text(pipeline), "--json", f"--device={device}"]
        self._form, self._content, self._environment = form, content, {**os.environ, **(variables or {})}
        self._process: subprocess.Popen[bytes] | None = None
        self._last_byte = b""

    def _start(self, *words: str) -> subprocess.Popen[bytes]:
        pipe, line = subprocess.PIPE, [*self._words, *words]
        return subprocess.Popen(line, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=self._environment)

    def load(self) -> None:
        """Returns when the process is waiting for the last byte."""
        form = self._form
        if form.dtype == "float32":
            return
        samples = images.make(self._content, form)
        data = samples.astype(samples.dtype.newbyteorder(">"), copy=False).reshape(-1).view(np.uint8).data
        header = f"P{5 if form.channels == 1 else 6} {form.width} {form.height} {images.white(samples.dtype):.0f}\n"
        self._process, self._last_byte = self._start("-"), bytes(data[-1:])
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # the command has failed, and `ms` says why
            self._process.stdin.writelines([header.encode(), data[:-1]])

    def ms(self) -> float:
        """The command's median. Without `load` it is on noise."""
        form = self._form
        noise = f"--size={form.width}x{form.height}", f"--channels={form.channels}", f"--type={form.type_name}"
        process = self._process or self._start(*noise)
        printed, complaint = process.communicate(self._last_byte)
        if process.returncode:
            first_line = complaint.decode(errors="replace").partition("\n")[0]
            raise Failure(first_line or f"it ended with status {process.returncode}")
        return float(json.loads(printed)["ms"])
