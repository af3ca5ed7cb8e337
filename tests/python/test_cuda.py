"""PyTorch's, CuPy's and JAX's arrays on a GPU."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import TYPES, assert_same, go_without, median, noise, optional_module
from scipy import ndimage

import pixfuse

if not any(device.name == "cuda:0" for device in pixfuse.devices()):
    go_without("cuda", "there is no CUDA device")

MEDIAN = pixfuse.Pipeline("median 5x3")
# It has scratch memory between its passes.
TWO_PASSES = pixfuse.Pipeline("median 5x3 | erode 31")
# About a tenth of a second.
DELAY_CYCLES = 200_000_000


def two_passes(image):
    return ndimage.minimum_filter(median(image), 31)


class Torch:
    def __init__(self):
        self.module = optional_module("torch")
        self.kind, self.new_stream = self.module.Tensor, self.module.cuda.Stream

    def upload(self, array):
        return self.module.from_numpy(array).cuda()

    def download(self, array):
        return array.cpu().numpy()

    def using(self, stream):
        return self.module.cuda.stream(stream)

    def delay(self):
        self.module.cuda._sleep(DELAY_CYCLES)

    def is_busy(self, stream):
        return not stream.query()

    def allocated(self):
        return self.module.cuda.memory_allocated()


class CuPy:
    def __init__(self):
        self.module = optional_module("cupy")
        self.kind, self.upload, self.download = self.module.ndarray, self.module.asarray, self.module.asnumpy
        source = 'extern "C" __global__ void spin(long long n) { for (n += clock64(); clock64() < n;); }'
        self.spin = self.module.RawKernel(source, "spin")

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def using(self, stream):
        return stream

    def delay(self):
        self.spin((1,), (1,), (np.int64(DELAY_CYCLES),))

    def is_busy(self, stream):
        return not stream.done

    def allocated(self):
        return self.module.get_default_memory_pool().used_bytes()


@pytest.fixture(scope="module", params=[Torch, CuPy])
def gpu(request):
    return request.param()


@pytest.mark.parametrize("dtype", TYPES)
def test_the_same_kind_comes_back_from_its_own_allocator(gpu, dtype):
    image = noise((200, 300, 3), dtype)
    resident = gpu.upload(image)
    before = gpu.allocated()
    result = MEDIAN(resident)
    assert (type(result), result.device) == (gpu.kind, resident.device)
    assert image.nbytes <= gpu.allocated() - before < 2 * image.nbytes
    assert_same(gpu.download(result), median(image))


def test_slices_flips_and_planes(gpu):
    image = noise((60, 70, 3))
    resident, planes = gpu.upload(image), gpu.upload(image.transpose(2, 0, 1).copy())
    assert_same(gpu.download(MEDIAN(resident[3::2, 5:-1])), median(image[3::2, 5:-1]))
    assert_same(gpu.download(MEDIAN(planes, layout="chw", out_layout="hwc")), median(image))
    assert_same(gpu.download(MEDIAN(resident, out_layout="chw")), median(image).transpose(2, 0, 1))
    if isinstance(gpu, CuPy):
        assert_same(gpu.download(MEDIAN(resident[::-1, ::-1, ::-1])), median(image[::-1, ::-1, ::-1]))


def test_a_run_waits_its_turn_on_the_current_stream_and_the_host_does_not(gpu):
    image = noise((500, 600))
    late, source, stream = gpu.upload(image), gpu.upload(np.zeros_like(image)), gpu.new_stream()
    gpu.download(source)
    with gpu.using(stream):
        for fill in (source * 0, late):
            gpu.delay()
            source[...] = fill
            result = TWO_PASSES(source)
            was_busy = gpu.is_busy(stream)
            found = gpu.download(result)
    assert was_busy
    assert_same(found, two_passes(image))


def test_streams_and_threads_do_not_share_scratch_memory(gpu):
    images = [noise((2000, 2000), seed=seed) for seed in range(4)]
    shared = gpu.new_stream()
    streams = [gpu.new_stream(), gpu.new_stream(), shared, shared]

    def run(image, stream):
        with gpu.using(stream):
            resident = gpu.upload(image)
            TWO_PASSES(resident)
            gpu.delay()
            results = [TWO_PASSES(resident) for _ in range(20)]
            return [gpu.download(result) for result in results]

    with ThreadPoolExecutor(4) as pool:
        for image, results in zip(images, pool.map(run, images, streams), strict=True):
            wanted = TWO_PASSES(image, device="cpu")
            assert all(np.array_equal(result, wanted) for result in results)


def test_a_program_may_go_while_its_run_is_still_to_come(gpu):
    image = noise((500, 600))
    with gpu.using(gpu.new_stream()):
        resident = gpu.upload(image)
        TWO_PASSES(resident * 0)
        gpu.delay()
        result = TWO_PASSES(resident)
        pixfuse.clear_cache()
        assert_same(gpu.download(result), two_passes(image))


def test_values_wait_for_the_stream(gpu):
    otsu = pixfuse.Pipeline("otsu")
    with gpu.using(gpu.new_stream()):
        source = gpu.upload(np.array([[10, 200]] * 4, np.uint8))
        for level in (11, 12, 13):
            gpu.delay()
            source += 1
            assert otsu.with_values(source)[1] == {"otsu": level}


def test_out_and_devices(gpu):
    image = noise((40, 50))
    source, out = gpu.upload(image), gpu.upload(np.zeros_like(image))
    assert MEDIAN(source, out=out, device="cuda") is out
    assert_same(gpu.download(out), median(image))
    with pytest.raises(ValueError, match="overlaps the input"):
        MEDIAN(source, out=source)
    with pytest.raises(ValueError, match="on the image's device"):
        MEDIAN(source, out=np.empty_like(image))
    with pytest.raises(ValueError, match="stays there"):
        MEDIAN(source, device="cpu")


def test_operands_and_files(gpu, tmp_path):
    image, other = noise((40, 50)), noise((40, 50), seed=2)
    with gpu.using(gpu.new_stream()):
        for operand in (other, gpu.upload(other)):
            pixfuse.write(tmp_path / "a.png", pixfuse.max(gpu.upload(image), operand))
            assert_same(pixfuse.read(tmp_path / "a.png"), np.maximum(image, other))


@pytest.mark.parametrize("dtype", TYPES)
def test_a_second_image_stays_on_the_device(gpu, dtype):
    image, other = noise((40, 50, 3), dtype), noise((40, 50), dtype, seed=2)
    stream = gpu.new_stream()
    with gpu.using(stream):
        first, second = gpu.upload(image), gpu.upload(other)
        for _ in range(2):
            gpu.delay()
            result = pixfuse.max(first, second)
            was_busy = gpu.is_busy(stream)
            assert_same(gpu.download(result), np.maximum(image, other[..., None]))
    assert was_busy


def test_new_values_do_not_disturb_runs_that_are_still_to_come(gpu):
    image, pipeline = noise((300, 400, 3)), pixfuse.Pipeline("crop $x 0 $w 200 | gaussian $sigma | flip x when=$mirror")
    # More than a caller has programs, so that each is bound again.
    several = [{"x": n, "w": 100 + 9 * n, "sigma": 1 + n / 100, "mirror": n % 2} for n in range(20)]
    with gpu.using(gpu.new_stream()):
        resident = gpu.upload(image)
        for _ in range(2):
            gpu.delay()
            results = [pipeline(resident, params=params) for params in several]
        for params, result in zip(several, results, strict=True):
            assert_same(gpu.download(result), pipeline(image, params=params, device="cpu"))


def test_a_number_may_be_on_the_gpu(gpu):
    image = noise((40, 50))
    result = pixfuse.Pipeline("min $top")(gpu.upload(image), params={"top": gpu.upload(np.array([3, 99])).max()})
    assert_same(gpu.download(result), np.minimum(image, 99))


@pytest.mark.parametrize("shape", [(2, 3, 40, 50), (1, 3, 40, 50), (3, 40, 50), (40, 50)])
def test_an_operand_is_read_where_it_lies_on_each_run(gpu, shape):
    batch, pipeline, stream = noise((2, 3, 40, 25)), pixfuse.Pipeline("max (load $b)"), gpu.new_stream()
    with gpu.using(stream):
        first, out = gpu.upload(batch), gpu.upload(np.zeros_like(batch))
        for seed in (2, 3):
            other = noise(shape, seed=seed)
            second = gpu.upload(other)[..., ::2]
            before = gpu.allocated()
            gpu.delay()
            pipeline(first, layout="nchw", out=out, params={"b": second})
            was_busy = gpu.is_busy(stream)
            assert gpu.allocated() <= before
            assert_same(gpu.download(out), np.maximum(batch, other[..., ::2]))
    assert was_busy


def test_operands_that_pass_through_the_host(gpu):
    image, other = noise((40, 50), "float32"), noise((40, 50), "float32", seed=2)
    wanted, total = np.maximum(image, other), gpu.upload(other)
    assert_same(pixfuse.max(image, total), wanted)
    assert_same(gpu.download(pixfuse.max(gpu.upload(image), gpu.upload(other.astype(np.float64)))), wanted)
    assert_same(gpu.download(pixfuse.max(gpu.upload(image), total, out=total)), wanted)


def test_jax():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = optional_module("jax")
    for device in (jax.devices()[0], jax.devices("cpu")[0]):
        arrays = [jax.device_put(noise((40, 50), seed=seed), device) for seed in range(2)]
        results = [MEDIAN(array) for array in arrays]
        for array, result in zip(arrays, results, strict=True):
            assert (type(result), result.device) == (type(array), device)
            assert_same(np.asarray(result), median(np.asarray(array)))
