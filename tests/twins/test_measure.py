"""pixfuse.measure against scikit-image's regionprops_table."""

import numpy as np
from skimage import measure

import pixfuse

PROPERTIES = "label", "area", "centroid", "bbox", "intensity_mean", "intensity_min", "intensity_max"


def assert_twins(labels, image):
    ours = pixfuse.measure(labels, image)
    theirs = measure.regionprops_table(labels, image.astype(np.float64), PROPERTIES)
    expected = {name: theirs[name] for name in ("label", "area")}
    names = [("z", "front", "depth"), ("y", "top", "height"), ("x", "left", "width")][-labels.ndim :]
    for axis, (centre, first, length) in enumerate(names):
        start, end = theirs[f"bbox-{axis}"], theirs[f"bbox-{axis + labels.ndim}"]
        expected |= {centre: theirs[f"centroid-{axis}"], first: start, length: end - start}
    for name, values in theirs.items():
        if name.startswith("intensity_"):
            expected[name.removeprefix("intensity_").replace("-", "_")] = values
    for name in [name for name in expected if name.startswith("mean")]:
        expected[name.replace("mean", "sum")] = expected[name] * theirs["area"]
    assert ours.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(ours[name], values, rtol=1e-12, err_msg=name)


def test_measure(pictures):
    for picture in pictures:
        picture = picture[:48, :60]
        image = picture[..., 0] if picture.shape[2] == 1 else picture
        mask = picture[..., 0] > np.quantile(picture[..., 0], 0.7)
        assert_twins(measure.label(mask), image)
        assert_twins(measure.label(mask.reshape(4, 12, 60), connectivity=2), image.reshape(4, 12, *image.shape[1:]))
        # Labels that touch, come in pieces and skip numbers.
        assert_twins(np.indices(mask.shape).sum(axis=0) // 7 % 5 * 3 + mask, image)
