"""Stacks that go through the command as volumes, as ImageJ and tifffile write and read them."""

import re
import shlex
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from driver import ROOT, assert_pixels, call, fail, json_lines, names_in, succeed
from numpy.lib.stride_tricks import sliding_window_view

TZCYX = np.random.default_rng(5).integers(0, 4096, (2, 6, 3, 8, 10), dtype=np.uint16)
PLANES = TZCYX.reshape(-1, 8, 10)
NAMES = ["DAPI", "GFP", "RFP"]
OME = "{http://www.openmicroscopy.org/Schemas/OME/2016-06}"
# The greatest of each slice and its two neighbours.
ALONG_Z = "dilate 1x1x3"


def along_z(stack, axis=1):
    padded = np.pad(stack, [(1, 1) if at == axis else (0, 0) for at in range(stack.ndim)], "edge")
    return sliding_window_view(padded, 3, axis).max(-1)


def otsu_level(samples):
    counts = np.bincount(samples.ravel()).astype(float)
    below, sums = np.cumsum(counts), np.cumsum(counts * np.arange(len(counts)))
    with np.errstate(all="ignore"):
        spread = (sums[-1] * below - sums * below[-1]) ** 2 / (below * (below[-1] - below))
    return int(np.nanargmax(spread[:-1]))


def write_imagej(tifffile, stack=TZCYX, axes="TZCYX", path="in.tif", **more):
    metadata = {"axes": axes, "unit": "um", "spacing": 1.5, **more}
    tifffile.imwrite(path, stack, imagej=True, resolution=(5, 2.5), metadata=metadata)


@pytest.fixture
def hyperstack(tifffile):
    write_imagej(tifffile, Labels=NAMES * 12, finterval=2.5, zorigin=4)


def run(pipeline, *more, source="in.tif", to="out.tif", **keywords):
    return json_lines(succeed("run", pipeline, source, "-o", to, "--json", *more, **keywords))


def info(path="out.tif", *more):
    return json_lines(succeed("info", path, "--json", *more))[0]


def assert_stack(tifffile, axes, expected, path="out.tif", number=0):
    with tifffile.TiffFile(path) as file:
        assert file.series[number].axes == axes
        np.testing.assert_array_equal(file.series[number].asarray(), expected, strict=True)


def test_otsu_has_one_level_for_a_stack_with_signal_in_few_slices(tifffile):
    stack = np.random.default_rng(6).normal(100, 5, (20, 32, 32)).astype(np.uint16)
    stack[9:11, 8:20, 8:20] += 900
    write_imagej(tifffile, stack, "ZYX")
    assert run("otsu")[0]["values"] == {"otsu": otsu_level(stack)}
    assert_stack(tifffile, "ZYX", np.where(stack > 500, np.uint8(255), np.uint8(0)))


def test_histograms_are_apart_for_each_channel_and_time(tifffile):
    stack = TZCYX // 16 + np.arange(0, 6000, 1000, dtype=np.uint16).reshape(2, 1, 3, 1, 1)
    write_imagej(tifffile, stack)
    levels = [otsu_level(stack[t, :, c]) for t in range(2) for c in range(3)]
    assert run("otsu")[0]["values"] == {"otsu": levels}
    assert_stack(tifffile, "TZCYX", (stack > np.reshape(levels, (2, 1, 3, 1, 1))) * np.uint8(255))
    run("otsu", "--axes", "I")
    np.testing.assert_array_equal(tifffile.imread("out.tif", key=7) > 0, stack[0, 2, 1] > otsu_level(stack[0, 2, 1]))


def test_a_filter_along_z_keeps_the_description(tifffile, hyperstack):
    run(ALONG_Z)
    assert_stack(tifffile, "TZCYX", along_z(TZCYX))
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        assert after.imagej_metadata == before.imagej_metadata


def test_a_size_of_three_parts_need_not_reach_another_slice(tifffile, hyperstack):
    run("dilate 3x1x1")
    assert_stack(tifffile, "TZCYX", along_z(TZCYX, 4))


@pytest.mark.parametrize("order", ["TZC", "TCZ", "ZTC", "ZCT", "CTZ", "CZT"])
@pytest.mark.parametrize("output", ["out.tif", "out.ome.tif"])
def test_any_order_of_pages(tifffile, need_format, order, output):
    need_format("xml")
    turned = [*map("TZC".index, order), 3, 4]
    tifffile.imwrite("in.tif", TZCYX.transpose(turned), ome=True, metadata={"axes": order + "YX"})
    written = order + "YX" if "ome" in output else "TZCYX"
    for pipeline, expected in (ALONG_Z, along_z(TZCYX)), ("resize 10x8x12 filter=nearest", TZCYX.repeat(2, 1)):
        run(pipeline, to=output)
        assert_stack(tifffile, written, expected.transpose([*map("TZCYX".index, written)]), output)
    run("project max", to=output)
    written = written.replace("Z", "")
    assert_stack(tifffile, written, TZCYX.max(1).transpose([*map("TCYX".index, written)]), output)


