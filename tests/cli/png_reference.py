"""A plain PNG decoder, for what Pillow does not keep: 16-bit colour, and tRNS at every depth."""

import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
PALETTE = 3
# Each pass's first column, first row, and steps between columns and rows.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def list_chunks(data):
    chunks, at = [], len(SIGNATURE)
    while at < len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        chunks.append((name, data[at + 8 : at + 8 + length]))
        at += length + 12
    return chunks


def read_chunks(path):
    chunks: dict[bytes, bytes] = {}
    for name, data in list_chunks(path.read_bytes()):
        chunks[name] = chunks.get(name, b"") + data
    return chunks


def chunk(name, data, crc_error=0):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data) ^ crc_error)


def join_chunks(chunks):
    """Each is a name and its data, and maybe bits to flip in its CRC."""
    return SIGNATURE + b"".join(chunk(*parts) for parts in chunks)


def write_chunks(path, chunks):
    path.write_bytes(join_chunks(chunks.items()))


def header_of(width, height, depth, kind, interlaced=False):
    return b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)


def deflate_samples(samples, interlaced=False):
    """The data of IDAT, for uint8 or uint16."""
    stored = samples.astype(samples.dtype.newbyteorder(">"))
    parts = [stored[y::dy, x::dx] for x, y, dx, dy in (ADAM7 if interlaced else [(0, 0, 1, 1)])]
    return zlib.compress(b"".join(b"\0" + row.tobytes() for part in parts if part.size for row in part))


def paeth(left, up, corner):
    return min((left, up, corner), key=lambda value: abs(left + up - corner - value))


def unfilter(kind, line, above, step):
    for i, up in enumerate(above):
        left, corner = (line[i - step], above[i - step]) if i >= step else (0, 0)
        guess = paeth(left, up, corner) if kind == 4 else (0, left, up, (left + up) // 2)[kind]
        line[i] = (line[i] + guess) % 256
    return line


def read_samples(chunks):
    width, height, depth, kind, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    samples = np.zeros((height, width, CHANNELS[kind]), np.int64)
    data, at = zlib.decompress(chunks[b"IDAT"]), 0
    for x, y, dx, dy in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        part = samples[y::dy, x::dx]
        line = bytearray((part.shape[1] * CHANNELS[kind] * depth + 7) // 8)
        for row in part if part.size else []:
            coded = bytearray(data[at + 1 : at + 1 + len(line)])
            line = unfilter(data[at], coded, line, max(1, CHANNELS[kind] * depth // 8))
            at += 1 + len(line)
            bits = np.unpackbits(np.frombuffer(line, np.uint8))[: row.size * depth]
            row[:] = bits.reshape(*row.shape, depth) @ (1 << np.arange(depth)[::-1])
    return samples, depth, kind


def decode(path):
    """Gray or RGB, with alpha if there is any transparency, as uint8 or uint16."""
    chunks = read_chunks(path)
    samples, depth, kind = read_samples(chunks)
    transparency = chunks.get(b"tRNS")
    if kind == PALETTE:
        palette = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)
        if transparency:
            palette = np.column_stack([palette, np.frombuffer(transparency.ljust(len(palette), b"\xff"), np.uint8)])
        return palette[samples[..., 0]]
    if transparency:
        opaque = (samples != np.frombuffer(transparency, ">u2")).any(axis=2)
        samples = np.dstack([samples, opaque * (2**depth - 1)])
    return samples.astype(np.uint16) if depth == 16 else (samples * 255 // (2**depth - 1)).astype(np.uint8)
