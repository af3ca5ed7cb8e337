"""The function for each stage."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import assert_same, noise
from scipy import ndimage

import pixfuse
from pixfuse import Pipeline, _native

TABLE = subprocess.check_output([Path(pixfuse.__file__).with_name("pixfuse"), "ops", "--json"], text=True)
GENERATOR = Path(__file__).parents[2] / "python" / "generate_stages.py"
IMAGE, OTHER = noise((40, 50, 3)), noise((40, 50, 3), seed=2)


def test_the_functions_are_not_stale():
    fresh = subprocess.check_output([sys.executable, GENERATOR], input=TABLE, text=True)
    assert inspect.getsource(pixfuse.stages) == fresh, (
        "run: build/pixfuse ops --json | python3 python/generate_stages.py >python/pixfuse/stages.py"
    )


@pytest.mark.parametrize("operation", json.loads(TABLE), ids=lambda operation: operation["name"])
def test_each_is_typed_and_documented(operation):
    function = getattr(pixfuse, operation["name"])
    parameters = inspect.signature(function).parameters
    assert all(parameter.annotation is not inspect.Parameter.empty for parameter in parameters.values())
    assert function.__doc__.startswith(operation["summary"])
    for argument in operation["arguments"]:
        assert argument["name"] in parameters
        assert f"{argument['name']}: " in function.__doc__


def test_another_number_or_array_parses_nothing(monkeypatch):
    def calls(n):
        pixfuse.gaussian(IMAGE, (n, 0.5), radius=np.int64(n))
        pixfuse.normalize(IMAGE, [0.1 * n, 0.2, 0.3], n)
        assert_same(pixfuse.crop(IMAGE[n:], n, 2, 3 * n, 4), IMAGE[n + 2 : n + 6, n : 4 * n])
        assert_same(pixfuse.max(IMAGE[n:], OTHER[:-n]), np.maximum(IMAGE[n:], OTHER[:-n]))

    calls(1)
    monkeypatch.delattr(_native, "parse")
    for n in range(2, 12):
        calls(n)


def test_an_operand_may_be_out_too():
    total = OTHER.copy()
    assert_same(pixfuse.max(IMAGE, total[::-1], out=total), np.maximum(IMAGE, OTHER[::-1]))


WEIGHTS = np.array([[0, 0, 1], [0, 0, 0]])
CALLS = {
    "number": (lambda: pixfuse.threshold(IMAGE[..., 0], np.float32(99.5)), (IMAGE[..., 0] > 99.5) * np.uint8(255)),
    "pair": (lambda: pixfuse.erode(IMAGE, (7, 1), border="wrap"), ndimage.minimum_filter1d(IMAGE, 7, 1, mode="wrap")),
    "pair as text": (lambda: pixfuse.crop(IMAGE, "10x20"), IMAGE[10:30, 20:30]),
    "by position": (lambda: pixfuse.crop(IMAGE, 1, 2, 3, 4), IMAGE[2:6, 1:4]),
    "by name": (lambda: pixfuse.crop(IMAGE, x=1, y=2, width=3, height=4), IMAGE[2:6, 1:4]),
    "sides": (
        lambda: pixfuse.pad(IMAGE, 1, 2, 3, 4, border="wrap"),
        np.pad(IMAGE, ((2, 4), (1, 3), (0, 0)), "wrap"),
    ),
    "fills": (lambda: pixfuse.pad(IMAGE, to=(50, 41), fill=[1, 2, 3])[-1], np.tile(np.uint8([1, 2, 3]), (50, 1))),
    "share": (lambda: pixfuse.resize(IMAGE, "50%x100%", filter="nearest"), IMAGE[:, 1::2]),
    "halves": (lambda: pixfuse.cast(IMAGE / np.float32(7), "f16"), (IMAGE / np.float32(7)).astype(np.float16)),
    "operand list": (lambda: pixfuse.min(IMAGE, [7, 99, 200]), np.minimum(IMAGE, np.uint8([7, 99, 200]))),
    "repeats": (lambda: pixfuse.channel(IMAGE, 2, 0), IMAGE[..., [2, 0]]),
    "choice": (lambda: pixfuse.rotate(IMAGE, 90), np.rot90(IMAGE, -1)),
    "matrix": (lambda: pixfuse.correlate(IMAGE, WEIGHTS, border="wrap"), np.roll(IMAGE, (1, -1), (0, 1))),
    "lists": (lambda: pixfuse.correlate(IMAGE, WEIGHTS.tolist(), border="wrap"), np.roll(IMAGE, (1, -1), (0, 1))),
    "vector": (lambda: pixfuse.correlate(IMAGE, column="[1 0 0]", border="wrap"), np.roll(IMAGE, 1, 0)),
    "operand number": (lambda: pixfuse.min(IMAGE, 7), np.minimum(IMAGE, 7)),
    "operand text": (lambda: pixfuse.min(IMAGE, "invert # a comment"), np.minimum(IMAGE, 255 - IMAGE)),
    "operand array": (lambda: pixfuse.max(IMAGE, OTHER), np.maximum(IMAGE, OTHER)),
    "first operand": (lambda: pixfuse.sub(IMAGE, "", a=255), 255 - IMAGE),
    "mask": (lambda: pixfuse.mul(IMAGE, OTHER[..., 0] > 99), IMAGE * (OTHER[..., :1] > 99)),
    "doubles": (lambda: pixfuse.add(IMAGE, OTHER / 4), (IMAGE + OTHER / 4).astype(np.float32)),
    "planes": (lambda: pixfuse.max(IMAGE.T, OTHER.T, layout="chw"), np.maximum(IMAGE, OTHER).T),
    "batch": (lambda: pixfuse.max(np.stack([IMAGE, OTHER]), OTHER), np.stack([np.maximum(IMAGE, OTHER), OTHER])),
    "stack": (
        lambda: pixfuse.stack(IMAGE, OTHER, Pipeline("min (load array0)", array0=OTHER[::-1]), 9),
        np.dstack([OTHER, np.minimum(IMAGE, OTHER[::-1]), np.full((40, 50), 9, np.uint8)]),
    ),
    "large matrix": (lambda: pixfuse.correlate(IMAGE, np.pad([[1]], 6)), IMAGE),
    "params": (lambda: pixfuse.min(IMAGE, "max $low", params={"low": 9}, a=99), np.clip(IMAGE, 9, 99)),
    "picture": (lambda: pixfuse.fftmask(IMAGE, np.ones((40, 50), bool)), IMAGE),
}


@pytest.mark.parametrize("name", CALLS)
def test_each_kind_of_argument(name):
    call, wanted = CALLS[name]
    assert_same(call(), wanted)


@pytest.mark.parametrize(
    ("layout", "other_shape"), [(None, (2, 3, 5, 3)), (None, (2, 3, 5, 1)), ("nchw", (2, 1, 5, 3)), ("nhw", (2, 3, 5))]
)
def test_a_batch_as_the_operand_of_a_batch(layout, other_shape):
    batch, other = noise((2, 3, 5, 3)[: len(layout or "nhwc")]), noise(other_shape, seed=2)
    wanted = np.clip(batch.astype(int) - other + 9, 0, 255).astype(np.uint8)
    assert_same(pixfuse.sub(batch, other, offset=9, layout=layout), wanted)


@pytest.mark.parametrize("count", [2, 3])
def test_one_image_serves_a_batch_of_as_many_as_its_channels(count):
    batch, other = noise((count, 3, 4, 5)), noise((3, 4, 5), seed=2)
    assert_same(pixfuse.max(batch, other, layout="nchw"), np.maximum(batch, other))


def test_the_option_alpha_holds_for_operands_with_as_many_channels():
    first, second = noise((4, 5, 4)), noise((4, 5, 4), seed=2)
    wanted = np.dstack([np.maximum(first, second)[..., :3], first[..., 3]])
    assert_same(pixfuse.max(first, second, alpha=3), wanted)
    assert_same(pixfuse.max(first, second[..., :3], alpha=-1), wanted)
    assert_same(pixfuse.stack(first, second, alpha=3), np.dstack([second[..., :3], first[..., 3]]))
    marked = pixfuse.crop(second, (5, 4), alpha=3)
    assert_same(pixfuse.max(first, marked, alpha=None), np.maximum(first, second))


def test_rows_for_each_channel():
    result = pixfuse.normalize(IMAGE, (0.1, 0.2, 0.3), 0.5, out_layout="chw")
    np.testing.assert_allclose(result, ((IMAGE / 255 - (0.1, 0.2, 0.3)) / 0.5).transpose(2, 0, 1), atol=1e-5)


def test_an_array_or_a_file_that_changes_is_read_again(tmp_path):
    other, path = OTHER.copy(), tmp_path / 'a "b".png'
    for level in (10, 20):
        other[:] = level
        pixfuse.write(path, other)
        assert_same(pixfuse.max(IMAGE, other), np.maximum(IMAGE, level))
        assert_same(pixfuse.load(IMAGE, path), other)
        assert_same(pixfuse.max(IMAGE, f"LOAD '{path}'"), np.maximum(IMAGE, level))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pixfuse.median(IMAGE, 4), pixfuse.PipelineError, "median: size must be odd"),
        (lambda: pixfuse.gaussian(IMAGE, float("nan")), pixfuse.PipelineError, "sigma must be"),
        (lambda: pixfuse.gaussian(IMAGE, None), pixfuse.PipelineError, "sigma is missing"),
        (lambda: pixfuse.gaussian(IMAGE, (1, 2, 3, 4)), TypeError, "sigma must be one number, two, or for a volume"),
        (lambda: pixfuse.gaussian(IMAGE, (1, 2, 3)), pixfuse.PipelineError, "the image is flat"),
        (lambda: pixfuse.gaussian(IMAGE, "2 | invert"), TypeError, "a number or one word"),
        (lambda: pixfuse.gaussian(IMAGE, 2, border="mirorr"), pixfuse.PipelineError, "mirror"),
        (lambda: pixfuse.gaussian(IMAGE, 2, boder="wrap"), TypeError, "boder"),
        (lambda: pixfuse.correlate(IMAGE, np.ones((2, 2, 2))), TypeError, "a row or a matrix"),
        (lambda: pixfuse.add(IMAGE, "invert) | sub (invert"), pixfuse.PipelineError, r"has no \("),
        (lambda: pixfuse.add(IMAGE, OTHER[1:]), pixfuse.PipelineError, "same size"),
        (lambda: pixfuse.stack(IMAGE, "", None), TypeError, "None"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
