"""Arrays as operands and masks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._frameworks import describe, framework_of, samples_of
from ._marked import alpha_of, with_alpha
from ._shapes import DTYPES, Shape, result_layout

if TYPE_CHECKING:
    from ._pipeline import Options

_MOST_CHANNELS = 64

Images = Mapping[str, NDArray[Any]]


def host_image(array: object, layout: str | None = None) -> NDArray[Any]:
    """An `hwc` array in host memory, with the mark that it had. `layout` is that of the image which it goes with."""
    array = samples_of(array, true=1)
    samples = framework_of(array).to_host(array)
    if samples.dtype.kind == "f" and samples.dtype not in DTYPES:
        samples = samples.astype(np.float32)
    if layout is not None and len(layout) != samples.ndim:
        layout = layout.removeprefix("n") if len(layout) == samples.ndim + 1 and "n" in layout else None
    alpha = alpha_of(array, layout)
    shape, layout, _ = describe((samples, layout, alpha), samples, "an operand or a mask")
    if shape[0] != 1:
        raise ValueError(f"an operand or a mask is one image, which serves a whole batch, but this has {shape[0]}")
    in_order = samples.transpose([layout.index(axis) for axis in "nhwc" if axis in layout])
    return with_alpha(in_order.reshape(shape[1:4]), alpha)


def parse(text: str, images: Images) -> _native._Pipeline:
    """The images, which are copied, come from `host_image`."""
    named = tuple((name, (image, None, alpha_of(image, None))) for name, image in images.items())
    return _native.parse(text.encode(errors="surrogateescape"), named)


class Joined(NamedTuple):
    """Two arrays as the channels of one, the operands that pick each out again, and the options for running on it."""

    array: Any
    first: str
    second: str
    options: Options


def _picking(start: int, end: int) -> str:
    return f"(channel {' '.join(map(str, range(start, end)))})"


def join(image: Any, other: Any, options: Options) -> Joined | None:
    """The library loads only one image, and from the host. This serves instead for batches and on a GPU.

    None if loading will do, or if the arrays differ in more than their channels.
    """
    framework, given = framework_of(image), options.get("layout")
    if framework is not framework_of(other) or not (framework.can_join(image) and framework.can_join(other)):
        return None
    if image.dtype != other.dtype:
        return None
    alpha = options["alpha"] if "alpha" in options else alpha_of(image, given)
    if alpha is not None or alpha_of(other, given) is not None:
        return None
    fields, layout, gpu = describe((framework.export(image), given, None), image, "the image")
    other_layout = layout if other.ndim == image.ndim else layout.replace("c", "")
    # Three axes beside a batch's four are one image, even where the batch is as long as its first axis.
    if other.ndim != len(other_layout) or (image.ndim, other.ndim) == (4, 3):
        return None
    other_fields, _, other_gpu = _native.describe((framework.export(other), other_layout, None))
    first, second = Shape(*fields), Shape(*other_fields)
    channels = first.channels + second.channels
    if first[:3] != second[:3] or gpu != other_gpu or (gpu < 0 and first.batch == 1) or channels > _MOST_CHANNELS:
        return None

    wide: Any = layout if "c" in layout else layout + "c"
    parts = [
        array[tuple(slice(None) if axis in own else None for axis in wide)]
        for array, own in ((image, layout), (other, other_layout))
    ]
    array = framework.concatenate(parts, wide.index("c"))
    result = first._replace(channels=max(first.channels, second.channels))
    out_layout: Any = result_layout(layout, first, result, options.get("out_layout"))
    options = {**options, "layout": wide, "out_layout": out_layout}
    return Joined(array, _picking(0, first.channels), _picking(first.channels, channels), options)
