"""Pipeline.batch and sizes."""

import gc
import io
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import TRAIN, assert_same, crops, go_without, jpeg, median, noise, one_by_one

import pixfuse
from pixfuse import _device_array, _programs

MEDIAN = pixfuse.Pipeline("median 5x3")


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def device(request):
    if not any(each.name.startswith(request.param) and not each.problem for each in pixfuse.devices()):
        go_without(request.param, f"there is no {request.param} device")
    return request.param


def test_every_kind_of_item_gives_the_bytes_of_a_call(device, tmp_path):
    files = [jpeg(40 + 9 * at, 70 - 5 * at, at) for at in range(6)] + [pixfuse.encode(noise((33, 44)), "png")]
    for name in ("a.jpg", "é.jpg"):
        (tmp_path / name).write_bytes(files[0])
    arrays = [noise((50, 60, 3)), noise((90, 41, 3))[::-2], noise((31, 42)) > 99]
    paths = [tmp_path / "a.jpg", np.str_(tmp_path / "é.jpg")]
    buffers = [bytearray(files[1]), memoryview(files[2]), np.frombuffer(files[3], np.uint8)]
    params = crops(15)
    wanted = np.stack(one_by_one(TRAIN, files + arrays + paths + files[1:4], params, out_layout="chw"))
    items = files + arrays + paths + buffers
    for _ in range(2):
        assert_same(np.asarray(TRAIN.batch(items, params=params, out_layout="nchw", device=device)), wanted)
    out = np.zeros((15, 3, 12, 32), np.float16)
    view, lists = out[..., ::2], {name: np.asarray(value).tolist() for name, value in params.items()}
    assert TRAIN.batch(iter(items), params=lists, out=view, out_layout="nchw", device=device) is view
    assert_same(view, wanted)
    assert not out[..., 1::2].any()


def test_one_array_if_the_shapes_agree_whatever_came_before(device):
    flip, small, large = pixfuse.Pipeline("flip y"), noise((2, 8, 9, 3)), noise((2, 11, 7, 3))
    for items in (small, large, [small[0], large[0]], small, [small[0], small[1].astype(np.uint16)], small[:1]):
        results = flip.batch(items, device=device)
        agree = len({(item.shape, item.dtype) for item in items}) == 1
        assert type(results) is (np.ndarray if agree else list)
        for result, item in zip(results, items, strict=True):
            assert_same(result, item[::-1])
    assert MEDIAN.batch([], device=device) == []


def test_layouts():
    gray, planes = noise((2, 8, 9)), noise((2, 3, 8, 9))
    assert MEDIAN.batch(planes, layout="chw").shape == (2, 3, 8, 9)
    assert MEDIAN.batch(gray, out_layout="nhw").shape == (2, 8, 9)
    assert MEDIAN.batch(gray[..., None]).shape == (2, 8, 9, 1)
    assert MEDIAN.batch([pixfuse.encode(gray[0], "png")]).shape == (1, 8, 9)
    assert MEDIAN.batch(gray, out_layout="chw").shape == (2, 1, 8, 9)
    assert_same(MEDIAN.batch(gray, out=np.empty_like(gray)), np.stack([median(each) for each in gray]))
    assert_same(MEDIAN.batch(planes, layout="chw", out=np.empty_like(planes)), MEDIAN(planes, layout="nchw"))
    with pytest.raises(ValueError, match=r"item 1: .*layout="):
        MEDIAN.batch([gray[0], planes[0]])
    with pytest.raises(ValueError, match="needs the axis c"):
        MEDIAN.batch(planes, layout="chw", out_layout="nhw")


def test_alpha_and_meanings_count_as_in_a_call():
    png = pixfuse.encode(noise((20, 30, 4)), "png", alpha=3)
    shrink, marked = pixfuse.Pipeline("resize 10x10"), pixfuse.read(png)
    wanted = np.stack([shrink(marked)] * 2)
    assert_same(shrink.batch([png, marked], out=np.empty((2, 10, 10, 4), np.uint8)), wanted)
    for results in (shrink.batch([png, marked]), shrink.batch([np.asarray(marked)] * 2, alpha=3)):
        assert_same(results, wanted)
        assert results.alpha == 3
    assert_same(shrink.batch([marked], alpha=None)[0], shrink(np.asarray(marked)))
    twelve_bits = pixfuse.read(b"P5 2 1 4095\n\x07\x00\x09\x00", raw=True)
    assert pixfuse.Pipeline("threshold 50%").batch([twelve_bits]).tolist() == [[[0, 255]]]


def test_operands_for_all_or_for_each(device):
    images, others = noise((3, 8, 9)), noise((3, 8, 9), seed=2)
    brighter = pixfuse.Pipeline("max (load $b)")
    assert_same(brighter.batch(images, params={"b": others[0]}, device=device), np.maximum(images, others[0]))
    assert_same(brighter.batch(images, params={"b": list(others)}, device=device), np.maximum(images, others))


def test_items_that_fail(device, tmp_path):
    good = jpeg(60, 50)
    items = [
        good,
        good[:-300],
        tmp_path / "absent.jpg",
        np.zeros((50, 60), np.complex64),
        None,
        jpeg(18, 12),
        good,
        noise((2, 50, 60, 3)),
    ]
    kinds = {1: OSError, 2: FileNotFoundError, 3: TypeError, 4: TypeError, 5: pixfuse.PipelineError, 7: ValueError}
    options, wanted = {"params": crops(8), "device": device}, np.stack(one_by_one(TRAIN, [good] * 8, crops(8)))
    wanted[list(kinds)] = 0
    for out in (None, None, np.ones_like(wanted)):
        results, errors = TRAIN.batch(items, errors="report", out=out, **options)
        assert_same(np.asarray(results), wanted)
        assert {index: type(error) for index, error in errors.items()} == kinds
        assert all(error.index == index and f"item {index}: " in str(error) for index, error in errors.items())
    with pytest.raises(OSError, match=r"^item 1: "):
        TRAIN.batch(items, **options)
    results, _ = MEDIAN.batch([good, good[:-300], b"", jpeg(18, 12)], errors="report", device=device)
    assert [getattr(result, "shape", None) for result in results] == [(50, 60, 3), None, None, (12, 18, 3)]
    assert MEDIAN.batch([b"no image"], errors="report", device=device)[0] == [None]