def test_imagej_has_a_projection_without_z(imagej, hyperstack):
    run("project sum")
    found = imagej.read("out.tif")
    np.testing.assert_array_equal(found.pixels, TZCYX.sum(1, np.float32, keepdims=True), strict=True)
    assert (found.spacing, found.units[:2], found.interval) == ([0.2, 0.4, 1], ["µm", "µm"], 2.5)
    assert found.labels == NAMES * 2
    assert (info()["axes"], info()["z_step"]) == ("TCYX", None)


def test_imagej_has_the_step_and_the_origin_of_resized_slices(imagej, hyperstack):
    run("resize 5x8x3 filter=area")
    found = imagej.read("out.tif")
    assert np.abs(found.pixels - TZCYX.reshape(2, 3, 2, 3, 8, 5, 2).mean((2, 6))).max() < 1
    assert (found.spacing, found.origin[2], found.labels) == ([0.4, 0.4, 3], 2, NAMES * 6)
    run("resize 10x8x6", "--pages", "3,9,15")
    found = imagej.read("out.tif")
    assert (found.slices, found.spacing[2], found.origin[2], found.labels) == (6, 1.5, 3, ["DAPI"] * 6)


def test_ome_loses_its_planes_but_not_its_channels(tifffile, need_format):
    need_format("xml")
    metadata = {"axes": "TZCYX", "PhysicalSizeZ": 1.5, "Channel": {"Name": NAMES}, "Plane": {"PositionZ": [*range(36)]}}
    tifffile.imwrite("in.tif", TZCYX, ome=True, metadata=metadata)
    for pipeline, slices, step, planes in (
        (ALONG_Z, 6, "1.5", 36),
        ("resize 10x8x2", 2, "4.5", 0),
        ("project min", 1, None, 0),
    ):
        run(pipeline, to="out.ome.tif")
        pixels = ET.fromstring(tifffile.tiffcomment("out.ome.tif")).find(f"{OME}Image/{OME}Pixels")
        assert (pixels.get("SizeZ"), pixels.get("PhysicalSizeZ")) == (str(slices), step)
        assert [channel.get("Name") for channel in pixels.iter(f"{OME}Channel")] == NAMES
        assert len(pixels.findall(f"{OME}Plane")) == planes


def test_each_image_of_an_ome_file_has_its_own_depth(tifffile, need_format):
    need_format("xml")
    images = {"ZCYX": TZCYX[0], "CZYX": TZCYX[1, :2, :, :5], "YX": PLANES[0]}
    with tifffile.TiffWriter("in.tif", ome=True) as file:
        for axes, image in images.items():
            file.write(image, photometric="minisblack", metadata={"axes": axes})
    run("otsu")
    assert_stack(tifffile, "CZYX", np.uint8([(v > otsu_level(v)) * 255 for v in images["CZYX"]]), number=1)
    assert_stack(tifffile, "YX", (PLANES[0] > otsu_level(PLANES[0])) * np.uint8(255), number=2)
    fail(2, "project", "run", "project max", "in.tif", "-o", "new.tif")
    run("project max", "--pages", "0-23")
    assert_stack(tifffile, "CYX", images["ZCYX"].max(0))
    assert_stack(tifffile, "CYX", images["CZYX"].max(1), number=1)
    fail(1, "--axes is for a file of one stack", "info", "in.tif", "--axes", "Z")


def test_picked_pages_are_the_slices(tifffile, hyperstack):
    run("project max", "--pages", "3-11", to="out.tif")
    assert_stack(tifffile, "CYX", TZCYX[0, 1:4].max(0))
    run(ALONG_Z, "--pages", "1,7,13")
    assert_stack(tifffile, "ZYX", along_z(TZCYX[0, ::2, 1], 0))
    assert (info()["z_step"], info()["channel_names"]) == (3, ["GFP"])
    run("project max", "--pages", "4", to="out.png")
    assert_pixels("out.png", PLANES[4])


def test_picked_pages_that_form_no_grid(tifffile, hyperstack):
    run(ALONG_Z, "--pages", "0,1,3,4,6")
    red, green = along_z(PLANES[[0, 3, 6]], 0), along_z(PLANES[[1, 4]], 0)
    np.testing.assert_array_equal(tifffile.imread("out.tif"), [red[0], green[0], red[1], green[1], red[2]])
    run("project max", "--pages", "0,1,3,4,6")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), [PLANES[[0, 3, 6]].max(0), PLANES[[1, 4]].max(0)])


