"""Files of several pages, and stacks, with tifffile on the other side."""

import io
import pickle
import time

import numpy as np
import pytest
from samples import assert_same, noise, optional_module
from scipy import ndimage

import pixfuse
from pixfuse import _native, _readers

tifffile = optional_module("tifffile")

SAMPLES = noise((2, 3, 2, 8, 10), "uint16")
SPACING = {"T": 30, "Z": 1.5, "Y": 0.25, "X": 0.2}
UNITS = {"T": "s", "Z": "µm", "Y": "µm", "X": "µm"}


def described():
    return pixfuse.Stack(SAMPLES, "TZCYX", SPACING, UNITS, ["DAPI", "GFP"])


@pytest.fixture
def five_pages(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((5, 8, 10)), metadata=None)
    return tmp_path / "a.tif"


def test_several_pages_are_never_taken_for_one(five_pages):
    with pytest.raises(ValueError, match=r"a\.tif has 5 pages.*page=.*pages\(path\).*read_stack\(path\)"):
        pixfuse.read(five_pages)
    for source in (five_pages, five_pages.read_bytes()):
        assert_same(np.stack(list(pixfuse.pages(source))), noise((5, 8, 10)))
        assert_same(pixfuse.read_stack(source), noise((5, 8, 10)))
    assert pixfuse.read_stack(five_pages).axes == "IYX"
    with pytest.raises(FileNotFoundError):
        pixfuse.pages(five_pages.with_name("b.tif"))


def test_a_loop_over_pages_opens_the_file_once_and_sees_it_change(five_pages, monkeypatch):
    opened, open_reader = [], _native.open_reader
    monkeypatch.setattr(_native, "open_reader", lambda *args: opened.append(1) or open_reader(*args))
    time.sleep(2 * _readers._SETTLING_NS / 1e9)
    for page in (0, 1, 3, 3, 2):
        assert_same(pixfuse.read(five_pages, page=page), noise((5, 8, 10))[page])
    assert len(opened) == 1
    tifffile.imwrite(five_pages, noise((5, 8, 10), seed=2), metadata=None)
    assert_same(pixfuse.read(five_pages, page=2), noise((5, 8, 10), seed=2)[2])


def test_pages_that_differ_are_no_stack(five_pages):
    tifffile.imwrite(five_pages, noise((4, 4)), append="force", metadata=None)
    assert [page.shape for page in pixfuse.pages(five_pages)] == [(8, 10)] * 5 + [(4, 4)]
    with pytest.raises(ValueError, match=r"page 5 differs.*pixfuse\.pages"):
        pixfuse.read_stack(five_pages)


def test_a_batch_is_written_as_pages():
    content = pixfuse.encode(noise((5, 8, 10)), "tif", layout="nhw")
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        assert_same(np.stack([page.asarray() for page in file.pages]), noise((5, 8, 10)))


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_there_and_back(tmp_path, truncate):
    said = {"axes": "TZCYX", "spacing": 1.5, "unit": "um", "finterval": 30}
    tifffile.imwrite(tmp_path / "a.tif", SAMPLES, imagej=True, truncate=truncate, resolution=(5, 4), metadata=said)
    stack = pixfuse.read_stack(tmp_path / "a.tif")
    assert_same(stack, SAMPLES)
    assert (stack.axes, stack.spacing) == ("TZCYX", pytest.approx(SPACING))
    pixfuse.write(tmp_path / "b.tif", stack[:, ::2, :, :, ::2])
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert_same(file.asarray(), SAMPLES[:, ::2, :, :, ::2])
        assert (file.series[0].axes, file.pages[0].resolution) == ("TZCYX", pytest.approx((2.5, 4)))
        assert (file.imagej_metadata["spacing"], file.imagej_metadata["finterval"]) == (3, 30)


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (2, 1, 0, 3, 4), (0, 1, 3, 4, 2)])
@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif"])
def test_a_stack_is_written_in_any_order_of_axes(tmp_path, name, order):
    pixfuse.write(tmp_path / name, described().transpose(order))
    with tifffile.TiffFile(tmp_path / name) as file:
        assert (file.is_ome, file.is_imagej) == ("ome" in name, "ome" not in name)
        assert_same(file.asarray().transpose([file.series[0].axes.index(axis) for axis in "TZCYX"]), SAMPLES)
    again = pixfuse.read_stack(tmp_path / name)
    assert (again.spacing, again.units, again.channel_names) == (pytest.approx(SPACING), UNITS, ("DAPI", "GFP"))


