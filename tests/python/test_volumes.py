"""Arrays with d in their layout, and Stacks with an axis Z, are volumes."""

import numpy as np
import pytest
from samples import assert_same, noise, optional_module
from scipy import ndimage

import pixfuse
from pixfuse import Pipeline

LAYOUTS = ("dhw", "dhwc", "cdhw", "ndhw", "ndhwc", "ncdhw")
NDHWC = noise((2, 5, 8, 11, 3), "uint16")
SPACING = {"T": 2.5, "Z": 1.5, "Y": 0.4, "X": 0.2}
UNITS = {"T": "s", "Z": "µm", "Y": "µm", "X": "µm"}


def arranged(array, layout, axes="ndhwc"):
    """A contiguous array of that layout, with the first position of each other axis."""
    kept = array[tuple(slice(None) if axis in layout else 0 for axis in axes)]
    present = [axis for axis in axes if axis in layout]
    return np.ascontiguousarray(kept.transpose([present.index(axis) for axis in layout]))


def dilated(array=NDHWC):
    """What `dilate 5x1x3` gives."""
    return ndimage.maximum_filter(array, (1, 3, 1, 5, 1), mode="nearest")


def stack_of(axes, array=NDHWC):
    names = ["a", "b", "c"] if "C" in axes else None
    described = ({axis: each[axis] for axis in axes if axis in each} for each in (SPACING, UNITS))
    return pixfuse.Stack(arranged(array, axes.replace("S", "C"), "TZYXC"), axes, *described, names)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(layout):
    volume, flat = arranged(NDHWC, layout), layout.replace("d", "")
    assert_same(pixfuse.dilate(volume, (5, 1, 3), layout=layout), arranged(dilated(), layout))
    assert_same(pixfuse.project(volume, "max", layout=layout), arranged(NDHWC.max(1), flat, "nhwc"))
    assert_same(Pipeline("resize 11x8x10 filter=nearest")(volume, layout=layout), arranged(NDHWC.repeat(2, 1), layout))
    assert_same(pixfuse.dilate(volume, (5, 1), layout=layout), ndimage.maximum_filter1d(volume, 5, layout.index("w")))


def test_a_gaussian_is_scipys_in_the_order_x_y_z():
    volume = noise((9, 12, 14), "float32")
    wanted = ndimage.gaussian_filter(volume, (0.5, 1, 1.5), mode="mirror")
    np.testing.assert_allclose(pixfuse.gaussian(volume, (1.5, 1, 0.5), layout="dhw"), wanted, atol=2e-4)


@pytest.mark.parametrize("out_layout", ["ndhwc", "ncdhw"])
@pytest.mark.parametrize("layout", ["ndhwc", "ncdhw"])
def test_out_may_have_any_strides_and_another_layout(layout, out_layout):
    wanted = arranged(dilated(), out_layout)
    room = np.zeros([2 * length for length in wanted.shape], np.uint16)
    out = room[::2, ::-2, ::2, ::2, ::2]
    assert Pipeline("dilate 5x1x3")(arranged(NDHWC, layout), layout=layout, out_layout=out_layout, out=out) is out
    assert_same(out, wanted)
    assert room.sum() == wanted.sum()


