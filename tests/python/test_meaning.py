"""What a file says about its samples reaches pipelines and the files that are written from them."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms
from samples import assert_same, noise, optional_module

import pixfuse

tifffile = optional_module("tifffile")

GEO_KEYS, PIXEL_SCALE, TIE_POINTS, GDAL_METADATA = 34735, 33550, 33922, 42112
ON_THE_GROUND = [
    (GEO_KEYS, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)),
    (PIXEL_SCALE, "d", 3, (30, 30, 0)),
    (TIE_POINTS, "d", 6, (0, 0, 0, 500000, 4000000, 0)),
]
GPS, ARTIST = 0x8825, 0x013B


def geotiff(path, samples, tags=(), **settings):
    tifffile.imwrite(path, samples, extratags=[*ON_THE_GROUND, *tags], metadata=None, **settings)
    return path


def first_page(content):
    """The tags by number, and the samples."""
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        return {tag.code: tag.value for tag in file.pages[0].tags}, file.asarray()


@pytest.mark.parametrize("image", [noise((9, 7)) > 99, noise((9, 7), "float32"), noise((9, 7, 3), "uint16")])
def test_the_default_tiff_is_plain(image):
    tags, samples = first_page(pixfuse.encode(image, "tif"))
    assert (tags.get(317, 1), tags[262]) == (1, 2 if image.ndim == 3 else 1)
    assert_same(samples, image * np.uint8(255) if image.dtype == bool else image)


def test_a_predictor_and_one_bit_are_there_when_asked_for():
    assert first_page(pixfuse.encode(noise((9, 7)), "tif", predictor=True))[0][317] == 2
    with Image.open(io.BytesIO(pixfuse.encode(noise((9, 7)) > 99, "tif", compression="g4"))) as written:
        assert written.mode == "1"
        assert (np.asarray(written) == (noise((9, 7)) > 99)).all()


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("text", ["threshold 1000", "median 3 | otsu"])
def test_bands_are_not_rgb(tmp_path, text, chunked):
    samples = np.zeros((8, 8, 3), np.uint16)
    samples[4:, :, 2] = samples[:, 4:, 0] = 3000
    bands = pixfuse.read(geotiff(tmp_path / "a.tif", samples, photometric="minisblack", planarconfig="contig"))
    if chunked:
        result = pixfuse.dask.apply(text, optional_module("dask.array").from_array(bands, 4)).compute()
    else:
        result = pixfuse.Pipeline(text)(bands)
    assert_same(result, (samples > 0) * np.uint8(255))
    assert first_page(pixfuse.encode(bands[::-1] // 2, "tif"))[0][262] == 1
    assert pixfuse.Pipeline(text)(np.asarray(bands)).shape == (8, 8)


def test_a_share_of_white():
    assert pixfuse.threshold(np.array([[127, 128]], np.uint8), "50%").tolist() == [[0, 255]]
    twelve_bits = pixfuse.read(b"P2 2 1 4095\n2047 2048\n", raw=True)
    assert pixfuse.threshold(twelve_bits, "50%").tolist() == [[0, 255]]
    assert pixfuse.threshold(twelve_bits * 16, "50%").tolist() == [[0, 255]]


def test_classes_keep_their_palette_and_place_and_are_not_averaged(tmp_path):
    palette = noise((3, 256)).astype(np.uint16) * 257
    path = geotiff(tmp_path / "a.tif", noise((8, 8)), colormap=palette)
    classes = pixfuse.read(path)
    for image in (pixfuse.median(classes, 1), np.asarray(classes)):
        tags, samples = first_page(pixfuse.encode(image, "tif", like=path))
        assert_same(samples, noise((8, 8)))
        assert_same(tags[320], palette)
        assert tags[TIE_POINTS][3:5] == (500000, 4000000)
    with pytest.raises(pixfuse.PipelineError, match="filter=nearest"):
        pixfuse.gaussian(classes[1:], 1)
    assert_same(pixfuse.rgb(classes), (palette.T[noise((8, 8))] // 257).astype(np.uint8))
    for mask in (pixfuse.threshold(classes, 99), classes > 99):
        assert 320 not in first_page(pixfuse.encode(mask, "tif", like=path))[0]


def test_a_mask_is_not_in_the_units_of_its_origin(tmp_path):
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.5</Item></GDALMetadata>'
    path = geotiff(tmp_path / "a.tif", noise((8, 8)), [(GDAL_METADATA, "s", 0, scale)])
    for text, kept in (("median 3", True), ("otsu", False)):
        tags, _ = first_page(pixfuse.encode(pixfuse.Pipeline(text)(pixfuse.read(path)), "tif", like=path))
        assert ("SCALE" in tags.get(GDAL_METADATA, "")) == kept


@pytest.fixture
def linear_png():
    """55 in linear light is 127 or 128 in sRGB."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    start = profile.index(b"para") + 12
    # The curve becomes (1 x + 0) ^ 1, from 0 on.
    profile = profile[:start] + b"\0\1\0\0" * 2 + bytes(12) + profile[start + 20 :]
    file = io.BytesIO()
    Image.new("RGB", (4, 4), (55, 55, 55)).save(file, "png", icc_profile=profile)
    return file.getvalue()


