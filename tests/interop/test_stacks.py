"""Stacks, as ImageJ and tifffile write and read them."""

import struct
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
import tiff_builder as tiff
from driver import GRAY, RGB, assert_pixels, fail, json_lines, succeed
from PIL import Image

TZCYX = np.random.default_rng(3).integers(0, 4096, (2, 3, 2, 8, 10), dtype=np.uint16)
PLANES = TZCYX.reshape(12, 8, 10)
NAMES = ["DAPI", "α-Tubulin"]  # noqa: RUF001
SCALE = {"unit": "um", "spacing": 1.5, "finterval": 2.5}
OME_SCALE = {"PhysicalSizeX": 0.2, "PhysicalSizeY": 0.4, "PhysicalSizeZ": 1.5, "TimeIncrement": 2.5}
OME = "{http://www.openmicroscopy.org/Schemas/OME/2016-06}"


@pytest.fixture
def with_ome(need_format):
    need_format("xml")


@pytest.fixture
def hyperstack(tifffile):
    metadata = {"axes": "TZCYX", "Labels": NAMES * 6, **SCALE}
    tifffile.imwrite("in.tif", TZCYX, imagej=True, resolution=(5, 2.5), metadata=metadata)


def run(pipeline, *more, source="in.tif", to="out.tif"):
    return succeed("run", pipeline, source, "-o", to, *more)


def info(path="in.tif"):
    return json_lines(succeed("info", path, "--json"))[0]


def assert_stack(tifffile, path, axes, expected, number=0):
    with tifffile.TiffFile(path) as file:
        assert file.series[number].axes == axes
        np.testing.assert_array_equal(file.series[number].asarray(), expected, strict=True)


def imagej_settings(tifffile, path="out.tif"):
    with tifffile.TiffFile(path) as file:
        return file.imagej_metadata


def ome_of(tifffile, path="out.ome.tif"):
    with tifffile.TiffFile(path) as file:
        return ET.fromstring(file.ome_metadata)


def pixels_of(tifffile, path="out.ome.tif"):
    return ome_of(tifffile, path).find(f"{OME}Image/{OME}Pixels")


def describe(tifffile, planes, description, path="in.tif", **keywords):
    """Gray pages, each with its own directory before its pixels, under any description."""
    with tifffile.TiffWriter(path) as file:
        for number, plane in enumerate(planes):
            file.write(plane, description=None if number else description.encode(), metadata=None, **keywords)


def ome_text(inside, order="XYZCT", sizes=(3, 2, 1), before="", within="", after="", root=""):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><OME xmlns="{OME[1:-1]}" {root}>{before}<Image ID="Image:7">{within}'
        f'<Pixels ID="Pixels:7" DimensionOrder="{order}" Type="uint16" SizeX="10" SizeY="8" SizeZ="{sizes[0]}" '
        f'SizeC="{sizes[1]}" SizeT="{sizes[2]}" PhysicalSizeX="0.2" PhysicalSizeY="0.2" PhysicalSizeZ="3">{inside}'
        f"</Pixels>{after}</OME>"
    ).replace("</Pixels></OME>", "</Pixels></Image></OME>")


def cut(size, path="in.tif"):
    Path(path).write_bytes(Path(path).read_bytes()[:size])


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("imagej_style", [True, False])
@pytest.mark.parametrize("planes", [PLANES, PLANES.astype(np.float32), np.stack([RGB, RGB[::-1], ~RGB])])
def test_planes_that_share_a_directory(tifffile, planes, imagej_style, byteorder):
    photometric = "rgb" if planes.ndim == 4 else "minisblack"
    tifffile.imwrite("in.tif", planes, imagej=imagej_style, truncate=True, byteorder=byteorder, photometric=photometric)
    assert info()["pages"] == len(planes)
    run("flip x", to="in.tif")
    np.testing.assert_array_equal(tifffile.imread("in.tif"), planes[:, :, ::-1])


