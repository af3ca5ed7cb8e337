"""Pipelines, and calling them on arrays."""

from __future__ import annotations

import copy
import functools
import os
import pickle
import re
from collections.abc import Callable, Iterable, Mapping
from threading import get_ident
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _loaded, _masked_calls, _native, _planes, _references, _volumes
from ._batch import BatchOptions, Call, raises_errors
from ._colour import in_srgb
from ._frameworks import MASKED, Framework, count_volumes, describe, framework_of, survey
from ._marked import MarkedArray, alpha_of, marks_of
from ._marks import NO_MARKS, Marks, Meaning
from ._masked import is_masked, samples_in
from ._parameters import Parameters, Params, export_operand, host_image
from ._programs import Cache, Program
from ._references import FENCE, Files
from ._shapes import TYPE_NAMES, Layout, with_volumes

Array = TypeVar("Array")
Values = dict[str, Any]
Images = Mapping[str, NDArray[Any]]
# Given the program and the arguments of `_native.run`, in place of that call.
Runner = Callable[[Program, tuple[Any, ...]], None]


class Options(TypedDict, total=False):
    """What every call on an array takes by name.

    layout: the array's axes. By default hw, hwc or nhwc, by their number, unless the last is longer than 4
        and no shorter than an image's side. Those with d, such as dhw or ncdhw, are volumes. A Stack has its own.
    out_layout: the result's. By default the nearest to `layout`.
    alpha: the channel that is alpha, or None. By default the one that `read` marked, if any.
    device: cpu, cuda, cuda:N, opencl or opencl:N. By default where the array is, or on the host PIXFUSE_DEVICE.
    out: an array to fill and return, of the result's shape and type, which does not overlap the input.
    params: the value of each $name: a number, or an array for `load $name`.
    """

    layout: Layout | None
    out_layout: Layout | None
    alpha: int | None
    device: str | None
    out: Any
    params: Params | None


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
        gapped = {name: image for name, image in images.items() if is_masked(image)}
        copies = {
            name: host_image(np.asarray(image) if name in gapped else image, layout).copy()
            for name, image in images.items()
        }
        if not text.startswith("@"):
            encoded = text.encode(errors="surrogateescape")
            handle = _parse(text, copies)
        elif images:
            raise ValueError("a pipeline from a file takes no arrays; pass its text")
        else:
            handle, encoded = _native.load(os.fsencode(text[1:]))
        template, files = _references.make_template(handle, encoded)
        if unused := images.keys() - _references.words_in(template):
            raise TypeError(f"the array {min(unused)} is not used; name it after load or fftmask")
        if gapped:
            # Only a file brings its missing samples into a pipeline.
            files = {**files, **{name: {"": _masked_calls.as_file(image, layout)} for name, image in gapped.items()}}
            copies = {name: image for name, image in copies.items() if name not in gapped}
            handle = self._of_parts(template, copies, files)._handle
        self._set_up(handle, template, copies, files)

    def _set_up(self, handle: _native._Pipeline, template: str, images: Images, files: Files) -> None:
        self._handle, self._template, self._images, self._files = handle, template, images, files
        self._parameters = Parameters(handle)
        self._programs = Cache(handle, sum(image.nbytes for image in images.values()))

    @classmethod
    def _of_parts(cls, template: str, images: Images, files: Files) -> Pipeline:
        """From a template, and the arrays and the contents of files that it names."""
        self = cls.__new__(cls)
        with _references.naming_copies(template, files) as copying:
            self._set_up(_parse(copying.replace(FENCE, ""), images), template, images, files)
        return self

    @property
    def text(self) -> str:
        """The text, in which files have their whole paths."""
        return self._template.replace(FENCE, "")

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that `params=` must give, without the $, in the order of their first use."""
        return self._parameters.names

    def __repr__(self) -> str:
        arrays = "".join(f", {name}=<{image.dtype} {image.shape}>" for name, image in self._images.items())
        return f"Pipeline({self.text!r}{arrays})"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of_parts, (self._template, self._images, self._files)

    @functools.cached_property
    def _digest(self) -> str:
        import hashlib  # Here, as it loads OpenSSL.

        return hashlib.sha256(pickle.dumps(self)).hexdigest()

    @functools.cached_property
    def _wants_srgb(self) -> bool:
        return _native.wants_srgb(self._handle)

    @functools.cached_property
    def _marks_missing(self) -> bool:
        """Whether its result may have missing samples though its input has none."""
        words = re.sub(r"#.*", "", " ".join(self._template.split(FENCE)[::2]))
        return bool(re.search(r"\bnodata\b", words)) or any(map(_masked_calls.has_missing, self._files.values()))

    @functools.cached_property
    def _loaded_stacks(self) -> tuple[dict[str, Any], dict[tuple[str, ...], Pipeline]]:
        """The files of several pages, and the pipelines that take some of them as parameters."""
        return _loaded.stacks_among(self._files), {}

    def _loading_for(self, stack: Any, params: Any) -> tuple[Pipeline, Any]:
        """A pipeline and its parameters, with an operand for each file whose pages go with the Stack's axes."""
        stacks, pipelines = self._loaded_stacks
        found = {word: each for word, loaded in stacks.items() if (each := _loaded.beside(loaded, stack)) is not None}
        if not found:
            return self, params
        self._parameters.pack_numbers(params)  # for its errors
        names = {word: f"_loaded_{number}" for number, word in enumerate(found)}
        if (key := tuple(found)) not in pipelines:
            # A parameter is no reference, so it loses its fences.
            template = self._template
            for word, name in names.items():
                template = template.replace(FENCE + word + FENCE, f"${name}")
            files = {word: contents for word, contents in self._files.items() if word not in found}
            pipelines[key] = self._of_parts(template, self._images, files)
        return pipelines[key], {**(params or {}), **{names[word]: each for word, each in found.items()}}

    def __dask_tokenize__(self) -> str:
        return self._digest

    def __call__(self, image: Array, **options: Unpack[Options]) -> Array:
        """Runs on an array, and gives one of the same kind. On a GPU the work is enqueued on the current stream."""
        result: Array = self._run(image, options, options.get("params"))
        return result

    def with_values(self, image: Array, **options: Unpack[Options]) -> tuple[Array, Values]:
        """Runs, waits, and also gives what the stages report, such as {"otsu": 127.0}.

        A value is a list over the channels if the stage's result has several, and a list over the images of a batch or
        over several volumes.
        """
        reported: dict[str, tuple[str, int, list[float]]] = {}
        layouts = []

        def run(program: Program, arguments: tuple[Any, ...]) -> None:
            layouts.append(program.key[1][1])
            handle, source, target, operands, stream = arguments
            for volume in range(count_volumes(source)):
                _native.run(handle, source, target, operands, stream, volume)
                if not program.on_cpu:
                    _native.synchronize(program.device, stream)
                for name, channels, numbers in _native.get_values(program.handle):
                    reported.setdefault(name, (name, channels, []))[2].extend(numbers)

        result = self._run(image, options, options.get("params"), run)
        return result, arrange_values(list(reported.values()), "n" in layouts[0])

    def batch(
        self, items: Iterable[Any], *, errors: Literal["raise", "report"] = "raise", **options: Unpack[BatchOptions]
    ) -> Any:
        """Runs on encoded files, paths and arrays of any sizes at once, with the bytes of a call on each.

        Gives one array if the results agree in shape, and otherwise a list. An item that fails raises its error, whose
        `index` says which. With errors="report" the call gives (results, {index: error}), and such an item's result is
        zeros in an array, or None in a list.
        """
        raises = raises_errors(errors)
        results, failures = Call(self, items, options).run(raises)
        return results if raises else (results, failures)

    def prepare(self, image: Any, *, stream: int | None = None, **options: Unpack[Options]) -> Callable[[], None]:
        """A call on these very arrays, checked and bound once, which then costs only the C call. It needs `out`.

        It has scratch memory of its own, and serves one thread at a time. `stream` is the handle of a CUDA stream, by
        default the one that a call would use now.
        """
        if options.get("out") is None:
            raise TypeError("prepare needs out=")
        params, calls = options.get("params") or {}, []

        def keep(_: Program, arguments: tuple[Any, ...]) -> None:
            handle, source, target, operands, current = arguments
            arrays = [image, *(params[name] for name in self._parameters.images)]
            for array, used in zip(arrays, [source, *operands], strict=True):
                (low, high), (first, end) = _native.extent(framework_of(array).export(array)), _native.extent(used[0])
                if first < low or end > high:
                    raise ValueError("prepare needs operands that can be read where they lie, and do not overlap out")
            chosen = current if stream is None else stream
            calls.append(functools.partial(_native.run, handle, source, target, operands, chosen))

        copy.copy(self)._run_samples(image, options, params, keep)
        return calls[0] if len(calls) == 1 else functools.partial(_call_each, calls)

    def _run(self, image: Any, options: Options, params: Any, run: Runner | None = None) -> Any:
        if (
            self._files
            and not (options.get("layout") or options.get("out_layout"))
            and marks_of(samples_in(image)).description
        ):
            other, params = self._loading_for(image, params)
            if other is not self:
                return other._run(image, options, params, run)
        operands = self._parameters.images
        is_plain = framework_of(image) is not MASKED and not (options and is_masked(options.get("out")))
        if is_plain and not (operands and any(map(is_masked, (params or {}).values()))):
            result = self._run_samples(image, options, params, run)
            is_new = isinstance(result, MarkedArray) and result is not options.get("out")
            return _masked_calls.unpack_result(result) if is_new else result
        self._parameters.pack_numbers(params)  # for its errors
        return _masked_calls.call(
            functools.partial(self._run_samples, run=run), image, options, params, operands, self._wants_srgb
        )

    def _run_samples(
        self, image: Any, options: Options, params: Any, run: Runner | None = None, is_part: bool = False
    ) -> Any:
        """Masked arrays come and go packed. With `is_part`, `out` is a part of a stack's packed result."""
        layout = out_layout = alpha = device = out = None
        if options:
            if not _OPTION_NAMES.issuperset(options):
                raise TypeError(f"unexpected keyword argument '{min(options.keys() - _OPTION_NAMES)}'")
            layout, out_layout, alpha = options.get("layout"), options.get("out_layout"), options.get("alpha")
            device, out = options.get("device"), options.get("out")
        parameters = self._parameters
        numbers = parameters.pack_numbers(params) if parameters.names or params is not None else b""
        framework = framework_of(image)
        image, marks = framework.samples(image), NO_MARKS
        if isinstance(image, MarkedArray):
            if image._marks.profile and self._wants_srgb:
                image = in_srgb(image, layout, alpha if "alpha" in options else alpha_of(image, layout))
            if _volumes.has_slices(image) and layout is None and out_layout is None:
                return self._run_by_volumes(image, options, params, run)
            if _by_planes(image, options):
                return self._run_by_planes(image, options, params, run)
            alpha, marks = alpha if "alpha" in options else alpha_of(image, layout), marks_of(image)
        source = framework.export(image), layout, alpha
        found = describe(source, image, "the image")
        gpu = found[2]
        stream, owner = framework.stream(gpu) if gpu >= 0 else (0, None)
        operands: tuple[_native._Array, ...] = ()
        shapes, meaning = None, marks.meaning
        meanings: tuple[Any, ...] = ()
        if marks.ground and (parameters.images or self._files):
            meaning = (meaning or Meaning())._replace(ground=marks.ground.fields(found[1]))
        if parameters.images:
            operands = tuple([export_operand(params[name], framework, found, options) for name in parameters.images])
            shapes = tuple(map(_native.describe, operands))
            pairs = zip(parameters.images, shapes, strict=True)
            meanings = tuple([(name, _as_operand(marks_of(params[name]), own[1])) for name, own in pairs])
        key = (get_ident(), stream, gpu, device), found, out_layout, meaning, numbers, shapes, meanings
        program = self._programs.pop(key, None) or self._programs.bind(key, operands, owner)
        try:
            if program.has_mask and not is_part:
                _check_room_for_mask(framework, out)
            lengths = program.lengths
            if program.takes_volumes:
                lengths = with_volumes(lengths, program.layout, count_volumes(source))
            if out is None:
                result = framework.empty(image, lengths, program.result.type, gpu)
                memory = result if type(result) is np.ndarray else framework.export(result)
            else:
                memory = _export_out(out, lengths, program.result.type, framework, gpu)
            target = memory, program.layout, program.result.alpha
            if run:
                run(program, (program.handle, source, target, operands, stream))
            else:
                _native.run(program.handle, source, target, operands, stream)
                if gpu >= 0 and framework.needs_waiting:
                    _native.synchronize(program.device, stream)
            marks = program.marks if marks is NO_MARKS else program.marks_after(marks)
        finally:
            if program.is_kept:
                self._programs[key] = program
        if out is None:
            return framework.finish(image, result, marks)
        if isinstance(out, MarkedArray):
            out._marks = marks
        return out

    def _run_by_planes(self, stack: Any, options: Options, params: Any, run: Runner | None) -> Any:
        """An operand that is a stack too is taken apart in the same way."""
        for name in self._parameters.images:
            operand = params[name]
            if _by_planes(operand, options) and operand.axes.strip("YXS"):
                params = {**params, name: _planes.planes_beside(name, operand, stack)}
        return _planes.map_planes(
            lambda planes: self._run_samples(planes, {**options, "layout": "nhwc"}, params, run), stack
        )

    def _run_by_volumes(self, stack: Any, options: Options, params: Any, run: Runner | None) -> Any:
        def run_one(volume: Any, operands: dict[str, Any], out: Any) -> Any:
            given = params and {**params, **operands}
            runner = (lambda *_: None) if out is None else run
            return self._run_samples(volume, {**options, "layout": "dhwc", "out": out}, given, runner, is_part=True)

        operands = {name: params[name] for name in self._parameters.images}
        return _volumes.map_volumes(run_one, stack, operands, options.get("out"))


