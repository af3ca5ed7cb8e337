"""pixfuse.run."""

import numpy as np
import pytest
from samples import assert_same, noise

import pixfuse

IMAGES = {name: noise((8, 9), seed=seed) for seed, name in enumerate(["a", "b", "deep/c"])}


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIXFUSE_DEVICE", "cpu")
    (tmp_path / "in/deep").mkdir(parents=True)
    for name, image in IMAGES.items():
        pixfuse.write(f"in/{name}.png", image)


def test_a_folder_with_parameters_and_resuming(tmp_path):
    pipeline, options = (
        pixfuse.Pipeline("min $top"),
        {"format": "tif", "recursive": True, "params": {"top": np.uint8(99)}},
    )
    reports = pixfuse.run(pipeline, tmp_path / "in", "out/", **options)
    assert [report["output"] for report in reports] == [f"out/{name}.tif" for name in IMAGES]
    for name, image in IMAGES.items():
        assert_same(pixfuse.read(f"out/{name}.tif"), np.minimum(image, 99))
    (tmp_path / "out/b.tif").unlink()
    fields = {"device": "cpu", "width": 9, "height": 8, "values": {}, "warning": None}
    resumed = pixfuse.run(pipeline, "in", "out/", skip_existing=True, **options)
    assert resumed == [{"input": "in/b.png", "output": "out/b.tif"} | fields]
    with pytest.raises(TypeError, match=r"\$top"):
        pixfuse.run(pipeline, "in", "other/")


def test_pages_and_values():
    pixfuse.write("two.tif", np.stack([IMAGES["a"], IMAGES["b"] // 2]), layout="nhw")
    reports = pixfuse.run("otsu", ["two.tif"], "page{page}.png")
    assert [report["output"] for report in reports] == ["page0.png", "page1.png"]
    for pages in (1, [1], range(1, 2), "1"):
        [report] = pixfuse.run("otsu", "two.tif", "one{page}.png", pages=pages, keep=["gps"])
        assert report["output"] == "one1.png"
    assert reports[1]["values"] == pixfuse.Pipeline("otsu").with_values(IMAGES["b"] // 2)[1]


def test_a_failure_stops_no_other_file_and_leaves_no_folder(tmp_path):
    (tmp_path / "in/deep/c.png").write_bytes(b"no image")
    (tmp_path / "empty").mkdir()
    with pytest.raises(OSError, match=r"c\.png"):
        pixfuse.run("invert", "in", "out/", recursive=True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.png", "b.png"]
    reports, errors = pixfuse.run("invert", ["in", "empty"], "out/", recursive=True, errors="report")
    assert (len(reports), list(errors)) == (2, ["in/deep/c.png", "empty"])


def test_originals_are_replaced_only_when_asked():
    with pytest.raises(ValueError, match="in-place"):
        pixfuse.run("invert", "in", "in/")
    with pytest.raises(ValueError, match="in-place"):
        pixfuse.run("max (load in/b.png) | min $top", "in/a.png", "in/b.png", params={"top": 9})
    pixfuse.run("invert", ["in/a.png", "in/b.png"], "in/", in_place=True)
    assert_same(pixfuse.read("in/b.png"), ~IMAGES["b"])
