"""PyTorch's tensors in host memory."""

import numpy as np
import pytest
from samples import TRAIN, assert_same, crops, go_without, jpeg, median, noise, one_by_one, optional_module

import pixfuse

torch = optional_module("torch")

MEDIAN = pixfuse.Pipeline("median 5x3")


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_strided_tensor_gives_a_tensor(dtype):
    image = noise((20, 30, 3), dtype)
    result = MEDIAN(torch.from_numpy(image).permute(2, 0, 1)[:, 2::2], layout="chw")
    assert type(result) is torch.Tensor
    assert result.is_contiguous()
    assert_same(result.permute(1, 2, 0).numpy(), median(image[2::2]))


def test_tensors_as_operands_and_in_files(tmp_path):
    image, other = noise((8, 9)), noise((8, 9), seed=2)
    pixfuse.write(tmp_path / "a.png", pixfuse.max(torch.from_numpy(image), torch.from_numpy(other)))
    assert_same(pixfuse.read(tmp_path / "a.png"), np.maximum(image, other))


def test_tensors_as_parameters():
    image, other = noise((2, 3, 8, 9)), noise((9, 8, 3), seed=2).T
    pipeline = pixfuse.Pipeline("flip x when=$mirror | max (load $other) | min $top")
    params = {"mirror": torch.tensor(True), "other": torch.from_numpy(other), "top": torch.tensor(200)}
    result = pipeline(torch.from_numpy(image), layout="nchw", params=params)
    assert_same(result.numpy(), np.maximum(image[..., ::-1], other).clip(0, 200).astype(np.uint8))
    with pytest.raises(TypeError, match="one real number"):
        pipeline(torch.from_numpy(image), layout="nchw", params=params | {"top": torch.ones(1)})
    halves = pixfuse.mul(torch.ones(4, 4), torch.full((4, 4), 0.5, dtype=torch.float64))
    assert_same(halves.numpy(), np.full((4, 4), 0.5, np.float32))


def test_bool_is_black_and_white():
    mask = noise((8, 9)) > 99
    assert_same(pixfuse.invert(torch.from_numpy(mask)).numpy(), ~mask * np.uint8(255))


def test_gradients_are_never_silently_wrong():
    weights = torch.ones(4, 4, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        MEDIAN(weights)
    with torch.no_grad():
        assert not MEDIAN(weights).requires_grad
    with pytest.raises(ValueError, match="resolve_neg"):
        MEDIAN(torch.ones(4, 4, dtype=torch.complex64).conj().imag)
    with pytest.raises(TypeError, match="int64"):
        MEDIAN(torch.ones(4, 4, dtype=torch.int64))


@pytest.mark.skipif(torch.__version__ < "2.1", reason="this PyTorch cannot be told of a change in place")
def test_autograd_knows_that_out_changed():
    saved = torch.zeros(4, 4)
    loss = (torch.ones(4, 4, requires_grad=True) * saved).sum()
    MEDIAN(torch.ones(4, 4), out=saved)
    with pytest.raises(RuntimeError, match="inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert MEDIAN(torch.ones(4, 4), out=torch.zeros(4, 4)).min() == 1


class Photos(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, seed):
        return MEDIAN(torch.from_numpy(noise((300, 400, 3), seed=seed)), out_layout="chw")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_data_loader_workers():
    photos = Photos()
    photos[0]
    loader = torch.utils.data.DataLoader(photos, 2, num_workers=2, multiprocessing_context="fork", timeout=60)
    batch = torch.cat(list(loader)).permute(0, 2, 3, 1).numpy()
    assert_same(batch, np.stack([median(noise((300, 400, 3), seed=seed)) for seed in range(4)]))


def test_a_batch_of_tensors_or_into_one():
    files, params = [jpeg(50 + at, 40, at) for at in range(3)], crops(3)
    wanted = np.stack(one_by_one(TRAIN, files, params, out_layout="chw"))
    options = {"params": {name: torch.as_tensor(value) for name, value in params.items()}, "out_layout": "nchw"}
    planes = [torch.from_numpy(pixfuse.read(file)).permute(2, 0, 1) for file in files]
    encoded = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]
    out = torch.empty(wanted.shape, dtype=torch.float16, memory_format=torch.channels_last)
    assert_same(TRAIN.batch(planes, layout="chw", **options).numpy(), wanted)
    assert_same(TRAIN.batch(encoded, device=torch.device("cpu"), **options).numpy(), wanted)
    assert_same(TRAIN.batch(files, out=out, **options).numpy(), wanted)


def test_each_tensor_of_a_batch_is_converted_or_refused_as_it_is_alone():
    image = noise((20, 30))
    plain, floats = torch.from_numpy(image), torch.ones(20, 30)
    assert_same(MEDIAN.batch([plain, plain > 99])[1].numpy(), median((image > 99).astype(np.uint8) * 255))
    with pytest.raises(ValueError, match="item 1: the tensor requires a gradient"):
        MEDIAN.batch([floats, floats.clone().requires_grad_()])
    with pytest.raises(ValueError, match="item 1: the tensor is a negated view"):
        MEDIAN.batch([floats, torch.complex(floats, floats).conj().imag])


@pytest.mark.parametrize("kind", ["cpu", "cuda"])
def test_a_model_learns_from_a_loader(kind):
    if kind == "cuda" and not torch.cuda.is_available():
        go_without("cuda", "PyTorch has no CUDA device")
    device, classes = torch.device(kind), [number % 2 for number in range(16)]
    files = [pixfuse.encode(noise((40, 50, 3), seed=at) // 2 + 127 * (at % 2), "jpeg") for at in range(16)]
    options = {"labels": classes, "shuffle": True, "device": device, "out_layout": "nchw"}
    loader = pixfuse.loader(files, TRAIN, 8, lambda draw: crops(len(draw.indices)), **options)
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 12 * 16, 2)).to(device)
    for _ in range(5):
        for images, labels in loader:
            assert (images.device.type, images.dtype, labels.device.type) == (kind, torch.float16, kind)
            loss = torch.nn.functional.cross_entropy(model(images.float()), labels)
            with torch.no_grad():
                for weights, slope in zip(
                    model.parameters(), torch.autograd.grad(loss, list(model.parameters())), strict=True
                ):
                    weights -= 0.01 * slope
    assert loss < 0.05
