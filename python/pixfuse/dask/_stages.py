"""Cutting a pipeline into runs of stages that can share one overlap."""

from __future__ import annotations

from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._marked import alpha_of, mark, marks_of, with_alpha
from .._marks import Marks, Meaning
from .._pipeline import Pipeline
from .._shapes import Shape
from .._syntax import FAMILIES, Argument, Stage, nested, spell
from . import _histograms
from ._chunked import Chunked, map_chunks, plan_for, run_chunk, run_with_overlap

_WHOLE_IMAGE = {"geometry": "moves pixels between chunks", "frequency": "needs the whole image at once"}

# What lies beyond an image's edge is in the same chunk, or at the far edge.
_NEAR, _FAR = "near", "far"


def _edges(stage: Stage) -> set[str] | None:
    """Where its windows look beyond an edge, operands included. None if an overlap is not all that it needs."""
    found = set()
    for each in nested([stage]):
        if each.name == "load" or each.name in _histograms.NAMES or FAMILIES[each.name] in _WHOLE_IMAGE:
            return None
        if FAMILIES[each.name] == "windows" or each.name in ("adaptive", "sauvola"):
            border = dict(each.arguments).get("border=")
            found.add(_FAR if str(border).lower() == "wrap" else _NEAR)
    return found if len(found) < 2 else None


def _combine_chunks(
    chunk: NDArray[Any], *operands: NDArray[Any], text: str, alphas: list[int | None], **options: Any
) -> NDArray[Any]:
    arrays = {f"operand{i}": with_alpha(operand, alphas[i]) for i, operand in enumerate(operands)}
    return run_chunk(chunk, Pipeline._of_parts(text, arrays, {}), **options)


class Splitter:
    """Builds the Dask graph of one pipeline."""

    def __init__(self, whole: Pipeline, device: str | None) -> None:
        self._whole, self._device = whole, device

    def _pipeline(self, stages: list[Stage]) -> Pipeline:
        return Pipeline._of_parts(spell(stages), self._whole._images, self._whole._files)

    def run(self, stages: list[Stage], image: Chunked) -> Chunked:
        """Raises a PipelineError for a stage that cannot be chunked."""
        if stages and stages[0].name == "load":
            return self._loaded(stages, image)
        run: list[Stage] = []
        run_edges: set[str] = set()
        for stage in stages:
            edges = _edges(stage)
            if edges is None or len(run_edges | edges) > 1:
                image = self._run_fused(run, _FAR in run_edges, image)
                run, run_edges = [], set()
            if edges is None:
                image = self._run_alone(stage, image)
            else:
                run.append(stage)
                run_edges |= edges
        return self._run_fused(run, _FAR in run_edges, image)

    def _reach(self, stages: list[Stage], shape: Shape, meaning: Meaning | None) -> tuple[int, int]:
        """Down and across. A mirror turns a lopsided window around, so each counts with its longer side."""
        down = across = 0
        for stage in stages:
            plan = plan_for(self._pipeline([stage]), shape, meaning)
            reaches = [plan.reach, *(self._reach(operand, shape, meaning) for operand in stage.operands())]
            down += max(reach[0] for reach in reaches)
            across += max(reach[1] for reach in reaches)
            shape, meaning = plan.result, plan.marks.meaning
        return down, across

    def _run_fused(self, stages: list[Stage], wraps: bool, image: Chunked) -> Chunked:
        if not stages:
            return image
        reach = self._reach(stages, image.shape, image.meaning)
        return run_with_overlap(self._pipeline(stages), image, reach, wraps, self._device)

    def _run_alone(self, stage: Stage, image: Chunked) -> Chunked:
        if why := _WHOLE_IMAGE.get(FAMILIES[stage.name]):
            raise _native.PipelineError(
                f"{stage.name}: it {why}, so it cannot be chunked; rechunk the array so that each image is whole"
            )
        if stage.name in _histograms.NAMES:
            pipeline = self._pipeline([stage])
            meaning = plan_for(pipeline, image.shape, image.meaning).marks.meaning
            return _histograms.run(stage.name, pipeline, image, self._device)._replace(meaning=meaning)
        return self._combine(stage, image)

    def _loaded(self, stages: list[Stage], image: Chunked) -> Chunked:
        """What starts from a file is in memory whole already, and may go through any stage."""
        pipeline, nothing = self._pipeline(stages), np.zeros((1, 1), np.uint8)
        whole = pipeline(mark(nothing, Marks(meaning=Meaning())), out_layout="hwc", device="cpu")
        chunks = (*image.array.chunks[:2], -1) if whole.shape[:2] == image.array.shape[:2] else -1
        return Chunked(
            da.from_array(whole.view(np.ndarray), chunks, name=False), alpha_of(whole, "hwc"), marks_of(whole).meaning
        )

    def _combine(self, stage: Stage, image: Chunked) -> Chunked:
        """The operands become arrays of their own, and the stage joins their chunks."""
        operands = [self.run(operand, image) for operand in stage.operands()]
        if any(operand.array.chunks[:2] != image.array.chunks[:2] for operand in operands):
            raise _native.PipelineError(f"{stage.name}: it cannot be chunked, as its operands are not the input's size")
        loads = ([Stage("load", [Argument("", f"operand{i}")])] for i in range(len(operands)))
        arguments = [Argument(key, value if isinstance(value, str) else next(loads)) for key, value in stage.arguments]
        plan = plan_for(self._pipeline([stage]), image.shape, image.meaning)
        array = map_chunks(
            _combine_chunks,
            plan.result,
            image.array,
            *(operand.array for operand in operands),
            text=spell([Stage(stage.name, arguments)]),
            alphas=[operand.alpha for operand in operands],
            meaning=image.meaning,
            alpha=image.alpha,
            out_layout="hwc",
            device=self._device,
        )
        return Chunked(array, plan.result.alpha, plan.marks.meaning)
