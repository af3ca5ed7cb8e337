"""Finding the libraries of NVIDIA's toolkit."""

from __future__ import annotations

import ctypes
import glob
import sys
from collections.abc import Sequence


def load(part: str, majors: Sequence[int]) -> ctypes.CDLL:
    """libPART.so in one of these versions, from the loader's path, the toolkit's folder or pip's."""
    names = [f"lib{part}.so.{major}" for major in majors]
    folders = ["/usr/local/cuda/lib64", *(f"{path}/nvidia/*/lib" for path in sys.path)]
    for path in names + [found for folder in folders for name in names for found in glob.glob(f"{folder}/{name}")]:
        try:
            return ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        except OSError:
            continue
    raise OSError(f"lib{part} was not found; it comes with the CUDA toolkit and with NVIDIA's packages on PyPI")
