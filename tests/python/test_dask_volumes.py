"""Volumes that are chunked along Z too give the bytes of one piece."""

import numpy as np
import pytest
from samples import assert_same, noise, optional_module

import pixfuse
from pixfuse import Pipeline

optional_module("dask")
da = optional_module("dask.array")

VOLUME = noise((11, 14, 17), "float32")


def check(pipeline, volume=VOLUME, chunks=(3, 8, 9), layout="dhw", **options):
    lazy = pixfuse.dask.apply(pipeline, da.from_array(volume, chunks), layout=layout, **options)
    wanted = Pipeline(pipeline)(volume, layout=layout, **options)
    assert (lazy.shape, lazy.dtype) == (wanted.shape, wanted.dtype)
    assert_same(lazy.compute(scheduler="synchronous"), wanted)
    return lazy


@pytest.mark.parametrize("border", ["mirror", "reflect", "nearest", "wrap", "constant fill=1"])
@pytest.mark.parametrize("window", ["gaussian 1x1x0.7", "box 1x3x25", "median 3x3x3", "open 3x5x5 shape=disk"])
def test_windows_along_z(window, border):
    check(f"{window} border={border}")


@pytest.mark.parametrize("chunks", [(1, 14, 17), (4, 5, 17), (11, 14, 17)])
@pytest.mark.parametrize(
    "pipeline",
    [
        "gaussian 1 | flip y",
        "stretch | gaussian 1x1x1 | otsu",
        "contrast 1.5 | box 1x1x3",
        "resize 9x20x4 | resize 9x20x13 filter=linear",
        "gamma 0.5 | project sum | invert | equalize",
        "sub (project max) (median 3x3x3 | project mean)",
        "convert u8 | project min",
    ],
)
def test_stages_that_reach_further(pipeline, chunks):
    check(pipeline, chunks=chunks)


def test_chunks_along_z_are_kept_and_slices_may_be_transformed():
    assert check("box 3x3x3").chunks == ((3, 3, 3, 2), (8, 6), (9, 8))
    assert check("lowpass 0.2 | box 1x1x3", chunks=(3, 14, 17)).numblocks == (4, 1, 1)
    with pytest.raises(pixfuse.PipelineError, match="whole image"):
        check("lowpass 0.2")


@pytest.mark.parametrize("layout", ["dhwc", "cdhw", "ndhw", "ndhwc", "ncdhw"])
@pytest.mark.parametrize("pipeline", ["box 3x3x3 | stretch", "project max"])
def test_layouts(pipeline, layout):
    volumes = noise([{"n": 2, "d": 5, "h": 6, "w": 7, "c": 3}[axis] for axis in layout])
    check(pipeline, volumes, 4, layout)
    check(pipeline, volumes, -1, layout)


@pytest.mark.parametrize("operand", [VOLUME[0], VOLUME[::-1]])
@pytest.mark.parametrize("inside", ["", "| gaussian 1x1x1 border=wrap", "| equalize", "| flip x"])
def test_operands_are_flat_or_volumes(tmp_path, operand, inside):
    check(f"sub (load $a {inside}) | project sum", params={"a": operand})
    pixfuse.write(tmp_path / "a.tif", operand, layout="dhw"[-operand.ndim :])
    check(f"sub (project max) (load {tmp_path}/a.tif {inside} | project sum)")


def test_no_task_of_a_projection_takes_more_than_a_chunk_and_its_totals():
    lazy = pixfuse.dask.apply("project mean", da.zeros((50, 8, 8), chunks=(1, 8, 8), dtype="u2"), layout="dhw")
    assert max(map(len, lazy.dask.get_all_dependencies().values())) <= 3


def test_a_stack_keeps_its_z():
    stack = pixfuse.Stack(noise((6, 8, 9, 3)), "ZYXS")
    assert_same(pixfuse.dask.apply("stretch", da.from_array(stack, 4)).compute(), pixfuse.stretch(stack))


@pytest.mark.parametrize("text", ["otsu", "median 3x3x3 | project max", "stack () (invert)", "nodata 7 | box 3"])
@pytest.mark.parametrize("axes", ["ZCYX", "TZCYX", "CYXZ", "ZYX"])
def test_a_hyperstack_goes_by_its_axes(axes, text):
    stack = pixfuse.Stack(noise([{"Y": 8, "X": 9, "Z": 5}.get(axis, 2) for axis in axes]), axes)
    found, expected = pixfuse.dask.apply(text, da.from_array(stack, 4)).compute(), Pipeline(text)(stack)
    assert_same(np.asarray(found), np.asarray(expected))
    assert_same(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))


@pytest.mark.parametrize("axes", ["TZCYX", "TICYX"])
def test_a_flat_field_serves_each_channel_of_a_hyperstack(tmp_path, axes):
    samples, flat = noise((2, 3, 3, 8, 9)), noise((3, 8, 9))[::-1]
    pixfuse.write(tmp_path / "flat.tif", flat, layout="nhw")
    lazy = da.from_array(pixfuse.Stack(samples, axes), 4)
    for operand, params in ((f"'{tmp_path / 'flat.tif'}'", None), ("$f", {"f": pixfuse.Stack(flat, "CYX")})):
        assert_same(
            pixfuse.dask.apply(f"max (load {operand})", lazy, params=params).compute(), np.maximum(samples, flat)
        )


def test_zarr_arrays_go_straight_in():
    zarr = optional_module("zarr")
    volume, flat = zarr.array(VOLUME, chunks=(4, 8, 8)), zarr.array(VOLUME[0], chunks=(5, 5))
    pipeline = Pipeline("add (load $flat) | box 3x3x3")
    lazy = pixfuse.dask.apply(pipeline, volume, layout="dhw", params={"flat": flat})
    assert lazy.chunksize == volume.chunks
    assert_same(lazy.compute(), pipeline(VOLUME, layout="dhw", params={"flat": np.asarray(flat)}))
