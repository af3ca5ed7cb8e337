"""NumPy's masked arrays go in and come out, and files keep what is missing and where they lie."""

import copy
import pickle

import numpy as np
import pytest
from PIL import Image
from samples import noise
from scipy import ndimage

import pixfuse

SIZE = (12, 14)
GAPS = noise(SIZE, seed=5) < 60
NODATA, SCALE, TIE_POINTS, KEYS = 42113, 33550, 33922, 34735


def with_gaps(dtype="uint8", channels=None, **keywords):
    shape = SIZE if channels is None else (*SIZE, channels)
    mask = GAPS if channels is None else np.stack([np.roll(GAPS, shift, 1) for shift in range(channels)], -1)
    return np.ma.array((noise(shape) // 2 + 1).astype(dtype), mask=mask, **keywords)


def assert_same(found, expected, tolerance=0):
    assert isinstance(found, np.ma.MaskedArray) and found.shape == expected.shape
    np.testing.assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))
    np.testing.assert_allclose(found.compressed(), expected.compressed(), 0, tolerance)


def box_of_valid(image):
    size = (3, 3, 1)[: image.ndim]
    sums, counts = (
        ndimage.uniform_filter(np.float64(each), size, mode="nearest") for each in (image.filled(0), ~image.mask)
    )
    return np.ma.array(sums / np.maximum(counts, 1e-9), mask=image.mask)


@pytest.mark.parametrize("fill_value", [None, 0])
@pytest.mark.parametrize("channels", [None, 1, 3])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_a_filter_uses_the_valid_samples(dtype, channels, fill_value):
    image = with_gaps(dtype, channels, fill_value=fill_value)
    before = image.copy()
    result = pixfuse.box(image, 3, border="nearest")
    assert_same(result, box_of_valid(image), 1 if dtype == "uint8" else 1e-3)
    assert fill_value is None or result.fill_value == fill_value
    assert_same(pixfuse.flip(image, "x"), image[:, ::-1])
    np.testing.assert_array_equal(image.data, before.data)


@pytest.mark.parametrize("layout", ["chw", "nhw", "nchw", "nhwc", "dhw", "cdhw"])
def test_layouts(layout):
    image = with_gaps(channels=2)
    image = np.ma.stack([image, image[::-1]])
    image = image.transpose(0, 3, 1, 2) if layout != "nhwc" else image
    image = image[0] if len(layout) == 3 else image
    assert_same(pixfuse.invert(image, layout=layout), 255 - image)


def test_the_results_axes_are_those_of_a_plain_array():
    image = with_gaps(channels=3)
    assert_same(pixfuse.channel(image, 1), image[..., 1])
    assert_same(pixfuse.invert(image, out_layout="chw"), (255 - image).transpose(2, 0, 1))
    assert_same(pixfuse.invert(image[..., :1], out_layout="hw"), 255 - image[..., 0])
    assert_same(pixfuse.invert(image[..., 0], out_layout="hwc"), 255 - image[..., :1])
    assert_same(pixfuse.rgb(image[..., 0]), np.ma.stack([image[..., 0]] * 3, -1))
    assert pixfuse.flip(with_gaps(channels=4), "x", alpha=-1).alpha == 3


def test_a_fill_value_that_a_valid_sample_has_is_no_nodata():
    image = np.ma.array([[7, 7, 9]], "uint8", mask=[[0, 1, 0]], fill_value=7)
    assert pixfuse.flip(image, "x").tolist() == [[9, None, 7]]
    assert pixfuse.read(pixfuse.encode(image, "tif")).tolist() == [[7, None, 9]]


def test_stages_that_make_and_remove_gaps():
    samples = np.uint8([[0, 5, 200]])
    assert pixfuse.nodata(samples, 0).tolist() == [[None, 5, 200]]
    assert pixfuse.Pipeline("nodata 0 | threshold 100")(samples).tolist() == [[None, 0, 255]]
    assert pixfuse.Pipeline("nodata nan | add 1")(np.float32([[np.nan, 1]])).tolist() == [[None, 2]]
    for image in (with_gaps(), with_gaps(fill_value=0)):
        result = pixfuse.unmask(image, 201)
        assert not isinstance(result, np.ma.MaskedArray)
        np.testing.assert_array_equal(result, image.filled(201), strict=True)


def test_values_and_truths():
    image = with_gaps()
    _, values = pixfuse.Pipeline("otsu").with_values(image)
    assert values == pixfuse.Pipeline("otsu").with_values(image.compressed()[None])[1]
    assert_same(pixfuse.invert(image > 60), (image <= 60) * 255)


