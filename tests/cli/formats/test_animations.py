"""The frames of GIFs and animated PNGs, against Pillow, giflib's tools and the specifications' rules in NumPy."""

import itertools
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import png_reference
import pytest
from conftest import give_up
from driver import RGB, assert_pixels, fail, json_lines, pixels, succeed
from PIL import Image, ImageCms, ImageSequence

KEEP, CLEAR, RESTORE = range(3)
PALETTE = np.random.default_rng(3).integers(0, 256, (4, 3), dtype=np.uint8)


@pytest.fixture
def with_gif(need_format):
    need_format("gif")


def split(source, *words):
    """Each page by its number, from a folder that is made anew."""
    shutil.rmtree("pages", ignore_errors=True)
    succeed("run", "", source, "-o", "pages/{page}.png", *words)
    return dict(sorted((int(path.stem), path) for path in Path("pages").iterdir()))


def seen(image):
    """RGBA, with no colour where it is transparent."""
    rgba = np.array(image.convert("RGBA"))
    return rgba * (rgba[..., 3:] > 0)


def assert_shows(path, expected):
    with Image.open(path) as image:
        np.testing.assert_array_equal(seen(image), expected, err_msg=str(path))


def composite(size, frames, white):
    """Each frame is its left, top, samples with alpha last, disposal, and whether it blends."""
    canvas = np.zeros((*size[::-1], frames[0][2].shape[2]))
    for left, top, samples, disposal, blends in frames:
        before = canvas.copy()
        area = canvas[top : top + samples.shape[0], left : left + samples.shape[1]]
        over = samples[: area.shape[0], : area.shape[1]]
        above = over[..., -1:] / white
        below = (1 - above) * area[..., -1:] / white * blends
        colour = (over[..., :-1] * above + area[..., :-1] * below) / np.maximum(above + below, 1e-30)
        area[:] = np.floor(np.dstack([colour, (above + below) * white]) + 0.5 + 1e-9)
        yield canvas.copy()
        if disposal == CLEAR:
            area[:] = 0
        canvas = before if disposal == RESTORE else canvas


def random_area(random, size):
    if random.random() < 0.3:
        return 0, 0, *size
    left, top = (int(random.integers(side)) for side in size)
    return left, top, int(random.integers(size[0] - left)) + 1, int(random.integers(size[1] - top)) + 1


def apng(size, depth, kind, frames, interlaced=False, before=()):
    """Its default image is no frame."""
    default = np.zeros((*size[::-1], png_reference.CHANNELS[kind]), frames[0][2].dtype)
    chunks = [png_reference.header_of(*size, depth, kind, interlaced), (b"acTL", struct.pack(">II", len(frames), 0))]
    chunks += [*before, (b"IDAT", png_reference.deflate_samples(default, interlaced))]
    sequence = itertools.count()
    for left, top, samples, disposal, blends in frames:
        control = struct.pack(">5I2H2B", next(sequence), *samples.shape[1::-1], left, top, 1, 10, disposal, blends)
        data = png_reference.deflate_samples(samples, interlaced)
        chunks += [(b"fcTL", control)]
        chunks += [(b"fdAT", struct.pack(">I", next(sequence)) + part) for part in (data[:5], data[5:])]
    return [*chunks, (b"IEND", b"")]


def gif_frame(indices, left=0, top=0, disposal=KEEP, clear=None, palette=None):
    """Of 8-bit codes, with a clear code so often that they stay so."""
    control = struct.pack("<3sBHBx", b"!\xf9\4", (disposal + 1) << 2 | (clear is not None), 10, clear or 0)
    descriptor = struct.pack("<c4HB", b",", left, top, *indices.shape[::-1], 0 if palette is None else 0x81)
    flat = indices.astype(np.uint8).tobytes()
    blocks = [b"\x80" + flat[at : at + 100] for at in range(0, len(flat), 100)] + [b"\x81", b""]
    table = b"" if palette is None else palette.tobytes()
    return control + descriptor + table + b"\7" + b"".join(bytes([len(block)]) + block for block in blocks)


def gif(size, *blocks):
    return struct.pack("<6s2H3B", b"GIF89a", *size, 0x81, 0, 0) + PALETTE.tobytes() + b"".join(blocks) + b";"


