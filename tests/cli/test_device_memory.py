"""An image that is too large for a device goes through in strips."""

import json

import numpy as np
import pytest
from driver import assert_pixels, succeed
from PIL import Image


def test_an_image_beyond_the_largest_opencl_buffer():
    # With 1 GB, PoCL allows 256 MiB in one buffer. The image in the middle has 282 MB.
    limit = {"POCL_MEMORY_LIMIT": "1"}
    devices = json.loads(succeed("devices", "--json", env=limit).stdout)
    pocl = [device["name"] for device in devices if device["detail"] == "Portable Computing Language"]
    if not pocl:
        pytest.skip("there is no PoCL device")
    picture = np.random.default_rng(1).integers(0, 256, (84, 84), dtype=np.uint8)
    Image.fromarray(picture).save("in.png")
    pipeline = "cast f32 | resize 8400x8400 filter=nearest | resize 84x84 filter=area | cast u8"
    succeed("run", pipeline, "in.png", "-o", "out.png", "--device", pocl[0], env=limit)
    assert_pixels("out.png", picture)