def test_a_plane_beyond_4_gib(tifffile):
    tifffile.imwrite("in.tif", np.zeros((2, 1024, 1024), np.uint8), imagej=True, truncate=True)
    with tifffile.TiffFile("in.tif") as file:
        start = file.pages[0].dataoffsets[0]
    tifffile.tiffcomment("in.tif", "ImageJ=1.5\nimages=4200\n")
    with Path("in.tif").open("r+b") as file:
        file.seek(start + 4199 * 2**20)
        file.write(b"\7" * 2**20)
    run("", "--pages", "4199", to="out.png")
    assert_pixels("out.png", np.full((1024, 1024), 7))


def test_a_hyperstack_stays_as_it_was(tifffile, hyperstack, gdal):
    found = info()
    assert (found["axes"], found["axis_lengths"], found["channel_names"]) == ("TZCYX", [2, 3, 2, 8, 10], NAMES)
    assert (found["pixel_size"], found["pixel_unit"], found["z_step"]) == ([0.2, 0.4], "µm", 1.5)
    assert (found["time_step"], found["time_unit"], found["measurement"]) == (2.5, "s", True)
    run("")
    assert_stack(tifffile, "out.tif", "TZCYX", TZCYX)
    assert imagej_settings(tifffile) == imagej_settings(tifffile, "in.tif")
    np.testing.assert_array_equal(gdal.Open("GTIFF_DIR:12:out.tif").ReadAsArray(), PLANES[11])


