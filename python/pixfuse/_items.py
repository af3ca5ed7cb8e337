"""The items of a batch, and the place where it runs."""

from __future__ import annotations

import errno
import itertools
import os
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _device_array, _native
from ._colour import in_srgb
from ._devices import device_name
from ._files import read
from ._frameworks import LEGACY_STREAM, NUMPY, CuPy, Framework, Torch, describe, framework_of, is_on_cuda
from ._marked import MarkedArray, alpha_of
from ._marks import NO_MARKS, Marks
from ._masked import is_masked, samples_in
from ._programs import open_device
from ._readers import Reader, Settings
from ._shapes import MOST_PLAIN_CHANNELS, Shape, result_layout

Errors = dict[int, Exception]

_FILE_TYPES = (bytes, str, os.PathLike, bytearray)
# For `alpha`: that which each array is marked with.
MARKED: Any = object()
HAS_MISSING = 2


def as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """Refuses one file, which would be taken apart."""
    if isinstance(items, _FILE_TYPES):
        raise TypeError(f"a list of files or arrays is needed, not one {type(items).__name__}")
    return tuple(items)


class Items:
    """Files and arrays as the extension takes them. `errors` has those that are refused."""

    def __init__(
        self, items: Iterable[Any], layout: str | None = None, alpha: int | None = MARKED, wants_srgb: bool = False
    ) -> None:
        self.given, self.layout, self._alpha = as_tuple(items), layout, alpha
        self.errors: Errors = {}
        self._wants_srgb = wants_srgb
        self._marks: dict[int, Marks] = {}
        self._tags: bytes | None = None
        self.has_masked = False
        exported = self.given
        types = set(map(type, exported))
        file_types = {kind for kind in types if issubclass(kind, _FILE_TYPES)}
        self._frameworks: dict[Framework, None] = {}
        if file_types != types:
            exported = self._export_tensors(types) or tuple(
                [item if type(item) in file_types else self._export(at, item) for at, item in enumerate(exported)]
            )
        self._exported = exported
        self.handle, self.kinds = _native.gather_items(exported, self.errors)
        if layout is None and any(channels > MOST_PLAIN_CHANNELS for _, _, channels, _ in self.kinds):
            checked = tuple(self._check_layout(at, item) for at, item in enumerate(exported))
            self.handle, self.kinds = _native.gather_items(checked, self.errors)

    def _export_tensors(self, types: set[type]) -> tuple[Any, ...]:
        """All the items at once, if they are PyTorch's images and need nothing more. Otherwise none."""
        if types != {getattr(sys.modules.get("torch"), "Tensor", None)}:
            return ()
        framework = framework_of(self.given[0])
        if not isinstance(framework, Torch) or not (capsules := framework.export_plain(self.given)):
            return ()
        self._frameworks[framework] = None
        layout, alpha = self.layout, None if self._alpha is MARKED else self._alpha
        return tuple([(capsule, layout, alpha, None) for capsule in capsules])

    def _export(self, index: int, item: Any) -> Any:
        try:
            if hasattr(item, "read"):
                if isinstance(content := item.read(), str):
                    raise TypeError("the file object gives text; open it with the mode 'rb'")
                return content
            if is_masked(item):
                item, self.has_masked = samples_in(item), True
            framework = framework_of(item)
            array = framework.samples(item)
            if getattr(array, "ndim", None) == 1 and "uint8" in str(array.dtype):
                return np.ascontiguousarray(framework.to_host(array))
            self._frameworks[framework] = None
            alpha, meaning = None if self._alpha is MARKED else self._alpha, None
            if isinstance(array, MarkedArray):
                alpha = alpha_of(array, self.layout) if self._alpha is MARKED else alpha
                array = in_srgb(array, self.layout, alpha) if self._wants_srgb else array
                self._marks[index] = Marks(srgb=array._marks.srgb, profile=array._marks.profile)
                if meaning := array._marks.meaning:
                    meaning = meaning.fitted(Shape(*_native.describe((array, self.layout, alpha))[0]))
            return framework.export(array), self.layout, alpha, meaning
        except (TypeError, ValueError) as error:
            self.errors[index] = error
            return None

    def _check_layout(self, index: int, item: Any) -> Any:
        try:
            if type(item) is tuple:
                describe(item[:3], self.given[index], "the image")
        except (TypeError, ValueError) as error:
            self.errors[index] = error
            return None
        return item

    def result_layout(self, result: Shape, wanted: str | None) -> str:
        """That of one result: `wanted` without its n, or what a call on the first item would give."""
        _, layout, channels, _ = self.kinds[0] if self.kinds else (0, None, 1, -1)
        layout = (layout or self.layout or "hwc").removeprefix("n") if layout or result.channels > 1 else "hw"
        return result_layout(layout, result._replace(channels=channels), result, wanted).removeprefix("n")

    def tags(self, options: _native._Options) -> bytes:
        """For each item 1 if it names a colour space, plus HAS_MISSING. This reads the files' headers, once."""
        if self._tags is None:
            self._tags = _native.find_tagged(self.handle, options)
        return self._tags

    def array_at(self, index: int, settings: Settings) -> Any:
        """The item itself, or what `read` gives for it."""
        exported = self._exported[index]
        return self.given[index] if type(exported) is tuple else read(exported, **settings.of_one_page())

    def colours(self, settings: Settings, options: _native._Options) -> list[Marks]:
        """Marks with each item's colour space, as the pipeline gets it. This reads the files' headers again."""
        converted = Marks(srgb=True) if settings.srgb or self._wants_srgb else NO_MARKS
        found = [
            self._marks.get(at, NO_MARKS) if type(item) is tuple else converted
            for at, item in enumerate(self._exported)
        ]
        if converted is NO_MARKS:
            for at in itertools.compress(itertools.count(), self.tags(options)):
                found[at] = Marks(profile=Reader(self._exported[at], settings).profile())
        return found

    def on_gpu(self) -> list[tuple[int, Framework]]:
        """The CUDA device and the library of each kind of array that is on one."""
        found = [(gpu, framework_of(self.given[index])) for index, _, _, gpu in self.kinds if gpu >= 0]
        if found and len(self._frameworks) > 1:
            # A kind says nothing of the library, so each array is asked.
            arrays = [item for at, item in enumerate(self.given) if at not in self.errors]
            found += [
                (found[0][0], framework_of(item)) for item in arrays if hasattr(item, "__dlpack__") and is_on_cuda(item)
            ]
        return found

    def explain(self, failures: Errors) -> Errors:
        """Every item's error, in order, with its index in the message and as the attribute `index`."""
        errors = dict(sorted((failures | self.errors).items()))
        for index, error in errors.items():
            item = self.given[index]
            if type(error) is OSError and isinstance(item, str | os.PathLike) and not os.path.exists(item):
                error = errors[index] = FileNotFoundError(errno.ENOENT, f"item {index}: {error}")
            else:
                error.args = (f"item {index}: {error}",)
            error.index = index  # type: ignore[attr-defined]
        return errors


