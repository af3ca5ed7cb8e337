"""Boxes of a volume, and arrays that hold them. Arrays are `ndhwc`, with one volume. A flat image has one slice."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._shapes import DTYPES, Shape


class Region(NamedTuple):
    """A region and a slab of <pixfuse/parts.h>. Where it reaches beyond its image, the image repeats."""

    x: int
    y: int
    width: int
    height: int
    z: int = 0
    depth: int = 1

    @classmethod
    def whole(cls, image: Shape) -> Region:
        """All of an image, whose batch is its slices."""
        return cls(0, 0, image.width, image.height, 0, image.batch)

    def lengths(self) -> tuple[int, int, int]:
        """In the order of an array's axes."""
        return self.depth, self.height, self.width

    def size(self) -> int:
        """In pixels."""
        return self.depth * self.height * self.width

    def along(self, axis: int, start: int, length: int) -> Region:
        """With another stretch of one of the axes of `lengths`."""
        names = (("z", "depth"), ("y", "height"), ("x", "width"))[axis]
        return self._replace(**dict(zip(names, (start, length), strict=True)))

    def overlap(self, other: Region) -> Region | None:
        """What the two have in common."""
        x, y, z = max(self.x, other.x), max(self.y, other.y), max(self.z, other.z)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        back = min(self.z + self.depth, other.z + other.depth)
        return Region(x, y, right - x, bottom - y, z, back - z) if x < right and y < bottom and z < back else None

    def bounds(self, other: Region) -> Region:
        """The smallest region that holds both."""
        x, y, z = min(self.x, other.x), min(self.y, other.y), min(self.z, other.z)
        right = max(self.x + self.width, other.x + other.width)
        bottom = max(self.y + self.height, other.y + other.height)
        back = max(self.z + self.depth, other.z + other.depth)
        return Region(x, y, right - x, bottom - y, z, back - z)

    def index_in(self, outer: Region) -> tuple[slice, slice, slice, slice]:
        """Picks it from an array that holds `outer`."""
        x, y, z = self.x - outer.x, self.y - outer.y, self.z - outer.z
        return slice(None), slice(z, z + self.depth), slice(y, y + self.height), slice(x, x + self.width)


Tile = tuple[Region, NDArray[Any]]


def _shifts(start: int, length: int, period: int) -> range:
    return range(start // period * period, start + length, period)


def repeats(region: Region, image: Shape) -> Iterator[Region]:
    """The region, moved back by the position of each repeat of the image that it touches."""
    x, y, width, height, z, depth = region
    shifts = _shifts(z, depth, image.batch), _shifts(y, height, image.height), _shifts(x, width, image.width)
    for front, top, left in itertools.product(*shifts):
        yield Region(x - left, y - top, width, height, z - front, depth)


def include(regions: list[Region], more: Region, image: Shape) -> None:
    """Adds the pixels that `more` stands for. Two regions become one unless that is more pixels than they are apart."""
    whole = Region.whole(image)
    pending = [inside for moved in repeats(more, image) if (inside := moved.overlap(whole))]
    while pending:
        new = pending.pop()
        for old in regions:
            both = old.bounds(new)
            if both.size() <= old.size() + new.size():
                regions.remove(old)
                pending.append(both)
                break
        else:
            regions.append(new)


def empty(region: Region, image: Shape) -> NDArray[Any]:
    """An array for that region of the image."""
    return np.empty((1, *region.lengths(), image.channels), DTYPES[image.type])


def assemble(tiles: list[Tile], region: Region, image: Shape) -> NDArray[Any]:
    """A view, if one tile holds all of the region. Pixels that no tile holds have any value."""
    if image.batch == 1 and region[4:] != (0, 1):
        one = assemble(tiles, region._replace(z=0, depth=1), image)
        return np.broadcast_to(one, (1, region.depth, *one.shape[2:]))
    for held, array in tiles:
        if held.overlap(region) == region:
            return array[region.index_in(held)]
    result = empty(region, image)
    for moved in repeats(region, image):
        for held, array in tiles:
            if common := held.overlap(moved):
                result[common.index_in(moved)] = array[common.index_in(held)]
    return result
