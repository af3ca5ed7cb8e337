"""A table with a row for each label of an array."""

from __future__ import annotations

import importlib
import math
import sys
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._devices import device_name
from ._frameworks import describe, framework_of
from ._marked import marks_of, plain
from ._marks import Description
from ._masked import in_layout, is_masked, samples_in
from ._programs import open_device
from ._shapes import Layout, Shape

Table = dict[str, NDArray[Any]]
# A pixel's width, height and depth, and their unit; or nothing.
PixelSize = tuple[float, float, float, str] | tuple[()]


class Measuring(NamedTuple):
    """What measurers that are to be merged agree in. The shapes are those of one image or volume."""

    labels: Shape
    image: Shape | None
    is_volume: bool
    mask_channels: int

    def start(self, device: str) -> _native._Measurer:
        """One that has taken in nothing."""
        return _native.create_measurer(open_device(device), *self)


class Laid(NamedTuple):
    """An array and its layout."""

    array: Any
    layout: str

    def length(self, axis: str) -> int:
        """1 for an axis that it lacks."""
        return int(self.array.shape[self.layout.index(axis)]) if axis in self.layout else 1


def _narrowed(array: Any, role: str) -> Any:
    """Integers of 8 signed or of 64 bits, as scikit-image's labels are, become those of 32."""
    name = str(getattr(array, "dtype", "")).rpartition(".")[2]
    if name not in ("int8", "int64", "uint64"):
        return array
    narrow = "uint32" if name == "uint64" else "int32"
    if (
        math.prod(array.shape)
        and not np.iinfo(narrow).min <= int(array.min()) <= int(array.max()) <= np.iinfo(narrow).max
    ):
        raise ValueError(f"a value of {role} does not fit {narrow}; give an array of uint32 or float64")
    return array.astype(narrow) if hasattr(array, "astype") else array.to(getattr(sys.modules["torch"], narrow))


def _samples(array: Any, role: str) -> Any:
    return _narrowed(framework_of(array).samples(plain(array), 1), role)


def label_samples(labels: Any) -> Any:
    """As the extension takes them. Masked labels are background."""
    return _samples(np.asarray(labels.filled(0)) if is_masked(labels) else labels, "the labels")


def image_samples(image: Laid, has_mask: bool) -> Laid:
    """The same, with a channel of mask after the others for each of them."""
    if not has_mask:
        return Laid(_samples(image.array, "the image"), image.layout)
    array, layout = image if "c" in image.layout else Laid(image.array[..., None], image.layout + "c")
    samples = _samples(np.asarray(np.ma.filled(array, 0)), "the image")
    valid = (~np.ma.getmaskarray(array)).astype(samples.dtype)
    return Laid(np.concatenate([samples, valid], layout.index("c")), layout)


def _description(array: object) -> Description | None:
    return marks_of(samples_in(array)).description


def _from_stacks(labels: Any, image: Any) -> tuple[Laid, Laid | None]:
    """Where either is a Stack. A plain array has the other's axes, but perhaps not its channels."""
    own, other = _description(labels), _description(image)
    if own:
        axes = own.axes
        image_axes = other.axes if other else (axes.replace("S", "") + "S")[: np.ndim(image)]
    else:
        image_axes = other.axes if other else ""
        axes = (
            image_axes if labels.ndim == len(image_axes) else image_axes.replace("S" if "S" in image_axes else "C", "")
        )
    pages = "".join(axis for axis in axes if axis not in "ZYXS")
    space, layout = ("ZYX", "dhwc") if "Z" in axes else ("YX", "hwc")

    def laid(array: Any, names: str) -> Laid:
        channels = "C" if "C" in names and "C" not in pages else "S"
        if len(names) != array.ndim or set(names) - {channels} != set(pages + space):
            raise ValueError(
                f"an array of the shape {array.shape} does not suit labels with the axes {axes}; give layout="
            )
        array = in_layout(plain(array), names, pages + space + channels)
        return Laid(array.reshape(-1, *array.shape[len(pages) :]), "n" + layout) if pages else Laid(array, layout)

    return laid(labels, axes), None if image is None else laid(image, image_axes)


def _lay(labels: Any, image: Any, layout: str | None) -> tuple[Laid, Laid | None]:
    if layout is None and (_description(labels) or _description(image)):
        return _from_stacks(labels, image)
    if layout is None and labels.ndim not in (2, 3):
        raise ValueError(f"the labels have {labels.ndim} axes; give layout=, unless they are hw or dhw")
    if layout is None:
        layout = "dhwc" if labels.ndim == 3 and labels.shape[-1] > 1 else "hwc"
    elif layout not in get_args(Layout):
        raise ValueError(f"layout must be one of {', '.join(get_args(Layout))}, not {layout!r}")

    def laid(array: Any, role: str) -> Laid:
        for own in layout, layout.replace("c", ""), layout + "c" * ("c" not in layout):
            if len(own) == array.ndim:
                return Laid(array, own)
        raise ValueError(f"{role}, of the shape {tuple(array.shape)}, cannot have the layout {layout}")

    return laid(labels, "the labels"), None if image is None else laid(image, "the image")


