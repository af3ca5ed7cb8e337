"""The stages on connected objects in other libraries. Each function gives a peer's variants for one image."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.harness.timing import Work
from bench.peers.npp import Npp

Variants = dict[str, Work]


def _as_mask(chosen: Any) -> Any:
    """From booleans to 0 and 255."""
    return chosen.view(np.uint8) * np.uint8(255)


def _in_ndimage(ndimage: Any, arrays: Any, words: list[str], image: Any) -> Variants:
    """SciPy's and CuPy's, which take the same calls."""
    corners, labels = np.ones((3,) * image.ndim), arrays.empty(image.shape, np.int32)

    def label() -> Any:
        ndimage.label(image, corners, labels)
        return labels

    def despeckle() -> Any:
        stays = _as_mask(arrays.bincount(label().ravel()) >= int(words[1]))
        stays[0] = 0
        return stays[labels]

    works: Variants = {
        "label": label,
        "despeckle": despeckle,
        "fillholes": lambda: _as_mask(ndimage.binary_fill_holes(image)),
    }
    return {words[0]: works[words[0]]} if words[0] in works else {}


def _scipy(words: list[str], image: Any) -> Variants:
    return _in_ndimage(importlib.import_module("scipy.ndimage"), np, words, image)


def _cupy(words: list[str], image: Any) -> Variants:
    return _in_ndimage(importlib.import_module("cupyx.scipy.ndimage"), importlib.import_module("cupy"), words, image)


def _opencv(words: list[str], image: Any) -> Variants:
    cv2 = importlib.import_module("cv2")
    labels, result = np.empty(image.shape, np.int32), np.empty_like(image)

    def despeckle() -> Any:
        areas = cv2.connectedComponentsWithStats(image, labels)[2][:, cv2.CC_STAT_AREA]
        stays = _as_mask(areas >= int(words[1]))
        stays[0] = 0
        return np.take(stays, labels, out=result, mode="clip")

    def fillholes() -> Any:
        framed = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        cv2.floodFill(framed, None, (0, 0), 1)
        return cv2.compare(framed[1:-1, 1:-1], 1, cv2.CMP_NE, result)

    works: dict[str, Variants] = {
        "label": {"connectedComponents": lambda: cv2.connectedComponents(image, labels)[1]},
        "despeckle": {"connectedComponentsWithStats": despeckle},
        "fillholes": {"floodFill": fillholes},
        "canny": {"Canny": lambda: cv2.Canny(image, float(words[1]), float(words[2]), result, L2gradient=True)},
    }
    return works[words[0]] if image.ndim == 2 else {}


def _cc3d(words: list[str], image: Any) -> Variants:
    cc3d = importlib.import_module("cc3d")
    options = {"connectivity": 3**image.ndim - 1, "binary_image": True}
    works: dict[str, Variants] = {
        "label": {"connected_components": lambda: cc3d.connected_components(image, out_dtype=np.uint32, **options)},
        "despeckle": {"dust": lambda: cc3d.dust(image, int(words[1]), **options)},
    }
    return works.get(words[0], {})


def _npp(words: list[str], image: Any) -> Variants:
    """Its labels are left out: they are not consecutive, and the background gets some too."""
    return {"FilterCannyBorder": Npp().canny(image, int(words[1]), int(words[2]))} if words[0] == "canny" else {}


Peers = dict[str, Callable[[list[str], Any], Variants]]
ON_CPU: Peers = {"SciPy": _scipy, "OpenCV": _opencv, "cc3d": _cc3d}
ON_GPU: Peers = {"CuPy": _cupy, "NPP": _npp}
