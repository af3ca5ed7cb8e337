"""Pipeline: text, arrays in it, values, pickling, the cache, threads and forks."""

import multiprocessing
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from samples import assert_same, go_without, in_new_process, median, noise
from scipy import ndimage

import pixfuse
from pixfuse import Pipeline, _native, _programs


def test_an_error_has_the_message_and_the_word_and_pickles():
    with pytest.raises(pixfuse.PipelineError, match="did you mean 'gaussian'") as caught:
        Pipeline("gray | gausian 2")
    again = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(again, ValueError)
    assert (type(again), again.span, str(again)) == (pixfuse.PipelineError, (7, 14), str(caught.value))


@pytest.mark.parametrize(
    ("text", "images", "error", "message"),
    [
        (b"gray", {}, TypeError, "from a string"),
        ("gray\0| nonsense", {}, ValueError, "null"),
        ("@missing.txt", {}, OSError, "missing.txt"),
        ("add (load missing.png)", {}, OSError, "missing.png"),
        ("gray", {"flat": noise((2, 2))}, TypeError, "flat is not used"),
        ("add (load a)", {"a": noise((2, 2, 2, 2))}, ValueError, "one image"),
        ("add (load a)", {"a": np.zeros((2, 2), int)}, TypeError, "must be uint8"),
    ],
)
def test_bad_pipelines(text, images, error, message):
    with pytest.raises(error, match=message):
        Pipeline(text, **images)


def test_arrays_stand_for_files_are_copied_and_pickle():
    image, dark = noise((9, 7, 3)), noise((7, 9), seed=2).T
    wanted = np.maximum(image, 255 - dark[..., None])
    pipeline = Pipeline("max (load file=dark | invert)", dark=dark)
    dark[:] = 0
    assert_same(pipeline(image), wanted)
    assert_same(pickle.loads(pickle.dumps(pipeline))(image), wanted)


def test_files_are_found_beside_a_pipeline_also_from_another_folder(tmp_path, monkeypatch):
    folder, image, other = tmp_path / "it's (here)", noise((6, 8)), noise((6, 8), seed=2)
    folder.mkdir()
    pixfuse.write(folder / "a b.png", other)
    (folder / "shift").write_text("0 0 1")
    (folder / "steps").write_text("max (load 'a b.png')  # load nothing | (\ncorrelate matrix=@shift border=wrap\n")
    monkeypatch.chdir(tmp_path)
    pipeline = Pipeline(f"@{folder.name}/steps")
    monkeypatch.chdir("/")
    assert_same(pickle.loads(pickle.dumps(pipeline))(image), np.roll(np.maximum(image, other), -1, 1))


def two_levels(low, high):
    return np.array([[low, high] * 3] * 4, np.uint8)


def test_values():
    otsu, pair = Pipeline("otsu"), np.dstack([two_levels(10, 200), two_levels(30, 90)])
    mask, values = otsu.with_values(two_levels(10, 200))
    assert_same(mask, two_levels(0, 255))
    assert values == {"otsu": 10}
    assert otsu.with_values(pair)[1] == {"otsu": [10, 30]}
    assert otsu.with_values(np.stack([pair, pair + 1]))[1] == {"otsu": [[10, 30], [11, 31]]}
    assert otsu.with_values(pair.transpose(2, 0, 1), layout="nhw")[1] == {"otsu": [10, 30]}
    assert Pipeline("otsu | max 7 | otsu").with_values(two_levels(10, 200))[1] == {"otsu": 10, "otsu_2": 7}
    assert Pipeline("invert").with_values(pair)[1] == {}


CUT = Pipeline("crop $x 1 ${w} $w | flip x when=$mirror | max (load $floor)")


