"""Layouts, strides, alpha and out=, on NumPy's arrays."""

import ctypes
import tracemalloc

import numpy as np
import pytest
from samples import TYPES, assert_same, median, noise

import pixfuse

MEDIAN = pixfuse.Pipeline("median 5x3")

VIEWS = {
    "whole": lambda a: a,
    "window": lambda a: a[3:-2, 5:-7],
    "stepped": lambda a: a[::2, ::3, ::2],
    "flipped": lambda a: a[::-1, ::-1, ::-1],
    "one channel": lambda a: a[..., 1],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "fortran": np.asfortranarray,
    "broadcast": lambda a: np.broadcast_to(a[:1], a.shape),
    "one pixel": lambda a: a[4:5, 6:7],
}


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("view", VIEWS)
def test_any_strides(view, dtype):
    image = VIEWS[view](noise((37, 53, 3), dtype))
    image.flags.writeable = False
    result = MEDIAN(image)
    assert type(result) is np.ndarray
    assert_same(result, median(image))


def arranged(batch, layout):
    kept = batch[tuple(slice(None) if axis in layout else 0 for axis in "nhwc")]
    present = [axis for axis in "nhwc" if axis in layout]
    return np.ascontiguousarray(kept.transpose([present.index(axis) for axis in layout]))


LAYOUTS = ("hw", "hwc", "chw", "nhw", "nhwc", "nchw")


@pytest.mark.parametrize("out_layout", LAYOUTS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_pair_of_layouts(layout, out_layout):
    both = set(layout) & set(out_layout)
    batch = noise((2 if "n" in both else 1, 9, 11, 3 if "c" in both else 1))
    result = MEDIAN(arranged(batch, layout), layout=layout, out_layout=out_layout)
    assert result.flags.c_contiguous
    assert_same(result, arranged(np.stack([median(image) for image in batch]), out_layout))


@pytest.mark.parametrize(
    ("text", "shape", "layout", "wanted"),
    [
        ("gray", (4, 5, 3), None, (4, 5)),
        ("gray", (4, 5, 1), None, (4, 5, 1)),
        ("gray", (2, 4, 5, 3), None, (2, 4, 5, 1)),
        ("gray", (3, 4, 5), "chw", (1, 4, 5)),
        ("rgb", (4, 5), None, (4, 5, 3)),
        ("rgb", (2, 4, 5), "nhw", (2, 4, 5, 3)),
        ("transpose", (4, 5), None, (5, 4)),
    ],
)
def test_the_default_layout_of_a_result(text, shape, layout, wanted):
    assert pixfuse.Pipeline(text)(noise(shape), layout=layout).shape == wanted


def test_the_input_is_not_copied():
    image, out = noise((1000, 2000))[::-1, ::2], np.empty((1000, 1000), np.uint8)
    tracemalloc.start()
    try:
        pixfuse.invert(image, out=out)
        assert tracemalloc.get_traced_memory()[1] < image.size / 10
    finally:
        tracemalloc.stop()
    assert_same(out, 255 - image)


def test_other_buffers_give_numpy():
    image = noise((6, 8), "uint16")
    for exporter in (memoryview(image.tobytes()).cast("H", (6, 8)), (ctypes.c_uint16 * 8 * 6).from_buffer_copy(image)):
        assert_same(pixfuse.invert(exporter), 65535 - image)


def test_out_is_filled_and_returned():
    image, canvas = noise((10, 12, 3)), np.zeros((20, 30, 3), np.uint8)
    out, wanted = canvas[14:4:-1, 3:27:2], canvas.copy()
    wanted[14:4:-1, 3:27:2] = median(image)
    assert MEDIAN(image, out=out) is out
    assert_same(canvas, wanted)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (lambda base: base[:10], "overlaps the input"),
        (lambda base: base[9:19], "overlaps the input"),
        (lambda base: base[9::-1], "overlaps the input"),
        (lambda base: base[10:21], r"out is of uint8 \(11, 12\), but the result is of uint8 \(10, 12\)"),
        (lambda base: np.empty((10, 12), np.float32), "out is of float32"),
        (lambda base: np.broadcast_to(base[20:], (10, 12)), "read-only"),
        (lambda base: np.lib.stride_tricks.as_strided(base[10:], (10, 12), (0, 1)), "samples would overlap"),
    ],
)
def test_a_wrong_out_is_refused_and_nothing_changes(out, message):
    base = noise((30, 12))
    with pytest.raises(ValueError, match=message):
        MEDIAN(base[:10], out=out(base))
    assert_same(base, noise((30, 12)))


