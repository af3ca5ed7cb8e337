"""`document` on pages that are drawn here, so that their ink is known."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import pixfuse

WIDTH, HEIGHT = 760, 520
LINES = [
    "The tide tables for March are posted by the office.",
    "Boats over nine metres must wait for high water,",
    "and may then cross the bar quickly before dawn.",
    "Six jetties will be closed while the pier is fixed.",
]


def text(rows=range(8), size=28, top=130, pitch=46):
    """Coverage from 0 to 1."""
    ink = Image.new("L", (WIDTH, HEIGHT))
    for row in rows:
        ImageDraw.Draw(ink).text((40, top + row * pitch), LINES[row % 4], 255, ImageFont.load_default(size))
    return np.asarray(ink) / 255


def bar(height):
    ink = np.zeros((HEIGHT, WIDTH))
    ink[31 : 31 + height, 30:730] = 1
    return ink


def stains():
    y, x = np.indices((HEIGHT, WIDTH))
    return (1 - 0.45 * x / WIDTH) * (1 - 0.4 * np.exp(-((np.hypot(x - 250, y - 300) / 120) ** 4)))


def shadow():
    """Deeper than the ink is dark, and beside a bright corner such as deskew leaves."""
    y, x = np.indices((HEIGHT, WIDTH))
    return np.where(x + 0.1 * y > WIDTH - 10, 0.9, 1 - 0.62 / (1 + np.exp((600 - x - 0.3 * y) / 40)))


def scanned(light, blur=0.6, noise=2.5):
    page = ndimage.gaussian_filter(230 * light, blur) + np.random.default_rng(1).normal(0, noise, light.shape)
    return np.rint(page).clip(0, 255).astype(np.uint8)


def dust():
    return ndimage.binary_dilation(np.random.default_rng(2).random((HEIGHT, WIDTH)) < 0.001, np.ones((2, 2)))


def assert_found(page, ink):
    """Nearly every mark is there, and nothing else is."""
    found, ink = np.asarray(pixfuse.document(page)), ink > 0.5
    assert found.dtype == np.uint8 and set(np.unique(found)) == {0, 255}
    marks, count = ndimage.label(ink, np.ones((3, 3)))
    covered = ndimage.mean(found == 0, marks, range(1, count + 1))
    assert np.mean(covered > 0.5) > 0.97 and np.mean(found[ink] == 0) > 0.95
    assert np.count_nonzero(found[~ndimage.binary_dilation(ink, iterations=3)] == 0) < 0.002 * ink.sum()


PAGES = {
    "clean": lambda: (scanned(1 - text(), 0, 0), text()),
    "stained": lambda: (scanned((1 - 0.6 * text()) * stains()), text()),
    "shadowed": lambda: (scanned((1 - 0.55 * text()) * (1 - 0.9 * bar(60)) * shadow()), text() + bar(60)),
    "faint": lambda: (scanned(1 - 0.13 * text()), text()),
    "faint below a bar": lambda: (scanned(1 - 0.15 * text() - 0.9 * bar(70)), text() + bar(70)),
    "faint and soft below a rule": lambda: (scanned(1 - 0.22 * text() - 0.9 * bar(14), 1), text() + bar(14)),
    "faint among dark": lambda: (scanned(1 - 0.9 * text(range(0, 8, 2)) - 0.25 * text(range(1, 8, 2))), text()),
    "faint under dust": lambda: (scanned((1 - 0.15 * text()) * (1 - dust()), 0.5), text() + dust()),
    "light on dark": lambda: (scanned(0.15 + 0.8 * text()), text()),
    "dense": lambda: (scanned(1 - text(range(21), 21, 10, 24), 0, 0), text(range(21), 21, 10, 24)),
    "headline": lambda: (scanned(1 - 0.8 * text([0], 400, 30)), text([0], 400, 30)),
}


@pytest.mark.parametrize("name", PAGES)
def test_ink_is_found(name):
    assert_found(*PAGES[name]())


def test_light_text_stays_in_its_banner():
    letters = text([0], top=50)
    found = np.asarray(pixfuse.document(scanned(1 - 0.9 * bar(80) * (1 - letters) - 0.8 * text())))
    assert np.mean(found[letters > 0.8] == 255) > 0.9
    assert np.mean(found[(bar(80) > 0) & ~ndimage.binary_dilation(letters > 0)] == 0) > 0.98


@pytest.mark.parametrize(("light", "noise"), [(1.2, 0), (0, 0), (1, 3), (0.9, 9), (0.15, 2)])
def test_a_blank_page_stays_blank(light, noise):
    for paper in (np.ones((HEIGHT, WIDTH)), stains()):
        assert np.all(np.asarray(pixfuse.document(scanned(light * paper, noise=noise))) == 255)


def test_types_colour_and_devices_agree():
    page = PAGES["stained"]()[0][100:301, :333]
    expected = pixfuse.document(page, device="cpu")
    opaque = np.dstack([page] * 3 + [np.full_like(page, 255)])
    for given in (page * np.uint16(257), page / np.float32(255)):
        np.testing.assert_array_equal(pixfuse.document(given), expected)
    np.testing.assert_array_equal(np.squeeze(pixfuse.document(opaque, alpha=3)), expected)
    np.testing.assert_array_equal(pixfuse.document(np.stack([255 - page, page]), layout="nhw")[1], expected)


RANGES = {
    "8 bits in u16": lambda page: page.astype(np.uint16),
    "12 bits in u16": lambda page: page.astype(np.uint16) * 16,
    "f32 up to 255": lambda page: page.astype(np.float32),
    "f32 about 0": lambda page: page.astype(np.float32) / 127.5 - 1,
    "tiny f64": lambda page: page * 1e-6,
    "i16": lambda page: page.astype(np.int16) * 100,
}


@pytest.mark.parametrize("name", RANGES)
def test_the_range_of_the_samples_does_not_matter(name):
    for page, ink in (PAGES["stained"](), PAGES["faint"](), PAGES["light on dark"]()):
        assert_found(RANGES[name](page), ink)
    assert np.all(np.asarray(pixfuse.document(RANGES[name](scanned(stains())))) == 255)


def test_each_slice_of_a_volume_is_a_page():
    pages = np.stack([PAGES[name]()[0][100:301, :333] for name in ("stained", "faint", "light on dark")])
    expected = [pixfuse.document(page) for page in pages]
    np.testing.assert_array_equal(pixfuse.document(pages, layout="dhw"), expected)


@pytest.mark.parametrize("degrees", [2, -5])
def test_the_corners_of_a_turned_page_are_no_ink(degrees):
    page = pixfuse.rotate(scanned((1 - 0.8 * text()) * stains()), degrees, size="same", fill=170)
    assert_found(page, ndimage.rotate(text(), -degrees, reshape=False, order=1))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 2)])
def test_tiny_pages(shape):
    np.testing.assert_array_equal(pixfuse.document(np.full(shape, 200, np.uint8)), np.full(shape, 255))


def test_bands_are_no_page():
    with pytest.raises(pixfuse.PipelineError, match="5 separate channels"):
        pixfuse.document(np.zeros((40, 40, 5), np.uint8))
