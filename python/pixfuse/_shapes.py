"""An image's shape, and the layouts in which an array holds it."""

import operator
from typing import Literal, NamedTuple, get_args

import numpy as np

FlatLayout = Literal["hw", "hwc", "nhwc", "chw", "nhw", "nchw"]
Layout = Literal[FlatLayout, "dhw", "dhwc", "cdhw", "ndhw", "ndhwc", "ncdhw"]

TYPE_NAMES = ("uint8", "uint16", "float32", "float16", "int16", "int32", "uint32", "float64")
DTYPES = tuple(np.dtype(name) for name in TYPE_NAMES)
# A last axis up to this long is always taken for channels.
MOST_PLAIN_CHANNELS = 4
_LENGTHS = {layout: operator.itemgetter(*map("nhwc".index, layout.replace("d", "n"))) for layout in get_args(Layout)}


class Shape(NamedTuple):
    """As the extension takes and gives it. With d in the layout it is one volume's, whose batch is its slices."""

    batch: int
    height: int
    width: int
    channels: int
    type: int
    alpha: int | None

    def lengths(self, layout: str) -> tuple[int, ...]:
        """Those of an array in that layout. The n of one with d is not known here, and is left to be replaced."""
        lengths: tuple[int, ...] = _LENGTHS[layout](self)
        return lengths

    def bytes(self) -> int:
        """Without gaps."""
        return self.batch * self.height * self.width * self.channels * DTYPES[self.type].itemsize


def check_default_layout(shape: Shape, layout: str) -> None:
    """Refuses to take the last axis for channels if it could as well be an image's side."""
    if shape.channels > MOST_PLAIN_CHANNELS and shape.channels >= min(shape.height, shape.width):
        others = '"chw", "nhw" or "dhw"' if layout == "hwc" else '"nchw", "cdhw" or "ndhw"'
        raise ValueError(f'its last axis may be the width; give layout={others}, or layout="{layout}" for channels')


def result_layout(layout: str, source: Shape, result: Shape, wanted: str | None, is_volume: bool = False) -> str:
    """`wanted` if it can hold the result, and by default the layout nearest to the source's."""
    if wanted is None:
        if "d" in layout:
            layout = layout if is_volume else layout.replace("d", "")
            return layout + "c" * ("c" not in layout and result.channels > 1)
        if "c" not in layout and result.channels > 1:
            return layout + "c"
        # Only here is an array without the axis of channels still read right by its rank.
        return "hw" if layout == "hwc" and result.channels == 1 and source.channels > 1 else layout
    if wanted not in get_args(Layout):
        raise ValueError(f"out_layout must be one of {', '.join(get_args(Layout))}, not {wanted!r}")
    if ("d" in wanted) != is_volume:
        about = "a volume, so out_layout needs" if is_volume else "flat, so out_layout cannot have"
        raise ValueError(f"the result is {about} the axis d, unlike '{wanted}'")
    for axis, count, things in (("n", 1 if is_volume else result.batch, "images"), ("c", result.channels, "channels")):
        if count > 1 and axis not in wanted:
            raise ValueError(f"the result has {count} {things}, so out_layout needs the axis {axis}, unlike '{wanted}'")
    return wanted


def with_volumes(lengths: tuple[int, ...], layout: str, volumes: int) -> tuple[int, ...]:
    """Those of the results of so many volumes, from those of one."""
    if volumes != 1 and "n" not in layout:
        raise ValueError(f"the image has {volumes} volumes, so out_layout needs the axis n, unlike '{layout}'")
    return (volumes, *lengths[1:]) if "n" in layout else lengths
