"""Small image files, written by Pillow and tifffile, that between them have each kind of sample and of metadata."""

import io
import struct

import numpy as np
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

SAMPLES = np.arange(2 * 3 * 16 * 16 * 4) * 89 % 251
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/" '
    b'xmlns:exif="http://ns.adobe.com/exif/1.0/" tiff:Orientation="6" exif:GPSLatitude="1,2N">'
    b"<dc:creator><rdf:Seq><rdf:li>Ann</rdf:li></rdf:Seq></dc:creator></rdf:Description></rdf:RDF></x:xmpmeta>"
)
IPTC = b"\x1c\x01\x5a\0\3\x1b%G\x1c\x02\x50\0\3Ann\x1c\x02\x78\0\4note"
PHOTOSHOP = b"8BIM\4\4\0\0" + struct.pack(">I", len(IPTC)) + IPTC + b"\0" * (len(IPTC) % 2)
GDAL = (
    '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.5</Item>'
    '<Item name="STATISTICS_MEAN" sample="0">1</Item>'
    '<Item name="DESCRIPTION" sample="0" role="description">red</Item></GDALMetadata>'
)


def samples(shape, dtype="u1"):
    return SAMPLES[: np.prod(shape)].reshape(shape).astype(dtype)


def by_pillow(kind, mode, frames=1, **options):
    images = [Image.fromarray(samples((5, 7, 4)) + np.uint8(n)).convert("RGB").convert(mode) for n in range(frames)]
    if frames > 1:
        options.update(save_all=True, append_images=images[1:])
    images[0].save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def by_tifffile(data, **options):
    tifffile.imwrite(file := io.BytesIO(), data, **options)
    return file.getvalue()


def exif():
    tags = Image.Exif()
    tags.update({274: 6, 315: "Ann", 33432: "CC0"})
    return tags.tobytes()


def profile():
    dated = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return dated[:24] + bytes(12) + dated[36:]


def pngs():
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Ann")
    text.add_text("Description", "note", zip=True)
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    text.add_text("Raw profile type iptc", f"\niptc\n{len(IPTC):8}\n{IPTC.hex()}\n")
    text.add(b"gAMA", struct.pack(">I", 100000))
    text.add(b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000))
    return [
        *(by_pillow("PNG", mode, pnginfo=text) for mode in ("1", "L", "LA", "RGB")),
        by_pillow("PNG", "P", transparency=1, exif=exif(), dpi=(300, 300)),
        by_pillow("PNG", "RGB", icc_profile=profile()),
        by_pillow("PNG", "RGBA", 3, disposal=[0, 1, 2], blend=[0, 1, 1]),
    ]


def gifs():
    return [by_pillow("GIF", "L", comment=b"note"), by_pillow("GIF", "P", 3, disposal=[1, 2, 3], transparency=1)]


def jpegs():
    def with_segments(file, *segments):
        return file[:2] + b"".join(struct.pack(">BBH", 255, m, len(body) + 2) + body for m, body in segments) + file[2:]

    segments = [
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP),
        (0xED, b"Photoshop 3.0\0" + PHOTOSHOP),
        (0xFE, b"note"),
    ]
    return [
        with_segments(by_pillow("JPEG", "L"), *segments),
        by_pillow("JPEG", "RGB", exif=exif(), icc_profile=profile(), progressive=True),
        by_pillow("JPEG", "CMYK"),
    ]


def tiffs():
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 2, 3072, 0, 1, 32633)
    geo = [(33550, 12, 3, (2, 2, 0)), (33922, 12, 6, (0, 0, 0, 5, 9, 0)), (34735, 3, 16, keys), (42112, 2, 0, GDAL)]
    texts = [(700, 1, len(XMP), XMP), (33723, 7, len(IPTC), IPTC), (34377, 1, len(PHOTOSHOP), PHOTOSHOP)]
    return [
        *(by_tifffile(samples((5, 7), dtype), metadata=None) for dtype in ("?", "i1", ">u2", "i2", "u4", "f2", "f8")),
        *(by_pillow("TIFF", mode) for mode in ("P", "LA", "CMYK", "YCbCr")),
        by_pillow("TIFF", "1", 2, compression="group4"),
        by_pillow("TIFF", "RGB", compression="jpeg"),
        by_tifffile(samples((5, 7, 3)), photometric="cielab"),
        by_tifffile(samples((5, 7)), photometric="miniswhite", extratags=texts, bigtiff=True),
        by_tifffile(
            samples((5, 7, 4)), photometric="rgb", extrasamples=["assocalpha"], compression="zlib", predictor=True
        ),
        by_tifffile(samples((3, 16, 16), "u2"), photometric="minisblack", planarconfig="separate", tile=(16, 16)),
        by_tifffile(samples((5, 7), "i2"), extratags=[*geo, (42113, 2, 0, "-9")]),
    ]


def stacks():
    stack = samples((2, 2, 3, 4), "u2")
    tables = [samples((3, 256))] * 2
    imagej = {
        "axes": "ZCYX",
        "spacing": 2,
        "unit": "um",
        "Labels": list("abcd"),
        "LUTs": tables,
        "Ranges": (0, 9, 0, 9),
    }
    ome = {"axes": "TCYX", "PhysicalSizeX": 0.5, "TimeIncrement": 2, "Channel": {"Name": ["a", "b"]}, "UUID": "1"}
    return [
        by_tifffile(stack, imagej=True, resolution=(2, 2), metadata=imagej),
        by_tifffile(stack, imagej=True, truncate=True),
        by_tifffile(stack, ome=True, photometric="minisblack", metadata=ome),
        by_tifffile(stack, photometric="minisblack"),
    ]
