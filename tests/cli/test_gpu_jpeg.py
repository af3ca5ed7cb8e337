"""A GPU decodes and encodes JPEG itself, and its files and messages are the CPU's."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import call, json_lines, names_in, succeed
from PIL import Image, ImageCms

NOISE = np.random.default_rng(3).integers(0, 256, (75, 101, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def codecs_on_any_driver(monkeypatch):
    monkeypatch.setenv("PIXFUSE_GPU_JPEG", "1")


@pytest.fixture(params=["opencl", "cuda"])
def device(request):
    devices = json.loads(succeed("devices", "--json").stdout)
    if not any(one["name"].startswith(request.param) and not one["problem"] for one in devices):
        give_up(request.param, f"there is no {request.param} device")
    Path("in").mkdir()
    return request.param


def save(name, pixels=NOISE, **options):
    Image.fromarray(pixels).save(Path("in", name), **options)


def ends_on_device(device, *words, pipeline="invert", device_only=()):
    """Runs the folder on both. For each file that succeeds: whether its pixels came from, and stayed on, the device."""
    results = {}
    for name, more in (("cpu", ()), (device, device_only)):
        Path("out").mkdir()
        done = call("run", pipeline, "in", "-o", "out", "--json", "--device", name, *words, *more)
        lines = json_lines(done)
        told = [[line[key] for key in ("input", "output", "error", "warning", "values")] for line in lines]
        files = {file: Path("out", file).read_bytes() for file in names_in("out")}
        results[name] = (done.returncode, done.stderr, told, files)
        Path("out").rename(name)
    assert results[device] == results["cpu"]
    return {
        Path(line["input"]).name: (line["ms"]["upload"] == 0, line["ms"]["download"] == 0)
        for line in lines
        if line["ok"]
    }


def test_ordinary_photos_stay_on_the_device_with_their_metadata(device):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Maker"
    save("turned.jpg", exif=exif, dpi=(300, 300))
    save("tagged.jpg", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    save("full.jpg", subsampling=0)
    save("gray.jpg", NOISE[..., 0])
    save("tall.jpg", np.tile(NOISE, (9, 4, 1)))
    assert ends_on_device(device) == dict.fromkeys(names_in("in"), (True, True))


def test_either_end_works_alone(device):
    save("a.jpg")
    save("b.png")
    assert ends_on_device(device, "--format", "png") == {"a.jpg": (True, False), "b.png": (False, False)}


def test_other_formats_are_encoded_on_the_device(device):
    save("a.png")
    save("b.bmp")
    assert set(ends_on_device(device, "--format", "jpeg", "--quality", "98").values()) == {(False, True)}


def test_reported_values_are_those_of_the_file(device):
    save("a.jpg", NOISE[..., 0])
    save("b.jpg", NOISE[..., 1] // 2)
    assert set(ends_on_device(device, pipeline="otsu").values()) == {(True, True)}


def save_unusual_files():
    save("progressive.jpg", progressive=True)
    save("whole.jpg")
    whole = Path("in/whole.jpg").read_bytes()
    Path("in/cut.jpg").write_bytes(whole[: len(whole) // 2])


def test_unusual_and_damaged_files_go_to_the_reader(device):
    save_unusual_files()
    assert ends_on_device(device) == {"progressive.jpg": (False, True), "whole.jpg": (True, True)}


def test_tolerance_is_the_readers(device):
    save_unusual_files()
    assert ends_on_device(device, "--tolerant") == dict.fromkeys(names_in("in"), (False, True))


def test_codecs_that_would_pass_the_memory_limit_are_left_out(device):
    save("large.jpg", np.tile(NOISE, (20, 20, 1)))
    assert ends_on_device(device, device_only=("--memory", "44M")) == {"large.jpg": (False, False)}


def test_a_device_without_room_for_the_encoder_leaves_that_to_the_cpu():
    # With 1 GB, PoCL allows 256 MiB in one buffer. The encoder would need 278 MB. A pipe cannot be read again.
    limit = {"POCL_MEMORY_LIMIT": "1"}
    devices = json.loads(succeed("devices", "--json", env=limit).stdout)
    pocl = [one["name"] for one in devices if one["detail"] == "Portable Computing Language"]
    if not pocl:
        pytest.skip("there is no PoCL device")
    picture = b"P5 9000 9000 255\n" + bytes(range(250)) * (36 * 9000)
    succeed("run", "invert", "-", "-o", "cpu.jpg", "--device", "cpu", input=picture)
    done = succeed("run", "invert", "-", "-o", "pocl.jpg", "--device", pocl[0], "--json", input=picture, env=limit)
    assert json_lines(done)[0]["ms"]["download"] > 0
    assert Path("pocl.jpg").read_bytes() == Path("cpu.jpg").read_bytes()