@pytest.mark.parametrize("number", [int, float, np.uint8, np.float32, np.array, Fraction])
def test_parameters(number):
    assert CUT.parameters == ("x", "w", "mirror", "floor")
    for n, mirror in enumerate([True, np.False_, 0, 2] * 3, 1):
        image, floor = noise((20 + n, 30, 3), seed=n), noise((n, n)).T
        wanted = image[1 : n + 1, 2 : n + 2][:, :: -1 if mirror else 1]
        params = {"floor": floor, "mirror": mirror, "w": number(n), "x": number(2)}
        for pipeline in (CUT, pickle.loads(pickle.dumps(CUT))):
            assert_same(pipeline(image, params=params), np.maximum(wanted, floor[..., None]))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"w": ...}, TypeError, r"no value for \$w"),
        ({"h": 1}, TypeError, "no parameter 'h'; it has x, w, mirror, floor"),
        ({"w": "2"}, TypeError, r"\$w takes one real number"),
        ({"w": np.ones(1)}, TypeError, r"\$w takes one real number"),
        ({"w": np.complex64(2)}, TypeError, r"\$w takes one real number"),
        ({"w": 2.5}, pixfuse.PipelineError, r"\$w: .*whole"),
        ({"x": np.nan}, pixfuse.PipelineError, r"\$x must be a finite"),
        ({"floor": 1}, TypeError, r"\$floor takes an array"),
        ({"floor": noise((3, 3))}, pixfuse.PipelineError, "same size"),
        ({"floor": noise((2, 2, 2, 1))}, pixfuse.PipelineError, r"\$floor is a batch of 2"),
    ],
)
def test_bad_parameters(changes, error, message):
    image, good = noise((5, 5)), {"x": 0, "w": 2, "mirror": 0, "floor": np.zeros((2, 2), np.uint8)}
    with pytest.raises(error, match=message):
        CUT(image, params={name: value for name, value in (good | changes).items() if value is not ...})
    assert_same(CUT(image, params=good), image[1:3, :2])


def test_params_are_needed_and_are_not_ignored():
    with pytest.raises(TypeError, match=r"no value for \$x, \$w"):
        CUT(noise((5, 5)))
    with pytest.raises(TypeError, match="it has none"):
        pixfuse.invert(noise((5, 5)), params={"x": 1})


def test_a_prepared_call_reads_its_arrays_each_time():
    image, other, out = noise((4, 5)), noise((4, 5), seed=2), np.empty((4, 5), np.uint8)
    pipeline = Pipeline("max (load $b)")
    call = pipeline.prepare(image, out=out, params={"b": other})
    with pytest.raises(ValueError, match="overlap out"):
        pipeline.prepare(image, out=out, params={"b": out})
    pipeline(image[1:], params={"b": other[1:]})
    pixfuse.clear_cache()
    for _ in range(2):
        other //= 2
        call()
        assert_same(out, np.maximum(image, other))


@pytest.fixture
def bound(monkeypatch):
    """The program and the width of each binding."""
    bindings, bind = [], _native.bind
    monkeypatch.setattr(_native, "bind", lambda *args: bindings.append((args[0], args[1][2])) or bind(*args))
    pixfuse.clear_cache()
    return bindings


def test_programs_are_kept_until_cleared(bound):
    pipeline = Pipeline("invert")
    for width in (1, 2, 1, 2):
        pipeline(noise((3, width)))
        pixfuse.gamma(noise((3, 10)), width)
    pixfuse.clear_cache()
    pipeline(noise((3, 1)))
    assert [width for _, width in bound] == [1, 10, 2, 10, 1]


def test_the_least_recently_used_program_is_bound_again(bound, monkeypatch):
    monkeypatch.setattr(_programs, "MOST_PER_CALLER", 2)
    pipeline = Pipeline("invert")
    for width in (1, 2, 1, 3, 1, 3):
        pipeline(noise((3, width)))
    assert [width for _, width in bound] == [1, 2, 3]
    assert bound[0][0] is not bound[1][0] is bound[2][0]


