"""How well and how quickly `document` finds the ink on pages with a ground truth, beside other binarisers."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pixfuse
from bench.harness import command, results, timing
from bench.harness.images import Array
from bench.harness.rows import Limit, Row

PIPELINES = ("document", "otsu", "sauvola 31", "div (close 31) scale=255 | sauvola 31")
Binariser = Callable[[Array], Array]


def with_doxa(gray: Array) -> Array:
    """ISauvola, with the defaults of the Doxa library."""
    doxa = importlib.import_module("doxapy").Binarization
    binariser, result = doxa(doxa.Algorithms.ISAUVOLA), np.empty_like(gray)
    binariser.initialize(gray)
    binariser.to_binary(result)
    return result


def f_measure(found: Array, truth: Array) -> float:
    """The harmonic mean of precision and recall of the ink, in percent."""
    return float(200 * np.count_nonzero(found & truth) / (np.count_nonzero(found) + np.count_nonzero(truth)))


def load(source: Path) -> tuple[Array, Array]:
    """The gray page, and where its ink is."""
    gray, truth = (
        np.asarray(pixfuse.Pipeline("rgb | flatten | gray")(pixfuse.read(path))).squeeze()
        for path in (source, source.with_name(source.name.replace("_source", "_target")))
    )
    return gray, truth < 128


def score(name: str, binarise: Binariser, pages: list[tuple[Array, Array]]) -> Row:
    """The time is of one pass over all pages."""
    start = time.process_time()
    found = [binarise(gray) for gray, _ in pages]
    ms = 1e3 * (time.process_time() - start)
    scores = [f_measure(np.asarray(result) == 0, truth) for result, (_, truth) in zip(found, pages, strict=True)]
    figures = {
        "mean F-measure": float(np.mean(scores)),
        "worst page": min(scores),
        "100 - mean": 100 - float(np.mean(scores)),
    }
    floors = [Limit(12.5, "100 - mean")] if name == "document" else []
    return Row("documents", name, f"{len(pages)} pages", "scans", floors, ms={"pixfuse": ms}, figures=figures)


def main() -> int:
    """Exits with 1 if the mean F-measure of `document` is below 87.5."""
    parser = results.parser(__doc__)
    parser.add_argument("folder", type=Path, help="with NAME_source.png and NAME_target.png for each page")
    options = parser.parse_args()
    pixfuse.set_threads(1)
    pages = [load(path) for path in sorted(options.folder.glob("*_source.png"))]
    if not pages:
        parser.error(f"{options.folder} has no NAME_source.png")
    binarisers: dict[str, Binariser] = {text: pixfuse.Pipeline(text) for text in PIPELINES}
    try:
        importlib.import_module("doxapy")
        binarisers["ISauvola"] = with_doxa
    except ImportError as failure:
        timing.skip("ISauvola", failure)
    return results.record(
        (score(name, call, pages) for name, call in binarisers.items()), command.setting(threads=1), options
    )
