"""Every test runs the real command, in a folder of its own that holds rgb.png and gray.png."""

import os

import pytest
from driver import GRAY, RGB, ROOT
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
        pytest.skip(f"there is no corpus at {folder}; set PIXFUSE_CORPUS")
    return folder
