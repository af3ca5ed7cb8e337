"""The warps on arrays of every type."""

import numpy as np
import pytest
from samples import assert_same, noise

import pixfuse


@pytest.mark.parametrize("dtype", ["i2", "u4", "f2", "f8"])
def test_the_nearest_filter_moves_wide_samples_bit_for_bit(dtype):
    size = np.dtype(dtype).itemsize
    image, how = noise((70, 90, 2 * size)).view(dtype), {"layout": "hwc", "filter": "nearest", "fill": 3}
    numbers = pixfuse.rotate(np.arange(70 * 90, dtype=np.float32).reshape(70, 90), 33, filter="nearest", fill=-1)
    expected = np.concatenate([image.reshape(-1, 2), np.full((1, 2), 3, dtype)])[numbers.astype(int)]
    found = pixfuse.rotate(image, 33, **how)
    assert found.dtype == dtype and found.tobytes() == expected.tobytes()


def test_other_filters_give_f32():
    image = noise((20, 30)).astype(np.int16) - 100
    assert_same(pixfuse.rotate(image, 5, fill=-0.5), pixfuse.rotate(image.astype(np.float32), 5, fill=-0.5))


def test_a_matrix_and_a_size_come_as_arrays_pairs_and_words():
    image, shift = noise((20, 30, 3)), np.array([[1, 0, -2], [0, 1, -3]])
    assert_same(pixfuse.affine(image, shift, size=(9, 7)), image[3:10, 2:11])
    assert_same(pixfuse.affine(image, shift, size="fit"), image)
    assert_same(pixfuse.perspective(image, -2 * np.eye(3)), image)


def test_a_stack_keeps_the_size_of_square_pixels_only():
    square, oblong = (pixfuse.Stack(noise((2, 9, 9)), "TYX", {"Y": y, "X": 0.2, "T": 5}) for y in (0.2, 0.3))
    assert pixfuse.affine(square, [[1.2, -1.6, 0], [1.6, 1.2, 0]]).spacing == pytest.approx(
        {"T": 5, "Y": 0.1, "X": 0.1}
    )
    assert pixfuse.rotate(oblong, 30).spacing == {"T": 5}
