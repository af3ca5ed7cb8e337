"""A Stack as a batch of planes, and the way back."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _syntax
from ._marked import mark, marks_of
from ._marks import Description

_KEEP_SPACING = {"crop", "pad", "flip"}
_SCALE_WHOLE_IMAGE = {"resize", "fit", "flip"}


def order_of(axes: str) -> list[int]:
    """Of the axes, with those of a plane last."""
    if "Y" not in axes or "X" not in axes:
        raise ValueError(f"a stack of the axes {axes} has no planes of Y and X; give layout=")
    return sorted(range(len(axes)), key=lambda at: "YXS".find(axes[at]))


def planes_of(stack: Any) -> Any:
    """An `nhwc` array, with the stack's other marks."""
    ordered = stack.transpose(order_of(stack.axes))
    ordered = mark(ordered, marks_of(ordered)._replace(description=None))
    ordered = ordered if "S" in stack.axes else ordered[..., None]
    return ordered.reshape(-1, *ordered.shape[-3:])


def _spacing_after(stack: Any, planes: NDArray[Any], text: str) -> dict[str, float]:
    """The size of a pixel is dropped unless the stages are of a kind whose effect on it is plain."""
    moving = {stage.name for stage in _syntax.nested(_syntax.parse(text)) if _syntax.moves_pixels(stage)}
    spacing: dict[str, float] = stack.spacing
    for axis, length in zip("YX", planes.shape[1:3], strict=True):
        if axis in spacing and not moving <= _KEEP_SPACING:
            step = spacing.pop(axis) * stack.shape[stack.axes.index(axis)] / length
            spacing |= {axis: step} if moving <= _SCALE_WHOLE_IMAGE else {}
    return spacing


def restacked(stack: Any, planes: NDArray[Any], text: str) -> Any:
    """`planes` is what the pipeline `text` made of `planes_of(stack)`."""
    order = order_of(stack.axes)
    array = planes.reshape(*(stack.shape[at] for at in order if stack.axes[at] not in "YXS"), *planes.shape[1:])
    axes = stack.axes if "S" in stack.axes else stack.axes + "S"
    array = array.transpose(np.argsort([*order, len(order)][: len(axes)]))
    spacing = _spacing_after(stack, planes, text)
    units = {axis: unit for axis, unit in stack.units.items() if axis in spacing}
    array = mark(array, marks_of(array)._replace(description=Description(axes, spacing, units, stack.channel_names)))
    return array.squeeze(axes.index("S")) if planes.shape[3] == 1 else array
