"""From JPEG files to training tensors and to other JPEG files, on CUDA and on one CPU thread, beside the peers."""

from __future__ import annotations

import importlib
import importlib.util
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import pixfuse
from bench.harness import command, jpegs, results, timing
from bench.harness.images import Array, Format, noise
from bench.harness.jpegs import MEAN, SIDE, STD, TRAINING
from bench.harness.rows import Failure, Row, Target
from bench.harness.timing import Work
from bench.peers import cpu as cpu_peers
from bench.peers import jpeg as gpu_peers
from bench.suites import thumbnails

CUDA, FEWEST_RUNS = "cuda:0", 3
DECODING_STREAMS, FOLDER_COPIES, CPU_BATCH = 3, 8, 64
FOLDER_PIPELINE, LARGE = "gamma 0.4 | gaussian 2", Format(8000, 6000, 3)
OWN_THREADS, UPLOAD = "its CPU threads", "a pinned upload"
# In levels, on average. OpenCV's linear filter does not antialias.
MOST_DIFFERENCE = 8


@cache
def has(module: str) -> bool:
    """Whether it is installed. It says so once if not."""
    parts = module.split(".")
    if all(importlib.util.find_spec(".".join(parts[: at + 1])) for at in range(len(parts))):
        return True
    timing.skip(module, "it is not installed")
    return False


@cache
def started_peers() -> list[gpu_peers.Peer]:
    """Those on the GPU that are installed."""
    return [gpu_peers.Peer(name) for name, (_, module, _) in gpu_peers.PEERS.items() if has(module)]


def on_a_stream(work: Work) -> Work:
    """On one of its own, which it waits for."""
    torch = importlib.import_module("torch")
    stream = torch.cuda.Stream()

    def run() -> None:
        with torch.cuda.stream(stream):
            work()
        stream.synchronize()

    return run


def beside_peers(row: Row, job: str, folder: Path, count: int) -> None:
    """Adds each GPU peer's time, and pixfuse's rate."""
    row.figures["files/s"] = 1e3 * count / row.ms["pixfuse"]
    for peer in started_peers():
        if job in gpu_peers.PEERS[peer.name][2] and (best := peer.fastest(job, folder, count)):
            row.variants[peer.name], row.ms[peer.name] = best


def check(found: Any, wanted: Array) -> None:
    """The start of a batch on the GPU must have the CPU's bytes."""
    if not np.array_equal(found[: len(wanted)].cpu().numpy(), wanted):
        raise Failure("the GPU's result is not the CPU's")


def decode(row: Row, folder: Path, count: int) -> None:
    """Like nvJPEG, it may keep several batches under way."""
    torch, empty = importlib.import_module("torch"), pixfuse.Pipeline("")
    files = [path.read_bytes() for path in jpegs.paths_in(folder, count)]
    wanted = empty.batch(files[:2], device="cpu")
    outs = [torch.empty((count, *wanted.shape[1:]), dtype=torch.uint8, device=CUDA) for _ in range(DECODING_STREAMS)]
    lanes = [on_a_stream(partial(empty.batch, files, out=out)) for out in outs]
    alone, together = jpegs.ms_together(lanes[:1]), jpegs.ms_together(lanes)
    check(outs[-1], wanted)
    row.ms["pixfuse"], row.figures["one call at a time"] = min(alone, together), alone
    beside_peers(row, "decode", folder, count)


def train(row: Row, folder: Path, count: int, job: str) -> None:
    """One call at a time, with few host threads. The loader reads the files too, and makes two batches at once."""
    torch, pipeline, paths = importlib.import_module("torch"), pixfuse.Pipeline(TRAINING), jpegs.paths_in(folder, count)
    pixfuse.set_threads(gpu_peers.HOST_THREADS)
    files, params = [path.read_bytes() for path in paths], jpegs.crops(paths)
    items = files if job == "train" else [torch.from_numpy(pixfuse.read(file)).cuda() for file in files]
    out = torch.empty((count, 3, SIDE, SIDE), dtype=torch.float16, device=CUDA)
    work = partial(pipeline.batch, items, params=params, out=out, out_layout="nchw")
    row.ms["pixfuse"] = jpegs.ms_together([on_a_stream(work)])
    check(out, pipeline.batch(files, params=params, out_layout="nchw", device="cpu"))
    if job == "train":
        options: Any = {"device": torch.device(CUDA), "out_layout": "nchw"}
        loader = pixfuse.loader(paths * 32, pipeline, count, lambda _: params, **options)
        row.figures["the loader"] = jpegs.ms_together([lambda: sum(1 for _ in loader)]) / len(loader)
    beside_peers(row, job, folder, count)


