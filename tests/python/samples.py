"""Inputs, comparisons and optional modules for the tests of the installed package."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

TYPES = ("uint8", "uint16", "float32")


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
