"""The benchmarks' inputs: noise, and a photograph tiled to size."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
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
        depth, sample = {"uint8": "8", "uint16": "16", "float32": "f"}[self.dtype], self.type_name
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

    @property
    def type_name(self) -> str:
        """As pixfuse calls the samples' type."""
        return {"uint8": "u8", "uint16": "u16", "float32": "f32"}[self.dtype]


def white(dtype: np.dtype[np.generic]) -> float:
    """The value of white in a type."""
    return 1.0 if dtype.kind == "f" else float(256**dtype.itemsize - 1)


@functools.cache
def contents() -> list[str]:
    """The contents that `make` can give here. It says so if the photograph is missing."""
    if PHOTO.is_file() and importlib.util.find_spec("PIL"):
        return ["noise", "photo"]
    print(f"skipped: the photo rows, which need Pillow and {PHOTO} (set PIXFUSE_CORPUS)", file=sys.stderr)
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
    with importlib.import_module("PIL.Image").open(PHOTO) as photo:
        colours = np.asarray(photo.convert("RGB"))
    dtype = np.dtype(form.dtype)
    tile = (colours[..., np.arange(form.channels) % 3] * (white(dtype) / 255)).astype(dtype)
    band = tile.take(np.arange(form.width), 1, mode="wrap")
    return np.asarray(band.take(np.arange(form.height) % len(band), 0))


@functools.lru_cache(maxsize=8)
def make(content: str, form: Format) -> Array:
    """A gapless `hw` or `hwc` array of "noise" or "photo", which is shared and must not be changed."""
    samples = {"noise": noise, "photo": _photo}[content](form)
    return samples.reshape(form.height, form.width) if form.channels == 1 else samples