def test_a_stack_of_colour(tmp_path):
    pixfuse.write(tmp_path / "a.tif", pixfuse.Stack(noise((2, 8, 10, 3)), "ZYXS", {"Z": 2}))
    assert_same(tifffile.imread(tmp_path / "a.tif"), noise((2, 8, 10, 3)))
    stack = pixfuse.read_stack(tmp_path / "a.tif")
    assert (stack.axes, pixfuse.gray(stack).axes, pixfuse.rgb(pixfuse.gray(stack)).axes) == ("ZYXS", "ZYX", "ZYXS")


@pytest.mark.parametrize(
    ("change", "axes", "spacing", "names"),
    [
        (lambda a: a[0, :, 1], "ZYX", {"Z": 1.5, "Y": 0.25, "X": 0.2}, None),
        (lambda a: a[0, ::2, ::-1, 1:, ::3], "ZCYX", {"Z": 3, "Y": 0.25, "X": 0.6}, ("GFP", "DAPI")),
        (lambda a: a[0][[0, 2, 1]][:, [1]], "ZCYX", {"Y": 0.25, "X": 0.2}, ("GFP",)),
        (lambda a: a[0].max(axis=0), "CYX", {"Y": 0.25, "X": 0.2}, ("DAPI", "GFP")),
        (lambda a: np.rot90(a[0, 0, 0]), "YX", {"Y": 0.2, "X": 0.25}, None),
        (lambda a: a[0, :, 0, 3], "ZX", {"Z": 1.5, "X": 0.2}, None),
        (lambda a: pickle.loads(pickle.dumps((a / 2).astype("f4"))), "TZCYX", SPACING, ("DAPI", "GFP")),
        (lambda a: pixfuse.crop(a, (4, 4)), "TZCYX", SPACING, ("DAPI", "GFP")),
        (lambda a: pixfuse.resize(a, (5, 2)), "TZCYX", SPACING | {"Y": 1, "X": 0.4}, ("DAPI", "GFP")),
        (lambda a: pixfuse.rotate(a, 90), "TZCYX", SPACING | {"Y": 0.2, "X": 0.25}, ("DAPI", "GFP")),
    ],
)
def test_the_description_stays_true(change, axes, spacing, names):
    changed = change(described())
    assert (changed.axes, changed.spacing, changed.channel_names) == (axes, pytest.approx(spacing), names)
    assert changed.units == {axis: UNITS[axis] for axis in spacing}


@pytest.mark.parametrize(
    "change", [lambda a: a.reshape(12, 8, 10), lambda a: a[None], lambda a: a[[0, 1], [1, 2]], lambda a: a.ravel()]
)
def test_or_it_goes(change):
    assert not hasattr(change(described()), "axes")


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("crop 4x4 | flip x", {}),
        ("resize 5x8 | crop 2x2", {"X": 2 * SPACING["X"]}),
        ("rotate 90", {"X": SPACING["Y"], "Y": SPACING["X"]}),
        ("spectrum", None),
    ],
)
def test_the_size_of_a_pixel_follows_the_pipeline(text, changed):
    wanted = {axis: SPACING[axis] for axis in "TZ"} if changed is None else SPACING | changed
    assert pixfuse.Pipeline(text)(described()).spacing == pytest.approx(wanted)


def test_a_pipeline_takes_a_stack_plane_by_plane():
    wanted = ndimage.median_filter(SAMPLES, (1, 1, 1, 3, 5), mode="mirror")
    assert_same(pixfuse.median(described(), (5, 3)), wanted)
    assert_same(pixfuse.median(np.moveaxis(described(), 2, -1), (5, 3)), np.moveaxis(wanted, 2, -1))
    assert_same(pixfuse.min(described(), SAMPLES[0, 0, 0]), np.minimum(SAMPLES, SAMPLES[0, 0, 0]))
    assert_same(pixfuse.min(described(), described()[::-1]), np.minimum(SAMPLES, SAMPLES[::-1]))
    assert_same(pixfuse.min(described(), described()[::-1].swapaxes(0, 2)), np.minimum(SAMPLES, SAMPLES[::-1]))
    flat = described()[:, 0]
    assert_same(pixfuse.min(flat, flat[::-1].swapaxes(0, 1)), np.minimum(SAMPLES, SAMPLES[::-1])[:, 0])
    with pytest.raises(ValueError, match="positions on the axis Z"):
        pixfuse.min(flat, described())


@pytest.mark.parametrize(
    "arguments", [("ZYX",), ("TZZYX",), ("TZCYX", {"I": 1}), ("TZCYX", {"Z": 0}), ("TZCYX", {}, {}, ["one"])]
)
def test_a_wrong_description_is_refused(arguments):
    with pytest.raises(ValueError, match=r"axes|name"):
        pixfuse.Stack(SAMPLES, *arguments)
