"""What is known about an array besides its samples, and what stays true when NumPy rearranges it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ._axes import Lengths, Sources
from ._shapes import Shape


class Alpha(NamedTuple):
    """The axis of the channels, counted from the last as -1, and alpha's index along it."""

    axis: int
    channel: int


class Meaning(NamedTuple):
    """What a file said about its samples, as in <pixfuse/meaning.h>."""

    bands: bool = False
    classes: bool = False
    white: float = 0
    palette: bytes | None = None
    # No array that a caller gets has these. A masked array has its mask, and the ground is a mark of its own.
    nodata: float | None = None
    mask_channels: int = 0
    ground: tuple[float, ...] | None = None

    def has_missing(self) -> bool:
        """In either form."""
        return self.nodata is not None or self.mask_channels > 0

    def without_mask(self, shape: Shape) -> Shape:
        """That of the samples alone."""
        return shape._replace(channels=shape.channels - self.mask_channels)

    def fitted(self, shape: Shape) -> Meaning:
        """Only one channel, besides alpha, can have a palette."""
        return (
            self
            if shape.channels - self.mask_channels - (shape.alpha is not None) == 1
            else self._replace(palette=None)
        )


class Description(NamedTuple):
    """A stack's axes, as the attributes of `Stack` give them."""

    axes: str
    spacing: dict[str, float]
    units: dict[str, str]
    channel_names: tuple[str, ...] | None

    def moved(self, sources: Sources) -> Description | None:
        """None if an axis of the result has no name."""
        known = [source for source in sources or () if source]
        if not sources or len(known) < len(sources):
            return None
        before = "".join(self.axes[source.axis] for source in known)
        # Y is down and X across, also after a rotation by 90 degrees.
        axes = before.translate(str.maketrans("XY", "YX")) if 0 <= before.find("X") < before.find("Y") else before
        spacing: dict[str, float] = {}
        units: dict[str, str] = {}
        names = None
        for name, old, (_, picks) in zip(axes, before, known, strict=True):
            if old in self.spacing and (step := _step(picks)):
                spacing[name] = self.spacing[old] * step
                units |= {name: self.units[old]} if old in self.units else {}
            if name == "C" and self.channel_names and picks is not None:
                names = tuple(self.channel_names[pick] for pick in picks)
        return Description(axes, spacing, units, names)


def _step(picks: range | list[int] | None) -> int:
    """The distance between evenly spaced picks, or 0."""
    if picks is None or isinstance(picks, range):
        return abs(picks.step) if picks else 0
    steps = {later - earlier for earlier, later in itertools.pairwise(picks)} or {1}
    return abs(steps.pop()) if len(steps) == 1 else 0


class Transform(NamedTuple):
    """The affine transform from an image's point to the point of an earlier image that it shows. NaN if unknown."""

    xx: float = 1
    xy: float = 0
    x: float = 0
    yx: float = 0
    yy: float = 1
    y: float = 0

    def after(self, step: Sequence[float]) -> Transform:
        """That of the image which a pipeline with the transform `step` makes of this one."""
        a, b, c, d, e, f = self
        g, h, i, j, k, m = step
        return Transform(
            a * g + b * j, a * h + b * k, a * i + b * m + c, d * g + e * j, d * h + e * k, d * i + e * m + f
        )

    def is_identity(self) -> bool:
        """But for rounding."""
        return all(abs(own - plain) < 1e-9 for own, plain in zip(self, Transform(), strict=True))


