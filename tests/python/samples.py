"""Inputs, comparisons and optional modules for the tests of the installed package."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

import pixfuse

TYPES = ("uint8", "uint16", "float32")
TRAIN = pixfuse.Pipeline(
    "rgb | crop $x $y $w $h | resize 16x12 filter=linear | flip x when=$mirror"
    " | normalize [0.485 0.456 0.406] [0.229 0.224 0.225] | cast f16"
)


def noise(shape, dtype="uint8", seed=1):
    random = np.random.default_rng(seed)
    if dtype == "float32":
        return random.random(shape, np.float32)
    return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def median(image):
    """What `median 5x3` gives on hw or hwc."""
    return ndimage.median_filter(image, (3, 5, 1)[: image.ndim], mode="mirror")


def assert_same(found, wanted):
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    np.testing.assert_array_equal(*(np.asarray(each).view(f"u{each.itemsize}") for each in (found, wanted)))


def go_without(requirement, why):
    if requirement in os.environ.get("PIXFUSE_REQUIRE", "").split(","):
        pytest.fail(f"{why}, and PIXFUSE_REQUIRE lists {requirement}")
    pytest.skip(why, allow_module_level=True)


def optional_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return go_without(name, f"{name} is not installed")


def in_new_process(code, **environment):
    """What the code prints."""
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def jpeg(width, height, seed=1):
    """Smooth, so that it is like a photo."""
    coarse = noise((5, 6, 3), seed=seed)
    return pixfuse.encode(ndimage.zoom(coarse, (height / 5, width / 6, 1), order=1), "jpeg")


def crops(count):
    """Parameters of TRAIN for images of at least 40 x 30."""
    numbers = np.arange(count)
    return {"x": numbers % 7, "y": numbers % 5, "w": 20 + numbers % 11, "h": 24, "mirror": numbers % 2 == 1}


def one_by_one(pipeline, items, params=None, **options):
    """What a batch must give, from the calls that the other tests check."""
    images = [item if isinstance(item, np.ndarray) else pixfuse.read(item) for item in items]
    each = [
        {name: np.broadcast_to(value, len(items))[at] for name, value in (params or {}).items()}
        for at in range(len(items))
    ]
    return [pipeline(image, params=own, device="cpu", **options) for image, own in zip(images, each, strict=True)]