def _call_each(calls: Iterable[Callable[[], None]]) -> None:
    for call in calls:
        call()


def _as_operand(marks: Marks, layout: str) -> Meaning | None:
    """Of an operand only its missing samples and its place count."""
    if marks is NO_MARKS:
        return None
    own = marks.meaning or Meaning()
    return Meaning(
        nodata=own.nodata, mask_channels=own.mask_channels, ground=marks.ground and marks.ground.fields(layout)
    )


def _check_room_for_mask(framework: Framework, out: Any) -> None:
    if not framework.gives_numpy or out is not None:
        raise ValueError(
            "the result has a mask of missing samples, which only a NumPy masked array can hold; end the pipeline "
            "with 'unmask V', which gives them the value V"
        )


def _parse(text: str, images: Images) -> _native._Pipeline:
    """The images, which are copied, come from `host_image`."""
    named = tuple((name, (image, None, alpha_of(image, None))) for name, image in images.items())
    return _native.parse(text.encode(errors="surrogateescape"), named)


def _by_planes(image: object, options: Options) -> bool:
    """Whether it is a Stack whose own axes count, because the call says nothing about them."""
    unsaid = options.get("layout") is None and options.get("out_layout") is None and options.get("out") is None
    return unsaid and marks_of(image).description is not None


def _export_out(out: Any, wanted: tuple[int, ...], wanted_type: int, framework: Framework, gpu: int) -> object:
    own = framework_of(out)
    memory = own.export_out(out)
    lengths, out_type, out_gpu = survey(memory, out, "out")
    if lengths != wanted or out_type != wanted_type:
        result = f"{TYPE_NAMES[wanted_type]} {wanted}"
        raise ValueError(f"out is of {TYPE_NAMES[out_type]} {lengths}, but the result is of {result}")
    if out_gpu != gpu or (gpu >= 0 and own is not framework):
        raise ValueError("out must be on the image's device, and on a GPU be of the image's library too")
    return memory


def arrange_values(reported: _native._Values, batched: bool) -> Values:
    """With an axis for a batch or several volumes, and one for several channels."""
    return {
        name: np.reshape(numbers, (-1,) * (batched or len(numbers) > channels) + (channels,) * (channels > 1)).tolist()
        for name, channels, numbers in reported
    }
