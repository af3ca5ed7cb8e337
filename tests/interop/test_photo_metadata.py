"""Credit, private data and orientation, as ExifTool writes and reads them."""

import base64
import io
import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from driver import RGB, assert_pixels, json_lines, pixels, succeed
from PIL import Image, PngImagePlugin

FORMATS = ["jpg", "png", "tif", "webp"]
AUTHOR, RIGHTS, CAPTION, TITLE = "Zoë Müller", "© 2026 <Müller & Söhne>", "Café “am See”", "Sjö"
SECRETS = {
    "gps": {
        "GPS:GPSAreaInformation": "secret-area",
        "XMP-exif:GPSMapDatum": "secret-datum",
        "XMP-photoshop:City": "secret-city",
        "XMP-iptcExt:LocationShownSublocation": "secret-street",
        "XMP-drone-dji:AbsoluteAltitude": "1234.5678",
        "IPTC:Sub-location": "secret-place",
    },
    "device": {
        "ExifIFD:SerialNumber": "secret-body",
        "ExifIFD:LensSerialNumber": "secret-lens",
        "ExifIFD:ImageUniqueID": "secret-picture",
        "ExifIFD:OwnerName": "secret-owner",
        "IFD0:CameraSerialNumber": "secret-camera",
        "XMP-aux:SerialNumber": "secret-aux",
        "XMP-exifEX:OwnerName": "secret-xmp-owner",
        "XMP-xmpMM:DocumentID": "secret-document",
    },
    "unknown": {
        "IFD0:HostComputer": "secret-computer",
        "XMP-iptcExt:PersonInImage": "secret-person",
        "XMP-digiKam:TagsList": "secret-tags",
    },
}


