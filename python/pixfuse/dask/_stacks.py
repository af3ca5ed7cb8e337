"""A Dask array of a Stack as an `ndhwc` batch, with one n for each channel and time, and the way back."""

from __future__ import annotations

from typing import Any

import dask.array as da
import numpy as np

from .._marked import marks_of
from .._masked import in_layout, samples_in
from .._planes import check_operand, order_of


def original_of(array: Any) -> Any:
    """The marked array that `from_array` was given, which it keeps whole in the graph; or None."""
    key = f"original-{array.name}" if isinstance(array, da.Array) else None
    return samples_in(array.dask.get(key)) if key and key in array.dask.layers else None


class Batching:
    """For one Stack. Without Z its volumes have one slice, and the layout has no d."""

    def __init__(self, stack: Any) -> None:
        order_of(stack.axes)
        self._stack = stack
        self._others = "".join(axis for axis in stack.axes if axis not in "ZYXS")
        self._counts = tuple(stack.shape[stack.axes.index(axis)] for axis in self._others)
        self._inner = "ZYXS" if "Z" in stack.axes else "YXS"
        self.layout = "ndhwc" if "Z" in stack.axes else "nhwc"

    def first(self) -> Any:
        """The stack's first n, for its marks."""
        ordered = in_layout(self._stack, self._stack.axes, self._others + self._inner)
        return ordered[(0,) * len(self._others)][None]

    def batch(self, array: Any, axes: str) -> Any:
        """The array serves all positions on the axes that it lacks."""
        array = in_layout(array, axes, self._others + self._inner)
        if max(array.shape[: len(self._others)], default=1) == 1:
            return array[(0,) * len(self._others)][None]
        array = array.rechunk(dict.fromkeys(range(len(self._others)), 1))
        return da.stack([array[tuple(np.mod(index, array.shape[: len(index)]))] for index in np.ndindex(self._counts)])

    def operand(self, name: str, array: Any) -> Any:
        """As for a call: a Stack with some of the axes, a plain array with all, or one plane."""
        description = marks_of(samples_in(array) if isinstance(array, np.ndarray) else original_of(array)).description
        axes = description.axes if description else self._stack.axes if array.shape == self._stack.shape else None
        if axes is None:
            return array
        check_operand(name, axes, array.shape, self._stack)
        return self.batch(da.from_array(array) if isinstance(array, np.ndarray) else array, axes)

    def restore(self, batch: Any) -> Any:
        """The result in the stack's order of axes. It has S if it has several channels, and no Z after `project`."""
        order = self._others + "ZYXS"[1 - batch.ndim :]
        batch = batch.rechunk({0: 1}).reshape(*self._counts, *batch.shape[1:], merge_chunks=False)
        if batch.shape[-1] == 1:
            batch, order = batch[..., 0], order[:-1]
        return batch.transpose([order.index(axis) for axis in dict.fromkeys(self._stack.axes + "S") if axis in order])
