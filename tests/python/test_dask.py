"""pixfuse.dask.apply gives the bytes of one piece."""

import pickle
import random

import numpy as np
import pytest
from samples import TYPES, assert_same, noise, optional_module

import pixfuse
from pixfuse import Pipeline

optional_module("dask")
da = optional_module("dask.array")

BORDERS = ("mirror", "reflect", "nearest", "wrap", "constant fill=1")
WINDOWS = (
    "gaussian 1.5x0.7",
    "box 5x9",
    "median 3",
    "erode 7 shape=disk",
    "close 3 iterations=3",
    "dilate 151x1",
    "tophat 5",
    "sobel",
    "unsharp 1",
    "correlate [1 0 2 3; 4 1 1 2] divide=14",
    "convolve [1 3] divide=4",
)
MOVES = ("flip x", "rotate 270", "resize 47x19", "cover 25x25", "pad 9 border=wrap", "max (flip y)")
POINTS = ("gamma 0.6", "invert", "stretch 5 90", "equalize", "convert f32", "convert u16")
ENDS = ("", "", "", "| otsu", "| adaptive 7 border=wrap", "| sauvola 5x11")


def check(pipeline, image, chunks, **options):
    pipeline = Pipeline(pipeline) if isinstance(pipeline, str) else pipeline
    lazy = pixfuse.dask.apply(pipeline, da.from_array(image, chunks), **options)
    wanted = pipeline(image, **options)
    assert (lazy.shape, lazy.dtype) == (wanted.shape, wanted.dtype)
    assert_same(lazy.compute(scheduler="synchronous"), wanted)
    return lazy


@pytest.mark.parametrize("second", BORDERS)
@pytest.mark.parametrize("first", BORDERS)
def test_every_pair_of_borders(first, second):
    lazy = check(f"gaussian 1 border={first} | box 7x3 border={second}", noise((23, 29)), (11, 8))
    assert lazy.chunks == ((11, 11, 1), (8, 8, 8, 5))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("window", ["box 21", "gaussian 20", "erode 45x3", "dilate 5 iterations=40"])
def test_chunks_and_images_smaller_than_the_halo(window, border):
    check(f"{window} border={border}", noise((24, 50)), (5, (1, 0, 20, 3, 24, 2)))


def test_a_mirror_turns_a_lopsided_window_around():
    check("correlate [1 0; 0 0] | correlate [1 0; 0 0] | convolve [1 0; 0 0]", noise((5, 6)), 1)
    check("correlate [1 0]", noise((2, 4)), 1)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("channels", "alpha"), [(1, None), (2, None), (3, None), (2, 0), (4, 3), (4, 1)])
@pytest.mark.parametrize("stage", ["otsu", "stretch 10 80", "equalize"])
def test_histograms_are_those_of_the_whole(stage, channels, alpha, dtype):
    # Each chunk alone has another histogram.
    image = (noise((20, 30, channels), dtype) * np.linspace(0.1, 1, 30)[:, None]).astype(dtype)
    check(stage, image, (10, 11, 1), alpha=alpha)


@pytest.mark.parametrize("stage", ["otsu", "stretch 0 100", "equalize"])
@pytest.mark.parametrize("odd", [np.nan, np.inf, -0.0, -3e38])
def test_histograms_of_odd_floats(stage, odd):
    image = noise((10, 10), "float32")
    image[:5, :5], image[9, 9] = odd, 0
    check(stage, image, 5)
    check(stage, np.full_like(image, odd), 5)


def test_more_histograms_than_are_merged_at_once():
    check("median 3 | otsu", np.sort(noise((30, 30), "float32"), None).reshape(30, 30), 3)


@pytest.mark.parametrize(
    "text",
    [
        "sub (gaussian 1) (box 9) offset=0.5",
        "absdiff (gaussian 1 border=wrap) b=(box 5 | erode 3 border=wrap) | median 3",
        "stack (gray | otsu) 1 (stretch | max (equalize)) ()",
        "gaussian 1 | div (load flat | gaussian 2 border=wrap) scale=0.5 | box 3",
        "min (load flat | resize 9x9 | lowpass 0.2 | resize 30x20)",
        "max (min (load flat) | dilate 5)",
        "load flat | flip x",
        "min (load flat | lowpass 0.2)",
        "min (load flat | equalize)",
        "Box 5 BORDER=Wrap | MAX (Load flat) | Equalize",
        "",
    ],
)
@pytest.mark.parametrize("alpha", [None, 3])
def test_operands(text, alpha):
    arrays = {"flat": noise((20, 30), "uint16", 2)} if "flat" in text else {}
    check(Pipeline(text, **arrays), noise((20, 30, 3 + bool(alpha))), (7, 12, 2), alpha=alpha)


def test_an_operand_from_a_file(tmp_path):
    pixfuse.write(tmp_path / "flat.png", noise((20, 30), seed=2))
    check(f"median 3 | min (load {tmp_path}/flat.png)", noise((20, 30)), 8)