def encode(row: Row, folder: Path) -> None:
    """In C, since only the runner of files encodes on a GPU."""
    program, [path] = str(command.BUILD / "bench" / "bench_jpeg_encode"), jpegs.paths_in(folder, 1)
    printed = command.output_of(program, CUDA, str(path), str(gpu_peers.QUALITY))
    row.ms["pixfuse"] = 1e3 / max(map(float, re.findall(r"(\d+) files/s", printed)))
    beside_peers(row, "encode", folder, 1)


def whole_folder(row: Row, folder: Path) -> None:
    """Whole processes, each timed once with a filled kernel cache; and `pixfuse.run` in this one."""
    with tempfile.TemporaryDirectory() as name:
        source, target = Path(name, "in"), Path(name, "out")
        source.mkdir()
        for path in folder.glob("*.jpg"):
            for copy in range(FOLDER_COPIES):
                (source / f"{copy}-{path.name}").symlink_to(path.resolve())

        def run(device: str, inputs: Path = source) -> None:
            command.output_of(
                command.PIXFUSE, "run", FOLDER_PIPELINE, str(inputs), "-o", f"{target}/", f"--device={device}"
            )

        run(CUDA, folder)
        works: dict[str, Work] = {"pixfuse": partial(run, "auto"), OWN_THREADS: partial(run, "cpu")}
        works["pixfuse.run"] = partial(pixfuse.run, FOLDER_PIPELINE, source, f"{target}/", device="auto")
        for who, work in works.items():
            shutil.rmtree(target)
            row.ms[who] = timing.HOST.ms(work)


def there_and_back(row: Row, runs: int) -> None:
    """The call allocates its result."""
    torch, image, blur = importlib.import_module("torch"), noise(LARGE), pixfuse.Pipeline("gaussian 2")
    pinned, resident = torch.from_numpy(image).pin_memory(), torch.from_numpy(image).cuda()
    upload = on_a_stream(lambda: resident.copy_(pinned, non_blocking=True))
    row.ms = timing.medians({"pixfuse": lambda: blur(image, device=CUDA), UPLOAD: upload}, runs)


def cpu_transforms(paths: list[Path]) -> dict[str, Callable[[Array, int], Any]]:
    """What each peer makes of the decoded image of that number, as `hwc` floats. All take pixfuse's crops."""
    cv2, boxes = importlib.import_module("cv2"), jpegs.boxes(paths)
    cv2.setNumThreads(1)
    table = ((np.arange(256)[:, None, None] / 255 - MEAN) / STD).astype(np.float32)

    def with_opencv(image: Array, number: int) -> Any:
        x, y, w, h, mirror = boxes[number]
        small = cv2.resize(image[y : y + h, x : x + w], (SIDE, SIDE))
        return cv2.LUT(cv2.flip(small, 1) if mirror else small, table)

    if not has("albumentations"):
        return {"OpenCV": with_opencv}
    a = importlib.import_module("albumentations")
    composed = [
        a.Compose(
            [a.Crop(x, y, x + w, y + h), a.Resize(SIDE, SIDE), a.HorizontalFlip(p=mirror), a.Normalize(MEAN, STD)]
        )
        for x, y, w, h, mirror in boxes
    ]
    return {"OpenCV": with_opencv, "albumentations": lambda image, number: composed[number](image=image)["image"]}


def on_one_thread(row: Row, folder: Path, decodes: bool, runs: int) -> None:
    """Each candidate fills a batch of planes. The peers' has float32, to which they come quicker."""
    pixfuse.set_threads(1)
    paths, pipeline = jpegs.paths_in(folder, CPU_BATCH), pixfuse.Pipeline(TRAINING)
    items: list[Any] = [np.fromfile(path, np.uint8) if decodes else pixfuse.read(path) for path in paths]
    ours, theirs = (np.empty((CPU_BATCH, 3, SIDE, SIDE), dtype) for dtype in (np.float16, np.float32))
    own = partial(pipeline.batch, items, params=jpegs.crops(paths), out=ours, out_layout="nchw", device="cpu")
    own()

    def with_peer(transform: Callable[[Array, int], Any]) -> None:
        cv2 = importlib.import_module("cv2")
        for number, item in enumerate(items):
            image = cv2.imdecode(item, cv2.IMREAD_COLOR_RGB) if decodes else item
            theirs[number] = transform(image, number).transpose(2, 0, 1)

    works: dict[str, Work] = {"pixfuse": own}
    for peer, transform in (cpu_transforms(paths) if has("cv2") else {}).items():
        try:
            with_peer(transform)
            if np.abs(theirs - ours).mean() * 255 * max(STD) > MOST_DIFFERENCE:
                raise Failure("its result is not pixfuse's")
            works[peer] = partial(with_peer, transform)
        except Exception as error:
            timing.skip(peer, error)
    row.ms = timing.medians(works, runs)


