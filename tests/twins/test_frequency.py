"""The frequency stages, against SciPy and scikit-image. Those have no padding, so the filters wrap."""

import numpy as np
from comparing import assert_near, assert_same, each_channel, twins
from scipy import fft, ndimage
from skimage import filters

AXES = (0, 1)


def lowpass(plane, cutoff):
    return fft.ifft2(ndimage.fourier_gaussian(fft.fft2(plane), 1 / (2 * np.pi * cutoff))).real


def test_transforms(pictures):
    for picture in pictures:
        odd = picture[1:, 5:]
        bins = fft.fft2(odd.astype(float), axes=AXES)
        assert_near("fft", odd, np.ascontiguousarray(bins).view(float), np.float32)
        logs = np.log1p(np.abs(fft.fftshift(bins, AXES)))
        assert_near("spectrum", odd, 255 * logs / logs.max(AXES), np.uint8)
        assert_same("fftshift", odd, fft.fftshift(odd, AXES))
        assert_same("ifftshift", odd, fft.ifftshift(odd, AXES))
    pairs = pictures[1][..., :2]
    assert_near("ifft", pairs, fft.ifft2(pairs.astype(float).view(complex), axes=AXES).real, np.float32)


@twins(
    {
        "lowpass 0.05": lambda p: lowpass(p, 0.05),
        "highpass 0.02": lambda p: p - lowpass(p, 0.02),
        "bandpass 0.02 0.2": lambda p: lowpass(p, 0.2) - lowpass(p, 0.02),
        "bandstop 0.1 0.2": lambda p: p - lowpass(p, 0.2) + lowpass(p, 0.1),
        "lowpass 0.1 shape=butterworth": lambda p: filters.butterworth(p, 0.1, high_pass=False),
        "highpass 0.1 shape=butterworth order=5": lambda p: filters.butterworth(p, 0.1, high_pass=True, order=5),
    }
)
def test_filters(pictures, pipeline, twin):
    for picture in pictures:
        assert_near(pipeline + " border=wrap", picture, each_channel(twin, picture))