@pytest.fixture(scope="module")
def tool():
    """One ExifTool for all calls, as it is slow to start. Use it beside the `exiftool` fixture, which may skip."""
    if not shutil.which("exiftool"):
        yield None
        return
    words = ["exiftool", "-stay_open", "True", "-@", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def run(path, *words):
            print(*words, Path(path).resolve(), "-execute", sep="\n", file=process.stdin, flush=True)
            return "".join(iter(lambda: process.stdout.readline() or "{ready}\n", "{ready}\n"))

        yield run
        print("-stay_open\nFalse", file=process.stdin, flush=True)


@pytest.fixture(autouse=True)
def needs(exiftool, need_format):
    for name in ("tif", "webp", "xml"):
        need_format(name)


def make(tool, path, *words):
    Image.fromarray(RGB).save(path)
    assert "1 image files updated" in tool(path, "-overwrite_original", *words)


def tags_of(tool, path):
    return json.loads(tool(path, "-j", "-G1", "-a", "-n"))[0]


def private_in(path):
    return json_lines(succeed("info", "--json", path))[0]["private"]


def small_jpeg():
    file = io.BytesIO()
    Image.fromarray(RGB[:9, :9]).save(file, "JPEG")
    return file.getvalue()


IPTC = ["IPTC:By-line", "IPTC:CopyrightNotice", "IPTC:Caption-Abstract", "IPTC:ObjectName"]
HOLDERS = {
    "exif": (FORMATS, ["EXIF:Artist", "EXIF:Copyright", "EXIF:ImageDescription", "EXIF:XPTitle"], []),
    "windows": (["jpg"], ["EXIF:XPAuthor", "EXIF:Copyright", "EXIF:ImageDescription", "EXIF:XPTitle"], []),
    "xmp": (FORMATS, ["XMP-dc:Creator", "XMP-dc:Rights", "XMP-dc:Description", "XMP-dc:Title"], []),
    "iptc-latin": (["jpg", "png", "tif"], IPTC, []),
    "iptc-utf8": (["jpg", "tif"], IPTC, ["-IPTC:CodedCharacterSet=UTF8"]),
    "text": (["png"], ["PNG:Author", "PNG:Copyright", "PNG:Description", "PNG:Title"], []),
}


@pytest.mark.parametrize(("holder", "source"), [(name, source) for name in HOLDERS for source in HOLDERS[name][0]])
def test_credit_goes_from_anywhere_into_every_format(tool, holder, source):
    _, names, words = HOLDERS[holder]
    credit = [AUTHOR, RIGHTS, CAPTION, TITLE]
    make(tool, f"in.{source}", *words, *(f"-{name}={text}" for name, text in zip(names, credit, strict=True)))
    for target in FORMATS:
        succeed("run", "fit 16x16", f"in.{source}", "-o", f"out.{target}")
        tags = tags_of(tool, f"out.{target}")
        assert "ExifTool:Warning" not in tags
        assert [tags[f"IFD0:{name}"] for name in ("Artist", "Copyright", "ImageDescription")] == credit[:3]
        if target == "png":
            with Image.open("out.png") as image:
                assert [image.text[name] for name in ("Author", "Copyright", "Description", "Title")] == credit
        else:
            assert [tags[name] for name in HOLDERS["xmp"][1]] == credit
        if names == IPTC and target in ("jpg", "tif"):
            assert [tags[name] for name in IPTC] == credit
        succeed("run", "", f"in.{source}", "-o", f"bare.{target}", "--strip")
        assert b"ller" not in Path(f"bare.{target}").read_bytes()


@pytest.mark.parametrize("target", FORMATS)
def test_several_authors_languages_and_keywords(tool, target):
    words = ["-XMP:Creator=Ann", "-XMP:Creator=李雷", "-XMP:Description=Lake", "-XMP:Description-de=See"]
    make(tool, "in.jpg", *words, "-XMP:Rating=4", "-IPTC:Keywords=one", "-IPTC:Keywords=two", "-Comment=Grüße")
    succeed("run", "flip x", "in.jpg", "-o", f"out.{target}")
    tags = tags_of(tool, f"out.{target}")
    assert (tags["XMP-dc:Creator"], tags["IFD0:Artist"]) == (["Ann", "李雷"], "Ann; 李雷")
    assert (tags["XMP-dc:Description"], tags["XMP-dc:Description-de"]) == ("Lake", "See")
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Subject"]) == (4, ["one", "two"])
    assert tags[{"jpg": "File:Comment", "png": "PNG:Comment"}.get(target, "XMP-exif:UserComment")] == "Grüße"


def test_the_languages_of_png_text(tool):
    make(tool, "in.png", "-PNG:Title=Lake", "-PNG:Title-de=See")
    for target, group in (("png", "PNG"), ("jpg", "XMP-dc")):
        succeed("run", "", "in.png", "-o", f"out.{target}")
        tags = tags_of(tool, f"out.{target}")
        assert (tags[f"{group}:Title"], tags[f"{group}:Title-de"]) == ("Lake", "See")


@pytest.mark.parametrize("source", FORMATS)
def test_private_data_is_written_only_when_asked_for(tool, source):
    Path("preview.jpg").write_bytes(small_jpeg())
    secrets = [f"-{name}={text}" for kind in SECRETS.values() for name, text in kind.items()]
    places = ["ThumbnailImage", "XMP-GImage:ImageData", "IPTC:ObjectPreviewData", "PhotoshopThumbnail"]
    previews = [f"-{place}<={Path('preview.jpg').resolve()}" for place in places[source == "tif" :]]
    make(tool, f"in.{source}", "-m", *secrets, *previews, "-XMP:Rights=mine")
    original = Path(f"in.{source}").read_bytes()
    assert private_in(f"in.{source}") == ["gps", "serial numbers", "owner", "preview"]
    for target in FORMATS:
        for keep, kinds in {"": [], "gps": ["gps"], "device": ["device"], "all": list(SECRETS)}.items():
            succeed("run", "crop 0 0 8 8", f"in.{source}", "-o", f"out.{target}", *(["--keep", keep] if keep else []))
            written = Path(f"out.{target}").read_bytes()
            for kind, texts in SECRETS.items():
                for text in (text.encode() for text in texts.values()):
                    held = text in original or source == "png"  # whose IPTC is compressed
                    assert (text in written) == (held and kind in kinds), (target, keep, text)
            assert small_jpeg()[-40:] not in written and base64.b64encode(small_jpeg())[:20] not in written
            assert b"mine" in written and (keep or private_in(f"out.{target}") == [])


def test_a_file_that_replaces_its_input_keeps_what_is_still_true(tool):
    region = "-XMP-mwg-rs:RegionInfo={RegionList=[{Name=Ann,Area={X=0.2,Y=0.3,Unit=normalized}}]}"
    words = ["-GPSLatitude=12.5", "-SerialNumber=A7", "-XMP-digiKam:TagsList=a/b", "-XMP:Label=Red", region]
    make(tool, "a.jpg", *words, "-XMP-tiff:ImageWidth=40", "-XMP-exif:ExifImageWidth=40")
    for pipeline, regions in (("invert", True), ("crop 0 0 8 8", False)):
        succeed("run", pipeline, "a.jpg", "-o", "a.jpg")
        tags = tags_of(tool, "a.jpg")
        assert (tags["GPS:GPSLatitude"], tags["ExifIFD:SerialNumber"]) == (12.5, "A7")
        assert (tags["XMP-digiKam:TagsList"], tags["XMP-xmp:Label"]) == ("a/b", "Red")
        assert (b"<mwg-rs:Name>Ann<" in Path("a.jpg").read_bytes()) == regions
        assert not [name for name in tags if name.startswith("XMP") and "Width" in name]


def exif_with(tag, value):
    """With the value where a maker note can stay, well after the main directory."""
    main = struct.pack("<HHHIII", 1, 34665, 4, 1, 100, 0)
    inner = struct.pack("<HHHIII", 1, tag, 7, len(value), 200, 0)
    return b"Exif\0\0" + (b"II*\0\x08\0\0\0" + main).ljust(100, b"\0") + inner.ljust(100, b"\0") + value


@pytest.mark.parametrize("tag", [37500, 37510, 41484, 50000])
@pytest.mark.parametrize("pipeline", ["", "crop 0 0 8 8"])
def test_a_preview_goes_whichever_tag_holds_it(tag, pipeline):
    Image.fromarray(RGB).save("in.jpg", exif=exif_with(tag, b"before it" + small_jpeg() + b"after it"))
    Path("in.jpg").write_bytes(Path("in.jpg").read_bytes() + small_jpeg())
    assert "preview" in private_in("in.jpg")
    succeed("run", pipeline, "in.jpg", "-o", "out.jpg", "--keep=all")
    written = Path("out.jpg").read_bytes()
    assert small_jpeg()[-40:] not in written
    assert (b"before it" + bytes(len(small_jpeg())) + b"after it" in written) == (tag == 37500 and not pipeline)


@pytest.mark.parametrize(("comment", "kept"), [(b"ASCII\0\0\0a remark", True), (bytes(8) + b"\1\2 a log", False)])
def test_a_user_comment_stays_if_it_is_text(comment, kept):
    Image.fromarray(RGB).save("in.jpg", exif=exif_with(37510, comment))
    succeed("run", "", "in.jpg", "-o", "out.jpg")
    assert (comment in Path("out.jpg").read_bytes()) == kept


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize(("exif", "turns"), [(None, -1), (1, 0), (3, 2)])
def test_xmp_turns_a_picture_unless_exif_does(tool, source, exif, turns):
    make(tool, f"in.{source}", "-XMP-tiff:Orientation#=6", *([f"-IFD0:Orientation#={exif}"] if exif else []))
    Image.fromarray(RGB).save(f"plain.{source}")
    succeed("run", "", f"in.{source}", "-o", "out.png", "--keep=all")
    assert_pixels("out.png", np.rot90(pixels(f"plain.{source}"), turns))
    assert not [name for name in tags_of(tool, "out.png") if "Orientation" in name]


def test_xmp_with_other_prefixes_and_with_attributes(tool):
    text = PngImagePlugin.PngInfo()
    text.add_itxt(
        "XML:com.adobe.xmp",
        """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <r:Description xmlns:t="http://ns.adobe.com/tiff/1.0/" t:Orientation="3" t:Artist="Ann"
         xmlns:xap="http://ns.adobe.com/xap/1.0/" xap:Rating="2"/>
        <r:Description xmlns:dc="http://example.org/other/" dc:title="secret"/></r:RDF>""",
    )
    text.add_text("exif:GPSLatitude", "secret")
    text.add_text("parameters", "secret")
    Image.fromarray(RGB).save("in.png", pnginfo=text)
    succeed("run", "", "in.png", "-o", "out.png")
    tags = tags_of(tool, "out.png")
    assert (tags["XMP-dc:Creator"], tags["XMP-xmp:Rating"]) == ("Ann", 2)
    assert b"secret" not in Path("out.png").read_bytes()
    assert_pixels("out.png", RGB[::-1, ::-1])
    succeed("run", "", "in.png", "-o", "in.png")
    assert Path("in.png").read_bytes().count(b"secret") == 3 and "XMP-dc:Title" not in tags_of(tool, "in.png")


def test_imagemagicks_raw_profile_of_exif(tool):
    exif = Image.Exif()
    exif.update({274: 3, 315: "Ann"})
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif.tobytes()):8}\n{exif.tobytes().hex()}\n", zip=True)
    Image.fromarray(RGB).save("in.png", pnginfo=text)
    succeed("run", "", "in.png", "-o", "out.png")
    assert tags_of(tool, "out.png")["PNG:Author"] == "Ann"
    assert_pixels("out.png", RGB[::-1, ::-1])


