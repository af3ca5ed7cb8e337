"""Times the installed Python package beside OpenCV, CuPy and torchvision, and the cost of one call."""

from __future__ import annotations

import functools
import importlib
import math
import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

import pixfuse
from bench.harness import results, timing
from bench.harness.rows import Row, Target
from bench.harness.timing import Stopwatch, Work

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MODEL_INPUT = "rgb | cover 256x256 filter=linear | crop 224x224 | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]"
BATCH, BATCH_NAME = (256, 375, 500, 3), "256 smooth rgb8 500×375"
GRAY, GRAY_NAME = (4000, 6000), "gray8 6000×4000"
MOST_CALL_MS = 0.015


def optional(name: str) -> Any:
    """The module, or None."""
    try:
        return importlib.import_module(name)
    except ImportError:
        timing.skip(name, "it is not installed")
        return None


OPTIONS = results.parser(__doc__).parse_args()
HAS_CUDA = any(device.name == "cuda:0" and not device.problem for device in pixfuse.devices())
cv2, torch, vision = optional("cv2"), optional("torch"), optional("torchvision.transforms.v2.functional")
cupy: Any = optional("cupy") if HAS_CUDA else None
ndimage: Any = optional("cupyx.scipy.ndimage") if cupy else None
# Calls go back to back, as in a training loop, and the time includes waiting for the last.
GPU_STOPWATCH = Stopwatch(wait=lambda: torch.cuda.synchronize(), fewest_calls=10)


def to_host(array: Any) -> Any:
    """As NumPy's."""
    return array.get() if hasattr(array, "get") else array.cpu().numpy() if hasattr(array, "cpu") else array


def compare(row: Row, own: Work, peers: Mapping[str, Mapping[str, Work]], levels: float, stopwatch: Stopwatch) -> Row:
    """Each peer's fastest variant that agrees with pixfuse. `levels` is how many of 255 make one unit of the result."""
    result, comparison = to_host(own()).astype(np.float32), timing.Comparison(row, stopwatch)
    comparison.add("pixfuse", own)
    for peer, variants in peers.items():
        errors = {name: float(np.abs(to_host(work()) - result).max()) * levels for name, work in variants.items()}
        comparison.add_peer(peer, {name: (work, errors[name]) for name, work in variants.items()})
    return comparison.measure(OPTIONS.runs)


def photos() -> Any:
    """Smooth, so that the peers whose shrinking does not antialias still do the same job."""
    coarse = np.random.default_rng(1).integers(0, 256, (BATCH[0], 12, 16, 3), np.uint8)
    return pixfuse.resize(coarse, (BATCH[2], BATCH[1]), filter="cubic")


def torchvision_model_input(batch: Any) -> dict[str, Work]:
    """From channels first or last in memory, and resized as bytes or as floats."""

    def run(images: Any, as_floats: bool) -> Any:
        images = vision.to_dtype(images, torch.float32, scale=True) if as_floats else images
        images = vision.resize(images, [256], antialias=True)[..., 16:240, 58:282]
        return vision.normalize(vision.to_dtype(images, torch.float32, scale=True), MEAN, STD, inplace=not as_floats)

    last = batch.permute(0, 3, 1, 2)
    first = last.contiguous()
    return {
        "channels last": lambda: run(last, False),
        "channels last, as floats": lambda: run(last, True),
        "channels first": lambda: run(first, False),
        "channels first, as floats": lambda: run(first, True),
    }


def opencv_model_input(batch: Any) -> Any:
    """Without antialiasing, which INTER_LINEAR lacks."""
    cropped = [cv2.resize(image, (341, 256))[16:240, 58:282] for image in batch]
    settings = cv2.dnn.Image2BlobParams(tuple(1 / (255 * s) for s in STD), (224, 224), tuple(255 * m for m in MEAN))
    return cv2.dnn.blobFromImagesWithParams(cropped, settings)


def cupy_model_input(batch: Any) -> Any:
    """Without antialiasing, which zoom lacks."""
    small = ndimage.zoom(batch, (1, 256 / 375, 341 / 500, 1), cupy.float32, order=1, mode="nearest", grid_mode=True)
    mean, std = (cupy.asarray(row, cupy.float32) * 255 for row in (MEAN, STD))
    return cupy.ascontiguousarray(((small[:, 16:240, 58:282] - mean) / std).transpose(0, 3, 1, 2))


def model_input_rows() -> Iterator[Row]:
    """From `nhwc` bytes to `nchw` floats."""
    batch, pipeline, levels = photos(), pixfuse.Pipeline(MODEL_INPUT), 255 * max(STD)
    peers: dict[str, Mapping[str, Work]] = {"OpenCV": {"dnn": lambda: opencv_model_input(batch)}} if cv2 else {}
    peers |= {"torchvision": torchvision_model_input(torch.from_numpy(batch))} if vision else {}
    row = Row("CPU", "model input", BATCH_NAME, "noise")
    yield compare(row, lambda: pipeline(batch, out_layout="nchw"), peers, levels, timing.HOST)
    if HAS_CUDA and torch:
        tensor = torch.from_numpy(batch).cuda()
        peers = {"torchvision": torchvision_model_input(tensor)} if vision else {}
        peers |= {"CuPy": {"zoom": lambda: cupy_model_input(cupy.asarray(tensor))}} if cupy else {}
        planes = tensor.permute(0, 3, 1, 2).contiguous()
        for name, images in (("nhwc", tensor), ("nchw", planes.permute(0, 2, 3, 1))):
            row = Row("GPU", "model input", f"{BATCH_NAME}, {name}", "noise", [Target(2, "torchvision")])
            yield compare(row, functools.partial(pipeline, images, out_layout="nchw"), peers, levels, GPU_STOPWATCH)