@pytest.mark.parametrize("fill_value", [None, 0])
@pytest.mark.parametrize("is_masked", [True, False])
def test_operands(is_masked, fill_value):
    image, other = with_gaps(), with_gaps(fill_value=fill_value)[::-1] // np.uint8(2) + np.uint8(1)
    image = image if is_masked else image.data
    named = pixfuse.Pipeline("add (load other)", other=other)
    for result in (pixfuse.add(image, other), named(image), pickle.loads(pickle.dumps(named))(image)):
        assert_same(result, other + image)
    assert_same(pixfuse.add(other, np.asarray(image)), other + np.asarray(image))
    batch = np.ma.stack([image, image]) if is_masked else np.stack([image, image])
    assert_same(pixfuse.add(batch, other, layout="nhw"), other + batch)
    assert_same(pixfuse.add(other + batch * np.uint8(0), np.asarray(batch), layout="nhw"), other + batch)


def test_out():
    image, out = with_gaps(), np.ma.zeros(SIZE, "uint8")
    assert pixfuse.invert(image, out=out) is out
    assert_same(out, 255 - image)
    for given, text in ((image, "invert"), (image.data, "nodata 3 | otsu")):
        with pytest.raises(ValueError, match="unmask"):
            pixfuse.Pipeline(text)(given, out=np.zeros(SIZE, "uint8"))
    assert not pixfuse.invert(image.data, out=out).mask.any()
    with pytest.raises(TypeError, match="filled"):
        pixfuse.Pipeline("invert").prepare(image, out=out)
    with pytest.raises(TypeError, match="filled"):
        pixfuse.fftmask(image.data, image)


def geotiff(path, samples, nodata=None, west=500000, system=32633):
    keys = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, system)
    tags = {SCALE: (30.0, 20.0, 0.0), TIE_POINTS: (0.0, 0.0, 0.0, float(west), 4100000.0, 0.0), KEYS: keys}
    Image.fromarray(samples).save(path, tiffinfo=tags | ({} if nodata is None else {NODATA: nodata}))
    return path


@pytest.mark.parametrize("nodata", ["-9999", "nan", "1e+20"])
def test_a_file_goes_round_with_its_nodata_and_its_place(tmp_path, nodata):
    heights = with_gaps("float32")
    source = geotiff(tmp_path / "a.tif", heights.filled(float(nodata)), nodata)
    image = pixfuse.read(source)
    assert_same(image, heights)
    pixfuse.run("gaussian 1 | crop 2 1 9 8", source, tmp_path / "command.tif")
    for like in (None, source):
        pixfuse.write(tmp_path / "b.tif", pixfuse.crop(pixfuse.gaussian(image, 1), 2, 1, 9, 8) * 1, like=like)
        with Image.open(tmp_path / "b.tif") as ours, Image.open(tmp_path / "command.tif") as commands:
            np.testing.assert_array_equal(ours, commands)
            np.testing.assert_equal(np.float32(ours.tag_v2[NODATA]), np.float32(nodata))
            assert ours.tag_v2[TIE_POINTS][3:5] == (500060, 4099980) and ours.tag_v2[KEYS][-1] == 32633


@pytest.mark.parametrize("nodata", [None, "0"])
@pytest.mark.parametrize(
    ("move", "expected"),
    [
        (lambda a: a[2:, 3:], [500090, 30, 0, 4099960, 0, -20]),
        (lambda a: a[::-1], [500000, 30, 0, 4099760, 0, 20]),
        (lambda a: a[:, ::2], [499985, 60, 0, 4100000, 0, -20]),
        (lambda a: a.T, [500000, 0, 30, 4100000, -20, 0]),
        (lambda a: np.sqrt(copy.deepcopy(a)[..., None] / 2 + 1).astype("f4"), [500000, 30, 0, 4100000, 0, -20]),
        (lambda a: pickle.loads(pickle.dumps(a)), [500000, 30, 0, 4100000, 0, -20]),
        (lambda a: a > 9, [500000, 30, 0, 4100000, 0, -20]),
        (lambda a: a[:, :12].swapaxes(0, 1), [500000, 0, 30, 4100000, -20, 0]),
        (lambda a: a.take([1, 0, *range(2, 12)], 0), None),
        (lambda a: np.roll(a, 1, 0), None),
        (lambda a: a[[1, 0, 2]], None),
        (lambda a: a[1:] + a[:-1], None),
        (pixfuse.spectrum, None),
    ],
)
def test_a_place_follows_numpy_or_is_dropped(tmp_path, move, expected, nodata):
    image = pixfuse.read(geotiff(tmp_path / "a.tif", with_gaps().filled(0), nodata))
    image = pixfuse.unmask(image, 0) if nodata and move is pixfuse.spectrum else image
    assert pixfuse.info(pixfuse.encode(move(image), "tif"))["geotransform"] == expected


