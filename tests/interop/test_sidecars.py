"""Georeferencing and missing data in the files beside an image, as GDAL writes and reads them."""

from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, RGB, call, fail, json_lines, names_in, pixels, succeed
from geotiffs import GRID, add_mask, assert_same, create, masked, run
from PIL import Image

WORLD = "30\n0\n0\n-20\n500015\n4099990\n"
MOVE, MOVED = "crop 4 2 16 10 | resize 8x5 filter=nearest", (500120, 60, 0, 4099960, 0, -40)
ALBERS = "+proj=aea +lat_0=23 +lon_0=-96 +lat_1=29.5 +lat_2=44 +datum=WGS84 +units=m"
GAPS = GRAY < 60


@pytest.fixture(autouse=True)
def needs_expat(need_format):
    need_format("xml")


def wkt_of(system, *options):
    from osgeo import osr

    reference = osr.SpatialReference()
    reference.SetFromUserInput(system)
    return reference.ExportToWkt(list(options))


def assert_same_system(found, expected):
    assert found.GetSpatialRef().IsSame(expected.GetSpatialRef(), ["IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"])


@pytest.mark.parametrize(("out", "world"), [("out.tif", "out.tfw"), ("out.png", "out.pgw"), ("out.jpg", "out.jgw")])
@pytest.mark.parametrize(("source", "given"), [("in.png", "in.pgw"), ("in.tif", "in.wld"), ("IN.JPG", "IN.JPGW")])
def test_a_world_file_follows_the_pixels(gdal, source, given, out, world):
    Image.fromarray(GRAY).save(source)
    Path(given).write_text(WORLD)
    assert run(gdal, "", source=source, out=out).GetGeoTransform() == GRID
    assert run(gdal, MOVE, source=source, out=out).GetGeoTransform() == MOVED
    assert Path(world).exists() and Path(given).read_text() == WORLD and not Path(f"{out}.aux.xml").exists()


@pytest.mark.parametrize(
    "text", ["\ufeff30,0\r\n0,0\r\n0,0\r\n-20,0\r\n500015,0\r\n4099990,0", WORLD + "\nmade by hand"]
)
def test_odd_world_files(gdal, text):
    Path("gray.pgw").write_text(text)
    assert run(gdal, "", source="gray.png").GetGeoTransform() == GRID


def test_a_world_file_that_two_images_share_is_left_alone(gdal):
    Image.fromarray(GRAY).save("map.jpg")
    Path("map.jgw").write_text(WORLD)
    assert run(gdal, MOVE, source="map.jpg", out="map.jpeg").GetGeoTransform() == MOVED
    assert gdal.Open("map.jpg").GetGeoTransform() == GRID


def test_a_world_file_lies_on_the_picture_as_it_is_stored(gdal):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(GRAY).save("in.png", exif=exif)
    Path("in.pgw").write_text(WORLD)
    Image.fromarray(np.uint8(~GAPS)).save("in.png.msk", "TIFF")
    result = run(gdal, "rotate 270", source="in.png")
    assert result.GetGeoTransform() == GRID
    assert_same(masked(result), np.ma.array(GRAY, mask=GAPS))


@pytest.mark.parametrize("counts_from", ["Area", "Point"])
@pytest.mark.parametrize("system", ["EPSG:32633", "EPSG:4326", "EPSG:6318", "EPSG:5070"])
@pytest.mark.parametrize("name", ["out.png", "out.jpg"])
def test_a_geotiff_keeps_its_place_in_other_formats_and_back(gdal, name, system, counts_from):
    grid = (10, 0.5, 0, 50, 0, -0.25) if system in ("EPSG:4326", "EPSG:6318") else GRID
    create(gdal, GRAY, grid=grid, system=system).SetMetadataItem("AREA_OR_POINT", counts_from)
    expected = run(gdal, MOVE, out="direct.tif")
    for result in (run(gdal, MOVE, out=name), run(gdal, "", source=name)):
        assert result.GetGeoTransform() == expected.GetGeoTransform()
        assert_same_system(result, expected)


