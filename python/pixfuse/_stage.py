"""From the Python values of one stage's arguments to a pipeline, whose parameters its numbers and arrays become."""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from . import _native, _references
from ._frameworks import framework_of, samples_of
from ._native import PipelineError
from ._parameters import host_image, is_number
from ._pipeline import Array, Options, Pipeline
from ._references import FENCE


class SupportsDLPack(Protocol):
    """NumPy's, PyTorch's and CuPy's arrays, among others."""

    def __dlpack_device__(self) -> Any: ...


Pair = float | tuple[float, float] | str
Size = int | tuple[int, int] | tuple[str, str] | str
Sigmas = Pair | tuple[float, float, float]
Sides = Size | tuple[int, int, int] | tuple[str, str, str]
Matrix = Sequence[float] | Sequence[Sequence[float]] | SupportsDLPack | str
Operand = float | str | Pipeline | SupportsDLPack
Picture = str | os.PathLike[str] | SupportsDLPack

_WORD = re.compile(r"[\w.+%-]+")
_MATRIX = re.compile(r"\[[^]|]*\]")
# By stage, the arguments that no parameter may stand for.
_FIXED_ARGUMENTS = dict(_native.list_fixed_arguments())
# The values of a larger matrix are written into the text.
_MOST_MATRIX_PARAMETERS = 121
_MOST_KEPT_PIPELINES = 256
# Longer texts hold large matrices, and would take much memory to keep.
_MOST_KEPT_CHARACTERS = 100_000

_kept: dict[str, Pipeline] = {}


