"""nvJPEG's batched decoders and its encoder, through ctypes."""

from __future__ import annotations

import ctypes
import functools
import io
from collections.abc import Sequence
from ctypes import byref, c_size_t, c_void_p

import numpy as np
from PIL import Image

from bench.harness.rows import Failure
from bench.peers import toolkit

BACKENDS = {"hybrid": 1, "GPU hybrid": 2, "hardware": 3}
INTERLEAVED_RGB, SUBSAMPLING_420 = 5, 2
NON_BLOCKING, TO_HOST = 1, 2
# In levels, on average. nvJPEG upsamples chroma in another way than libjpeg.
MOST_DIFFERENCE = 6


class _Image(ctypes.Structure):
    _fields_ = (("channel", c_void_p * 4), ("pitch", c_size_t * 4))


@functools.cache
def _library(part: str) -> ctypes.CDLL:
    return toolkit.load(part, (13, 12))


def call(name: str, *arguments: object) -> None:
    """A function of nvJPEG or of CUDA's runtime."""
    if status := getattr(_library("cudart" if name.startswith("cuda") else "nvjpeg"), name)(*arguments):
        raise Failure(f"{name} gave the status {status}")


def _made(name: str, before: Sequence[object] = (), after: Sequence[object] = ()) -> c_void_p:
    handle = c_void_p()
    call(name, *before, byref(handle), *after)
    return handle


@functools.cache
def _handle(backend: str) -> c_void_p:
    return _made("nvjpegCreateEx", (BACKENDS[backend], None, None, 0))


class Decoder:
    """Decodes the same files again and again, on a stream of its own. Its memory lasts as long as the process."""

    def __init__(self, backend: str, files: Sequence[bytes]) -> None:
        self.handle, self.stream = _handle(backend), _made("cudaStreamCreateWithFlags", after=[NON_BLOCKING])
        self.sizes = [Image.open(io.BytesIO(file)).size for file in files]
        self.images = (_Image * len(files))()
        for image, (width, height) in zip(self.images, self.sizes, strict=True):
            image.channel[0] = _made("cudaMalloc", after=[c_size_t(3 * width * height)]).value
            image.pitch[0] = 3 * width
        self._files = (ctypes.c_char_p * len(files))(*files), (c_size_t * len(files))(*map(len, files))
        self._state = _made("nvjpegJpegStateCreate", [self.handle])
        call("nvjpegDecodeBatchedInitialize", self.handle, self._state, len(files), 1, INTERLEAVED_RGB)
        self()
        wanted = np.asarray(Image.open(io.BytesIO(files[0])))
        found = np.empty_like(wanted)
        call(
            "cudaMemcpy",
            c_void_p(found.ctypes.data),
            c_void_p(self.images[0].channel[0]),
            c_size_t(found.size),
            TO_HOST,
        )
        if np.abs(found.astype(np.int16) - wanted).mean() > MOST_DIFFERENCE:
            raise Failure("it decoded another picture than Pillow")

    def __call__(self) -> None:
        """Returns when they are decoded."""
        call("nvjpegDecodeBatched", self.handle, self._state, *self._files, self.images, self.stream)
        call("cudaStreamSynchronize", self.stream)


class Encoder:
    """Encodes one file's picture, which is on the GPU, and downloads the result."""

    def __init__(self, file: bytes, quality: int) -> None:
        self._source = source = Decoder("hybrid", [file])
        self._state = _made("nvjpegEncoderStateCreate", [source.handle], [source.stream])
        self._settings = _made("nvjpegEncoderParamsCreate", [source.handle], [source.stream])
        call("nvjpegEncoderParamsSetQuality", self._settings, quality, source.stream)
        call("nvjpegEncoderParamsSetSamplingFactors", self._settings, SUBSAMPLING_420, source.stream)
        self._room = ctypes.create_string_buffer(4 * len(file))

    def __call__(self) -> None:
        """Returns when the file's bytes are on the host."""
        source, size = self._source, c_size_t(len(self._room))
        picture = source.images, INTERLEAVED_RGB, *source.sizes[0]
        call("nvjpegEncodeImage", source.handle, self._state, self._settings, *picture, source.stream)
        call("nvjpegEncodeRetrieveBitstream", source.handle, self._state, self._room, byref(size), source.stream)
        call("cudaStreamSynchronize", source.stream)
