"""The benchmarks' pipelines in OpenCV, libvips and SciPy, in each variant that might be the fastest."""

from __future__ import annotations

import functools
import importlib
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bench.harness import stages, timing
from bench.harness.images import Array, white
from bench.harness.rows import PEERS
from bench.harness.stages import Stage
from bench.peers import lowpass

# A variant runs the pipeline and gives what np.asarray makes the result of.
Variants = dict[str, Callable[[], Any]]
Step = Callable[[Any, Any], Any]

INTERPOLATIONS = {
    "area": "INTER_AREA",
    "nearest": "INTER_NEAREST_EXACT",
    "linear": "INTER_LINEAR",
    "cubic": "INTER_CUBIC",
    "lanczos": "INTER_LANCZOS4",
}


def _opencv_call(cv2: Any, stage: Stage, dtype: np.dtype[np.generic]) -> tuple[Any, ...]:
    """The function that does the stage, and its arguments after the source. Empty if there is none."""
    calls: dict[str, Callable[[], tuple[Any, ...]]] = {
        "gray": lambda: ("cvtColor", cv2.COLOR_RGB2GRAY),
        "gamma": lambda: (
            ("pow", stage.number) if dtype.kind == "f" else ("LUT", stages.gamma_table(stage.number, dtype))
        ),
        "invert": lambda: ("bitwise_not",),
        "channel": lambda: ("extractChannel", stage.size),
        "mul": lambda: ("multiply", (stage.number,) * 4),
        "equalize": lambda: ("equalizeHist",),
        "otsu": lambda: ("threshold", 0, 255, cv2.THRESH_OTSU),
        "threshold": lambda: ("threshold", stage.number, 255, cv2.THRESH_BINARY),
        "adaptive": lambda: ("adaptiveThreshold", 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, stage.size, 5),
        "correlate": lambda: ("filter2D", -1, stage.matrix()),
        "box": lambda: ("blur", (stage.size, stage.size)),
        "median": lambda: ("medianBlur", stage.size),
        "resize": lambda: ("resize", stage.sides),
        "flip": lambda: ("flip", 1),
        "rotate": lambda: ("rotate", cv2.ROTATE_90_CLOCKWISE),
        "pad": lambda: ("copyMakeBorder", *[stage.size] * 4, cv2.BORDER_REFLECT_101),
    }
    if stage.name in ("dilate", "erode", "open", "tophat"):
        return "morphologyEx", getattr(cv2, f"MORPH_{stage.name.upper()}"), stage.footprint().astype(np.uint8)
    return calls.get(stage.name, tuple)()


def _opencv_steps(cv2: Any, stage: Stage, dtype: np.dtype[np.generic]) -> dict[str, Step]:
    def step(name: str, *arguments: object, **options: object) -> Step:
        function = getattr(cv2, name)
        if name == "threshold":
            return lambda source, target: function(source, *arguments, dst=target)[1]
        return lambda source, target: function(source, *arguments, dst=target, **options)

    if stage.name == "gaussian":
        window, weights = (stage.size, stage.size), cv2.getGaussianKernel(stage.size, stage.number, cv2.CV_32F)
        variants = {"GaussianBlur": step("GaussianBlur", window, stage.number)}
        if hasattr(cv2, "ALGO_HINT_APPROX"):
            variants["GaussianBlur (approximate)"] = step(
                "GaussianBlur", window, stage.number, hint=cv2.ALGO_HINT_APPROX
            )
        return variants | {"sepFilter2D": step("sepFilter2D", -1, weights, weights)}
    options = {"interpolation": getattr(cv2, INTERPOLATIONS[stage.options["filter"]])} if stage.name == "resize" else {}
    call = _opencv_call(cv2, stage, dtype)
    return {call[0]: step(*call, **options)} if call else {}


def _opencv(cv2: Any, parsed: list[Stage], source: Array, like: Array) -> Variants:
    buffers = [np.empty_like(like) for _ in parsed[:2]]

    def chain(steps: list[Step]) -> Callable[[], Any]:
        def run() -> Any:
            image = source
            for index, step in enumerate(steps):
                # Point stages after the first work in place, which saves them a buffer's worth of cache.
                in_place = index > 0 and parsed[index].name in ("gamma", "threshold")
                image = step(image, image if in_place else buffers[image is buffers[0]])
            return image

        return run

    choices = [_opencv_steps(cv2, stage, source.dtype) for stage in parsed]
    return {name: chain(steps) for name, steps in stages.combinations(choices)}


