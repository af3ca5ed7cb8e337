"""The cookbook's job on a folder of skewed, stained and speckled scans, whose result Tesseract must read."""

import difflib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import succeed
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf")
TEXT = """The tide tables for March are posted by the harbour office.
Boats over nine metres must wait for high water before they
cross the bar, and no vessel may anchor in the fairway. Six
jetties will be closed while the northern pier is repaired.
Fishing crews should land their catch at the old quay, where
ice and fuel can be bought from dawn until the market shuts."""


def scan(degrees, contrast, random):
    ink = Image.new("L", (1400, 640))
    ImageDraw.Draw(ink).multiline_text((110, 140), TEXT, 255, ImageFont.truetype(str(FONT), 36), spacing=22)
    ink = ndimage.gaussian_filter(np.asarray(ink.rotate(degrees, Image.BICUBIC)) / 255, 0.7)
    y, x = np.indices(ink.shape)
    light = (1 - 0.35 * x / 1400) * (1 - 0.35 * np.exp(-((np.hypot(x - 400, y - 350) / 170) ** 4)))
    page = 235 * light * (1 - contrast * ink) + random.normal(0, 3, ink.shape)
    page[ndimage.binary_dilation(random.random(ink.shape) < 3e-4, np.ones((2, 2)))] = 30
    return Image.fromarray(np.rint(page).clip(0, 255).astype(np.uint8))


@pytest.fixture
def share_read():
    if not shutil.which("tesseract") or not FONT.is_file():
        give_up("tesseract", f"Tesseract or {FONT} is not installed")

    def share(path):
        words = ["tesseract", str(path), "-"]
        read = subprocess.run(
            words, capture_output=True, text=True, check=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
        return difflib.SequenceMatcher(None, read.stdout.split(), TEXT.split()).ratio()

    return share


def test_tesseract_reads_the_cookbooks_pages(share_read, tmp_path, monkeypatch):
    cookbook = (Path(__file__).resolve().parents[2] / "docs" / "cookbook.md").read_text()
    command = re.search(r"## Scans for OCR\n\n```sh\npixfuse (.*)\n", cookbook)[1]
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    random = np.random.default_rng(1)
    pages = {"dark": (7, 0.75), "faint": (-4.3, 0.25), "level": (0, 0.5)}
    for name, (degrees, contrast) in pages.items():
        scan(degrees, contrast, random).save(f"scans/{name}.jpg", quality=90)
    succeed(*shlex.split(command))
    assert share_read("scans/dark.jpg") < 0.5
    for name in pages:
        assert share_read(f"clean/{name}.png") > 0.95, name
