"""Times pixfuse on cuda:0 beside its peers and a copy, then OpenCL beside CUDA, with the images resident on the GPU."""

from __future__ import annotations

import functools

import binding
import cases
import gpu_rows
import racing
import results
import workers
from cases import Case
from gpu_rows import CUDA, OPENCL, PLAIN_CUDA
from images import Format
from rows import Target

GRAY, RGB, FLOATS = Format(16384, 16384), Format(8192, 8192, 3), Format(8192, 8192, 1, "float32")

LOWPASS = "lowpass 0.05 border=wrap"


def of_npp(ratio: float) -> Target:
    """That many times NPP's speed."""
    return Target(ratio, "NPP")


def of_copy(share: float) -> Target:
    """That share of a copy's speed."""
    return Target(share, "copy")


# NPP has no other border than `nearest`. Rows on one image stay together, so that it is made once.
CASES = (
    Case("gamma 0.4", GRAY, of_copy(0.9), of_copy(0.98)),
    Case("threshold 127", GRAY, of_copy(0.9), of_copy(0.98)),
    Case("gaussian 0.66 border=nearest", GRAY, of_npp(1.4), of_copy(0.85)),
    Case("gaussian 2 border=nearest", GRAY, of_npp(8), of_copy(0.8)),
    Case("gaussian 8 border=nearest", GRAY, of_npp(10), of_copy(0.5)),
    Case("correlate 3 border=nearest", GRAY, of_npp(1), of_copy(0.85)),
    Case("correlate 7 border=nearest", GRAY, of_npp(4), of_npp(15)),
    Case("correlate 15 border=nearest", GRAY, of_npp(4), of_npp(15)),
    Case("box 51 border=nearest", GRAY, Target(40, "CuPy"), of_copy(0.6)),
    Case("median 3 border=nearest", GRAY, of_npp(4), of_copy(0.8)),
    Case("median 5 border=nearest", GRAY, of_npp(3), of_npp(6)),
    Case("median 7 border=nearest", GRAY, of_npp(5), of_npp(12)),
    Case("median 15 border=nearest", GRAY, of_npp(20), of_npp(60)),
    Case("dilate 15 border=nearest", GRAY, of_npp(6), of_copy(0.7)),
    Case("adaptive 31 border=nearest", GRAY, of_npp(80), of_copy(0.6)),
    Case("gaussian 2 border=nearest", FLOATS, of_npp(3), of_copy(0.85)),
    Case("gaussian 2 border=nearest", RGB, of_npp(3), of_copy(0.7)),
    Case("gray | gamma 0.4 | gaussian 2 border=nearest | threshold 127", RGB, of_npp(6), of_copy(0.8)),
    Case("resize 2048x2048 filter=area", RGB, of_npp(1), of_copy(0.9)),
    *cases.in_table(
        cases.FREQUENCY,
        Case(LOWPASS, Format(256, 256, 3), Target(1.5, "PyTorch"), Target(5, "PyTorch")),
        Case(LOWPASS, Format(4096, 4096, 3), Target(1.5, "PyTorch"), Target(4, "PyTorch")),
        Case(LOWPASS, Format(4000, 3000, 3), Target(1.2, "PyTorch"), Target(3, "PyTorch")),
        Case(LOWPASS, Format(4099, 4099, 3), Target(0.7, "PyTorch"), Target(2, "PyTorch")),
    ),
    *cases.depth_cases(FLOATS),
    *cases.window_cases(Format(8192, 8192), Format(4096, 4096)),
)


def kernels_of(case: Case) -> list[gpu_rows.Kernels]:
    """What can be compiled side by side."""
    rivals = gpu_rows.rivals_of(case)
    # The two CUDA devices mostly have the same kernel, which is then compiled once.
    groups = [(CUDA, PLAIN_CUDA), (OPENCL,)] if OPENCL in rivals else [(CUDA,)]
    return [(*entry, names) for entry in case.entries().values() for names in groups + [("CuPy",)] * ("CuPy" in rivals)]


def main() -> int:
    """Runs the benchmark and returns the exit status."""
    parser = cases.parser(__doc__)
    options = parser.parse_args()
    chosen = cases.choose(parser, options, (each for case in CASES for each in case.on_each_content()))
    binding.library()
    try:
        binding.Device("cuda:0").close()
    except binding.PixfuseError as failure:
        racing.skip("the GPU benchmark", failure)
        return 0
    with workers.start() as worker:
        survey = worker.submit(gpu_rows.survey, {name for case in chosen for name in gpu_rows.rivals_of(case)})
        workers.compile_ahead(gpu_rows.compile_ahead, [kernels for case in chosen for kernels in kernels_of(case)])
        rows = workers.measure_all(worker, functools.partial(gpu_rows.measure, options.runs), Case.row, chosen)
        return results.record(rows, survey.result(), options)


if __name__ == "__main__":
    binding.exit_with(main)
