"""The mark of alpha through NumPy's operations. The samples say where alpha truly is: it alone is above 200."""

import copy
import pickle
import random

import numpy as np
import pytest
from samples import assert_same, noise

import pixfuse


def rgba(shape=(4, 4, 4)):
    samples = noise(shape) // 4
    samples[..., 3] = 255 - samples[..., 3] // 2
    return pixfuse.Pipeline("")(samples, alpha=3)


KEPT = {
    "rows": lambda a: a[1:],
    "window": lambda a: a[::-1, 2:],
    "rows and the rest": lambda a: a[1:, ...],
    "in and out of a batch": lambda a: a[None][0],
    "reversed channels": lambda a: a[..., ::-1],
    "some channels": lambda a: a[:, :, 2:, ...],
    "listed channels": lambda a: a[..., [3, 2, 1, 0]],
    "listed rows": lambda a: a[[2, 0]],
    "masked rows": lambda a: a[np.array([True, False, True, True])],
    "grid": lambda a: a[np.ix_([0, 2], [3, 1])],
    "map of pixels": lambda a: a[noise((5, 6)) % 4, noise((5, 6), seed=2) % 4],
    "copy": lambda a: a.copy(),
    "np.copy": np.copy,
    "copy.copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda a: pickle.loads(pickle.dumps(a)),
    "view": lambda a: a.view(),
    "astype": lambda a: a.astype(np.float32),
    "arithmetic": lambda a: (a / 255 * 255).round().clip(0, 255).astype(np.uint8),
    "where": lambda a: np.where(a[..., :1] > 9, a, a[::-1]),
    "mean of a batch": lambda a: np.stack([a, a[::-1]]).mean(0).astype(np.uint8),
    "rot90": np.rot90,
    "rot90 thrice": lambda a: np.rot90(a, 3),
    "flip": np.flip,
    "fliplr": np.fliplr,
    "transpose": lambda a: a.transpose(1, 0, 2),
    "swapaxes": lambda a: np.swapaxes(a, 0, 1),
    "to planes and back": lambda a: np.moveaxis(a.transpose(2, 0, 1).copy(), 0, -1),
    "T twice": lambda a: a.T.T,
    "pad": lambda a: np.pad(a, ((1, 2), (3, 0), (0, 0)), "edge"),
    "stack": lambda a: np.stack([a, np.asarray(a)]),
    "concatenate": lambda a: np.concatenate([a, a]),
    "hstack": lambda a: np.hstack([a, a]),
    "put together again": lambda a: np.dstack([a[..., 0], a[..., 3:], a[..., 1]]),
    "split": lambda a: np.split(a, 2, axis=1)[1],
    "roll": lambda a: np.roll(a, (1, 2), axis=(0, 1)),
    "rolled channels": lambda a: np.roll(a, 1, -1),
    "repeat": lambda a: np.repeat(a.repeat(2, 0), 2, 1),
    "tile": lambda a: np.tile(a, (2, 3, 1)),
    "take": lambda a: np.take(a, [3, 0], axis=2),
    "delete": lambda a: np.delete(a, 1, 0),
    "reshape": lambda a: a.reshape(2, 2, 4, 4),
    "expand_dims": lambda a: np.squeeze(np.expand_dims(a, 0)),
    "broadcast_to": lambda a: np.broadcast_to(a, (2, 4, 4, 4)),
}


@pytest.mark.parametrize("name", KEPT)
def test_alpha_is_followed(name):
    changed, wanted = KEPT[name](rgba()), KEPT[name](np.asarray(rgba()))
    assert_same(changed, wanted)
    assert [changed.alpha] == np.flatnonzero(wanted.reshape(-1, wanted.shape[-1]).min(0) > 200).tolist()
    assert_same(pixfuse.invert(changed)[..., changed.alpha], wanted[..., changed.alpha])


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a[..., :3],
        lambda a: a[..., 3],
        lambda a: a[0],
        lambda a: a[None][..., 3],
        lambda a: a[..., [3, 3, 3]],
        lambda a: a[..., :3] * (a[..., 3:] > 0),
        lambda a: a[..., :1] * (a[..., 3:] > 0),
        np.asarray,
    ],
)
def test_without_alpha_an_array_is_plain(change):
    changed = change(rgba())
    assert type(changed) is np.ndarray
    assert_same(changed, change(np.asarray(rgba())))


@pytest.mark.parametrize(
    "change",
    [
        lambda a: np.einsum("hwc->whc", a),
        lambda a: np.roll(a, 4),
        lambda a: a @ np.eye(4, dtype=np.uint8),
        lambda a: np.pad(a, ((1, 1), (1, 1), (1, 0))),
        lambda a: np.maximum(a, a[..., ::-1]),
    ],
)
def test_an_alpha_that_cannot_be_followed_must_be_named(change):
    changed = change(rgba())
    with pytest.raises(ValueError, match="alpha="):
        pixfuse.invert(changed)
    assert_same(pixfuse.invert(changed, alpha=None), 255 - np.asarray(changed))


def test_alpha_among_planes():
    image = rgba((3, 2, 4))
    planes = pixfuse.invert(image.transpose(2, 0, 1), layout="chw")
    assert_same(planes[3], image[..., 3])
    assert_same(pixfuse.invert(planes, layout="chw", out_layout="hwc"), image)
    with pytest.raises(ValueError, match="layout="):
        pixfuse.invert(planes)


def test_random_indices_never_mark_another_channel():
    draw, image, marked = random.Random(1), rgba((4, 4, 4, 4)), 0
    keys = [
        0,
        3,
        None,
        ...,
        slice(None),
        slice(None),
        slice(1, None),
        slice(None, None, -1),
        [3, 0],
        [[1], [3]],
        [3],
        True,
    ]
    for _ in range(3000):
        index = tuple(draw.choices([*keys, np.arange(4) % 3 == 0], k=draw.randint(1, 5)))
        try:
            wanted = np.asarray(image)[index]
        except IndexError:
            continue
        if alpha := getattr(image[index], "_marks", None) and image[index]._marks.alpha:
            channels = np.moveaxis(wanted, alpha.axis, -1) > 200
            assert (channels == (np.arange(channels.shape[-1]) == alpha.channel)).all(), index
            marked += 1
    assert marked > 1000


def test_a_marked_array_reduces_to_plain_numbers_and_changes_in_place():
    image = rgba()
    assert type(image.max()) is np.uint8
    image //= 2
    assert image.alpha == 3


def test_out_takes_the_mark_of_the_result():
    out = rgba()
    assert pixfuse.channel(rgba(), 3, 0, 1, 2, out=out).alpha == 0