@pytest.mark.parametrize(
    "compute",
    [
        lambda a: np.ma.masked_where(a > 99, a),
        np.ma.masked_invalid,
        lambda a: np.ma.array(a, mask=a > 99),
        lambda a: np.ma.masked_less(a, 9)[..., None].mean(-1),
    ],
)
@pytest.mark.parametrize("nodata", [None, "-1"])
def test_numpys_functions_of_masked_arrays_keep_the_place(tmp_path, compute, nodata):
    image = pixfuse.read(geotiff(tmp_path / "a.tif", with_gaps("float32").filled(-1), nodata))
    assert pixfuse.info(pixfuse.encode(compute(image), "tif"))["geotransform"] == [500000, 30, 0, 4100000, 0, -20]


@pytest.mark.parametrize("nodata", [None, "0"])
def test_a_system_without_a_code_is_kept(tmp_path, nodata):
    sinusoidal = (1, 1, 0, 4, 1024, 0, 1, 1, 2048, 0, 1, 4326, 3072, 0, 1, 32767, 3075, 0, 1, 24)
    with Image.open(geotiff(tmp_path / "a.tif", noise(SIZE), nodata)) as file:
        file.tag_v2[KEYS] = sinusoidal
        file.save(tmp_path / "b.tif", tiffinfo=file.tag_v2)
    image = pixfuse.read(tmp_path / "b.tif")
    pixfuse.write(tmp_path / "c.tif", pickle.loads(pickle.dumps(pixfuse.box(image[2:], 3) * 2)))
    with Image.open(tmp_path / "c.tif") as file:
        assert file.tag_v2[KEYS] == sinusoidal and file.tag_v2[TIE_POINTS][3:5] == (500000, 4099960)


def test_arrays_on_different_grids_are_refused(tmp_path):
    samples = noise(SIZE)
    here = pixfuse.read(geotiff(tmp_path / "a.tif", samples))
    beside = pixfuse.read(geotiff(tmp_path / "b.tif", np.roll(samples, -2, 1), west=500060))
    assert not pixfuse.sub(here[:, 2:], beside[:, :-2]).any()
    for operand in (beside, tmp_path / "b.tif"):
        with pytest.raises(pixfuse.PipelineError, match="different grids"):
            pixfuse.sub(here, operand)
    with pytest.raises(pixfuse.PipelineError, match="different reference systems"):
        pixfuse.sub(here, pixfuse.read(geotiff(tmp_path / "c.tif", samples, system=32634)))


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize("channels", [None, 3])
def test_a_mask_goes_round(tmp_path, name, channels):
    image = with_gaps("uint16", channels)
    pixfuse.write(tmp_path / name, image)
    assert_same(pixfuse.read(tmp_path / name), image)
    found = pixfuse.info(tmp_path / name)
    assert (found["channels"], found["mask"]) == (channels or 1, "per band" if channels else "per dataset")
    loading = pickle.loads(pickle.dumps(pixfuse.Pipeline(f"max (load '{tmp_path / name}')")))
    assert_same(loading(image.data), image)


def test_like_gives_its_nodata_to_an_array_without_one(tmp_path):
    source = geotiff(tmp_path / "a.tif", with_gaps().filled(0), "0")
    for image in (with_gaps(), with_gaps().filled(0), with_gaps("float32").filled(0)):
        assert pixfuse.info(pixfuse.encode(image, "tif", like=source))["nodata"] == 0
    assert pixfuse.info(pixfuse.encode(pixfuse.unmask(pixfuse.read(source), 0), "tif", like=source))["nodata"] is None
    with pytest.raises(OSError, match="unmask"):
        pixfuse.encode(with_gaps(), "png")


def test_tiles(tmp_path):
    pixfuse.write(tmp_path / "a.tif", with_gaps(), tiled=True)
    pixfuse.run("", tmp_path / "a.tif", tmp_path / "b.tif", cog=True)
    assert [pixfuse.info(tmp_path / name)["tile_size"] for name in ("a.tif", "b.tif")] == [[256, 256], [512, 512]]
    assert (tmp_path / "b.tif").read_bytes() == pixfuse.encode(pixfuse.read(tmp_path / "a.tif"), "tif", cog=True)


