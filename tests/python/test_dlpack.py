"""Exporters that have DLPack alone."""

import ctypes
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from samples import TYPES, assert_same, median, noise

import pixfuse

MEDIAN = pixfuse.Pipeline("median 5x3")


class Foreign:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class Unversioned(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Standard(Foreign):
    def __array_namespace__(self):
        return SimpleNamespace(from_dlpack=lambda array: Standard(np.from_dlpack(array)))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("manager_and_deleter", ctypes.c_void_p * 2),
    )


class Handmade:
    """Rows of 6 bytes without strides, the first of which an offset passes over."""

    def __init__(self, array, device=1, dtype=(1, 8, 1, 0), name=b"dltensor"):
        self.array, self.name, self.shape = array, name, (ctypes.c_int64 * 2)(len(array) - 1, 6)
        self.tensor = Tensor(array.ctypes.data, (device, 0), 2, dtype, self.shape, None, 6)

    def __dlpack_device__(self):
        return tuple(self.tensor.device)

    def __dlpack__(self, stream=None):
        self.stream = stream
        make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return make(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(self.tensor), self.name, None)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("kind", [Foreign, Unversioned])
def test_strided_input_and_out(kind, dtype):
    image, out = noise((20, 30, 4), dtype)[::-2, 3:, ::2], np.empty((27, 10, 2), dtype).transpose(1, 0, 2)
    counts = sys.getrefcount(image), sys.getrefcount(out)
    assert_same(MEDIAN(kind(image)), median(image))
    MEDIAN(kind(image), out=kind(out))
    assert_same(out, median(image))
    assert (sys.getrefcount(image), sys.getrefcount(out)) == counts


def test_the_array_api_gives_the_same_kind_back():
    result = MEDIAN(Standard(noise((8, 9))))
    assert type(result) is Standard
    assert_same(result.array, median(noise((8, 9))))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy has no versioned DLPack")
def test_read_only_is_read_and_not_written():
    image = noise((8, 9))
    image.flags.writeable = False
    assert_same(MEDIAN(Foreign(image)), median(image))
    with pytest.raises(ValueError, match="read-only"):
        MEDIAN(noise((8, 9)), out=Foreign(image))


@pytest.mark.parametrize("device", [1, 3], ids=["host", "pinned"])
def test_no_strides_and_an_offset(device):
    assert_same(MEDIAN(Handmade(noise((5, 6)), device)), median(noise((5, 6))[1:]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"device": 4}, "host memory or on a CUDA device"),
        ({"dtype": (0, 8, 1, 0)}, "must be uint8"),
        ({"dtype": (4, 16, 1, 0)}, "must be uint8"),
        ({"dtype": (0, 64, 1, 0)}, "must be uint8"),
        ({"dtype": (1, 8, 2, 0)}, "must be uint8"),
        ({"name": b"used_dltensor"}, "has been used"),
    ],
)
def test_what_is_no_image_is_refused(fields, message):
    with pytest.raises(TypeError, match=message):
        MEDIAN(Handmade(noise((5, 6)), **fields))


def test_a_cuda_array_is_never_run_elsewhere():
    array = Handmade(noise((5, 6)), device=2)
    with pytest.raises(ValueError, match="is on cuda:0, and stays there"):
        MEDIAN(array, device="cpu")
    assert array.stream == 1