def shown(content):
    """The first sample in sRGB, as a viewer shows it."""
    with Image.open(io.BytesIO(content)) as image:
        if profile := image.info.get("icc_profile"):
            return ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB")).getpixel(
                (0, 0)
            )[0]
        return image.getpixel((0, 0))[0]


def test_colour_is_converted_once_and_tagged_truly(linear_png):
    stored, converted = pixfuse.read(linear_png), pixfuse.read(linear_png, srgb=True)
    assert (stored[0, 0, 0], converted[0, 0, 0]) == (55, pytest.approx(127.5, abs=1))
    for image in (stored, converted, np.rot90(pixfuse.median(converted, 3)) // 1):
        for strip in (False, True):
            assert shown(pixfuse.encode(image, "png", like=linear_png, strip=strip)) == pytest.approx(127.5, abs=1)
    assert shown(pixfuse.encode(np.asarray(converted), "png", like=linear_png, srgb=True)) == converted[0, 0, 0]


@pytest.mark.parametrize("file_format", ["png", "jpeg", "tif", "webp", "ppm"])
def test_colours_look_the_same_without_like(linear_png, file_format):
    for image in (pixfuse.read(linear_png), np.rot90(pixfuse.median(pixfuse.read_stack(linear_png), 3)) // 1):
        for strip in (False, True):
            assert shown(pixfuse.encode(image, file_format, strip=strip)) == pytest.approx(127.5, abs=1.5)


def test_an_array_carries_its_colour_space_and_no_other_metadata(linear_png):
    file, exif = io.BytesIO(), Image.Exif()
    exif[ARTIST] = "Ada"
    with Image.open(io.BytesIO(linear_png)) as image:
        image.save(file, "jpeg", exif=exif, dpi=(300, 300), icc_profile=image.info["icc_profile"])
        with Image.open(io.BytesIO(pixfuse.encode(pixfuse.read(file.getvalue()), "png"))) as written:
            assert written.info == {"icc_profile": image.info["icc_profile"]}
        image.save(
            file := io.BytesIO(), "png", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        )
    assert type(pixfuse.read(file.getvalue())) is np.ndarray


@pytest.mark.parametrize(
    ("texts", "stays"),
    [
        (["gaussian 1"], True),
        (["flip x"], True),
        (["rotate 90", "invert", "rotate 90"], True),
        (["crop 1 0 8 8", "resize 9x8"], True),
        (["spectrum"], False),
    ],
)
@pytest.mark.parametrize("read", [pixfuse.read, pixfuse.read_stack])
def test_georeferencing_follows_the_stages_as_in_the_command(tmp_path, read, texts, stays):
    path = geotiff(tmp_path / "a.tif", noise((8, 9), "uint16"))
    image = read(path)
    for text in texts:
        image = pixfuse.Pipeline(text)(image)
    pixfuse.run(" | ".join(texts), path, tmp_path / "b.tif")
    found = pixfuse.info(pixfuse.encode(image + 0, "tif", like=path))["geotransform"]
    assert found == (pytest.approx(pixfuse.info(tmp_path / "b.tif")["geotransform"]) if stays else None)


def test_private_data_stays_only_if_asked_for_or_in_place(tmp_path):
    path, exif = tmp_path / "a.jpg", Image.Exif()
    exif[ARTIST], exif[GPS] = "Ada", {1: "N", 2: (48.0, 51.0, 0.0)}
    Image.fromarray(noise((16, 16, 3))).save(path, exif=exif)
    for target, options, kept in (("b.jpg", {}, False), ("c.jpg", {"keep": "gps"}, True), ("a.jpg", {}, True)):
        pixfuse.write(tmp_path / target, pixfuse.invert(pixfuse.read(path)), like=path, **options)
        with Image.open(tmp_path / target) as written:
            assert (written.getexif()[ARTIST], bool(written.getexif().get_ifd(GPS))) == ("Ada", kept)


def test_info_is_the_commands(tmp_path):
    path = geotiff(tmp_path / "a.tif", noise((8, 9), "uint16"))
    said = json.loads(subprocess.check_output([Path(pixfuse.__file__).with_name("pixfuse"), "info", "--json", path]))
    assert pixfuse.info(path) == said
    assert (said["width"], said["type"], said["pixel_size"]) == (9, "u16", [30, 30])
    assert pixfuse.info(path.read_bytes()) == said | {"input": None}


def test_thumbnails_and_batches_keep_colours_true(linear_png):
    """55 in linear light is 128 in sRGB."""

    def shown(image, **options):
        return int(pixfuse.read(pixfuse.encode(image, "png", keep=["gps"], **options), srgb=True).flat[0])

    thumbnail, fit, marked = pixfuse.Pipeline("thumbnail 2"), pixfuse.Pipeline("fit 2"), pixfuse.read(linear_png)
    planes = thumbnail(marked.transpose(2, 0, 1), layout="chw", out_layout="hwc")
    converted = [thumbnail(marked), planes, *thumbnail.batch([linear_png, marked]), *fit.batch([linear_png], srgb=True)]
    for image in converted:
        assert image.flat[0] == shown(image) == shown(image, like=linear_png) == 128
    plain = np.full((4, 4, 3), 55, np.uint8)
    mixed = fit.batch([linear_png, plain, marked])
    assert (mixed == 55).all()
    for results in (mixed, mixed[::-1, :1], fit.batch([linear_png, plain[:1], marked])):
        assert [shown(image) for image in results] == [128, 55, 128]
