"""Pipelines, and calling them on arrays."""

from __future__ import annotations

import os
import threading
from collections.abc import Hashable, Mapping
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from . import _native, _operands, _syntax
from ._alpha import alpha_of
from ._devices import device_name
from ._frameworks import THREADS_OWN_STREAM, Framework, framework_of
from ._plans import Plan, Shelf
from ._shapes import TYPE_NAMES, Layout, Shape

Array = TypeVar("Array")
Values = dict[str, Any]


class Options(TypedDict, total=False):
    """What every call on an array takes by name.

    layout: the array's axes. By default hw, hwc or nhwc, by their number.
    out_layout: the result's. By default the nearest to `layout`.
    alpha: the channel that is alpha, or None. By default the one that `read` marked, if any.
    device: cpu, cuda, cuda:N, opencl or opencl:N. By default where the array is, or on the host PIXFUSE_DEVICE.
    out: an array to fill and return, of the result's shape and type, which does not overlap the input.
    """

    layout: Layout | None
    out_layout: Layout | None
    alpha: int | None
    device: str | None
    out: Any


_OPTION_NAMES = frozenset(Options.__annotations__)


class Pipeline:
    """Stages that are fused and run together. A pipeline never changes, pickles, and may be shared by threads.

    `text` is as on the command line, such as "gray | median 3 | sauvola 31", or "@FILE". Each array that is given by
    name is copied, and stands for the file of that name: `Pipeline("div (load flat) scale=200", flat=array)`.
    """

    def __init__(self, text: str, /, **images: object) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a pipeline is made from a string, not from a {type(text).__name__}")
        self._images = {name: _operands.host_image(image).copy() for name, image in images.items()}
        self._plans = Shelf()
        folder = ""
        if text.startswith("@"):
            folder = os.path.dirname(text[1:])
            self._handle, loaded = _native.load(os.fsencode(text[1:]))
            text = loaded.decode(errors="surrogateescape")
            if images:
                raise ValueError("a pipeline from a file takes no arrays; pass its text")
        else:
            self._handle = _operands.parse(text, self._images)
        self._text = self._anchor(text, folder)

    def _anchor(self, text: str, folder: str) -> str:
        """With whole paths, so that the text means the same in another process."""
        unused = set(self._images)

        def whole_path(word: str) -> str:
            unused.discard(word)
            if word in self._images:
                return word
            path = os.path.join(folder, _syntax.unquote(word))
            return "@" * word.startswith("@") + _syntax.quote(path if path[0] == "/" else f"{os.getcwd()}/{path}")

        text = _syntax.replace_files(text, whole_path)
        if unused:
            raise TypeError(f"the array {min(unused)} is not used; name it after load or fftmask")
        return text

    @property
    def text(self) -> str:
        """The text, in which files have their whole paths."""
        return self._text

    def __repr__(self) -> str:
        arrays = "".join(f", {name}=<{image.dtype} {image.shape}>" for name, image in self._images.items())
        return f"Pipeline({self._text!r}{arrays})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._text, self._images)

    def __call__(self, image: Array, **options: Unpack[Options]) -> Array:
        """Runs on an array, and gives one of the same kind. On a GPU the work is enqueued on the current stream."""
        result: Array = self._run(image, options, None)
        return result

    def with_values(self, image: Array, **options: Unpack[Options]) -> tuple[Array, Values]:
        """Runs, waits, and also gives what the stages report, such as {"otsu": 127.0}.

        A value is a list over the channels if the stage's result has several, and a list over the images of a batch.
        """
        values: Values = {}
        return self._run(image, options, values), values

    def _run(self, image: Any, options: Options, values: Values | None) -> Any:
        if not _OPTION_NAMES.issuperset(options):
            raise TypeError(f"unexpected keyword argument '{min(options.keys() - _OPTION_NAMES)}'")
        framework, layout, out = framework_of(image), options.get("layout"), options.get("out")
        source = framework.export(image), layout, options["alpha"] if "alpha" in options else alpha_of(image, layout)
        found = describe(source, image, "the image")
        gpu = found[2]
        stream, owner = framework.stream(gpu) if gpu >= 0 else (0, None)
        thread = threading.get_ident() if stream == THREADS_OWN_STREAM else 0
        key = found, options.get("out_layout"), options.get("device"), stream, thread
        plan = self._plans.get(key) or self._add_plan(key, found, options, owner)

        if out is None:
            result = framework.empty(image, plan.lengths, plan.result.type, gpu)
            memory = result if type(result) is np.ndarray else framework.export(result)
        else:
            memory = _export_out(out, plan, framework, gpu)
        try:
            workspace = plan.idle_workspaces.pop()
        except IndexError:
            workspace = _native.create_workspace(plan.handle)
        try:
            _native.run(workspace, source, (memory, plan.layout, plan.result.alpha), stream)
            if gpu >= 0 and (framework.needs_waiting or values is not None):
                _native.synchronize(plan.device, stream)
            if values is not None:
                values.update(arrange_values(_native.get_values(workspace), "n" in found[1]))
        finally:
            plan.idle_workspaces.append(workspace)
        return framework.finish(image, result, plan.mark) if out is None else out

    def _add_plan(self, key: Hashable, found: tuple[_native._Shape, str, int], options: Options, owner: object) -> Plan:
        shape, layout, gpu = Shape(*found[0]), found[1], found[2]
        device = device_name(options.get("device"), gpu)
        plan = Plan(self._handle, shape, layout, options.get("out_layout"), device)
        plan.stream_owner = owner
        copies = shape.bytes() + plan.result.bytes() if gpu < 0 and device != "cpu" else 0
        self._plans.keep(key, plan, plan.scratch_bytes + copies + sum(image.nbytes for image in self._images.values()))
        return plan


def _restore(text: str, images: Mapping[str, object]) -> Pipeline:
    return Pipeline(text, **images)


def describe(triple: _native._Array, array: object, role: str) -> tuple[_native._Shape, str, int]:
    """The shape, the layout, and the CUDA device or -1."""
    try:
        return _native.describe(triple)
    except (TypeError, ValueError) as error:
        about = (
            f", of {array.dtype} {tuple(array.shape)}" if hasattr(array, "dtype") and hasattr(array, "shape") else ""
        )
        raise type(error)(f"{role}{about}: {error}") from None


def _export_out(out: Any, plan: Plan, framework: Framework, gpu: int) -> object:
    own = framework_of(out)
    memory = own.export_out(out)
    shape, layout, out_gpu = describe((memory, None, None), out, "out")
    lengths = Shape(*shape).lengths(layout)
    if lengths != plan.lengths or shape[4] != plan.result.type:
        wanted = f"{TYPE_NAMES[plan.result.type]} {plan.lengths}"
        raise ValueError(f"out is of {TYPE_NAMES[shape[4]]} {lengths}, but the result is of {wanted}")
    if out_gpu != gpu or (gpu >= 0 and own is not framework):
        raise ValueError("out must be on the image's device, and on a GPU be of the image's library too")
    return memory


def arrange_values(reported: _native._Values, batched: bool) -> Values:
    """With an axis for a batch, and one for several channels."""
    return {
        name: np.reshape(numbers, (-1,) * batched + (channels,) * (channels > 1)).tolist()
        for name, channels, numbers in reported
    }
