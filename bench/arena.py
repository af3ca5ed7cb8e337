"""The cliff sweep's images, which are views of a few blocks of a device's memory and cost nothing to make."""

from __future__ import annotations

import binding
import images
import numpy as np
import resident
from binding import Array, Device, Image, Shape

BLOCK_WIDTH = 1 << 16
# A crop is of an image with this many more columns, and starts that far in on its fourth row.
CROPPED_COLUMNS, CROP_START = 37, 5


def lay_out(shape: Shape, layout: str, memory: Image) -> Image:
    """An image of this shape and layout at the start of `memory`."""
    sample = binding.TYPES[shape.type].itemsize
    pixel = sample * shape.channels
    row, wider = pixel * shape.width, pixel * (shape.width + CROPPED_COLUMNS)
    offset, stride_x, stride_y, stride_channel = {
        "padded rows": (0, pixel, row // 256 * 256 + 256, sample),
        "unaligned start": (pixel, pixel, row, sample),
        "crop": (3 * wider + CROP_START * pixel, pixel, wider, sample),
        "bottom-up": (row * (shape.height - 1), pixel, -row, sample),
        "planar": (0, sample, sample * shape.width, sample * shape.width * shape.height),
    }.get(layout, (0, pixel, row, sample))
    return Image(shape, memory.memory, memory.data, offset, stride_x, stride_y, stride_channel, row * shape.height)


def block_for(*shapes: Shape) -> Shape:
    """Bytes enough for any of these in any layout. There are a power of two, so that few blocks are ever made."""
    rows = [binding.TYPES[shape.type].itemsize * shape.channels * (shape.width + CROPPED_COLUMNS) for shape in shapes]
    count = max((row + 256) * (shape.height + 4) for row, shape in zip(rows, shapes, strict=True))
    return Shape(BLOCK_WIDTH, 1 << (count // BLOCK_WIDTH).bit_length(), 1, 1, 0, False, 0)


class Arena:
    """A device, with noise and room for results that all draws share. They last as long as the device."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._noise: dict[str, tuple[Image, Array]] = {}
        self._room: Image | None = None

    def noise(self, dtype: str, block: Shape) -> tuple[Image, Image]:
        """At least such a block of that type's noise: on the device, and the same on the host."""
        if dtype not in self._noise or len(self._noise[dtype][1]) < block.height:
            form = images.Format(BLOCK_WIDTH // np.dtype(dtype).itemsize, block.height, 1, dtype)
            host = images.noise(form)[..., 0].view(np.uint8)
            self._noise[dtype] = resident.upload(self.device, host), host
        return self._noise[dtype][0], binding.describe(self._noise[dtype][1])

    def room(self, block: Shape) -> Image:
        """At least such a block, uncleared."""
        if self._room is None or self._room.shape.height < block.height:
            self._room = self.device.allocate(block)
        return self._room