class Stage:
    """Each method adds one argument, unless its value is None. An empty key gives it by position."""

    __slots__ = ("_arrays", "_files", "_name", "_options", "_params", "_template")

    def __init__(self, name: str, options: Options) -> None:
        self._name = self._template = name
        self._options = options
        self._params: dict[str, object] = {}
        self._arrays: dict[str, NDArray[Any]] = {}
        self._files: dict[str, Mapping[str, bytes]] = {}

    def _add(self, key: str, word: str) -> Self:
        self._template += f" {key}={word}" if key else f" {word}"
        return self

    def _parameter(self, value: object) -> str:
        name, word = _parameter_at(len(self._params))
        self._params[name] = value
        return word

    def _refuse(self, key: str, wanted: str, value: object) -> TypeError:
        return TypeError(f"{self._name}: {key or 'each argument'} must be {wanted}, not {value!r:.80}")

    def _given(self, value: object) -> object:
        if value is None:
            raise self._refuse("", "given", value)
        return value

    def _word(self, key: str, value: Any) -> str:
        if type(value) is float or type(value) is int or is_number(value):
            # No parameter can be a NaN, which some arguments take.
            is_fixed = key in _FIXED_ARGUMENTS[self._name] or math.isnan(value)
            return f"{float(value):.17g}" if is_fixed else self._parameter(value)
        if isinstance(value, str) and _WORD.fullmatch(value):
            return value
        raise self._refuse(key, "a number or one word", value)

    def word(self, key: str, value: object) -> Self:
        """A number or a choice."""
        return self if value is None else self._add(key, self._word(key, value))

    def pair(self, key: str, value: object) -> Self:
        """One number, (across, down), or with a third for the slices of a volume."""
        if not isinstance(value, tuple | list):
            return self.word(key, value)
        if len(value) not in (2, 3):
            raise self._refuse(key, "one number, two, or for a volume three", value)
        if len({str(part).endswith("%") for part in value}) > 1:
            raise self._refuse(key, "all numbers or all shares", value)
        return self._add(key, "x".join(self._word(key, part) for part in value))

    def each(self, values: Iterable[object]) -> Self:
        """Numbers and pairs, by position."""
        for value in values:
            self.pair("", self._given(value))
        return self

    def matrix(self, key: str, value: object) -> Self:
        """Rows of numbers, one row, one number, or the words "[1 2 1]" and "@file"."""
        if isinstance(value, str) and value.startswith("@"):
            return self._add(key, _references.word_for(value[1:], "@"))
        if isinstance(value, str) and _MATRIX.fullmatch(value):
            return self._add(key, value)
        if value is None or isinstance(value, str) or is_number(value):
            return self.word(key, value)
        rows = np.asarray(value if isinstance(value, Sequence) else framework_of(value).to_host(value))
        if rows.ndim > 2 or rows.dtype.kind not in "biuf":
            raise self._refuse(key, "a row or a matrix of real numbers", value)
        spell = self._parameter if rows.size <= _MOST_MATRIX_PARAMETERS else repr
        lines = (" ".join(map(spell, row)) for row in np.atleast_2d(rows).astype(np.float64).tolist())
        return self._add(key, f"[{'; '.join(lines)}]")

    def _name_array(self, array: NDArray[Any]) -> str:
        name = f"array{len(self._arrays)}"
        self._arrays[name] = array
        return name

    def picture(self, key: str, value: object) -> Self:
        """A file or an array, in which True is white."""
        if isinstance(value, str | os.PathLike):
            return self._add(key, _references.word_for(os.fsdecode(value)))
        if key not in _FIXED_ARGUMENTS[self._name]:
            return self._add(key, self._parameter(samples_of(value)))
        return self._add(key, self._name_array(host_image(samples_of(value), self._options.get("layout"))))

    def operand(self, key: str, value: object) -> Self:
        """A number or a list of them, a pipeline or its text, or an array."""
        if value is None or is_number(value):
            return self.word(key, value)
        if isinstance(value, list | tuple) and all(map(is_number, value)):
            return self.matrix(key, value)
        if isinstance(value, os.PathLike):
            return self._add(key, f"(load {_references.word_for(os.fsdecode(value))})")
        inner = (_kept.get(value) or _pipeline_for(value)) if isinstance(value, str) else value
        if not isinstance(inner, Pipeline):
            return self._add(key, f"(load {self._parameter(value)})")
        # What it has read is renamed, as another operand's may have the same name and differ.
        names = {word: self._name_array(image) for word, image in inner._images.items()}
        for word, content in inner._files.items():
            names[word] = f"{'@' * word.startswith('@')}file{len(self._files)}"
            self._files[names[word]] = content
        return self._add(key, f"({_references.replace(inner._template, names)}\n)")

    def operands(self, values: Iterable[object]) -> Self:
        """By position."""
        for value in values:
            self.operand("", self._given(value))
        return self

    def _key_of(self, parameter: re.Match[str]) -> str:
        """That of the argument in which the parameter stands."""
        before = self._template.partition(f"{{{parameter[0].strip('${}')}}}")[0]
        return next(reversed(re.findall(r"(\w+)=", before)), "an argument")

    def run(self, image: Array) -> Array:
        """As a pipeline of its own."""
        template, options, params = self._template, self._options, self._params
        if options and options.get("params"):
            params = {**(options["params"] or {}), **params}
        try:
            if self._arrays or self._files:
                pipeline = Pipeline._of_parts(template, self._arrays, self._files)
            else:
                pipeline = _kept.get(template) or _pipeline_for(template.replace(FENCE, ""))
            result: Array = pipeline._run(image, options, params or None)
        except PipelineError as error:
            # The caller wrote no text and no parameters, so the message points to neither.
            message = re.sub(r"\$_argument\d+: ", "", str(error))
            error.args, error.span = (re.sub(r"\$\{?_argument\d+\}?", self._key_of, message),), None
            raise
        return result


@functools.cache
def _parameter_at(number: int) -> tuple[str, str]:
    return f"_argument{number}", f"${{_argument{number}}}"


def _pipeline_for(text: str) -> Pipeline:
    """It is kept, unless it names a file, which may change."""
    pipeline = Pipeline(text)
    if FENCE not in pipeline._template and len(text) <= _MOST_KEPT_CHARACTERS:
        _kept[text] = pipeline
        for oldest in list(_kept)[:-_MOST_KEPT_PIPELINES]:
            _kept.pop(oldest, None)
    return pipeline