def filter_peers(text: str) -> dict[str, Callable[[Any], Any]]:
    """What each peer calls it."""
    filters: dict[str, dict[str, Callable[[Any], Any]]] = {
        "gaussian 2": {
            "OpenCV": lambda image: cv2.GaussianBlur(image, (13, 13), 2),
            "CuPy": lambda image: ndimage.gaussian_filter(image, 2, mode="mirror", truncate=3),
            "torchvision": lambda image: vision.gaussian_blur(image[None], 13, 2.0)[0],
        },
        "median 3 border=nearest": {
            "OpenCV": lambda image: cv2.medianBlur(image, 3),
            "CuPy": lambda image: ndimage.median_filter(image, 3, mode="nearest"),
        },
        "gamma 0.4": {
            "OpenCV": lambda image: cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** 0.4 + 0.5).astype(np.uint8)),
            "CuPy": lambda image: (255 * cupy.linspace(0, 1, 256) ** 0.4 + 0.5).astype(cupy.uint8)[image],
            "torchvision": lambda image: vision.adjust_gamma(image[None], 0.4)[0],
        },
    }
    return filters[text]


def filter_row(table: str, text: str, image: Any, arrays: Mapping[str, Any], stopwatch: Stopwatch) -> Row:
    """`arrays` has the image as each peer takes it. Every candidate allocates its result."""
    on = functools.partial
    peers = {peer: {peer: on(run, arrays[peer])} for peer, run in filter_peers(text).items() if peer in arrays}
    return compare(Row(table, text, GRAY_NAME, "noise"), on(pixfuse.Pipeline(text), image), peers, 1, stopwatch)


def filter_rows() -> Iterator[Row]:
    """On the CPU, and resident on the GPU."""
    image = np.random.default_rng(1).integers(0, 256, GRAY, np.uint8)
    for text in ("gamma 0.4", "gaussian 2", "median 3 border=nearest"):
        yield filter_row("CPU", text, image, {"OpenCV": image} if cv2 else {}, timing.HOST)
        if HAS_CUDA and torch:
            tensor = torch.from_numpy(image).cuda()
            arrays = ({"CuPy": cupy.asarray(tensor)} if cupy else {}) | ({"torchvision": tensor} if vision else {})
            yield filter_row("GPU", text, tensor, arrays, GPU_STOPWATCH)


def call_ms(work: Work, wait: Work) -> float:
    """Of the best of many short bursts, none of which fills a GPU's queue."""

    def burst() -> None:
        for _ in range(100):
            work()

    best = math.inf
    for _ in range(100):
        wait()
        best = min(best, timing.HOST.ms(burst) / 100)
    return best


def call_rows(kind: str, image: Any, wait: Work) -> Iterator[Row]:
    """The C call is what is left of a call once it has been prepared."""
    pipeline = pixfuse.Pipeline("gamma 0.4")
    bare = call_ms(pipeline.prepare(image, out=pipeline(image)), wait)
    calls: dict[str, Work] = {
        "pipeline(x)": lambda: pipeline(image),
        "gamma(x, 0.4)": lambda: pixfuse.gamma(image, 0.4),
    }
    for name, work in calls.items():
        whole = call_ms(work, wait)
        failure = "over 15 µs on top of the C call" if whole - bare > MOST_CALL_MS else ""
        yield Row("a call", name, f"{kind} 8×8", "noise", ms={"pixfuse": whole, "the C call": bare}, failure=failure)


def overhead_rows() -> Iterator[Row]:
    """On each kind of array."""
    image = np.zeros((8, 8), np.uint8)
    yield from call_rows("NumPy", image, lambda: None)
    if torch:
        yield from call_rows("PyTorch", torch.from_numpy(image), lambda: None)
    if torch and HAS_CUDA:
        yield from call_rows("PyTorch CUDA", torch.from_numpy(image).cuda(), torch.cuda.synchronize)
    if cupy:
        yield from call_rows("CuPy", cupy.asarray(image), cupy.cuda.Device().synchronize)


def main() -> int:
    """Exits with 1 if a row fails or misses its floor."""
    if not (HAS_CUDA and torch):
        timing.skip("the GPU rows", "they need a CUDA device and PyTorch")
    devices = {device.name: device for device in pixfuse.devices()}
    setting: dict[str, object] = {"device": devices["cpu"].model, "threads": devices["cpu"].compute_units}
    setting |= {"GPU": devices["cuda:0"].model} if HAS_CUDA else {}
    setting |= {"Python": platform.python_version(), "pixfuse": pixfuse.__version__}
    names = ("numpy", "cv2", "torch", "torchvision", "cupy")
    setting |= {name: sys.modules[name].__version__ for name in names if name in sys.modules}
    rows = (row for some in (overhead_rows, model_input_rows, filter_rows) for row in some())
    return results.record(rows, setting, OPTIONS)
