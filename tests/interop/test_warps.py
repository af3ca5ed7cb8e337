"""What a file says of its pixels' places, sizes and values follows a warp, or the file is refused."""

import numpy as np
import pytest
from driver import fail, succeed
from geotiffs import create, masked, run
from PIL import Image

BENT = "perspective [1 0 0; 0 1 0; 0.001 0 1]"
ROWS, COLUMNS = np.mgrid[:24, :32].astype(np.float32)
PLANES = np.arange(2 * 8 * 10, dtype=np.uint16).reshape(2, 8, 10)


@pytest.mark.parametrize(
    "pipeline", ["rotate 33", "affine [1.5 0.4 -3; 0.1 0.8 2] size=fit", "perspective [2 1 0; 0 2 4; 0 0 2]"]
)
@pytest.mark.parametrize("counts_from", ["Area", "Point"])
@pytest.mark.parametrize("out", ["out.tif", "in.tif"])
def test_each_pixel_stays_on_its_ground(gdal, pipeline, counts_from, out):
    """The bands are the easting and the northing, which linear interpolation keeps."""
    ground = np.stack([100 + 3 * (COLUMNS + 0.5), 900 - 2 * (ROWS + 0.5)])
    create(gdal, ground, grid=(100, 3, 0, 900, 0, -2)).SetMetadataItem("AREA_OR_POINT", counts_from)
    result = run(gdal, pipeline, out=out)
    for x, y in ((result.RasterXSize // 2, result.RasterYSize // 2), (17, 13)):
        expected = gdal.ApplyGeoTransform(result.GetGeoTransform(), x + 0.5, y + 0.5)
        np.testing.assert_allclose(result.ReadAsArray()[:, y, x], expected, rtol=0, atol=2e-3)


@pytest.mark.parametrize("pipeline", [BENT, "deskew"])
def test_georeferencing_that_cannot_follow_is_refused(gdal, pipeline):
    create(gdal, ROWS)
    fail(1, "--strip", "run", pipeline, "in.tif", "-o", "out.tif")
    assert run(gdal, pipeline, "--strip").GetGeoTransform(can_return_null=True) is None


def test_a_scanned_map_stays_in_place_through_the_small_copies_of_document(gdal):
    create(gdal, ROWS[:23, :29].astype(np.uint8), grid=(100, 3, 0, 900, 0, -2))
    assert run(gdal, "crop 2 1 27 22 | document").GetGeoTransform() == (106, 3, 0, 898, 0, -2)


def test_a_camera_model_is_refused(gdal):
    model = {f"{name}_COEFF": "1" + " 0" * 19 for name in ("LINE_NUM", "LINE_DEN", "SAMP_NUM", "SAMP_DEN")}
    model |= {f"{name}_{part}": "1" for name in ("LINE", "SAMP", "LAT", "LONG", "HEIGHT") for part in ("OFF", "SCALE")}
    create(gdal, ROWS, grid=None).SetMetadata(model, "RPC")
    fail(1, "RPC", "run", "rotate 7", "in.tif", "-o", "out.tif")


@pytest.mark.parametrize("how", ["linear", "cubic", "nearest"])
def test_missing_cells_and_the_margin_stay_out_of_the_values(gdal, how):
    create(gdal, np.where(COLUMNS == 9, -32768, 500).astype(np.int16), nodata=-32768)
    found = masked(run(gdal, f"rotate 20 filter={how}"))
    assert found.mask[0, 0] and abs(found.count() - 24 * 31) < 10
    np.testing.assert_allclose(found.compressed(), 500, rtol=1e-5)
    assert masked(run(gdal, f"rotate 20 filter={how} fill=7"))[0, 0] == 7


def test_classes_take_the_nearest_pixel(gdal):
    dataset, table = create(gdal, np.uint8(ROWS > 9) * 41, "PHOTOMETRIC=PALETTE"), gdal.ColorTable()
    table.SetColorEntry(41, (104, 171, 95, 255))
    dataset.GetRasterBand(1).SetColorTable(table)
    del dataset
    fail(2, "filter=nearest", "run", "rotate 7", "in.tif", "-o", "out.tif")
    for pipeline in ("rotate 7 filter=nearest", "rotate -90"):
        result = run(gdal, pipeline)
        assert np.unique(result.ReadAsArray()).tolist() == [0, 41]
        assert result.GetRasterBand(1).GetColorTable().GetColorEntry(41) == (104, 171, 95, 255)


@pytest.mark.parametrize(
    ("pipeline", "spacing", "origin"),
    [("affine [1.2 -1.6 1; 1.6 1.2 0]", 0.1, [1.7, 9.1]), ("deskew", 0.2, [0, 0])],
)
def test_square_pixels_keep_their_calibration(imagej, pipeline, spacing, origin):
    imagej.write("in.tif", PLANES[None, :, None], spacing=(0.2, 0.2, 1.5), unit="nm", origin=(4, 3, 0))
    succeed("run", pipeline, "in.tif", "-o", "out.tif")
    found = imagej.read("out.tif")
    assert found.spacing == pytest.approx([spacing, spacing, 1.5]) and found.origin[:2] == pytest.approx(origin)


@pytest.mark.parametrize(("pipeline", "height"), [("rotate 30", 0.4), ("affine [1 0.5 0; 0 1 0]", 0.2), (BENT, 0.2)])
def test_calibrated_pixels_that_would_be_no_rectangles_are_refused(tifffile, pipeline, height):
    tifffile.imwrite("in.tif", PLANES, imagej=True, resolution=(5, 1 / height), metadata={"unit": "um"})
    fail(1, "calibrated", "run", pipeline, "in.tif", "-o", "out.tif")
    succeed("run", pipeline, "in.tif", "-o", "out.tif", "--strip")


@pytest.mark.parametrize(
    ("pipeline", "dpi"), [("rotate 7", 300), ("affine [0 -2 9; 2 0 0] | rotate -20", 600), (BENT, None)]
)
def test_the_printed_size_stays(pipeline, dpi):
    Image.new("L", (32, 24)).save("in.png", dpi=(300, 300))
    succeed("run", pipeline, "in.png", "-o", "out.png")
    with Image.open("out.png") as result:
        assert result.info.get("dpi") == (dpi and pytest.approx((dpi, dpi), abs=0.02))
