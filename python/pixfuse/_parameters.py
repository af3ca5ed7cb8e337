"""The values of a pipeline's parameters: numbers, and arrays as operands and masks."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._frameworks import Framework, describe, framework_of, samples_of, survey
from ._marked import alpha_of, with_alpha

Params = Mapping[str, Any]

_REAL_TYPES = frozenset({bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefdg")})


def is_number(value: object) -> bool:
    """Python's and NumPy's real numbers, others that convert to float, and any library's arrays without axes."""
    if type(value) in _REAL_TYPES:
        return True
    if getattr(value, "shape", ()) != () or not hasattr(value, "__float__") or isinstance(value, str | bytes):
        return False
    return "complex" not in str(getattr(value, "dtype", ""))


class Parameters:
    """Those of one pipeline."""

    def __init__(self, pipeline: _native._Pipeline) -> None:
        listed = _native.list_parameters(pipeline)
        self.names = tuple(name for name, _ in listed)
        self.numbers = tuple(name for name, is_image in listed if not is_image)
        self.images = tuple(name for name, is_image in listed if is_image)
        self._pack = struct.Struct(f"{len(self.numbers)}d").pack

    def pack_numbers(self, params: Params | None) -> bytes:
        """As the extension takes them. It checks all the names, and that no image is a number."""
        if type(params) is not dict or len(params) != len(self.names):
            params = self.check_names({} if params is None else params)
        numbers = []
        try:
            for name in self.numbers:
                value = params[name]
                numbers.append(value if type(value) is float or type(value) is int else _as_float(name, value))
            for name in self.images:
                if type(params[name]) in _REAL_TYPES:
                    raise TypeError(f"${name} takes an array, not {params[name]!r}")
            return self._pack(*numbers)
        except KeyError:
            self.check_names(params)
            raise
        except struct.error:
            raise _native.PipelineError("a parameter is too large to be a float") from None

    def check_names(self, params: Params) -> Params:
        """Raises a TypeError unless it has just the pipeline's."""
        if not isinstance(params, Mapping):
            raise TypeError(f"params must be a dict of names and values, not a {type(params).__name__}")
        if unknown := [name for name in params if name not in self.names]:
            known = ", ".join(self.names) or "none"
            raise TypeError(f"the pipeline has no parameter {unknown[0]!r}; it has {known}") from None
        if missing := [name for name in self.names if name not in params]:
            raise TypeError(f"params= has no value for ${', $'.join(missing)}")
        return params


def _as_float(name: str, value: Any) -> float:
    if type(value) not in _REAL_TYPES and not is_number(value):
        raise TypeError(f"${name} takes one real number, not {value!r:.80}")
    return float(value)


def numbers_for(name: str, value: Any, count: int) -> NDArray[np.float64]:
    """One number, or one for each of `count` items, as the extension takes them."""
    if is_number(value):
        return np.array([float(value)])
    numbers = framework_of(value).to_host(value) if hasattr(value, "__dlpack__") else np.asarray(value)
    if numbers.dtype.kind not in "biuf" or numbers.ndim != 1:
        raise TypeError(f"${name} takes one real number, or one for each item, not {value!r:.80}")
    if len(numbers) != count:
        raise ValueError(f"${name} has {len(numbers)} numbers for {count} items")
    return np.array(numbers, np.float64)


def layout_beside(layout: str | None, rank: int) -> str | None:
    """That of an array which goes with an image of that layout: the same, less n, less d too, or the default."""
    if layout is None:
        return None
    one = layout.removeprefix("n")
    return next((own for own in (layout, one, one.replace("d", "")) if len(own) == rank), None)


def _on_host(array: Any, layout: str | None, role: str) -> tuple[NDArray[Any], _native._Shape, str]:
    """The samples, the shape and the layout."""
    samples = framework_of(array).to_host(array)
    return samples, *describe((samples, layout_beside(layout, samples.ndim), None), samples, role)[:2]


def host_image(array: object, layout: str | None = None) -> NDArray[Any]:
    """One `hwc` image in host memory, with its alpha marked. `layout` is that of the image which it goes with."""
    array = samples_of(array, true=1)
    samples, shape, axes = _on_host(array, layout, "an operand or a mask")
    if "d" in axes:
        raise ValueError(
            "an array that is named in a pipeline is one image; give a volume in params=, for `load $name`"
        )
    if shape[0] != 1:
        raise ValueError(f"an operand or a mask is one image, which serves a whole batch, but this has {shape[0]}")
    in_order = samples.transpose([axes.index(axis) for axis in "nhwc" if axis in axes])
    return with_alpha(in_order.reshape(shape[1:4]), alpha_of(array, layout_beside(layout, samples.ndim)))


def export_operand(
    value: Any, beside: Framework, found: tuple[_native._Shape, str, int], options: Mapping[str, Any]
) -> _native._Array:
    """An operand of the image that is of the framework `beside`, and of which `describe` has `found` that.

    It is read where it lies, unless it has another type of float, is about to be overwritten as `out`, or is on a GPU
    where the image's stream does not order its writing.
    """
    framework, layout, out = framework_of(value), options.get("layout"), options.get("out")
    array = framework.samples(value, 1)
    try:
        memory = framework.export(array)
        rank = len(survey(memory, array, "an operand")[0])
    except TypeError:
        memory = _on_host(array, layout, "an operand")[0]
        rank = memory.ndim
    layout = layout_beside(layout, rank)
    shape, _, gpu = describe((memory, layout, None), array, "an operand")
    if (gpu >= 0 and (gpu != found[2] or framework is not beside)) or (out is not None and _overlaps(memory, out)):
        memory = np.array(framework.to_host(array))
    # The option `alpha` holds for operands with as many channels as the image.
    return memory, layout, found[0][5] if "alpha" in options and shape[3] == found[0][3] else alpha_of(array, layout)


def _overlaps(memory: object, out: object) -> bool:
    low, high = _native.extent(memory)
    out_low, out_high = _native.extent(framework_of(out).export_out(out))
    return low < out_high and out_low < high