@pytest.mark.parametrize(
    "system",
    [
        ALBERS,
        "+proj=sinu +R=6371007.181",
        "+proj=tmerc +lat_0=3 +lon_0=11 +k=0.999 +x_0=7000 +y_0=-50 +datum=NAD83",
        "+proj=merc +lon_0=10 +lat_ts=20 +datum=WGS84",
        "+proj=merc +lon_0=10 +k=0.9 +datum=WGS84",
        "+proj=lcc +lat_0=40 +lon_0=-97 +lat_1=33 +lat_2=45 +x_0=5 +y_0=6 +a=6370000 +rf=300",
        "+proj=lcc +lat_0=40 +lat_1=40 +lon_0=-97 +k_0=0.99 +datum=NAD27",
        "+proj=laea +lat_0=45 +lon_0=-100 +datum=WGS84",
        "+proj=aeqd +lat_0=45 +lon_0=8 +datum=WGS84",
        "+proj=stere +lat_0=-90 +lat_ts=-70 +lon_0=15 +datum=WGS84",
        "+proj=stere +lat_0=90 +k=0.98 +lon_0=15 +datum=WGS84",
        "+proj=sterea +lat_0=50 +lon_0=5 +k=0.9999 +datum=WGS84",
        "+proj=ortho +lat_0=50 +lon_0=5 +datum=WGS84",
        "+proj=robin +lon_0=5 +datum=WGS84",
        "+proj=cea +lat_ts=30 +datum=WGS84",
        "+proj=eqc +lat_ts=10 +lat_0=5 +R=3396190",
        "+proj=eqdc +lat_0=40 +lon_0=-97 +lat_1=33 +lat_2=45 +datum=NAD83",
        "+proj=stere +lat_0=40 +k=0.99 +datum=WGS84",
        "+proj=cass +lat_0=40 +lon_0=3 +datum=WGS84",
        "+proj=gnom +lat_0=40 +lon_0=3 +datum=WGS84",
        "+proj=poly +lat_0=40 +lon_0=3 +datum=WGS84",
        "+proj=mill +lon_0=3 +R=6371000",
        "+proj=vandg +lon_0=3 +R=6371000",
        "+proj=moll +lon_0=3 +datum=WGS84",
        "+proj=longlat +R=3396190",
        "+proj=utm +zone=33 +south +a=6370000 +rf=300",
        "+proj=tmerc +lon_0=10 +x_0=3048 +ellps=intl +towgs84=1,2,3 +units=ft",
        "+proj=lcc +lat_1=40 +lat_2=42 +lon_0=-100 +x_0=600000 +datum=NAD83 +units=us-ft",
        "EPSG:32633+5773",
    ],
)
def test_a_projection_without_a_code_goes_to_other_formats_and_back(gdal, system):
    create(gdal, GRAY, system=wkt_of(system))
    expected = gdal.Open("in.tif").GetSpatialRef().ExportToProj4()
    for result in (run(gdal, "", out="out.png"), run(gdal, "", source="out.png")):
        assert result.GetSpatialRef().ExportToProj4() == expected and result.GetGeoTransform() == GRID
    # It is one system as keys, as a PROJ string and as WKT.
    gdal.Translate("theirs.png", "in.tif")
    assert run(gdal, "min (load out.png) | max (load theirs.png)").GetSpatialRef().ExportToProj4() == expected
    assert run(gdal, "", source="theirs.png").GetSpatialRef().ExportToProj4() == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("EPSG:32633", "+proj=moll +datum=WGS84"),
        ("+proj=eck4 +datum=WGS84", "+proj=moll +datum=WGS84"),
        ("EPSG:4326", "+proj=longlat +R=3396190"),
        (ALBERS, ALBERS.replace("WGS84", "NAD27")),
        (ALBERS, ALBERS.replace("units=m", "units=ft")),
        (ALBERS, ALBERS.replace("aea", "lcc")),
    ],
)
def test_systems_without_a_code_are_compared(gdal, one, other):
    create(gdal, GRAY, system=one)
    create(gdal, GRAY, system=other, name="b.tif")
    gdal.Translate("b.png", "b.tif")
    for name in ("b.tif", "b.png"):
        fail(2, "different reference systems", "run", f"sub (load {name})", "in.tif", "-o", "out.tif")


@pytest.mark.parametrize("system", ["EPSG:32633", "EPSG:32719", "EPSG:4326"])
def test_a_system_that_arcgis_only_names_is_known(gdal, system):
    create(gdal, GRAY, system=system)
    Path("gray.png.aux.xml").write_text(f"<PAMDataset><SRS>{wkt_of(system, 'FORMAT=WKT1_ESRI')}</SRS></PAMDataset>")
    assert_same_system(run(gdal, "sub (load in.tif)", source="gray.png"), gdal.Open("in.tif"))


def test_a_system_that_only_a_geotiff_can_describe_is_not_dropped(gdal):
    create(gdal, GRAY, system="+proj=omerc +lat_0=4 +lonc=115 +alpha=53 +k=0.999 +datum=WGS84")
    fail(1, "write a TIFF, or give --strip", "run", "", "in.tif", "-o", "out.png")
    assert not Path("out.png").exists()
    assert not run(gdal, "", "--strip", out="out.png").GetSpatialRef()


def properties_of(dataset):
    bands = map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1))
    return [(b.GetDescription(), b.GetUnitType(), b.GetScale() or 1, b.GetOffset() or 0) for b in bands]


