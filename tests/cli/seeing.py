"""Finding images in what pixfuse view has drawn."""

import numpy as np

BACKGROUND = (0x15, 0x17, 0x1B)


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, dtype=np.uint8)


def as_rgb(gray):
    return np.dstack([gray] * 3)


def enlarged(image, factor):
    return image.repeat(factor, axis=0).repeat(factor, axis=1)


def locate(drawn, image):
    """The corner (x, y) of the first exact copy of an RGB image, or None."""
    height, width = image.shape[:2]
    haystack, needle = np.ascontiguousarray(drawn).tobytes(), np.ascontiguousarray(image[0], np.uint8).tobytes()
    at = -1
    while (at := haystack.find(needle, at + 1)) >= 0:
        y, x = divmod(at // 3, drawn.shape[1])
        if np.array_equal(drawn[y : y + height, x : x + width], image):
            return x, y
    return None
