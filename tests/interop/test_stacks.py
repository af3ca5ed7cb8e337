"""Stacks, as ImageJ and tifffile write and read them."""

import numpy as np
from driver import succeed


def test_imagej_opens_the_planes_that_it_wrote(imagej, tifffile):
    planes = np.arange(3 * 4 * 5, dtype=np.uint16).reshape(3, 1, 4, 5)
    imagej.write("in.tif", planes)
    succeed("run", "flip x", "in.tif", "-o", "out.tif", "--compression", "none")
    np.testing.assert_array_equal(imagej.read("out.tif").pixels[0], planes[..., ::-1])
    np.testing.assert_array_equal(tifffile.imread("out.tif"), planes[:, 0, :, ::-1])
