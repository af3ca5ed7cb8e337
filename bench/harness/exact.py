"""Pipelines in float64 on patches of an image, to check each candidate's output before it is timed."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from bench.harness import stages
from bench.harness.images import Array, Format, make, white
from bench.harness.rows import Failure
from bench.harness.stages import Stage

# There is a patch in each corner, in the middle of each edge and in the centre. Rank filters get smaller ones, which
# hold about this many samples of windows.
PATCH_SIDE = 96
RANK_SAMPLES = 400_000

RANKS = ("median", "dilate")
SUMS = ("box", "adaptive", "sauvola")

# Gives these rows of a result.
Rows = Callable[[slice], Array]


def _blur(stage: Stage) -> Array:
    if stage.name == "gaussian":
        return stages.gaussian_weights(stage.number, stage.size)
    # A low cut-off leaves nothing at the highest frequency, which makes `lowpass` a Gaussian with no end.
    sigma = 1 / (2 * math.pi * stage.number)
    return stages.gaussian_weights(sigma, 2 * math.ceil(7 * sigma) + 1)


def _radius(stage: Stage) -> int:
    if stage.name in ("gaussian", "lowpass"):
        return len(_blur(stage)) // 2
    return stage.size // 2 if stage.name in ("correlate", *RANKS, *SUMS) else 0


def _inner(values: Array, radius: int) -> Array:
    return values[radius : values.shape[0] - radius, radius : values.shape[1] - radius]


def _mean(values: Array, size: int) -> Array:
    for axis in (0, 1):
        values = sliding_window_view(values, size, axis).sum(-1)
    return values / size**2


def _apply(stage: Stage, values: Array, top: float, factor: int) -> Array:
    """The stage's result on an `hwc` patch, which loses a margin of the stage's radius."""
    if stage.name == "gray":
        return np.asarray(values @ np.array([[299], [587], [114]]) / 1000)
    if stage.name == "gamma":
        return np.asarray(top * (values / top) ** stage.number)
    if stage.name in ("gaussian", "lowpass"):
        for axis in (0, 1):
            values = sliding_window_view(values, len(_blur(stage)), axis) @ _blur(stage)
        return values
    if stage.name == "correlate":
        return _inner(ndimage.correlate(values, stage.matrix()[..., None]), _radius(stage))
    if stage.name == "box":
        return _mean(values, stage.size)
    if stage.name in RANKS:
        windows = sliding_window_view(values, (stage.size, stage.size), (0, 1))[..., stage.footprint()]
        return np.asarray(np.median(windows, -1) if stage.name == "median" else windows.max(-1))
    if stage.name == "resize" and stage.options.get("filter") == "area":
        return np.asarray(values.reshape(values.shape[0] // factor, factor, -1, factor, values.shape[2]).mean((1, 3)))
    raise ValueError(f"there is no float64 version of `{stage.name}`")


def _level(stage: Stage, values: Array, top: float) -> Array:
    """The threshold that a binarising stage compares each sample with."""
    if stage.name == "threshold":
        return np.asarray(stage.number)
    mean = _mean(values, stage.size)
    if stage.name == "adaptive":
        return mean - 5 * top / 255
    deviation = np.sqrt(np.maximum(_mean(values**2, stage.size) - mean**2, 0))
    return np.asarray(mean * (1 + 0.2 * (deviation / (top / 2) - 1)))


def _indices(part: slice, factor: int, halo: int, side: int, border: str) -> Array:
    """The rows or columns of the source that are behind a part of the result."""
    indices = np.arange(part.start * factor - halo, part.stop * factor + halo)
    if border == "mirror":
        return np.asarray(side - 1 - np.abs(indices % (2 * side - 2) - (side - 1)))
    return {"wrap": indices % side, "nearest": indices.clip(0, side - 1)}[border]


@dataclass(frozen=True)
class Patch:
    """Where a patch is, and its exact result. For a binariser, the samples before it and their levels."""

    rows: slice
    columns: slice
    values: Array
    level: Array | None


class Reference:
    """The exact result of a pipeline with one window at most, whose border is `border` unless it names another."""

    def __init__(self, pipeline: str, source: Array, border: str = "mirror") -> None:
        self._pipeline, self._stages = pipeline, stages.parse(pipeline)
        self._source, self._top = np.atleast_3d(source), white(source.dtype)
        self._is_integer = source.dtype.kind == "u"
        self._border = next((stage.options["border"] for stage in self._stages if "border" in stage.options), border)
        last = self._stages[-1]
        self._factor = source.shape[1] // last.sides[0] if last.name == "resize" else 1
        side = min(PATCH_SIDE, 1 + math.isqrt(RANK_SAMPLES) // last.size) if last.name in RANKS else PATCH_SIDE
        lengths = [length // self._factor for length in source.shape[:2]]
        side = min(side, *lengths)
        down, across = (
            [slice(start, start + side) for start in (0, (length - side) // 2, length - side)] for length in lengths
        )
        self.bands = down
        self._patches = [[self._patch(rows, columns) for columns in across] for rows in down]

    def _patch(self, rows: slice, columns: slice) -> Patch:
        halo, (height, width) = sum(map(_radius, self._stages)), self._source.shape[:2]
        down = _indices(rows, self._factor, halo, height, self._border)
        across = _indices(columns, self._factor, halo, width, self._border)
        values = self._source[np.ix_(down, across)].astype(np.float64)
        for stage in self._stages:
            if stage.name in ("threshold", "adaptive", "sauvola"):
                return Patch(rows, columns, _inner(values, _radius(stage)), _level(stage, values, self._top))
            rounded = np.floor(values + 0.5) if self._is_integer and stage is not self._stages[0] else values
            values = _apply(stage, rounded, self._top, self._factor)
        return Patch(rows, columns, values, None)

    def _patch_error(self, patch: Patch, band: Array) -> float:
        actual = np.atleast_3d(band)[:, patch.columns].astype(np.float64)
        in_levels = self._is_integer and self._stages[-1].name != "sauvola"
        unit = 1 if in_levels else 1e-5 * self._top
        if patch.level is None:
            return float(np.abs(actual - patch.values).max()) / unit
        if not any(np.isin(actual, (0, true)).all() for true in (255, 1)):
            return math.inf
        # A sample would have had to be this far off, to fall on the side where it did.
        black = np.floor(patch.level) if in_levels else patch.level
        needed = np.where(actual > 0, black + in_levels - patch.values, patch.values - black)
        return max(0.0, float(needed.max())) / unit

    def error(self, rows_of: Rows, centre_only: bool = False) -> float:
        """How far a result is from exact: in levels, or for floats and `sauvola` in units of 1e-5 of max."""
        errors = []
        for patches in [self._patches[1][1:2]] if centre_only else self._patches:
            band = rows_of(patches[0].rows)
            errors += [self._patch_error(patch, band) for patch in patches]
        return float(np.max(errors))

    def require_accuracy(self, rows_of: Rows) -> float:
        """The error of pixfuse's own result. Raises if that is a level or more, as docs/arithmetic.md forbids."""
        found = self.error(rows_of)
        if not found < 1:
            raise Failure(f"`{self._pipeline}` on {self._source.dtype} is {found:.3g} levels off")
        return found


@functools.lru_cache(maxsize=8)
def reference(pipeline: str, content: str, form: Format, border: str = "mirror") -> Reference:
    """For one of the benchmarks' images."""
    return Reference(pipeline, make(content, form), border)
