"""No original is replaced by accident, and replacing a file leaves nothing stale beside it."""

import io
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import give_up
from driver import COMMAND, GRAY, RGB, TIMEOUT, assert_pixels, fail, json_lines, names_in, pixels, succeed
from PIL import Image


@pytest.fixture(autouse=True)
def scans(scratch_folder):
    Path("scans").mkdir()
    shutil.copy("gray.png", "scans/a.png")
    shutil.copy("rgb.png", "scans/b.png")


@pytest.mark.parametrize(
    "out", ["scans", "./scans/", "{dir}/{name}.{ext}", "new/../scans/", "link/", "soft/{name}.png", "hard/"]
)
@pytest.mark.parametrize("inputs", [["scans"], ["scans/b.png"]])
def test_a_folder_or_pattern_that_lands_on_an_input_is_refused(inputs, out):
    Path("link").symlink_to("scans")
    Path("soft").mkdir()
    Path("soft/b.png").symlink_to("../scans/b.png")
    Path("hard").mkdir()
    os.link("scans/b.png", "hard/b.png")
    fail(2, "give --in-place", "run", "invert", *inputs, "-o", out)
    fail(2, "instead of --skip-existing", "run", "invert", *inputs, "-o", out, "--skip-existing")


def test_in_place_replaces_each_input_once():
    os.link("scans/a.png", "scans/twin.png")
    fail(2, "excludes --skip-existing", "run", "invert", "scans", "-o", "scans", "--in-place", "--skip-existing")
    succeed("run", "invert", "scans", "-o", "scans", "--in-place")
    for name, image in [("a", GRAY), ("b", RGB), ("twin", GRAY)]:
        assert_pixels(f"scans/{name}.png", 255 - image)


def test_one_file_as_its_own_output_needs_no_flag():
    succeed("run", "invert", "scans/a.png", "-o", "./scans/a.png")
    assert_pixels("scans/a.png", 255 - GRAY)


@pytest.mark.parametrize(
    ("pipeline", "source", "out"),
    [
        ("min (load gray.png)", "scans/a.png", "./gray.png"),
        ("min (load gray.png)", "gray.png", "gray.png"),
        ("min (load link.png)", "scans/a.png", "{dir}/../gray.png"),
        ("@scans/steps.txt", "gray.png", "scans/a.png"),
        ("@scans/steps.txt", "gray.png", "scans/steps.txt"),
        ("correlate @weights", "gray.png", "weights"),
    ],
)
def test_a_file_that_the_pipeline_names_is_not_replaced(pipeline, source, out):
    Path("link.png").symlink_to("gray.png")
    Path("scans/steps.txt").write_text("min (load a.png)")
    Path("weights").write_text("1")
    words = [pipeline, source, "-o", out, "--format", "png"]
    fail(2, "would overwrite", "view", *words)
    fail(2, "which the pipeline reads; write elsewhere, or give --in-place", "run", *words)
    succeed("run", *words, "--in-place")
    assert_pixels(out.format(dir="scans"), GRAY)


def test_results_beside_their_originals_resume():
    Path("raw").mkdir()
    for name in "ab":
        Image.fromarray(GRAY).save(f"raw/{name}.pgm")
    shutil.copy("rgb.png", "raw/a.png")
    succeed("run", "invert", "raw/", "-o", "raw/{name}.png", "--skip-existing")
    assert_pixels("raw/a.png", RGB)
    assert_pixels("raw/b.png", 255 - GRAY)


@pytest.mark.parametrize("words", [["cut.pgm"], ["{name}.pgm", "--in-place"]])
def test_a_tolerant_run_warns_and_never_replaces_a_damaged_file(words):
    Path("cut.pgm").write_bytes(b"P5\n24 20\n255\n" + GRAY[:15].tobytes())
    fail(1, "--tolerant never replaces a damaged file", "run", "", "cut.pgm", "--tolerant", "-o", *words)
    done = succeed("run", "", "gray.png", "cut.pgm", "rgb.png", "--tolerant", "-o", "out/", "--json")
    before, warning, after = [line["warning"] for line in json_lines(done)]
    assert (before, after) == (None, None) and warning.startswith("cut.pgm: ")
    assert done.stderr == f"pixfuse: warning: {warning}\n"
    assert np.array_equal(pixels("out/cut.pgm")[:15], GRAY[:15])
    assert warning in succeed("view", "", "cut.pgm", "--tolerant", "-o", "sheet.png").stderr
    assert not succeed("run", "invert", "gray.png", "--tolerant", "-o", "gray.png").stderr