def test_projections_fill_out_and_a_prepared_call():
    volumes, out = arranged(NDHWC, "ncdhw"), np.empty((2, 8, 11, 3), np.float32)
    call = Pipeline("project sum").prepare(volumes, layout="ncdhw", out_layout="nhwc", out=out)
    volumes //= 2
    call()
    assert_same(out, (NDHWC // 2).sum(1, np.float32))


@pytest.mark.parametrize("own", ["ncdhw", "cdhw", "chw", "hw"])
def test_an_operand_lacks_n_and_then_d(own):
    operand, volumes = arranged(NDHWC[::-1, ::-1], own), arranged(NDHWC, "ncdhw")
    spread = operand[:, None] if own == "chw" else operand
    found = Pipeline("min (load $a) | project max")(volumes, layout="ncdhw", params={"a": operand})
    assert_same(found, np.minimum(volumes, spread).max(2))


def test_a_file_of_as_many_pages_goes_slice_by_slice(tmp_path):
    volumes = arranged(NDHWC, "ndhw")
    pixfuse.write(tmp_path / "a.tif", volumes[0, ::-1], layout="dhw")
    assert pixfuse.read_stack(tmp_path / "a.tif").axes == "ZYX"
    assert_same(pixfuse.max(volumes, tmp_path / "a.tif", layout="ndhw"), np.maximum(volumes, volumes[0, ::-1]))


def test_values_are_for_each_volume():
    volumes = np.uint8([[[[0, 2]], [[100, 102]]], [[[10, 12]], [[200, 202]]]])
    masks, values = Pipeline("otsu").with_values(volumes, layout="ndhw")
    assert (masks[:, 1] == 255).all() and not masks[:, 0].any()
    levels = [Pipeline("otsu").with_values(volume.reshape(1, 4))[1]["otsu"] for volume in volumes]
    assert values == {"otsu": levels}
    assert Pipeline("otsu").with_values(volumes[1], layout="dhw")[1] == {"otsu": levels[1]}
    assert Pipeline("otsu").with_values(pixfuse.Stack(volumes.swapaxes(0, 1), "ZCYX"))[1] == values


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("for volumes give layout", lambda: pixfuse.invert(NDHWC)),
        ("ndhwc or ncdhw, not 'dhwc'", lambda: pixfuse.invert(NDHWC, layout="dhwc")),
        ("needs the axis d", lambda: pixfuse.invert(NDHWC, layout="ndhwc", out_layout="nhwc")),
        ("cannot have the axis d", lambda: pixfuse.project(NDHWC, "max", layout="ndhwc", out_layout="dhwc")),
        ("needs the axis n", lambda: pixfuse.invert(NDHWC, layout="ndhwc", out_layout="dhwc")),
        ("at least one", lambda: pixfuse.invert(NDHWC[:0], layout="ndhwc")),
        ("as many as the image", lambda: pixfuse.min(NDHWC, NDHWC[[0, 1, 0]], layout="ndhwc")),
        ("overlap", lambda: pixfuse.invert(NDHWC, layout="ndhwc", out=NDHWC[::-1])),
        ("overlap", lambda: pixfuse.invert(stack := stack_of("ZCYX"), out=stack[:, ::-1])),
        ("but the result is of", lambda: pixfuse.project(stack_of("ZCYX"), "max", out=np.empty((8, 11), np.uint16))),
        ("2 positions on the axis C", lambda: pixfuse.min(stack_of("ZCYX"), stack_of("CYX")[:2])),
        ("takes no volumes", lambda: Pipeline("").batch([NDHWC[0]], layout="dhwc")),
        ("give a volume in params", lambda: Pipeline("min (load a)", a=NDHWC[0], layout="dhwc")),
        ("volume", lambda: pixfuse.gaussian(NDHWC[..., 0][0], (1, 1, 1), layout="nhw")),
    ],
)
def test_what_does_not_fit_is_refused(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("axes", ["ZYX", "ZCYX", "CZYX", "TZCYX", "ZYXS", "YXZ", "SZTYX"])
def test_a_stack_is_a_volume_by_its_axes(axes):
    stack = stack_of(axes)
    for pipeline, wanted, scale in (
        ("dilate 5x1x3", stack_of(axes, dilated()), 1),
        ("resize 11x8x10 filter=nearest", stack_of(axes, NDHWC.repeat(2, 1)), 0.5),
        ("project max", stack_of(axes.replace("Z", ""), NDHWC.max(1, keepdims=True)), None),
    ):
        out = np.empty(wanted.shape, np.uint16)
        found = Pipeline(pipeline)(stack)
        assert_same(found, wanted)
        assert_same(Pipeline(pipeline)(stack, out=out), wanted)
        assert (found.axes, found.units, found.channel_names) == (wanted.axes, wanted.units, wanted.channel_names)
        assert found.spacing == wanted.spacing | ({"Z": 1.5 * scale} if scale else {})


@pytest.mark.parametrize("axes", ["TZCYX", "CYX", "ZYX", "YX", "CZYX"])
def test_a_stacks_operand_goes_by_its_own_axes(axes):
    other = NDHWC[::-1, ::-1]
    spread = other[tuple(slice(None) if axis in axes else slice(1) for axis in "TZYXC")]
    assert_same(pixfuse.min(stack_of("TZCYX"), stack_of(axes, other)), stack_of("TZCYX", np.minimum(NDHWC, spread)))


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("axes", ["TZCYX", "TICYX"])
@pytest.mark.parametrize(("lengths", "saved_as"), [((3,), "ZYX"), ((3, 3), None), ((2, 3, 3), "IYX")])
def test_a_loaded_file_goes_with_a_stack_as_in_the_command(tmp_path, lengths, saved_as, axes, is_masked):
    """A page for each channel goes before one for each slice."""
    samples, loaded = noise((2, 3, 3, 8, 9)), noise((*lengths, 8, 9))[..., ::-1]
    pages = pixfuse.Stack(loaded.reshape(-1, 8, 9), saved_as) if saved_as else pixfuse.Stack(loaded, axes[1:])
    pixfuse.write(tmp_path / "b.tif", pages)
    stack = pixfuse.Stack(samples, axes)
    stack = pixfuse.nodata(stack, 0) if is_masked else stack
    found = Pipeline(f"max (load '{tmp_path / 'b.tif'}') | add $n")(stack, params={"n": 0})
    assert_same(np.asarray(found), np.maximum(samples, loaded) * ((samples > 0) | (not is_masked)))


def test_a_result_is_written_with_its_axes(tmp_path):
    pixfuse.write(tmp_path / "a.tif", pixfuse.resize(stack_of("TZCYX"), (22, 8, 10)))
    again = pixfuse.read_stack(tmp_path / "a.tif")
    assert (again.axes, again.channel_names) == ("TZCYX", ("a", "b", "c"))
    assert again.spacing == pytest.approx(SPACING | {"Z": 0.75, "X": 0.1})


def test_axes_are_named_for_a_plain_file(tmp_path):
    volume = arranged(NDHWC, "dhw")[:4]
    pixfuse.write(tmp_path / "a.tif", volume, layout="nhw")
    assert_same(pixfuse.read_stack(tmp_path / "a.tif", axes="Z,C=2"), volume.reshape(2, 2, 8, 11))
    (report,) = pixfuse.run("project max | otsu", tmp_path / "a.tif", tmp_path / "b.tif", axes="C=2,Z")
    masks, values = Pipeline("otsu").with_values(volume.reshape(2, 2, 8, 11).max(1), layout="nhw")
    assert report["values"] == values
    assert_same(pixfuse.read_stack(tmp_path / "b.tif"), masks)


def test_tensors_are_volumes_too():
    torch = optional_module("torch")
    volumes = torch.from_numpy(arranged(NDHWC, "ncdhw").astype(np.float32))
    assert torch.equal(pixfuse.project(volumes, "max", layout="ncdhw"), volumes.amax(2))
