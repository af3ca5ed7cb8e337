"""deskew on rendered pages, which Pillow has turned."""

import io

import numpy as np
import pytest
from driver import assert_pixels, call, json_lines, pixels, succeed
from PIL import Image, ImageDraw, ImageFilter

TEXT = "seven merchants weigh their copper and silver before winter closes every northern harbour"
HEIGHT, WIDTH = 900, 700


def ink(degrees, lines=26, columns=1, drop=4):
    """From 0 to 1. Each column has its lines a little lower than the one before."""
    random, page = np.random.default_rng(1), Image.new("L", (WIDTH // 2, HEIGHT // 2))
    draw, room = ImageDraw.Draw(page), 280 // columns
    for column in range(columns):
        for line in range(lines):
            words = " ".join(random.choice(TEXT.split(), 12))
            while draw.textlength(words) > room - 12:
                words = words[:-1]
            draw.text((35 + room * column, 40 + 14 * line + drop * column), words, 255)
    enlarged = page.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)
    return np.asarray(enlarged.rotate(-degrees, Image.Resampling.BICUBIC)) / 255


def grain(sigma):
    return np.random.default_rng(2).normal(0, sigma, (HEIGHT, WIDTH))


def stains():
    field = Image.fromarray(np.random.default_rng(3).integers(0, 256, (7, 6), np.uint8))
    field = np.asarray(field.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)) / 255
    return np.where(field > 0.7, 0.6, 1 - 0.3 * field)


def speckled(page, share):
    specks = Image.fromarray(np.uint8(np.random.default_rng(4).random(page.shape) < share / 9) * 255)
    return np.where(np.asarray(specks.filter(ImageFilter.MaxFilter(3))), 0, page)


def framed(page):
    """By the dark margins of a scanner, which are level."""
    return np.pad(page[30:-30, 20:-20], ((30, 30), (20, 20)), constant_values=10)


def as_bytes(page):
    return page.round().clip(0, 255).astype(np.uint8)


def through_jpeg(page):
    file = io.BytesIO()
    Image.fromarray(as_bytes(page)).save(file, "JPEG", quality=60)
    return pixels(file)


def skew_of(page, pipeline="deskew", *words):
    Image.fromarray(as_bytes(page)).save("in.png")
    return json_lines(succeed("run", pipeline, "in.png", "-o", "out.png", "--json", *words))[0]["values"]["skew"]


PAGES = {
    "clean": lambda degrees: 240 - 220 * ink(degrees),
    "stained and speckled": lambda degrees: speckled((240 - 220 * ink(degrees)) * stains() + grain(6), 0.02),
    "faint": lambda degrees: 235 - 35 * ink(degrees) + grain(3),
    "dim JPEG": lambda degrees: through_jpeg(90 - 50 * ink(degrees) + grain(7)),
    "light on dark": lambda degrees: 20 + 200 * ink(degrees),
    "bilevel": lambda degrees: speckled(255 * (ink(degrees) < 0.5), 0.03),
    "colour": lambda degrees: [240, 225, 180] - ink(degrees)[..., None] * [200, 190, 20],
    "two lines in a frame": lambda degrees: framed(240 - 220 * ink(degrees, lines=2)),
}


@pytest.mark.parametrize("kind", PAGES)
def test_the_angle_is_found(kind):
    for degrees in (0.6, -3.3, 7, -14.6):
        assert skew_of(PAGES[kind](degrees)) == pytest.approx(degrees, abs=0.2)


@pytest.mark.parametrize(("degrees", "drop"), [(0, 4), (-2, 4), (4, 4), (13, 2), (-9, 1)])
def test_columns_need_not_share_their_lines(degrees, drop):
    assert skew_of(240 - 220 * ink(degrees, columns=2, drop=drop)) == pytest.approx(degrees, abs=0.2)


@pytest.mark.parametrize("start", ["convert u16", "cast u16", "convert f32", "cast f32", "cast i16"])
def test_the_range_of_the_samples_does_not_matter(start):
    assert skew_of(PAGES["faint"](5), f"{start} | deskew | cast u8") == pytest.approx(5, abs=0.2)


def test_the_page_is_turned_back_onto_its_paper():
    degrees = skew_of(PAGES["colour"](7))
    succeed("run", f"rotate {-degrees} size=same fill=[240 225 180]", "in.png", "-o", "turned.png")
    assert np.abs(pixels("out.png").astype(int) - pixels("turned.png")).max() <= 1
    assert np.abs(pixels("out.png") - PAGES["colour"](0)).mean() < 3


@pytest.mark.parametrize(
    "page",
    [
        lambda: np.full((HEIGHT, WIDTH), 240.0),
        lambda: framed(240 * stains() + grain(6)),
        lambda: speckled(np.full((HEIGHT, WIDTH), 255), 0.0005),
        lambda: 128 + grain(60),
        lambda: PAGES["clean"](0),
        lambda: PAGES["clean"](19),
        lambda: 128 + grain(60)[:3, :5],
    ],
    ids=["blank", "stains", "specks", "noise", "level", "beyond the limit", "tiny"],
)
def test_a_page_with_nothing_to_correct_stays_as_it_is(page):
    assert skew_of(page()) == 0
    assert_pixels("out.png", pixels("in.png"))


def test_the_limit():
    assert skew_of(PAGES["clean"](-31), "deskew limit=40") == pytest.approx(-31, abs=0.2)
    assert skew_of(PAGES["clean"](5), "deskew limit=3") == 0


def test_a_scan_keeps_its_resolution_and_its_one_bit():
    Image.fromarray(ink(4) < 0.5).save("in.png", dpi=(300, 300))
    succeed("run", "deskew", "in.png", "-o", "out.png")
    with Image.open("out.png") as result:
        assert result.mode == "1" and result.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert (np.asarray(result) != (ink(0) < 0.5)).mean() < 0.03


def test_the_angle_is_reported_where_the_rest_goes_in_strips():
    page, pipeline = PAGES["clean"](4), "deskew | resize 400% | convert f32 | gaussian 1 | gaussian 1 | convert u8"
    degrees, whole = skew_of(page, pipeline), pixels("out.png")
    needed = call("run", pipeline, "in.png", "-o", "out.png", "--memory", "1M").stderr.split("it needs ")[1]
    assert skew_of(page, pipeline, "--memory", f"{int(needed.split('M')[0]) + 4}M") == degrees
    assert_pixels("out.png", whole)
