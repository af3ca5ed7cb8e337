"""explain, bench, devices, ops and info."""

from pathlib import Path

import numpy as np
import pytest
from driver import RGB, ROOT, call, fail, json_lines, succeed
from PIL import Image

CHAIN = "gray | gamma 0.4 | gaussian 2 | threshold 190"


def as_json(*words, **keywords):
    (value,) = json_lines(succeed(*words, "--json", **keywords))
    return value


def as_text(*words):
    return succeed(*words).stdout.decode()


def test_explain():
    plan = as_json("explain", CHAIN, "rgb.png")
    assert plan["input"] == {"width": 40, "height": 30, "channels": 3, "type": "u8", "alpha": None}
    assert plan["output"] == {**plan["input"], "channels": 1}
    assert plan["halo"] == dict.fromkeys(["left", "right", "top", "bottom"], 6)
    assert (plan["bytes"]["input"], plan["bytes"]["output"]) == (3600, 1200)
    assert (len(plan["passes"]), plan["device"]) == (1, "cpu")
    assert "a GPU would cost more than it saves" in plan["reason"]
    text = as_text("explain", CHAIN, "rgb.png")
    assert all(part in text for part in ["40x30, 3 channels, u8", "6 left", plan["passes"][0], plan["reason"]])
    assert len(as_json("explain", CHAIN, "rgb.png", env={"PIXFUSE_FUSE": "0"})["passes"]) == 4


def test_auto_takes_a_real_gpu_for_heavy_work_and_nothing_else():
    gpus = [device["name"] for device in as_json("devices") if device["gpu"] and not device["problem"]]
    plan = as_json("explain", "gaussian 50", "--size", "20000", "--threads", "1")
    assert plan["device"] in (gpus or ["cpu"])
    assert plan["reason"].startswith("the work repays a GPU" if gpus else "there is no usable GPU")


@pytest.mark.parametrize("sample_type", ["u8", "u16", "f32"])
def test_bench_on_noise(sample_type):
    result = as_json("bench", "gaussian 1", "--size", "64x48", "--type", sample_type, "--channels=2", "--device=cpu")
    assert result.pop("ms") > 0 and result.pop("copy_ms") > 0
    assert result == {"device": "cpu", "width": 64, "height": 48, "channels": 2, "type": sample_type, "alpha": None}


def test_bench_on_a_file():
    text = as_text("bench", CHAIN, "rgb.png", "--device", "cpu")
    assert all(part in text for part in ["cpu", "40x30, 3 channels, u8", "megapixels a second", "copy"])
    Path("cut.png").write_bytes(Path("rgb.png").read_bytes()[:-99])
    fail(1, "cut.png: the file is truncated", "bench", CHAIN, "cut.png", "--device", "cpu")
    fail(1, "out of memory", "bench", "invert", "--size", "9000000", "--device", "cpu")


def test_devices():
    devices, text = as_json("devices"), as_text("devices")
    assert (devices[0]["name"], devices[0]["gpu"], devices[0]["problem"]) == ("cpu", False, None)
    assert [line.split()[0] for line in text.splitlines() if line[0] != " "] == [device["name"] for device in devices]
    assert all(device["problem"] in text for device in devices if device["problem"])


def test_ops_describes_each_operation_with_an_example_that_runs():
    operations, listing = as_json("ops"), as_text("ops")
    assert {"gamma", "threshold", "gaussian"} <= {op["name"] for op in operations}
    Image.fromarray(np.dstack([RGB, RGB[..., 0]])).save("rgba.png")
    Image.fromarray(RGB).save("mask.png")
    Image.fromarray(RGB).save("flat.png")
    for op in operations:
        assert op["summary"] in listing
        assert as_json("ops", op["name"]) == op
        text = as_text("ops", op["name"])
        assert all(f"{argument['name']}: {argument['accepts']}" in text for argument in op["arguments"])
        succeed("bench", op["example"], "rgba.png", "--axes=ZYX", "--device=cpu")


def test_the_page_of_operations_is_current():
    page = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    assert as_text("ops", "--markdown") == page, "run: build/pixfuse ops --markdown > docs/operations.md"


def test_info_goes_on_after_a_bad_file():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(RGB).save("turned.jpg", exif=exif.tobytes(), dpi=(300, 300))
    Image.fromarray(RGB[..., :2].copy()).save("alpha.png")
    done = call("info", "turned.jpg", "absent.png", "alpha.png")
    assert done.returncode == 1 and "absent.png: cannot open it" in done.stderr
    assert done.stdout.decode().splitlines() == [
        "turned.jpg: jpeg, 30x40, 3 channels, u8, 300 dpi, turned upright from EXIF orientation 6",
        "alpha.png: png, 40x30, 2 channels with alpha, u8",
    ]
    turned, absent, alpha = json_lines(call("info", "turned.jpg", "absent.png", "alpha.png", "--json"))
    expected = {
        "input": "turned.jpg",
        "ok": True,
        "error": None,
        "format": "jpeg",
        "pages": 1,
        "width": 30,
        "height": 40,
        "channels": 3,
        "type": "u8",
        "alpha": None,
        "orientation": 6,
        "icc_bytes": 0,
        "dpi": [300, 300],
        "stored_type": "u8",
        "measurement": False,
        "axes": "YX",
        "axis_lengths": [40, 30],
        "private": [],
    }
    assert {field: turned[field] for field in expected} == expected
    manual = (ROOT / "docs/command.md").read_text(encoding="utf-8")
    assert [field for field in turned if f"`{field}`" not in manual] == []
    assert not absent["ok"] and "cannot open it" in absent["error"]
    assert (alpha["alpha"], alpha["dpi"]) == (1, None)
