"""The cliff sweep's seeded draws: a job, and a plainer neighbour that differs from it in one thing."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from bench.harness.images import Format, white

SMALLEST_SIDE = 256
GAPLESS = "gapless"
LAYOUTS = ("padded rows", "unaligned start", "crop", "bottom-up", "planar")
BORDERS = ("reflect", "nearest", "wrap", "constant")


@dataclass(frozen=True)
class Kind:
    """A pipeline with blanks: {n} is an odd window, {sigma} a sixth of one, and {sides} n percent of the image's."""

    family: str
    template: str
    windows: tuple[int, int] = (0, 0)  # the least and the greatest n
    growth: int | None = 0  # the work goes with this power of n; None if neighbouring windows are not comparable
    weight: int = 1  # heavy work gets images that many times smaller


KINDS = (
    *(Kind("tone", text) for text in ("gamma 0.4", "invert", "convert f32", "normalize 0.5 0.25", "gray", "channel 0")),
    *(Kind("histogram", text) for text in ("equalize", "otsu", "stretch")),
    Kind("binarise", "threshold {middle}"),
    Kind("binarise", "adaptive {n}{border}", (5, 151)),
    Kind("binarise", "sauvola {n}{border}", (5, 151), weight=2),
    *[Kind("linear", "gaussian {sigma}{border}", (3, 31), 1)] * 3,
    Kind("linear", "gaussian {sigma}{border}", (31, 301), 1, 8),
    *[Kind("linear", "box {n}{border}", (3, 151))] * 2,
    *[Kind("linear", "correlate {n}{border}", (3, 15), 2, 4)] * 2,
    Kind("linear", "unsharp {sigma}{border}", (3, 31), 1),
    Kind("linear", "sobel{border}"),
    *[Kind("rank", "median {n}{border}", (3, 7), None, 2)] * 2,
    Kind("rank", "median {n}{border}", (9, 31), None, 16),
    *(Kind("rank", name + " {n}{border}", (3, 101)) for name in ("dilate", "erode", "open", "tophat")),
    Kind("rank", "dilate {n} shape=disk{border}", (3, 51), 1, 4),
    Kind("arithmetic", "mul 1.5"),
    Kind("arithmetic", "absdiff (gaussian {sigma}{border})", (3, 31), 1),
    Kind("chain", "gamma 0.4 | gaussian {sigma}{border} | threshold {middle}", (3, 31), 1),
    Kind("chain", "median 3{border} | box {n}{border}", (3, 51)),
    *(
        Kind("geometry", "resize {sides} filter=" + name, (11, 151), 2, 2)
        for name in ("lanczos", "cubic", "linear", "area", "nearest")
    ),
    *(Kind("geometry", text) for text in ("flip x", "rotate 90", "pad 16{border}")),
    *(Kind("frequency", text, weight=4) for text in ("lowpass 0.05{border}", "lowpass 0.05 border=wrap", "spectrum")),
)


@dataclass(frozen=True)
class Job:
    """A pipeline on an image. Its input and its output both have the layout."""

    kind: Kind
    form: Format
    window: int
    border: str = ""
    layout: str = GAPLESS

    @property
    def pipeline(self) -> str:
        """With the blanks filled."""
        return self.kind.template.format(
            n=self.window,
            sigma=math.floor((self.window - 1) / 6 * 100) / 100,
            sides=f"{self.form.width * self.window // 100}x{self.form.height * self.window // 100}",
            middle=f"{white(np.dtype(self.form.dtype)) / 2:g}",
            border=self.border and f" border={self.border}",
        )

    @property
    def image(self) -> str:
        """In words."""
        return str(self.form) if self.layout == GAPLESS else f"{self.form}, {self.layout}"

    def on(self, **fields: int | str) -> Job:
        """The same on an image that differs in these fields."""
        return replace(self, form=replace(self.form, **fields))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Draw:
    """`job` has `work` times as much to do as its neighbour."""

    change: str
    job: Job
    neighbour: Job
    work: float = 1

    def __str__(self) -> str:
        return f"{self.job.kind.family}, {self.change}: {self.job.pipeline} on {self.job.image}"

    def difference(self) -> str:
        """What of the neighbour is not as in the job."""
        if self.change in ("window", "border"):
            return self.neighbour.pipeline
        return self.neighbour.layout if self.change == "layout" else str(self.neighbour.form)


def _between(random: Random, least: float, most: float) -> float:
    return math.exp(random.uniform(math.log(least), math.log(most)))


