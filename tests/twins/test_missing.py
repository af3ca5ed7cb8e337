"""Missing data against NumPy and SciPy. The twins work on float64 planes with NaN where a sample is missing."""

import math
import warnings

import numpy as np
import pytest
from comparing import twins
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage
from skimage import filters

import pixfuse

NODATA = {np.uint8: 77, np.uint16: 0, np.int16: -32768, np.float32: -9999}
PADDING = {"mirror": "reflect", "reflect": "symmetric", "nearest": "edge", "wrap": "wrap"}


class Scene:
    """Noise with scattered missing samples, a hole and a missing edge, marked in one of three ways."""

    def __init__(self, dtype, marks):
        random = np.random.default_rng(7)
        shape = (41, 70, 1 if marks == "nodata" and dtype == np.int16 else 2)
        low, high = (-3000, 3000) if dtype in (np.int16, np.float32) else (1, np.iinfo(dtype).max + 1)
        self.values = random.uniform(low, high, shape).astype(dtype)
        self.values[self.values == NODATA[dtype]] += 1
        self.mask = random.random(shape) < 0.15
        self.mask[10:24, 20:40] = self.mask[:, -3:] = True
        self.mask[16, 30] = False
        if marks == "one mask":
            self.mask[..., 1] = self.mask[..., 0]
        self.nodata = NODATA[dtype] if marks == "nodata" else None
        self.planes = np.moveaxis(np.where(self.mask, np.nan, self.values.astype(float)), 2, 0)
        self.is_whole = dtype in (np.uint8, np.uint16)
        self.white = np.iinfo(dtype).max if self.is_whole else 1

    def run(self, pipeline):
        if self.nodata is None:
            return pixfuse.Pipeline(pipeline)(np.ma.array(self.values, mask=self.mask), layout="hwc", out_layout="hwc")
        marked = np.where(self.mask, self.values.dtype.type(self.nodata), self.values)
        return pixfuse.Pipeline(f"nodata {self.nodata} | {pipeline}")(marked, layout="hwc", out_layout="hwc")

    def expected(self, twin):
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # of windows in which all is missing
            return np.dstack([twin(plane) for plane in self.planes])

    def assert_near(self, pipeline, exact, levels=1.0, share=1e-5):
        found = self.run(pipeline)
        np.testing.assert_array_equal(np.ma.getmaskarray(found), np.isnan(exact))
        if found.dtype.kind == "f":
            assert np.abs(found - exact).max() <= share * max(np.nanmax(np.abs(exact)), np.abs(self.values).max())
            return
        exact = np.clip(exact, np.iinfo(found.dtype).min, np.iinfo(found.dtype).max)
        # A result that would be the nodata value moves a step.
        moved = self.nodata is not None and np.abs(exact - self.nodata) < 1
        assert (np.abs(found - exact) - moved).max() < levels


@pytest.fixture(params=["nodata", "one mask", "masks"])
def marks(request):
    return request.param


@pytest.fixture(params=list(NODATA), ids=["u8", "u16", "i16", "f32"])
def scene(request, marks):
    return Scene(request.param, marks)


def valid_mean(blur, plane):
    valid = ~np.isnan(plane)
    with np.errstate(invalid="ignore", divide="ignore"):
        return blur(np.where(valid, plane, 0)) / blur(valid.astype(float))


def at_centres(plane, result):
    return np.where(np.isnan(plane), np.nan, result)


def gaussian(plane, sigma, mode="mirror"):
    return ndimage.gaussian_filter(plane, sigma, mode=mode, radius=math.ceil(3 * sigma))


def windows(plane, width, height, border="mirror"):
    """The border is a name, or a fill."""
    margins = ((height // 2,) * 2, (width // 2,) * 2)
    padded = (
        np.pad(plane, margins, PADDING[border]) if border in PADDING else np.pad(plane, margins, constant_values=border)
    )
    return sliding_window_view(padded, (height, width)).reshape(*plane.shape, -1)


def lower_median(plane, *window):
    ordered = np.sort(windows(plane, *window))
    rank = np.maximum((~np.isnan(ordered)).sum(-1, keepdims=True) - 1, 0) // 2
    return at_centres(plane, np.take_along_axis(ordered, rank, -1)[..., 0])


def erode(plane, *window):
    return at_centres(plane, np.nanmin(windows(plane, *window), -1))


def dilate(plane, *window):
    return at_centres(plane, np.nanmax(windows(plane, *window), -1))


def spread(plane, width, height, result):
    return np.where(np.isnan(windows(plane, width, height)).any(-1), np.nan, result(np.nan_to_num(plane)))


def pillow(plane, size, resampling):
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, resampling), float)


