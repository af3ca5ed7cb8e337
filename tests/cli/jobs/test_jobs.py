"""Whole jobs give the same file on every device as in plain C without fusion."""

import json
from pathlib import Path

import numpy as np
import pytest
from driver import json_lines, succeed
from PIL import Image

# The pipeline, its input, and its result's name and size.
JOBS = {
    "scan": ("gray | div (close 31) scale=255 | sauvola 31", "photo.png", "out.png", (610, 430)),
    "microscopy": (
        "div (load flat.png) scale=30000 | median 5 | tophat 101 shape=disk | stretch | convert u8",
        "cells.png",
        "out.png",
        (610, 430),
    ),
    "satellite": (
        "cast f32 | div (sub (channel 3) (channel 2)) (add (channel 3) (channel 2)) | box 9",
        "bands.tif",
        "out.pfm",
        (610, 430),
    ),
    "model": (
        "rgb | cover 256x256 filter=linear | crop 224x224 | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]",
        "photo.png",
        "out.pfm",
        (224, 224),
    ),
    "thumbnail": ("linear | fit 400x400 | srgb | convert u8 | unsharp 0.7", "photo.png", "out.png", (400, 282)),
}


@pytest.fixture(autouse=True)
def inputs(scratch_folder):
    """Noisy spots under uneven light."""
    y, x = np.indices((430, 610))
    light = 0.5 + 0.4 * np.cos((x - 200) / 400) * np.cos(y / 300)
    spots = np.sin(x / 5)[..., None] * np.sin(y[..., None] / np.arange(4, 8)) > 0.7
    scene = light[..., None] * (0.9 - 0.6 * spots + 0.1 * np.random.default_rng(3).random(spots.shape))
    bands = (255 * scene).astype(np.uint8)
    Image.fromarray(bands[..., :3]).save("photo.png")
    Image.frombytes("RGBX", (610, 430), bands.tobytes()).save("bands.tif")
    Image.fromarray((65535 * scene[..., 0]).astype(np.uint16)).save("cells.png")
    Image.fromarray((65535 * light).astype(np.uint16)).save("flat.png")


def result_of(job, device, **settings):
    pipeline, source, target, size = JOBS[job]
    (line,) = json_lines(succeed("run", pipeline, source, "-o", target, "--device", device, "--json", env=settings))
    (info,) = json_lines(succeed("info", target, "--json"))
    assert line["device"] == device and (info["width"], info["height"]) == size
    return Path(target).read_bytes()


def expected_result(job):
    result = result_of(job, "cpu", PIXFUSE_CPU="scalar", PIXFUSE_FUSE="0")
    assert len(result) > 5000, "a blank picture would prove nothing"
    return result


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("kind", ["cpu", "cuda", "opencl"])
def test_each_device_gives_the_bytes_of_plain_c(job, kind, need_format):
    need_format(JOBS[job][1].split(".")[1])
    devices = json.loads(succeed("devices", "--json").stdout)
    names = [device["name"] for device in devices if device["name"].startswith(kind) and not device["problem"]]
    if not names:
        pytest.skip(f"there is no {kind} device")
    expected = expected_result(job)
    for name in names:
        assert result_of(job, name) == expected, name
