"""python -m pixfuse.dask, on clusters of worker processes that these tests start on the loopback address."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image
from samples import assert_same, go_without, in_new_process, median, noise, optional_module

import pixfuse

optional_module("dask")
distributed = optional_module("distributed")
da = optional_module("dask.array")
program = optional_module("pixfuse.dask.__main__")
worker = optional_module("pixfuse.dask._worker")

COMMAND = [sys.executable, "-m", "pixfuse.dask", "--device", "cpu", "--json"]
PATIENCE_S = 120


@pytest.fixture
def scans(tmp_path, monkeypatch):
    (tmp_path / "scans").mkdir()
    for seed in range(12):
        pixfuse.write(tmp_path / "scans" / f"{seed:02}.png", noise((60, 80), seed=seed))
    (tmp_path / "scans" / "notes.txt").write_text("no image")
    monkeypatch.chdir(tmp_path)
    return Path("scans")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def run(client, monkeypatch, capsys):
    """A call that runs the program in this process, and gives its exit status, its reports and its messages."""

    def call(*words):
        monkeypatch.setattr(sys, "argv", [*COMMAND[2:], *words, "--scheduler", client.scheduler.address])
        try:
            status = program.main()
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr()
        return status, [json.loads(line) for line in printed.out.splitlines()], printed.err

    return call


def setting_for(text, memory=0):
    return worker.Setting(text, pickle.dumps(pixfuse.Pipeline(text)), "cpu", 1, {}, memory)


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def reader_of(path, pids):
    def links(pid):
        return [os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir()]

    return next((pid for pid in pids if str(path.resolve()) in links(pid)), None)


def test_chunks_on_workers(client):
    image, pipeline = noise((60, 80, 3)), pixfuse.Pipeline("min (load a) | box 5 | otsu", a=noise((60, 80), seed=2))
    assert_same(client.compute(pixfuse.dask.apply(pipeline, da.from_array(image, 30))).result(), pipeline(image))


def test_a_worker_is_killed_in_the_middle_of_a_file(client, scans):
    # One input is a pipe, so that its worker is sure to be at work on it when it is killed.
    slow, ready = scans / "05.png", Path("ready.png")
    slow.rename(ready)
    os.mkfifo(slow)
    pids, pipe = client.run(os.getpid).values(), os.open(slow, os.O_RDWR)
    words = [
        "median 5x3",
        *sorted(scans.glob("*.png")),
        "-o",
        "out/{name}.tif",
        "--scheduler",
        client.scheduler.address,
    ]
    command = subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True)
    try:
        victim = wait_for(lambda: reader_of(slow, pids))
        wait_for(lambda: list(Path("out").glob("*.tif")))
        ready.replace(slow)
        assert command.poll() is None
        os.kill(victim, signal.SIGKILL)
        reports = [json.loads(line) for line in command.communicate(timeout=PATIENCE_S)[0].splitlines()]
    finally:
        command.kill()
        os.close(pipe)
    assert command.returncode == 0
    assert sorted((line["input"], line["ok"]) for line in reports) == [(f"scans/{n:02}.png", True) for n in range(12)]
    for seed in range(12):
        assert_same(pixfuse.read(f"out/{seed:02}.tif"), median(noise((60, 80), seed=seed)))


def test_a_local_cluster_goes_on_past_a_bad_file_and_resumes(scans):
    (scans / "03.png").write_bytes((scans / "03.png").read_bytes()[:999])
    Path("steps").write_text("median 5x3\notsu\n")
    Path("out").mkdir()
    Path("out/07.png").write_text("done before")
    words = [*COMMAND, "@steps", "scans", "-o", "out", "--workers", "2", "--skip-existing"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE_S)
    reports = {line["input"]: line for line in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 1
    assert "03.png" in done.stderr
    assert not reports.pop("scans/03.png")["ok"]
    assert not Path("out/03.png").exists()
    assert Path("out/07.png").read_text() == "done before"
    assert len(reports) == 10
    for name, line in reports.items():
        smooth = median(pixfuse.read(name))
        assert_same(pixfuse.read(line["output"]), (smooth > line["values"]["otsu"]).astype("uint8") * 255)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("invert scans -o one.png", 2, "is one file"),
        ("invert scans -o scans", 2, "would overwrite the input"),
        ("invert scans -o out/{ext}.png", 2, "would both be written"),
        ("invert scans -o out/{nmae}.png", 2, "unknown field"),
        ("invert scans -o scans --in-place --skip-existing", 2, "excludes"),
        ("invert . -o out/", 1, "holds no image files"),
        ("invert - -o out.png", 2, "standard input"),
        ("@steps scans -o out/", 2, "--set g=NUMBER"),
        ("@steps scans -o out/ --set g=x", 2, "--set g takes a number"),
        ("@steps scans -o out/ --set g=1 --set h=1", 2, "--set h=1: the pipeline has no parameter"),
    ],
)
def test_wrong_names_and_values_are_refused_before_any_work(run, scans, words, status, message):
    Path("steps").write_text("gamma $g")
    found, reports, said = run(*words.split())
    assert (found, reports) == (status, []) and message in said
    assert sorted(os.listdir()) == ["scans", "steps"]


def test_parameters_reach_the_workers(run, scans):
    settings = ["--set", "w=5", "--set", "h=3", "--set", "dark=0"]
    assert run("median ${w}x${h} | invert when=$dark", "scans/00.png", "-o", "out/", *settings)[0] == 0
    assert_same(pixfuse.read("out/00.png"), median(noise((60, 80), seed=0)))


def test_pages_go_to_files_of_their_own_and_resume(run, tmp_path, monkeypatch):
    (tmp_path / "{a}").mkdir()
    monkeypatch.chdir(tmp_path / "{a}")
    pages = [Image.fromarray(noise((60, 80), seed=seed)) for seed in range(3)]
    pages[0].save("book.tif", save_all=True, append_images=pages[1:])
    words = ["invert", "book.tif", "-o", "out/{page:02}/{name}.png", "--skip-existing"]
    assert run(*words)[0] == 0
    Path("out/00/book.png").write_text("done before")
    Path("out/01/book.png").unlink()
    assert run(*words)[0] == run(*words)[0] == 0
    assert Path("out/00/book.png").read_text() == "done before"
    for page in (1, 2):
        assert_same(pixfuse.read(f"out/{page:02}/book.png"), 255 - noise((60, 80), seed=page))


def test_in_place_uses_the_pipelines_files_as_they_were(run, scans):
    assert run("min (load scans/00.png) | invert", "scans", "-o", "scans", "--in-place")[0] == 0
    for seed in range(12):
        expected = 255 - noise((60, 80), seed=seed).clip(max=noise((60, 80), seed=0))
        assert_same(pixfuse.read(f"scans/{seed:02}.png"), expected)


def test_a_file_that_a_lost_worker_replaced_is_not_filtered_twice(scans):
    path = os.path.abspath("scans/00.png")
    os.utime(path, (0, 0))
    task = (path, path, worker.version_if_replaced(path, path), setting_for("invert"))
    assert worker.process(*task)["warning"] is None
    assert "not filtered again" in worker.process(*task)["warning"]
    assert_same(pixfuse.read(path), 255 - noise((60, 80), seed=0))


def test_a_file_that_the_pipeline_reads_is_not_overwritten(scans):
    before = Path("scans/00.png").read_bytes()
    words = [*COMMAND, "add (load scans/00.png)", "scans/01.png", "-o", "scans/../scans/00.png"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 2
    assert "which the pipeline reads" in done.stderr
    assert Path("scans/00.png").read_bytes() == before


def test_results_beside_their_inputs_are_passed_over_on_resuming(run, scans):
    shutil.copy("scans/00.png", "scans/00.tif")
    status, reports, said = run("", "scans", "-o", "scans/{name}.tif", "--skip-existing")
    assert status == 0 and "passed over 1 file" in said
    assert sorted(line["output"] for line in reports) == [f"scans/{n:02}.tif" for n in range(1, 12)]


def test_file_options_reach_the_workers_and_names_are_escaped(client, scans):
    pages = [Image.fromarray(noise((60, 80), seed=seed)) for seed in range(3)]
    pages[0].save("pages.tif", save_all=True, append_images=pages[1:])
    Path("a\x1b[2J\n.tif").write_text("no image")
    words = ["", "pages.tif", "a\x1b[2J\n.tif", "-o", "out/", "--pages", "2", "--scheduler", client.scheduler.address]
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 1
    assert "[2J" in done.stderr
    assert done.stderr.removesuffix("\n").isprintable()
    assert_same(pixfuse.read("out/pages.tif"), noise((60, 80), seed=2))


@pytest.mark.parametrize(
    ("processors", "gibibytes", "asked", "share"),
    [(4, 16, None, (4, 1, 1, 3 << 30)), (64, 1, None, (3, 1, 21, 256 << 20)), (8, 8, 2, (2, 1, 4, 3 << 30))],
)
def test_a_local_cluster_shares_out_what_the_process_may_use(monkeypatch, processors, gibibytes, asked, share):
    monkeypatch.setattr(program._native, "host_resources", lambda: (processors, gibibytes << 30))
    assert program.share_out(asked, "cpu", 100) == share


def test_a_file_too_large_for_its_share_is_done_alone(client, scans):
    setting = setting_for("median 5x3", memory=1 << 20)
    with pytest.raises(MemoryError):
        worker.process(os.path.abspath("scans/00.png"), os.path.abspath("out.png"), None, setting)
    assert program.spread(client, [program.Job("scans/00.png", "out.png")], setting, False)
    assert_same(pixfuse.read("out.png"), median(noise((60, 80), seed=0)))


def test_a_wrong_pipeline_is_a_usage_error(scans):
    done = subprocess.run([*COMMAND, "medain 3", "scans", "-o", "out/"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "did you mean 'median'" in done.stderr


def test_workers_use_a_gpu_unasked(scans):
    if not any(device.name == "cuda:0" for device in pixfuse.devices()):
        go_without("cuda", "there is no CUDA device")
    words = [*COMMAND, "median 5x3", "scans", "-o", "out", "--device", "auto"]
    reports = [json.loads(line) for line in subprocess.check_output(words, timeout=PATIENCE_S).splitlines()]
    assert len(reports) == 12
    for line in reports:
        assert line["device"].startswith("cuda:")
        assert_same(pixfuse.read(line["output"]), median(pixfuse.read(line["input"])))


def test_workers_take_the_gpus_round_robin(tmp_path, monkeypatch):
    assert worker.claim_slot(tmp_path) == 0
    assert in_new_process(f"from pixfuse.dask._worker import *; print(claim_slot('{tmp_path}'))") == "1\n"
    assert worker.claim_slot(tmp_path) == 1

    names = ("cpu", "cuda:0", "cuda:1", "cuda:2", "opencl:0")
    found = [
        pixfuse.Device(name, "", "", name != "cpu", 1, 1, "too old" * (name == "cuda:1") or None) for name in names
    ]
    monkeypatch.setattr(worker, "devices", lambda: found)
    monkeypatch.setattr(worker, "_slot", iter(range(9)).__next__)
    chosen = [worker.own_device(wanted) for wanted in ("auto", "auto", "cuda", "opencl", "cuda:1", "cpu")]
    assert chosen == ["cuda:0", "cuda:2", "cuda:0", "opencl:0", "cuda:1", "cpu"]
    del found[1:]
    assert (worker.own_device("auto"), worker.own_device("cuda")) == ("cpu", "cuda")