def nearest(plane, width, height):
    rows, columns = (
        (2 * np.arange(to) + 1) * side // (2 * to) for side, to in zip(plane.shape, (height, width), strict=True)
    )
    return plane[np.ix_(rows, columns)]


def resized(plane, size, resampling):
    mean = valid_mean(lambda p: pillow(p, size, resampling), plane)
    near = nearest(plane, *size)
    if resampling != Image.BILINEAR:
        mean = np.where(pillow(~np.isnan(plane), size, resampling) <= 1 / 16, near, mean)
    return at_centres(near, mean)


@twins(
    {
        "gaussian 1.5": lambda p: at_centres(p, valid_mean(lambda q: gaussian(q, 1.5), p)),
        "gaussian 9 border=wrap": lambda p: at_centres(p, valid_mean(lambda q: gaussian(q, 9, "wrap"), p)),
        "box 9x5": lambda p: at_centres(p, np.nanmean(windows(p, 9, 5), -1)),
        "box 3 border=constant fill=9": lambda p: at_centres(p, np.nanmean(windows(p, 3, 3, 9), -1)),
        "unsharp 0.3": lambda p: spread(p, 3, 3, lambda q: 2 * q - gaussian(q, 0.3)),
        "correlate [0 -1 0; -1 5 -1; 0 -1 0]": lambda p: spread(
            p, 3, 3, lambda q: q - ndimage.laplace(q, mode="mirror")
        ),
        "convolve row=[1 0 0]": lambda p: spread(p, 3, 1, lambda q: ndimage.convolve1d(q, [1, 0, 0], mode="mirror")),
        "sobel": lambda p: spread(
            p, 3, 3, lambda q: ndimage.generic_gradient_magnitude(q, ndimage.sobel, mode="mirror")
        ),
        "sobel axis=x": lambda p: spread(p, 3, 3, lambda q: ndimage.sobel(q, mode="mirror")),
        "crop 0 0 70 40 | resize 14x10 filter=area": lambda p: np.nanmean(p[:40].reshape(10, 4, 14, 5), (1, 3)),
        "resize 100x55 filter=linear": lambda p: resized(p, (100, 55), Image.BILINEAR),
        "mul 0.75 offset=3": lambda p: 0.75 * p + 3,
        "absdiff (flip x)": lambda p: np.abs(p - p[:, ::-1]),
        "tophat 5": lambda p: p - dilate(erode(p, 5, 5), 5, 5),
    }
)
def test_weighted(scene, pipeline, twin):
    scene.assert_near(pipeline, scene.expected(twin))


@twins(
    {
        "resize 31x17": lambda p: resized(p, (31, 17), Image.LANCZOS),
        "resize 101x77 filter=cubic": lambda p: resized(p, (101, 77), Image.BICUBIC),
    }
)
def test_negative_lobes(scene, pipeline, twin):
    """Pillow's own error is magnified too, by up to 16."""
    scene.assert_near(pipeline, scene.expected(twin), share=3e-5)


