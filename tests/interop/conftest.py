"""What other programs make of our files, and we of theirs. The command runs as it does in tests/cli."""

import importlib
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from imagej_driver import JAR, ImageJ

CLI = Path(__file__).resolve().parents[1] / "cli"
sys.path.append(str(CLI))
# Its fixtures become this folder's. It cannot be imported, since it has this file's name.
SHARED = runpy.run_path(str(CLI / "conftest.py"))
globals().update({name: value for name, value in SHARED.items() if not name.startswith("__")})
give_up = SHARED["give_up"]


@pytest.fixture(scope="session")
def imagej(need_format):
    need_format("tif")
    if not JAR.is_file() or not shutil.which("javac"):
        give_up("imagej", f"ImageJ needs a JDK and {JAR}")
    with ImageJ() as program:
        yield program


@pytest.fixture
def gdal(need_format):
    need_format("tif")
    try:
        module = importlib.import_module("osgeo.gdal")
    except ImportError:
        return give_up("gdal", "GDAL's Python package is not installed")
    module.UseExceptions()
    return module


@pytest.fixture(scope="session")
def exiftool():
    """A call that runs it with those words, and returns what it prints."""
    if not shutil.which("exiftool"):
        give_up("exiftool", "exiftool is not installed")
    return lambda *words: subprocess.run(["exiftool", *words], capture_output=True, text=True, check=True).stdout
