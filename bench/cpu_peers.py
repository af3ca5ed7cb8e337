"""The CPU benchmark's pipelines in OpenCV, libvips and SciPy, in each variant that might be the fastest."""

from __future__ import annotations

import functools
import importlib
import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import exact_frequency
import numpy as np
from binding import Array
from exact import radius
from images import white

# A variant runs the pipeline and gives what np.asarray makes the result of.
Variants = dict[str, Callable[[], Any]]
Step = Callable[[Any, Any], Any]


def _gamma_table(exponent: float, dtype: np.dtype[np.generic]) -> Array:
    top = white(dtype)
    return np.asarray(np.floor(top * (np.arange(top + 1) / top) ** exponent + 0.5), dtype)


def _opencv_steps(cv2: Any, words: list[str], dtype: np.dtype[np.generic]) -> dict[str, Step]:
    if words[0] == "gray":
        return {"cvtColor": lambda source, target: cv2.cvtColor(source, cv2.COLOR_RGB2GRAY, dst=target)}
    number = float(words[1])
    if words[0] == "threshold":
        return {
            "threshold": lambda source, target: cv2.threshold(source, number, 255, cv2.THRESH_BINARY, dst=target)[1]
        }
    if words[0] == "gamma" and dtype.kind == "f":
        return {"pow": lambda source, target: cv2.pow(source, number, dst=target)}
    if words[0] == "gamma":
        table = _gamma_table(number, dtype)
        return {"LUT": lambda source, target: cv2.LUT(source, table, dst=target)}
    taps = 2 * radius(number) + 1
    weights = cv2.getGaussianKernel(taps, number, cv2.CV_32F)
    variants: dict[str, Step] = {
        "GaussianBlur": lambda source, target: cv2.GaussianBlur(source, (taps, taps), number, dst=target),
        "sepFilter2D": lambda source, target: cv2.sepFilter2D(source, -1, weights, weights, dst=target),
    }
    if hasattr(cv2, "ALGO_HINT_APPROX"):
        variants["GaussianBlur (approximate)"] = lambda source, target: cv2.GaussianBlur(
            source, (taps, taps), number, dst=target, hint=cv2.ALGO_HINT_APPROX
        )
    return variants


def _opencv(cv2: Any, stages: list[list[str]], source: Array, like: Array) -> Variants:
    buffers = [np.empty_like(like) for _ in stages[:2]]

    def chain(steps: list[Step]) -> Callable[[], Any]:
        def run() -> Any:
            image = source
            for index, step in enumerate(steps):
                # Point stages after the first work in place, which saves them a buffer's worth of cache.
                in_place = index > 0 and stages[index][0] != "gaussian"
                image = step(image, image if in_place else buffers[image is buffers[0]])
            return image

        return run

    choices = itertools.product(*(_opencv_steps(cv2, words, source.dtype).items() for words in stages))
    return {", ".join(name for name, _ in choice): chain([step for _, step in choice]) for choice in choices}


def _vips_stage(pyvips: Any, words: list[str], dtype: np.dtype[np.generic], precision: str) -> Callable[[Any], Any]:
    if words[0] == "gray":
        return lambda image: (image.recomb([[0.299, 0.587, 0.114]]) + 0.5).cast(image.format)
    number = float(words[1])
    if words[0] == "threshold":
        return lambda image: image > number
    if words[0] == "gamma" and dtype.kind == "f":
        return lambda image: image**number
    if words[0] == "gamma":
        table = pyvips.Image.new_from_array(_gamma_table(number, dtype)[None])
        return lambda image: image.maplut(table)
    # libvips ends the kernel where it falls below this height.
    cut = math.exp(-((radius(number) + 0.5) ** 2) / (2 * number**2))
    return lambda image: image.gaussblur(number, min_ampl=max(cut, 0.001), precision=precision)


def _vips(pyvips: Any, stages: list[list[str]], source: Array, like: Array) -> Variants:
    pyvips.cache_set_max(0)
    height, width = source.shape[:2]
    band_format = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}[source.dtype.name]
    start = pyvips.Image.new_from_memory(source.data, width, height, source.size // (width * height), band_format)
    precision = "integer" if source.dtype == np.uint8 else "float"
    steps = [_vips_stage(pyvips, words, source.dtype, precision) for words in stages]

    def run() -> Any:
        image = start
        for step in steps:
            image = step(image)
        return image.cast(band_format if like.dtype == source.dtype else "uchar").copy_memory()

    return {precision: run}


def _scipy(threads: int, scipy: Any, stages: list[list[str]], source: Array, like: Array) -> Variants:
    stage = exact_frequency.Filter.parse(" ".join(stages[0]))
    planes, result = np.moveaxis(np.atleast_3d(source), 2, 0), np.empty_like(np.atleast_3d(like))
    gains = stage.gains(*stage.pad(planes[0])[0].shape).astype(np.float32)

    def filtered(image: Array, order: Literal["C", "K"]) -> Any:
        padded, kept = stage.pad(image)
        spectrum = scipy.fft.rfft2(padded.astype(np.float32, order), workers=threads)
        spectrum *= gains
        values = scipy.fft.irfft2(spectrum, padded.shape[-2:], overwrite_x=True, workers=threads)[(..., *kept)]
        return values.round(out=values).clip(0, white(like.dtype), out=values)

    def whole(order: Literal["C", "K"]) -> Any:
        return np.moveaxis(filtered(planes, order).astype(like.dtype), 0, 2)

    def by_planes() -> Array:
        for channel, plane in enumerate(planes):
            result[..., channel] = filtered(plane, "C")
        return result

    return {"interleaved": lambda: whole("K"), "planar": lambda: whole("C"), "plane by plane": by_planes}


@dataclass(frozen=True)
class Peer:
    """A library to race."""

    name: str
    version: str
    module: Any
    lower: Callable[[Any, list[list[str]], Array, Array], Variants]
    border: str  # the rule that its filters follow
    is_for_frequencies: bool = False

    def variants(self, pipeline: str, source: Array, like: Array) -> Variants:
        """Ways to run the pipeline on `source`, for a result of the shape and type of `like`."""
        if pipeline.startswith(exact_frequency.STAGES) != self.is_for_frequencies:
            return {}
        return self.lower(self.module, [stage.split() for stage in pipeline.split("|")], source, like)


def _import(module: str, name: str) -> Any:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        print(f"skipped: {name}, since {module} cannot be imported ({error})", file=sys.stderr)
        return None


def installed(threads: int) -> list[Peer]:
    """The peers that are here, each set to use `threads`. It says which are not."""
    peers = []
    if cv2 := _import("cv2", "OpenCV"):
        cv2.setNumThreads(threads)
        peers.append(Peer("OpenCV", cv2.__version__, cv2, _opencv, "mirror"))
    if pyvips := _import("pyvips", "libvips"):
        pyvips.concurrency_set(threads)
        version = ".".join(str(pyvips.version(part)) for part in range(3))
        peers.append(Peer("libvips", version, pyvips, _vips, "nearest"))
    if scipy := _import("scipy", "SciPy"):
        lower = functools.partial(_scipy, threads)
        peers.append(Peer("SciPy", scipy.__version__, scipy, lower, "mirror", is_for_frequencies=True))
    return peers