def _vips_stage(pyvips: Any, stage: Stage, dtype: np.dtype[np.generic], precision: str) -> Callable[[Any], Any]:
    if stage.name == "gray":
        return lambda image: (image.recomb([[0.299, 0.587, 0.114]]) + 0.5).cast(image.format)
    number = stage.number
    if stage.name == "threshold":
        return lambda image: image > number
    if stage.name == "gamma" and dtype.kind == "f":
        return lambda image: image**number
    if stage.name == "gamma":
        table = pyvips.Image.new_from_array(stages.gamma_table(number, dtype)[None])
        return lambda image: image.maplut(table)
    if stage.name == "correlate":
        # In integers, libvips rounds the weights before it divides by the scale.
        weights = pyvips.Image.new_from_list((stage.matrix() * 4096).tolist(), scale=4096)
        return lambda image: image.conv(weights, precision=precision)
    # libvips ends the kernel where it falls below this height.
    cut = math.exp(-((stage.size // 2 + 0.5) ** 2) / (2 * number**2))
    return lambda image: image.gaussblur(number, min_ampl=max(cut, 0.001), precision=precision)


def _suits_vips(stage: Stage) -> bool:
    """It has no box filter or gray morphology of its own, and its medians take seconds."""
    return stage.name in ("gray", "gamma", "threshold", "gaussian", "correlate")


def _vips(pyvips: Any, parsed: list[Stage], source: Array, like: Array) -> Variants:
    if not all(map(_suits_vips, parsed)):
        return {}
    pyvips.cache_set_max(0)
    height, width = source.shape[:2]
    band_format = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}[source.dtype.name]
    start = pyvips.Image.new_from_memory(source.data, width, height, source.size // (width * height), band_format)
    precision = "integer" if source.dtype == np.uint8 else "float"
    steps = [_vips_stage(pyvips, stage, source.dtype, precision) for stage in parsed]

    def run() -> Any:
        image = start
        for step in steps:
            image = step(image)
        return image.cast(band_format if like.dtype == source.dtype else "uchar").copy_memory()

    return {precision: run}


def _scipy(threads: int, scipy: Any, parsed: list[Stage], source: Array, like: Array) -> Variants:
    stage = parsed[0]
    planes, result = np.moveaxis(np.atleast_3d(source), 2, 0), np.empty_like(np.atleast_3d(like))
    gains = lowpass.gains(stage, *lowpass.pad(stage, planes[0])[0].shape).astype(np.float32)

    def filtered(image: Array, order: Literal["C", "K"]) -> Any:
        padded, kept = lowpass.pad(stage, image)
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
    """A library to compare with."""

    name: str
    version: str
    module: Any
    lower: Callable[[Any, list[Stage], Array, Array], Variants]
    nearest: tuple[str, ...] = ()  # the stages in which it has that border, and not `mirror`
    is_for_frequencies: bool = False

    def variants(self, pipeline: str, source: Array, like: Array) -> Variants:
        """Ways to run the pipeline on `source`, for a result of the shape and type of `like`."""
        if pipeline.startswith("lowpass") != self.is_for_frequencies:
            return {}
        return self.lower(self.module, stages.parse(pipeline), source, like)

    def border_of(self, pipeline: str) -> str:
        """The rule that it follows in this pipeline."""
        return "nearest" if any(stage.name in self.nearest for stage in stages.parse(pipeline)) else "mirror"


@functools.cache
def _import(module: str, name: str) -> Any:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        timing.skip(name, f"{module} cannot be imported ({error})")
        return None


def installed(threads: int, names: Collection[str] = PEERS) -> list[Peer]:
    """Those of these peers that are here, each set to use `threads`. It says which are not."""
    peers = []
    if "OpenCV" in names and (cv2 := _import("cv2", "OpenCV")):
        cv2.setNumThreads(threads)
        peers.append(Peer("OpenCV", cv2.__version__, cv2, _opencv, ("median", "adaptive")))
    if "libvips" in names and (pyvips := _import("pyvips", "libvips")):
        pyvips.concurrency_set(threads)
        version = ".".join(str(pyvips.version(part)) for part in range(3))
        peers.append(Peer("libvips", version, pyvips, _vips, ("gaussian", "correlate")))
    if "SciPy" in names and (scipy := _import("scipy", "SciPy")):
        lower = functools.partial(_scipy, threads)
        peers.append(Peer("SciPy", scipy.__version__, scipy, lower, is_for_frequencies=True))
    return peers


def versions(peers: list[Peer]) -> dict[str, str]:
    """For a results file."""
    return {peer.name: peer.version for peer in peers}
