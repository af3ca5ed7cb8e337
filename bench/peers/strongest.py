"""Single stages in the fastest libraries that install from PyPI, each on one thread and held to AVX2."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.harness import stages, timing
from bench.harness.images import Array
from bench.peers import cpu as cpu_peers

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
NORMALIZE = "normalize " + " ".join(f"[{' '.join(map(str, numbers))}]" for numbers in (MEAN, STD))
# OpenCV reads these when it is imported.
OPENCV_AT_AVX2 = {"OPENCV_IPP": "avx2", "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-ICL"}


@dataclass(frozen=True)
class Task:
    """A stage on `source`, for a result of the shape and type of `like`, which may be `chw`."""

    pipeline: str
    source: Array
    like: Array
    has_alpha: bool
    to_planes: bool


@dataclass(frozen=True)
class Variant:
    """`result` gives what `work` has returned as an array, which may take a copy and so is not timed."""

    work: timing.Work
    result: Callable[[Any], Array] = np.asarray


Variants = dict[str, Variant]


@dataclass(frozen=True)
class Peer:
    """A library to compare with."""

    name: str
    version: str
    variants: Callable[[Task], Variants]


def _opencv_normalize(cv2: Any, task: Task) -> Variants:
    result, (height, width) = np.empty_like(task.like), task.source.shape[:2]
    table = ((np.arange(256)[:, None] / 255 - MEAN) / STD).astype(np.float32)
    if not task.to_planes:
        return {"LUT": Variant(lambda: cv2.LUT(task.source, table[None], result))}
    planes, tables = list(np.empty((3, height, width), np.uint8)), table.T.copy()

    def by_planes() -> Array:
        for plane, entries, target in zip(cv2.split(task.source, planes), tables, result, strict=True):
            cv2.LUT(plane, entries, target)
        return result

    return {"split and LUT": Variant(by_planes)}


def _opencv(peer: cpu_peers.Peer) -> Peer:
    def variants(task: Task) -> Variants:
        if task.pipeline == NORMALIZE:
            return _opencv_normalize(peer.module, task)
        # It does not weight by alpha, nor widen a filter in shrinking.
        if task.has_alpha or (task.pipeline.startswith("resize") and task.like.size < task.source.size):
            return {}
        return {name: Variant(work) for name, work in peer.variants(task.pipeline, task.source, task.like).items()}

    ipp = peer.module.ipp
    return Peer(peer.name, f"{peer.version} {'with' if ipp.useIPP() else 'without'} IPP", variants)


def _numpy(task: Task) -> Variants:
    if task.pipeline != NORMALIZE or not task.to_planes:
        return {}
    result, planes = np.empty_like(task.like), np.moveaxis(task.source, 2, 0)
    scale, shift = (terms.astype(np.float32)[:, None, None] for terms in (1 / (255 * STD), MEAN / STD))
    return {"": Variant(lambda: np.subtract(np.multiply(planes, scale, out=result), shift, out=result))}


def _resizer(module: Any) -> Callable[[Task], Variants]:
    resizer = module.Resizer()
    filters = {"linear": module.FilterType.bilinear, "lanczos": module.FilterType.lanczos3}

    def variants(task: Task) -> Variants:
        if not task.pipeline.startswith("resize"):
            return {}
        stage, (height, width, channels) = stages.parse(task.pipeline)[0], task.source.shape
        pixel = getattr(module.PixelType, f"U8x{channels}")
        given = module.ImageData(width, height, pixel, task.source.tobytes())
        made = module.ImageData(*stage.sides, pixel)
        options = module.ResizeOptions(module.ResizeAlg.convolution(filters[stage.options["filter"]]), task.has_alpha)
        return {
            "": Variant(
                lambda: resizer.resize(given, made, options),
                lambda _: np.frombuffer(made.get_buffer(), np.uint8).reshape(task.like.shape),
            )
        }

    return variants


def _stringzilla(module: Any) -> Callable[[Task], Variants]:
    module.reset_capabilities([name for name in module.__capabilities__ if name not in ("skylake", "icelake")])

    def variants(task: Task) -> Variants:
        if not task.pipeline.startswith("gamma"):
            return {}
        table = stages.gamma_table(stages.parse(task.pipeline)[0].number, task.source.dtype).tobytes()
        result = np.empty_like(task.like)
        given, made = task.source.reshape(-1).data, result.reshape(-1).data
        return {"": Variant(lambda: module.translate(given, table, out=made), lambda _: result)}

    return variants


def installed() -> list[Peer]:
    """Those that are here. It says which are not."""
    os.environ.update(OPENCV_AT_AVX2)
    peers = [*map(_opencv, cpu_peers.installed(1, ("OpenCV",))), Peer("NumPy", np.__version__, _numpy)]
    versions = importlib.import_module("importlib.metadata")
    for name, module, variants_of in (
        ("fast_image_resize", "cykooz_resizer", _resizer),
        ("StringZilla", "stringzilla", _stringzilla),
    ):
        try:
            peers.append(Peer(name, versions.version(module), variants_of(importlib.import_module(module))))
        except ImportError as error:
            timing.skip(name, f"{module} cannot be imported ({error})")
    return peers
