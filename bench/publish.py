"""Writes the figures of the docs and the README, and its chart, from the files in bench/results.

A page asks for figures with a line `<!-- results: WHAT -->`, and all from there to `<!-- end -->` is replaced. WHAT is
`goals`, `headlines`, `FILE` for how a file was made, or `FILE: TABLE, TABLE` and perhaps ` without COLUMN, COLUMN`.
"""

from __future__ import annotations

import argparse
import functools
import re
from dataclasses import replace
from pathlib import Path

from bench.harness import chart, tables
from bench.harness.results import Results
from bench.harness.rows import Row, Target

PAGES, CHART = ("README.md", "docs/performance.md", "docs/python.md", "docs/scans.md"), "docs/images/speed.svg"
BLOCK = re.compile(r"(<!-- results: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
MOST_CLIFFS = 8
# The files whose rows have the goals, each with its pipelines on the README, of which the first row is shown.
HEADLINES = {
    "h100": ("gaussian 2", "gray | gamma 0.4 | gaussian 2 | threshold 127", "median 3"),
    "epyc": ("gaussian 2", "median 5"),
}
# Whole jobs, which come before those of that machine. Each row is known by its image, and has a name for the README.
JOBS_MACHINE, JOBS_FILE, JOBS_TABLES = "h100", "h100-jpeg", ("GPU tensors", "GPU codecs", "GPU folder")
JOBS = {
    "256 mixed files": "256 JPEGs to a tensor",
    "32 mixed files": "32 JPEGs to a tensor",
    "256 arrays": "256 arrays to a tensor",
    "decode 256 small420": "decoding small JPEGs",
    "decode 32 camera": "decoding 12 MP JPEGs",
    "encode 1 camera": "encoding 12 MP JPEGs",
    "1056 camera files": "a folder, JPEG to JPEG",
}


@functools.cache
def _load(folder: Path, name: str) -> Results:
    """The page says once that a GPU's rows have the only border that NPP has."""
    found = Results.load(folder / f"{name}.json")
    for row in found.of_table("stages", "OpenCL"):
        row.pipeline = row.pipeline.replace(" border=nearest", "")
    return found


class Publisher:
    """The results files of a source tree."""

    def __init__(self, root: Path) -> None:
        self._folder = root / "bench" / "results"

    def _rows(self, name: str, *table_names: str) -> list[Row]:
        rows = _load(self._folder, name).of_table(*table_names)
        if not rows:
            raise SystemExit(f"error: {self._folder / name}.json has no row of {' or '.join(table_names)}")
        return rows

    def _with_goals(self, name: str) -> list[Row]:
        return self._rows(name, "stages", "frequency")

    def _machine(self, name: str) -> str:
        setting = _load(self._folder, name).setting
        model, detail = str(setting["device"]).rsplit(", ", 1)
        if "threads" not in setting:
            return " ".join(model.split()[:2])
        return f"{model}, {setting['threads']} {detail.upper()} core{'s' * (setting['threads'] != 1)}"

    def _origin(self, name: str) -> str:
        found = _load(self._folder, name)
        device, *others = found.setting.items()
        stopped = "" if found.is_finished else " It was stopped before its end."
        return f"`{found.command}` on {device[1]}; {', '.join(f'{key} {value}' for key, value in others)}.{stopped}"

    def _goals(self) -> str:
        counts, lines = [], []
        for name in HEADLINES:
            rows = self._with_goals(name)
            count, short = tables.ranking(rows)
            floors = sum(not any(map(Row.falls_short, group)) for group in tables.grouped(rows))
            counts.append(
                {
                    "device": self._machine(name),
                    "rows": str(count),
                    "at the floor": str(floors),
                    "at the goal": str(count - len(short)),
                }
            )
            lines += [{"short of the goal on": name.upper(), **line} for line in short]
        return tables.lay_out(counts) + (f"\n\n{tables.lay_out(lines)}" if lines else "")

    def _headline(self, name: str, pipeline: str) -> tables.Line:
        row = next((row for row in self._with_goals(name) if row.pipeline == pipeline and row.speedup()), None)
        if row is None:
            raise SystemExit(f"error: {self._folder / name}.json has no row of `{pipeline}` beside a peer")
        return {
            "device": self._machine(name),
            "pipeline": tables.code(pipeline),
            "image": row.image,
            "ms": tables.number(row.ms["pixfuse"]),
            "to the best peer": f"{tables.ratio(row.speedup())} {row.fastest_peer()}",
        }

    def _jobs(self) -> list[Row]:
        rows = self._rows(JOBS_FILE, *JOBS_TABLES)
        return [replace(row, notes={"label": JOBS[row.image]}) for row in rows if not row.failure]

    def _job_line(self, row: Row) -> tables.Line:
        """Beside its best peer, or else what its floor names."""
        peer = row.fastest_peer() or next(floor.peer for floor in row.floors if isinstance(floor, Target))
        rate = row.figures.get("files/s") or 1e3 * int(row.image.split()[0]) / row.ms["pixfuse"]
        return {
            f"on an {self._machine(JOBS_MACHINE)}": row.notes["label"],
            "images a second": f"{float(f'{rate:.3g}'):,.0f}",
            "to the best peer": f"{tables.ratio(row.speedup(peer))} {peer}" if row.speedup(peer) else "",
        }

    def _headlines(self) -> str:
        jobs = tables.lay_out([self._job_line(row) for row in self._jobs()])
        lines = [self._headline(name, pipeline) for name, pipelines in HEADLINES.items() for pipeline in pipelines]
        scene = self._rows("epyc-scale", "scene")[0]
        job = f"a {scene.image.split(',')[0]} goes through `{scene.pipeline}`"
        cost = f"{scene.ms['pixfuse'] / 1e3:.1f} s and {scene.figures['peak MiB']:.0f} MiB"
        return f"{jobs}\n\n{tables.lay_out(lines)}\n\nFrom file to file, {job} on that CPU in {cost}."

    def block(self, request: str) -> str:
        """What a page asks for."""
        if request in ("goals", "headlines"):
            return self._goals() if request == "goals" else self._headlines()
        name, _, rest = request.partition(": ")
        if not (self._folder / f"{name}.json").exists():
            return "" if rest else "This has not been measured."
        if not rest:
            return self._origin(name)
        table_names, _, without = rest.partition(" without ")
        rows = self._rows(name, *table_names.split(", "))
        return (
            tables.cliffs(rows, MOST_CLIFFS) if table_names == "cliffs" else tables.markdown(rows, without.split(", "))
        )

    def page(self, text: str) -> str:
        """With its blocks filled."""
        return BLOCK.sub(lambda found: f"{found[1]}\n{self.block(found[2])}\n\n{found[3]}", text)

    def chart(self) -> str:
        """Of the whole jobs, and the rows on noise."""
        panels = {name: [row for row in self._with_goals(name) if row.content == "noise"] for name in HEADLINES}
        panels[JOBS_MACHINE][:0] = self._jobs()
        return chart.draw({self._machine(name): rows for name, rows in panels.items()})


def main() -> int:
    """With --check, exits with 1 if a file is not what the results make it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and name the files that are out of date")
    is_check, root = parser.parse_args().check, Path(__file__).resolve().parent.parent
    publisher = Publisher(root)
    present = {name: (root / name).read_text(encoding="utf-8") for name in (*PAGES, CHART) if (root / name).exists()}
    wanted = {name: publisher.page(present[name]) for name in PAGES} | {CHART: publisher.chart()}
    stale = [name for name, text in wanted.items() if text != present.get(name)]
    for name in stale:
        if not is_check:
            (root / name).write_text(wanted[name], encoding="utf-8")
        print(f"{name} disagrees with bench/results; run python3 -m bench publish" if is_check else f"wrote {name}")
    return int(is_check and bool(stale))