@twins(
    {
        "median 3": lambda p: lower_median(p, 3, 3),
        "median 3 border=constant": lambda p: lower_median(p, 3, 3, 0),
        "median 1x3 border=wrap": lambda p: lower_median(p, 1, 3, "wrap"),
        "median 5": lambda p: lower_median(p, 5, 5),
        "median 7x3 border=nearest": lambda p: lower_median(p, 7, 3, "nearest"),
        "median 7": lambda p: lower_median(p, 7, 7),
        "median 9 border=reflect": lambda p: lower_median(p, 9, 9, "reflect"),
        "median 21x17": lambda p: lower_median(p, 21, 17),
        "erode 5x3": lambda p: erode(p, 5, 3),
        "dilate 3 iterations=2": lambda p: dilate(dilate(p, 3, 3), 3, 3),
        "close 3 border=constant fill=5": lambda p: erode(dilate(p, 3, 3, 5), 3, 3, 5),
        "rotate 90 | crop 1 2 30 60": lambda p: np.rot90(p, -1)[2:62, 1:31],
        "pad 2 border=constant": lambda p: np.pad(p, 2, constant_values=np.nan),
        "pad 2 border=constant fill=3": lambda p: np.pad(p, 2, constant_values=3),
        "median 3 | erode 3 | pad to=72x43": lambda p: np.pad(
            erode(lower_median(p, 3, 3), 3, 3), 1, constant_values=np.nan
        ),
        "resize 33x50 filter=nearest": lambda p: nearest(p, 33, 50),
        "unmask 5": lambda p: np.nan_to_num(p, nan=5),
    }
)
def test_picked(scene, pipeline, twin):
    assert scene.run(pipeline).dtype == scene.values.dtype
    scene.assert_near(pipeline, scene.expected(twin), levels=1e-9, share=1e-30)


def sauvola(plane, size, k, r):
    window = windows(plane, size, size)
    return np.nanmean(window, -1) * (1 + k * (np.nanstd(window, -1) / r - 1))


@twins(
    {
        "threshold 100": lambda p: 100,
        "adaptive 7 2": lambda p: np.nanmean(windows(p, 7, 7), -1) - 2,
        "sauvola 5 k=0.3 r=1000": lambda p: sauvola(p, 5, 0.3, 1000),
    }
)
def test_binarised(scene, pipeline, twin):
    above = scene.expected(lambda p: p - twin(p))
    found = scene.run(pipeline)
    np.testing.assert_array_equal(found.mask, scene.mask)
    assert found.dtype == np.uint8 and not found.data[scene.mask].any()
    certain = np.abs(above) > 1e-6 * np.abs(scene.values).max()
    np.testing.assert_array_equal(found.data[certain], 255 * (above > 0)[certain])


def test_otsu(scene):
    def level(plane):
        return filters.threshold_otsu(plane[~np.isnan(plane)].astype(scene.values.dtype if scene.is_whole else float))

    scene.nodata, nodata = None, scene.nodata
    expected = scene.expected(lambda p: at_centres(p, 255 * (p > level(p))))
    scene.nodata = nodata
    np.testing.assert_array_equal(scene.run("otsu").astype(float).filled(np.nan), expected)


def test_stretch_and_equalize(scene):
    valid = np.sort(scene.values[~scene.mask])
    low, high = np.percentile(valid, [5, 90], method="inverted_cdf").astype(float)
    # On f32 a bin is 1/65536 of the range, and may hold a few samples.
    bins = 3 / 6000
    scene.assert_near(
        "stretch 5 90", scene.expected(lambda p: scene.white * (p - low) / (high - low)), share=bins / 3000
    )
    shares = scene.expected(lambda p: at_centres(p, np.searchsorted(valid, p, "right") / valid.size))
    scene.assert_near("equalize", scene.white * shares, share=3 * bins / 3000)


def test_contrast(marks):
    scene = Scene(np.uint8, marks)
    plane = scene.planes[0]
    scene.assert_near("channel 0 | contrast 0.5", (0.5 * plane + 0.5 * np.nanmean(plane))[..., None])


def test_channels(scene):
    planes = scene.planes[[0, -1, 0]]
    last = len(scene.planes) - 1
    scene.assert_near(f"channel 0 {last} 0", np.dstack(planes), levels=1e-9, share=1e-30)
    scene.assert_near(f"channel 0 {last} 0 | gray", np.tensordot([0.299, 0.587, 0.114], planes, 1)[..., None])
    scene.assert_near(
        f"stack (channel {last}) (channel 0) (channel 0 | flip y) (channel 0 | unmask 1)",
        np.dstack([planes[1], planes[0], planes[0][::-1], np.nan_to_num(planes[0], nan=1)]),
    )


