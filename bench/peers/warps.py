"""Linear warps with a black margin in other libraries, by a 3x3 matrix from the source to the target, both `hwc`."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.harness import resident
from bench.harness.images import Array
from bench.harness.timing import Work
from bench.peers.cvcuda import CvCuda
from bench.peers.npp import Npp


def _is_affine(matrix: Array) -> bool:
    return not matrix[2, :2].any()


def _opencv(matrix: Array, source: Any, target: Any) -> dict[str, Work]:
    cv2 = importlib.import_module("cv2")
    name, rows = ("warpAffine", 2) if _is_affine(matrix) else ("warpPerspective", 3)
    return {name: lambda: getattr(cv2, name)(source, matrix[:rows], target.shape[1::-1], target)}


def _cupy(matrix: Array, source: Any, target: Any) -> dict[str, Work]:
    """It has no projective warp."""
    if not _is_affine(matrix):
        return {}
    transform = importlib.import_module("cupyx.scipy.ndimage").affine_transform
    by_rows = resident.cupy().asarray(np.linalg.inv(matrix)[np.ix_((1, 0), (1, 0, 2))])
    planes = [(source[..., c], target[..., c]) for c in range(source.shape[2])]
    return {"affine_transform": lambda: [transform(a, by_rows, 0, b.shape, b, order=1) for a, b in planes]}


Peer = Callable[[Array, Any, Any], dict[str, Work]]
ON_CPU: dict[str, Peer] = {"OpenCV": _opencv}
ON_GPU: dict[str, Peer] = {
    Npp.name: lambda *arguments: Npp().warps(*arguments),
    CvCuda.name: lambda *arguments: CvCuda().warps(*arguments),
    "CuPy": _cupy,
}