@pytest.mark.parametrize("out", ["out.tif", "out.png"])
@pytest.mark.parametrize("source", ["in.tif", "in.png"])
def test_names_and_scales_of_bands_go_between_tags_and_aux_xml(gdal, source, out):
    dataset = create(gdal, np.uint16([GRAY] * 3))
    expected = [(f"B{number} <red> &amp; R&D", "W/m²", 2.75e-5 * number, -0.2) for number in (1, 2, 3)]
    for number, (name, unit, scale, offset) in enumerate(expected, 1):
        band = dataset.GetRasterBand(number)
        band.SetDescription(name), band.SetUnitType(unit), band.SetScale(scale), band.SetOffset(offset)
    del dataset, band
    gdal.Translate("in.png", "in.tif")
    assert properties_of(run(gdal, "median 3 | channel 2 1 0", source=source, out=out)) == expected[::-1]
    assert properties_of(run(gdal, "mul 2", source=source, out=out)) == [("", "", 1, 0)] * 3


@pytest.mark.parametrize("out", ["out.tif", "out.png"])
@pytest.mark.parametrize("source", ["in.tif", "in.png"])
def test_a_camera_model_goes_between_tags_and_aux_xml(gdal, source, out):
    model = {
        f"{name}_{part}": 10 + len(name)
        for name in ("LINE", "SAMP", "LAT", "LONG", "HEIGHT")
        for part in ("OFF", "SCALE")
    }
    terms = {"LINE_NUM": 2, "LINE_DEN": 0, "SAMP_NUM": 1, "SAMP_DEN": 0}
    model |= {f"{name}_COEFF": " ".join(str(int(i == at)) for i in range(20)) for name, at in terms.items()}
    dataset = create(gdal, GRAY, grid=None)
    dataset.SetMetadata({name: str(value) for name, value in model.items()}, "RPC")
    del dataset
    gdal.Translate("in.png", "in.tif")
    for left in (4, 1):
        found = run(gdal, f"crop {left} 2 16 {left}", source=source, out=out).GetMetadata("RPC")
        for name, value in (model | {"LINE_OFF": 12, "SAMP_OFF": 14 - left}).items():
            assert list(map(float, found[name].split())) == list(map(float, str(value).split()))


@pytest.mark.parametrize("system", ["EPSG:32633", "EPSG:4326", ALBERS])
@pytest.mark.parametrize("out", ["out.tif", "out.png"])
def test_an_aux_xml_gives_place_system_and_nodata(gdal, system, out):
    gdal.Translate("in.png", "gray.png", outputSRS=system, outputBounds=[500000, 4100000, 500720, 4099600])
    text = Path("in.png.aux.xml").read_text()
    band = f'<PAMRasterBand band="1"><NoDataValue>{GRAY[2, 5]}</NoDataValue></PAMRasterBand>'
    Path("in.png.aux.xml").write_text(text.replace("</PAMDataset>", f"{band}</PAMDataset>"))
    result = run(gdal, "crop 4 2 16 10", source="in.png", out=out)
    assert result.GetGeoTransform() == (500120, 30, 0, 4099960, 0, -20)
    assert result.GetRasterBand(1).GetNoDataValue() == GRAY[2, 5]
    assert_same_system(result, gdal.Open("in.png"))
    (found,) = json_lines(succeed("info", "in.png", "--json"))
    name = "unknown" if system == ALBERS else system
    assert found == found | {"nodata": GRAY[2, 5], "geotransform": list(GRID), "reference_system": name}


def test_an_aux_xml_goes_before_the_tags_and_those_before_a_world_file(gdal):
    create(gdal, GRAY, nodata=1)
    Path("in.tfw").write_text("1\n0\n0\n-1\n0\n0\n")
    assert run(gdal, "").GetGeoTransform() == GRID
    Path("in.tif.aux.xml").write_text(
        "<PAMDataset><GeoTransform>7,2,0,9,0,-2</GeoTransform>"
        '<PAMRasterBand band="1"><NoDataValue>5</NoDataValue></PAMRasterBand></PAMDataset>'
    )
    result = run(gdal, "")
    assert result.GetGeoTransform() == gdal.Open("in.tif").GetGeoTransform() == (7, 2, 0, 9, 0, -2)
    assert result.GetRasterBand(1).GetNoDataValue() == 5