def tensor_on(device: object) -> Any:
    """An empty tensor there if it is a `torch.device`, and otherwise None."""
    torch = sys.modules.get("torch")
    if not torch or not isinstance(device, torch.device):
        return None
    if device.type not in ("cpu", "cuda"):
        raise ValueError(f"pixfuse cannot fill tensors on {device}")
    return torch.empty(0, device=device)


class Place:
    """Where a batch runs, and where its results go. `gpu` is the CUDA device of those, or -1 for the host."""

    def __init__(self, items: Items, device: Any, out: Any = None, out_gpu: int = -1) -> None:
        users = items.on_gpu()
        if users and out is not None and out_gpu < 0:
            raise ValueError("out must be on the items' device")
        if out_gpu >= 0:
            users.append((out_gpu, framework_of(out)))
        arrays = (items.given[index] for index, layout, _, gpu in items.kinds if layout and (gpu >= 0) == bool(users))
        self._like = next(arrays, None)
        if (tensor := tensor_on(device)) is not None:
            self._like, device = tensor, str(tensor.device)
            if tensor.is_cuda and out is None:
                users.append((tensor.get_device(), framework_of(tensor)))
        if len(set(users)) > 1:
            raise ValueError("the arrays of a batch that are on a GPU, and out, must be of one device and one library")
        self.gpu, self.framework = users[0] if users else (-1, NUMPY)
        self.device = open_device(device_name(device, self.gpu))
        self.stream, self.stream_owner = self.framework.stream(self.gpu) if users else (0, None)
        self.needs_waiting = self.framework.needs_waiting
        if not users and out is None:
            self._choose_results(items)

    def _choose_results(self, items: Items) -> None:
        """Files stay on the CUDA device that has decoded them."""
        kind, _, number = _native.name_of(self.device).partition(":")
        if kind == "cuda" and any(layout is None for _, layout, _, _ in items.kinds):
            self.gpu, self.stream, self.needs_waiting = int(number), LEGACY_STREAM, True
        elif self._like is not None and isinstance(framework_of(self._like), Torch):
            self.framework = framework_of(self._like)

    def allocate(self, wanted: list[tuple[tuple[int, ...], int]]) -> list[Any]:
        """An array for each pair of lengths and type."""
        if self.gpu >= 0 and not isinstance(self.framework, Torch | CuPy):
            return _device_array.allocate(self.device, self.gpu, wanted)
        return [self.framework.empty(self._like, lengths, sample_type, self.gpu) for lengths, sample_type in wanted]