def test_pages_are_split_by_the_inputs_numbers_or_else_by_the_results(hyperstack):
    lines = run(ALONG_Z, "--pages", "18-", to="z/{page}.png")
    assert sorted(line["page"] for line in lines) == list(range(18, 36))
    for page, plane in enumerate(along_z(TZCYX)[1].reshape(-1, 8, 10), 18):
        assert_pixels(f"z/{page}.png", plane)
    lines = run("project max | otsu", to="max/{page}.tif")
    fail(1, "the result has 6; write a .tif, or split", "run", "project max", "in.tif", "-o", "out.png")
    assert names_in("max") == [f"{page}.tif" for page in range(6)]
    assert [line["values"]["otsu"] for line in lines] == [*map(otsu_level, TZCYX.max(1).reshape(6, -1))]
    found = info("max/4.tif")
    assert (found["channel_names"], found["pixel_size"], found["z_step"]) == (["GFP"], [0.2, 0.4], None)


def test_a_split_stack_is_resumed(hyperstack):
    run(ALONG_Z, to="z/{page}.png")
    Path("z/7.png").unlink()
    Path("z/4.png").write_bytes(b"kept")
    assert [line["page"] for line in run(ALONG_Z, "--skip-existing", to="z/{page}.png") if not line["skipped"]] == [7]
    assert_pixels("z/7.png", along_z(TZCYX)[0, 2, 1])
    assert Path("z/4.png").read_bytes() == b"kept"


@pytest.mark.parametrize("axes", ["T,Z=6,C=3", "T2Z6C3", "t=2,z,c=3,yx"])
def test_axes_are_named_for_plain_pages(tifffile, axes):
    tifffile.imwrite("in.tif", PLANES, metadata=None)
    assert info("in.tif", "--axes", axes)["axis_lengths"] == [2, 6, 3, 8, 10]
    run("project max", "--axes", axes)
    assert_stack(tifffile, "TCYX", TZCYX.max(1))


def test_axes_take_their_lengths_from_the_file_and_replace_its_own(tifffile):
    tifffile.imwrite("in.tif", TZCYX, photometric="minisblack")
    run(ALONG_Z, "--axes", "TZCYX")
    assert_stack(tifffile, "TZCYX", along_z(TZCYX))
    write_imagej(tifffile, PLANES, "ZYX")
    run("", "--axes", "T")
    assert (info()["axes"], info()["z_step"], info()["pixel_size"]) == ("TYX", None, [0.2, 0.4])


def test_axes_are_named_for_a_stream_of_pictures():
    stream = b"".join(b"P5 10 8 65535\n" + plane.astype(">u2").tobytes() for plane in PLANES)
    Path("in.pgm").write_bytes(stream)
    run("project min", "--axes", "Z", source="in.pgm", to="out.png")
    assert_pixels("out.png", PLANES.min(0))


@pytest.mark.parametrize(
    ("status", "message", "words"),
    [
        (2, "axes are different letters", ["--axes", "ZZ"]),
        (2, "axes are different letters", ["--axes", "Z=0"]),
        (2, "axes are different letters", ["--axes", "YX"]),
        (1, "divide into Z and C; give a length", ["--axes", "ZC"]),
        (1, "36 pages do not fit", ["--axes", "Z,C=5"]),
        (1, "36 pages do not fit", ["--axes", "Z=18"]),
        (2, "--axes", []),
    ],
)
def test_wrong_axes_are_refused(tifffile, status, message, words):
    tifffile.imwrite("in.tif", PLANES, metadata=None)
    fail(status, message, "run", "project max", "in.tif", "-o", "out.tif", *words)


def test_slices_must_be_alike(tifffile):
    with tifffile.TiffWriter("in.tif") as file:
        for plane in PLANES[0], PLANES[1, :5]:
            file.write(plane, metadata=None)
    fail(1, "page 1: it differs from page 0", "run", "otsu", "in.tif", "-o", "out.tif", "--axes", "Z")


def test_load_goes_by_channel_or_by_slice(tifffile, hyperstack):
    tifffile.imwrite("dark.tif", PLANES[:3], photometric="minisblack", metadata=None)
    run("max (load dark.tif) | project min | min (load dark.tif | flip x)")
    assert_stack(tifffile, "TCYX", np.minimum(np.maximum(TZCYX, PLANES[:3]).min(1), PLANES[:3, :, ::-1]))
    other = TZCYX[::-1, ::-1]
    write_imagej(tifffile, other, path="other.tif")
    run(f"min (load other.tif | {ALONG_Z}) | project max")
    assert_stack(tifffile, "TCYX", np.minimum(TZCYX, along_z(other)).max(1))
    run("min (load other.tif) | project max", "--pages", "2,5,14")
    assert_stack(tifffile, "YX", np.minimum(TZCYX, other)[0, [0, 1, 4], 2].max(0))
    fail(2, "load it before that stage", "run", "project max | min (load other.tif)", "in.tif", "-o", "new.tif")