def moving_square(mode):
    frames = [np.array(Image.fromarray(RGB).quantize(50).convert(mode)) for _ in range(4)]
    for i, frame in enumerate(frames):
        frame[5 * i : 5 * i + 8, 7 * i : 7 * i + 8] = 0
    return [Image.fromarray(frame) for frame in frames]


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("in.png", "RGB", {}),
        ("in.png", "L", {}),
        ("in.png", "RGBA", {"disposal": 1}),
        ("in.png", "RGBA", {"disposal": [0, 2, 2, 0], "blend": 1}),
        ("in.png", "RGB", {"default_image": True}),
        ("in.gif", "RGB", {}),
        ("in.gif", "L", {"optimize": True}),
        ("in.gif", "RGBA", {"disposal": 2}),
    ],
)
def test_frames_are_pages_as_pillow_shows_them(name, mode, options, need_format):
    need_format(name[3:])
    first, *rest = moving_square(mode)
    first.save(name, save_all=True, append_images=rest, **options)
    with Image.open(name) as image:
        expected = [seen(frame) for frame in ImageSequence.Iterator(image)][options.get("default_image", 0) :]
    assert json_lines(succeed("info", name, "--json"))[0]["pages"] == len(expected) > 2
    for path, frame in zip(split(name).values(), expected, strict=True):
        assert_shows(path, frame)
        assert (pixels(path).shape[2:] == (4,)) == (mode == "RGBA")
    fail(1, f"PNG holds one page, and the input has {len(expected)}", "run", "", name, "-o", "out.png")
    succeed("run", "", "-", "-o", "out.png", "--pages=2", input=Path(name).read_bytes())
    assert_shows("out.png", expected[2])


@pytest.mark.parametrize(
    ("depth", "kind", "interlaced"), [(8, 6, False), (16, 6, True), (8, 4, True), (8, 2, False), (16, 0, False)]
)
def test_every_dispose_and_blend_operation_in_any_order_of_pages(depth, kind, interlaced):
    random, size, white = np.random.default_rng(depth + kind), (9, 7), 2**depth - 1
    frames = []
    for _ in range(60):
        left, top, width, height = random_area(random, size)
        samples = random.integers(-white // 2, white * 3 // 2, (height, width, png_reference.CHANNELS[kind]))
        frames.append((left, top, samples.clip(0, white).astype(f"u{depth // 8}"), *random.integers((3, 2))))
    Path("in.png").write_bytes(png_reference.join_chunks(apng(size, depth, kind, frames, interlaced)))
    if not kind & 4:
        frames = [(x, y, np.dstack([rgb, np.full(rgb.shape[:2], white)]), *rest) for x, y, rgb, *rest in frames]
    expected = list(composite(size, frames, white))
    for order in ("0-", ",".join(map(str, random.permutation(60)))):
        pages = split("in.png", "--pages", order)
        assert len(pages) == len(frames)
        for number, path in pages.items():
            found = png_reference.decode(path)
            np.testing.assert_array_equal(found * (found[..., -1:] > 0), expected[number], err_msg=str(path))


@pytest.mark.parametrize("seed", range(3))
def test_every_gif_disposal_with_local_palettes_and_frames_beyond_the_canvas(seed, with_gif):
    random, size = np.random.default_rng(seed), (9, 7)
    blocks, frames = [], []
    for number in range(60):
        left, top, width, height = random_area(random, (11, 8) if number else size)
        indices, disposal = random.integers(4, size=(height, width)), int(random.integers(3))
        clear, local = [None, 0, 3][random.integers(3)], [None, ~PALETTE][random.integers(2)]
        blocks.append(gif_frame(indices, left, top, disposal, clear, local))
        colours = (PALETTE if local is None else local)[indices]
        frames.append((left, top, np.dstack([colours, 255 * (indices != clear)]), disposal, True))
    Path("in.gif").write_bytes(gif(size, *blocks))
    expected = list(composite(size, frames, 255))
    pages = split("in.gif", "--pages", ",".join(map(str, random.permutation(60))) if seed else "0-")
    assert len(pages) == len(frames)
    for number, path in pages.items():
        assert_shows(path, expected[number])


@pytest.mark.parametrize("interlace", [False, True])
def test_a_still_gif_is_what_giflib_makes_of_it(interlace, with_gif):
    if not shutil.which("gif2rgb"):
        give_up("gif", "giflib's tools are not installed")
    Image.fromarray(RGB).quantize(200).save("in.gif", interlace=interlace)
    subprocess.run(["gif2rgb", "-1", "-o", "theirs.rgb", "in.gif"], check=True)
    succeed("run", "", "in.gif", "-o", "out.png")
    assert_pixels("out.png", np.fromfile("theirs.rgb", np.uint8).reshape(RGB.shape))


FIRST, SECOND = np.array([[0, 1], [2, 1]]), np.array([[3, 2], [3, 3]])


def test_raw_gives_the_indices_of_frames_that_share_a_palette(with_gif):
    frames = [gif_frame(FIRST), gif_frame(SECOND, clear=3, disposal=CLEAR), gif_frame(FIRST, palette=~PALETTE)]
    Path("in.gif").write_bytes(gif((2, 2), *frames))
    expected = [(FIRST, PALETTE), (np.array([[0, 2], [2, 1]]), PALETTE), (FIRST, ~PALETTE)]
    for path, (indices, palette) in zip(split("in.gif", "--raw").values(), expected, strict=True):
        chunks = png_reference.read_chunks(path)
        assert chunks[b"PLTE"] == palette.tobytes() and b"tRNS" not in chunks
        assert_pixels(path, indices)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([gif_frame(FIRST), gif_frame(SECOND, clear=3, palette=~PALETTE)], "another palette"),
        ([gif_frame(FIRST, disposal=CLEAR), gif_frame(FIRST[:1])], "no index stands for its transparent pixels"),
        ([gif_frame(FIRST, clear=0), gif_frame(FIRST[::-1], clear=2)], "no index stands for its transparent pixels"),
    ],
)
def test_raw_says_why_a_frame_has_no_indices(frames, cause, with_gif):
    Path("in.gif").write_bytes(gif((2, 2), *frames))
    fail(1, cause, "run", "", "in.gif", "-o", "out.png", "--raw", "--pages=1")