def _pixel_size(*arrays: object) -> PixelSize:
    """From the first that is a calibrated Stack."""
    for description in filter(None, map(_description, arrays)):
        unit = description.units.get("X", "")
        x, y, z = (
            description.spacing.get(axis, math.nan) if description.units.get(axis) == unit else math.nan
            for axis in "XYZ"
        )
        if x * y > 0:
            return x, y, z, unit
    return ()


class _Column:
    """Keeps a table's memory for as long as an array of it lives."""

    def __init__(self, owner: object, rows: int, is_whole: bool, address: int) -> None:
        self._owner = owner
        kind = np.dtype(np.int64 if is_whole else np.float64).str
        self.__array_interface__ = {"version": 3, "shape": (rows,), "typestr": kind, "data": (address, False)}


def _finish(measurer: _native._Measurer, pixel: PixelSize) -> Table:
    owner, rows, columns = _native.finish_measurer(measurer, *pixel)
    table = {name: np.asarray(_Column(owner, rows, is_whole, address)) for name, is_whole, address in columns}
    return table | {"unit": np.full(rows, pixel[-1])} if pixel else table


def export(laid: Laid, role: str) -> tuple[_native._Array, Shape, int]:
    """For the extension, with the shape of one image or volume, and the CUDA device or -1."""
    triple = framework_of(laid.array).export(laid.array), laid.layout, None
    fields, _, gpu = describe(triple, laid.array, role)
    return triple, Shape(*fields)._replace(batch=laid.length("d")), gpu


def _measure_arrays(labels: Laid, image: Laid | None, device: str | None) -> list[_native._Measurer]:
    has_mask = image is not None and is_masked(image.array)
    labels, image = labels._replace(array=label_samples(labels.array)), image and image_samples(image, has_mask)
    source, shape, gpu = export(labels, "the labels")
    side, side_shape, side_gpu = export(image, "the image") if image else (None, None, -1)
    if (
        min(gpu, side_gpu) >= 0
        and image
        and (gpu != side_gpu or framework_of(labels.array) is not framework_of(image.array))
    ):
        raise ValueError("the labels and the image must be on the same GPU, and of the same library")
    resident, gpu = (image.array, side_gpu) if image and gpu < 0 else (labels.array, gpu)
    stream = framework_of(resident).stream(gpu)[0] if gpu >= 0 else 0
    masks = side_shape.channels // 2 if side_shape and has_mask else 0
    measuring = Measuring(shape, side_shape, "d" in labels.layout, masks)
    measurers = [measuring.start(device_name(device, gpu)) for _ in range(labels.length("n"))]
    for index, measurer in enumerate(measurers):
        _native.measure_part(measurer, source, side, index, (0, 0, 0), stream)
    return measurers


def _is_chunked(array: object) -> bool:
    zarr = sys.modules.get("zarr")
    return hasattr(array, "dask") or (zarr is not None and isinstance(array, zarr.Array))


def measure(labels: Any, image: Any = None, *, layout: Layout | None = None, device: str | None = None) -> Table:
    """A dict of NumPy arrays, with an entry in each for every value of `labels` but 0, in order.

    The keys are label, area, the centroid x and y, the box's left, top, width and height, and with an image its mean,
    min, max and sum, or mean_0, mean_1... for several channels. A volume also has z, front and depth, a batch has page,
    and a calibrated Stack has calibrated_area, calibrated_width and so on, in its unit. Masked samples are left out.

    Labels of three axes are a volume, unless the last has a length of 1. The image has their shape, and may have
    channels after that. `layout` names the axes otherwise; the labels need not have its c. The arrays may be on a GPU,
    where the work is then done, or in Dask's chunks, which are then computed.
    """
    labels, image = (
        each if each is None or hasattr(each, "ndim") else _samples(each, "an array") for each in (labels, image)
    )
    laid_labels, laid_image = _lay(labels, image, layout)
    if not all(laid_labels.array.shape) or (
        laid_image and any(laid_labels.length(axis) != laid_image.length(axis) for axis in "ndhw")
    ):
        shapes = " and ".join(
            f"{tuple(each.array.shape)} as {each.layout}" for each in (laid_labels, laid_image) if each
        )
        raise ValueError(f"the labels must not be empty, and the image must lie on them; the shapes are {shapes}")
    is_chunked = _is_chunked(labels) or _is_chunked(image)
    gather = importlib.import_module(".dask._measure", __package__).measure_chunks if is_chunked else _measure_arrays
    tables = [_finish(each, _pixel_size(labels, image)) for each in gather(laid_labels, laid_image, device)]
    if "n" not in laid_labels.layout:
        return tables[0]
    pages = np.repeat(np.arange(len(tables)), [len(table["label"]) for table in tables])
    return {"page": pages} | {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
