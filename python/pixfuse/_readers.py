"""Image files that are open for reading."""

from __future__ import annotations

import errno
import os
import time
import warnings
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._marked import mark
from ._marks import Alpha, Ground, Marks, Meaning, Transform
from ._masked import is_packed, same_nan, unpack
from ._shapes import DTYPES, Shape

# The limit on pixels where only headers are read.
ANY_SIZE = (1 << 63) - 1
# A file may change within one tick of its file system's clock and keep its times.
_SETTLING_NS = 20_000_000
_PIXEL_AND_COLOUR_CHUNKS = b"IHDR IDAT IEND iCCP cICP gAMA cHRM".split()


class Readable(Protocol):
    """A file object in binary mode."""

    def read(self) -> bytes: ...


Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable


class DamageWarning(UserWarning):
    """With `tolerant=True`, a file was damaged, and what there is of it was read."""


class Settings(NamedTuple):
    """As `read` takes them."""

    raw: bool = False
    srgb: bool = False
    tolerant: bool = False
    max_pixels: int | None = None
    axes: str | None = None

    def of_one_page(self) -> dict[str, Any]:
        """Those that `read` and a batch take by name."""
        return {name: value for name, value in self._asdict().items() if name != "axes"}


def as_list(value: str | int | Iterable[str | int] | None) -> str | None:
    """The command's form of an option such as `pages` or `keep`, with commas."""
    if value is None or isinstance(value, str):
        return value
    return ",".join(map(str, value)) if isinstance(value, Iterable) else str(value)


def _open(source: Any, options: _native._Options) -> _native._Reader:
    if isinstance(source, str | os.PathLike):
        try:
            return _native.open_reader(os.fsencode(source), b"", options)
        except OSError as error:
            if os.fsencode(source) == b"-" or os.path.exists(source):
                raise
            raise FileNotFoundError(errno.ENOENT, str(error)) from None
    content = source.read() if hasattr(source, "read") else source
    if isinstance(content, str):
        raise TypeError("the file object gives text; open it with the mode 'rb'")
    try:
        return _native.open_reader(None, content, options)
    except TypeError:
        raise TypeError(f"a file is a path, its bytes or a file object, not a {type(source).__name__}") from None
    except OSError as error:
        if isinstance(source, bytes) and source and b"\0" not in source and b"\n" not in source:
            raise OSError(f"{error}; bytes are a file's content, so pass a path through os.fsdecode") from None
        raise


def _colour_space_as_png(reader: _native._Reader, channels: int) -> bytes:
    """A file of one pixel with the reader's colour space and none of its other metadata, to stand for it as `like`."""
    pixel = np.full((1, 1, channels), 128, np.uint8), None, None
    file = _native.write_file(None, pixel, Meaning(), (), reader, _native.create_options(format="png"))
    kept, start = file[:8], 8
    while start < len(file):
        end = start + 12 + int.from_bytes(file[start : start + 4])
        kept += file[start:end] if file[start + 4 : start + 8] in _PIXEL_AND_COLOUR_CHUNKS else b""
        start = end
    return kept


def _system_as_tiff(reader: _native._Reader, ground: Ground, channels: int, has_profile: bool) -> bytes:
    """A file of one pixel with the reader's reference system. A black one is taken for a mask, which has no scale."""
    pixel = np.full((1, 1, channels), 128 * has_profile, np.uint8), None, None
    meaning = Meaning(ground=(*ground.transform, ground.system))
    file: bytes = _native.write_file(None, pixel, meaning, (), reader, _native.create_options(format="tiff"))
    return file


def _gaps_of(marks: Marks) -> tuple[float | None, int]:
    return (marks.meaning.nodata, marks.meaning.mask_channels) if marks.meaning else (None, 0)


def _finished(samples: NDArray[Any], marks: Marks) -> Any:
    """A masked array if the file has missing data."""
    image = mark(samples, marks)
    return unpack(image, keeps_axis=not image._marks.meaning.mask_channels) if is_packed(image) else image


