"""Times each peer on a GPU, in a process of its own so that its crash ends nothing else.

The process reads a line of JSON for each job, with its name, a folder and a count of files. The jobs are decode,
encode, train (from files to a training tensor) and arrays (the same from decoded images). It answers with a line that
has each variant's milliseconds for those files.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import jpegs, timing
from bench.harness.images import ROOT
from bench.harness.jpegs import MEAN, SIDE, STD
from bench.harness.timing import Work
from bench.peers import nvjpeg

QUALITY, HOST_THREADS, ENCODING_THREADS = 90, 4, 8
# nvJPEG's GPU hybrid decoder uses the GPU only for more files than this.
FEWEST_FOR_GPU_HYBRID = 100
MOST_SECONDS = 30
# It tells an answer from what a library prints.
ANSWER = "times: "

# Each sets up the work of its threads.
Variants = dict[str, Callable[[], Sequence[Work]]]


def _finished(work: Work) -> list[Work]:
    """One thread, which waits for the GPU after each call."""

    def run() -> None:
        work()
        nvjpeg.call("cudaDeviceSynchronize")

    return [run]


def with_nvjpeg(job: str, paths: list[Path]) -> Variants:
    """It only decodes where the others make a training tensor."""
    files = [path.read_bytes() for path in paths]
    if job == "encode":
        return {
            f"{ENCODING_THREADS} threads": lambda: [nvjpeg.Encoder(files[0], QUALITY) for _ in range(ENCODING_THREADS)]
        }

    def decoders(backend: str, threads: int) -> list[Work]:
        return [nvjpeg.Decoder(backend, files) for _ in range(threads)]

    ways = [("hardware", 1), ("hardware", HOST_THREADS)]
    ways += [("GPU hybrid", HOST_THREADS)] if len(files) > FEWEST_FOR_GPU_HYBRID else []
    return {f"{backend}, threads {threads}": partial(decoders, backend, threads) for backend, threads in ways}


def with_torchvision(job: str, paths: list[Path]) -> Variants:
    """Each image is cropped and resized by itself, and the batch is normalised at once."""
    torch, io, functional = map(
        importlib.import_module, ("torch", "torchvision.io", "torchvision.transforms.v2.functional")
    )
    files, boxes = [io.read_file(str(path)) for path in paths], jpegs.boxes(paths)
    decode = partial(io.decode_jpeg, files, device="cuda")

    def train(images: Any) -> Any:
        small = []
        for image, (x, y, w, h, mirror) in zip(images, boxes, strict=True):
            resized = functional.resized_crop(image, y, x, h, w, [SIDE, SIDE], antialias=True)
            small.append(resized.flip(-1) if mirror else resized)
        floats = functional.to_dtype(torch.stack(small), torch.float32, scale=True)
        return functional.normalize(floats, list(MEAN), list(STD), inplace=True).half()

    decoded = decode()
    works: dict[str, Work] = {"decode": decode, "arrays": partial(train, decoded), "train": lambda: train(decode())}
    return {"decode_jpeg and transforms.v2": partial(_finished, works[job])}


def with_nvimagecodec(_: str, paths: list[Path]) -> Variants:
    """It only decodes."""
    decoder, files = importlib.import_module("nvidia.nvimgcodec").Decoder(), [path.read_bytes() for path in paths]
    return {"Decoder": partial(_finished, partial(decoder.decode, files))}


def with_dali(job: str, paths: list[Path]) -> Variants:
    """It reads the files ahead, and draws crops of its own from the same distribution."""
    dali = importlib.import_module("nvidia.dali")
    fn, pipeline = dali.fn, dali.Pipeline(batch_size=len(paths), num_threads=HOST_THREADS, device_id=0)
    with pipeline:
        files, _ = fn.readers.file(files=list(map(str, paths)))
        decode = fn.decoders.image if job == "decode" else fn.decoders.image_random_crop
        images = decode(files, device="mixed")
        if job == "train":
            scales = {"mean": [255 * each for each in MEAN], "std": [255 * each for each in STD]}
            images = fn.resize(images, size=[SIDE, SIDE])
            images = fn.crop_mirror_normalize(images, dtype=dali.types.FLOAT16, mirror=fn.random.coin_flip(), **scales)
        pipeline.set_outputs(images)
    pipeline.build()
    return {"mixed": lambda: [pipeline.run]}


# Each with its module and the jobs that it does.
PEERS = {
    "nvJPEG": (with_nvjpeg, "ctypes", ("decode", "encode", "train")),
    "torchvision": (with_torchvision, "torchvision", ("decode", "train", "arrays")),
    "nvImageCodec": (with_nvimagecodec, "nvidia.nvimgcodec", ("decode",)),
    "DALI": (with_dali, "nvidia.dali", ("decode", "train")),
}


class Peer:
    """Its process starts at once, so that it imports its library while others do, and again after a failure."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._process = self._start()

    def _start(self) -> subprocess.Popen[str]:
        words, pipe = [sys.executable, "-m", __name__, self.name], subprocess.PIPE
        return subprocess.Popen(words, cwd=ROOT, stdin=pipe, stdout=pipe, text=True)

    def fastest(self, job: str, folder: Path, count: int) -> tuple[str, float] | None:
        """The best variant and its time. It says why if there is none."""
        process = self._process
        assert process.stdin and process.stdout
        watchdog = threading.Timer(MOST_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps([job, str(folder.resolve()), count]), file=process.stdin, flush=True)
        answer = next((line for line in process.stdout if line.startswith(ANSWER)), "")
        watchdog.cancel()
        if answer:
            return min(json.loads(answer.removeprefix(ANSWER)).items(), key=lambda pair: pair[1], default=None)
        timing.skip(self.name, f"it failed or took over {MOST_SECONDS} s, and ended with status {process.wait()}")
        self._process = self._start()
        return None


def serve(peer: str) -> None:
    """Until its input ends. A variant that the GPU lacks is passed over."""
    variants_of, module, _ = PEERS[peer]
    importlib.import_module(module)
    for job, folder, count in map(json.loads, sys.stdin):
        times = {}
        for name, set_up in variants_of(job, jpegs.paths_in(Path(folder), count)).items():
            try:
                times[name] = jpegs.ms_together(set_up())
            except RuntimeError as error:
                timing.skip(f"{peer} ({name})", error)
        print(ANSWER + json.dumps(times), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
