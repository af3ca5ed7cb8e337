"""An image's shape, and the layouts in which an array holds it."""

import operator
from typing import Literal, NamedTuple, get_args

import numpy as np

Layout = Literal["hw", "hwc", "nhwc", "chw", "nhw", "nchw"]

TYPE_NAMES = ("uint8", "uint16", "float32", "float16", "int16", "int32", "uint32", "float64")
DTYPES = tuple(np.dtype(name) for name in TYPE_NAMES)
# A last axis up to this long is always taken for channels.
MOST_PLAIN_CHANNELS = 4
_LENGTHS = {layout: operator.itemgetter(*map("nhwc".index, layout)) for layout in get_args(Layout)}


class Shape(NamedTuple):
    """As the extension takes and gives it."""

    batch: int
    height: int
    width: int
    channels: int
    type: int
    alpha: int | None

    def lengths(self, layout: str) -> tuple[int, ...]:
        """Those of an array in that layout."""
        lengths: tuple[int, ...] = _LENGTHS[layout](self)
        return lengths

    def bytes(self) -> int:
        """Without gaps."""
        return self.batch * self.height * self.width * self.channels * DTYPES[self.type].itemsize


def check_default_layout(shape: Shape, layout: str) -> None:
    """Refuses to take the last axis for channels if it could as well be an image's side."""
    if shape.channels > MOST_PLAIN_CHANNELS and shape.channels >= min(shape.height, shape.width):
        others = '"chw" or "nhw"' if layout == "hwc" else '"nchw"'
        raise ValueError(f'its last axis may be the width; give layout={others}, or layout="{layout}" for channels')


def result_layout(layout: str, source: Shape, result: Shape, wanted: str | None) -> str:
    """`wanted` if it can hold the result, and by default the layout nearest to the source's."""
    if wanted is None:
        if "c" not in layout and result.channels > 1:
            return layout + "c"
        # Only here is an array without the axis of channels still read right by its rank.
        return "hw" if layout == "hwc" and result.channels == 1 and source.channels > 1 else layout
    if wanted not in get_args(Layout):
        raise ValueError(f"out_layout must be one of {', '.join(get_args(Layout))}, not {wanted!r}")
    for axis, count, things in (("n", result.batch, "images"), ("c", result.channels, "channels")):
        if count > 1 and axis not in wanted:
            raise ValueError(f"the result has {count} {things}, so out_layout needs the axis {axis}, unlike '{wanted}'")
    return wanted
