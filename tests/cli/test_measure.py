"""pixfuse measure, against SciPy."""

import csv
import io
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from driver import ROOT, call, fail, json_lines, pixels, succeed
from PIL import Image

ndimage = pytest.importorskip("scipy.ndimage")

FLAT = "input,page,label,area,x,y,left,top,width,height,mean,min,max,sum"


def blobs(shape, seed=1, sigma=2):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma)
    return np.rint(128 + 40 * (field - field.mean()) / field.std()).clip(0, 255).astype(np.uint8)


SCENE = blobs((90, 130))


@pytest.fixture(autouse=True)
def scene_file(scratch_folder):
    Image.fromarray(SCENE).save("scene.png")


def label(mask):
    return ndimage.label(mask, np.ones((3,) * mask.ndim))[0]


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def measure(*words, **keywords):
    return rows_in(succeed("measure", *words, **keywords).stdout.decode())


def column(rows, name):
    return np.array([float(row[name] if row[name] not in ("", None) else "nan") for row in rows])


def assert_rows(rows, labels, image):
    values = np.unique(labels[labels != 0])
    assert len(values) > 1
    expected = {"label": values, "area": [np.count_nonzero(labels == value) for value in values]}
    names = [("z", "front", "depth"), ("y", "top", "height"), ("x", "left", "width")][-labels.ndim :]
    for (centre, first, length), places in zip(names, np.indices(labels.shape), strict=True):
        own = [places[labels == value] for value in values]
        expected |= {centre: list(map(np.mean, own)), first: list(map(min, own)), length: [np.ptp(o) + 1 for o in own]}
    channels = np.moveaxis(image, -1, 0) if image.ndim > labels.ndim else [image]
    for c, channel in enumerate(channels):
        for name in "mean", "min", "max", "sum":
            key = f"{name}_{c}" if len(channels) > 1 else name
            expected[key] = [getattr(channel[labels == value].astype(float), name)() for value in values]
    for name, numbers in expected.items():
        np.testing.assert_allclose(column(rows, name), np.array(numbers, float), rtol=1e-14, err_msg=name)


def test_a_row_for_each_object():
    assert not succeed("measure", "threshold 150", "scene.png", "-o", "table.csv").stdout
    text = Path("table.csv").read_text()
    assert text.splitlines()[0] == FLAT and text.splitlines()[1].startswith("scene.png,0,1,")
    assert_rows(rows_in(text), label(SCENE > 150), SCENE)
    assert succeed("measure", "threshold 150", "scene.png").stdout.decode() == text
    piped = succeed("measure", "threshold 150", "-", "-o", "-", input=Path("scene.png").read_bytes())
    assert piped.stdout.decode() == text.replace("scene.png", "-")


def test_json_has_a_line_for_each_object():
    rows = json_lines(succeed("measure", "threshold 150", "scene.png", "--json"))
    assert ",".join(rows[0]) == FLAT and rows[0]["input"] == "scene.png"
    assert_rows(rows, label(SCENE > 150), SCENE)


def test_no_objects_leave_the_header():
    assert succeed("measure", "threshold 255", "scene.png").stdout.decode() == FLAT + "\n"


def test_each_channel_is_measured():
    colour = np.dstack([blobs(SCENE.shape, seed) for seed in range(3)])
    Image.fromarray(colour).save("colour.png")
    assert_rows(measure("channel 1 | threshold 150", "colour.png"), label(colour[..., 1] > 150), colour)


