"""Uncompressed TIFF files put together byte by byte, for layouts and lies that no encoder offers."""

import struct
from pathlib import Path

import numpy as np

WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, OFFSETS, ORIENTATION = 256, 257, 258, 259, 262, 273, 274
SAMPLES, ROWS_PER_STRIP, COUNTS, PLANAR, PALETTE, EXTRAS, FORMAT = 277, 278, 279, 284, 320, 338, 339
TILE_WIDTH, TILE_HEIGHT, TILE_OFFSETS, TILE_COUNTS, SUBSAMPLING, NODATA = 322, 323, 324, 325, 530, 42113
PREDICTOR = 317


def pack(samples, bits):
    """Rows of whole bytes. TIFF keeps 16, 24, 32 and 64 bits in the file's byte order, and the rest as bit streams."""
    rows = np.asarray(samples, np.uint64).reshape(len(samples), -1)
    if bits in (16, 24, 32, 64):
        return b"".join(int(value).to_bytes(bits // 8, "little") for value in rows.ravel())
    ones = rows[..., None] >> np.arange(bits - 1, -1, -1, dtype=np.uint64) & np.uint64(1)
    return np.packbits(ones.astype(np.uint8).reshape(len(rows), -1), axis=1).tobytes()


def write(path, blocks, tags, link=0):
    """One little-endian page. A block that is None is left out, as in a sparse file. `link` -1 is the page itself."""
    data, offsets = b"", []
    for block in blocks:
        offsets.append(8 + len(data) if block else 0)
        data += block or b""
    places = (TILE_OFFSETS, TILE_COUNTS) if TILE_WIDTH in tags else (OFFSETS, COUNTS)
    tags = {places[0]: offsets, places[1]: [len(block or b"") for block in blocks], **tags}
    entries = b""
    for tag, value in sorted(tags.items()):
        if isinstance(value, str):
            kind, count, coded = 2, len(value) + 1, value.encode() + b"\0"
        else:
            numbers = [int(number) for number in np.ravel(value)]
            kind, count = 3 if max(numbers) < 65536 else 4, len(numbers)
            coded = struct.pack(f"<{count}{'H' if kind == 3 else 'I'}", *numbers)
        field = coded.ljust(4, b"\0") if len(coded) <= 4 else struct.pack("<I", 8 + len(data))
        data += coded if len(coded) > 4 else b""
        entries += struct.pack("<HHI", tag, kind, count) + field
    start = 8 + len(data)
    directory = struct.pack("<H", len(tags)) + entries + struct.pack("<I", start if link < 0 else link)
    Path(path).write_bytes(b"II*\0" + struct.pack("<I", start) + data + directory)


def write_samples(path, samples, bits, photometric=1, more=None):
    """One strip of an `hw` or `hwc` array of whole numbers."""
    height, width, count = np.atleast_3d(samples).shape
    tags = {WIDTH: width, HEIGHT: height, BITS: [bits] * count, PHOTOMETRIC: photometric, SAMPLES: count}
    write(path, [pack(samples, bits)], {**tags, **(more or {})})
