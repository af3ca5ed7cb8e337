"""Times one peer on a GPU, in a process of its own so that its crash ends nothing else.

    python3 -m bench.peers.jpeg PEER JOB FOLDER COUNT

JOB is decode, encode, train (from files to a training tensor) or arrays (the same from decoded images). Each variant
prints a line of JSON with its name and its milliseconds for COUNT files.
"""

from __future__ import annotations

import importlib
import json
import subprocess
import sys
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
MOST_SECONDS = 40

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
    ways += [("GPU hybrid" if len(files) > FEWEST_FOR_GPU_HYBRID else "hybrid", HOST_THREADS)]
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


def fastest(peer: str, job: str, folder: Path, count: int) -> tuple[str, float] | None:
    """The best variant that the peer's process has finished, and its time. It says why if there is none."""
    words = [sys.executable, "-m", __name__, peer, job, str(folder.resolve()), str(count)]
    with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed, complaint = process.communicate(timeout=MOST_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            printed, complaint = process.communicate()[0], f"it took over {MOST_SECONDS} s"
    variants = [json.loads(line) for line in printed.splitlines() if line.startswith('["')]
    if process.returncode or complaint.startswith("skipped"):
        last_line = complaint.strip().rpartition("\n")[2]
        timing.skip(f"{'some of ' * bool(variants)}{peer}", last_line or f"it ended with status {process.returncode}")
    return min(((name, ms) for name, ms in variants), key=lambda variant: variant[1], default=None)


def main(peer: str, job: str, folder: str, count: str) -> None:
    """A variant that the GPU lacks is passed over."""
    for name, set_up in PEERS[peer][0](job, jpegs.paths_in(Path(folder), int(count))).items():
        try:
            print(json.dumps([name, jpegs.ms_together(set_up())]), flush=True)
        except RuntimeError as error:
            timing.skip(name, error)


if __name__ == "__main__":
    main(*sys.argv[1:])