@pytest.mark.parametrize("axes", ["TYX", "ZYX"])
def test_stacks(tmp_path, axes):
    planes = np.stack([with_gaps().filled(0), with_gaps().filled(0)[::-1]])
    expected = np.ma.masked_equal(planes, 0)
    found = pixfuse.Pipeline("nodata 0 | threshold 60")(pixfuse.Stack(planes, axes, {axes[0]: 2}))
    assert_same(found, (expected > 60) * 255)
    pixfuse.write(tmp_path / "a.tif", found)
    stack = pixfuse.read_stack(tmp_path / "a.tif")
    assert_same(stack, found)
    assert (stack.axes, stack[::-1].spacing[axes[0]]) == (axes, 2)
    assert_same(pixfuse.invert(stack), 255 - found)
    assert_same(pixfuse.max(stack, stack[0]), np.ma.maximum(found, found[0]))
    assert_same(pixfuse.max(pixfuse.Stack(planes, axes), stack), np.ma.maximum(planes, found))
    assert pixfuse.invert(stack).axes == axes


@pytest.mark.parametrize(
    "move", [lambda a: a[::-1], lambda a: a[:, :12].T, lambda a: np.roll(a, 1, 0), lambda a: a[2:] + np.uint8(1)]
)
def test_a_place_that_a_plain_masked_array_cannot_follow_is_dropped(tmp_path, move):
    image = np.ma.array(pixfuse.read(geotiff(tmp_path / "a.tif", noise(SIZE))), mask=False)
    assert pixfuse.info(pixfuse.encode(move(image), "tif"))["geotransform"] is None


def test_a_stack_and_a_mask_go_together_in_either_order():
    planes = np.ma.masked_less(noise((3, 8, 9)), 60)
    for stack in (pixfuse.Stack(planes, "ZYX"), np.ma.masked_less(pixfuse.Stack(planes.data, "ZYX"), 60)):
        assert_same(pixfuse.project(stack, "min"), planes.min(0))
        assert stack.max(0).axes == "YX"


def test_masking_an_array_does_not_hide_its_alpha():
    image = pixfuse.read(pixfuse.encode(noise((4, 5, 4)), "png", alpha=3))
    np.testing.assert_array_equal(np.asarray(pixfuse.invert(np.ma.array(image, mask=False)))[..., 3], image[..., 3])
    for lost in (np.ma.masked_equal(image, 0), np.ma.array(image, mask=False)[::-1]):
        with pytest.raises(ValueError, match="give alpha="):
            pixfuse.invert(lost)


def test_batches(tmp_path):
    image, path = with_gaps(), geotiff(tmp_path / "a.tif", with_gaps().filled(0), "0")
    pipeline = pixfuse.Pipeline("threshold $level")
    for items in ([image, image], [path, path.read_bytes()]):
        assert_same(pipeline.batch(items, params={"level": [20, 90]}), np.ma.stack([image > 20, image > 90]) * 255)
    results, errors = pipeline.batch([image[:5], b"junk", image], params={"level": 20}, errors="report")
    assert [each is not None and each.shape for each in results] == [(5, 14), False, SIZE] and list(errors) == [1]
    assert pixfuse.sizes([image, path]).tolist() == [[14, 12]] * 2
    with pytest.raises(ValueError, match="unmask"):
        pipeline.batch([path], params={"level": 20}, out=np.zeros((1, *SIZE), "uint8"))


@pytest.mark.parametrize("chunks", [-1, 5])
@pytest.mark.parametrize("text", ["median 3 | crop 1 2 9 9", "channel 0 | otsu", "add (load $other)", "unmask 3"])
def test_dask(text, chunks):
    da = pytest.importorskip("dask.array")
    image, params = with_gaps(channels=2), {"other": with_gaps()[::-1]} if "$" in text else None
    lazy = pixfuse.dask.apply(text, da.from_array(image, chunks), params=params)
    found, expected = lazy.compute(scheduler="synchronous"), pixfuse.Pipeline(text)(image, params=params)
    assert isinstance(lazy._meta, np.ma.MaskedArray) == isinstance(expected, np.ma.MaskedArray) == (text != "unmask 3")
    assert_same(np.ma.asarray(found), np.ma.asarray(expected))
    lazy = pixfuse.dask.apply("nodata 0", da.from_array(image.filled(0), chunks))
    assert_same(lazy.compute(scheduler="synchronous"), image)