@pytest.mark.parametrize("seed", range(40))
def test_random_pipelines(seed):
    draw = random.Random(seed)

    def stage(nests):
        window = f"{draw.choice(WINDOWS)} border={draw.choice(BORDERS)}"
        joined = f"absdiff ({stage(False)} | {stage(False)})" if nests else window
        return draw.choice([window, window, joined, draw.choice(POINTS)])

    stages = [stage(True) for _ in range(3)]
    if seed % 2:
        stages.insert(draw.randint(0, 3), draw.choice(MOVES))
    text = " | ".join(stages) + draw.choice(ENDS)
    channels, alpha = draw.choice([(1, None), (3, None), (4, 3)])
    image = noise((draw.randint(1, 60), draw.randint(1, 60), channels), draw.choice(TYPES), seed)
    print(text)
    check(text, image, (draw.randint(9, 30), draw.randint(9, 30), 4), alpha=alpha)


@pytest.mark.parametrize(
    ("shape", "layout", "out_layout"),
    [
        ((3, 20, 30), "chw", None),
        ((3, 20, 30), "nhw", "nchw"),
        ((2, 20, 30, 3), None, "nchw"),
        ((20, 30, 3), None, None),
    ],
)
def test_layouts(shape, layout, out_layout):
    check("gray | box 3 | otsu", noise(shape), [max(2, n // 2) for n in shape], layout=layout, out_layout=out_layout)


@pytest.mark.parametrize("chunks", [(3, 4), ((1, 17, 5), (28, 0, 1)), (6, -1)])
@pytest.mark.parametrize(
    "text",
    [
        "crop 3 5 17 11",
        *(f"pad 31 border={border}" for border in BORDERS),
        "flip x | median 3 | flip y",
        "gaussian 1 border=wrap | rotate 90 | box 3",
        "transpose",
        "rotate 25 | perspective [1 0 0; 0 1 0; 0.003 0 1] border=mirror",
        "resize 7x5",
        "resize 41x40 filter=nearest",
        "fit 40x40 filter=cubic | equalize",
        "cover 12x20 filter=area",
        "pad to=40x33 fill=9 | contrast 1.3 | hue 0.2",
        "convert f32 | contrast 0.7 | resize 50% | cast f16",
        "median 3 | absdiff (flip x | gaussian 1) (resize 9x9 | resize 29x23)",
        "resize 3x3 | lowpass 0.2",
    ],
)
def test_geometry(text, chunks):
    image = noise((23, 29, 4))
    check(text, image, (*chunks, 4), alpha=None if "lowpass" in text else 3)


def numbered(side, count, read):
    """Chunks that note in `read` when they are computed."""

    def chunk(block_id):
        read.append(block_id)
        return np.full((side, side), 7, np.uint8)

    return da.map_blocks(chunk, chunks=((side,) * count,) * 2, dtype=np.uint8, meta=np.empty((0, 0), np.uint8))


@pytest.mark.parametrize("text", ["pad 5 border=wrap", "box 5 border=wrap", "max (rotate 180)", "resize 900x900"])
def test_a_chunk_reads_only_what_it_needs(text):
    read = []
    lazy = pixfuse.dask.apply(text, numbered(30, 10, read))
    assert all(20 <= length <= 45 for lengths in lazy.chunks for length in lengths)
    assert (lazy.blocks[0, 0].compute() == 7).all()
    assert len(read) <= 9


def test_no_task_that_shrinks_takes_the_whole_array(monkeypatch):
    sizes, run_step = [], pixfuse._native.run_step

    def noting(steps, index, wanted, source, *others):
        sizes.append(max(source[0].shape))
        run_step(steps, index, wanted, source, *others)

    monkeypatch.setattr(pixfuse._native, "run_step", noting)
    lazy = check("resize 30x30 filter=area", noise((300, 300)), 30)
    assert lazy.numblocks == (1, 1)
    assert max(sizes) <= 60


def test_planning_allocates_no_image():
    lazy = pixfuse.dask.apply("gaussian 2 | median 3 | rotate 90 | resize 100000x100000", numbered(10**6, 2, []))
    assert lazy.shape == (100000, 100000)


@pytest.mark.parametrize("chunks", [-1, (2, 7, 9, 3)])
@pytest.mark.parametrize("mirror", [0, 1])
def test_parameters(chunks, mirror):
    image, flat, other = noise((2, 20, 30, 3)), noise((20, 30, 3), seed=2), noise((2, 20, 30, 3), seed=3)
    text = "gaussian $s | min (load $flat | equalize) | max (load $other) | flip x when=$mirror | resize ${w}x9"
    params = {"other": da.from_array(other, 11), "s": 1.5, "flat": flat, "mirror": mirror, "w": np.int64(12)}
    result = pixfuse.dask.apply(text, da.from_array(image, chunks), params=params).compute()
    plain = f"gaussian 1.5 | min (load flat | equalize) | max (load other) {'| flip x' * mirror} | resize 12x9"
    for n in range(2):
        assert_same(result[n], Pipeline(plain, flat=flat, other=other[n])(image[n]))
    with pytest.raises(TypeError, match="typo"):
        pixfuse.dask.apply(text, da.from_array(image, chunks), params={**params, "typo": 1})
    with pytest.raises(TypeError, match=r"no value for \$x, \$y"):
        pixfuse.dask.apply("crop $x $y 5 5", da.from_array(image, chunks))


def test_workers_in_other_processes():
    image, pipeline = noise((20, 30)), Pipeline("min (load flat) | equalize | rotate 90", flat=noise((20, 30), seed=2))
    lazy = pixfuse.dask.apply(pipeline, da.from_array(image, 15))
    assert_same(lazy.compute(scheduler="processes", num_workers=1), pipeline(image))


def test_a_worker_that_would_plan_other_steps_says_so(monkeypatch):
    lazy = pixfuse.dask.apply("invert | box 3 | gamma 2", da.from_array(noise((20, 30)), 10))
    monkeypatch.setenv("PIXFUSE_FUSE", "0")
    with pytest.raises(RuntimeError, match="PIXFUSE_FUSE"):
        lazy.compute()


def test_whole_images_take_any_stage():
    lazy = check("cover 8x6 | equalize | rotate 90", noise((5, 20, 30, 3)), (2, 20, 30, 1), out_layout="nchw")
    assert lazy.chunks[0] == (2, 2, 1)


def test_nothing_is_computed_until_asked_and_then_only_the_neighbours():
    read = []
    lazy = pixfuse.dask.apply("gaussian 2 | invert", numbered(1000, 20, read))
    assert not read
    assert (lazy[:10, :10].compute() == 248).all()
    assert set(read) == {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gray | lowpass 0.1", "lowpass 0.1.*: it needs the whole image at once, so it cannot be chunked"),
        ("sub (fftshift)", "fftshift.*: .* cannot be chunked"),
        ("resize 40x40 | lowpass 0.1", "lowpass .* cannot be chunked"),
        ("channel 5", "channel"),
    ],
)
def test_a_stage_that_cannot_be_chunked_says_so(text, message):
    with pytest.raises(pixfuse.PipelineError, match=message):
        pixfuse.dask.apply(text, da.from_array(noise((20, 30)), 10))


def test_wrong_arrays():
    array = da.from_array(noise((20, 30)), 10)
    with pytest.raises(TypeError, match="int64"):
        pixfuse.dask.apply("invert", array.astype("int64"))
    with pytest.raises(TypeError, match=r"takes a Dask array .* not a NumPy array; try dask\.array\.from_array$"):
        pixfuse.dask.apply("invert", noise((20, 30)))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        pixfuse.dask.apply("invert", array[array[:, 0] > 5])
    with pytest.raises(TypeError, match=r"pixfuse\.dask\.apply"):
        pixfuse.invert(array)


def test_the_rule_for_layouts_holds_for_the_array_and_not_for_its_chunks():
    with pytest.raises(ValueError, match="layout="):
        pixfuse.dask.apply("invert", da.from_array(noise((3, 20, 30)), 10))
    check("box 3 | otsu", noise((12, 12, 6)), 3)
    check("box 3", noise((2, 4, 4, 6)), (1, 4, 4, 6), layout="nhwc")


def test_bool_and_the_other_byte_order():
    check("box 3", noise((12, 12)) > 99, 5)
    check("box 3 | equalize", noise((12, 12), "uint16").astype(">u2"), 5)


def test_a_marked_alpha_is_never_filtered_as_colour():
    image = pixfuse.Pipeline("")(noise((12, 12, 4)), alpha=3)
    check("invert | box 3", image, 5)
    flipped = da.from_array(image, (5, 5, 4))[::-1]
    with pytest.raises(ValueError, match="alpha="):
        pixfuse.dask.apply("invert", flipped).compute(scheduler="synchronous")
    assert_same(pixfuse.dask.apply("invert", flipped, alpha=3).compute(), pixfuse.invert(image[::-1]))


@pytest.mark.parametrize("chunks", [-1, 5])
@pytest.mark.parametrize("pickled", [False, True])
def test_each_pipeline_has_the_files_as_they_were(tmp_path, chunks, pickled):
    image, pipelines = np.ones((12, 12), np.uint8), []
    for level in (10, 20):
        pixfuse.write(tmp_path / "f.png", np.full_like(image, level))
        (tmp_path / "weight").write_text(str(level // 10))
        pipelines.append(Pipeline(f"correlate @{tmp_path}/weight | add (load {tmp_path}/f.png)"))
    (tmp_path / "f.png").unlink()
    results = [pixfuse.dask.apply(pipeline, da.from_array(image, chunks)) for pipeline in pipelines]
    results = da.compute(*(pickle.loads(optional_module("cloudpickle").dumps(results)) if pickled else results))
    assert [np.unique(result).tolist() for result in results] == [[11], [22]]
    assert pixfuse.stack(image, *pipelines)[0, 0].tolist() == [11, 22]
