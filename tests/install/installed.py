"""Running tools, and reading what the installed command says of itself."""

import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CMAKE = os.environ.get("CMAKE", "cmake")
TIMEOUT = 120


def output_of(*words, env=None):
    done = subprocess.run(
        words, capture_output=True, text=True, env={**os.environ, **(env or {})}, timeout=TIMEOUT, check=False
    )
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout


def need(tool):
    if not shutil.which(tool):
        required = "install" in os.environ.get("PIXFUSE_REQUIRE", "").split(",")
        (pytest.fail if required else pytest.skip)(f"{tool} is not installed")


def find(prefix, name):
    """Wherever this system's conventions have put it: lib, lib64 or lib/TRIPLET."""
    (path,) = prefix.rglob(name)
    return path


@functools.cache
def ask(prefix, *words):
    return output_of(find(prefix, "bin/pixfuse"), *words)


def commands(prefix):
    names = re.findall(r"^  (\w+)  ", ask(prefix, "--help"), re.MULTILINE)
    assert "run" in names
    return names


def options(prefix, command):
    names = re.findall(r"^  (?:-\w,|   ) (--\S+)", ask(prefix, command, "--help"), re.MULTILINE)
    assert "--help" in names
    return names


def stages(prefix):
    return json.loads(ask(prefix, "ops", "--json"))
