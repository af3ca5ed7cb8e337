"""Arrays of the storage types, through each way into the package."""

import numpy as np
import pytest
from samples import assert_same, median, optional_module

import pixfuse

each_type = pytest.mark.parametrize("dtype", ["int16", "int32", "uint32", "float16", "float64"])


def any_bits(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(3).bytes(size), dtype).reshape(shape).copy()


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@each_type
def test_moves_keep_the_bits(dtype):
    image = any_bits((20, 31, 3), dtype)
    assert_same(pixfuse.flip(image[::2, ::-1], "y"), image[::2, ::-1][::-1])
    assert_same(pixfuse.Pipeline("transpose")(image.astype(image.dtype.newbyteorder())), image.swapaxes(0, 1))
    assert_same(pixfuse.Pipeline("load $other")(image, params={"other": image[::-1]}), image[::-1])
    assert_same(pixfuse.read(pixfuse.encode(image, "tiff")), image)
    out = np.empty_like(image)
    pixfuse.flip(OnlyDLPack(image), "x", out=out)
    assert_same(out, image[:, ::-1])


@each_type
def test_batches(dtype):
    images = any_bits((3, 8, 9), dtype)
    items = [images[0], images[1], pixfuse.encode(images[2], "tiff")]
    assert_same(pixfuse.Pipeline("flip x").batch(items, out=np.empty_like(images)), images[..., ::-1])


@each_type
def test_dask(dtype):
    array = optional_module("dask.array")
    apply = optional_module("pixfuse.dask").apply
    image = any_bits((20, 31), dtype)
    moved = apply("rotate 90", array.from_array(image, 8))
    assert moved.dtype == image.dtype
    assert_same(moved.compute(), np.rot90(image, -1))


@each_type
def test_other_stages_read_floats(dtype):
    image = np.random.default_rng(4).uniform(0, 30000, (20, 31)).astype(dtype)
    assert_same(pixfuse.mul(image, 0.5), image.astype(np.float32) / 2)
    assert_same(pixfuse.median(image, (5, 3)), median(image if dtype == "int16" else image.astype(np.float32)))


def test_casts_round_and_saturate():
    values = np.array([[-1e300, -2.5, 0.49999999999999994, 2.5, 16777217, 3e9, np.nan]])
    assert_same(pixfuse.cast(values, "i16"), np.array([[-32768, -2, 0, 3, 32767, 32767, 0]], "i2"))
    assert_same(pixfuse.cast(values, "i32"), np.array([[-(2**31), -2, 0, 3, 16777217, 2**31 - 1, 0]], "i4"))
    assert_same(pixfuse.cast(values, "u32"), np.array([[0, 0, 0, 3, 16777217, 3e9, 0]], "u4"))
    labels = any_bits((9, 40), "int32")
    assert_same(pixfuse.cast(labels, "f64"), labels.astype(np.float64))
    assert_same(pixfuse.cast(labels, "f32"), labels.astype(np.float32))


def test_there_is_no_white():
    with pytest.raises(pixfuse.PipelineError, match="share of white"):
        pixfuse.Pipeline("threshold 50%")(np.zeros((4, 4), np.int16))
