"""Pipelines in float64, with SciPy, to check each contestant's output before it is timed."""

from __future__ import annotations

import math

import exact_frequency
import numpy as np
from binding import Array, PixfuseError
from images import white
from scipy import ndimage

# Outputs are checked in three bands of this many rows: at the top, in the middle and at the bottom.
BAND_ROWS = 128


# The latest frequency filter's exact result, after its pipeline and its source. Contestants come one after another.
_filtered: list[tuple[str, Array, Array]] = []


def radius(sigma: float) -> int:
    """How far `gaussian SIGMA` reaches."""
    return math.ceil(3 * sigma)


def _stage(words: list[str], values: Array, top: float) -> Array:
    if words[0] == "gray":
        return np.asarray(values @ np.array([299, 587, 114]) / 1000)
    if words[0] == "gamma":
        return np.asarray(top * (values / top) ** float(words[1]))
    if words[0] == "gaussian":
        sigma, border = float(words[1]), words[2].removeprefix("border=") if words[2:] else "mirror"
        return np.asarray(ndimage.gaussian_filter(values, sigma, mode=border, radius=radius(sigma), axes=(0, 1)))
    raise ValueError(f"there is no float64 version of `{words[0]}`")


def _band_error(stages: list[list[str]], source: Array, result: Array, kept: slice, alpha: int | None) -> float:
    top, is_integer = white(source.dtype), source.dtype.kind == "u"
    level = float(stages[-1][1]) if stages[-1][0] == "threshold" else None
    values, actual = source.astype(np.float64), result[kept].astype(np.float64)
    if alpha is not None:
        for image in (values, actual):
            image[..., :alpha] *= image[..., alpha:] / top
    for index, words in enumerate(stages if level is None else stages[:-1]):
        values = _stage(words, np.floor(values + 0.5) if index and is_integer else values, top)
    if level is None:
        return float(np.abs(actual - values[kept]).max()) * (1 if is_integer else 1e5)
    if not np.isin(actual, (0, 255)).all():
        return math.inf
    # The stage before would have had to be this far off, for a pixel to fall on the wrong side.
    needed = np.where(actual > 0, math.floor(level) + 1 - values[kept], values[kept] - math.floor(level))
    return max(0.0, float(needed.max()))


def _frequency_error(pipeline: str, source: Array, result: Array, alpha: int | None) -> float:
    if not (_filtered and _filtered[0][0] == pipeline and np.array_equal(_filtered[0][1], source)):
        _filtered[:] = [(pipeline, source.copy(), exact_frequency.Filter.parse(pipeline).apply(source))]
    is_integer, errors = source.dtype.kind == "u", []
    for channel, plane in enumerate(_filtered[0][2]):
        wanted = np.atleast_3d(source)[..., channel] if channel == alpha else plane
        wanted = wanted.clip(0, white(source.dtype)) if is_integer else wanted
        errors.append(np.abs(np.atleast_3d(result)[..., channel] - wanted.astype(np.float64, copy=False)).max())
    return float(np.max(errors)) * (1 if is_integer else 1e5)


def error(pipeline: str, source: Array, result: Array, alpha: int | None = None) -> float:
    """How far `result` is from exact: in levels, or for floats in units of 1e-5. pixfuse promises less than 1.

    With `alpha`, the last channel, the pipeline is taken to be a blur, and colours are compared weighted by it.
    A frequency filter has to be the only stage.
    """
    if pipeline.startswith(exact_frequency.STAGES):
        return _frequency_error(pipeline, source, result, alpha)
    stages = [stage.split() for stage in pipeline.split("|")]
    halo, height = sum(radius(float(words[1])) for words in stages if words[0] == "gaussian"), source.shape[0]
    errors = []
    for first in {0, height // 2, max(0, height - BAND_ROWS)}:
        rows = slice(max(0, first - halo), first + BAND_ROWS + halo)
        kept = slice(first - rows.start, first - rows.start + BAND_ROWS)
        errors.append(_band_error(stages, source[rows], result[rows], kept, alpha))
    return float(np.max(errors))


def require_promise(pipeline: str, source: Array, result: Array, alpha: int | None) -> float:
    """The error of pixfuse's own result. One that breaks the promise is not worth timing, and raises."""
    found = error(pipeline, source, result, alpha)
    if not found < 1:
        raise PixfuseError(f"`{pipeline}` on an image of {source.shape} {source.dtype} is {found} levels off")
    return found