def test_xmp_that_is_too_long_for_one_jpeg_segment(tool):
    caption = "a long caption, " * 6000 + "and its end"
    make(tool, "in.jpg", f"-XMP:Description={caption}", "-XMP:Creator=Ann")
    for target in FORMATS:
        succeed("run", "", "in.jpg", "-o", f"out.{target}")
        tags = tags_of(tool, f"out.{target}")
        assert (tags["XMP-dc:Creator"], tags["XMP-dc:Description"]) == ("Ann", caption)


def test_a_cameras_adobe_rgb_counts_as_a_profile(tool, need_format):
    """By Adobe's matrix and gamma, (100, 150, 80) is (66, 151, 73) in sRGB."""
    need_format("icc")
    Image.new("RGB", (16, 16), (100, 150, 80)).save("in.jpg", quality=100)
    tool("in.jpg", "-overwrite_original", "-ColorSpace#=65535", "-InteropIndex#=R03")
    succeed("run", "", "in.jpg", "-o", "out.png", "--srgb")
    np.testing.assert_allclose(pixels("out.png")[0, 0], (66, 151, 73), atol=2)
    tags = tags_of(tool, "out.png")
    assert (tags["ExifIFD:ColorSpace"], tags["InteropIFD:InteropIndex"]) == (1, "R98")