def _smooth_side(side: float) -> int:
    """The next multiple of 64 with no prime factor above 5."""
    count = math.ceil(side / 64)
    return 64 * next(found for found in range(count, 2 * count + 1) if 30**16 % found == 0)


def _by_samples(change: str, job: Job, neighbour: Job) -> Draw:
    return Draw(change, job, neighbour, job.form.samples / neighbour.form.samples)


def _width(random: Random, plain: Job) -> Draw | None:
    width, height = plain.form.width, plain.form.height
    if plain.kind.family == "frequency":
        odd = plain.on(width=width * 135 // 128 if width % 128 == 0 else width * 75 // 64, height=height * 75 // 64)
        return _by_samples("width", odd, plain)
    return _by_samples("width", plain.on(width=width + random.randrange(1, 64), height=height + 1), plain)


def _aspect(random: Random, plain: Job) -> Draw | None:
    long = plain.form.width * plain.form.height // SMALLEST_SIDE
    width, height = random.sample([SMALLEST_SIDE, long], 2)
    is_ordinary = 4 * SMALLEST_SIDE <= long <= 64 * SMALLEST_SIDE
    return _by_samples("aspect", plain.on(width=width, height=height), plain) if is_ordinary else None


def _layout(random: Random, plain: Job) -> Draw | None:
    layout = random.choice(LAYOUTS if plain.form.channels > 1 else LAYOUTS[:-1])
    return Draw("layout", replace(plain, layout=layout), plain)


def _channels(random: Random, plain: Job) -> Draw | None:
    if plain.form.channels > 1:
        return None
    channels = random.choice([2, 3, 3, 4, 5, 8])
    width = _smooth_side(max(SMALLEST_SIDE, plain.form.width / channels))
    # The neighbour has as many samples, so that both meet the same caches and the same cost of starting.
    return Draw("channels", plain.on(width=width, channels=channels), plain.on(width=width * channels))


def _alpha(_: Random, plain: Job) -> Draw | None:
    if plain.form.has_alpha or plain.kind.template == "gray":
        return None
    opaque = plain.on(channels=plain.form.channels + 1)
    return Draw("alpha", opaque.on(has_alpha=True), opaque)


def _type(_: Random, plain: Job) -> Draw | None:
    if plain.form.dtype == "uint16":
        return Draw("type", plain, plain.on(dtype="float32"))
    return Draw("type", plain, plain.on(dtype="uint8"), 4) if plain.form.dtype == "float32" else None


def _border(random: Random, plain: Job) -> Draw | None:
    job, neighbour = (replace(plain, border=border) for border in (random.choice(BORDERS), ""))
    return Draw("border", job, neighbour) if job.pipeline != neighbour.pipeline else None


def _window(random: Random, plain: Job) -> Draw | None:
    other = plain.window + random.choice([-2, 2]) * max(1, plain.window // 8)
    if plain.kind.growth is None or not plain.window or other < 3:
        return None
    return Draw("window", plain, replace(plain, window=other), max(1, plain.window / other) ** plain.kind.growth)


CHANGES: tuple[Callable[[Random, Job], Draw | None], ...] = (
    *(_width, _layout, _channels, _window) * 2,
    *(_aspect, _alpha, _type, _border),
)


def _plain_job(random: Random, most_bytes: int) -> Job:
    kind = random.choice(KINDS)
    channels = random.choice([3, 3, 4] if kind.template == "gray" else [1, 1, 1, 1, 1, 3, 3, 3, 4])
    dtype = random.choice(["uint8", "uint8", "uint8", "uint16", "float32"])
    most_pixels = max(SMALLEST_SIDE**2, most_bytes / kind.weight / channels / np.dtype(dtype).itemsize)
    # The larger of two, since on the smallest images little shows but the cost of starting.
    pixels = max(_between(random, SMALLEST_SIDE**2 / 2, most_pixels) for _ in range(2))
    aspect = random.choice([1, 1.5])
    width, height = (_smooth_side(max(SMALLEST_SIDE, math.sqrt(pixels * each))) for each in (aspect, 1 / aspect))
    window = round(_between(random, kind.windows[0] - 1, kind.windows[1])) | 1 if kind.windows[0] else 0
    border = random.choice(BORDERS) if random.random() < 0.25 else ""
    return Job(kind, Format(width, height, channels, dtype, channels == 4), window, border)


def draw(seed: int, number: int, most_bytes: int) -> Draw:
    """The draw of that number, with an input of up to about `most_bytes`."""
    random = Random(f"{seed} {number}")
    while True:
        plain = _plain_job(random, most_bytes)
        if found := random.choice(CHANGES)(random, plain):
            return found
