"""Nodata and masks in files that GDAL wrote, through the command, against GDAL's own programs."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, ROOT, call, fail, json_lines, succeed
from geotiffs import GRID, add_mask, assert_same, create, little_memory, masked, run
from PIL import Image

ROWS, COLUMNS = np.indices((48, 60))
GAPS = (np.hypot(ROWS - 20, COLUMNS - 25) < 9) | (np.random.default_rng(3).random(ROWS.shape) < 0.1)
TERRAIN = np.int16(141 + np.random.default_rng(4).integers(0, 407, ROWS.shape))
LOWEST = -32768


def create_with_gaps(gdal, samples, by="nodata", gaps=GAPS, **keywords):
    if by == "nodata":
        create(gdal, np.where(gaps, samples.dtype.type(LOWEST), samples), nodata=LOWEST, **keywords)
    else:
        add_mask(gdal, create(gdal, samples, **keywords), gaps, internal=by == "internal")


@pytest.mark.parametrize("options", [[], ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=32"], ["BIGTIFF=YES"]])
@pytest.mark.parametrize("internal", [True, False])
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_a_mask_is_kept(gdal, tifffile, dtype, internal, options):
    samples = (TERRAIN % 200).astype(dtype)
    add_mask(gdal, create(gdal, samples, *options), GAPS, internal)
    result = run(gdal, "")
    assert_same(masked(result), np.ma.array(samples, mask=GAPS))
    assert result.GetRasterBand(1).GetMaskFlags() == gdal.GMF_PER_DATASET and result.GetFileList() == ["out.tif"]
    np.testing.assert_array_equal(tifffile.imread("out.tif"), samples, strict=True)


def test_other_programs_see_the_picture_and_not_its_mask(gdal):
    add_mask(gdal, create(gdal, GRAY), GRAY < 50)
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(Image.open("out.tif"), GRAY)
    (found,) = json_lines(succeed("info", "out.tif", "--json"))
    assert found == found | {"channels": 1, "pages": 1, "mask": "per dataset", "nodata": None}
    assert re.search(r"1 channel, u8\n.*\n  mask +per dataset\n", succeed("info", "out.tif").stdout.decode())


def test_imagej_opens_a_file_with_a_mask(gdal, imagej):
    add_mask(gdal, create(gdal, GRAY), GRAY < 50)
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(np.squeeze(imagej.read("out.tif").pixels), GRAY)


def test_the_mask_of_a_cog_that_gdal_wrote(gdal):
    add_mask(gdal, create(gdal, TERRAIN, name="plain.tif"), GAPS)
    gdal.Translate("in.tif", "plain.tif", format="COG", creationOptions=["BLOCKSIZE=16"])
    assert_same(masked(run(gdal, "flip y")), np.ma.array(TERRAIN, mask=GAPS)[::-1])


@pytest.mark.parametrize("out", ["out.tif", "out.png"])
def test_each_band_may_have_its_own_mask(gdal, out):
    bands, gaps = np.uint16([TERRAIN, TERRAIN + 1, TERRAIN + 2]), np.stack([GAPS, GAPS[::-1], GAPS])
    add_mask(gdal, create(gdal, bands), gaps)
    assert_same(masked(run(gdal, "", out=out)), np.ma.array(bands, mask=gaps))
    assert json_lines(succeed("info", out, "--json"))[0]["mask"] == "per band"
    result = run(gdal, "channel 1", source=out, out="again.tif")
    assert_same(masked(result), np.ma.array(bands[1], mask=gaps[1]))


def test_nodata_of_whole_pixels_and_of_single_bands(gdal):
    bands = np.uint8([[[1, 1, 5, 5]], [[2, 5, 2, 1]]])
    create(gdal, bands).SetMetadataItem("NODATA_VALUES", "1 2")
    assert (
        masked(run(gdal, "")).tolist() == masked(gdal.Open("in.tif")).tolist() == [[[None, 1, 5, 5]], [[None, 5, 2, 1]]]
    )
    create(gdal, bands)
    each = "".join(f'<PAMRasterBand band="{n}"><NoDataValue>{n}</NoDataValue></PAMRasterBand>' for n in (1, 2))
    Path("in.tif.aux.xml").write_text(f"<PAMDataset>{each}</PAMDataset>")
    assert masked(run(gdal, "")).tolist() == [[[None, None, 5, 5]], [[None, 5, None, 1]]]


def test_a_file_with_both_has_the_gaps_of_each(gdal):
    add_mask(gdal, create(gdal, np.uint8([[1, 2, 3]]), nodata=1), np.array([[False, True, False]]))
    assert masked(run(gdal, "")).tolist() == [[None, None, 3]]


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("f4", "-3.4028235e+38", np.finfo("f4").min),
        ("f4", "-9999.9", -9999.9),
        ("f4", "-1.#QNAN", np.nan),
        ("f8", "-1.7976931348623157e+308", np.finfo("f8").min),
        ("u4", "4294967295", 4294967295),
        ("i1", "-128", -128),
        ("u1", "-9999", None),
    ],
)
def test_nodata_as_programs_write_it(gdal, tifffile, dtype, text, value):
    tifffile.imwrite("in.tif", np.array([[5, value or 0]], dtype), extratags=[(42113, 2, 0, text, True)])
    assert masked(run(gdal, "flip x")).tolist() == [[None if value else 0, 5]]


def test_lossy_coding_gets_a_mask_for_nodata(gdal):
    create(gdal, np.where(GAPS, 0, 200).astype("u1"), nodata=0)
    result = run(gdal, "", "--compression", "jpeg")
    assert (masked(result).mask == GAPS).all() and result.GetRasterBand(1).GetNoDataValue() is None


def test_each_page_has_its_mask(gdal, tifffile):
    pages = np.uint16([TERRAIN, TERRAIN[::-1]]) % 5
    tifffile.imwrite("in.tif", pages, imagej=True)
    succeed("run", "nodata 0 | threshold 2", "in.tif", "-o", "stack.tif")
    np.testing.assert_array_equal(tifffile.imread("stack.tif"), np.uint8(pages > 2) * 255)
    assert Image.open("stack.tif").n_frames == 2 and (masked(gdal.Open("stack.tif")).mask == (pages[0] == 0)).all()
    assert (masked(run(gdal, "", "--pages", "1", source="stack.tif")).mask == (pages[1] == 0)).all()


@pytest.mark.parametrize("pipeline", ["gaussian 1", "box 5", "median 3", "erode 3", "resize 30x24 filter=area"])
def test_a_level_plain_stays_level_beside_nodata(gdal, pipeline):
    create_with_gaps(gdal, np.full(GAPS.shape, 500, np.int16))
    result = run(gdal, pipeline)
    gaps = GAPS.reshape(24, 2, 30, 2).all((1, 3)) if "resize" in pipeline else GAPS
    assert result.GetRasterBand(1).GetNoDataValue() == LOWEST
    np.testing.assert_allclose(result.ReadAsArray(), np.where(gaps, LOWEST, 500), 0, 1e-3)


def test_arithmetic_keeps_nodata(gdal):
    create_with_gaps(gdal, np.full(GAPS.shape, 500, np.int16))
    result = run(gdal, "mul 3.28")
    assert result.GetRasterBand(1).GetNoDataValue() == LOWEST
    assert_same(masked(result), np.ma.array(np.full(GAPS.shape, 1640), mask=GAPS), 1e-3)


@pytest.mark.parametrize("by", ["nodata", "internal"])
@pytest.mark.parametrize("pipeline", ["otsu", "stretch"])
def test_histograms_are_of_the_valid_cells(gdal, pipeline, by):
    create_with_gaps(gdal, TERRAIN, by)
    create(gdal, TERRAIN[~GAPS][None], name="valid.tif")
    expected = np.ma.masked_all(GAPS.shape)
    expected[~GAPS] = run(gdal, pipeline, source="valid.tif", out="expected.tif").ReadAsArray()[0]
    result = run(gdal, pipeline)
    assert_same(masked(result), expected)
    if pipeline == "otsu":
        assert result.GetRasterBand(1).GetNoDataValue() is None and not result.ReadAsArray()[GAPS].any()
        assert 0.4 < masked(result).mean() / 255 < 0.6


@pytest.mark.parametrize("by", ["nodata", "internal", "beside"])
@pytest.mark.parametrize("pipeline", ["gaussian 2 | mul 2", "otsu", "resize 50% filter=area"])
def test_strips_give_the_same_file(gdal, pipeline, by):
    create_with_gaps(gdal, np.tile(TERRAIN, (80, 20)), by, np.tile(GAPS, (80, 20)))
    succeed("run", pipeline, "in.tif", "-o", "whole.tif", "--device", "cpu")
    words = ["run", pipeline, "in.tif", "-o", "strips.tif", "--device", "cpu"]
    succeed(*words, *little_memory(*words))
    assert Path("strips.tif").read_bytes() == Path("whole.tif").read_bytes()


@pytest.mark.parametrize("by", ["nodata", "internal"])
@pytest.mark.parametrize(("ours", "theirs", "size"), [("area", "average", (20, 16)), ("nearest", "near", (180, 96))])
def test_resizing_agrees_with_gdalwarp(gdal, ours, theirs, size, by):
    create_with_gaps(gdal, np.float32(TERRAIN), by)
    extent = {"width": size[0], "height": size[1], "outputBounds": (500000, 4099040, 501800, 4100000)}
    expected = gdal.Warp("warped.tif", "in.tif", resampleAlg=theirs, dstNodata=LOWEST, **extent)
    result = run(gdal, f"resize {size[0]}x{size[1]} filter={ours}")
    assert result.GetGeoTransform() == expected.GetGeoTransform()
    assert_same(masked(result), masked(expected), 1e-3)


def gdal_calc(formula, **files):
    inputs = [word for letter, name in files.items() for word in (f"-{letter}", name)]
    words = [*inputs, "--calc", formula, "--type", "Float32", "--NoDataValue", str(LOWEST), "--outfile", "calc.tif"]
    subprocess.run([sys.executable, "-m", "osgeo_utils.gdal_calc", "--quiet", *words], check=True, capture_output=True)


@pytest.mark.parametrize("by", ["nodata", "internal", "beside"])
def test_arithmetic_on_two_files_agrees_with_gdal_calc(gdal, by):
    create_with_gaps(gdal, TERRAIN)
    create_with_gaps(gdal, TERRAIN[::-1], gaps=GAPS[:, ::-1], name="b.tif")
    create_with_gaps(gdal, TERRAIN[::-1], by, GAPS[:, ::-1], name="other.tif")
    gdal_calc("(1.0 * A - B) * 0.5", A="in.tif", B="b.tif")
    assert_same(masked(run(gdal, "sub (load other.tif) | mul 0.5")), masked(gdal.Open("calc.tif")), 1e-4)


@pytest.mark.parametrize("pipeline", ["sub (load b.tif)", "sub (load in.tif) (load b.tif)"])
@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"grid": (500015, *GRID[1:])}, "different grids"),
        ({"grid": (500000, 10, 0, 4100000, 0, -20)}, "different grids"),
        ({"system": "EPSG:32634"}, "different reference systems, EPSG:32633 and EPSG:32634"),
        ({"system": "+proj=sinu +R=6371007"}, "different reference systems"),
    ],
)
def test_operands_must_lie_on_each_other(gdal, pipeline, place, cause):
    create(gdal, TERRAIN)
    create(gdal, TERRAIN, name="b.tif", **place)
    assert "b.tif" in fail(2, cause, "run", pipeline, "in.tif", "-o", "out.tif").stderr


def test_a_result_of_operands_alone_has_their_place(gdal):
    create(gdal, TERRAIN)
    create(gdal, TERRAIN[4:, 2:], name="part.tif", grid=(500060, 30, 0, 4099920, 0, -20))
    assert run(gdal, "add (load in.tif) (load in.tif | box 3)").GetGeoTransform() == GRID
    assert run(gdal, "load part.tif | crop 1 1 9 9").GetGeoTransform() == (500090, 30, 0, 4099900, 0, -20)


def test_grids_are_compared_after_the_stages_and_for_each_file(gdal):
    create(gdal, TERRAIN)
    create(gdal, TERRAIN[4:, 2:], name="part.tif", grid=(500060 + 1e-7, 30, 0, 4099920, 0, -20))
    assert not run(gdal, "crop 2 4 58 44 | sub (load part.tif)").ReadAsArray().any()
    assert not run(gdal, "sub (load in.tif | crop 2 4 58 44)", source="part.tif", out="b.tif").ReadAsArray().any()
    fail(2, "different grids", "run", "crop 0 0 58 44 | sub (load part.tif)", "in.tif", "-o", "bad.tif")
    # An image that has no place, such as a flat field, goes with any. So does the input, shifted.
    create(gdal, TERRAIN, name="flat.tif", grid=None)
    create(gdal, TERRAIN, name="far.tif", grid=(0, 30, 0, 0, 0, -20))
    succeed("run", "sub (load flat.tif) | sub (flip x)", "in.tif", "-o", "out.tif")
    words = ["run", "sub (load in.tif)", "flat.tif", "far.tif", "-o", "{name}_less.tif", "--threads", "1"]
    assert "far.tif: " in call(*words).stderr


def test_the_cookbooks_vegetation_index(gdal):
    from osgeo_utils.samples.validate_cloud_optimized_geotiff import validate
    from scipy import ndimage

    bands = np.int16(np.random.default_rng(5).integers(200, 3000, (4, 530, 600)))
    gaps = np.tile(GAPS, (12, 10))[:530]
    bands[2, gaps] = bands[3, :40] = bands[0, -9:] = LOWEST
    create(gdal, bands, "TILED=YES", "COMPRESS=DEFLATE", name="bands.tif", nodata=LOWEST)
    (line,) = re.findall(r"^pixfuse (run .* ndvi.tif.*)$", (ROOT / "docs/cookbook.md").read_text("utf-8"), re.MULTILINE)
    succeed(*shlex.split(line))

    red, infrared = np.ma.masked_equal(np.float64(bands[2:]), LOWEST)
    index = (infrared - red) / (infrared + red)
    sums, counts = (
        ndimage.uniform_filter(np.float64(each), 9, mode="mirror") for each in (index.filled(0), ~index.mask)
    )
    expected = np.ma.array(sums / np.maximum(counts, 1e-9), mask=index.mask)
    result = gdal.Open("ndvi.tif")
    assert_same(masked(result), expected, 1e-5)
    assert validate(result, full_check=True)[:2] == ([], []) and result.GetGeoTransform() == GRID
    told = subprocess.run(["gdalinfo", "-json", "-stats", "ndvi.tif"], capture_output=True, check=True).stdout
    (band,) = json.loads(told)["bands"]
    found = [float(band["metadata"][""][f"STATISTICS_{name}"]) for name in ("MINIMUM", "MAXIMUM", "MEAN", "STDDEV")]
    np.testing.assert_allclose(found, [expected.min(), expected.max(), expected.mean(), expected.std()], 0, 1e-5)
    assert band["noDataValue"] == LOWEST and len(band["overviews"]) == 1
