"""A GeoTIFF that has been through pixfuse means to GDAL what it did before."""

import numpy as np
import pytest
from driver import fail, json_lines, succeed
from geotiffs import GRID, bands_of, create, run

NUMBERED = np.arange(1, 24 * 32 + 1, dtype=np.uint16).reshape(24, 32)
MOVES = ["crop 3 5 20 10", "flip x", "flip y | crop 1 2 9 9", "rotate 90", "transpose", "resize 96x120 filter=nearest"]


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 8), ("u1", 6), ("u2", 16)])
def test_classes_keep_their_numbers_and_palette(gdal, dtype, bits):
    dataset = create(gdal, np.full((8, 8), 41, dtype), f"NBITS={bits}", "PHOTOMETRIC=PALETTE")
    table = gdal.ColorTable()
    table.SetColorEntry(41, (104, 171, 95, 255))
    dataset.GetRasterBand(1).SetColorTable(table)
    dataset.GetRasterBand(1).SetNoDataValue(7)
    del dataset
    result = run(gdal, "crop 1 1 4 4")
    band = result.GetRasterBand(1)
    assert (result.ReadAsArray() == 41).all() and result.RasterCount == 1 and band.GetNoDataValue() == 7
    assert band.GetColorTable().GetColorEntry(41) == (104, 171, 95, 255)
    fail(2, "filter=nearest", "run", "resize 4x4", "in.tif", "-o", "out.tif")
    if dtype == "u1":
        result = run(gdal, "rgb")
        assert result.ReadAsArray()[:, 0, 0].tolist() == [104, 171, 95]


def test_12_bits_keep_their_values_and_their_white(gdal):
    create(gdal, np.uint16([[100, 2000, 2100]]), "NBITS=12")
    assert run(gdal, "").ReadAsArray().tolist() == [[100, 2000, 2100]]
    succeed("run", "", "out.tif", "-o", "in.tif")
    assert run(gdal, "threshold 50%").ReadAsArray().tolist() == [[0, 0, 255]]


def test_min_is_white_changes_no_value(gdal):
    create(gdal, np.full((4, 4), 10, np.uint8), "PHOTOMETRIC=MINISWHITE")
    result = run(gdal, "median 3")
    assert (result.ReadAsArray() == 10).all() and result.GetMetadataItem("MINISWHITE", "IMAGE_STRUCTURE") == "YES"


@pytest.mark.parametrize("photometric", ["MINISBLACK", "MINISWHITE"])
@pytest.mark.parametrize("nodata", [0, 1])
def test_a_mask_of_one_bit_keeps_its_sense_and_nodata(gdal, photometric, nodata):
    dataset = create(gdal, np.uint8([[0, 1, 1]]), "NBITS=1", f"PHOTOMETRIC={photometric}")
    dataset.GetRasterBand(1).SetNoDataValue(nodata)
    del dataset
    result = run(gdal, "flip x")
    assert result.ReadAsArray().tolist() == [[1, 1, 0]] and result.GetRasterBand(1).GetNoDataValue() == nodata


@pytest.mark.parametrize("count", [3, 4])
def test_bands_are_not_rgb(gdal, count):
    values = [0, 0, 3000, 0][:count]
    create(gdal, np.uint16(values).reshape(-1, 1, 1))
    result = run(gdal, "threshold 1000")
    assert result.ReadAsArray().ravel().tolist() == [255 * (value > 1000) for value in values]
    assert [band["colorInterpretation"] for band in bands_of(gdal, result)] == ["Gray"] + ["Undefined"] * (count - 1)


@pytest.fixture
def reflectance(gdal, need_format):
    need_format("xml")
    dataset = create(gdal, np.stack([NUMBERED] * 4))
    dataset.SetMetadata({"SENSOR": "OLI <8> & 9"})
    for number, name in enumerate(["Blue", "Green", "Red", "NIR µm"], 1):
        band = dataset.GetRasterBand(number)
        band.SetDescription(name)
        band.SetScale(2.75e-5 * number)
        band.SetOffset(-0.2)
        band.SetUnitType("W/m²")
        band.SetMetadata({"WAVELENGTH": str(400 + 100 * number)})
        band.SetStatistics(1, 768, 384.5, 221.7)
        if number < 4:
            band.SetColorInterpretation(getattr(gdal, f"GCI_{name}Band"))
    del band, dataset
    return bands_of(gdal, "in.tif")


@pytest.mark.parametrize(
    ("pipeline", "sources"),
    [("crop 1 1 9 9 | flip x | median 3", [0, 1, 2, 3]), ("gaussian 1", [0, 1, 2, 3]), ("channel 3 2 2", [3, 2, 2])],
)
def test_what_bands_mean_follows_them(gdal, reflectance, pipeline, sources):
    result = run(gdal, pipeline)
    assert result.GetMetadataItem("SENSOR") == "OLI <8> & 9"
    for band, source in zip(bands_of(gdal, result), sources, strict=True):
        for key in ("description", "scale", "offset", "unit", "colorInterpretation"):
            assert band[key] == reflectance[source][key]
        assert band["metadata"] == {"": {"WAVELENGTH": str(500 + 100 * source)}}


