"""A scene with nodata to a Cloud Optimized GeoTIFF on one thread, beside gdal_translate."""

from __future__ import annotations

import functools
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from bench.harness import command, results, timing
from bench.harness.images import Format, contents, make
from bench.harness.rows import Row, Target

FORMS = (Format(4096, 4096, 1, "uint16"), Format(3072, 3072, 3))
PEER, NODATA_TAG = "gdal_translate", 42113
# Its fastest deflate, and the same overviews.
PEER_OPTIONS = ("COMPRESS=DEFLATE", "LEVEL=1", "RESAMPLING=AVERAGE")


def measure(form: Format, runs: int) -> Row:
    """Checks what each writes, then times them."""
    row = Row("cog", "--cog", str(form), contents()[-1], [Target(2, PEER)])
    samples = make(row.content, form).reshape(form.height, form.width, -1).squeeze().copy()
    samples[np.add(*np.indices(samples.shape[:2])) < form.width // 2] = 0
    with tempfile.TemporaryDirectory() as name:
        source, ours, theirs = (str(Path(name) / f"{stem}.tif") for stem in ("in", "pixfuse", PEER))
        Image.fromarray(samples).save(source, tiffinfo={NODATA_TAG: "0"})
        lines = {
            "pixfuse": [command.PIXFUSE, "run", "", source, "-o", ours, "--cog", "--threads=1", "--device=cpu"],
            PEER: [
                PEER,
                "-q",
                "-of",
                "COG",
                *(word for each in PEER_OPTIONS for word in ("-co", each)),
                source,
                theirs,
            ],
        }
        works: dict[str, timing.Work] = {
            who: functools.partial(subprocess.run, line, check=True) for who, line in lines.items()
        }
        for path, work in zip((ours, theirs), works.values(), strict=True):
            work()
            with Image.open(path) as written:
                if not np.array_equal(np.asarray(written), samples):
                    raise SystemExit(f"{Path(path).stem} wrote another picture")
        figures = {"size to GDAL's": Path(ours).stat().st_size / Path(theirs).stat().st_size}
        return replace(row, ms=timing.medians(works, runs), figures=figures)


def main() -> int:
    """Exits with 1 if the floor is missed."""
    options = results.parser(__doc__).parse_args()
    if not shutil.which(PEER):
        timing.skip("writing a COG", "GDAL's programs are not installed")
        return 0
    version = command.output_of(PEER, "--version").split()[1].rstrip(",")
    rows = (measure(form, options.runs) for form in FORMS)
    return results.record(rows, command.setting(threads=1) | {"GDAL": version}, options)
