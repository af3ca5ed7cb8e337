"""A Stack as a batch of planes, and the way back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._marked import mark, marks_of
from ._marks import Description, Transform
from ._masked import in_layout


def order_of(axes: str) -> list[int]:
    """Of the axes, with those of a plane last."""
    if "Y" not in axes or "X" not in axes:
        raise ValueError(f"a stack of the axes {axes} has no planes of Y and X; give layout=")
    return sorted(range(len(axes)), key=lambda at: "YXS".find(axes[at]))


def check_operand(name: str, axes: str, shape: tuple[int, ...], stack: Any) -> None:
    """On each axis of pages it has the stack's length, or 1."""
    order_of(axes)
    lengths = dict(zip(stack.axes, stack.shape, strict=True))
    for axis, length in zip(axes, shape, strict=True):
        if axis not in "YXS" and (axis not in lengths or length not in (1, lengths[axis])):
            raise ValueError(f"${name} has {length} positions on the axis {axis}, and the stack {lengths.get(axis, 0)}")


def planes_beside(name: str, operand: Any, stack: Any) -> Any:
    """An `nhwc` array with the operand's plane for each of the stack's."""
    check_operand(name, operand.axes, operand.shape, stack)
    others = [axis for axis in stack.axes if axis not in "YXS"]
    planes = in_layout(
        mark(operand, marks_of(operand)._replace(description=None)), operand.axes, "".join(others) + "YXS"
    )
    counts = [stack.shape[stack.axes.index(axis)] for axis in others]
    return np.broadcast_to(planes, (*counts, *planes.shape[-3:])).reshape(-1, *planes.shape[-3:])


def planes_of(stack: Any) -> Any:
    """An `nhwc` array, with the stack's other marks."""
    ordered = stack.transpose(order_of(stack.axes))
    ordered = mark(ordered, marks_of(ordered)._replace(description=None))
    ordered = ordered if "S" in stack.axes else ordered[..., None]
    return ordered.reshape(-1, *ordered.shape[-3:])


def described_after(stack: Any, axes: str, step: Transform, z_scale: float = 1) -> Description:
    """A pixel's size is scaled as the picture was, and is dropped unless its sides are still at right angles."""
    sources = {axis: (axis, z_scale if axis == "Z" else 1.0) for axis in axes if axis not in "YX"}
    if step.xy == step.yx == 0:
        sources |= {"Y": ("Y", abs(step.yy)), "X": ("X", abs(step.xx))}
    elif step.xx == step.yy == 0:
        sources |= {"Y": ("X", abs(step.xy)), "X": ("Y", abs(step.yx))}
    elif stack.spacing.keys() >= {"X", "Y"} and stack.units.get("X") == stack.units.get("Y"):
        aspect = stack.spacing["Y"] / stack.spacing["X"]
        across, down = np.hypot(step.xx, step.yx * aspect), np.hypot(step.xy, step.yy * aspect)
        if abs(step.xx * step.xy + step.yx * step.yy * aspect**2) <= 1e-3 * across * down:
            sources |= {"Y": ("X", float(down)), "X": ("X", float(across))}
    spacing = {axis: stack.spacing[old] * scale for axis, (old, scale) in sources.items() if old in stack.spacing}
    units = {axis: stack.units[sources[axis][0]] for axis in spacing if sources[axis][0] in stack.units}
    return Description(axes, spacing, units, stack.channel_names)


def map_planes(run: Callable[[Any], Any], stack: Any) -> Any:
    """Gives `run` the planes as an `nhwc` array, and makes a stack of its result."""
    planes = planes_of(stack)
    planes = run(mark(planes, marks_of(planes)._replace(transform=Transform())))
    order = order_of(stack.axes)
    array = planes.reshape(*(stack.shape[at] for at in order if stack.axes[at] not in "YXS"), *planes.shape[1:])
    axes = stack.axes if "S" in stack.axes else stack.axes + "S"
    array = array.transpose(np.argsort([*order, len(order)][: len(axes)]))
    step, earlier = planes._marks.transform, marks_of(stack).transform
    description = described_after(stack, axes, step)
    array = mark(array, marks_of(array)._replace(description=description, transform=earlier and earlier.after(step)))
    return array.squeeze(axes.index("S")) if planes.shape[3] == 1 else array
