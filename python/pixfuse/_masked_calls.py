"""Calling a pipeline where the image or an operand is a masked array."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._colour import in_srgb
from ._files import info
from ._frameworks import MASKED, NUMPY, framework_of, samples_of
from ._marked import alpha_of, mark, marks_of
from ._masked import (
    in_layout,
    is_masked,
    is_packed,
    layout_of,
    masked_like,
    pack,
    pack_image,
    pack_stack,
    packed_alpha,
    samples_in,
    unpack,
)
from ._parameters import layout_beside
from ._writing import encode

# Given the image, the options and the parameters.
Run = Callable[[Any, Any, Any], Any]


def _pack_operand(operand: Any, beside: str | None, wanted: str | None, for_each: bool) -> Any:
    """`beside` is the image's layout, and `wanted` the same once it has been packed."""
    if not isinstance(operand, np.ndarray):
        operand = samples_of(operand, 1)
        operand = operand if isinstance(operand, np.ndarray) else framework_of(operand).to_host(operand)
    if wanted is None and marks_of(samples_in(operand)).description:
        return pack_stack(operand, true=1, for_each=for_each) if for_each or is_masked(operand) else operand
    layout = layout_of(operand, layout_beside(beside, operand.ndim), "an operand")
    wanted = wanted if wanted and set(layout) <= set(wanted + "c") else layout
    if not is_masked(operand):
        return in_layout(operand, layout, wanted) if "c" in wanted else operand
    wanted = wanted if "c" in wanted else wanted + "c"
    return pack(in_layout(operand, layout, wanted), wanted.index("c") - len(wanted), true=1)


def unpack_result(result: Any, keeps_axis: bool = True) -> Any:
    """A masked array if the pipeline's result has missing samples. Without `keeps_axis`, one channel has no axis."""
    marks = marks_of(result)
    if marks.description:
        axes = marks.description.axes
        if not is_packed(result):
            return result
        return unpack(result, axes.index("S") - len(axes), keeps_axis=False) if "S" in axes else unpack(result)
    own, wanted = marks.result_axes or ("", "")
    axis = own.find("c") - len(own)
    drops_axis = "c" in own and ("c" not in wanted or not keeps_axis)
    if is_packed(result):
        return unpack(result, axis, keeps_axis=not drops_axis) if "c" in own else unpack(result)
    result = mark(result, marks._replace(result_axes=None)) if own else result
    return result.squeeze(axis) if drops_axis and result.shape[axis] == 1 else result


def _fill(out: Any, result: Any) -> Any:
    if is_masked(result) and not is_masked(out):
        raise ValueError("the result has missing samples, so out must be a masked array; or end with the stage unmask")
    if framework_of(out) not in (NUMPY, MASKED) or out.shape != result.shape or out.dtype != result.dtype:
        raise ValueError(f"out must be a NumPy array of {result.dtype} {result.shape}, as the result is")
    np.asarray(out)[...] = np.asarray(result)
    if is_masked(out):
        out.mask = np.ma.getmaskarray(result)
    if hasattr(out, "_marks"):
        out._marks = marks_of(samples_in(result))
    return out


def has_missing(contents: Mapping[str, bytes]) -> bool:
    """Of a file that a pipeline names, with its sidecars."""
    try:
        found = info(contents[""])
    except OSError:
        return False
    return (
        found["nodata"] is not None or found["mask"] or ".msk" in contents or b"NoData" in contents.get(".aux.xml", b"")
    )


def as_file(image: Any, layout: str | None) -> bytes:
    """A TIFF of an array that goes with images of that layout."""
    image = image.astype(np.uint8) if image.dtype == bool else image
    return encode(image, "tif", layout=layout_beside(layout, image.ndim), compression="none")  # type: ignore[arg-type]


def call(
    run: Run, image: Any, options: Mapping[str, Any], params: Any, operands: tuple[str, ...], wants_srgb: bool
) -> Any:
    """`operands` names the parameters that are images."""
    given = dict(options)
    out, layout = given.pop("out", None), given.get("layout")
    if not isinstance(image, np.ndarray):
        image = samples_of(image)
    is_stack = layout is None and given.get("out_layout") is None and marks_of(samples_in(image)).description
    # Stacks that go together must have the same shape.
    for_each = bool(is_stack) and any(marks_of(samples_in(params[name])).description for name in operands)
    own = wanted = None if is_stack else layout_of(image, layout, "the image")
    if is_masked(image) or for_each:
        if wants_srgb and is_masked(image) and marks_of(samples_in(image)).profile:
            alpha = given["alpha"] if "alpha" in given else alpha_of(samples_in(image), own)
            image = masked_like(in_srgb(samples_in(image), own, alpha), image)
        image, wanted = pack_image(image, own, for_each=for_each)
        if "alpha" in given:
            given["alpha"] = packed_alpha(image, given["alpha"])
        given["layout"] = wanted
    if operands:
        params = {
            **params,
            **{name: _pack_operand(params[name], own and layout, wanted, for_each) for name in operands},
        }
    result = unpack_result(run(image, given, params), wanted == own or given.get("out_layout") is not None)
    return result if out is None else _fill(out, result)