def least_memory():
    """In mebibytes, for a copy of in.tif."""
    done = fail(1, "but the limit is 1M", "run", "", "in.tif", "-o", "new.tif", "--memory", "1M")
    return int(re.search(r"it needs (\d+)M of memory", done.stderr)[1])


@pytest.mark.parametrize(
    "pipeline",
    [
        "gaussian 1x1x0.6 | convert u8",
        "dilate 3x3x3 border=wrap | otsu",
        "stretch | resize 100x90x33 | equalize",
        "div (load flat.tif) scale=200 | median 3x3x3 | project mean | otsu",
        "sub (load other.tif) offset=9 | rotate 90 | contrast 1.5 | project sum",
    ],
)
def test_slabs_give_the_bytes_of_one_piece(tifffile, pipeline):
    stack = np.random.default_rng(7).integers(0, 256, (48, 2, 192, 256), np.uint8)
    write_imagej(tifffile, stack, "ZCYX")
    write_imagej(tifffile, stack[::-1, 0], "ZYX", "other.tif")
    write_imagej(tifffile, stack[0] | 128, "CYX", "flat.tif")
    pipeline = f"cast f32 | {pipeline}"
    whole = run(pipeline, "--compression", "none", to="whole.tif")
    # The least limit that does, which is too little for the 9M of one volume as f32.
    least, words = least_memory(), ["run", pipeline, "in.tif", "-o", "out.tif", "--compression", "none", "--json"]
    tries = (
        call(*words, "--memory", f"{limit}M") for limit in range(least - 2, least + (14 if "load" in pipeline else 7))
    )
    slabs = json_lines(next(done for done in tries if done.returncode == 0))
    assert Path("out.tif").read_bytes() == Path("whole.tif").read_bytes()
    assert slabs[0]["values"] == whole[0]["values"]


def test_slabs_that_cannot_fit_are_refused(tifffile):
    write_imagej(tifffile, np.zeros((40, 512, 512), np.uint8), "ZYX")
    words = ["run", "gaussian 1x1x8", "in.tif", "-o", "out.tif", "--memory", f"{least_memory() + 2}M"]
    fail(1, "so many slices must be at hand at once", *words)


def test_explain_and_bench_take_a_volume(hyperstack):
    (plan,) = json_lines(succeed("explain", "gaussian 1x1x0.5", "in.tif", "--json"))
    assert (plan["input"]["depth"], plan["output"]["depth"], plan["volumes"]) == (6, 6, 6)
    assert 0 < plan["halo"]["front"] == plan["halo"]["back"] < plan["halo"]["top"]
    assert "volumes" not in json_lines(succeed("explain", "gaussian 1", "in.tif", "--json"))[0]
    text = succeed("explain", "project max", "--size", "30x20x10").stdout.decode()
    assert "input    30x20x10, 1 channel" in text and "output   30x20, 1 channel" in text
    assert json_lines(succeed("bench", "project max", "in.tif", "--pages", "0-11", "--json"))[0]["depth"] == 4


def test_the_cookbooks_z_stack(tifffile, imagej):
    z, y, x = np.mgrid[:12, :48, :64]
    shade = np.stack([1 - ((x[0] - 32) ** 2 + (y[0] - 24) ** 2) / 2500, 0.4 + x[0] / 107])
    balls = np.stack([np.hypot(np.hypot(x - cx, y - cy), 2 * (z - 6)) for cx, cy in ((12, 12), (45, 30))], 1)
    random = np.random.default_rng(8)
    stack = random.poisson(np.where(balls < 8, [[[3000]], [[600]]], 150) * shade).astype(np.uint16)
    stack[random.random(stack.shape) < 0.002] = 60000
    scale = {"spacing": (0.25, 0.25, 0.5), "unit": "µm", "colours": ["0000ff 0 3000", "00ff00 0 600"]}
    imagej.write("cells.tif", stack, labels=NAMES[:2] * 12, **scale)
    imagej.write("flat.tif", (30000 * shade).astype(np.uint16)[:, None])
    job = re.search(r"## Z stacks\n\n```sh\npixfuse (.*)", (ROOT / "docs" / "cookbook.md").read_text())
    succeed(*shlex.split(job[1]))
    found, distance = imagej.read("mask.tif"), balls[6]
    assert found.pixels.shape == (1, 1, 2, 48, 64)
    assert (found.pixels[0, 0][distance < 6] == 255).all() and not found.pixels[0, 0][distance > 9].any()
    assert (found.spacing[:2], found.units[:2]) == ([0.25, 0.25], ["µm", "µm"])
    assert (found.labels, found.colours) == (NAMES[:2], ["0000ff", "00ff00"])
