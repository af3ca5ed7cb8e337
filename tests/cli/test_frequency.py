"""The frequency stages on files, against NumPy in float64."""

import math
from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, RGB, fail, json_lines, pixels, succeed
from PIL import Image

PAD_MODES = {"mirror": "reflect", "reflect": "symmetric", "nearest": "edge", "constant": "constant"}
SMOOTH = sorted(2**a * 3**b * 5**c for a in range(11) for b in range(7) for c in range(5))
AXES = (0, 1)


def run(pipeline, file):
    succeed("run", pipeline, file, "-o", "out.png", "--device=cpu")
    return pixels("out.png")


def assert_close(found, exact, top=255):
    assert found.shape == exact.shape
    assert np.abs(found - np.clip(exact, 0, top)).max() < (0.51 if top == 255 else 1)


def multiply_spectrum(image, gain):
    return np.fft.ifft2(np.fft.fft2(np.atleast_3d(image), axes=AXES) * gain[..., None], axes=AXES).real.squeeze()


def padding(length, cutoff):
    margin = min(length, math.ceil(1 / cutoff))
    return margin, next(n for n in SMOOTH if n >= length + 2 * margin) - length - margin


def filtered(image, gain, cutoff, border="mirror"):
    pads = [(0, 0)] * image.ndim
    if border != "wrap":
        pads[:2] = [padding(length, cutoff) for length in image.shape[:2]]
    padded = np.pad(image.astype(float), pads, PAD_MODES.get(border, "wrap"))
    fy, fx = (np.fft.ifftshift(np.arange(n) - n // 2) / n for n in padded.shape[:2])
    result = multiply_spectrum(padded, gain(*np.meshgrid(fx, fy)))
    return result[pads[0][0] :, pads[1][0] :][: image.shape[0], : image.shape[1]]


def gaussian(cutoff, x=0.0, y=0.0):
    return lambda fx, fy: np.exp(-(((fx - x + 0.5) % 1 - 0.5) ** 2 + ((fy - y + 0.5) % 1 - 0.5) ** 2) / (2 * cutoff**2))


@pytest.mark.parametrize(
    ("pipeline", "gain", "cutoff", "offset"),
    [
        ("lowpass 0.05", gaussian(0.05), 0.05, 0),
        ("lowpass 0.25 shape=ideal", lambda x, y: np.sqrt(x * x + y * y) <= 0.25, 0.25, 0),
        ("highpass 0.01 offset=128", lambda *f: 1 - gaussian(0.01)(*f), 0.01, 128),
        ("highpass 0.2 shape=butterworth order=3", lambda *f: 1 - 1 / (1 + (np.hypot(*f) / 0.2) ** 6), 0.2, 0),
        ("bandpass 0.1 0.3 offset=99.5", lambda *f: gaussian(0.3)(*f) - gaussian(0.1)(*f), 0.1, 99.5),
        ("bandstop 0.1 0.3", lambda *f: 1 - gaussian(0.3)(*f) + gaussian(0.1)(*f), 0.1, 0),
        (
            "notch 0.45 -0.2 0.1",
            lambda *f: (1 - gaussian(0.1, 0.45, -0.2)(*f)) * (1 - gaussian(0.1, -0.45, 0.2)(*f)),
            0.1,
            0,
        ),
    ],
)
@pytest.mark.parametrize("border", [*PAD_MODES, "wrap"])
def test_filters_follow_their_formulas(pipeline, gain, cutoff, offset, border):
    assert_close(run(f"{pipeline} border={border}", "rgb.png"), filtered(RGB, gain, cutoff, border) + offset)


def test_a_filter_copies_alpha_and_keeps_sixteen_bits():
    Image.fromarray(np.dstack([RGB, RGB[::-1, :, 0]])).save("rgba.png")
    found = run("invert | lowpass 0.1", "rgba.png")
    assert_close(found[..., :3], filtered(255 - RGB, gaussian(0.1), 0.1))
    np.testing.assert_array_equal(found[..., 3], RGB[::-1, :, 0])
    deep = GRAY.astype(np.uint16) * 250
    Image.fromarray(deep).save("deep.png")
    assert_close(run("lowpass 0.1", "deep.png"), filtered(deep, gaussian(0.1), 0.1), 65535)


@pytest.mark.parametrize(("width", "height"), [(40, 30), (37, 29), (1, 7)])
def test_transforms_and_shifts(width, height):
    image = RGB[:height, :width]
    Image.fromarray(image).save("in.png")
    np.testing.assert_array_equal(run("fft | fftshift | ifftshift | ifft | cast u8", "in.png"), image)
    np.testing.assert_array_equal(run("invert | fftshift", "in.png"), np.fft.fftshift(255 - image, AXES))
    np.testing.assert_array_equal(run("ifftshift", "in.png"), np.fft.ifftshift(image, AXES))
    exact = np.fft.fft2(image, axes=AXES)
    assert_close(run("fft | channel 3 | levels -2550 2550 | convert u8", "in.png"), exact[..., 1].imag / 20 + 127.5)
    levels = np.log1p(np.abs(np.fft.fftshift(exact, AXES)))
    assert_close(run("spectrum", "in.png"), 255 * levels / levels.max(AXES))


@pytest.mark.parametrize(("width", "height"), [(40, 30), (37, 29)])
def test_a_mask_beside_its_pipeline(width, height):
    image, mask = RGB[:height, :width], RGB[:height, :width, 1] // 2 + 128
    Image.fromarray(image).save("in.png")
    Path("steps").mkdir()
    Image.fromarray(mask).save("steps/my mask.png")
    Path("steps/clean.txt").write_text('fftmask "my mask.png"\n')
    # The real part of the result is what the mask averaged with its mirror image gives.
    assert_close(run("@steps/clean.txt", "in.png"), multiply_spectrum(image, np.fft.ifftshift(mask / 255)))


@pytest.mark.parametrize(
    ("status", "pipeline", "message"),
    [
        (2, "lowpass 20", "above 0, up to 0.7072, not 20"),
        (2, "bandpass 0.3 0.1", "hi (0.1) must be above lo (0.3)"),
        (2, "fftmask gray.png", "the mask is 24x20, but must have the image's size, 40x30"),
        (2, "ifft | cast u8", "needs an even number"),
        (1, "fftmask absent.png", "absent.png: cannot open it"),
        (1, "fftmask cut.png", "cut.png: "),
        (1, "fftmask -", "./-: cannot open it"),
    ],
)
def test_bad_input_says_what_would_work(status, pipeline, message):
    Path("cut.png").write_bytes(Path("rgb.png").read_bytes()[:-20])
    fail(status, message, "run", pipeline, "rgb.png", "-o", "out.png")


def test_explain_shows_the_padding_and_that_the_halo_is_everything():
    words = ["explain", "gamma 2 | lowpass 0.05 | threshold 100", "--size=512x100", "--device=cpu"]
    text = succeed(*words).stdout.decode()
    assert "passes   1\n" in text and "576x144 transform" in text and "halo     the whole image\n" in text
    assert json_lines(succeed(*words, "--json"))[0]["halo"] == {"left": 511, "right": 511, "top": 99, "bottom": 99}


def test_notch_takes_stripes_out_of_a_photo(corpus):
    clean = pixels(corpus / "photos/astronaut.png")[..., 1] * 0.6 + 50
    y, x = np.indices(clean.shape)
    Image.fromarray(np.rint(clean + 40 * np.sin(2 * np.pi * (x / 4 + y / 8))).astype(np.uint8)).save("striped.png")
    assert (run("notch 0.25 0.125 0.01 border=wrap", "striped.png") - clean).std() < 1
