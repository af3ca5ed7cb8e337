"""The published figures, held to the results files, and the arithmetic between the two. Nothing is timed here."""

import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from bench.harness import draws, tables
from bench.harness.images import Format
from bench.harness.results import Results
from bench.harness.rows import Limit, Row, Target
from bench.suites import compare

ROOT = Path(__file__).resolve().parents[2]
WITH_H100_ROWS = ["README.md", "docs/performance.md", "docs/images/speed.svg"]
PUBLISHED = [*WITH_H100_ROWS, "docs/python.md", "docs/scans.md"]


def publish(root, *words):
    command = [sys.executable, "-B", "-m", "bench", "publish", *words]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


@pytest.fixture
def tree(tmp_path):
    shutil.copytree(ROOT / "bench", tmp_path / "bench")
    (tmp_path / "docs" / "images").mkdir(parents=True)
    for name in PUBLISHED:
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def test_the_pages_and_the_chart_agree_with_the_results():
    done = publish(ROOT, "--check")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_new_time_is_noticed_and_then_published(tree):
    path = tree / "bench" / "results" / "h100.json"
    results = Results.load(path)
    row = next(row for row in results.rows if row.pipeline.startswith("median 3"))
    row.ms = {"pixfuse": 80, "NPP": 20}
    results.save(path)
    checked = publish(tree, "--check")
    assert checked.returncode == 1 and all(name in checked.stdout for name in WITH_H100_ROWS)
    assert all((tree / name).read_bytes() == (ROOT / name).read_bytes() for name in PUBLISHED)
    assert publish(tree).returncode == publish(tree, "--check").returncode == 0
    assert all("0.250×" in (tree / name).read_text(encoding="utf-8") for name in WITH_H100_ROWS)


def test_a_damaged_file_is_named_and_changes_no_page(tree):
    (tree / "bench" / "results" / "xeon.json").write_text('{"rows": [')
    done = publish(tree)
    assert done.returncode == 1 and "xeon.json does not hold a benchmark's results" in done.stderr
    assert all((tree / name).read_bytes() == (ROOT / name).read_bytes() for name in PUBLISHED)


def test_a_file_keeps_its_rows(tmp_path):
    row = Row("size", "", "a", "photo", [Limit(3, "MB"), Target(2)], Target(0.5, "copy"), {"pixfuse": 1.5}, {"MB": 0})
    Results("./dev bench files", {"runs": 11}, [row]).save(tmp_path / "a.json")
    assert [asdict(each) for each in Results.load(tmp_path / "a.json").rows] == [asdict(row)]


def test_a_line_has_the_best_peer_and_the_worse_content():
    aims = {"floors": [Target(3, "NPP")], "goal": Target(0.6, "copy")}
    noise = Row("stages", "a | b", "c", **aims, ms={"pixfuse": 2, "copy": 1, "NPP": 8, "CV-CUDA": 1.5})
    photo = Row("stages", "a | b", "c", "photo", **aims, ms={"pixfuse": 4, "copy": 1, "NPP": 8})
    assert tables.markdown([noise, photo], ["copy"]).splitlines()[-1] == (
        "| `a \\| b` | c | 2.00 | 8.00 | 1.50 | **0.750×** | 4.00, 2.00× | 50% | **missed** | **missed** |"
    )
    assert not noise.falls_short() and photo.falls_short()


def test_the_ranking_starts_furthest_from_the_goal():
    times = {"near": 9, "there": 10, "far": 2}
    rows = [Row("stages", name, goal=Target(10), ms={"pixfuse": 1, "OpenCV": ms}) for name, ms in times.items()]
    count, short = tables.ranking([*rows, Row("u16", "with no goal")])
    assert count == 3
    assert [(line["pipeline"], line["of the goal's speed"]) for line in short] == [("`far`", "20%"), ("`near`", "90%")]


@pytest.mark.parametrize(("device", "name"), [("cuda:0", "h100"), ("opencl:0", "h100"), ("cpu", "epyc")])
def test_compare_has_every_published_resident_row(device, name):
    offered = {(pair.pipeline, str(pair.form)) for pair in compare.offered(device)}
    published = Results.load(ROOT / "bench" / "results" / f"{name}.json").rows
    rows = [row for row in published if (row.table == "OpenCL") == device.startswith("opencl")]
    wanted = {(row.pipeline.replace("N", column), row.image) for row in rows for column in row.ms}
    assert len(wanted) > 20 and wanted <= offered


def test_compare_times_a_differing_row_again_and_lists_the_worst_first():
    def pair(name, old, new):
        return compare.Pair(name, Format(8, 8), "noise", {"old": old, "new": new})

    same, slower, quicker = pair("same", [1], [1.02]), pair("slower", [1] * 5, [1.1] * 5), pair("quicker", [1], [0.9])
    assert [each.is_settled(1) for each in (same, slower, quicker, pair("once", [1], [1.1]))] == [1, 1, 0, 0]
    lines = tables.markdown([each.row() for each in (quicker, same, slower)]).splitlines()
    assert [line.split(" | ")[4] for line in lines[2:5]] == ["**1.100**", "1.020", "0.900"]
    assert lines[-1] == "Rows: 3, of which 1 fail or miss new/old ≤ 1.03."


def test_a_draw_differs_from_its_neighbour_in_the_one_thing_that_it_names():
    may_differ = {
        "width": {"width", "height"},
        "aspect": {"width", "height"},
        "channels": {"channels", "width"},
        "alpha": {"has_alpha"},
        "type": {"dtype"},
        **{name: {name} for name in ("layout", "border", "window")},
    }
    drawn = [draws.draw(5, number, 1 << 25) for number in range(500)]
    assert {each.change for each in drawn} == may_differ.keys()
    assert drawn[7] == draws.draw(5, 7, 1 << 25) != draws.draw(6, 7, 1 << 25)
    for each in drawn:
        job, neighbour = (asdict(one) | asdict(one.form) | {"form": None} for one in (each.job, each.neighbour))
        differing = {key for key in job if job[key] != neighbour[key]}
        assert differing and differing <= may_differ[each.change], each
        assert min(job["width"], job["height"]) >= 256