def test_raw_on_an_animated_png_with_a_palette():
    frames = [(0, 0, indices[..., None].astype(np.uint8), KEEP, True) for indices in (FIRST, SECOND, FIRST)]
    tables = [(b"PLTE", PALETTE.tobytes()), (b"tRNS", b"\x80\xff\xff\0")]
    Path("in.png").write_bytes(png_reference.join_chunks(apng((2, 2), 8, 3, frames, before=tables)))
    assert pixels(split("in.png", "--raw", "--pages=1")[1]).tolist() == [[0, 2], [2, 1]]
    fail(1, "its colours are blended", "run", "", "in.png", "-o", "out.png", "--raw", "--pages=2")


@pytest.mark.parametrize(
    "data",
    [
        gif((2, 2), gif_frame(FIRST))[:-1],
        gif((2, 2), gif_frame(FIRST))[:-4],
        gif((2, 2), gif_frame(FIRST)) + b"trailing, bytes",
        gif((2, 2), b"\0\0", gif_frame(FIRST), b"\0x"),
        gif((0, 0), b"!\x99\2ab\0", gif_frame(FIRST, clear=9)),
    ],
    ids=["no trailer", "no end code", "bytes after the trailer", "stray bytes", "no canvas, an unknown extension"],
)
def test_odd_gifs_open(data, with_gif):
    succeed("run", "", "-", "-o", "out.png", input=data)
    np.testing.assert_array_equal(pixels("out.png")[..., :3], PALETTE[FIRST])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gif((2, 2), gif_frame(FIRST + 2)), "the index 4 is not in its palette"),
        (gif((2, 2), gif_frame(FIRST + 200)), "corrupt GIF"),
        (gif((2, 2), gif_frame(FIRST))[:-7], "truncated"),
        (gif((2, 2), gif_frame(FIRST), gif_frame(FIRST)[:12])[:-1], "truncated"),
        (gif((2, 2)), "it has no frame"),
        (gif((65535, 65535), gif_frame(FIRST)), "--max-pixels"),
        (gif((4000, 4000), gif_frame(FIRST) * 100), "--max-pixels"),
        (gif((2, 2), gif_frame(FIRST) * (2**17 + 1)), "more than 131072 frames"),
    ],
    ids=range(8),
)
def test_broken_and_boundless_gifs(data, message, with_gif):
    Path("in.gif").write_bytes(data)
    fail(1, message, "run", "", "in.gif", "-o", "out.png")


def test_tolerant_draws_what_there_is_of_a_gif(with_gif):
    ones = np.ones((3, 100), int)
    Path("in.gif").write_bytes(gif((100, 3), gif_frame(ones), gif_frame(2 * ones, clear=0))[:-50])
    assert_pixels(split("in.gif", "--tolerant")[1], PALETTE[ones * [[2], [2], [1]]])


@pytest.mark.parametrize(
    ("lost", "message"), [(slice(-4, None), "it has 2 of its 3 frames"), (slice(-7, -4), "out of sequence")]
)
def test_an_animated_png_that_has_lost_a_frame(lost, message):
    chunks = apng((40, 30), 8, 2, [(0, 0, RGB, KEEP, False)] * 3)
    del chunks[lost]
    Path("in.png").write_bytes(png_reference.join_chunks(chunks))
    fail(1, message, "run", "", "in.png", "-o", "out.png", "--pages=0")
    assert_pixels(split("in.png", "--tolerant")[0], RGB)


def test_what_a_gif_says_besides_its_pixels(with_gif, need_format):
    need_format("xml")
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    parts = [icc[at : at + 255] for at in range(0, len(icc), 255)]
    profile = b"!\xff\x0bICCRGBG1012" + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
    packet = (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator><rdf:Seq><rdf:li>Ann Lee</rdf:li>'
        b"</rdf:Seq></dc:creator></rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    xmp = b"!\xff\x0bXMP DataXMP" + packet + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    data = gif((2, 2), profile, xmp, gif_frame(FIRST), b"!\xfe\5A cat\0")
    succeed("run", "", "-", "-o", "out.png", input=data[:12] + bytes([128 - 15]) + data[13:])
    with Image.open("out.png") as image:
        assert image.info["icc_profile"] == icc and image.info["aspect"][1] == 2 * image.info["aspect"][0]
        assert "A cat" in str(image.info) and "Ann Lee" in str(image.info)
