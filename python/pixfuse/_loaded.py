"""The files of several pages that a pipeline loads, as operands of a Stack. They go with it as in the command."""

from __future__ import annotations

import math
from typing import Any

from ._files import info, read_stack
from ._marked import Stack
from ._references import Files


def stacks_among(files: Files) -> dict[str, Any]:
    """By the words that name them."""
    contents = {word: each[""] for word, each in files.items() if not word.startswith("@")}
    return {word: read_stack(content) for word, content in contents.items() if info(content)["pages"] > 1}


def _page_axes(stack: Any) -> dict[str, int]:
    return {axis: length for axis, length in zip(stack.axes, stack.shape, strict=True) if axis not in "YXS"}


def beside(loaded: Any, stack: Any) -> Any:
    """The loaded pages along the axes of the stack that they go with, or None if those are not known."""
    own, others = _page_axes(loaded), _page_axes(stack)
    pages = math.prod(own.values())
    is_whole = pages == math.prod(others.values())
    # ImageJ calls any plain stack Z, so one page for each channel goes before that name.
    if not is_whole and others.get("C") == pages:
        others = {"C": pages}
    elif own.items() <= others.items():
        return loaded
    elif not is_whole:
        return None
    lengths = *others.values(), *loaded.shape[len(own) :]
    return Stack(loaded.reshape(lengths), "".join(others) + loaded.axes[len(own) :])