@pytest.mark.parametrize(("limit", "value"), [("MOST_PROGRAMS", 2), ("MOST_BYTES", 2_500_000)])
def test_the_oldest_programs_make_room(bound, monkeypatch, limit, value):
    monkeypatch.setattr(_programs, limit, value)
    # Each program holds a copy of this megabyte.
    pipelines = {width: Pipeline("load page | crop 1", page=noise((1000, 1000))) for width in (1, 2, 3)}
    for width in (1, 2, 3, 3, 2, 1):
        pipelines[width](noise((1, width)))
    assert [width for _, width in bound] == [1, 2, 3, 1]


def test_programs_go_with_their_pipeline():
    pipeline = Pipeline("invert")
    pipeline(noise((3, 3)))
    program = weakref.ref(next(iter(pipeline._programs.values())))
    del pipeline
    assert program() is None


def test_threads_share_a_pipeline():
    pipeline = Pipeline("median 5x3 | erode 3 | max (otsu)")
    images = [noise((120, 150 + seed % 2), seed=seed) for seed in range(8)]
    wanted = [pipeline.with_values(image) for image in images]
    with ThreadPoolExecutor(4) as pool:
        for (result, values), (right, right_values) in zip(
            pool.map(pipeline.with_values, images * 10), wanted * 10, strict=True
        ):
            assert_same(result, right)
            assert values == right_values


def test_python_goes_on_during_a_run():
    image, pipeline = noise((200, 200), "float32"), Pipeline("median 15")
    out, main_went_on, noticed = pipeline(image), [], []

    def run_until_main_goes_on():
        for _ in range(2000):
            pipeline(image, out=out)
            if main_went_on:
                noticed.append(True)
                return

    # With so long an interval, the main thread gets the GIL back only where the other lets go of it.
    thread, interval = threading.Thread(target=run_until_main_goes_on), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        main_went_on.append(True)
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert noticed


def filter_in_child(seed):
    return SHARED(noise((600, 700), seed=seed))


SHARED = Pipeline("dilate 3")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_children_use_the_parents_pipeline_while_it_is_busy():
    with ThreadPoolExecutor(1) as busy:
        running = [busy.submit(filter_in_child, 0) for _ in range(50)]
        running[0].result()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            results = pool.map_async(filter_in_child, range(4)).get(60)
    for seed, result in enumerate(results):
        assert_same(result, ndimage.maximum_filter(noise((600, 700), seed=seed), 3))


def test_set_threads_caps_the_pool():
    code = """
import os, numpy, pixfuse
pixfuse.set_threads(1)
before = len(os.listdir("/proc/self/task"))
pixfuse.median(numpy.zeros((2000, 2000), "u1"), 3)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert in_new_process(code) == "0\n"
    with pytest.raises(ValueError, match="-1"):
        pixfuse.set_threads(-1)


def test_devices_start_with_the_cpu():
    cpu = pixfuse.devices()[0]
    assert (cpu.name, cpu.is_gpu, cpu.problem) == ("cpu", False, None)
    assert cpu.compute_units >= 1


def test_host_arrays_run_on_another_device_but_not_after_a_fork():
    names = [device.name for device in pixfuse.devices()[1:] if not device.problem]
    if not names:
        go_without("opencl", "there is no CUDA or OpenCL device")
    image = noise((20, 30))[::-1]
    assert_same(pixfuse.median(image, (5, 3), device=names[0]), median(image))
    code = """
import os, sys, numpy, pixfuse
image = numpy.zeros((4, 4), "u1")
pixfuse.invert(image)
if os.fork():
    sys.exit(os.wait()[1])
print(pixfuse.invert(image, device="cpu")[0, 0])
try:
    pixfuse.invert(image)
except pixfuse.DeviceError as error:
    print(error)
"""
    assert in_new_process(code, PIXFUSE_DEVICE=names[0]).startswith("255\nthis process was forked after a GPU driver")
