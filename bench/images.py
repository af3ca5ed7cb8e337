"""The benchmarks' inputs: noise, and a photograph tiled to size."""

from __future__ import annotations

import functools
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from binding import ROOT, TYPES, Array, Shape
from PIL import Image

PHOTO = Path(os.environ.get("PIXFUSE_CORPUS", ROOT.parent / "shared" / "corpus")) / "photos" / "astronaut.png"


@dataclass(frozen=True)
class Format:
    """An image's size and samples."""

    width: int
    height: int
    channels: int = 1
    dtype: str = "uint8"
    has_alpha: bool = False  # in the last channel

    def __str__(self) -> str:
        colour = {1: "gray", 3: "rgb"}.get(self.channels - self.has_alpha)
        depth, sample = {"uint8": ("8", "u8"), "uint16": ("16", "u16"), "float32": ("f", "f32")}[self.dtype]
        alpha = "a" * self.has_alpha
        pixel = f"{colour}{alpha}{depth}" if colour else f"{self.channels} of {sample}{alpha and ' with alpha'},"
        return f"{pixel} {self.width}×{self.height}"

    @property
    def samples(self) -> int:
        """How many it has."""
        return self.width * self.height * self.channels

    @property
    def alpha(self) -> int | None:
        """Which channel is alpha."""
        return self.channels - 1 if self.has_alpha else None

    def shape(self) -> Shape:
        """As the library has it."""
        type_number = TYPES.index(np.dtype(self.dtype))
        return Shape(self.width, self.height, 1, self.channels, type_number, self.has_alpha, self.alpha or 0)


def white(dtype: np.dtype[np.generic]) -> float:
    """A type's "max"."""
    return 1.0 if dtype.kind == "f" else float(256**dtype.itemsize - 1)


@functools.cache
def contents() -> list[str]:
    """The contents that `make` can give here. It says so if the photograph is missing."""
    if PHOTO.is_file():
        return ["noise", "photo"]
    print(f"skipped: the photo rows, since {PHOTO} is missing (set PIXFUSE_CORPUS)", file=sys.stderr)
    return ["noise"]


def noise(form: Format) -> Array:
    """A new `hwc` array."""
    random, dtype = np.random.default_rng(1), np.dtype(form.dtype)
    sides = (form.height, form.width, form.channels)
    if dtype.kind == "f":
        return random.random(sides, np.float32)
    words = random.bit_generator.random_raw(form.samples * dtype.itemsize // 8 + 1)
    return words.view(dtype)[: form.samples].reshape(sides)


def _photo(form: Format) -> Array:
    with Image.open(PHOTO) as photo:
        colours = np.asarray(photo.convert("RGB"))
    dtype = np.dtype(form.dtype)
    tile = (colours[..., np.arange(form.channels) % 3] * (white(dtype) / 255)).astype(dtype)
    band = tile.take(np.arange(form.width), 1, mode="wrap")
    return np.asarray(band.take(np.arange(form.height) % len(band), 0))


@functools.lru_cache(maxsize=4)
def make(content: str, form: Format) -> Array:
    """A gapless `hw` or `hwc` array of "noise" or "photo", which is shared and must not be changed."""
    samples = {"noise": noise, "photo": _photo}[content](form)
    return samples.reshape(form.height, form.width) if form.channels == 1 else samples
