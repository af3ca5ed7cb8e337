"""The stages with a window, against scipy.ndimage and scikit-image."""

import math

import numpy as np
import pytest
from comparing import assert_binarised, assert_near, assert_same, each_channel, run, twins, white
from scipy import ndimage
from skimage import filters, morphology

BORDERS = ["mirror", "reflect", "nearest", "wrap", "constant"]
EVEN = np.array([[1, -2, 3, 5], [7, 0, -3, 4]]) / 16
WIDE = np.random.default_rng(1).normal(0.01, 0.03, (9, 13))


def written(matrix):
    return "[" + "; ".join(" ".join(map(repr, row)) for row in matrix.tolist()) + "]"


def gaussian(plane, sigma_x, sigma_y, mode="mirror"):
    for axis, sigma in enumerate((sigma_y, sigma_x)):
        plane = ndimage.gaussian_filter1d(plane, sigma, axis, mode=mode, truncate=math.ceil(3 * sigma) / sigma)
    return plane


def sobel(plane, mode="mirror"):
    return ndimage.generic_gradient_magnitude(plane, ndimage.sobel, mode=mode)


def cross(width, height):
    y, x = np.indices((height, width))
    return (x == width // 2) | (y == height // 2)


def repeated(step, times, plane, **keywords):
    for _ in range(times):
        plane = step(plane, mode="mirror", **keywords)
    return plane


@twins(
    {
        "gaussian 0.7": lambda p: gaussian(p, 0.7, 0.7),
        "gaussian 20x2": lambda p: gaussian(p, 20, 2),
        "unsharp 1.5 amount=2": lambda p: p + 2 * (p - gaussian(p, 1.5, 1.5)),
        "correlate row=[0.5 0.25 0.125 0.125]": lambda p: ndimage.correlate1d(p, [4, 2, 1, 1], 1, mode="mirror") / 8,
        "convolve column=[3 1] divide=4": lambda p: ndimage.convolve1d(p, [3, 1], 0, mode="mirror") / 4,
        "correlate [0 -1 0; -1 5 -1; 0 -1 0]": lambda p: p - ndimage.laplace(p, mode="mirror"),
        "box 3": lambda p: ndimage.uniform_filter(p, 3, mode="mirror"),
        "box 51x9": lambda p: ndimage.uniform_filter(p, (9, 51), mode="mirror"),
        "box 301": lambda p: ndimage.uniform_filter(p, 301, mode="mirror"),
        "sobel": sobel,
    }
)
def test_linear_filters(pictures, pipeline, twin):
    for picture in pictures:
        assert_near(pipeline, picture, each_channel(twin, picture))


def test_unsharp_of_an_opaque_picture_is_as_without_alpha(pictures):
    for picture in pictures:
        opaque = np.dstack([picture, np.full_like(picture[..., :1], white(picture))])
        exact = each_channel(lambda p: p + 2 * (p - gaussian(p, 1.5, 1.5)), opaque)
        assert_near("unsharp 1.5 amount=2", opaque, exact, alpha=picture.shape[2])


@pytest.mark.parametrize("opacity", [1, 0.2])
@pytest.mark.parametrize("hidden", [0, 1])
def test_unsharp_draws_no_rim_around_a_cut_out(dtype, hidden, opacity):
    picture = np.zeros((32, 32, 4), dtype)
    picture[..., :3] = hidden * white(picture)
    picture[8:24, 8:24] = np.array([128, 128, 128, 255 * opacity]) * white(picture) / 255
    np.testing.assert_allclose(run("unsharp 0.7", picture, alpha=3), picture, rtol=1e-6, atol=0)


@pytest.mark.parametrize("name", ["correlate", "convolve"])
@pytest.mark.parametrize("matrix", [EVEN, WIDE, np.outer([1, 3], [1, 2, 4, 1]) / 32], ids=["even", "wide", "separable"])
def test_matrices(pictures, name, matrix):
    for picture in pictures:
        exact = getattr(ndimage, name)(picture.astype(float), matrix[..., None], mode="mirror")
        assert_near(f"{name} {written(matrix)}", picture, exact)


@twins({"sobel axis=x": 1, "sobel axis=y": 0})
def test_derivatives(pictures, pipeline, twin):
    for picture in pictures:
        exact = each_channel(lambda p: ndimage.sobel(p, twin, mode="mirror"), picture)
        assert_near(pipeline, picture, exact, np.float32)


@twins(
    {
        "median 3": lambda p: ndimage.median_filter(p, 3, mode="mirror"),
        "median 5": lambda p: ndimage.median_filter(p, 5, mode="mirror"),
        "median 11x9": lambda p: ndimage.median_filter(p, (9, 11), mode="mirror"),
        "erode 3": lambda p: ndimage.grey_erosion(p, 3, mode="mirror"),
        "dilate 51x7": lambda p: ndimage.grey_dilation(p, (7, 51), mode="mirror"),
        "erode 15 shape=disk": lambda p: ndimage.grey_erosion(p, footprint=morphology.disk(7), mode="mirror"),
        "dilate 9x5 shape=cross": lambda p: ndimage.grey_dilation(p, footprint=cross(9, 5), mode="mirror"),
        "dilate 3 shape=disk iterations=4": lambda p: ndimage.grey_dilation(
            p, footprint=morphology.diamond(4), mode="mirror"
        ),
        "open 5 shape=disk": lambda p: ndimage.grey_opening(p, footprint=morphology.disk(2), mode="mirror"),
        "close 31": lambda p: ndimage.grey_closing(p, 31, mode="mirror"),
        "open 3 iterations=3": lambda p: repeated(
            ndimage.grey_dilation, 3, repeated(ndimage.grey_erosion, 3, p, size=3), size=3
        ),
        "tophat 9 shape=disk": lambda p: ndimage.white_tophat(p, footprint=morphology.disk(4), mode="mirror"),
        "blackhat 15": lambda p: ndimage.black_tophat(p, 15, mode="mirror"),
    }
)
def test_rank_filters(pictures, pipeline, twin):
    for picture in pictures:
        assert_same(pipeline, picture, each_channel(twin, picture))


@pytest.mark.parametrize("mode", BORDERS)
def test_borders(pictures, mode):
    picture = pictures[0]
    fill = white(picture) if mode == "constant" else 0
    border = f" border={mode}" + (f" fill={fill}" if fill else "")
    edge = {"mode": mode, "cval": fill}
    disk = morphology.disk(3)
    exact = each_channel(lambda p: ndimage.correlate(p, EVEN, **edge), picture)
    assert_near(f"correlate {written(EVEN)}{border}", picture, exact)
    assert_near("box 101" + border, picture, each_channel(lambda p: ndimage.uniform_filter(p, 101, **edge), picture))
    assert_same("median 5" + border, picture, each_channel(lambda p: ndimage.median_filter(p, 5, **edge), picture))
    closed = each_channel(lambda p: ndimage.grey_closing(p, footprint=disk, **edge), picture)
    assert_same("close 7 shape=disk" + border, picture, closed)


@pytest.mark.parametrize("size", [3, 51])
def test_adaptive(pictures, size):
    for picture in pictures:
        top = white(picture)

        def level(gray, top=top):
            plane = gray[..., 0].astype(float)
            return filters.threshold_local(plane, size, "mean", 5 * top / 255, "mirror")[..., None]

        # On integers the doubt is that of scikit-image's own rounding, which decides its ties.
        assert_binarised(f"adaptive {size}", picture, level, 1e-5 if top == 1 else 1e-7)


@pytest.mark.parametrize(("size", "k"), [(15, 0.2), (31, 0.2), (101, 0.05)])
def test_sauvola(pictures, size, k):
    for picture in pictures:
        top = white(picture)

        def level(gray, top=top):
            return filters.threshold_sauvola(gray[..., 0].astype(float), size, k, top / 2)[..., None]

        assert_binarised(f"sauvola {size} k={k}", picture, level, 1e-5 * top)
