"""What a new size and new parameters cost, from C and from Python, beside parsing and planning the written-out text."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, replace
from random import Random
from string import Template

import numpy as np

import pixfuse
from bench.harness import cases, command, images, results, timing
from bench.harness.images import Format
from bench.harness.rows import Failure, Limit, Row

TRAINING = (
    "rgb | crop $x $y $w $h | resize 224x224 filter=linear | flip x when=$mirror"
    " | normalize [0.485 0.456 0.406] [0.229 0.224 0.225]"
)
OTHERS = ("fit 256x256", "gaussian $sigma", "gamma $exponent | gaussian 2", "gray | median 3 | sauvola 31")
IMAGE, LARGEST = "rgb8 of about 500×375", Format(640, 640, 3)
FROM_C, FROM_PYTHON = "from C", "from Python"
BOUND, WRITTEN_OUT = "µs", "written out, µs"


@dataclass(frozen=True)
class Sample:
    """An image's size, the values of a pipeline's parameters for it, and the text with those values written out."""

    width: int
    height: int
    values: dict[str, float]
    text: str


def sample(pipeline: str, random: Random) -> Sample:
    """A photo's size, a quarter of them upright, and a crop as torchvision's RandomResizedCrop draws it by default."""
    sides = [random.randint(400, 600), random.randint(300, 450)]
    width, height = sides[::-1] if random.random() < 0.25 else sides
    w, h = width + 1, height
    while w > width or h > height:
        area, aspect = width * height * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        w, h = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
    drawn: dict[str, float] = {"x": random.randint(0, width - w), "y": random.randint(0, height - h), "w": w, "h": h}
    drawn |= {"mirror": random.randint(0, 1), "sigma": random.uniform(0.1, 2), "exponent": random.uniform(0.5, 2)}
    values = {name: drawn[name] for name in Template(pipeline).get_identifiers()}
    text = pipeline.replace(" when=$mirror" if drawn["mirror"] else " | flip x when=$mirror", "")
    return Sample(width, height, values, Template(text).substitute(values))


def from_c(row: Row, runs: int) -> Row:
    """Binding alone, by bind.c. Nothing is run."""
    random = Random(1)
    samples = [sample(row.pipeline, random) for _ in range(2000)]
    lines = [" ".join(map(str, [each.width, each.height, *each.values.values(), each.text])) for each in samples]
    program = str(command.BUILD / "bench" / "bench_bind")
    printed = command.output_of(program, row.pipeline, str(runs), *samples[0].values, given="\n".join(lines))
    columns = zip(*(map(float, line.split()) for line in printed.splitlines()), strict=True)
    return replace(row, figures=dict(zip((BOUND, WRITTEN_OUT), map(statistics.median, columns), strict=True)))


def from_python(row: Row, runs: int) -> Row:
    """Whole calls, which run the pipeline too. There are more samples than the package keeps plans."""
    random, pipeline, noise = Random(1), pixfuse.Pipeline(row.pipeline), images.make("noise", LARGEST)
    samples = [sample(row.pipeline, random) for _ in range(500)]
    calls = [(noise[: each.height, : each.width], each) for each in samples]
    for image, each in calls[:20]:
        if not np.array_equal(pipeline(image, params=each.values), pixfuse.Pipeline(each.text)(image)):
            raise Failure(f"`{each.text}` gives other bytes with parameters")

    def bound() -> None:
        for image, each in calls:
            pipeline(image, params=each.values)

    def written_out() -> None:
        for image, each in calls:
            pixfuse.Pipeline(each.text)(image)

    ms = timing.medians({BOUND: bound, WRITTEN_OUT: written_out}, runs)
    return replace(row, figures={name: 1e3 * each / len(calls) for name, each in ms.items()})


def main() -> int:
    """Exits with 1 if the floor is missed."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    offered = [Row(FROM_C, TRAINING, IMAGE, floors=[Limit(15, BOUND)], goal=Limit(5, BOUND))]
    offered += [Row(FROM_C, text, IMAGE) for text in OTHERS] + [Row(FROM_PYTHON, TRAINING, IMAGE)]
    pixfuse.set_threads(1)
    measures = {FROM_C: from_c, FROM_PYTHON: from_python}
    rows = (measures[row.table](row, options.runs) for row in cases.choose(parser, options, offered))
    return results.record(rows, command.setting(threads=1), options)
