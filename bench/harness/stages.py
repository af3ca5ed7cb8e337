"""The benchmarks' pipelines, taken apart for the peers and the checks.

`correlate N` stands for a fixed N×N matrix of random weights that sum to 1, which is not separable.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bench.harness.images import Array

T = TypeVar("T")


@dataclass(frozen=True)
class Stage:
    """A stage with at most one argument by position."""

    name: str
    argument: str
    options: dict[str, str]

    @property
    def number(self) -> float:
        """The argument."""
        return float(self.argument)

    @property
    def size(self) -> int:
        """The side of the window."""
        return 2 * math.ceil(3 * self.number) + 1 if self.name == "gaussian" else int(self.argument)

    @property
    def sides(self) -> tuple[int, int]:
        """The width and height that `resize` gives."""
        width, height = map(int, self.argument.split("x"))
        return width, height

    def matrix(self) -> Array:
        """The weights of `correlate`."""
        weights = np.random.default_rng(self.size).random((self.size, self.size))
        return np.asarray(weights / weights.sum(), np.float32)

    def footprint(self) -> Array:
        """The pixels of the window that a rank filter looks at."""
        squares = (np.arange(self.size) - self.size // 2) ** 2
        return np.asarray((squares[:, None] + squares <= squares[0]) | (self.options.get("shape") != "disk"))


def parse(pipeline: str) -> list[Stage]:
    """The stages of a pipeline."""
    stages = []
    for name, *words in map(str.split, pipeline.split("|")):
        options = dict(word.split("=") for word in words if "=" in word)
        stages.append(Stage(name, next((word for word in words if "=" not in word), ""), options))
    return stages


def text(pipeline: str) -> str:
    """The pipeline as pixfuse reads it."""

    def with_weights(found: re.Match[str]) -> str:
        matrix = parse(found[0])[0].matrix().tolist()
        return f"correlate [{'; '.join(' '.join(map(repr, row)) for row in matrix)}]"

    return re.sub(r"correlate \d+", with_weights, pipeline)


def combinations(choices: Sequence[Mapping[str, T]]) -> Iterator[tuple[str, list[T]]]:
    """Each way to pick one of a peer's named steps for every stage, and its name."""
    for choice in itertools.product(*(steps.items() for steps in choices)):
        yield ", ".join(name for name, _ in choice), [step for _, step in choice]


def chain(steps: Sequence[Callable[[T, T], object]], images: Sequence[T]) -> None:
    """Runs each step from one image to the next."""
    for index, step in enumerate(steps):
        step(images[index], images[index + 1])


def gaussian_weights(sigma: float, size: int) -> Array:
    """A sampled Gaussian that sums to 1."""
    weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / sigma) ** 2)
    return np.asarray(weights / weights.sum())


def gamma_table(exponent: float, dtype: np.dtype[np.generic]) -> Array:
    """`gamma` for each value of an integer type."""
    count = 256**dtype.itemsize
    return np.asarray(np.floor((count - 1) * (np.arange(count) / (count - 1)) ** exponent + 0.5), dtype)
