"""Signed, wide and half samples go through TIFF files bit for bit, as GDAL, tifffile and ImageJ read them."""

import numpy as np
import pytest
from driver import fail, succeed
from test_tiff import by_gdal, by_imagej

TYPES = {"i16": "i2", "i32": "i4", "u32": "u4", "f16": "f2", "f64": "f8"}
RANDOM = np.random.default_rng(11)


def any_bits(shape, dtype):
    return np.frombuffer(RANDOM.bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)


def finite(shape, dtype):
    return np.nan_to_num(any_bits(shape, dtype), nan=1)


def assert_same_bits(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize(("dtype", "value"), [("u4", 16777217), ("f8", 1e300), ("i2", -32767), ("i4", -16777217)])
def test_a_flip_changes_no_value(tifffile, dtype, value):
    tifffile.imwrite("in.tif", np.array([[value], [3]], dtype))
    succeed("run", "flip y", "in.tif", "-o", "out.tif")
    assert_same_bits(tifffile.imread("out.tif"), np.array([[3], [value]], dtype))


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("bands", "planar"), [(1, None), (5, "separate"), (64, "contig")])
def test_every_bit_pattern_is_kept(tifffile, name, order, bands, planar):
    samples = any_bits((21, 35, bands), TYPES[name]).squeeze()
    stored = np.moveaxis(samples, 2, 0) if planar == "separate" else samples
    tifffile.imwrite("in.tif", stored, byteorder=order, photometric="minisblack", planarconfig=planar, metadata=None)
    assert f", {name}" in succeed("info", "in.tif").stdout.decode()
    succeed("run", "rotate 90", "in.tif", "-o", "out.tif")
    assert_same_bits(tifffile.imread("out.tif"), np.rot90(samples, -1))


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("order", ["LITTLE", "BIG"])
def test_predictors_both_ways(tifffile, gdal, name, order):
    """GDAL gives f16 as f32."""
    samples = finite((40, 37, 3), TYPES[name])
    tifffile.imwrite("plain.tif", samples, photometric="rgb")
    # GDAL cannot read back its own big-endian files with the floating-point predictor.
    predictor = 3 if name[0] == "f" and order == "LITTLE" else 2
    options = ["COMPRESS=DEFLATE", f"PREDICTOR={predictor}", f"ENDIANNESS={order}"] + ["NBITS=16"] * (name == "f16")
    gdal.Translate("in.tif", "plain.tif", creationOptions=options)
    succeed("run", "", "in.tif", "-o", "out.tif", "--predictor")
    with tifffile.TiffFile("out.tif") as file:
        assert (file.pages[0].dtype, file.pages[0].predictor) == (samples.dtype, 3 if name[0] == "f" else 2)
    np.testing.assert_array_equal(by_gdal(gdal, "out.tif"), samples)


@pytest.mark.parametrize(("name", "shift"), [("i16", 32768), ("i32", 0), ("u32", 0)])
def test_imagej_opens_them(tifffile, imagej, name, shift):
    """It keeps i16 as u16 with a calibration, and makes floats of the others, which it takes as signed."""
    samples = finite((300, 401), TYPES[name]) >> (name == "u32")
    tifffile.imwrite("in.tif", samples)
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(by_imagej(imagej, "out.tif"), samples.astype("f4") + shift)


def test_imagej_opens_four_bands_of_i16(tifffile, imagej):
    samples = RANDOM.integers(0, 10000, (300, 401, 4), "i2")
    tifffile.imwrite("in.tif", samples, photometric="minisblack", planarconfig="contig")
    succeed("run", "", "in.tif", "-o", "out.tif")
    np.testing.assert_array_equal(by_imagej(imagej, "out.tif"), samples)


@pytest.mark.parametrize("name", ["i16", "i32", "u32", "f64"])
def test_ome_names_the_type(tifffile, name):
    samples = any_bits((3, 9, 8), TYPES[name])
    tifffile.imwrite("in.ome.tif", samples, photometric="minisblack", metadata={"axes": "ZYX"})
    succeed("run", "flip x", "in.ome.tif", "-o", "out.ome.tif")
    with tifffile.TiffFile("out.ome.tif") as file:
        assert f'Type="{"double" if name == "f64" else samples.dtype.name}"' in file.ome_metadata
        assert_same_bits(file.asarray(), samples[..., ::-1])


@pytest.mark.parametrize(
    ("stored", "values", "read"),
    [("i1", [-128, 127], "i2"), ("i8", [-(2**63), 1 - 2**53], "f8"), ("u8", [2**53 - 1, 2**60], "f8")],
)
def test_other_integers_get_a_type_that_holds_them(tifffile, stored, values, read):
    tifffile.imwrite("in.tif", np.array([values], stored))
    succeed("run", "", "in.tif", "-o", "out.tif")
    assert_same_bits(tifffile.imread("out.tif"), np.array([values], read))


@pytest.mark.parametrize(("stored", "value"), [("i8", -(2**53) - 1), ("u8", 2**63 + 1)])
def test_integers_that_nothing_holds_are_refused(tifffile, stored, value):
    tifffile.imwrite("in.tif", np.array([[0, value]], stored))
    fail(1, "beyond 2^53", "run", "", "in.tif", "-o", "out.tif")


def test_alpha_is_opaque_at_the_greatest_value(tifffile):
    samples = np.array([[[-700, 32767], [9, 0]]], "i2")
    tifffile.imwrite("in.tif", samples, photometric="minisblack", planarconfig="contig", extrasamples=[2])
    succeed("run", "flatten 5", "in.tif", "-o", "flat.tif")
    assert_same_bits(tifffile.imread("flat.tif"), np.array([[-700, 5]], "f4"))
    succeed("run", "cast u32", "in.tif", "-o", "wide.tif")
    assert_same_bits(tifffile.imread("wide.tif"), np.array([[[0, 2**32 - 1], [9, 0]]], "u4"))


@pytest.mark.parametrize(
    ("name", "output", "way_out"),
    [
        ("i16", "out.png", "cast u16"),
        ("u32", "out.jpg", "stretch | convert u8"),
        ("f64", "out.pfm", "cast f32"),
        ("f16", "out.pfm", "convert f32"),
        ("f16", "out.ome.tif", "cast f32"),
    ],
)
def test_other_formats_name_the_way_out(tifffile, name, output, way_out):
    tifffile.imwrite("in.tif", np.arange(6).reshape(2, 3).astype(TYPES[name]))
    fail(1, f"'{way_out}'", "run", "", "in.tif", "-o", output)
    succeed("run", way_out, "in.tif", "-o", output)
