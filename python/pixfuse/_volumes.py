"""A Stack with an axis Z as a volume for each channel and time, and the way back. Each is a view, never a copy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._marked import MarkedArray, mark, marks_of, plain
from ._marks import Alpha, Transform
from ._planes import check_operand, described_after, order_of

# Is given a `dhwc` volume, its operands, and the array to fill. Without one it only gives room for the result.
Run = Callable[[Any, dict[str, Any], Any], Any]


def has_slices(array: object) -> bool:
    """Whether it is a Stack with an axis Z."""
    description = marks_of(array).description
    return description is not None and "Z" in description.axes


def _in_order(array: Any, axes: str, order: str) -> Any:
    """A view with the axes of `order`, and without their description. Those that it lacks have a length of 1."""
    array = mark(array, marks_of(array)._replace(description=None))
    array = array.transpose([axes.index(axis) for axis in order if axis in axes])
    return array[tuple(slice(None) if axis in axes else None for axis in order)]


def _operand_for_each(name: str, operand: Any, stack: Any, others: str) -> Callable[[tuple[int, ...]], Any]:
    """One with some of the stack's axes serves all positions on the rest. A plain array of its shape has them all."""
    description = marks_of(operand).description
    is_alike = isinstance(operand, np.ndarray) and operand.shape == stack.shape
    axes = description.axes if description else stack.axes if is_alike else None
    if axes is None:
        return lambda _: operand
    check_operand(name, axes, operand.shape, stack)
    volumes = _in_order(operand, axes, others + "ZYXS")
    return lambda index: volumes[tuple(at % length for at, length in zip(index, volumes.shape, strict=False))]


def _check_out(out: Any, stack: Any, lengths: tuple[int, ...], dtype: Any) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, as a Stack is, not a {type(out).__name__}")
    if out.shape != lengths or out.dtype != dtype:
        raise ValueError(f"out is of {out.dtype} {out.shape}, but the result is of {dtype} {lengths}")
    if np.may_share_memory(out, stack):
        raise ValueError("out overlaps the image")


def map_volumes(run: Run, stack: Any, operands: Mapping[str, Any], out: Any) -> Any:
    """Gives a Stack of the results, with the input's order of axes, or else fills `out`."""
    order_of(stack.axes)
    others = "".join(axis for axis in stack.axes if axis not in "ZYXS")
    volumes = _in_order(stack, stack.axes, others + "ZYXS")
    volumes = mark(volumes, marks_of(volumes)._replace(transform=Transform()))
    if not all(counts := volumes.shape[: len(others)]):
        raise ValueError(f"the stack is empty: its shape is {stack.shape}")
    pickers = {}
    for name, operand in operands.items():
        is_overwritten = (
            isinstance(operand, np.ndarray) and isinstance(out, np.ndarray) and np.may_share_memory(operand, out)
        )
        pickers[name] = _operand_for_each(name, operand.copy() if is_overwritten else operand, stack, others)

    def run_at(index: tuple[int, ...], target: Any) -> Any:
        return run(volumes[index], {name: pick(index) for name, pick in pickers.items()}, target)

    room = run_at((0,) * len(others), None)
    order = others + "ZYXS"[-room.ndim :]
    lengths = dict(zip(order, counts + room.shape, strict=True))
    axes = "".join(
        axis for axis in dict.fromkeys(stack.axes + "S") if axis in order and (axis, lengths[axis]) != ("S", 1)
    )
    shape = tuple(map(lengths.__getitem__, axes))
    if out is not None:
        _check_out(out, stack, shape, room.dtype)
    result = np.empty(shape, room.dtype) if out is None else plain(out)
    targets = _in_order(result, axes, order)
    for index in np.ndindex(counts):
        run_at(index, targets[index])

    marks, earlier = marks_of(room), marks_of(stack).transform
    step = marks.transform or Transform()
    marks = marks._replace(
        alpha=Alpha(axes.index("S") - len(axes), marks.alpha.channel) if marks.alpha and "S" in axes else None,
        description=described_after(stack, axes, step, volumes.shape[-4] / lengths.get("Z", 1)),
        transform=earlier and earlier.after(step),
    )
    if isinstance(out, MarkedArray):
        out._marks = marks
    return mark(result, marks) if out is None else out
