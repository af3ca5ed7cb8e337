"""A measured row, and the floors and the goal that it is held to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

# A candidate is anything that is timed in a row.
# The peers are the candidates that do the same job as pixfuse. The others, such as the copy, are there to give a scale.
PEERS = (
    "NPP",
    "CV-CUDA",
    "CuPy",
    "PyTorch",
    "torchvision",
    "OpenCV",
    "fast_image_resize",
    "StringZilla",
    "NumPy",
    "libvips",
    "Pillow",
    "SciPy",
    "cc3d",
    "edt",
    "nvJPEG",
    "nvImageCodec",
    "DALI",
    "albumentations",
)


class Failure(RuntimeError):
    """A candidate could not be run, or gave a wrong result."""


@dataclass(frozen=True)
class Target:
    """A speed to reach: `ratio` times that of the candidate `peer`, or of the fastest peer if there is no name."""

    ratio: float
    peer: str = ""

    def __str__(self) -> str:
        return (
            f"{self.ratio:.0%} of {self.peer}"
            if self.ratio < 1 and self.peer
            else f"{self.ratio:g}× {self.peer}".strip()
        )

    def margin(self, row: Row) -> float | None:
        """From 1 up if the row reaches it. None if there is nothing to hold it against."""
        speedup = row.speedup(self.peer)
        return speedup and speedup / self.ratio


@dataclass(frozen=True)
class Limit:
    """The most that one of a row's figures may be, or with "ms" pixfuse's time."""

    most: float
    figure: str

    def __str__(self) -> str:
        return f"{self.figure} ≤ {self.most:.4g}"

    def margin(self, row: Row) -> float | None:
        """From 1 up if the row is within it. None if the row lacks that figure."""
        found = row.ms.get("pixfuse") if self.figure == "ms" else row.figures.get(self.figure)
        return found and self.most / found


Aim = Target | Limit


@dataclass
class Row:
    """One pipeline on one image. `ms` has each candidate's median, and `figures` whatever else was measured."""

    table: str
    pipeline: str = ""
    image: str = ""
    content: str = "noise"
    floors: Sequence[Aim] = ()
    goal: Aim | None = None
    ms: dict[str, float] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)  # how far each candidate is from exact, in levels
    variants: dict[str, str] = field(default_factory=dict)  # each peer's fastest
    beaten: list[str] = field(default_factory=list)  # the peers that were too slow in a trial run to be timed
    failure: str = ""

    def __str__(self) -> str:
        return f"{self.table}: {self.pipeline and f'{self.pipeline} on '}{self.image}, {self.content}"

    def fastest_peer(self) -> str:
        """Empty if none was timed."""
        return min((name for name in self.ms if name in PEERS), key=self.ms.__getitem__, default="")

    def speedup(self, peer: str = "") -> float | None:
        """pixfuse's speed over a candidate's, or over the fastest peer's. None if there was no such one."""
        theirs = self.ms.get(peer or self.fastest_peer())
        return theirs / self.ms["pixfuse"] if theirs and "pixfuse" in self.ms else None

    def margin(self) -> float:
        """Over its tightest floor: under 1 if it misses one, and 0 if it failed."""
        margins = [floor.margin(self) for floor in self.floors]
        return 0 if self.failure else min((margin for margin in margins if margin), default=float("inf"))

    def falls_short(self) -> bool:
        """Whether it failed, or misses a floor."""
        return self.margin() < 1