def thumbnail(row: Row, form: Format, stored: str, runs: int) -> None:
    """A row of the suite `thumbnails`."""
    peers = cpu_peers.versions(cpu_peers.installed(1, ("libvips",)))
    if peers:
        importlib.import_module("pyvips").cache_set_max(0)
    vars(row).update(vars(thumbnails.measure(form, stored, list(peers), runs)))


def planned(made: Callable[[str], Path], runs: int) -> Iterator[tuple[Row, Callable[[Row], None]]]:
    """Each row, and what measures it. `made` gives a set's folder."""

    def aimed(table: str, text: str, image: str, floor: float, goal: float, peer: str = "nvJPEG") -> Row:
        return Row(table, text, image, "photo", [Target(floor, peer)], Target(goal, peer))

    def on(name: str, measure: Callable[..., None], *more: object) -> Callable[[Row], None]:
        return lambda row: measure(row, made(name), *more)

    if CUDA in command.devices() and has("torch"):
        started_peers()
        yield aimed("GPU tensors", "training", "256 mixed files", 2, 4), on("mixed", train, 256, "train")
        yield aimed("GPU tensors", "training", "32 mixed files", 1, 2), on("mixed", train, 32, "train")
        yield aimed("GPU tensors", "training", "256 arrays", 10, 30, "torchvision"), on("mixed", train, 256, "arrays")
        yield aimed("GPU codecs", "", "decode 256 small420", 3, 6), on("small420", decode, 256)
        yield aimed("GPU codecs", "", "decode 32 camera", 2.5, 5), on("camera", decode, 32)
        yield aimed("GPU codecs", "", "encode 1 camera", 1, 2), on("camera", encode)
        files = f"{FOLDER_COPIES * jpegs.SETS['camera'].files} camera files"
        yield aimed("GPU folder", FOLDER_PIPELINE, files, 5, 10, OWN_THREADS), on("camera", whole_folder)
        yield aimed("GPU and back", "gaussian 2", str(LARGE), 0.15, 0.35, UPLOAD), partial(there_and_back, runs=runs)
    else:
        timing.skip("the GPU rows", "they need a CUDA device and PyTorch")
    for kind, floor, goal in (("arrays", 2, 4), ("mixed files", 1.4, 2)):
        row = aimed("CPU tensors", "training", f"{CPU_BATCH} {kind}", floor, goal, "albumentations")
        yield row, on("mixed", on_one_thread, kind != "arrays", runs)
    for form in thumbnails.SIZES:
        for stored in thumbnails.ORIENTATIONS:
            row = Row("thumbnails", thumbnails.PIPELINE, f"{form}, {stored}", "photo")
            yield row, partial(thumbnail, form=form, stored=stored, runs=runs)


def measured(root: Path, only: str, runs: int) -> Iterator[Row]:
    """A row that fails stops no other."""
    for row, measure in planned(cache(partial(jpegs.make_set, root)), runs):
        if re.search(only, str(row)):
            try:
                measure(row)
            except Exception as error:
                row.failure = f"{type(error).__name__}: {error}".partition("\n")[0]
            pixfuse.set_threads(0)
            yield row


def main() -> int:
    """Exits with 1 if a row fails or misses a floor."""
    parser = results.parser(__doc__, FEWEST_RUNS)
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows whose names match, as 'GPU tensors'")
    parser.add_argument("--sets", type=Path, metavar="FOLDER", help="keep the JPEG sets there, for the next run")
    options = parser.parse_args()
    setting = command.setting() | ({"GPU": command.devices()[CUDA]["model"]} if CUDA in command.devices() else {})
    with tempfile.TemporaryDirectory() as scratch:
        return results.record(measured(options.sets or Path(scratch), options.only, options.runs), setting, options)
