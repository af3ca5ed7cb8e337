"""Rectangles of an image, and arrays that hold them. Arrays are `nhwc`, with one image."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._shapes import DTYPES, Shape


class Region(NamedTuple):
    """As in <pixfuse/parts.h>. Where it reaches beyond its image, the image repeats."""

    x: int
    y: int
    width: int
    height: int

    def overlap(self, other: Region) -> Region | None:
        """What the two have in common."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Region(x, y, right - x, bottom - y) if x < right and y < bottom else None

    def bounds(self, other: Region) -> Region:
        """The smallest region that holds both."""
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        bottom = max(self.y + self.height, other.y + other.height)
        return Region(x, y, right - x, bottom - y)

    def index_in(self, outer: Region) -> tuple[slice, slice, slice]:
        """Picks it from an array that holds `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(None), slice(y, y + self.height), slice(x, x + self.width)


Tile = tuple[Region, NDArray[Any]]


def repeats(region: Region, image: Shape) -> Iterator[Region]:
    """The region, moved back by the position of each repeat of the image that it touches."""
    for row in range(region.y // image.height, (region.y + region.height - 1) // image.height + 1):
        for column in range(region.x // image.width, (region.x + region.width - 1) // image.width + 1):
            yield Region(region.x - column * image.width, region.y - row * image.height, region.width, region.height)


def include(regions: list[Region], more: Region, image: Shape) -> None:
    """Adds the pixels that `more` stands for. Two regions become one unless that is more pixels than they are apart."""
    whole = Region(0, 0, image.width, image.height)
    pending = [inside for moved in repeats(more, image) if (inside := moved.overlap(whole))]
    while pending:
        new = pending.pop()
        for old in regions:
            both = old.bounds(new)
            if both.width * both.height <= old.width * old.height + new.width * new.height:
                regions.remove(old)
                pending.append(both)
                break
        else:
            regions.append(new)


def empty(region: Region, image: Shape) -> NDArray[Any]:
    """An array for that region of the image."""
    return np.empty((1, region.height, region.width, image.channels), DTYPES[image.type])


def assemble(tiles: list[Tile], region: Region, image: Shape) -> NDArray[Any]:
    """A view, if one tile holds all of the region. Pixels that no tile holds have any value."""
    for held, array in tiles:
        if held.overlap(region) == region:
            return array[region.index_in(held)]
    result = empty(region, image)
    for moved in repeats(region, image):
        for held, array in tiles:
            if common := held.overlap(moved):
                result[common.index_in(moved)] = array[common.index_in(held)]
    return result