@pytest.mark.parametrize("compression", [None, "none", "deflate", "lzw", "packbits"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_imagej_opens_what_we_make_of_its_own(imagej, dtype, compression):
    stack, labels = TZCYX.astype(dtype), [f"plane {n} µ" for n in range(12)]
    settings = {"spacing": (0.3, 0.25, 1.5), "unit": "µm", "interval": 0.5, "time_unit": "min", "origin": (4, 3, 1)}
    imagej.write("in.tif", stack, labels=labels, colours=["00ffff 5 200", "ff00ff 0 99"], info="Lens = 40x", **settings)
    run("flip x | flip x", *(["--compression", compression] if compression else []))
    before, after = vars(imagej.read("in.tif")), vars(imagej.read("out.tif"))
    np.testing.assert_array_equal(after.pop("pixels"), before.pop("pixels"))
    assert (before["labels"], before["colours"], before["interval"]) == (labels, ["00ffff", "ff00ff"], 0.5)
    if compression not in (None, "none"):
        del before["labels"], after["labels"]
    assert after == before


@pytest.mark.parametrize(("pipeline", "output"), [("cast f32", "out.tif"), ("median 3", "out.ome.tif")])
def test_a_calibration_of_values_is_applied_or_refused(tifffile, pipeline, output):
    stored = np.array([[32668, 33298]] * 2, np.uint16)
    tifffile.imwrite("in.tif", stored, imagej=True, metadata={"cf": 0, "c0": -32768.0, "c1": 1.0})
    advice = "cast f32 | mul 1 offset=-32768"
    fail(1, advice, "run", pipeline, "in.tif", "-o", output)
    succeed("run", advice, "in.tif", "-o", output)
    np.testing.assert_array_equal(tifffile.imread(output), [[-100, 530]] * 2)


@pytest.mark.parametrize("pipeline", ["mul 2", "cast f32 | div (gaussian 2)", "otsu"])
def test_channels_keep_their_colours_whatever_the_levels(imagej, pipeline):
    imagej.write("in.tif", TZCYX, colours=["00ffff 5 200", "ff8000 0 99"])
    run(pipeline)
    assert imagej.read("out.tif").colours == ["00ffff", "ff8000"]


@pytest.mark.parametrize(
    ("pipeline", "spacing", "origin"),
    [
        ("resize 5x2", [0.4, 1.6], [2, 0.75]),
        ("crop 1 2 4 4", [0.2, 0.4], [3, 1]),
        ("rotate 90", [0.4, 0.2], [5, 4]),
        ("flip x", [0.2, 0.4], [6, 3]),
    ],
)
def test_the_calibration_follows_the_geometry(imagej, pipeline, spacing, origin):
    imagej.write("in.tif", TZCYX, spacing=(0.2, 0.4, 1.5), unit="nm", origin=(4, 3, 1))
    run(pipeline)
    found = imagej.read("out.tif")
    assert (found.spacing, found.units, found.origin) == ([*spacing, 1.5], ["nm"] * 3, [*origin, 1])


@pytest.mark.parametrize(
    ("pages", "axes", "expected", "z_step", "names"),
    [
        ("0-5", "ZCYX", TZCYX[0], 1.5, NAMES),
        ("1,3,5,7,9,11", "TZYX", TZCYX[:, :, 1], 1.5, NAMES[1:]),
        ("1,0,5,4", "ZCYX", TZCYX[0, ::2, ::-1], 3, NAMES[::-1]),
        ("0,4,2", "ZYX", TZCYX[0, [0, 2, 1], 0], None, NAMES[:1]),
        ("0-2", "IYX", PLANES[:3], None, None),
        ("7", "YX", PLANES[7], 1.5, NAMES[1:]),
    ],
)
def test_picked_pages_keep_what_holds_of_them(tifffile, hyperstack, pages, axes, expected, z_step, names):
    run("", "--pages", pages)
    assert_stack(tifffile, "out.tif", axes, expected)
    settings, found = imagej_settings(tifffile), info("out.tif")
    assert (settings.get("spacing"), settings["unit"]) == (z_step, "um")
    assert (found["axes"], found["pixel_size"], found["channel_names"]) == (axes, [0.2, 0.4], names)


@pytest.mark.parametrize("compression", ["none", "deflate"])
def test_imagej_opens_a_stack_of_masks(imagej, hyperstack, compression):
    run("threshold 2000", "--compression", compression)
    np.testing.assert_array_equal(imagej.read("out.tif").pixels, (TZCYX > 2000) * 255)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_one_channel_keeps_its_table_and_range(imagej, dtype):
    imagej.write("in.tif", TZCYX.astype(dtype), colours=["00ffff 5 200", "ff00ff 10 99"])
    run("", "--pages", "1,3,5")
    run("", source="out.tif", to="again.tif")
    found = imagej.read("again.tif")
    assert (found.slices, found.colours, found.ranges) == (3, ["ff00ff"], [[10, 99]])
    np.testing.assert_array_equal(found.pixels[0, :, 0], TZCYX[0, :, 1].astype(dtype))


@pytest.mark.parametrize(
    ("pipeline", "value", "unit"),
    [("median 3", 47, "HU"), ("mul 2", 100, "Gray Value")],
)
def test_values_stay_calibrated_while_levels_do(imagej, pipeline, value, unit):
    imagej.write("in.tif", PLANES[0], line=(-3, 0.5, "HU"))
    run(pipeline)
    found = imagej.read("out.tif")
    assert (found.value_of_100, found.value_unit) == (value, unit)


def test_imagejs_signed_samples_keep_their_values(imagej):
    imagej.write("in.tif", PLANES[0] + 30000, line=(-32768, 1, "Gray Value"))
    run("flip y")
    found = imagej.read("out.tif")
    values = found.pixels[0, 0, 0].astype(int) + found.value_of_100 - 100
    np.testing.assert_array_equal(values, PLANES[0, ::-1].astype(int) - 2768)


def test_a_lookup_table_changes_no_value(imagej):
    imagej.write("in.tif", np.full((4, 4), 200, np.uint8), colours=["00ff00 0 255"])
    run("threshold 150")
    assert (imagej.read("out.tif").pixels == 255).all()


@pytest.mark.parametrize("compression", ["none", "deflate"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_stacks_of_rgb(tifffile, imagej, with_ome, dtype, compression):
    stack = np.random.default_rng(4).integers(0, 256, (2, 4, 8, 10, 3)).astype(dtype)
    tifffile.imwrite("in.ome.tif", stack, photometric="rgb", metadata={"axes": "TZYXS"})
    run("", "--compression", compression, source="in.ome.tif")
    assert_stack(tifffile, "out.tif", "TZYXS", stack)
    found = imagej.read("out.tif").pixels
    np.testing.assert_array_equal(found[:, :, 0] if dtype == np.uint8 else np.moveaxis(found, 2, -1), stack)
    run("", source="out.tif", to="out.ome.tif")
    assert_stack(tifffile, "out.ome.tif", "TZYXS", stack)


@pytest.mark.parametrize(
    ("written", "symbol"),
    [(b"micron", "µm"), (rb"\u00B5m", "µm"), (b"\xb5m", "µm"), ("µm".encode(), "µm"), (b"ly", "ly")],
)
def test_spellings_of_units(tifffile, imagej, written, symbol):
    description = b"ImageJ=1.53\nunit=" + written + b"\n"
    tifffile.imwrite("in.tif", GRAY, description=description, resolution=(4, 4), resolutionunit=1, metadata=None)
    assert (info()["pixel_unit"], info()["pixel_size"]) == (symbol, [0.25, 0.25])
    run("")
    assert imagej.read("out.tif").units[0].replace("micron", "µm") == symbol


@pytest.mark.parametrize("compression", ["none", "deflate"])
@pytest.mark.parametrize("axes", ["TZC", "TCZ", "CZT", "CTZ", "ZCT", "ZTC"])
def test_ome_in_any_order(tifffile, imagej, with_ome, axes, compression):
    stack = TZCYX.transpose(["TZCYX".index(axis) for axis in axes + "YX"])
    channels = {"Name": NAMES, "Color": [0x0000FFFF, -16776961]}
    metadata = {"axes": axes + "YX", "Channel": channels, **OME_SCALE, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite("in.ome.tif", stack, photometric="minisblack", metadata=metadata)
    assert info("in.ome.tif")["axes"] == axes + "YX"
    run("", "--compression", compression, source="in.ome.tif")
    assert_stack(tifffile, "out.tif", "TZCYX", TZCYX)
    found = imagej.read("out.tif")
    np.testing.assert_array_equal(found.pixels, TZCYX)
    assert (found.spacing, found.units[2], found.interval) == ([0.2, 0.4, 0.0015], "µm", 2.5)
    assert (found.colours, imagej_settings(tifffile)["Labels"]) == (["0000ff", "ff0000"], NAMES * 6)
    run("", source="in.ome.tif", to="out.ome.tif")
    assert_stack(tifffile, "out.ome.tif", axes + "YX", stack)


def test_imagej_becomes_ome(tifffile, hyperstack):
    run("resize 5x8", to="out.OME.tiff")
    pixels = pixels_of(tifffile, "out.OME.tiff")
    assert {name: float(pixels.get(name)) for name in OME_SCALE} == {**OME_SCALE, "PhysicalSizeX": 0.4}
    assert [pixels.get(name) for name in ("PhysicalSizeXUnit", "TimeIncrementUnit", "SizeX")] == ["µm", "s", "5"]
    assert [channel.get("Name") for channel in pixels.iter(f"{OME}Channel")] == NAMES
    run("", to="out.ome.tif")
    assert_stack(tifffile, "out.ome.tif", "TZCYX", TZCYX)


def test_plain_pages_become_an_image_for_each_shape(tifffile):
    pages = [Image.fromarray(samples) for samples in (GRAY, ~GRAY, RGB)]
    pages[0].save("in.tif", save_all=True, append_images=pages[1:])
    run("", to="out.ome.tif")
    assert_stack(tifffile, "out.ome.tif", "ZYX", np.stack([GRAY, ~GRAY]))
    assert_stack(tifffile, "out.ome.tif", "YXS", RGB, 1)


@pytest.mark.parametrize("to", ["out.ome.tif", "out.tif"])
def test_several_images_with_pyramids(tifffile, with_ome, to):
    with tifffile.TiffWriter("in.ome.tif") as file:
        file.write(TZCYX[0], subifds=1, metadata={"axes": "ZCYX", "Name": "well A1", **OME_SCALE})
        file.write(TZCYX[0, ..., ::2, ::2], subfiletype=1)
        file.write(GRAY, metadata={"axes": "YX", "PhysicalSizeX": 7, "PhysicalSizeY": 9})
    assert (info("in.ome.tif")["axes"], info("in.ome.tif")["pages"]) == ("IYX", 7)
    run("rotate 270", source="in.ome.tif", to=to)
    assert_stack(tifffile, to, "ZCYX", np.rot90(TZCYX[0], axes=(2, 3)))
    assert_stack(tifffile, to, "YX", np.rot90(GRAY), 1)
    root = ome_of(tifffile, to)
    assert [pixels.get("PhysicalSizeX") for pixels in root.iter(f"{OME}Pixels")] == ["0.4", "9"]
    assert root.find(f"{OME}Image").get("Name") == "well A1"


def test_ome_says_which_directory_each_plane_is(tifffile, with_ome):
    places = [4, 0, 5, 2, 1, 3]
    planes = "".join(f'<TiffData IFD="{n}" FirstZ="{i % 3}" FirstC="{i // 3}"/>' for i, n in enumerate(places))
    describe(tifffile, PLANES[:6], ome_text(planes))
    expected = PLANES[places].reshape(2, 3, 8, 10)
    run("", to="in.tif")
    assert ome_of(tifffile, "in.tif") is not None
    assert_stack(tifffile, "in.tif", "CZYX", expected)


@pytest.mark.parametrize(("root", "name"), [('UUID="urn:uuid:1"', "renamed.tif"), ("", "c1.tif")])
def test_one_file_of_several_gives_its_own_planes(tifffile, with_ome, root, name):
    inside = '<Channel ID="Channel:0" Name="a"/><Channel ID="Channel:1" Name="b"/>' + "".join(
        f'<TiffData FirstC="{c}" PlaneCount="3"><UUID FileName="c{c}.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in (0, 1)
    )
    describe(tifffile, PLANES[:3], ome_text(inside, root=root), name)
    run("", source=name, to="out.ome.tif")
    assert_stack(tifffile, "out.ome.tif", "ZYX", PLANES[:3])
    assert [channel.get("Name") for channel in ome_of(tifffile).iter(f"{OME}Channel")] == ["b"]
    fail(1, "one file of an OME dataset", "run", "", name, "-o", name)


def test_significant_bits_are_white(tifffile, with_ome):
    tifffile.imwrite("in.ome.tif", PLANES[0], metadata={"SignificantBits": 12})
    run("threshold 50%", source="in.ome.tif", to="out.png")
    assert_pixels("out.png", (PLANES[0] > 2047) * 255)
    run("flip x", source="in.ome.tif", to="out.ome.tif")
    assert pixels_of(tifffile).get("SignificantBits") == "12"


def test_ome_keeps_what_is_true_and_not_private(tifffile, with_ome):
    text = ome_text(
        '<Channel ID="Channel:0" EmissionWavelength="461"/><Channel ID="Channel:1" EmissionWavelength="509"/>'
        '<TiffData/><Plane TheZ="2" TheC="1" TheT="0" ExposureTime="0.07" PositionX="314"/>',
        before='<Experimenter ID="Experimenter:0" LastName="Curie" Email="mc@example.org"/>'
        '<Instrument ID="Instrument:0"><Objective ID="Objective:0" LensNA="1.4" SerialNumber="SN-55"/></Instrument>',
        within='<ExperimenterRef ID="Experimenter:0"/><Description>A &amp; B</Description>',
        after='<ROIRef ID="ROI:0"/><AnnotationRef ID="Annotation:0"/><AnnotationRef ID="Annotation:1"/></Image>'
        '<StructuredAnnotations><XMLAnnotation ID="Annotation:0"><Value><Log>Pierre</Log></Value></XMLAnnotation>'
        '<MapAnnotation ID="Annotation:1"><Value><M K="UserName">marie</M><M K="Gene">tubb3</M></Value></MapAnnotation>'
        '</StructuredAnnotations><ROI ID="ROI:0"><Union><Point ID="Shape:0" X="1" Y="2"/></Union></ROI>',
    )
    describe(tifffile, PLANES[:6], text)
    assert info()["private"]
    private, placed = [b"Curie", b"mc@", b"SN-55", b"Pierre", b"marie", b"Annotation:0"], [b"ROI:0", b"PositionX"]
    always = [b'LensNA="1.4"', b"A &amp; B", b"tubb3", b'"509"', b'"0.07"']
    for pipeline, options, expected in [("", [], placed), ("crop 1 1 4 4", ["--keep", "device"], private)]:
        run(pipeline, *options, to="out.ome.tif")
        written = Path("out.ome.tif").read_bytes()
        assert [word for word in always + private + placed if word in written] == always + expected
    run("", "--pages", "4,5", to="out.ome.tif")
    pixels = pixels_of(tifffile)
    assert [channel.get("EmissionWavelength") for channel in pixels.iter(f"{OME}Channel")] == ["509"]
    assert [pixels.find(f"{OME}Plane").get(name) for name in ("TheZ", "TheC", "ExposureTime")] == ["1", "0", "0.07"]


def test_imagejs_info_loses_what_is_private(tifffile):
    tifffile.imwrite("in.tif", PLANES, imagej=True, metadata={"Info": "Lens = 40x\nCamera SerialNumber = 55\nGain = 2"})
    run("")
    assert imagej_settings(tifffile)["Info"] == "Lens = 40x\nGain = 2"
    run("", "--keep", "device")
    assert "55" in imagej_settings(tifffile)["Info"]


@pytest.mark.parametrize(("name", "is_private"), [("Operator", True), ("Lens", False)])
def test_info_reports_imagejs_private_properties(tifffile, name, is_private):
    tifffile.imwrite("in.tif", PLANES, imagej=True, metadata={"Properties": {name: "Curie"}})
    assert bool(info()["private"]) == is_private
    run("")
    assert ("Properties" not in imagej_settings(tifffile)) == is_private


def test_info_reports_omes_attached_files(tifffile, with_ome):
    tifffile.imwrite("in.tif", PLANES, photometric="minisblack", ome=True)
    assert not info()["private"]
    attached = '<StructuredAnnotations><FileAnnotation ID="Annotation:0"/></StructuredAnnotations></OME>'
    tifffile.tiffcomment("in.tif", tifffile.tiffcomment("in.tif").replace("</OME>", attached))
    assert info()["private"]


@pytest.mark.parametrize(("metadata", "axes"), [({"axes": "CTZYX"}, "CTZYX"), ({}, "QQQYX")])
def test_tifffiles_arrays_keep_their_shape(tifffile, metadata, axes):
    tifffile.imwrite("in.tif", TZCYX, photometric="minisblack", metadata=metadata)
    assert info()["axes"] == axes.replace("Q", "I")
    run("crop 0 0 6 5")
    assert_stack(tifffile, "out.tif", axes, TZCYX[..., :5, :6])


def test_strip_writes_plain_pages(tifffile, hyperstack):
    run("", "--strip")
    assert_stack(tifffile, "out.tif", "IYX", PLANES)
    assert imagej_settings(tifffile) is None


@pytest.mark.parametrize("count", [1, 4, 12])
@pytest.mark.parametrize(
    "description",
    [
        "ImageJ=1.53\nimages=6\nchannels=2\nslices=3\n",
        "ImageJ=1.53\nimages=99999999999999\nchannels=99999999999\nslices=-3\nframes=nan\n",
        '{"shape": [2, 3, 8, 10], "axes": "CZYX"}',
        ome_text("<TiffData/>"),
        ome_text('<TiffData IFD="0"/><TiffData IFD="0" FirstZ="1"/>'),
        ome_text("<TiffData/>")[:-40] + "</OME>",
        f'<OME xmlns="{OME[1:-1]}"><BinaryOnly MetadataFile="a.companion.ome" UUID="urn:uuid:1"/></OME>',
    ],
    ids=["imagej", "absurd", "shaped", "ome", "twice", "malformed", "binary only"],
)
def test_a_wrong_description_neither_loses_nor_invents_planes(tifffile, with_ome, description, count):
    describe(tifffile, PLANES[:count], description)
    run("")
    with tifffile.TiffFile("out.tif") as file:
        np.testing.assert_array_equal([page.asarray() for page in file.pages], PLANES[:count])
        assert sum(series.size for series in file.series) == PLANES[:count].size


@pytest.mark.parametrize("imagej_style", [True, False])
def test_planes_that_are_cut_off(tifffile, imagej_style):
    tifffile.imwrite("in.tif", PLANES, imagej=imagej_style, truncate=True)
    cut(-PLANES[0].nbytes - 1)
    fail(1, "it holds 10 of the 12 planes", "run", "", "in.tif", "-o", "out.tif")
    assert "10 of the 12" in run("", "--tolerant").stderr
    np.testing.assert_array_equal(tifffile.imread("out.tif"), PLANES[:10])


def test_imagej_needs_only_the_first_directory(tifffile, hyperstack):
    with tifffile.TiffFile("in.tif") as file:
        cut(file.pages[4].offset + 20)
    run("")
    assert_stack(tifffile, "out.tif", "TZCYX", TZCYX)


@pytest.mark.parametrize(("link", "message"), [(1, "loop"), (10**6, "pages may be missing")])
def test_a_broken_link_matters_unless_the_description_counts_the_pages(tifffile, with_ome, link, message):
    for description in (ome_text("<TiffData/>"), "plain"):
        describe(tifffile, PLANES[:6], description)
        with tifffile.TiffFile("in.tif") as file:
            at, target = file.pages.next_page_offset, file.pages[link].offset if link < 6 else link
        with Path("in.tif").open("r+b") as file:
            file.seek(at)
            file.write(struct.pack("<I", target))
        if description == "plain":
            fail(1, message, "run", "", "in.tif", "-o", "out.tif")
        else:
            assert info()["axes"] == "CZYX"
    run("", "--tolerant")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), PLANES[:6])


def test_the_last_link_may_be_missing(with_tiff):
    tiff.write_samples("in.tif", GRAY, 8)
    cut(-4)
    run("", to="out.png")
    assert_pixels("out.png", GRAY)


def write_with_preview(tifffile, picture, nested, kind=1, extratags=(), **keywords):
    with tifffile.TiffWriter("in.tif") as file:
        make = (271, "s", 0, "NIKON CORPORATION")
        file.write(RGB[:12, :16], subfiletype=kind, subifds=int(nested), extratags=[make, *extratags], metadata=None)
        file.write(picture, metadata=None, **keywords)


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("kind", [0, 1])
@pytest.mark.parametrize(("photometric", "extratags"), [(32803, []), (1, [(50706, "B", 4, (1, 4, 0, 0))])])
def test_camera_raw_is_refused(tifffile, nested, kind, photometric, extratags):
    write_with_preview(tifffile, np.zeros((96, 128), np.uint16), nested, kind, extratags, photometric=photometric)
    fail(1, "camera raw", "run", "", "in.tif", "-o", "out.png", "--tolerant")


@pytest.mark.parametrize(("nested", "kind"), [(True, 1), (False, 1), (True, 0)])
def test_a_picture_behind_its_thumbnail(tifffile, nested, kind):
    write_with_preview(tifffile, RGB, nested, kind)
    run("", to="out.png")
    assert_pixels("out.png", RGB)


def test_a_picture_that_was_developed_from_a_dng(tifffile):
    tifffile.imwrite("in.tif", RGB, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    run("", to="out.png")
    assert_pixels("out.png", RGB)


def test_a_slide_gives_its_scan_alone(tifffile):
    describe(tifffile, [RGB, RGB[::8, ::8], RGB[::2, ::2], RGB[:9, :9]], "Aperio Image Library v12\n40x30|MPP = 0.25")
    run("", to="out.png")
    assert_pixels("out.png", RGB)


def test_zeiss_puts_a_thumbnail_after_each_plane(tifffile):
    with tifffile.TiffWriter("in.tif") as file:
        for plane in PLANES:
            file.write(plane, extratags=[(34412, "B", 8, bytes(8))], metadata=None)
            file.write(RGB[:4, :4], subfiletype=1, metadata=None)
    run("")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), PLANES)


def test_metamorph_has_one_directory_for_all_planes(tifffile):
    tags = {tiff.WIDTH: 10, tiff.HEIGHT: 8, tiff.BITS: 16, tiff.PHOTOMETRIC: 1, tiff.COUNTS: 160, 33629: [1] * 12}
    tiff.write("in.tif", [PLANES.astype("<u2").tobytes()], tags)
    run("")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), PLANES)
    tiff.write("in.tif", [PLANES.tobytes()], {**tags, tiff.COMPRESSION: 5})
    fail(1, "MetaMorph", "info", "in.tif")