class Reader:
    """It serves one thread at a time."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self.name = os.fsdecode(source) if isinstance(source, str | os.PathLike) else "the file"
        self.handle = _open(source, _native.create_options(**settings._asdict()))
        self.pages = _native.get_page(self.handle)[2]
        self._srgb, self._warned = settings.srgb, False
        # A pipe cannot go back, even to the top of its first page.
        self._at_top_of: int | None = 0

    def start(self, page: int) -> tuple[Shape, Marks]:
        """Goes to the top of a page. The marks are those of an array with its channels last."""
        if page != self._at_top_of:
            self._at_top_of = None
            _native.start_page(self.handle, page)
            self._at_top_of = page
        fields, meaning_fields, _, _ = _native.get_page(self.handle)
        shape, meaning = Shape(*fields), Meaning(*meaning_fields)
        has_bands = meaning.bands and (meaning.without_mask(shape).channels > 1 or meaning.palette is not None)
        place, meaning = meaning.ground, meaning._replace(bands=has_bands, nodata=same_nan(meaning.nodata), ground=None)
        ground = Ground(Transform(*place[:6]), int(place[6]), -2 if shape.channels > 1 else -1) if place else None
        alpha = None if shape.alpha is None else Alpha(-1, shape.alpha)
        return shape, Marks(alpha, meaning=None if meaning == Meaning() else meaning, srgb=self._srgb, ground=ground)

    def nodata(self) -> float | None:
        """That of the page that has been started."""
        return Meaning(*_native.get_page(self.handle)[1]).nodata

    def _add_tagging(self, shape: Shape, marks: Marks) -> Marks:
        """What `write` must know of the page that has been started."""
        is_georeferenced, is_srgb = _native.get_tagging(self.handle)
        has_colour = (marks.meaning or Meaning()).without_mask(shape).channels > 2 or bool(
            marks.meaning and marks.meaning.palette
        )
        profile = None if is_srgb else _colour_space_as_png(self.handle, 3 if has_colour else 1)
        if marks.ground and marks.ground.system < 0:
            channels = 3 if profile and has_colour else 1
            marks = marks._replace(system_file=_system_as_tiff(self.handle, marks.ground, channels, bool(profile)))
        return marks._replace(profile=profile, transform=Transform() if is_georeferenced else None)

    def profile(self) -> bytes | None:
        """That of the first page's marks."""
        return self._add_tagging(*self.start(0)).profile

    def fill(self, samples: NDArray[Any], alpha: int | None) -> None:
        """With the page that has been started. Its caller is called by the user's function."""
        self._at_top_of = None
        _native.read_rows(self.handle, (samples, None, alpha))
        warning = _native.get_page(self.handle)[3]
        if warning and not self._warned:
            self._warned = True
            warnings.warn(warning, DamageWarning, stacklevel=4)

    def read(self, page: int) -> NDArray[Any]:
        """As `hw` or `hwc`."""
        shape, marks = self.start(page)
        marks = self._add_tagging(shape, marks)
        samples = np.empty(shape.lengths("hw" if shape.channels == 1 else "hwc"), DTYPES[shape.type])
        self.fill(samples, shape.alpha)
        image: NDArray[Any] = _finished(samples, marks)
        return image

    def read_all(self) -> NDArray[Any]:
        """As `nhw` or `nhwc`, with the first page's marks."""
        shape, marks = self.start(0)
        marks = self._add_tagging(shape, marks)
        lengths = shape._replace(batch=self.pages).lengths("nhw" if shape.channels == 1 else "nhwc")
        samples = np.empty(lengths, DTYPES[shape.type])
        for page, plane in enumerate(samples):
            other, other_marks = self.start(page)
            if other != shape:
                raise ValueError(f"{self.name}: page {page} differs from the first in size or type; use pixfuse.pages")
            if _gaps_of(other_marks) != _gaps_of(marks):
                raise ValueError(f"{self.name}: page {page} has another nodata value or mask; use pixfuse.pages")
            if marks.meaning and other_marks.meaning != marks.meaning:
                marks = marks._replace(meaning=marks.meaning._replace(palette=None))
            self.fill(plane, shape.alpha)
        stack: NDArray[Any] = _finished(samples, marks)
        return stack


# The file of several pages that was last read by page, which stays open so that a loop does not list them each time.
_kept: dict[Hashable, Reader] = {}


def _identity(source: Source, settings: Settings) -> Hashable:
    """What changes when the file does, or None if the reader must not be kept."""
    if settings.tolerant or not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return None
    status = os.stat(source)
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLING_NS:
        return None
    return os.fspath(source), status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns, settings, os.getpid()


def borrow(source: Source, settings: Settings) -> tuple[Reader, Hashable]:
    """The kept reader if it serves, or a new one, and the key for `keep`."""
    key = _identity(source, settings)
    return _kept.pop(key, None) or Reader(source, settings), key


def keep(reader: Reader, key: Hashable) -> None:
    """In place of the one that was kept."""
    if key:
        _kept.clear()
        _kept[key] = reader


def close_kept() -> None:
    """Lets go of the file."""
    _kept.clear()