def test_options_for_reading():
    cut = jpeg(60, 50)[:-300]
    with pytest.warns(pixfuse.DamageWarning, match="item 0"):
        found = MEDIAN.batch([cut], tolerant=True)
    with pytest.warns(pixfuse.DamageWarning):
        assert_same(found[0], median(pixfuse.read(cut, tolerant=True)))
    with pytest.raises(OSError, match="item 0"):
        MEDIAN.batch([jpeg(60, 50)], max_pixels=100)
    with pytest.raises(OSError, match=r"item 0: .*2 pages"):
        MEDIAN.batch([pixfuse.encode(noise((2, 8, 9)), "tiff", layout="nhw")])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"params": {}}, TypeError, r"no value for \$n"),
        ({"params": {"n": [1]}}, ValueError, "1 numbers for 2 items"),
        ({"params": {"n": ["1", "2"]}}, TypeError, "real number"),
        ({"out": np.zeros((3, 8, 9), np.uint8)}, ValueError, "room for 3"),
        ({"out": np.zeros((2, 8, 8), np.uint8)}, ValueError, "item 0"),
        ({"out": np.broadcast_to(np.uint8(0), (2, 8, 9))}, ValueError, "read-only"),
        ({"out_layout": "whc"}, ValueError, "out_layout"),
        ({"errors": "ignore"}, ValueError, "report"),
        ({"parameters": {}}, TypeError, "parameters"),
    ],
)
def test_wrong_calls(options, error, words):
    with pytest.raises(error, match=words):
        pixfuse.Pipeline("add $n").batch(noise((2, 8, 9)), **{"params": {"n": 1}} | options)


def test_what_out_cannot_hold():
    rgb, rgba = (pixfuse.encode(noise((8, 9, count)), "png", alpha=alpha) for count, alpha in ((3, None), (4, 3)))
    with pytest.raises(ValueError, match='out_layout="nchw"'):
        MEDIAN.batch([rgb], out=np.empty((1, 3, 8, 9), np.uint8), errors="report")
    with pytest.raises(ValueError, match=r"^out has room for float32 .* uint8"):
        MEDIAN.batch([rgb], out=np.empty((1, 8, 9, 3), np.float32), errors="report")
    with pytest.raises(ValueError, match=r"item 1: .*flatten"):
        MEDIAN.batch([io.BytesIO(rgb), rgba], out=np.empty((2, 8, 9, 3), np.uint8))


def test_one_file_is_no_list_and_out_is_no_item():
    with pytest.raises(TypeError, match="list"):
        MEDIAN.batch("photo.jpg")
    images = noise((2, 8, 9))
    with pytest.raises(ValueError, match="overlaps"):
        MEDIAN.batch(images[::-1], out=images)


def test_threads_share_a_pipeline_and_nothing_is_held():
    stacks = [noise((5, 20 + seed % 3, 30), seed=seed) for seed in range(24)]
    with ThreadPoolExecutor(4) as pool:
        for found, stack in zip(pool.map(MEDIAN.batch, stacks), stacks, strict=True):
            assert_same(found, np.stack([median(image) for image in stack]))
    pipeline, image = pixfuse.Pipeline("invert"), noise((8, 9))
    held = [weakref.ref(each) for each in (pipeline, image, pipeline.batch([image]))]
    del pipeline, image
    gc.collect()
    assert [each() for each in held] == [None] * 3


def test_sizes():
    assert pixfuse.sizes([jpeg(60, 50), noise((8, 9, 3))]).tolist() == [[60, 50], [9, 8]]
    found, errors = pixfuse.sizes([b"no image", jpeg(60, 50)], errors="report")
    assert (found.tolist(), list(errors)) == ([[0, 0], [60, 50]], [0])
    assert pixfuse.sizes([]).shape == (0, 2)
    with pytest.raises(OSError, match="item 1"):
        pixfuse.sizes([jpeg(60, 50), b"no image"])


@pytest.mark.parametrize(("sample_type", "dtype"), list(enumerate(["uint8", "uint16", "float32", "float16"])))
def test_a_device_array_lends_its_memory(sample_type, dtype):
    """On the CPU, where NumPy can borrow it."""
    images = noise((2, 5, 7, 3)).astype(dtype)
    _, array = _device_array.allocate(_programs.open_device("cpu"), -1, [((3, 3), 0), (images.shape, sample_type)])
    pixfuse._native.run(
        *pixfuse.Pipeline("").prepare(images, out=images.copy()).args[:2], (array.__dlpack__(), None, None), (), 0
    )
    assert_same(np.asarray(array), images)
    borrowed = np.from_dlpack(array[-1])
    del array, _
    gc.collect()
    assert_same(borrowed, images[1])


def test_each_image_of_a_batch_has_its_own_angle(device):
    images, angles = [noise((40 + 9 * i, 90 - 7 * i, 3), seed=i) for i in range(6)], [0, 7.5, -13, 90, -270, 1000]
    found = pixfuse.Pipeline("rotate $a size=48").batch(images, params={"a": angles}, device=device)
    expected = [pixfuse.rotate(image, a, size=48, device="cpu") for image, a in zip(images, angles, strict=True)]
    assert_same(found, np.stack(expected))
