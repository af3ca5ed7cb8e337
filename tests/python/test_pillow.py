"""A Pillow image gives what its file gives."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from samples import assert_same, noise

import pixfuse

COPY = pixfuse.Pipeline("")


@pytest.mark.parametrize(
    ("mode", "name", "settings"),
    [
        *((mode, "a.png", {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")),
        *((mode, "a.png", {"transparency": 7}) for mode in ("L", "P")),
        *((mode, "a.tif", {}) for mode in ("I;16B", "I", "F", "CMYK", "LAB")),
    ],
)
def test_each_mode(tmp_path, mode, name, settings):
    image = Image.frombytes(mode, (7, 9), (noise(7 * 9 * 4) % 64).tobytes())
    if mode == "P":
        image.putpalette(noise(768).tobytes())
    image.save(tmp_path / name, **settings)
    with Image.open(tmp_path / name) as opened:
        found, wanted = COPY(opened), pixfuse.read(tmp_path / name)
    assert_same(found, wanted)
    assert getattr(found, "alpha", None) == getattr(wanted, "alpha", None)


@pytest.mark.parametrize(
    ("mode", "plain"), [("RGBa", "RGBA"), ("La", "LA"), ("YCbCr", "RGB"), ("HSV", "RGB"), ("RGBX", "RGB")]
)
def test_modes_that_only_pillow_has(mode, plain):
    image = Image.fromarray(noise((9, 7, len(plain)))).convert(mode)
    assert_same(COPY(image), np.asarray(image.convert(plain)))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_it_is_turned_upright_once(tmp_path, name):
    samples, exif = noise((9, 7, 3)), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(samples).save(tmp_path / name, exif=exif)
    with Image.open(tmp_path / name) as opened:
        for image in (opened, opened.convert("RGB"), ImageOps.exif_transpose(opened)):
            assert_same(COPY(image), np.rot90(samples, -1))


def test_as_an_operand_and_in_a_file(tmp_path):
    first, second = noise((9, 7, 4)), noise((9, 7), seed=2)
    result = pixfuse.max(Image.fromarray(first), Image.fromarray(second))
    assert_same(result, np.dstack([np.maximum(first[..., :3], second[..., None]), first[..., 3]]))
    pixfuse.write(tmp_path / "a.png", Image.fromarray(first))
    assert_same(np.asarray(Image.open(tmp_path / "a.png")), first)
    with pytest.raises(TypeError, match="Pillow"):
        pixfuse.invert(second, out=Image.fromarray(second))
