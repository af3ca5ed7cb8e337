"""Writing up results. Run by itself, it prints the tables of a file that --json made."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cases import Case, Target

OWN = ("pixfuse", "copy")


@dataclass
class Row:
    """One case on one content. `ms` has "pixfuse", perhaps "copy", and the peers; or in a sweep, the sizes."""

    table: str
    pipeline: str
    image: str
    content: str
    floor: Target | None = None
    goal: Target | None = None
    most_growth: float | None = None
    ms: dict[str, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    variants: dict[str, str] = field(default_factory=dict)
    failure: str = ""

    @staticmethod
    def of(case: Case, content: str, failure: str = "") -> Row:
        """With no times yet."""
        limits = (case.floor, case.goal, case.most_growth)
        return Row(case.table, case.pipeline, str(case.form), content, *limits, failure=failure)

    def speedup(self, peer: str = "") -> float | None:
        """pixfuse's speed over a contestant's, or over the fastest peer's. None if there was no such one."""
        times = [ms for name, ms in self.ms.items() if name == peer or not (peer or name in OWN)]
        return min(times) / self.ms["pixfuse"] if times and "pixfuse" in self.ms else None

    def reaches(self, target: Target | None) -> bool | None:
        """None if there is no target, or nothing to hold it against."""
        speedup = self.speedup(target.peer) if target else None
        return None if target is None or speedup is None else speedup >= target.ratio

    def growth(self) -> float | None:
        """In a sweep, the longest time over the first."""
        return max(self.ms.values()) / next(iter(self.ms.values())) if self.most_growth and self.ms else None

    def falls_short(self) -> bool:
        """Whether it failed, or is slower than it has to be."""
        return bool(self.failure) or self.reaches(self.floor) is False or (self.growth() or 0) > (self.most_growth or 0)


def as_cell(pipeline: str) -> str:
    """As code in a Markdown table."""
    return "`" + pipeline.replace("|", "\\|") + "`"


def _ms(value: float | None) -> str:
    return "" if value is None else f"{value:.0f}" if value >= 1000 else f"{value:#.3g}".rstrip(".")


def _ratio(value: float | None) -> str:
    return "" if value is None else f"{_ms(value)}×"


def _verdict(rows: Sequence[Row], target: Target | None) -> str:
    reached = {row.reaches(target) for row in rows}
    return f"{target}: {'missed' if False in reached else 'not run' if None in reached else 'met'}" if target else ""


def _cells(rows: Sequence[Row], names: Sequence[str]) -> dict[str, str]:
    """A line for a case, from its row on noise and perhaps one on the photograph."""
    first, photo = rows[0], next((row for row in rows if row.content == "photo"), None)
    share, peers = first.speedup("copy"), [name for name in names if name not in OWN]
    to_peer = f"to {peers[0]}" if len(peers) == 1 else "to the fastest peer"
    cells = {"pipeline": as_cell(first.pipeline), "image": first.image}
    cells |= {name: _ms(first.ms.get(name)) for name in names}
    cells[to_peer] = _ratio(first.speedup())
    cells["of a copy's speed"] = f"{share:.0%}" if share else ""
    cells["on the photo"] = _ms(photo.ms.get("pixfuse")) if photo else ""
    cells[f"{to_peer} there"] = _ratio(photo.speedup()) if photo else ""
    cells |= {
        "growth": _ratio(first.growth()),
        "floor": _verdict(rows, first.floor),
        "goal": _verdict(rows, first.goal),
    }
    if first.growth():
        cells["floor"] = f"at most {first.most_growth:.3g}×: {'missed' if first.falls_short() else 'met'}"
    return cells | {"failure": next((row.failure for row in rows if row.failure), "").replace("|", "\\|")}


def markdown(rows: Sequence[Row]) -> str:
    """A table with a line for each case, and no empty column."""
    names = list(dict.fromkeys(name for row in rows for name in row.ms))
    cases: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        cases.setdefault((row.pipeline, row.image), []).append(row)
    lines = [_cells(group, names) for group in cases.values()]
    heads = [head for head in lines[0] if any(line[head] for line in lines)]
    table = [heads, ["---"] * len(heads), *([line[head] for head in heads] for line in lines)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def print_tables(setting: Mapping[str, object], rows: Sequence[Row]) -> int:
    """Returns the exit status: 1 if a row failed or missed its floor."""
    print("\n".join(f"- {key}: {value}" for key, value in setting.items()))
    print("\nTimes are in milliseconds, on noise unless it says otherwise.")
    for title in sorted(dict.fromkeys(row.table for row in rows), key=lambda title: "OpenCL" in title):
        print(f"\n### {title}\n\n{markdown([row for row in rows if row.table == title])}")
    return int(any(row.falls_short() for row in rows))


def publish(coming: Iterable[Row], setting: Mapping[str, object], json_path: Path | None) -> int:
    """Notes each row as it comes, and prints the tables at the end or when stopped. Returns the exit status."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    rows, start = [], time.perf_counter()
    try:
        for row in coming:
            rows.append(row)
            outcome = row.failure or ", ".join(f"{name}: {_ms(ms)}" for name, ms in row.ms.items())
            name = f"{row.table}: {row.pipeline} on {row.image}, {row.content}"
            mark = "  FALLS SHORT" if row.falls_short() else ""
            print(f"{time.perf_counter() - start:4.0f} s  {name}  {outcome}{mark}", file=sys.stderr, flush=True)
            if json_path:
                results = {"setting": setting, "rows": [asdict(row) for row in rows]}
                json_path.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    finally:
        status = print_tables(setting, rows)
    return status


def main() -> int:
    """Prints saved results. A row in a later file replaces the same row in an earlier one."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    rows = {}
    setting: dict[str, object] = {}
    for path in parser.parse_args().files:
        try:
            saved = json.loads(path.read_text(encoding="utf-8"))
            setting |= saved["setting"]
            for fields in saved["rows"]:
                row = Row(**fields | {key: fields[key] and Target(**fields[key]) for key in ("floor", "goal")})
                rows[row.table, row.pipeline, row.image, row.content] = row
        except (OSError, ValueError, LookupError, TypeError) as error:
            parser.error(f"{path} does not hold a benchmark's results: {error!r}")
    return print_tables(setting, list(rows.values()))


if __name__ == "__main__":
    sys.exit(main())
