"""A command that was built without the optional libraries, which `./dev bare` names in PIXFUSE_COMMAND."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from driver import RGB, assert_pixels, fail, succeed


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(RGB).save("rgb.png")


def test_png_needs_none_of_them():
    succeed("run", "invert", "rgb.png", "-o", "out.png")
    assert_pixels("out.png", np.invert(RGB))


def test_the_version_names_each_missing_library():
    version = succeed("--version").stdout.decode()
    for library in ("libtiff", "libwebp", "giflib", "libheif", "Little CMS", "Expat"):
        assert f"built without {library}" in version


@pytest.mark.parametrize(("name", "library"), [("in.tif", "libtiff"), ("in.webp", "libwebp"), ("in.gif", "giflib")])
def test_reading_is_refused_by_name(name, library):
    Image.fromarray(RGB).save(name)
    fail(1, f"built without {library}", "run", "invert", name, "-o", "out.png")


@pytest.mark.parametrize(("name", "library"), [("out.tif", "libtiff"), ("out.webp", "libwebp")])
def test_writing_is_refused_by_name(name, library):
    fail(1, f"built without {library}", "run", "invert", "rgb.png", "-o", name)


def test_the_window_is_refused_by_name(monkeypatch):
    # With no display the picture goes to the terminal. This build cannot connect to one, so any name serves.
    monkeypatch.setenv("DISPLAY", "none")
    fail(1, "SDL2", "view", "invert", "rgb.png")