@contextmanager
def unfinished_run(output):
    """Gives a process that has begun its output and waits for the rest of its input, and that rest."""
    encoded = io.BytesIO()
    Image.fromarray(np.random.default_rng(5).integers(0, 256, (600, 600), dtype=np.uint8)).save(encoded, "JPEG")
    before = len(names_in("out"))
    with subprocess.Popen([COMMAND, "run", "", "-", "-o", output], stdin=subprocess.PIPE) as process:
        process.stdin.write(encoded.getvalue()[:-1000])
        process.stdin.flush()
        deadline = time.monotonic() + TIMEOUT
        while len(names_in("out")) == before:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.002)
        yield process, encoded.getvalue()[-1000:]


def test_resuming_removes_what_a_killed_run_left_and_not_what_a_live_one_writes():
    Path("out").mkdir()
    with unfinished_run("out/dead.png") as (dead, _):
        dead.kill()
    (left,) = names_in("out")
    Path("out/.other.tmp").touch()
    with unfinished_run("out/live.png") as (live, rest):
        assert "removed 1 unfinished file" in succeed("run", "", "scans", "-o", "out", "--skip-existing").stderr
        assert left not in names_in("out")
        live.communicate(rest, TIMEOUT)
    assert live.returncode == 0 and names_in("out") == [".other.tmp", "a.png", "b.png", "live.png"]


@pytest.fixture
def gdal(need_format):
    """A call that runs one of GDAL's programs."""
    need_format("tif")
    need_format("xml")
    if not shutil.which("gdalinfo"):
        give_up("gdal", "GDAL's programs are not installed")
    return lambda *words: subprocess.run(words, capture_output=True, check=True, timeout=TIMEOUT).stdout


PLACED = ["-a_srs", "EPSG:32633", "-a_ullr", "1000", "5200", "1240", "5000"]


