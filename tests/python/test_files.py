"""read and write, and what the wheel holds."""

import importlib.metadata
import io
import json
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import assert_same, in_new_process, noise

import pixfuse

FILES = importlib.metadata.files("pixfuse")


@pytest.mark.parametrize("extension", ["png", "tif", "webp", "bmp", "ppm"])
def test_pillow_agrees(tmp_path, extension):
    image, path = noise((9, 7, 3)), tmp_path / f"a.{extension}"
    pixfuse.write(path, image[::-1].transpose(2, 0, 1), layout="chw")
    assert_same(np.asarray(Image.open(path)), image[::-1])
    Image.fromarray(image).save(path, lossless=True)
    assert_same(pixfuse.read(str(path)), image)


def test_alpha_passes_from_file_to_file(tmp_path):
    image = noise((9, 7, 4))
    Image.fromarray(image).save(tmp_path / "a.png", dpi=(300, 300))
    pixfuse.write(tmp_path / "b.png", pixfuse.invert(pixfuse.read(tmp_path / "a.png")), like=tmp_path / "a.png")
    with Image.open(tmp_path / "b.png") as written:
        assert_same(np.asarray(written), np.dstack([255 - image[..., :3], image[..., 3]]))
        assert round(written.info["dpi"][0]) == 300


def test_pages_and_settings(tmp_path):
    first, second = noise((9, 7), "uint16"), noise((4, 5), "float32")
    Image.fromarray(first).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(second)])
    assert_same(pixfuse.read(tmp_path / "a.tif", page=0), first)
    assert_same(pixfuse.read(tmp_path / "a.tif", page=1), second)
    (tmp_path / "a.pgm").write_bytes(b"P5 2 1 11\n\3\7")
    assert pixfuse.read(tmp_path / "a.pgm").tolist() == [[70, 162]]
    assert pixfuse.read(tmp_path / "a.pgm", raw=True).tolist() == [[3, 7]]
    for quality in (10, 95):
        pixfuse.write(tmp_path / str(quality), noise((64, 64)), format="jpeg", quality=quality)
    assert 2 * (tmp_path / "10").stat().st_size < (tmp_path / "95").stat().st_size


def test_failures_name_the_file_and_leave_it(tmp_path):
    path = tmp_path / "a.png"
    with pytest.raises(FileNotFoundError, match=r"a\.png"):
        pixfuse.read(path)
    pixfuse.write(path, noise((64, 64)))
    before = path.read_bytes()
    with pytest.raises((OSError, ValueError), match=r"a\.png"):
        pixfuse.write(path, noise((10, 10, 9)))
    with pytest.raises(ValueError, match="quality"):
        pixfuse.write(path, noise((4, 4)), quality=0)
    with pytest.raises(OSError, match=r"a\.png"):
        pixfuse.read(path, max_pixels=100)
    with pytest.raises((OSError, ValueError), match="page"):
        pixfuse.read(path, page=1)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    path.write_bytes(before[:2000])
    with pytest.raises(OSError, match=r"a\.png"):
        pixfuse.read(path)


@pytest.mark.parametrize("format", ["png", "tif", "webp", "bmp", "ppm"])
def test_bytes_and_file_objects(tmp_path, format):
    image, file = noise((9, 7, 3)), io.BytesIO()
    content = pixfuse.encode(image, format)
    assert_same(np.asarray(Image.open(io.BytesIO(content))), image)
    file.write(b"before")
    pixfuse.write(file, image, format=format)
    assert file.getvalue() == b"before" + content
    file.seek(6)
    for source in (content, bytearray(content), memoryview(content), file):
        assert_same(pixfuse.read(source), image)
    with open(tmp_path / f"a.{format}", "wb", buffering=0) as named:
        pixfuse.write(named, image)
    assert (tmp_path / f"a.{format}").read_bytes() == content


def test_bytes_never_name_a_file_to_read(tmp_path):
    path = bytes(tmp_path / "a.png")
    pixfuse.write(path, noise((4, 4)))
    with pytest.raises(OSError, match=r"os\.fsdecode"):
        pixfuse.read(path)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pixfuse.read(b""), OSError, "empty"),
        (lambda: pixfuse.read(7), TypeError, "a path, its bytes or a file object"),
        (lambda: pixfuse.read(io.StringIO("P2")), TypeError, "'rb'"),
        (lambda: pixfuse.write(io.BytesIO(), noise((4, 4))), ValueError, "format="),
        (lambda: pixfuse.encode(noise((4, 4)), "doc"), ValueError, "doc"),
        (lambda: pixfuse.encode(noise((4, 4)), "png", qualty=3), TypeError, "qualty"),
        (lambda: pixfuse.encode(noise((4, 4)), "png", keep="name"), ValueError, "gps"),
    ],
)
def test_wrong_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_tolerant_gives_what_there_is_and_warns():
    content = pixfuse.encode(noise((64, 64)), "pgm")[:2000]
    with pytest.raises(OSError):
        pixfuse.read(content)
    with pytest.warns(pixfuse.DamageWarning) as warned:
        assert_same(pixfuse.read(content, tolerant=True)[:20], noise((64, 64))[:20])
    assert [warning.filename for warning in warned] == [__file__]


def test_the_wheel_is_small_typed_and_for_the_stable_abi():
    assert sum(file.size or 0 for file in FILES) < 12_000_000
    assert {"pixfuse/py.typed", "pixfuse/_native.abi3.so"} <= {str(file) for file in FILES}
    assert "Tag: cp311-abi3-" in importlib.metadata.distribution("pixfuse").read_text("WHEEL")
    assert importlib.metadata.version("pixfuse") == pixfuse.__version__


def test_the_codecs_are_the_wheels_own(tmp_path):
    code = f"""
import numpy, pixfuse
for extension in ("png", "jpg", "tif", "webp"):
    pixfuse.write("{tmp_path}/a." + extension, numpy.zeros((4, 4, 3), "u1"))
print(open("/proc/self/maps").read())
"""
    loaded = {Path(line.split()[-1]) for line in in_new_process(code).splitlines() if "/" in line}
    for codec in ("libpng", "libjpeg", "libtiff", "libwebp"):
        assert {path.parent.name for path in loaded if codec in path.name} == {"codecs"}


def test_the_command_is_installed(tmp_path):
    # The second is where pip's --target puts it.
    folders = sysconfig.get_path("scripts"), Path(pixfuse.__file__).parents[1] / "bin"
    command = shutil.which("pixfuse", path=":".join(map(str, folders)))
    Image.fromarray(noise((9, 7))).save(tmp_path / "a.tif")
    words = [command, "run", "invert", "a.tif", "-o", "b.png", "--json"]
    assert json.loads(subprocess.check_output(words, cwd=tmp_path))["ok"]
    assert_same(np.asarray(Image.open(tmp_path / "b.png")), 255 - noise((9, 7)))
    assert subprocess.run([command, "nonsense"], capture_output=True).returncode == 2
