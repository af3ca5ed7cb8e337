"""What BMP's longer headers say, and files that are cut short."""

import struct
from pathlib import Path

import numpy as np
import png_reference
import pytest
from driver import RGB, assert_pixels, fail, pixels, succeed
from PIL import Image

D65 = [31270, 32900]
P3 = [68000, 32000, 26500, 69000, 15000, 6000]


def save_v5(data, alpha_mask=0, space=b"BGRs", endpoints=(0,) * 9, gamma=0.0, profile=b""):
    """A row of plain 32-bit pixels."""
    header = struct.pack(
        "<2sI4xIIiiHHI20x12xI", b"BM", 138 + len(data), 138, 124, len(data) // 4, 1, 1, 32, 0, alpha_mask
    )
    colour = struct.pack("<4s9i3I", space, *(round(v * 2**30) for v in endpoints), *[round(gamma * 2**16)] * 3)
    Path("in.bmp").write_bytes(
        header + colour + struct.pack("<4I", 4, 124 + len(data), len(profile), 0) + data + profile
    )


@pytest.mark.parametrize(
    ("mask", "fourth", "expected"),
    [(0, 9, [3, 2, 1]), (0xFF000000, 9, [3, 2, 1, 9]), (0xFF000000, 0, [3, 2, 1])],
)
def test_the_fourth_byte_is_alpha_if_it_has_a_mask_and_is_used(mask, fourth, expected):
    save_v5(bytes([0, 0, 0, 0, 1, 2, 3, fourth]), mask)
    succeed("run", "", "in.bmp", "-o", "out.png")
    assert pixels("out.png")[0, 1].tolist() == expected


@pytest.mark.parametrize(
    ("endpoints", "gamma"),
    [
        ([0.486571, 0.228975, 0, 0.265668, 0.691739, 0.045113, 0.198217, 0.079287, 1.043944], 1.8),
        ([0.68, 0.32, 0, 0.265, 0.69, 0.045, 0.15, 0.06, 0.79], 1 / 1.8),
    ],
    ids=["XYZ", "chromaticities"],
)
def test_a_calibrated_colour_space_is_kept(endpoints, gamma):
    save_v5(bytes([1, 2, 3, 0]), space=bytes(4), endpoints=endpoints, gamma=gamma)
    succeed("run", "", "in.bmp", "-o", "out.png")
    chunks = png_reference.read_chunks(Path("out.png"))
    np.testing.assert_allclose(np.frombuffer(chunks[b"gAMA"] + chunks[b"cHRM"], ">u4"), [55556, *D65, *P3], atol=2)


@pytest.mark.parametrize("options", [{"space": bytes(4)}, {"space": b"KNIL", "profile": b"rgb.png\0"}])
def test_no_endpoints_and_a_linked_profile_leave_it_untagged(options):
    save_v5(bytes([1, 2, 3, 0]), **options)
    succeed("run", "", "in.bmp", "-o", "out.png")
    assert list(png_reference.read_chunks(Path("out.png"))) == [b"IHDR", b"IDAT", b"IEND"]


def test_tolerant_gives_the_bottom_of_a_truncated_file():
    Image.fromarray(RGB).save("in.bmp")
    Path("in.bmp").write_bytes(Path("in.bmp").read_bytes()[: -10 * RGB[0].size + 5])
    fail(1, "truncated", "run", "", "in.bmp", "-o", "out.png")
    assert "truncated" in succeed("run", "", "in.bmp", "-o", "out.png", "--tolerant").stderr
    assert_pixels("out.png", RGB * (np.arange(30) >= 10)[:, None, None])