@pytest.mark.parametrize("name", ["map.tif", "link.tif"])
def test_gdal_sees_no_old_overviews_or_statistics(gdal, name):
    Image.fromarray(GRAY // 4).save("map.tif")
    Path("link.tif").symlink_to("map.tif")
    gdal("gdaladdo", "-ro", name, "2")
    gdal("gdalinfo", "-stats", "-hist", name)
    assert Path(f"{name}.ovr").exists() and Path(f"{name}.aux.xml").exists()
    succeed("run", "invert", "link.tif", "-o", "link.tif")
    assert names_in(".") == ["gray.png", "link.tif", "map.tif", "rgb.png", "scans"]


def test_the_only_copy_of_georeferencing_stays(gdal):
    gdal("gdal_translate", *PLACED, "-mo", "NOTE=<µ & m>", "gray.png", "map.png")
    before = json.loads(gdal("gdalinfo", "-json", "-stats", "-hist", "map.png"))
    succeed("run", "div 2", "gray.png", "-o", "map.png")
    assert "Hist" not in Path("map.png.aux.xml").read_text()
    after = json.loads(gdal("gdalinfo", "-json", "-stats", "map.png"))
    for field in ("geoTransform", "coordinateSystem", "metadata"):
        assert after[field] == before[field]
    assert after["bands"][0]["maximum"] == pixels("map.png").max() < before["bands"][0]["maximum"]


def bands_after(gdal, pipeline, sidecar, source="map.png"):
    Path("map.png.aux.xml").write_text(f"<PAMDataset>{sidecar}</PAMDataset>")
    succeed("run", pipeline, source, "-o", "map.png")
    return json.loads(gdal("gdalinfo", "-json", "map.png"))["bands"]


@pytest.mark.parametrize(
    ("pipeline", "source", "nodata", "kept"),
    [
        ("", "map.png", 9, "noDataValue scale offset unit colorTable categories"),
        ("flip x", "map.png", 9, "noDataValue scale offset unit colorTable categories"),
        ("gaussian 1", "map.png", 9, "noDataValue scale offset unit"),
        ("gamma 2", "map.png", 0, "noDataValue"),
        ("invert", "map.png", 9, "noDataValue"),
        ("", "gray.png", 9, ""),
    ],
)
def test_a_sidecar_says_only_what_is_still_true_of_the_values(gdal, pipeline, source, nodata, kept):
    shutil.copy("gray.png", "map.png")
    sidecar = f"""<PAMRasterBand band="1"><Description>height</Description><NoDataValue>{nodata}</NoDataValue>
        <Scale>2</Scale><Offset>5</Offset><UnitType>m</UnitType><CategoryNames><Category>sea</Category></CategoryNames>
        <ColorInterp>Palette</ColorInterp><ColorTable><Entry c1="1" c2="2" c3="3" c4="255"/></ColorTable>
        </PAMRasterBand>"""
    (band,) = bands_after(gdal, pipeline, sidecar, source)
    # GDAL's PNG driver does not show a sidecar's colour table, though others do.
    if Path("map.png.aux.xml").exists() and "<ColorTable>" in Path("map.png.aux.xml").read_text():
        band["colorTable"] = True
    assert (band.get("description") == "height") == ("scale" in kept)
    assert band.keys() & {"noDataValue", "scale", "offset", "unit", "colorTable", "categories"} == set(kept.split())


def test_a_sidecars_bands_follow_their_channels(gdal):
    sidecar = "".join(f'<PAMRasterBand band="{n}"><Scale>{n + 1}</Scale></PAMRasterBand>' for n in (1, 2, 3))
    for pipeline, scales in (("channel 2", [4]), ("channel 1 | rgb", [3, 3, 3]), ("gray", [None])):
        shutil.copy("rgb.png", "map.png")
        assert [band.get("scale") for band in bands_after(gdal, pipeline, sidecar)] == scales


def test_what_a_sidecar_says_of_indices_goes_when_they_become_colours(gdal):
    Image.fromarray(RGB).quantize(200).save("map.png")
    bands = bands_after(gdal, "", '<PAMRasterBand band="1"><NoDataValue>3</NoDataValue></PAMRasterBand>')
    assert [band.get("noDataValue") for band in bands] == [None] * 3


@pytest.mark.parametrize("sidecar", ["map.png.aux.xml", "map.wld"])
def test_georeferencing_in_a_sidecar_follows_the_pixels(gdal, sidecar):
    gdal("gdal_translate", *PLACED, "-co", "WORLDFILE=YES", "gray.png", "map.png")
    Path("map.wld" if sidecar != "map.wld" else "map.png.aux.xml").unlink()
    if sidecar != "map.wld":
        Path(sidecar).write_text("<PAMDataset><GeoTransform>1000,10,0,5200,0,-10</GeoTransform></PAMDataset>")
    fail(
        1,
        f"{sidecar}: its georeferencing cannot be corrected",
        "run",
        "spectrum | convert u8",
        "map.png",
        "-o",
        "map.png",
    )
    succeed("run", "crop 4 2 16 10 | resize 8x5 | rotate 90", "map.png", "-o", "map.png")
    # The new top left corner is the crop's bottom left one; rows run north and columns east.
    assert json.loads(gdal("gdalinfo", "-json", "map.png"))["geoTransform"] == [1040, 0, 20, 5080, 20, 0]


def test_control_points_in_a_sidecar_allow_only_stages_that_move_nothing(gdal):
    gdal("gdal_translate", "-gcp", "1", "2", "1000", "5000", "gray.png", "map.png")
    fail(1, "write to another name", "run", "flip x", "map.png", "-o", "map.png")
    succeed("run", "invert", "map.png", "-o", "map.png")
    assert len(json.loads(gdal("gdalinfo", "-json", "map.png"))["gcps"]["gcpList"]) == 1


@pytest.mark.parametrize(
    ("sidecar", "text"),
    [
        ("map.pgw", "10\n0\n0\n-10\n1005\n5195\n"),
        ("map.png.aux.xml", "<PAMDataset><GeoTransform>1000,10,0,5200,0,-10</GeoTransform></PAMDataset>"),
    ],
)
def test_another_picture_inherits_a_place_only_at_the_same_size(gdal, sidecar, text):
    shutil.copy("gray.png", "map.png")
    Path(sidecar).write_text(text)
    fail(1, f"{sidecar}: its georeferencing cannot be corrected", "run", "crop 1 1 9 9", "gray.png", "-o", "map.png")
    succeed("run", "invert", "gray.png", "-o", "map.png")
    assert json.loads(gdal("gdalinfo", "-json", "map.png"))["geoTransform"] == [1000, 10, 0, 5200, 0, -10]


def test_a_clash_of_outputs_names_the_way_out():
    Image.fromarray(RGB).save("scans/a.bmp")
    fail(2, "out/a.png; '{name}.{ext}' in -o keeps them apart", "run", "", "scans", "-o", "out/{name}.png")
    succeed("run", "", "scans", "-o", "out/{name}.{ext}.png")


def test_an_old_files_sidecar_does_not_override_the_place_of_a_new_geotiff(gdal):
    gdal("gdal_translate", *PLACED, "gray.png", "map.tif")
    shutil.copy("map.tif", "out.tif")
    Path("out.tif.aux.xml").write_text(
        "<PAMDataset><SRS>EPSG:4326</SRS><GeoTransform>0,1,0,0,0,-1</GeoTransform></PAMDataset>"
    )
    succeed("run", "", "map.tif", "-o", "out.tif")
    found = json.loads(gdal("gdalinfo", "-json", "out.tif"))
    assert found["geoTransform"] == [1000, 10, 0, 5200, 0, -10] and "32633" in found["coordinateSystem"]["wkt"]


def test_a_failed_run_leaves_the_sidecars():
    Path("gray.png.ovr").touch()
    Path("cut.pgm").write_bytes(b"P5\n24 20\n255\n")
    fail(1, "cut.pgm", "run", "", "cut.pgm", "-o", "gray.png")
