"""Every test runs the real command, in a folder of its own that holds rgb.png and gray.png."""

import importlib
import os

import pytest
from driver import GRAY, RGB, ROOT, succeed
from PIL import Image


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for setting in ("PIXFUSE_DEVICE", "PIXFUSE_FUSE"):
        monkeypatch.delenv(setting, raising=False)
    monkeypatch.setenv("PIXFUSE_CACHE", "")
    Image.fromarray(RGB).save("rgb.png")
    Image.fromarray(GRAY).save("gray.png")


@pytest.fixture
def corpus():
    folder = ROOT / os.environ.get("PIXFUSE_CORPUS", "../shared/corpus")
    if not folder.is_dir():
        give_up("corpus", f"there is no corpus at {folder}; set PIXFUSE_CORPUS")
    return folder


@pytest.fixture(scope="session")
def need_format():
    """A call that skips the test unless the command has the format of that extension."""
    absent = dict(line.split(": ", 1) for line in succeed("--version").stdout.decode().splitlines()[2:])

    def need(extension):
        name = {"tif": "tiff"}.get(extension, extension)
        if f"no {name}" in absent:
            give_up(name, absent[f"no {name}"])

    return need


@pytest.fixture
def with_tiff(need_format):
    need_format("tif")


@pytest.fixture
def tifffile(with_tiff):
    try:
        return importlib.import_module("tifffile")
    except ImportError:
        return give_up("tiff", "tifffile is not installed")


def give_up(requirement, why):
    (pytest.fail if requirement in os.environ.get("PIXFUSE_REQUIRE", "").split(",") else pytest.skip)(why)
