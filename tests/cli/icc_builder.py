"""ICC profiles and tagged PNG files, written from their specifications, and what Little CMS makes of them."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms
from png_reference import deflate_samples, header_of, join_chunks, read_chunks

NO_OPTIMIZE = 0x100
D50 = (0.9642, 1.0, 0.8249)
# Red, green and blue as XYZ, adapted to D50.
SRGB = ((0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410))
P3 = ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407))
ADOBE = ((0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457))
PROPHOTO = ((0.79767, 0.28804, 0.0), (0.13519, 0.71188, 0.0), (0.03134, 0.00009, 0.82491))


def to_light(share):
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def from_light(light):
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def formula(kind, *numbers):
    return b"para" + struct.pack(">4xH2x", kind) + fixed(*numbers)


def table(light):
    return b"curv" + struct.pack(">4xI", len(light)) + np.rint(light * 65535).astype(">u2").tobytes()


SRGB_CURVE = formula(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def profile(space, name, tags):
    text = name.encode("utf-16-be")
    description = b"mluc" + struct.pack(">4xII4sII", 1, 12, b"enUS", len(text), 28) + text
    tags = {"desc": description, "wtpt": b"XYZ \0\0\0\0" + fixed(*D50), **tags}
    start, entries, body = 132 + 12 * len(tags), b"", b""
    for signature, tag in tags.items():
        entries += signature.encode() + struct.pack(">II", start + len(body), len(tag))
        body += tag + bytes(-len(tag) % 4)
    head = struct.pack(">I4xI4s4s4s12x4s28x", start + len(body), 0x04300000, b"mntr", space, b"XYZ ", b"acsp")
    return (head + fixed(*D50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + entries + body


def rgb_profile(primaries, curve=SRGB_CURVE, name="test", **more):
    tags = {f"{c}XYZ": b"XYZ \0\0\0\0" + fixed(*xyz) for c, xyz in zip("rgb", primaries, strict=True)}
    return profile(b"RGB ", name, {**tags, **{f"{c}TRC": curve for c in "rgb"}, **more})


def lookup_profile(primaries, gamma):
    """Its grid has two points a side, which is exact for linear light."""
    corners = np.array(np.meshgrid(*[(0, 1)] * 3, indexing="ij")).reshape(3, -1).T @ np.array(primaries)
    curves = np.tile(np.linspace(0, 1, 1024) ** gamma * 65535, 3)
    numbers = np.rint(np.concatenate([curves, corners.clip(0).ravel() * 32768, [0, 65535] * 3])).astype(">u2")
    head = b"mft2" + struct.pack(">4x4B", 3, 3, 2, 0) + fixed(*np.eye(3).ravel()) + struct.pack(">HH", 1024, 2)
    return profile(b"RGB ", "lookup", {"A2B0": head + numbers.tobytes()})


def gray_profile(curve):
    return profile(b"GRAY", "gray", {"kTRC": curve})


def by_little_cms(image, icc, resample=True):
    """The image's colours in sRGB. Resampling the transform, as is the default, is inexact near black."""
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    flags = 0 if resample and image.mode != "L" else NO_OPTIMIZE
    srgb = ImageCms.createProfile("sRGB")
    return np.array(ImageCms.profileToProfile(image, io.BytesIO(icc), srgb, outputMode="RGB", flags=flags))


def assert_near(found, expected, levels=1):
    assert found.shape == np.shape(expected)
    assert np.abs(found.astype(float) - expected).max() <= levels


def write_png(path, samples, **chunks):
    """Gray or RGB of 8 or 16 bits, with or without alpha. An iCCP is given as the profile itself."""
    if "iCCP" in chunks:
        chunks["iCCP"] = b"profile\0\0" + zlib.compress(chunks["iCCP"])
    height, width, channels = np.atleast_3d(samples).shape
    header = header_of(width, height, 8 * samples.itemsize, {1: 0, 2: 4, 3: 2, 4: 6}[channels])
    tags = [(name.encode(), data) for name, data in chunks.items()]
    Path(path).write_bytes(join_chunks([header, *tags, (b"IDAT", deflate_samples(samples)), (b"IEND", b"")]))


def colour_chunks(path):
    chunks = {name.decode(): data for name, data in read_chunks(Path(path)).items()}
    if "iCCP" in chunks:
        chunks["iCCP"] = zlib.decompress(chunks["iCCP"].split(b"\0", 1)[1][1:])
    return {name: chunks[name] for name in chunks.keys() & {"iCCP", "sRGB", "gAMA", "cHRM", "cICP"}}


def profile_of(path):
    with Image.open(path) as image:
        return image.info.get("icc_profile")
