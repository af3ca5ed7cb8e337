"""From the Python values of one stage's arguments to a pipeline."""

from __future__ import annotations

import functools
import numbers
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from . import _named_files, _operands, _planes, _syntax
from ._frameworks import describe, framework_of, samples_of
from ._marked import with_alpha
from ._native import PipelineError
from ._pipeline import Array, Options, Pipeline, by_planes
from ._shapes import Shape


class SupportsDLPack(Protocol):
    """NumPy's, PyTorch's and CuPy's arrays, among others."""

    def __dlpack_device__(self) -> Any: ...


Pair = float | tuple[float, float] | str
Size = int | tuple[int, int] | str
Matrix = Sequence[float] | Sequence[Sequence[float]] | SupportsDLPack | str
Operand = float | str | Pipeline | SupportsDLPack
Picture = str | os.PathLike[str] | SupportsDLPack

_WORD = re.compile(r"[\w.+-]+%?")
_MATRIX = re.compile(r"\[[^]|]*\]")
# Longer texts hold large matrices, and would take much memory to keep.
_MOST_KEPT_CHARACTERS = 100_000

_kept_pipeline = functools.lru_cache(maxsize=256)(Pipeline)


class Stage:
    """Each method adds one argument, unless its value is None. An empty key gives it by position."""

    __slots__ = ("_arrays", "_files", "_name", "_operand_names", "_options", "_second_image", "_text")

    def __init__(self, name: str, options: Options) -> None:
        self._name = self._text = name
        self._options = options
        self._arrays: dict[str, NDArray[Any]] = {}
        self._files: dict[str, bytes] = {}
        self._operand_names: tuple[str, ...] = ()
        self._second_image: object = None

    def _add(self, key: str, word: str) -> Self:
        self._text += f" {key}={word}" if key else f" {word}"
        return self

    def _refuse(self, key: str, wanted: str, value: object) -> TypeError:
        return TypeError(f"{self._name}: {key or 'each argument'} must be {wanted}, not {value!r:.80}")

    def _given(self, value: object) -> object:
        if value is None:
            raise self._refuse("", "given", value)
        return value

    def _word(self, key: str, value: Any) -> str:
        if type(value) is int or type(value) is float:
            return repr(value)
        if isinstance(value, str) and _WORD.fullmatch(value):
            return value
        if isinstance(value, numbers.Real) or getattr(value, "shape", None) == ():
            return repr(float(value))
        raise self._refuse(key, "a number or one word", value)

    def word(self, key: str, value: object) -> Self:
        """A number or a choice."""
        return self if value is None else self._add(key, self._word(key, value))

    def pair(self, key: str, value: object) -> Self:
        """One number, or (across, down)."""
        if not isinstance(value, tuple | list):
            return self.word(key, value)
        if len(value) != 2:
            raise self._refuse(key, "one number or two", value)
        return self._add(key, f"{self._word(key, value[0])}x{self._word(key, value[1])}")

    def each(self, values: Iterable[object]) -> Self:
        """Numbers and pairs, by position."""
        for value in values:
            self.pair("", self._given(value))
        return self

    def matrix(self, key: str, value: object) -> Self:
        """Rows of numbers, one row, one number, or the words "[1 2 1]" and "@file"."""
        if isinstance(value, str) and value.startswith("@"):
            return self._add(key, "@" + _syntax.quote(value[1:]))
        if isinstance(value, str) and _MATRIX.fullmatch(value):
            return self._add(key, value)
        if value is None or isinstance(value, str | numbers.Real):
            return self.word(key, value)
        rows = np.asarray(value if isinstance(value, Sequence) else framework_of(value).to_host(value))
        if rows.ndim > 2 or rows.dtype.kind not in "biuf":
            raise self._refuse(key, "a row or a matrix of real numbers", value)
        lines = (" ".join(map(repr, row)) for row in np.atleast_2d(rows).astype(np.float64).tolist())
        return self._add(key, f"[{'; '.join(lines)}]")

    def _name_array(self, array: NDArray[Any]) -> str:
        name = f"array{len(self._arrays)}"
        self._arrays[name] = array
        return name

    def _picture_word(self, value: object) -> str:
        if isinstance(value, str | os.PathLike):
            return _syntax.quote(os.fsdecode(value))
        return self._name_array(_operands.host_image(value, self._options.get("layout")))

    def _load(self, key: str, value: object) -> Self:
        word = self._picture_word(value)
        self._operand_names += (word,) * (word in self._arrays)
        return self._add(key, f"(load {word})")

    def picture(self, key: str, value: object) -> Self:
        """A file or an array, in which True is white."""
        if not isinstance(value, str | os.PathLike):
            value = samples_of(value)
        return self._add(key, self._picture_word(value))

    def operand(self, key: str, value: object) -> Self:
        """A number, a pipeline or its text, or an array."""
        if value is None or isinstance(value, numbers.Real) or getattr(value, "shape", None) == ():
            return self.word(key, value)
        inner = _pipeline_for(value) if isinstance(value, str) else value
        if key == "b" and not isinstance(inner, Pipeline | os.PathLike):
            self._second_image = samples_of(value, true=1)
            return self
        if not isinstance(inner, Pipeline):
            return self._load(key, value)
        text = inner.text
        if inner._images or inner._files:
            text = _syntax.replace_files(text, functools.partial(self._adopt, inner))
        return self._add(key, f"({text}\n)")

    def _adopt(self, inner: Pipeline, word: str) -> str:
        """Renames what an operand's pipeline has read, as another's may have the same name and differ."""
        if word not in inner._files:
            return self._name_array(inner._images[word]) if word in inner._images else word
        name = _named_files.word_for(f"\0{len(self._files)}", word)
        self._files[name] = inner._files[word]
        return name

    def operands(self, values: Iterable[object]) -> Self:
        """By position."""
        for value in values:
            self.operand("", self._given(value))
        return self

    def _take_second_image(self, image: Any) -> Any:
        """Gives what is then the input."""
        joined = None if " a=" in self._text else _operands.join(image, self._second_image, self._options)
        if joined is None:
            self._load("b", self._second_image)
            return image
        self._options = joined.options
        self._add("a", joined.first)._add("b", joined.second)
        return joined.array

    def _share_alpha(self, image: Any) -> None:
        """The option `alpha` holds for the array operands that have as many channels as the image."""
        source = framework_of(image).export(image), self._options.get("layout"), self._options["alpha"]
        shape = Shape(*describe(source, image, "the image")[0])
        for name in self._operand_names:
            if self._arrays[name].shape[2] == shape.channels:
                self._arrays[name] = with_alpha(self._arrays[name], shape.alpha)

    def _run_by_planes(self, stack: Any) -> Any:
        """A second stack is taken apart like the first."""
        second: Any = self._second_image
        if by_planes(second, self._options):
            if second.axes == stack.axes and second.shape == stack.shape:
                self._second_image = _planes.planes_of(second)
            elif second.axes.strip("YXS"):
                raise ValueError(f"{self._name}: the operand must be one plane, or a stack of the same axes and size")
        self._options = {**self._options, "layout": "nhwc"}
        return _planes.restacked(stack, self.run(_planes.planes_of(stack)), self._text)

    def run(self, image: Array) -> Array:
        """As a pipeline of its own."""
        if self._second_image is not None or self._operand_names:
            image = samples_of(image)
            if by_planes(image, self._options):
                stack: Array = self._run_by_planes(image)
                return stack
        if self._second_image is not None:
            image = self._take_second_image(image)
        if self._operand_names and "alpha" in self._options:
            self._share_alpha(image)
        try:
            has_parts = self._arrays or self._files
            pipeline = (
                Pipeline._of_parts(self._text, self._arrays, self._files) if has_parts else _pipeline_for(self._text)
            )
            result: Array = pipeline._run(image, self._options, None)
        except PipelineError as error:
            error.span = None
            raise
        return result


def _pipeline_for(text: str) -> Pipeline:
    """A file is read anew each time, as it may have changed."""
    lower = text.lower()
    names_file = "@" in text or "load" in lower or "fftmask" in lower
    return Pipeline(text) if names_file or len(text) > _MOST_KEPT_CHARACTERS else _kept_pipeline(text)
