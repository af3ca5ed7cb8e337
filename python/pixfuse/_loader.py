"""Reading and decoding batches ahead of a training loop."""

from __future__ import annotations

import collections
import contextlib
import operator
import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._batch import Call, find_sizes
from ._frameworks import framework_of
from ._items import Errors, Items, as_tuple, tensor_on
from ._parameters import Params
from ._pipeline import Pipeline
from ._readers import DamageWarning, Settings
from ._shapes import Layout

Indices = NDArray[np.int64]


class Draw(NamedTuple):
    """What a loader's function `params` is told about one batch."""

    indices: Indices  # into the loader's paths
    widths: NDArray[np.int64]  # of the upright pictures
    heights: NDArray[np.int64]
    random: np.random.Generator  # its own, seeded by the loader's seed, the epoch, the rank and the batch's number
    epoch: int


class Batch(NamedTuple):
    """What a loader gives. Without `labels=`, the labels are the indices into its paths."""

    images: Any
    labels: Any


def _at_least(least: int, name: str, value: int) -> int:
    if operator.index(value) < least:
        raise ValueError(f"{name} is {value}, but must be at least {least}")
    return operator.index(value)


def _as_labels(labels: Any, count: int) -> NDArray[Any]:
    """Labels that are not all numbers of one shape stay as they are, in an array of objects."""
    if len(labels) != count:
        raise ValueError(f"there are {len(labels)} labels for {count} paths")
    if hasattr(labels, "__dlpack__"):
        labels = framework_of(labels).to_host(labels)
    with contextlib.suppress(ValueError):
        if (numbers := np.asarray(labels)).dtype.kind in "biuf":
            return numbers
    return np.fromiter(labels, object, count)


