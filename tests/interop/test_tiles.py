"""Tiled TIFFs and Cloud Optimized GeoTIFFs, as GDAL reads and checks them."""

from pathlib import Path

import numpy as np
import pytest
from driver import fail, json_lines, succeed
from geotiffs import GRID, add_mask, assert_same, create, little_memory, masked, run
from PIL import Image

SIZE = (530, 1101)
ROWS, COLUMNS = np.indices(SIZE)
SCENE = (ROWS * 3 + COLUMNS + np.random.default_rng(1).integers(0, 9, SIZE)) % 250 + 1
GAPS = ((ROWS // 7 + COLUMNS // 5) % 4 == 0) | (COLUMNS > 900 + ROWS)


def assert_is_cog(gdal, name="out.tif"):
    from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate

    dataset = gdal.Open(name)
    warnings, errors, _ = validate(dataset, full_check=True)
    assert not warnings and not errors
    assert dataset.GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"


def squares(level):
    """The 2x2 samples under each of the next level's, along the last axis."""
    level = np.ma.array(level)[..., np.arange(level.shape[-2] + level.shape[-2] % 2).clip(0, level.shape[-2] - 1), :]
    level = level[..., np.arange(level.shape[-1] + level.shape[-1] % 2).clip(0, level.shape[-1] - 1)]
    return np.ma.stack([level[..., y::2, x::2] for y in (0, 1) for x in (0, 1)], -1)


def assert_overviews_are_means(dataset, tolerance):
    assert dataset.GetRasterBand(1).GetOverviewCount() == 2
    for number in (0, 1):
        above = masked(dataset, number - 1 if number else None)
        assert_same(masked(dataset, number), squares(above).astype(float).mean(-1), tolerance)


@pytest.mark.parametrize("words", [[], ["--compression", "none"], ["--compression", "lzw", "--predictor"]])
@pytest.mark.parametrize(("dtype", "bands"), [("u1", 3), ("i2", 1), ("f4", 2), ("f8", 1)])
def test_tiles_hold_the_samples(gdal, tifffile, dtype, bands, words):
    samples = np.squeeze([SCENE[:300, :270] + band for band in range(bands)]).astype(dtype)
    create(gdal, samples)
    result = run(gdal, "", "--tiled", *words)
    assert result.GetRasterBand(1).GetBlockSize() == [256, 256] and result.GetGeoTransform() == GRID
    np.testing.assert_array_equal(result.ReadAsArray(), samples, strict=True)
    if not words:
        np.testing.assert_array_equal(tifffile.imread("out.tif"), np.moveaxis(samples, 0, -1) if bands > 1 else samples)


@pytest.mark.parametrize(("given", "kept"), [((64, 32), [64, 32]), ((2048, 16), [256, 16])])
def test_a_tiled_input_stays_tiled(gdal, given, kept):
    create(gdal, np.uint8(SCENE[:70, :90]), "TILED=YES", f"BLOCKXSIZE={given[0]}", f"BLOCKYSIZE={given[1]}")
    assert run(gdal, "flip x").GetRasterBand(1).GetBlockSize() == kept
    np.testing.assert_array_equal(Image.open("out.tif"), SCENE[:70, 89::-1])
    assert json_lines(succeed("info", "out.tif", "--json"))[0]["tile_size"] == kept


def test_tiles_of_one_bit_and_of_jpeg(gdal):
    create(gdal, np.full((3, 300, 261), 200, np.uint8), "PHOTOMETRIC=RGB")
    assert np.abs(run(gdal, "", "--tiled", "--compression", "jpeg").ReadAsArray() - 200.0).max() <= 1
    create(gdal, np.uint8(SCENE))
    result = run(gdal, "threshold 99", "--cog", "--compression", "g4")
    np.testing.assert_array_equal(result.ReadAsArray(), SCENE <= 99)
    assert_is_cog(gdal)
    fail(1, "the pixel (0, 0) is", "run", "", "in.tif", "-o", "bad.tif", "--tiled", "--compression", "g4")


def test_pages_are_tiled_each_by_itself(gdal, tifffile):
    pages = np.uint16([SCENE[:300, :40], SCENE[200:500, :40]])
    tifffile.imwrite("in.tif", pages)
    succeed("run", "", "in.tif", "-o", "out.tif", "--tiled")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pages)
    fail(1, "a COG holds one page", "run", "", "in.tif", "-o", "cog.tif", "--cog")
    fail(2, "--cog is for TIFF", "run", "", "gray.png", "-o", "cog.png", "--cog")


@pytest.mark.parametrize(("dtype", "nodata"), [("u1", 0), ("i2", -32768), ("i4", -9), ("f4", np.nan), ("u2", None)])
def test_a_cog_has_overviews_of_its_valid_samples(gdal, dtype, nodata):
    samples = (SCENE if nodata is None else np.where(GAPS, nodata, SCENE)).astype(dtype)
    create(gdal, samples, nodata=nodata)
    result = run(gdal, "", "--cog")
    assert_is_cog(gdal)
    assert result.GetGeoTransform() == GRID and result.GetRasterBand(1).GetBlockSize() == [512, 512]
    np.testing.assert_array_equal(result.ReadAsArray(), samples, strict=True)
    assert_overviews_are_means(result, 1e-4 if dtype == "f4" else 0.5)


@pytest.mark.parametrize(
    "missing", [GAPS, np.stack([GAPS, GAPS]), np.stack([GAPS, GAPS[::-1]])], ids=["1", "same", "2"]
)
def test_a_cog_has_overviews_of_its_mask(gdal, missing):
    add_mask(gdal, create(gdal, np.uint8([SCENE, SCENE // 2])), missing)
    result = run(gdal, "", "--cog")
    assert_is_cog(gdal)
    alike = missing.ndim == 2 or np.array_equal(*missing)
    assert result.GetRasterBand(1).GetMaskFlags() == (gdal.GMF_PER_DATASET if alike else 0)
    assert_same(masked(result), masked(gdal.Open("in.tif")))
    assert_overviews_are_means(result, 0.5)
    assert_same(masked(run(gdal, "", source="out.tif", out="again.tif")), masked(result))


def test_a_mean_never_becomes_nodata(gdal):
    create(gdal, np.int16(np.where(COLUMNS % 2, -1, 1)), nodata=0)
    assert not masked(run(gdal, "", "--cog"), 0).mask.any()


def test_overviews_of_classes_have_the_most_frequent(gdal):
    classes = np.uint8(np.where((ROWS % 2 == 0) & (COLUMNS % 2 == 0), 10, 90))[:, :1100]
    dataset, table = create(gdal, classes, "PHOTOMETRIC=PALETTE"), gdal.ColorTable()
    table.SetColorEntry(90, (1, 2, 3, 255))
    dataset.GetRasterBand(1).SetColorTable(table)
    del dataset
    result = run(gdal, "", "--cog")
    assert (masked(result, 0) == 90).all()
    assert result.GetRasterBand(1).GetOverview(0).GetColorTable().GetColorEntry(90) == (1, 2, 3, 255)


def test_overviews_weigh_colour_by_alpha(gdal):
    clear = COLUMNS % 2 == 0
    Image.fromarray(np.uint8(np.dstack([np.where(clear, 0, 200), np.where(clear, 0, 255)]))).save("in.png")
    gray, alpha = masked(run(gdal, "", "--cog", source="in.png"), 0).data[:, :, :-1]
    assert (gray == 200).all() and (alpha == 128).all()


def test_a_cog_is_the_same_in_strips_on_any_threads_and_through_a_pipe(gdal):
    noise = np.random.default_rng(2).random((2600, 1100), np.float32)
    add_mask(gdal, create(gdal, noise), noise < 0.1)
    succeed("run", "flip x", "in.tif", "-o", "out.tif", "--cog")
    assert_is_cog(gdal)
    assert_same(masked(gdal.Open("out.tif")), np.ma.masked_less(noise, 0.1)[:, ::-1])
    for words in (
        ["--threads", "1"],
        ["--threads", "7"],
        little_memory("run", "flip x", "in.tif", "-o", "o.tif", "--cog"),
    ):
        piped = succeed("run", "flip x", "in.tif", "-o", "-", "--format", "tif", "--cog", *words).stdout
        assert piped == Path("out.tif").read_bytes()


@pytest.mark.parametrize("words", [["--tiled"], ["--cog"], []])
def test_white_is_kept_in_any_layout(gdal, words):
    add_mask(gdal, create(gdal, np.uint16([[100, 2000, 2100, 7]]), "NBITS=12"), np.array([[0, 0, 0, 1]], bool))
    succeed("run", "", "in.tif", "-o", "own.tif", *words)
    assert masked(run(gdal, "threshold 50%", source="own.tif")).tolist() == [[0, 0, 255, None]]
