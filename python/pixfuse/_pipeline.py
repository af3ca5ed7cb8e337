"""Pipelines, and calling them on arrays."""

from __future__ import annotations

import functools
import os
import pickle
import threading
from collections.abc import Hashable
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from . import _named_files, _native, _operands, _planes, _syntax
from ._devices import device_name
from ._frameworks import THREADS_OWN_STREAM, Framework, describe, framework_of
from ._marked import MarkedArray, alpha_of, marks_of
from ._marks import NO_MARKS, Meaning
from ._named_files import Files
from ._operands import Images
from ._plans import Plan, Shelf
from ._shapes import TYPE_NAMES, Layout, Shape

Array = TypeVar("Array")
Values = dict[str, Any]


class Options(TypedDict, total=False):
    """What every call on an array takes by name.

    layout: the array's axes. By default hw, hwc or nhwc, by their number, unless the last is longer than 4
        and no shorter than an image's side.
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
    `layout="chw"` or another gives the axes of those arrays. Files are read once, here.
    """

    def __init__(self, text: str, /, **images: object) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a pipeline is made from a string, not from a {type(text).__name__}")
        layout = str(images.pop("layout")) if isinstance(images.get("layout"), str) else None
        self._images: Images = {name: _operands.host_image(image, layout).copy() for name, image in images.items()}
        self._files: Files = {}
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

    @classmethod
    def _of_parts(cls, text: str, images: Images, files: Files) -> Pipeline:
        """From the text, the arrays and the files of other pipelines. The text may leave some of them unused."""
        self, words = cls.__new__(cls), _syntax.files_in(text)
        self._images = {word: images[word] for word in words if word in images}
        self._files = {word: files[word] for word in words if word in files}
        self._text, self._plans = text, Shelf()
        with _named_files.naming_copies(text, self._files) as copying:
            self._handle = _operands.parse(copying, self._images)
        return self

    def _anchor(self, text: str, folder: str) -> str:
        """Gives the text with whole paths, and keeps what the files hold."""
        unused = set(self._images)

        def whole_path(word: str) -> str:
            unused.discard(word)
            if word in self._images:
                return word
            path = os.path.join(folder, _syntax.unquote(word))
            word = _named_files.word_for(path if path[0] == "/" else f"{os.getcwd()}/{path}", word)
            self._files = {**self._files, **_named_files.contents(word)}
            return word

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
        return self._of_parts, (self._text, self._images, self._files)

    @functools.cached_property
    def _digest(self) -> str:
        import hashlib  # Here, as it loads OpenSSL.

        return hashlib.sha256(pickle.dumps(self)).hexdigest()

    def __dask_tokenize__(self) -> str:
        return self._digest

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
        image, alpha, marks = framework.samples(image), options.get("alpha"), NO_MARKS
        if isinstance(image, MarkedArray):
            if by_planes(image, options):
                planes = self._run(_planes.planes_of(image), {**options, "layout": "nhwc"}, values)
                return _planes.restacked(image, planes, self._text)
            alpha, marks = alpha if "alpha" in options else alpha_of(image, layout), marks_of(image)
        source = framework.export(image), layout, alpha
        found = describe(source, image, "the image")
        gpu = found[2]
        stream, owner = framework.stream(gpu) if gpu >= 0 else (0, None)
        thread = threading.get_ident() if stream == THREADS_OWN_STREAM else 0
        key = found, options.get("out_layout"), options.get("device"), stream, thread, marks.meaning
        plan = self._plans.get(key) or self._add_plan(key, found, options, owner, marks.meaning)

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
        marks = plan.marks._replace(srgb=True) if marks.srgb else plan.marks
        if out is None:
            return framework.finish(image, result, marks)
        if isinstance(out, MarkedArray):
            out._marks = marks
        return out

    def _add_plan(
        self,
        key: Hashable,
        found: tuple[_native._Shape, str, int],
        options: Options,
        owner: object,
        meaning: Meaning | None,
    ) -> Plan:
        shape, layout, gpu = Shape(*found[0]), found[1], found[2]
        device = device_name(options.get("device"), gpu)
        plan = Plan(self._handle, shape, layout, options.get("out_layout"), device, meaning)
        plan.stream_owner = owner
        copies = shape.bytes() + plan.result.bytes() if gpu < 0 and device != "cpu" else 0
        self._plans.keep(key, plan, plan.scratch_bytes + copies + sum(image.nbytes for image in self._images.values()))
        return plan


def by_planes(image: object, options: Options) -> bool:
    """Whether it is a Stack whose own axes count, because the call says nothing about them."""
    unsaid = options.get("layout") is None and options.get("out_layout") is None and options.get("out") is None
    return unsaid and marks_of(image).description is not None


def _export_out(out: Any, plan: Plan, framework: Framework, gpu: int) -> object:
    own = framework_of(out)
    memory = own.export_out(out)
    shape, layout, out_gpu = describe((memory, None, None), out, "out", by_rank=True)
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
