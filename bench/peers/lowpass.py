"""What the peers need to run `lowpass` as pixfuse defines it."""

from __future__ import annotations

import math

import numpy as np
from scipy import fft

from bench.harness.images import Array
from bench.harness.stages import Stage


def _margins(stage: Stage, side: int) -> tuple[int, int]:
    before = min(side, math.ceil(1 / stage.number))
    return before, fft.next_fast_len(side + 2 * before, real=True) - side - before


def pad(stage: Stage, planes: Array) -> tuple[Array, tuple[slice, slice]]:
    """Mirrors the last two axes unless the border is `wrap`, and says where on them the image then lies."""
    if stage.options.get("border") == "wrap":
        return planes, (slice(None), slice(None))
    height, width = planes.shape[-2:]
    down, across = _margins(stage, height), _margins(stage, width)
    padded = np.pad(planes, [*[(0, 0)] * (planes.ndim - 2), down, across], "reflect")
    return padded, (slice(down[0], down[0] + height), slice(across[0], across[0] + width))


def gains(stage: Stage, height: int, width: int) -> Array:
    """What multiplies the rfft2 of a plane of this size, padding included."""
    down, across = (np.exp(-0.5 * (f / stage.number) ** 2) for f in (fft.fftfreq(height), fft.rfftfreq(width)))
    return np.outer(down, across)