def test_labels_keep_touching_objects_apart():
    cells = (SCENE // 64 * 70 * (SCENE > 140)).astype(np.uint8)
    Image.fromarray(cells).save("cells.png")
    assert_rows(measure("load cells.png", "scene.png", "--labels"), cells, SCENE)
    assert_rows(measure("", "cells.png", "--labels", "--intensity", "load scene.png"), cells, SCENE)
    assert_rows(measure("", "cells.png"), label(cells), cells)
    indexed = Image.fromarray(cells).convert("P")
    indexed.putpalette(np.random.default_rng(1).integers(0, 256, 768, np.uint8).tobytes())
    indexed.save("indexed.png")
    fail(2, "--raw", "measure", "", "indexed.png", "--labels")
    assert_rows(measure("", "indexed.png", "--labels", "--raw"), cells, cells)


def test_the_pipelines_own_labels_are_not_joined_again():
    noise = np.random.default_rng(1).integers(0, 256, (20, 30), np.uint8)
    Image.fromarray(noise).save("noise.png")
    assert_rows(measure("threshold 150 | label connectivity=4", "noise.png"), ndimage.label(noise > 150)[0], noise)


@pytest.mark.parametrize(
    ("pipeline", "geometry"),
    [
        (
            "gaussian 1 | crop 10 5 100 70 | invert | flip x | threshold 110 | rotate 90",
            "crop 10 5 100 70 | flip x | rotate 90",
        ),
        ("deskew | threshold 150 | rotate 20 filter=nearest", "deskew | rotate 20 filter=nearest"),
        ("resize 50% | threshold 150 | pad $n", "resize 50% | pad 3"),
    ],
)
def test_the_input_goes_through_the_geometry(pipeline, geometry):
    settings = ["--set", "n=3"] * ("$n" in pipeline)
    succeed("run", pipeline, "scene.png", "-o", "mask.png", *settings)
    succeed("run", geometry, "scene.png", "-o", "moved.png")
    assert_rows(measure(pipeline, "scene.png", *settings), label(pixels("mask.png")), pixels("moved.png"))


def test_intensity_replaces_the_geometry():
    words = ["flip y | threshold $t", "scene.png", "--intensity", "flip y | add $k", "--set", "t=150", "--set", "k=-9"]
    assert_rows(measure(*words), label(SCENE[::-1] > 150), SCENE[::-1] - 9)
    fail(2, "does not lie on the labels", "measure", "otsu", "scene.png", "--intensity", "resize 50%")
    fail(2, "give --intensity", "measure", "stack (flip x) | otsu", "scene.png")
    fail(2, "give --intensity the pipeline up to here", "measure", "otsu | deskew", "scene.png")
    fail(2, "unused", "measure", *words, "--set", "unused=1")


def test_a_mixed_folder_makes_one_table():
    Path("all/more").mkdir(parents=True)
    Image.fromarray(SCENE).save("all/a.png")
    Image.fromarray(np.dstack([SCENE] * 3)).save("all/more/b.png")
    Path("all/broken.png").write_bytes(Path("scene.png").read_bytes()[:200])
    done = call("measure", "threshold 150", "all", "-r", "-o", "table.csv", "--threads", "2")
    assert done.returncode == 1 and "all/broken.png" in done.stderr and "1 of 3 files failed" in done.stderr
    text = Path("table.csv").read_text()
    assert len({line.count(",") for line in text.splitlines()}) == 1
    gray, colour = ([row for row in rows_in(text) if row["input"] == name] for name in ("all/a.png", "all/more/b.png"))
    assert_rows(gray, label(SCENE > 150), SCENE)
    assert_rows(colour, label(SCENE > 150), np.dstack([SCENE] * 3))
    assert gray[0]["mean_0"] == colour[0]["mean"] == ""


def test_names_stay_text():
    names = ["=1+1.png", "+a.png", "-b.png", "@c.png", " =d.png", 'e,"f";=g\n.png', "é.png"]
    for name in names:
        Image.new("L", (2, 2), 9).save(name)
    found = [row["input"] for row in measure("--", "", *names)]
    assert found == ["./" + name for name in names[:5]] + names[5:]
    assert [row["input"] for row in json_lines(succeed("measure", "--json", "--", "", *names))] == names


def test_a_table_replaces_nothing_that_matters():
    Path("table.csv").write_text("earlier")
    Path("steps.txt").write_text("otsu")
    fail(1, "absent.png", "measure", "otsu", "absent.png", "-o", "table.csv")
    fail(2, "names an image", "measure", "otsu", "-o", "gray.png", "scene.png")
    fail(2, "would replace", "measure", "@steps.txt", "scene.png", "-o", "steps.txt")
    fail(2, "names no file", "measure", "otsu", "scene.png", "-o", "tables/")
    fail(2, "standard output", "measure", "otsu", "scene.png", "-o", "-", "--json")
    fail(1, "absent/table.csv", "measure", "otsu", "scene.png", "-o", "absent/table.csv")
    fail(2, "3 channels", "measure", "", "rgb.png", "--labels", "-o", "table.csv")


def test_pages_are_measured_one_by_one(tifffile):
    pages = blobs((3, 40, 50), sigma=(0, 2, 2))
    tifffile.imwrite("pages.tif", pages, photometric="minisblack", metadata=None)
    rows = measure("threshold 150", "pages.tif", "--pages", "2,0")
    assert list(dict.fromkeys(row["page"] for row in rows)) == ["2", "0"]
    assert_rows([row for row in rows if row["page"] == "2"], label(pages[2] > 150), pages[2])
    assert_rows(measure("threshold 170", "pages.tif", "--axes", "Z"), label(pages > 170), pages)


def write_stack(tifffile, stack, axes):
    metadata = {"axes": axes, "unit": "um", "spacing": 1.5}
    tifffile.imwrite("stack.tif", stack, imagej=True, resolution=(4, 2), metadata=metadata)


def test_a_stack_is_a_calibrated_volume_for_each_channel(tifffile):
    stack = blobs((12, 2, 30, 40), sigma=(1.5, 0, 1.5, 1.5))
    write_stack(tifffile, stack, "ZCYX")
    rows = measure("threshold 180", "stack.tif")
    for channel in 0, 1:
        own = [row for row in rows if row["page"] == str(channel)]
        assert_rows(own, label(stack[:, channel] > 180), stack[:, channel])
    assert {row["unit"] for row in rows} == {"µm"}
    for name, size in {"area": 0.25 * 0.5 * 1.5, "width": 0.25, "height": 0.5, "depth": 1.5}.items():
        np.testing.assert_allclose(column(rows, f"calibrated_{name}"), size * column(rows, name))


def test_a_projection_is_flat_and_its_sizes_follow_the_geometry(tifffile):
    stack = blobs((5, 30, 40))
    write_stack(tifffile, stack, "ZYX")
    rows = measure("threshold 180 | project max | resize 200% filter=nearest | transpose", "stack.tif")
    flat = stack.max(axis=0).repeat(2, 0).repeat(2, 1).T
    assert_rows(rows, label(flat > 180), flat)
    assert "z" not in rows[0]
    for name, size in {"area": 0.25 * 0.125, "width": 0.25, "height": 0.125}.items():
        np.testing.assert_allclose(column(rows, f"calibrated_{name}"), size * column(rows, name))


def test_missing_samples_are_left_out(tifffile):
    heights = np.array([[5, -9999, 7, 0, -9999]], np.int16)
    tifffile.imwrite("heights.tif", heights, extratags=[(42113, "s", 0, "-9999")])
    Image.fromarray(np.array([[1, 1, 1, 0, 2]], np.uint8)).save("zones.png")
    found = [
        [row[name] for name in ("area", "mean", "min", "sum")]
        for row in measure("load zones.png", "heights.tif", "--labels")
    ]
    assert found == [["3", "6", "5", "12"], ["1", "", "", "0"]]
    Image.fromarray(np.array([[10, 99, 20, 30]], np.uint8)).save("gaps.png")
    (row,) = measure("nodata 99 | resize 2x1 filter=area | threshold 5", "gaps.png")
    assert (row["area"], row["min"], row["max"]) == ("2", "10", "25")


def least_memory(*words):
    return int(re.search(r"it needs (\d+)M", fail(1, "but the limit is 1M", *words, "--memory", "1M").stderr)[1])


@pytest.mark.parametrize("is_volume", [False, True])
def test_strips_give_the_objects_of_one_piece(tifffile, is_volume):
    scene = np.tile(blobs((20, 50, 50)), (16, 3, 3)) if is_volume else np.tile(blobs((300, 300), sigma=4), (10, 8))
    write_stack(tifffile, scene, "ZYX"[-scene.ndim :])
    pipeline = "threshold 140 | despeckle 30 | fillholes | flip x"
    labelling = ["run", pipeline + " | label", "stack.tif", "--json", "--compression", "none", "-o"]
    limit = least_memory(*labelling, "cut.tif") + 4
    assert limit < least_memory("run", "", "stack.tif", "-o", "copy.tif") + 4 * scene.size / 2**20
    whole, cut = succeed(*labelling, "whole.tif"), succeed(*labelling, "cut.tif", "--memory", f"{limit}M")
    np.testing.assert_array_equal(tifffile.imread("cut.tif"), tifffile.imread("whole.tif"))
    assert json_lines(cut)[0]["values"] == json_lines(whole)[0]["values"]
    words, data = ["measure", pipeline, "-"], Path("stack.tif").read_bytes()
    table = succeed(*words, input=data).stdout
    assert table.count(b"\n") - 1 == json_lines(whole)[0]["values"]["objects"]
    assert succeed(*words, "--memory", f"{limit}M", input=data).stdout == table


def test_the_cookbooks_nuclei(with_tiff):
    drawing = runpy.run_path(str(ROOT / "docs/images/cookbook.py"))
    drawn = drawing["draw_slides"](Path("slides"), np.random.default_rng(1))
    page = (ROOT / "docs/cookbook.md").read_text()
    succeed(*shlex.split(re.search(r"^pixfuse (measure .*)$", page, re.MULTILINE)[1]))
    text = Path("nuclei.csv").read_text()
    for name, nuclei in drawn.items():
        rows = [row for row in rows_in(text) if row["input"] == f"slides/{name}"]
        assert len(rows) == len(nuclei)
        for x, y, radius in nuclei:
            row = min(rows, key=lambda row, x=x, y=y: np.hypot(float(row["x"]) - x, float(row["y"]) - y))
            assert np.hypot(float(row["x"]) - x, float(row["y"]) - y) < 1
            assert abs(np.sqrt(float(row["area"]) / np.pi) - radius) < 1.5
    assert text.splitlines()[0] in page