@pytest.mark.parametrize("out", ["out.tif", "out.png"])
def test_control_points(gdal, out):
    points = [gdal.GCP(1000 + x, 5000 - y, 3, x, y) for x, y in [(5, 3), (20, 4), (6, 18)]]
    gdal.Translate("in.png", "gray.png", GCPs=points, outputSRS="EPSG:32633")
    result = run(gdal, "crop 4 2 16 10", source="in.png", out=out)
    found = [(p.GCPPixel, p.GCPLine, p.GCPX, p.GCPY, p.GCPZ) for p in result.GetGCPs()]
    assert found == [(p.GCPPixel - 4, p.GCPLine - 2, p.GCPX, p.GCPY, 3) for p in points]
    assert result.GetGCPSpatialRef().GetAuthorityCode(None) == "32633"


@pytest.mark.parametrize("out", ["out.png", "out.jpg", "out.bmp", "out.pgm", "out.webp"])
@pytest.mark.parametrize("by", ["nodata", "mask"])
def test_other_formats_keep_missing_pixels_beside_them(gdal, need_format, by, out):
    need_format(Path(out).suffix[1:])
    dataset = create(gdal, np.where(GAPS, np.uint8(7), GRAY), nodata=7 if by == "nodata" else None)
    if by == "mask":
        add_mask(gdal, dataset, GAPS)
    del dataset
    for result in (run(gdal, "", out=out), run(gdal, "", source=out, out="back.tif")):
        assert (masked(result).mask == GAPS).all()
    run(gdal, "unmask 9", out=out)
    assert not masked(gdal.Open(out)).mask.any() and not Path(f"{out}.msk").exists()


def test_a_webp_of_gray_and_alpha_keeps_missing_pixels(gdal, need_format):
    need_format("webp")
    create(gdal, np.uint8([np.where(GAPS, 7, GRAY), GRAY * 0 + 200]), "ALPHA=YES", nodata=7)
    for result in (run(gdal, "", out="out.webp"), run(gdal, "", source="out.webp")):
        assert (masked(result).mask == [GAPS, GAPS, GAPS, GAPS & False]).all()


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_the_transparent_gray_of_a_map_is_its_nodata(gdal, dtype):
    nodata = np.iinfo(dtype).max - 1
    create(gdal, np.where(GAPS, nodata, GRAY // 2).astype(dtype), nodata=nodata)
    gdal.Translate("in.png", "in.tif")
    assert run(gdal, "", source="in.png").GetRasterBand(1).GetNoDataValue() == nodata
    assert_same(masked(run(gdal, "threshold 50", source="in.png")), np.ma.array((GRAY // 2 > 50) * 255, mask=GAPS))


def test_a_stream_has_no_place_for_missing_pixels(gdal):
    create(gdal, np.uint8([[1, 2]]), nodata=2)
    done = call("run", "", "in.tif", "-o", "-", "--format", "png")
    assert done.returncode == 1 and "'unmask V'" in done.stderr
    Path("out.png").write_bytes(succeed("run", "crop 0 0 1 1", "in.tif", "-o", "-", "--format", "png").stdout)
    assert pixels("out.png").tolist() == [[1]]


def test_nodata_of_indices_is_kept_when_they_become_colours(gdal):
    indexed = Image.fromarray(RGB).quantize(9)
    indexed.save("in.png")
    Path("in.png.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>3</NoDataValue></PAMRasterBand></PAMDataset>'
    )
    assert (masked(run(gdal, "", source="in.png")).mask == (np.array(indexed) == 3)).all()


@pytest.mark.parametrize("name", ["map.png", "map.tif"])
def test_a_mask_beside_a_file_follows_it_in_place(gdal, name):
    add_mask(gdal, create(gdal, GRAY), GAPS)
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", "NO")
    gdal.Translate(name, "in.tif")
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", None)
    assert Path(f"{name}.msk").exists()
    assert_same(masked(run(gdal, "flip x", source=name, out=name)), np.ma.array(GRAY, mask=GAPS)[:, ::-1])
    assert Path(f"{name}.msk").exists() == (name == "map.png")


def test_a_mask_of_another_size_is_refused(gdal):
    Image.fromarray(GRAY[:5]).save("gray.png.msk", "TIFF")
    fail(1, "gray.png.msk is 24x5", "run", "", "gray.png", "-o", "out.png")
    assert "gray.png.msk" in succeed("run", "", "gray.png", "-o", "out.png", "--tolerant").stderr


def test_sidecars_are_no_inputs_of_a_folder(gdal):
    Path("maps").mkdir()
    add_mask(gdal, create(gdal, GRAY, name="maps/a.tif"), GAPS, internal=False)
    succeed("run", "", "maps", "-o", "out/")
    assert names_in("out") == ["a.tif"]


def test_strip_drops_the_place_and_keeps_what_is_missing(gdal):
    create(gdal, GRAY, nodata=9)
    for out in ("out.tif", "out.png"):
        result = run(gdal, "", "--strip", out=out)
        assert not result.GetGeoTransform(can_return_null=True) and result.GetRasterBand(1).GetNoDataValue() == 9
