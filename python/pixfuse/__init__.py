"""Fused image filters on CUDA, OpenCL and the CPU, for NumPy, PyTorch and CuPy arrays.

>>> clean = pixfuse.Pipeline("gray | median 3 | sauvola 31")
>>> pixfuse.write("mask.png", clean(pixfuse.read("scan.tif")))
>>> blurred = pixfuse.gaussian(cuda_tensor, 2)
"""

import importlib
from typing import TYPE_CHECKING

from . import _native
from ._batch import BatchOptions as BatchOptions
from ._batch import sizes as sizes
from ._device_array import DeviceArray as DeviceArray
from ._devices import Device as Device
from ._devices import devices as devices
from ._files import info as info
from ._files import pages as pages
from ._files import read as read
from ._files import read_stack as read_stack
from ._jobs import RunOptions as RunOptions
from ._jobs import run as run
from ._loader import Batch as Batch
from ._loader import Draw as Draw
from ._loader import Loader as Loader
from ._loader import loader as loader
from ._marked import AlphaArray as AlphaArray
from ._marked import Stack as Stack
from ._measure import measure as measure
from ._native import DeviceError as DeviceError
from ._native import PipelineError as PipelineError
from ._pipeline import Options as Options
from ._pipeline import Pipeline as Pipeline
from ._programs import clear_cache as clear_cache
from ._programs import set_threads as set_threads
from ._readers import DamageWarning as DamageWarning
from ._writing import WriteOptions as WriteOptions
from ._writing import encode as encode
from ._writing import write as write
from .stages import *  # noqa: F403

__version__ = _native.version

if TYPE_CHECKING:
    from . import dask as dask
else:

    def __getattr__(name: str) -> object:
        if name == "dask":
            return importlib.import_module(".dask", __name__)
        raise AttributeError(f"module 'pixfuse' has no attribute '{name}'")