def test_statistics_stay_only_with_every_sample(gdal, reflectance):
    assert [band["metadata"] for band in bands_of(gdal, run(gdal, ""))] == [band["metadata"] for band in reflectance]
    assert "STATISTICS_MEAN" in reflectance[0]["metadata"][""]


@pytest.mark.parametrize("pipeline", ["mul 2", "threshold 100", "convert u8", "sobel"])
def test_scale_and_unit_go_with_the_levels(gdal, reflectance, pipeline):
    assert reflectance[0].keys() >= {"scale", "offset", "unit"}
    assert not bands_of(gdal, run(gdal, pipeline))[0].keys() & {"scale", "offset", "unit"}


def test_items_in_latin_1(gdal, tifffile, need_format):
    need_format("xml")
    items = b'<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">\xb0C</Item></GDALMetadata>'
    tifffile.imwrite("in.tif", NUMBERED, extratags=[(42112, 2, 0, items, True)])
    assert bands_of(gdal, run(gdal, "flip x"))[0]["unit"] == "°C"


def assert_pixels_stay_in_place(gdal, pipeline, method):
    """GDAL gives each pixel the place on the ground that it had before."""
    before, after = gdal.Open("in.tif"), run(gdal, pipeline)
    samples = after.ReadAsArray()
    for number in np.unique(samples)[::17]:
        places = []
        for dataset, numbers in ((before, NUMBERED), (after, samples)):
            y, x = np.argwhere(numbers == number).mean(axis=0) + 0.5
            transformer = gdal.Transformer(dataset, None, [f"METHOD={method}", "RPC_PIXEL_ERROR_THRESHOLD=1e-7"])
            found, place = transformer.TransformPoint(0, x, y)
            assert found
            places.append(place)
        np.testing.assert_allclose(*places, rtol=0, atol=1e-6)


@pytest.mark.parametrize("pipeline", MOVES)
@pytest.mark.parametrize("counts_from", ["Area", "Point"])
@pytest.mark.parametrize("grid", [GRID, (100, 3, 1, 900, 2, -4), None])
def test_grids_and_control_points(gdal, pipeline, counts_from, grid):
    dataset = create(gdal, NUMBERED, grid=grid)
    if not grid:
        corners = [(0, 0), (32, 0), (5, 24)]
        dataset.SetGCPs([gdal.GCP(7 + 3 * x + y, 90 - 2 * y, 0, x, y) for x, y in corners], "")
    dataset.SetMetadataItem("AREA_OR_POINT", counts_from)
    del dataset
    assert_pixels_stay_in_place(gdal, pipeline, "GEOTRANSFORM" if grid else "GCP_POLYNOMIAL")


@pytest.mark.parametrize("pipeline", MOVES)
def test_a_negative_scale_in_y(gdal, tifffile, pipeline):
    tags = [(33550, 12, 3, (30, -20, 0), True), (33922, 12, 6, (2, 3, 0, 5000, 9000, 0), True)]
    tifffile.imwrite("in.tif", NUMBERED, extratags=tags)
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        assert_pixels_stay_in_place(gdal, pipeline, "GEOTRANSFORM")
    finally:
        gdal.PopErrorHandler()


@pytest.mark.parametrize("pipeline", MOVES)
def test_rational_polynomials(gdal, pipeline):
    polynomials = {
        "LINE_NUM": "0 0.1 -1 0",
        "LINE_DEN": "1 0.01 0 0",
        "SAMP_NUM": "0.05 1 0.2 0",
        "SAMP_DEN": "1 0 0 0",
    }
    model = {f"{name}_COEFF": terms + " 0" * 16 for name, terms in polynomials.items()}
    ranges = {"LINE": (12, 12), "SAMP": (16, 16), "LAT": (45, 0.1), "LONG": (9, 0.1), "HEIGHT": (0, 100)}
    for name, (offset, scale) in ranges.items():
        model |= {f"{name}_OFF": str(offset), f"{name}_SCALE": str(scale)}
    create(gdal, NUMBERED, grid=None).SetMetadata(model, "RPC")
    assert_pixels_stay_in_place(gdal, pipeline, "RPC")


@pytest.mark.parametrize(
    ("system", "name", "unit"),
    [
        ("EPSG:32633", "EPSG:32633", "m"),
        ("EPSG:4326", "EPSG:4326", "degree"),
        ("EPSG:2263", "EPSG:2263", "US survey foot"),
        ('LOCAL_CS["Mine grid",UNIT["metre",1]]', "Mine grid", "m"),
    ],
)
def test_info(gdal, system, name, unit):
    create(gdal, NUMBERED.astype(np.int16), system=system)
    dataset = gdal.Open("in.tif", gdal.GA_Update)
    dataset.GetRasterBand(1).SetNoDataValue(-9999)
    del dataset
    (found,) = json_lines(succeed("info", "in.tif", "--json"))
    expected = {"reference_system": name, "pixel_unit": unit, "pixel_size": [30, 20], "nodata": -9999}
    assert found == found | expected | {"measurement": True, "stored_type": "i16"}
