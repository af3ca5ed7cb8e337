"""Writes small valid inputs for each fuzzer into FOLDER/NAME/."""

import re
import struct
import sys
from pathlib import Path

import seed_files

ROOT = Path(__file__).resolve().parents[2]
NOISE = bytes(i * 89 % 251 for i in range(200))
CHAINS = [
    b"crop 1 1 5 4 | resize 9x7 | flip x | gamma 2 | pad 2 border=wrap | rotate 90",
    b"convert f32 | stack (gaussian 1) (median 3 | invert) 0 | levels 10% 90% | convert u16",
    b"rgb | pad to=99 fill=[1 0 1] | resize 50%x25% | contrast 2 | hue 0.1 | mul [1 2 3] | cast f16",
    b"rgb | fft | fftshift | ifftshift | ifft | open 3 shape=disk | otsu",
]
WITH_PARAMETERS = [
    "crop $x $y $w $h | resize ${w}x${h} | flip x when=$on | threshold $t%",
    "correlate [$a 1; 2 $b] divide=$a | stack $a (median $k when=$b) | normalize $a [$b]",
    "gaussian ${s}x2 radius=$r | div (load $flat) scale=$s | rotate $turn",
]


def pipelines():
    examples = re.findall(r'\.example =\s*"([^"]+)"', "".join(p.read_text() for p in (ROOT / "src/ops").rglob("*.c")))
    nested = "gray | div (sub (channel 0) 2) (box 3 border=wrap) # note\ninvert"
    return [text.encode() for text in [*examples, nested, *WITH_PARAMETERS]]


def bmp(bits, coding, pixels, info=40, height=2):
    masks = struct.pack("<4I", 0xF00, 0xF0, 0xF, 0xF000) if coding == 3 else b""
    header = (
        struct.pack("<IiiHHI20x", info, 3, height, 1, bits, coding)
        if info > 12
        else struct.pack("<I4H", 12, 3, 2, 1, bits)
    )
    header = (header + masks).ljust(info, b"\0") + (NOISE[:64] if bits <= 8 else b"")
    if info == 124:
        header = header[:56] + b"DEBM" + header[60:112] + struct.pack("<2I", 124, 8) + header[120:]
    return struct.pack("<2sI4xI", b"BM", 0, 14 + len(header)) + header + pixels


def bmps():
    plain = [bmp(bits, 0, bytes(range(24)), info) for bits in (1, 4, 8, 16, 24, 32) for info in (12, 40)]
    masked = [bmp(bits, 3, NOISE[:24], info, -2) for bits in (16, 32) for info in (40, 124)]
    return [*plain, *masked, bmp(8, 1, b"\0\3\1\2\3\0\0\0\0\2\1\0\1\1\0\1"), bmp(4, 2, b"\3\x12\0\0\0\3\x32\x10\0\1")]


def exif(order):
    def directory(*entries):
        return (
            struct.pack(order + "H", len(entries))
            + b"".join(struct.pack(order + "HHII", *e) for e in entries)
            + bytes(4)
        )

    described = [(270, 2, 9, 400), (274, 4, 1, 6), (282, 5, 1, 408), (283, 5, 1, 416), (34675, 7, 130, 400)]
    places = [(33550, 12, 3, 400), (33922, 12, 6, 424), (34264, 12, 16, 400), (34735, 3, 8, 400), (42113, 2, 2, 48)]
    parts = [
        (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8),
        directory(*described, *places, (34665, 4, 1, 200), (34853, 4, 1, 300)),
        directory((37500, 7, 20, 500), (40961, 4, 1, 1), (40962, 4, 1, 5), (40965, 4, 1, 300), (41486, 5, 1, 408)),
        directory((1, 2, 2, 0), (2, 5, 3, 400)),
    ]
    return b"".join(part.ljust(room, b"\0") for part, room in zip(parts, (8, 192, 100, 100), strict=True)) + NOISE


SEEDS = {
    "pipeline": pipelines(),
    "planner": [bytes((8, 6, n, n // 3, n // 2, n // 8)) + text for n, text in enumerate([*pipelines(), *CHAINS])],
    "png": seed_files.pngs(),
    "gif": seed_files.gifs(),
    "jpeg": seed_files.jpegs(),
    "jpeg_header": [*seed_files.jpegs(), seed_files.by_pillow("JPEG", "RGB", optimize=True)],
    "tiff": seed_files.tiffs(),
    "stack": seed_files.stacks(),
    "matrix": [b"1 2 1; 2 4 2", b"-1.5e3,\t.5\n# note\n+2, 1e-40\r\n", b"\xef\xbb\xbf1;2;3"],
    "pnm": [
        b"P1 2 2 0110",
        b"P2 #\n2 1 11 3 7",
        b"P3 1 1 1023 0 5 9",
        b"P4 9 2 abcd",
        b"P5 2 1 999 \1a\2b",
        b"P6 1 1 255 abc",
    ],
    "pfm": [b"Pf\n2 2\n-1.0\n" + NOISE[:16], b"PF\r\n1 2\r\n1e0\r\n" + NOISE[:24]],
    "bmp": bmps(),
    "exif": [exif("<"), b"Exif\0\0" + exif(">"), b"II+\0" + struct.pack("<HHQQHHQQQ", 8, 0, 16, 1, 274, 16, 1, 3, 0)],
    "deflate": [NOISE * 9, bytes(700) + NOISE],
}

for name, seeds in SEEDS.items():
    folder = Path(sys.argv[1], name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed)