@pytest.mark.parametrize(
    ("image", "options", "error", "message"),
    [
        (np.zeros((4, 4), np.int64), {}, TypeError, r"of int64 \(4, 4\): the samples must be uint8, uint16, int16"),
        (np.zeros((4, 4), np.int8), {}, TypeError, "int8"),
        (np.zeros(33, np.uint8)[1:].view("u2").reshape(4, 4), {}, ValueError, "multiple of its 2-byte samples"),
        ([[1, 2], [3, 4]], {}, TypeError, "a list has neither DLPack nor the buffer protocol"),
        (noise(4), {}, ValueError, "2, 3 or 4 axes, not 1"),
        (noise((1,) * 5), {}, ValueError, "not 5"),
        (noise((0, 4)), {}, ValueError, "height"),
        (noise((3, 4, 100)), {"layout": "hwc"}, ValueError, "channels"),
        (noise((4, 4)), {"layout": "chw"}, ValueError, "2 axes is hw, not 'chw'"),
        (noise((4, 4)), {"out_layout": "wh"}, ValueError, "out_layout must be one of"),
        (noise((4, 4, 3)), {"out_layout": "hw"}, ValueError, "3 channels"),
        (noise((2, 4, 4, 3)), {"out_layout": "chw"}, ValueError, "2 images"),
        (noise((4, 4, 3)), {"alpha": 3}, ValueError, "alpha is 3, but the image has 3 channels"),
        (noise((4, 4, 3)), {"alpha": True}, TypeError, "index of a channel"),
        (noise((4, 4)), {"layuot": "hw"}, TypeError, "layuot"),
        (noise((4, 4)), {"device": "tpu"}, ValueError, "unknown device 'tpu'"),
        (noise((4, 4)), {"device": "cuda:999"}, pixfuse.DeviceError, "cuda:999"),
    ],
)
def test_bad_input_names_its_cause(image, options, error, message):
    with pytest.raises(error, match=message):
        MEDIAN(image, **options)


def test_alpha_is_there_only_when_said():
    image = noise((5, 6, 4))
    assert_same(pixfuse.invert(image), 255 - image)
    for alpha in (0, 3, -1):
        result = pixfuse.invert(image, alpha=alpha)
        assert result.alpha == alpha % 4
        assert_same(result, np.where(np.arange(4) == alpha % 4, image, 255 - image))
        assert_same(pixfuse.invert(result), image)
        assert_same(pixfuse.invert(result, alpha=None), 255 - np.asarray(result))


ENTRY_POINTS = {
    "pipeline": lambda array, **layout: MEDIAN(array, **layout),
    "function": lambda array, **layout: pixfuse.median(array, (5, 3), **layout),
    "two arrays": lambda array, **layout: pixfuse.max(array, array, **layout),
    "named array": lambda array, **layout: pixfuse.Pipeline(
        "load a", a=array[0] if array.ndim > 3 else array, **layout
    ),
}


@pytest.mark.parametrize("shape", [(8, 3, 32, 32), (3, 64, 64), (32, 32, 32), (40, 5, 5), (5, 40, 5)])
@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_a_last_axis_that_may_be_a_side_needs_a_layout(entry, shape):
    ENTRY_POINTS[entry](noise(shape), layout="nchw"[-len(shape) :])
    with pytest.raises(ValueError, match="layout="):
        ENTRY_POINTS[entry](noise(shape))


def test_so_does_an_operand_and_a_file(tmp_path):
    with pytest.raises(ValueError, match=r"an operand.*layout="):
        pixfuse.add(noise((8, 8, 3)), noise((3, 8, 8)))
    with pytest.raises(ValueError, match="layout="):
        pixfuse.write(tmp_path / "a.tif", noise((3, 8, 8)))


@pytest.mark.parametrize(("shape", "layout"), [((1, 2, 4), None), ((6, 6, 5), None), ((8, 8, 8), "hwc")])
def test_a_last_axis_that_is_channels(shape, layout):
    image, out = noise(shape), np.empty(shape, np.uint8)
    assert_same(MEDIAN(image, layout=layout, out=out), median(image))


def test_bool_is_black_and_white_but_an_operand_is_0_and_1():
    mask, image = noise((2, 9, 7, 1)) > 99, noise((2, 9, 7, 1), seed=2)
    assert_same(pixfuse.invert(mask), np.where(mask, 0, 255).astype(np.uint8))
    assert_same(MEDIAN(memoryview(mask[0])), median(mask[0] * np.uint8(255)))
    assert_same(pixfuse.mul(image, mask), image * mask)
    assert_same(pixfuse.sub(mask[0], mask[0]), mask[0] * np.uint8(254))


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_the_other_byte_order(dtype):
    image = noise((9, 7), dtype)
    swapped = image.astype(image.dtype.newbyteorder())
    assert_same(MEDIAN(swapped), median(image))
    assert_same(pixfuse.max(image[::-1], swapped), np.maximum(image[::-1], image))
