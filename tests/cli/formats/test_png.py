"""The chunks around a PNG's pixels, and what damage to them means."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from driver import GRAY, RGB, assert_pixels, call, fail, pixels, succeed
from PIL import Image
from png_reference import deflate_samples, header_of, join_chunks, list_chunks

HEADER, PIXELS, END = header_of(40, 30, 8, 2), (b"IDAT", deflate_samples(RGB)), (b"IEND", b"")
ROWS = zlib.decompress(PIXELS[1])
TEXT = (b"tEXt", b"Title\0noise")
INDEXED = [header_of(2, 1, 8, 3), (b"PLTE", bytes(range(6))), (b"tRNS", b"\7"), (b"IDAT", zlib.compress(b"\0\0\1"))]


def convert(data, *words, piped=False):
    Path("in.png").write_bytes(data)
    return succeed("run", "", "-" if piped else "in.png", "-o", "out.png", *words, input=data if piped else None)


def refuse(data, message):
    Path("in.png").write_bytes(data)
    fail(1, message, "run", "", "in.png", "-o", "out.png")


def turned():
    exif = Image.Exif()
    exif[0x112] = 6
    return b"eXIf", exif.tobytes()[6:]


@pytest.mark.parametrize(
    "chunks",
    [
        {b"gAMA": struct.pack(">I", 100000)},
        {b"sRGB": b"\1"},
        {b"cICP": bytes([12, 13, 0, 1])},
        {
            b"gAMA": struct.pack(">I", 55556),
            b"cHRM": struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000),
        },
    ],
)
def test_colour_chunks_are_written_back_and_none_is_made_up(chunks):
    convert(join_chunks([HEADER, *chunks.items(), PIXELS, END]))
    written = dict(list_chunks(Path("out.png").read_bytes()))
    assert {name: data for name, data in written.items() if name[:1].islower()} == chunks
    assert_pixels("out.png", RGB)


NOTES = {
    b"pCAL": b"height\0" + struct.pack(">iiBB", 0, 255, 0, 2) + b"m\x000\x00100",
    b"sCAL": b"\x011e-6\x002e-6",
    b"oFFs": struct.pack(">iiB", 5, 7, 0),
    b"cLLI": struct.pack(">II", 10**7, 10**6),
}


@pytest.mark.parametrize(
    ("pipeline", "kept"),
    [
        ("", "pCAL sCAL oFFs cLLI"),
        ("flip x", "pCAL sCAL cLLI"),
        ("resize 9x9", "pCAL cLLI"),
        ("invert", "sCAL oFFs"),
    ],
)
def test_calibration_is_kept_while_it_is_true(pipeline, kept):
    Path("in.png").write_bytes(join_chunks([HEADER, (b"cICP", bytes([9, 16, 0, 1])), *NOTES.items(), PIXELS, END]))
    succeed("run", pipeline, "in.png", "-o", "out.png")
    written = [chunk for chunk in list_chunks(Path("out.png").read_bytes()) if chunk[0] in NOTES]
    assert written == [(name, NOTES[name]) for name in kept.encode().split()]


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    ("text", "author"),
    [
        ((b"tEXt", b"Author\0Ren\xe9e"), "Renée"),
        ((b"zTXt", b"Author\0\0" + zlib.compress(b"Ann")), "Ann"),
        ((b"iTXt", "Author\0\0\0ja\0作者\0北斎".encode()), "北斎"),
        ((b"iTXt", b"Author\0\1\0\0\0" + zlib.compress("Żuk".encode())), "Żuk"),
    ],
)
def test_text_of_every_kind_and_place_is_kept(text, author, late):
    convert(join_chunks([HEADER, PIXELS, text, END] if late else [HEADER, text, PIXELS, END]))
    with Image.open("out.png") as image:
        assert image.info["Author"] == author


@pytest.mark.parametrize(("piped", "filler"), [(False, 0), (True, 0), (True, 9 << 20)])
def test_an_orientation_after_the_pixels_is_applied(piped, filler):
    convert(join_chunks([HEADER, PIXELS, (b"fiLl", bytes(filler)), turned(), END]), piped=piped)
    assert_pixels("out.png", np.rot90(RGB, -1))


def test_a_short_pipe_needs_no_temporary_file():
    words = ["run", "", "-", "-o", "out.png"]
    succeed(*words, input=Path("rgb.png").read_bytes(), env={"TMPDIR": "/nowhere"})
    assert_pixels("out.png", RGB)


def test_text_that_inflates_without_end_costs_nothing_else():
    bomb = (b"zTXt", b"Comment\0\0" + zlib.compress(b"a" * (65 << 20), 1))
    convert(join_chunks([HEADER, bomb, bomb, PIXELS, turned(), END]))
    assert_pixels("out.png", np.rot90(RGB, -1))
    assert Path("out.png").stat().st_size < 2 * RGB.size


ODD = {
    "text with a wrong CRC": join_chunks([HEADER, (*TEXT, 1), PIXELS, (*TEXT, 1), END]),
    "text that does not inflate": join_chunks([HEADER, (b"zTXt", b"Title\0\0noise"), (b"iTXt", b"A\0\1"), PIXELS, END]),
    "gAMA with a wrong CRC": join_chunks([HEADER, (b"gAMA", b"\0\0\0\1", 1), PIXELS, END]),
    "eXIf with a wrong CRC": join_chunks([HEADER, (*turned(), 1), PIXELS, END]),
    "a suggested palette with a wrong CRC": join_chunks([HEADER, (b"PLTE", b"abc", 1), PIXELS, END]),
    "hints": join_chunks([HEADER, (b"sBIT", b"\5\6\5"), (b"bKGD", bytes(6)), (b"oFFs", bytes(9)), PIXELS, END]),
    "text before the header": join_chunks([TEXT, HEADER, PIXELS, END]),
    "text among the pixels": join_chunks([HEADER, (b"IDAT", PIXELS[1][:99]), TEXT, (b"IDAT", PIXELS[1][99:]), END]),
    "empty IDATs": join_chunks([HEADER, (b"IDAT", b""), PIXELS, (b"IDAT", b""), END]),
    "no end": join_chunks([HEADER, PIXELS]),
    "zeros for an end": join_chunks([HEADER, PIXELS]) + bytes(50),
    "bytes after the end": join_chunks([HEADER, PIXELS, END]) + b"trailing bytes",
    "rows to spare": join_chunks([HEADER, (b"IDAT", zlib.compress(ROWS + ROWS)), END]),
    "bytes after the stream": join_chunks([HEADER, (b"IDAT", PIXELS[1] + b"spare"), END]),
    "no Adler-32": join_chunks([HEADER, (b"IDAT", PIXELS[1][:-4]), END]),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("oddity", ODD)
def test_whole_pixels_open_whatever_is_around_them(oddity, piped):
    assert not convert(ODD[oddity], piped=piped).stderr
    assert_pixels("out.png", RGB)


@pytest.mark.parametrize("damaged", range(len(INDEXED)))
def test_a_wrong_crc_on_what_the_pixels_depend_on(damaged):
    data = join_chunks([(*parts, i == damaged) for i, parts in enumerate([*INDEXED, END])])
    message = f"its {INDEXED[damaged][0].decode()} chunk has a wrong CRC"
    refuse(data, message)
    assert message in convert(data, "--tolerant").stderr
    assert pixels("out.png").tolist() == [[[0, 1, 2, 7], [3, 4, 5, 255]]]


def test_a_wrong_adler_32_after_rows_to_spare():
    stream = zlib.compress(ROWS + ROWS)
    refuse(join_chunks([HEADER, (b"IDAT", stream[:-1] + bytes([stream[-1] ^ 1])), END]), "incorrect data check")


def test_transparency_is_not_lost_to_a_damaged_name():
    refuse(join_chunks([*INDEXED, END]).replace(b"tRNS", b"tRNs"), "its tRNS chunk has a damaged name")


def test_an_index_beyond_the_palette():
    data = join_chunks([*INDEXED[:2], (b"IDAT", zlib.compress(b"\0\1\2")), END])
    refuse(data, "the index 2 is not in its palette of 2 colours")
    convert(data, "--tolerant")
    assert pixels("out.png").tolist() == [[[3, 4, 5], [0, 0, 0]]]


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        ([(b"CgBI", bytes(4)), HEADER, PIXELS, END], "Apple's CgBI"),
        ([HEADER, (b"NEWS", b""), PIXELS, END], "its NEWS chunk is unknown"),
        ([HEADER, END], "it has no pixels"),
        ([INDEXED[0], INDEXED[3], END], "it has no palette"),
        ([header_of(40, 30, 4, 2), PIXELS, END], "unknown colour type or bit depth"),
    ],
)
def test_what_cannot_be_decoded_is_named(chunks, message):
    refuse(join_chunks(chunks), message)


def test_tolerant_gives_the_rows_that_there_are():
    data = join_chunks([HEADER, (b"IDAT", zlib.compress(ROWS, 0)), END])
    cut = data[: data.index(ROWS[:20]) + 10 * len(ROWS) // 30 + 5]
    refuse(cut, "truncated")
    assert "truncated" in convert(cut, "--tolerant").stderr
    assert_pixels("out.png", RGB * (np.arange(30) < 10)[:, None, None])


def test_tolerant_gives_the_passes_that_there_are():
    passes = zlib.decompress(deflate_samples(GRAY, interlaced=True))
    data = join_chunks([header_of(24, 20, 8, 0, True), (b"IDAT", zlib.compress(passes[: -10 * 25])), END])
    refuse(data, "corrupt PNG")
    convert(data, "--tolerant")
    assert_pixels("out.png", GRAY[::2].repeat(2, axis=0))


def test_no_flipped_bit_changes_the_pixels_unnoticed():
    data = join_chunks([INDEXED[0], TEXT, *INDEXED[1:], END])
    Path("in").mkdir()
    for at in range(len(data)):
        Path(f"in/{at}.png").write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
    assert call("run", "", "in", "-o", "out/").returncode == 1
    opened = list(Path("out").iterdir())
    assert len(opened) > len(TEXT[1])
    assert all(pixels(path).tolist() == [[[0, 1, 2, 7], [3, 4, 5, 255]]] for path in opened)
