"""pixfuse.loader."""

import threading

import numpy as np
import pytest
from samples import TRAIN, assert_same, jpeg, one_by_one

import pixfuse


@pytest.fixture
def paths(tmp_path):
    for number in range(11):
        (tmp_path / f"{number:02}.jpg").write_bytes(jpeg(40 + number, 50 - number, number))
    return sorted(tmp_path.iterdir())


def order_of(loader):
    return [indices.tolist() for _, indices in loader]


def pixels(count):
    return [np.zeros((1, 1), np.uint8)] * count


def test_batches_have_their_files_parameters_and_labels_and_stay(paths):
    drawn = {}

    def params(draw):
        x, y = draw.random.integers(draw.widths - 19), draw.random.integers(draw.heights - 19)
        assert (draw.widths.tolist(), draw.heights.tolist()) == (
            (40 + draw.indices).tolist(),
            (50 - draw.indices).tolist(),
        )
        drawn[tuple(draw.indices)] = {"x": x, "y": y, "w": 20, "h": 20, "mirror": draw.epoch}
        return drawn[tuple(draw.indices)]

    options = {"params": params, "labels": range(100, 111), "shuffle": True, "out_layout": "nchw"}
    batches = list(pixfuse.loader(paths, TRAIN, 4, **options))
    assert [len(images) for images, _ in batches] == [4, 4, 3]
    for images, labels in batches:
        files = [paths[label - 100] for label in labels]
        assert_same(images, np.stack(one_by_one(TRAIN, files, drawn[tuple(labels - 100)], out_layout="chw")))
    for again, batch in zip(pixfuse.loader(paths, TRAIN, 4, ahead=1, **options), batches, strict=True):
        assert_same(again.images, batch.images)


@pytest.mark.parametrize("labels", [["cat", "dog"], [[1, 2], [3]], [{"a": 1}, None]])
def test_labels_that_are_no_array(labels):
    assert [batch.labels for batch in pixfuse.loader(pixels(2), "invert", 2, labels=labels)] == [labels]


def test_each_epoch_has_another_order_which_can_be_resumed():
    def make(**options):
        return pixfuse.loader(pixels(30), "invert", 30, **{"shuffle": True} | options)

    loader, resumed = make(), make()
    first, second = order_of(loader), order_of(loader)
    assert first != second
    assert [sorted(first[0])] == [sorted(second[0])] == order_of(make(shuffle=False)) == [list(range(30))]
    resumed.set_epoch(1)
    assert order_of(resumed) == second
    assert order_of(make(seed=1)) not in (first, second)


@pytest.mark.parametrize(("size", "world"), [(1, 1), (1, 3), (2, 3), (4, 2)])
@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_share_the_files_in_equal_numbers_of_batches(size, world, drop_last):
    for count in range(18):
        options = {"shuffle": True, "drop_last": drop_last}
        loaders = [pixfuse.loader(pixels(count), "", size, shard=(rank, world), **options) for rank in range(world)]
        orders = [order_of(loader) for loader in loaders]
        assert {len(order) for order in orders} == {len(loader) for loader in loaders} == {len(orders[0])}
        lengths = {len(batch) for order in orders for batch in order}
        assert lengths <= ({size} if drop_last else set(range(1, size + 1)))
        taken = [index for order in orders for batch in order for index in batch]
        assert len(set(taken)) == (count - count % (size * world) if drop_last else count)
        # A file comes twice only where a batch would otherwise be empty.
        assert len(taken) == max(len(set(taken)), world * len(orders[0]))


def test_leaving_early_ends_the_threads_and_the_work():
    before, calls = threading.active_count(), []
    for _ in pixfuse.loader(pixels(100), "invert", 1, lambda draw: calls.append(draw) or {}):
        assert threading.active_count() > before
        break
    assert threading.active_count() == before
    assert len(calls) <= 3


@pytest.mark.parametrize("params", [None, lambda draw: {}])
def test_files_that_fail_are_named(paths, params):
    paths[5].write_bytes(paths[5].read_bytes()[:-200])
    paths[8].unlink()
    batches = iter(pixfuse.loader(paths, "resize 8x8", 4, params))
    next(batches)
    with pytest.raises(OSError, match=r"05\.jpg") as caught:
        next(batches)
    assert (caught.value.index, "item" in str(caught.value)) == (5, False)
    with pytest.raises(FileNotFoundError, match=r"08\.jpg"):
        list(pixfuse.loader(paths[6:], "resize 8x8", 4, params))
    with pytest.warns(pixfuse.DamageWarning, match=r"skipped .*0[58]\.jpg"):
        batches = list(pixfuse.loader(paths, "resize 8x8", 4, params, errors="skip"))
    assert [indices.tolist() for _, indices in batches] == [[0, 1, 2, 3], [4, 6, 7], [9, 10]]
    assert_same(batches[1].images[1], pixfuse.resize(pixfuse.read(paths[6]), (8, 8)))


@pytest.mark.parametrize(
    "options",
    [{"batch_size": 0}, {"shard": (2, 2)}, {"shard": (-1, 2)}, {"labels": [1]}, {"errors": "x"}, {"ahead": 0}],
)
def test_wrong_options(options):
    with pytest.raises(ValueError, match=r"must be|labels for"):
        pixfuse.loader(pixels(3), "invert", **{"batch_size": 2} | options)


def test_skipping_gives_no_empty_batch_and_hides_no_mistake(paths):
    names = np.array([str(path) for path in paths[:4]])
    paths[0].unlink()
    with pytest.warns(pixfuse.DamageWarning, match=r"00\.jpg"):
        assert order_of(pixfuse.loader(names, "resize 8x8", 1, errors="skip")) == [[1], [2], [3]]
    with pytest.warns(pixfuse.DamageWarning, match=r"00\.jpg"):
        assert order_of(pixfuse.loader(names, "resize 8x8", 1, errors="skip", shard=(0, 2))) == [[1], [2]]
    with pytest.raises(pixfuse.PipelineError, match=r"01\.jpg"):
        list(pixfuse.loader(names[1:], "crop $x 0 8 8", 2, {"x": 1.5}, errors="skip"))
