"""The NumPy array that says which of its channels is alpha."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


class AlphaArray(np.ndarray[Any, Any]):
    """An array whose last axis has alpha at the index `alpha`.

    Slicing, copy(), astype() and pickling keep the mark. After anything else, which may have moved the channels,
    `alpha` is None.
    """

    alpha: int | None = None

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return mark(part, self._alpha_of(key, part.ndim)) if isinstance(part, np.ndarray) else part

    def _alpha_of(self, key: Any, rank: int) -> int | None:
        keys = [*key] if isinstance(key, tuple) else [key]
        if (
            self.alpha is None
            or rank < 3
            or not all(isinstance(k, slice | int | np.integer | None) or k is ... for k in keys)
        ):
            return None
        if sum(k is not None and k is not ... for k in keys) < self.ndim and not any(k is ... for k in keys[:-1]):
            return self.alpha
        last = keys[-2] if keys[-1] is ... else keys[-1]
        kept = range(self.shape[-1])[last] if isinstance(last, slice) else range(0)
        return kept.index(self.alpha) if self.alpha in kept else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = array.view(np.ndarray)
        return self if array is self else plain[()] if plain.ndim == 0 else plain

    def copy(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the mark."""
        return mark(super().copy(*args, **keywords), self.alpha)

    def astype(self, *args: Any, **keywords: Any) -> Any:
        """As NumPy's, with the mark."""
        return mark(super().astype(*args, **keywords), self.alpha)

    def __copy__(self) -> Any:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy("K")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return mark, (self.view(np.ndarray), self.alpha)


def mark(array: NDArray[Any], alpha: int | None) -> NDArray[Any]:
    """A view that has that alpha, or a plain one for None."""
    if alpha is None:
        return array.view(np.ndarray)
    marked = array.view(AlphaArray)
    marked.alpha = alpha
    return marked


def alpha_of(array: object, layout: str | None) -> int | None:
    """The array's mark, if its last axis is taken for the channels."""
    return array.alpha if isinstance(array, AlphaArray) and (layout is None or layout.endswith("c")) else None