@pytest.mark.parametrize(("unit", "extension", "dpi"), [("mm", "png", 127), ("mm", "jpg", 127), ("um", "png", 127000)])
def test_a_pixels_size_becomes_a_resolution(tifffile, unit, extension, dpi):
    tifffile.imwrite("in.tif", GRAY, imagej=True, resolution=(5, 5), metadata={"unit": unit})
    run("resize 48x20", to=f"out.{extension}")
    with Image.open(f"out.{extension}") as image:
        assert image.info["dpi"] == pytest.approx((dpi * 2, dpi), rel=0.01)


@pytest.mark.parametrize("extension", ["png", "jpg", "bmp"])
@pytest.mark.parametrize(("unit", "metres"), [("pm", 1e-12), ("um", 1e-6), ("m", 1), ("km", 1e3), ("furlong", None)])
def test_a_resolution_that_does_not_fit_is_not_written(tifffile, unit, metres, extension):
    tifffile.imwrite("in.tif", GRAY, imagej=True, resolution=(1.4, 1.4), metadata={"unit": unit})
    run("", to=f"out.{extension}")
    dpi = info(f"out.{extension}")["dpi"]
    assert dpi is None or dpi[0] == pytest.approx(1.4 * 0.0254 / metres, rel=0.01)


def test_a_stack_divided_by_itself(tifffile):
    tifffile.imwrite("in.tif", np.array([1000, 4000], np.uint16)[:, None, None].repeat(8, 1).repeat(8, 2), imagej=True)
    run("div (load in.tif) scale=1000")
    assert_stack(tifffile, "out.tif", "CYX", np.full((2, 8, 8), 1000, np.uint16))


@pytest.mark.parametrize("axes", ["TZC", "CTZ"])
def test_a_flat_field_has_a_page_for_each_channel(tifffile, with_ome, axes):
    stack = (TZCYX * 4).transpose(["TZCYX".index(axis) for axis in axes + "YX"])
    tifffile.imwrite("in.ome.tif", stack, photometric="minisblack", metadata={"axes": axes + "YX"})
    describe(tifffile, np.array([2, 4], np.uint16)[:, None, None].repeat(8, 1).repeat(10, 2), "flat", "flat.tif")
    run("div (load flat.tif) scale=1", source="in.ome.tif")
    assert_stack(tifffile, "out.tif", "TZCYX", TZCYX * np.array([2, 1], np.uint16)[:, None, None])
