"""pixfuse.measure on each kind of array, and objects across Dask's chunks. tests/twins has its numbers."""

import gc

import numpy as np
import pytest
from samples import assert_same, go_without, optional_module
from scipy import ndimage

import pixfuse

RANDOM = np.random.default_rng(1)
MASK = (RANDOM.random((7, 30, 41)) < 0.25).astype(np.uint8) * 255
LABELS = ndimage.label(MASK)[0]
IMAGE = RANDOM.normal(0, 100, (*MASK.shape, 2)).astype(np.float32)


def assert_same_table(found, expected):
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert found[name].dtype == values.dtype
        np.testing.assert_array_equal(found[name], values, err_msg=name)


def test_a_small_table():
    table = pixfuse.measure(np.array([[0, 7, 7], [-2, 0, 7]]), np.array([[9, 1, 2], [5, 9, 6]], np.uint8))
    gc.collect()
    assert " ".join(table) == "label area x y left top width height mean min max sum"
    assert np.transpose(list(table.values())).tolist() == [
        [-2, 1, 0, 1, 0, 1, 1, 1, 5, 5, 5, 5],
        [7, 3, 5 / 3, 1 / 3, 1, 0, 2, 2, 3, 1, 6, 9],
    ]
    assert table["area"].dtype == np.int64 and table["sum"].dtype == np.float64
    assert list(pixfuse.measure(LABELS[0])) == list(table)[:8]
    assert {len(values) for values in pixfuse.measure(0 * LABELS, IMAGE).values()} == {0}


@pytest.mark.parametrize("dtype", ["uint16", "int16", "uint32", "int64", "uint64", "float32", "float64", ">u2"])
def test_labels_of_any_type(dtype):
    assert_same_table(pixfuse.measure(LABELS.astype(dtype), IMAGE), pixfuse.measure(LABELS, IMAGE))


def test_layouts():
    volume, flat = pixfuse.measure(LABELS, IMAGE), pixfuse.measure(LABELS[3], IMAGE[3])
    assert_same_table(pixfuse.measure(LABELS, np.moveaxis(IMAGE, -1, 0).copy(), layout="cdhw"), volume)
    assert_same_table(pixfuse.measure(LABELS[3, ..., None], IMAGE[3]), flat)
    assert_same_table(pixfuse.measure(np.asfortranarray(LABELS[3]), IMAGE[3, ::-1].copy()[::-1]), flat)
    batch = pixfuse.measure(LABELS, IMAGE, layout="nhw")
    pages = batch.pop("page")
    assert_same_table({name: values[pages == 3] for name, values in batch.items()}, flat)


def test_a_stack_has_its_axes_and_calibration():
    spacing, units = {"Z": 2, "Y": 0.5, "X": 0.25}, dict.fromkeys("ZYX", "µm")
    stack = pixfuse.Stack(np.moveaxis(IMAGE, -1, 1), "ZCYX", spacing, units)
    expected = pixfuse.measure(LABELS, IMAGE)
    sizes = {"area": 0.25, "width": 0.25, "height": 0.5, "depth": 2.0}
    expected |= {f"calibrated_{name}": size * expected[name] for name, size in sizes.items()}
    expected["unit"] = np.full(len(expected["label"]), "µm")
    assert_same_table(pixfuse.measure(LABELS, stack), expected)
    assert_same_table(pixfuse.measure(pixfuse.Stack(LABELS, "ZYX", spacing, units), stack), expected)
    both = pixfuse.measure(pixfuse.Stack(np.stack([LABELS] * 2, 1), "ZCYX"), stack)
    np.testing.assert_array_equal(both["mean"][both["page"] == 1], expected["mean_1"])


def test_masked_samples_are_left_out():
    image = np.ma.masked_less(IMAGE, 0)
    table = pixfuse.measure(np.ma.masked_equal(LABELS, 2), image)
    assert 2 not in table["label"] and np.isnan(table["mean_1"]).any()
    for row in range(0, len(table["label"]), 9):
        under = image[table["label"][row] == LABELS].astype(float)
        assert table["area"][row] == len(under)
        np.testing.assert_allclose([table[f"mean_{c}"][row] for c in (0, 1)], under.mean(axis=0).filled(np.nan))


@pytest.mark.parametrize(
    ("message", "arrays"),
    [
        ("must lie on them", (LABELS, IMAGE[1:])),
        ("must not be empty", (LABELS[:0],)),
        ("4 axes", (IMAGE,)),
        ("is no label", (IMAGE[0, ..., 0],)),
        ("does not fit int32", (LABELS.astype(np.int64) << 32,)),
    ],
)
def test_refusals(message, arrays):
    with pytest.raises(ValueError, match=message):
        pixfuse.measure(*arrays)


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_arrays_on_a_gpu(library):
    if not any(device.name == "cuda:0" for device in pixfuse.devices()):
        go_without("cuda", "there is no CUDA device")
    module = optional_module(library)
    upload = module.asarray if library == "cupy" else lambda array: module.from_numpy(array).cuda()
    expected = pixfuse.measure(LABELS, IMAGE)
    assert_same_table(pixfuse.measure(upload(LABELS.astype(np.int64)), upload(IMAGE)), expected)
    assert_same_table(pixfuse.measure(upload(LABELS), IMAGE), expected)
    assert_same_table(pixfuse.measure(LABELS, IMAGE, device="cuda"), expected)


def test_chunks_give_the_table_of_one_piece():
    da = optional_module("dask.array")
    labels, masked = da.from_array(LABELS.astype(np.int64), (3, 11, 13)), np.ma.masked_less(IMAGE, 0)
    assert_same_table(pixfuse.measure(labels, da.from_array(IMAGE, (2, 30, 20, 1))), pixfuse.measure(LABELS, IMAGE))
    assert_same_table(pixfuse.measure(labels, masked), pixfuse.measure(LABELS, masked))
    assert_same_table(pixfuse.measure(LABELS, da.from_array(IMAGE, 9)), pixfuse.measure(LABELS, IMAGE))
    assert_same_table(pixfuse.measure(labels, layout="nhw"), pixfuse.measure(LABELS, layout="nhw"))


@pytest.mark.parametrize("layout", ["dhw", "nhw", "chw"])
@pytest.mark.parametrize(
    "text",
    [
        "label connectivity=4",
        "invert | despeckle 6 of=black connectivity=4 | erode 3 | label | flip x",
        "dilate 1x3 | fillholes",
        "gaussian 1 | canny 60 200",
    ],
)
def test_objects_are_joined_across_chunks(text, layout):
    da = optional_module("dask.array")
    pipeline = pixfuse.Pipeline(text)
    lazy = pixfuse.dask.apply(pipeline, da.from_array(MASK, ((3, 1, 3), (11, 1, 18), 13)), layout=layout)
    assert_same(lazy.compute(), pipeline(MASK, layout=layout))
