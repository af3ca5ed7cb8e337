"""The frequency filters in float64."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from binding import Array
from scipy import fft

NUMPY_BORDERS = {"mirror": "reflect", "reflect": "symmetric", "nearest": "edge", "wrap": "wrap"}
STAGES = ("lowpass", "highpass")


@dataclass(frozen=True)
class Filter:
    """A `lowpass` or `highpass` stage."""

    name: str
    cutoff: float
    shape: str = "gaussian"
    order: str = "2"
    border: str = "mirror"

    @staticmethod
    def parse(stage: str) -> Filter:
        """From pipeline text."""
        name, cutoff, *options = stage.split()
        return Filter(name, float(cutoff), **dict(option.split("=") for option in options))

    def margins(self, side: int) -> tuple[int, int]:
        """The padding before and after an axis."""
        if self.border == "wrap":
            return 0, 0
        before = min(side, math.ceil(1 / self.cutoff))
        return before, fft.next_fast_len(side + 2 * before, real=True) - side - before

    def pad(self, planes: Array) -> tuple[Array, tuple[slice, slice]]:
        """Pads the last two axes, and says where on them the image then lies."""
        height, width = planes.shape[-2:]
        down, across = self.margins(height), self.margins(width)
        if self.border != "wrap":
            widths = [*[(0, 0)] * (planes.ndim - 2), down, across]
            planes = np.pad(planes, widths, NUMPY_BORDERS[self.border])  # type: ignore[call-overload]
        return planes, (slice(down[0], down[0] + height), slice(across[0], across[0] + width))

    def gains(self, height: int, width: int) -> Array:
        """What multiplies the rfft2 of a plane of this size, padding included."""
        ratio = (fft.fftfreq(height)[:, None] ** 2 + fft.rfftfreq(width) ** 2) / self.cutoff**2
        if self.shape == "gaussian":
            low = np.exp(-ratio / 2)
        else:
            low = 1 / (1 + ratio ** float(self.order)) if self.shape == "butterworth" else 1.0 * (ratio <= 1)
        return np.asarray(low if self.name == "lowpass" else 1 - low)

    def apply(self, source: Array) -> Array:
        """Filters an `hw` or `hwc` image, and gives its planes, unrounded."""
        padded, kept = self.pad(np.moveaxis(np.atleast_3d(source), 2, 0))
        gains = self.gains(*padded.shape[1:])
        spectra = (fft.rfft2(plane.astype(np.float64), workers=-1) * gains for plane in padded)
        return np.stack([fft.irfft2(spectrum, padded.shape[1:], workers=-1)[kept] for spectrum in spectra])