def warped(plane, matrix, shape):
    """Bilinear. The margin is missing."""
    inverse = np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))
    x, y, _ = np.tensordot(inverse, [*np.indices(shape)[::-1], np.ones(shape)], 1)
    near = ndimage.map_coordinates(plane, [y, x], order=0, mode="grid-constant", cval=np.nan)
    return at_centres(
        near, valid_mean(lambda p: ndimage.map_coordinates(p, [y, x], order=1, mode="grid-constant"), plane)
    )


def test_warp(scene):
    """Its positions are whole sixteenths, and none is half way between two pixels."""
    twin = scene.expected(lambda p: warped(p, [[2, 0, 3.125], [0.5, 1, -4.375]], (50, 90)))
    scene.assert_near("affine [2 0 3.125; 0.5 1 -4.375] size=90x50", twin)


@twins(
    {
        "label": lambda p: ndimage.label(p, np.ones((3, 3)))[0],
        "fillholes": lambda p: 255 * ndimage.binary_fill_holes(p),
        "distance": ndimage.distance_transform_edt,
    }
)
def test_missing_is_background(marks, pipeline, twin):
    scene = Scene(np.uint8, marks)
    scene.assert_near(f"threshold 100 | {pipeline}", scene.expected(lambda p: at_centres(p, twin(p > 100))), 1e-9)


def test_the_rim_of_a_hole_is_no_edge():
    step = np.ma.array(np.repeat(np.uint8([[100] * 20 + [200] * 20]), 30, 0), mask=False)
    whole = pixfuse.canny(step.data, 20, 60)
    step[10:15, 5:10] = np.ma.masked
    found = pixfuse.canny(step, 20, 60)
    assert whole.any() and (found.mask == step.mask).all() and (found.data == whole).all()


def test_bilateral_with_a_wide_range_is_a_blur(scene):
    y, x = np.mgrid[-2:3, -2:3]
    weights = np.exp(-(x * x + y * y) / 2) * (x * x + y * y <= 4)
    blurred = valid_mean(lambda q: ndimage.correlate(q, weights, mode="mirror"), scene.planes[0])
    scene.assert_near("channel 0 | bilateral 1 1e12", at_centres(scene.planes[0], blurred)[..., None])


def test_alpha_weights_the_valid_colours():
    scene = Scene(np.uint8, "masks")
    scene.mask[..., 1] = False
    colour, alpha = scene.planes[0], scene.values[..., 1].astype(float)
    found = pixfuse.box(np.ma.array(scene.values, mask=scene.mask), 5, layout="hwc", alpha=1)
    weights = windows(at_centres(colour, alpha), 5, 5)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(windows(colour, 5, 5) * weights, -1) / np.nansum(weights, -1)
    np.testing.assert_array_equal(found.mask, scene.mask)
    assert np.abs(found - np.dstack([mean, windows(alpha, 5, 5).mean(-1)])).max() < 1


@twins(
    {
        "project max": lambda v: np.nanmax(v, 0),
        "project min": lambda v: np.nanmin(v, 0),
        "project mean": lambda v: np.nanmean(v, 0),
        "project sum": lambda v: at_centres(np.nanmax(v, 0), np.nansum(v, 0)),
        "gaussian 1x1x1": lambda v: at_centres(v, valid_mean(lambda q: gaussian(q, 1), v)),
        "dilate 3x3x3": lambda v: at_centres(
            v, ndimage.maximum_filter(np.nan_to_num(v, nan=-np.inf), 3, mode="mirror")
        ),
        "resize 10x9x2 filter=area": lambda v: np.nanmean(v.reshape(2, 2, 9, 2, 10, 2), (1, 3, 5)),
    }
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of lines in which all is missing
def test_volumes(pipeline, twin):
    random = np.random.default_rng(3)
    volume = np.ma.array(random.integers(-3000, 3000, (4, 18, 20), np.int16), mask=random.random((4, 18, 20)) < 0.5)
    found = pixfuse.Pipeline(pipeline)(volume, layout="dhw").astype(float).filled(np.nan)
    np.testing.assert_allclose(found, twin(volume.astype(float).filled(np.nan)), rtol=0, atol=0.03)
