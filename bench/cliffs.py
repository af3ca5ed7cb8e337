"""Hunts for cliffs: times seeded draws of stages and images beside a plainer neighbour and a peer, the worst first."""

from __future__ import annotations

import binding
import cases
import cpu
import draws
import pairs
import results
import workers

# Of a draw's input: well beyond the caches.
MOST_BYTES_ON_CPU, MOST_BYTES_ON_GPU = 32 << 20, 192 << 20
# --only looks through this many draws for each that is asked for.
MOST_TRIES = 2000


def main() -> int:
    """Exits with 1 if a draw fails, breaks the neighbour rule or loses to its peer."""
    parser = cases.parser(__doc__)
    parser.add_argument("--seed", type=results.whole_number(0), default=1, help="the same seed gives the same draws")
    parser.add_argument(
        "--count", type=results.whole_number(1), default=200, help="draws, of those that --only lets by"
    )
    parser.add_argument("--device", default="cpu", help="cpu, which is the default, cuda or opencl")
    cpu.add_thread_options(parser)
    options = parser.parse_args()
    with binding.Device(options.device) as device:
        name = device.name
    if name != "cpu" and (options.cpu_time or options.threads):
        parser.error(f"--threads and --cpu-time are for the CPU, and the device is {name}")
    most_bytes = MOST_BYTES_ON_CPU if name == "cpu" else MOST_BYTES_ON_GPU
    offered = (
        draws.draw(options.seed, number, most_bytes)
        for number in range(MOST_TRIES * min(options.count, 50) + options.count)
    )
    chosen = cases.choose(parser, options, offered, options.count)
    course = pairs.Course(name, *cpu.threads_and_stopwatch(options), options.runs)
    with workers.start() as worker:
        setting = worker.submit(course.setting)
        if name != "cpu":
            workers.compile_ahead(course.compile_ahead, [job for each in chosen for job in (each.job, each.neighbour)])
        rows = workers.measure_all(worker, course.measure, pairs.row_of, chosen)
        return results.record(rows, setting.result(), options)


if __name__ == "__main__":
    binding.exit_with(main)