class Loader:
    """Batches of files through a pipeline. Each loop over it is one epoch, and `len` is the number of its batches.

    Args:
        paths: the files, or any other items of `Pipeline.batch`.
        pipeline: a Pipeline, or its text.
        batch_size: the images in a batch, on this rank.
        params: the `params` of every batch, or a function that is given a `Draw` and returns them. The function is
            called on the loader's threads, perhaps for several batches at once.
        labels: one for each path. Those of a batch come as an array if they are numbers, and otherwise as a list.
        shuffle: take the files in another order in each epoch, which is the same on all ranks.
        seed: decides that order, and each Draw's random numbers.
        shard: this process's rank, and the number of ranks. All get the same number of batches.
        drop_last: leave out what does not fill a whole batch on every rank.
        device: as for `Pipeline.batch`. A `torch.device` gives images and labels as tensors there.
        out_layout: the images' axes, such as "nchw".
        errors: "raise", or "skip" to leave a file that cannot be read out of its batch, with a DamageWarning.
        ahead: how many batches are made at once, each on a thread.
        raw, srgb, tolerant, max_pixels: as for `read`.
    """

    def __init__(
        self,
        paths: Iterable[Any],
        pipeline: Pipeline | str,
        batch_size: int,
        params: Callable[[Draw], Params] | Params | None = None,
        *,
        labels: Any = None,
        shuffle: bool = False,
        seed: int = 0,
        shard: tuple[int, int] = (0, 1),
        drop_last: bool = False,
        device: Any = None,
        out_layout: Layout | None = None,
        errors: Literal["raise", "skip"] = "raise",
        ahead: int = 2,
        raw: bool = False,
        srgb: bool = False,
        tolerant: bool = False,
        max_pixels: int | None = None,
    ) -> None:
        self._paths = as_tuple(paths)
        self._pipeline = pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)
        self._labels = np.arange(len(self._paths)) if labels is None else _as_labels(labels, len(self._paths))
        self._size, self._seed = _at_least(1, "batch_size", batch_size), _at_least(0, "seed", seed)
        self._rank, self._world = operator.index(shard[0]), _at_least(1, "the number of ranks", shard[1])
        if not 0 <= self._rank < self._world:
            raise ValueError(f"the rank is {self._rank}, but must be from 0 to {self._world - 1}")
        if errors not in ("raise", "skip"):
            raise ValueError(f"errors must be 'raise' or 'skip', not {errors!r}")
        self._params, self._shuffles, self._drops_last, self._skips = params, shuffle, drop_last, errors == "skip"
        self._settings, self._layout = Settings(raw, srgb, tolerant, max_pixels), out_layout
        # Which GPU "cuda" means to PyTorch depends on the thread.
        self._tensor = tensor_on(device)
        self._device = device if self._tensor is None else self._tensor.device
        # On streams of their own, batches do not wait behind the model's kernels.
        is_cuda = self._tensor is not None and self._tensor.is_cuda
        lanes = range(_at_least(1, "ahead", ahead))
        self._streams = [sys.modules["torch"].cuda.Stream(self._device) if is_cuda else None for _ in lanes]
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Sets the number of the next loop, as for resuming. Otherwise they count up from 0."""
        self.epoch = _at_least(0, "epoch", epoch)

    def __len__(self) -> int:
        round_size = self._size * self._world
        return len(self._paths) // round_size if self._drops_last else -(-len(self._paths) // round_size)

    def _split(self, epoch: int) -> list[Indices]:
        """This rank's batches. If it is a file short of starting its last batch, the one before gives that a file."""
        count, total = len(self), len(self._paths)
        order = np.random.default_rng([self._seed, epoch]).permutation(total) if self._shuffles else np.arange(total)
        own = order[self._rank :: self._world][: count * self._size]
        if len(own) < count:
            own = np.append(own, order[self._rank % total])
        return np.split(own, [min(at * self._size, len(own) - 1) for at in range(1, count)]) if count else []

    def __iter__(self) -> Generator[Batch, None, None]:
        self.epoch += 1
        return self._batches(self.epoch - 1)

    def _batches(self, epoch: int) -> Generator[Batch, None, None]:
        from concurrent.futures import Future, ThreadPoolExecutor  # Here, as it is slow to import.

        ahead, parts = len(self._streams), self._split(epoch)
        pool = ThreadPoolExecutor(ahead, "pixfuse-loader")
        coming: collections.deque[Future[tuple[Batch | None, list[Exception]]]] = collections.deque()
        try:
            coming.extend(pool.submit(self._make, epoch, number, part) for number, part in enumerate(parts[:ahead]))
            for later in range(ahead, len(parts) + ahead):
                batch, skipped = coming.popleft().result()
                if later < len(parts):
                    coming.append(pool.submit(self._make, epoch, later, parts[later]))
                for error in skipped:
                    warnings.warn(f"skipped {error}", DamageWarning, stacklevel=2)
                if batch is not None:
                    yield self._hand_over(batch)
        finally:
            pool.shutdown(cancel_futures=True)

    def _hand_over(self, batch: Batch) -> Batch:
        """PyTorch must not give a tensor's memory to a later batch while the loop's kernels still read it."""
        if self._streams[0] is not None:
            current = sys.modules["torch"].cuda.current_stream(self._device)
            images = batch.images if isinstance(batch.images, list) else [batch.images]
            for tensor in images if isinstance(batch.labels, list) else [*images, batch.labels]:
                tensor.record_stream(current)
        return batch

    def _make(self, epoch: int, number: int, indices: Indices) -> tuple[Batch | None, list[Exception]]:
        """A finished batch, or None if it has no file left, and the errors of the files that it lacks."""
        stream, batch = self._streams[number % len(self._streams)], None
        with contextlib.nullcontext() if stream is None else sys.modules["torch"].cuda.stream(stream):
            images, kept, skipped = self._without_failures(epoch, number, indices)
            # The other ranks would wait for ever for a missing step, so the next good file stands in.
            for later in range(1, len(self._paths)) if self._world > 1 else ():
                if len(kept):
                    break
                images, kept, _ = self._without_failures(epoch, number, (indices[:1] + later) % len(self._paths))
            if len(kept):
                labels = self._labels[kept]
                batch = Batch(images, labels.tolist() if labels.dtype == object else self._moved(labels))
            elif self._world > 1:
                raise skipped[0]
        if stream is not None:
            stream.synchronize()
        return batch, skipped

    def _without_failures(self, epoch: int, number: int, indices: Indices) -> tuple[Any, Indices, list[Exception]]:
        """The images, the indices that are left, and the errors. Only what is wrong with a file is skipped."""
        skipped: list[Exception] = []
        while len(indices):
            images, errors = self._try(epoch, number, indices)
            if not errors:
                return images, indices, skipped
            for at, error in errors.items():
                skipped.append(self._named(error, indices[at]))
                if not self._skips or not isinstance(error, OSError):
                    raise skipped[-1]
            indices = np.delete(indices, list(errors))
        return None, indices, skipped

    def _moved(self, labels: NDArray[Any]) -> Any:
        return labels if self._tensor is None else sys.modules["torch"].from_numpy(labels).to(self._device)

    def _try(self, epoch: int, number: int, indices: Indices) -> tuple[Any, Errors]:
        items, params = list(map(self._paths.__getitem__, indices.tolist())), self._params
        if callable(params):
            found, errors = find_sizes(Items(items), self._settings)
            if errors:
                return None, errors
            random = np.random.default_rng([self._seed, epoch, self._rank, number + 1])
            params = params(Draw(indices.copy(), found[:, 0], found[:, 1], random, epoch))
        options: Any = {"params": params, "device": self._device, "out_layout": self._layout}
        return Call(self._pipeline, items, options | self._settings.of_one_page()).run(raises=False)

    def _named(self, error: Any, index: int) -> Any:
        """The error, by the file's name and its index among all the paths in place of that in its batch."""
        path, cause = self._paths[index], str(error.args[-1]).partition(": ")[2]
        name = os.fsdecode(path) if isinstance(path, str | os.PathLike) else f"item {index}"
        named = type(error)(*error.args[:-1], cause if name in cause else f"{name}: {cause}")
        vars(named).update(vars(error), index=int(index))
        return named


loader = Loader