class Ground(NamedTuple):
    """Where an array lies, as in <pixfuse/meaning.h>. Its axis X, counted from the last as -1, follows its axis Y."""

    transform: Transform
    system: int
    x_axis: int

    def fields(self, layout: str) -> tuple[float, ...] | None:
        """As a Meaning has it, unless the layout takes other axes for the image's."""
        return (*self.transform, self.system) if layout.find("w") - len(layout) == self.x_axis else None

    def moved(self, old: Lengths, sources: Sources) -> Ground | None:
        """None unless the result has evenly spaced rows and columns of it, on neighbouring axes."""
        x_axis = len(old) + self.x_axis
        found = [(at, each) for at, each in enumerate(sources or ()) if each and each.axis in (x_axis - 1, x_axis)]
        if not sources or len(found) != 2 or found[1][0] != found[0][0] + 1:
            return None
        (_, down), (at, across) = found
        if not isinstance(down.picks, range) or not isinstance(across.picks, range):
            return None
        # The centre of each pixel stays that of the one which was picked.
        x = across.picks.step, 0, across.picks.start + (1 - across.picks.step) / 2
        y = 0, down.picks.step, down.picks.start + (1 - down.picks.step) / 2
        return Ground(self.transform.after(x + y if across.axis == x_axis else y + x), self.system, at - len(sources))


class Marks(NamedTuple):
    """All that an array carries besides its samples.

    alpha_lost_among: a number of channels, of which one was alpha before an operation that was not followed.
    srgb: whether it was converted to sRGB as it was read.
    profile: a PNG file of one pixel that names its colour space, if that is not sRGB.
    transform: to the pixels of its file, if that is georeferenced.
    system_file: a TIFF of one pixel in its reference system, if that has no EPSG code. It has any profile too.
    result_axes: of a result that may have had mask channels, its layout and the one that its caller is to get.
    """

    alpha: Alpha | None = None
    alpha_lost_among: int = 0
    description: Description | None = None
    meaning: Meaning | None = None
    srgb: bool = False
    profile: bytes | None = None
    transform: Transform | None = None
    ground: Ground | None = None
    system_file: bytes | None = None
    result_axes: tuple[str, str] | None = None

    def revalued(self) -> Marks:
        """Those that stay when the samples are computed with."""
        return self._replace(meaning=self.meaning and Meaning(self.meaning.bands))

    def moved(self, old: Lengths, new: Lengths, sources: Sources) -> Marks:
        """Those of a result of the lengths `new`, from an array of the lengths `old`."""
        alpha, lost = None, self.alpha_lost_among
        if self.alpha and len(new) >= 3:
            axis = len(old) + self.alpha.axis
            at = next((at for at, source in enumerate(sources or ()) if source and source.axis == axis), None)
            picks = None if at is None or not sources else sources[at].picks  # type: ignore[union-attr]
            if at is not None and picks is not None:
                alpha = (
                    Alpha(at - len(new), picks.index(self.alpha.channel))
                    if picks.count(self.alpha.channel) == 1
                    else None
                )
            elif old[axis] > 1 and (at is not None or sources is None or None in sources):
                lost = old[axis] if at is None else new[at]
        return self._replace(
            alpha=alpha,
            alpha_lost_among=lost if len(new) >= 3 and lost in new else 0,
            meaning=(self if sources else self.revalued()).meaning,
            description=self.description and self.description.moved(sources),
            ground=self.ground and self.ground.moved(old, sources),
        )

    def unfollowed(self, old: Lengths, new: Lengths) -> Marks:
        """After an operation of which only the lengths are known. If they stay, so do the place and the axes."""
        marks = self.moved(old, new, None)
        return marks._replace(ground=self.ground, description=self.description) if old == new else marks


NO_MARKS = Marks()


def merged(several: list[Marks]) -> Marks:
    """Those of a result that was made of several arrays, whose marks have been moved to it."""
    alphas = {marks.alpha for marks in several} - {None}
    descriptions = [marks.description for marks in several if marks.description]
    meanings = {marks.meaning for marks in several if marks.meaning}
    grounds = {marks.ground for marks in several} - {None}
    agree = descriptions and all(description == descriptions[0] for description in descriptions)
    return Marks(
        alphas.pop() if len(alphas) == 1 else None,
        max(marks.alpha_lost_among for marks in several),
        descriptions[0] if agree else None,
        Meaning(any(each.bands for each in meanings)) if len(meanings) > 1 else next(iter(meanings), None),
        any(marks.srgb for marks in several),
        next((marks.profile for marks in several if marks.profile), None),
        next((marks.transform for marks in several if marks.transform), None),
        grounds.pop() if len(grounds) == 1 else None,
        next((marks.system_file for marks in several if marks.system_file), None),
    )
