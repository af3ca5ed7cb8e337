"""PyTorch's tensors in host memory."""

import numpy as np
import pytest
from samples import assert_same, median, noise, optional_module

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
    with pytest.raises(TypeError, match="float64"):
        MEDIAN(torch.ones(4, 4, dtype=torch.float64))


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
