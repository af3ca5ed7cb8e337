"""Running the command that PIXFUSE_COMMAND names, and looking at what it leaves."""

import functools
import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("PIXFUSE_COMMAND", ROOT / "build" / "pixfuse")).resolve()
TIMEOUT = 120

RGB = np.random.default_rng(1).integers(0, 256, (30, 40, 3), dtype=np.uint8)
GRAY = np.random.default_rng(2).integers(0, 256, (20, 24), dtype=np.uint8)


@functools.cache
def is_sanitized():
    return any(name in COMMAND.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def memory_limit(megabytes):
    """The option. A limit counts the program itself, which a sanitizer makes much larger."""
    return f"--memory={megabytes + 24 * is_sanitized()}M"


def call(*words, env=None, **keywords):
    """Standard output comes back as bytes and standard error as text."""
    keywords.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [COMMAND, *words],
        stderr=subprocess.PIPE,
        env={**os.environ, **(env or {})},
        timeout=TIMEOUT,
        check=False,
        **keywords,
    )
    done.stderr = done.stderr.decode(errors="replace")
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def succeed(*words, **keywords):
    done = call(*words, **keywords)
    assert done.returncode == 0, done.stderr
    return done


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def snapshot():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


def fail(status, message, *words, **keywords):
    """The command fails in that way, and changes nothing in the working folder."""
    before = snapshot()
    done = call(*words, **keywords)
    assert done.returncode == status, done.stderr
    assert done.stderr.startswith("pixfuse: ") and message in done.stderr, done.stderr
    assert "--json" in words or not done.stdout
    assert snapshot() == before
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.decode().splitlines()]


def limited(kind, amount):
    """For preexec_fn."""
    return lambda: resource.setrlimit(kind, (amount, amount))


def pixels(file):
    with Image.open(file) as image:
        return np.array(image.convert("L") if image.mode == "1" else image)


def assert_pixels(file, expected):
    found = pixels(file)
    assert found.shape == expected.shape, file
    np.testing.assert_array_equal(found, expected, err_msg=str(file))
