"""Images that do not fit under --memory."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from driver import assert_pixels, call, fail, json_lines, names_in, pixels, succeed
from PIL import Image

# Point stages on f32 make the one piece much larger than its file.
WIDENED = "convert f32 | rgb | {} | gray | convert u8"


@pytest.fixture(scope="module")
def scene():
    y, x = np.mgrid[:1500, :2001]
    return ((x // 3 + y // 2) % 200 + np.random.default_rng(3).integers(0, 56, x.shape)).astype(np.uint8)


@pytest.fixture(autouse=True)
def scene_file(scratch_folder, scene):
    Image.fromarray(scene).save("scene.pgm")


def needed(done):
    return int(re.search(r"it needs (\d+)M of memory", done.stderr)[1])


def least_memory(pipeline, file="scene.pgm", out="out.pgm"):
    """In mebibytes, from the refusal."""
    return needed(fail(1, "but the limit is 1M", "run", pipeline, file, "-o", out, "--memory", "1M"))


def run_capped(pipeline, *words, **keywords):
    """Under a limit that the 36 MB of one widened image are far beyond."""
    return succeed("run", pipeline, *words, "--memory", f"{least_memory(pipeline) + 8}M", **keywords)


@pytest.mark.parametrize(
    "pipeline",
    [
        WIDENED.format("gaussian 3 | median 3"),
        WIDENED.format("gaussian 2 border=wrap | dilate 5 | gaussian 1 border=wrap"),
        WIDENED.format("sub (gaussian 4) offset=0.5 | resize 1200x1777"),
        WIDENED.format("gaussian 1 | stretch | gaussian 1 | equalize"),
        WIDENED.format("gaussian 1 | contrast 1.5 | gaussian 1 | pad 1 2 3 4"),
        WIDENED.format("gaussian 1 | gaussian 1") + " | otsu",
        WIDENED.format("gaussian 1 | gaussian 1 | fit 300x300 | rotate 90 | lowpass 0.1"),
    ],
)
@pytest.mark.parametrize("source", ["scene.pgm", "-"])
def test_strips_give_the_bytes_of_one_piece(pipeline, source):
    whole = succeed("run", pipeline, "scene.pgm", "-o", "whole.pgm", "--json")
    assert least_memory(pipeline) + 8 < least_memory("") + 36
    cut = run_capped(pipeline, source, "-o", "out.pgm", "--json", input=Path("scene.pgm").read_bytes())
    assert Path("out.pgm").read_bytes() == Path("whole.pgm").read_bytes()
    assert json_lines(cut)[0]["values"] == json_lines(whole)[0]["values"]


@pytest.mark.parametrize("depth", [0, 3])
def test_a_stage_that_runs_whole_still_reports(tifffile, depth):
    y, x = np.mgrid[:1500, :2001]
    pages = [((y - x * slope) % 90 > 25).astype(np.uint8) * 255 for slope in (0.05, -0.03, 0.08)]
    tifffile.imwrite("lines.tif", np.array(pages[:depth] or pages[0]), photometric="minisblack")
    pipeline = WIDENED.format("gaussian 1 | gaussian 1 | fit 400") + " | deskew" + " | project min" * bool(depth)
    words = ["run", pipeline, "lines.tif", "--json", *["--axes", "Z"] * bool(depth), "-o"]
    limit = needed(fail(1, "but the limit is 1M", *words, "cut.pgm", "--memory", "1M")) + 4
    whole, cut = succeed(*words, "whole.pgm"), succeed(*words, "cut.pgm", "--memory", f"{limit}M")
    assert Path("cut.pgm").read_bytes() == Path("whole.pgm").read_bytes()
    assert json_lines(cut)[0]["values"] == json_lines(whole)[0]["values"]
    assert np.all(json_lines(cut)[0]["values"]["skew"])


@pytest.mark.parametrize("extension", ["png", "tif", "bmp"])
def test_each_format_streams_in_and_out(need_format, scene, extension):
    need_format(extension)
    pipeline = WIDENED.format("dilate 1x3 border=wrap | dilate 1x3 border=wrap")
    Image.fromarray(scene).save(f"scene.{extension}")
    limit = least_memory(pipeline, f"scene.{extension}", f"out.{extension}") + 4
    succeed("run", pipeline, f"scene.{extension}", "-o", f"out.{extension}", "--memory", f"{limit}M")
    assert_pixels(f"out.{extension}", np.max([np.roll(scene, rows, axis=0) for rows in range(-2, 3)], axis=0))


def test_what_needs_the_whole_image_says_how_much(scene):
    pipeline = "convert f32 | rgb | gaussian 1 | rotate 90 | gray | convert u8"
    words = ["run", pipeline, "scene.pgm", "-o", "out.pgm", "--memory"]
    done = fail(1, "needs the whole image", *words, f"{least_memory('') + 4}M")
    assert "scene.pgm: " in done.stderr and "rotate 90" in done.stderr
    succeed(*words, f"{needed(done)}M")
    assert pixels("out.pgm").shape == scene.T.shape


def test_a_progressive_file_says_how_much_it_needs(scene):
    Image.fromarray(scene).save("scene.jpg", progressive=True)
    done = fail(1, "progressive", "run", "", "scene.jpg", "-o", "out.pgm", "--memory", "1M")
    succeed("run", "", "scene.jpg", "-o", "out.pgm", "--memory", f"{needed(done)}M")
    assert_pixels("out.pgm", pixels("scene.jpg"))


def test_damage_below_a_crop_is_found():
    pipeline = WIDENED.format("gaussian 1 | gaussian 1 | crop 0 0 2001 100")
    Image.open("scene.pgm").save("cut.png")
    Path("cut.png").write_bytes(Path("cut.png").read_bytes()[:-9000])
    limit = f"{least_memory(pipeline) + 8}M"
    fail(1, "cut.png: ", "run", pipeline, "cut.png", "-o", "out.pgm", "--memory", limit)


def test_a_file_that_needs_all_the_memory_has_its_turn(scene):
    pipeline = "convert f32 | rgb | gaussian 1 | rotate 180 | gray | convert u8"
    Path("all").mkdir()
    for name in "abde":
        shutil.copy("gray.png", f"all/{name}.png")
    shutil.copy("scene.pgm", "all/c.pgm")
    limit = f"{least_memory(pipeline) + 4}M"
    done = succeed("run", pipeline, "all", "-o", "out", "--memory", limit, "--json")
    assert [line["input"] for line in json_lines(done)] == [f"all/{name}" for name in names_in("all")]
    succeed("run", pipeline, "scene.pgm", "-o", "whole.pgm")
    assert_pixels("out/c.pgm", pixels("whole.pgm"))


def test_the_first_of_many_pages_names_the_memory_for_all(tifffile):
    with tifffile.TiffWriter("pages.tif") as file:
        for _ in range(2000):
            file.write(np.full((2, 2), 5, np.uint8), metadata=None)
    words = ["run", "invert", "pages.tif", "-o", "out.tif", "--memory"]
    done = fail(1, "the tags of all pages", *words, "1M")
    succeed(*words, f"{needed(done)}M")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), np.full((2000, 2, 2), 250))


@pytest.mark.parametrize(("extension", "whole"), [("png", False), ("tif", False), ("webp", True)])
def test_only_an_encoder_that_holds_the_image_is_blamed(need_format, extension, whole):
    need_format(extension)
    words = ["run", "crop 500x300 | rgb", "scene.pgm", "-o", f"out.{extension}", "--memory", "1M"]
    assert ("is encoded whole" in fail(1, "it needs", *words).stderr) == whole


def test_the_weights_of_a_resize_count():
    """Lanczos has six floats for each pixel of a row that it shrinks."""
    width = 1 << 20
    Image.new("L", (width, 1)).save("wide.pgm")
    assert least_memory("resize 50000x1", "wide.pgm") >= least_memory("", "gray.png") + 6 * 4 * width / 2**20


def test_a_batch_that_loads_an_image_takes_turns(scene):
    pipeline = "convert f32 | rgb | rotate 180 | gray | convert u8 | min (load scene.pgm)"
    Path("all").mkdir()
    for name in "abc":
        shutil.copy("scene.pgm", f"all/{name}.pgm")
    unread = fail(1, "scene.pgm: it needs more than", "run", pipeline, "all", "-o", "out", "--memory", "1M")
    limit = int(re.search(r"more than (\d+)M", unread.stderr)[1]) + 4
    refused = fail(1, "it needs", "run", pipeline, "scene.pgm", "-o", "out.pgm", "--memory", f"{limit}M")
    succeed("run", pipeline, "all", "-o", "out", "--memory", f"{needed(refused) + 4}M")
    for name in "abc":
        assert_pixels(f"out/{name}.pgm", np.minimum(scene[::-1, ::-1], scene))


@pytest.mark.parametrize("pipeline", ["add (load huge.pgm)", "fftmask huge.pgm"])
def test_a_pipelines_image_is_held_to_the_limit_before_it_is_read(pipeline):
    with Path("huge.pgm").open("wb") as sparse:
        sparse.write(b"P5 20000 20000 255 ")
        sparse.truncate(sparse.tell() + 20000 * 20000)
    done = call("run", pipeline, "gray.png", "-o", "out.png", "--memory", "200M")
    Path("huge.pgm").unlink()
    assert done.returncode == 1 and re.search("huge.pgm: it needs more than .* the limit is 200M", done.stderr)


@pytest.mark.parametrize("size", ["64M", "0.5g", "100000000", "90MiB", "1TB", "99000K"])
def test_sizes(size):
    assert "--memory" not in call("run", "", "gray.png", "-o", "out.png", "--memory", size).stderr


@pytest.mark.parametrize("size", ["0", "M", "-1G", "1e9", "2X", "1.5.2G", "inf", "64 M", "99999999T"])
def test_wrong_sizes(size):
    fail(2, f"not '{size}'", "run", "", "gray.png", "-o", "out.png", f"--memory={size}")
