"""PyTorch's, CuPy's and JAX's arrays on a GPU."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import TRAIN, TYPES, assert_same, crops, go_without, jpeg, median, noise, one_by_one, optional_module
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


def test_volumes_are_read_and_written_where_they_lie(gpu):
    volumes, flat = noise((3, 2, 7, 20, 31)), noise((2, 20, 31), seed=2)
    resident, out = gpu.upload(volumes), gpu.upload(np.zeros((3, 2, 20, 31), np.uint8))
    pipeline = pixfuse.Pipeline("max (load $flat) | median 3x3x3 | project min")
    assert pipeline(resident, layout="ncdhw", params={"flat": gpu.upload(flat)}, out=out) is out
    medians = ndimage.median_filter(np.maximum(volumes, flat[:, None]), (1, 1, 3, 3, 3), mode="mirror")
    assert_same(gpu.download(out), medians.min(2))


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


FILES = [jpeg(300 + 7 * number, 260 - 3 * number, number) for number in range(40)]


def training_batch():
    return np.stack(one_by_one(TRAIN, FILES, crops(40), out_layout="chw"))


def test_files_are_decoded_into_out_in_the_order_of_its_stream(gpu):
    wanted = training_batch()
    out, stream = gpu.upload(np.zeros_like(wanted)), gpu.new_stream()
    gpu.download(out)
    for _ in range(2):
        with gpu.using(stream):
            gpu.delay()
            out[...] = 7
            assert TRAIN.batch(FILES, params=crops(40), out=out, out_layout="nchw") is out
            assert_same(gpu.download(out), wanted)


def test_a_batch_of_resident_arrays_gives_their_kind_and_does_not_wait(gpu):
    wanted, stream = training_batch(), gpu.new_stream()
    with gpu.using(stream):
        arrays = [gpu.upload(pixfuse.read(file)) for file in FILES]
        TRAIN.batch(arrays, params=crops(40), out_layout="nchw")
        stream.synchronize()
        gpu.delay()
        result = TRAIN.batch(arrays, params=crops(40), out_layout="nchw")
        assert gpu.is_busy(stream)
        assert type(result) is gpu.kind
        assert_same(gpu.download(result), wanted)
        params = crops(40) | {"x": gpu.upload(crops(40)["x"])}
        mixed = TRAIN.batch([*FILES[:20], *arrays[20:]], params=params, out_layout="nchw")
        assert_same(gpu.download(mixed), wanted)
        for found, file in zip(MEDIAN.batch(arrays[:3]), FILES[:3], strict=True):
            assert_same(gpu.download(found), median(pixfuse.read(file)))


def test_files_without_out_stay_on_the_gpu_and_are_lent(gpu):
    result = TRAIN.batch(FILES, params=crops(40), out_layout="nchw", device="cuda:0")
    assert (type(result), result.__dlpack_device__()) == (pixfuse.DeviceArray, (2, 0))
    borrowed = gpu.module.from_dlpack(result)
    del result
    TRAIN.batch(FILES[::-1], params=crops(40), out_layout="nchw", device="cuda:0")
    assert_same(gpu.download(borrowed), training_batch())
    decoded = pixfuse.Pipeline("").batch(FILES, device="cuda:0")
    assert_same(gpu.download(gpu.module.from_dlpack(decoded[3])), pixfuse.read(FILES[3]))
    assert_same(np.asarray(TRAIN.batch(decoded, params=crops(40), out_layout="nchw")), training_batch())


def test_a_batch_has_one_device(gpu):
    image = noise((20, 30))
    with pytest.raises(ValueError, match="stays there"):
        MEDIAN.batch([gpu.upload(image)], device="cpu")
    with pytest.raises(ValueError, match="out must be"):
        MEDIAN.batch([gpu.upload(image)], out=image[None].copy())
    with pytest.raises(ValueError, match="one library"):
        MEDIAN.batch([Torch().upload(image), CuPy().upload(image)])
    out = gpu.upload(np.ones((2, 20, 30), np.uint8))
    assert list(MEDIAN.batch([b"no image", image], out=out, errors="report")[1]) == [0]
    assert_same(gpu.download(out), np.stack([image * 0, median(image)]))


def test_a_loader_does_not_overwrite_what_a_slow_loop_has_yet_to_read():
    torch, params = optional_module("torch"), {"x": 3, "y": 5, "w": 200, "h": 100, "mirror": 1}
    loader, copies = pixfuse.loader(FILES, TRAIN, 4, params, device=torch.device("cuda")), []
    for images, labels in loader:
        torch.cuda._sleep(DELAY_CYCLES // 4)
        copies.append((images.clone(), labels.clone()))
    images, labels = (torch.cat(parts).cpu().numpy() for parts in zip(*copies, strict=True))
    assert_same(images, np.stack(one_by_one(TRAIN, FILES, params)))
    assert labels.tolist() == list(range(40))
