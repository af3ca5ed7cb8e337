"""Results files: JSON with the command, the hardware and versions, and a line for each row."""

from __future__ import annotations

import argparse
import itertools
import json
import os
import shlex
import signal
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bench.harness import tables
from bench.harness.rows import Aim, Limit, Row, Target

FEWEST_RUNS = 11
# These change what pixfuse runs, and so belong to the command.
VARIABLES = ("PIXFUSE_CPU", "PIXFUSE_FUSE", "PIXFUSE_TENSOR")


def _compact(value: Any) -> Any:
    """Without empty fields, and to four digits."""
    if isinstance(value, dict):
        return {key: _compact(each) for key, each in value.items() if each or each == 0}
    if isinstance(value, list | tuple):
        return [_compact(each) for each in value]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _aim(fields: Mapping[str, Any]) -> Aim:
    return Target(**fields) if "ratio" in fields else Limit(**fields)


def _row(fields: dict[str, Any]) -> Row:
    fields["floors"] = [_aim(floor) for floor in fields.get("floors", [])]
    fields["goal"] = _aim(fields["goal"]) if "goal" in fields else None
    return Row(**fields)


@dataclass
class Results:
    """What one command measured."""

    command: str
    setting: Mapping[str, object]
    rows: list[Row] = field(default_factory=list)
    is_finished: bool = False

    @staticmethod
    def load(path: Path) -> Results:
        """Ends the program if it cannot."""
        try:
            saved = json.loads(path.read_text(encoding="utf-8"))
            rows = [_row(fields) for fields in saved["rows"]]
            return Results(saved["command"], dict(saved["setting"]), rows, saved["finished"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise SystemExit(f"error: {path} does not hold a benchmark's results: {error!r}") from error

    def save(self, path: Path) -> None:
        """A run that is stopped meanwhile leaves the file as it was."""
        command, setting, finished, *rows = (
            json.dumps(each, ensure_ascii=False)
            for each in (self.command, self.setting, self.is_finished, *(_compact(asdict(row)) for row in self.rows))
        )
        head = f'"command": {command},\n"setting": {setting},\n"finished": {finished},\n'
        lines, draft = ",\n".join(rows), path.with_name(f".{path.name}")
        draft.write_text(f'{{{head}"rows": [\n{lines}\n]}}\n', encoding="utf-8")
        draft.replace(path)

    def of_table(self, *names: str) -> list[Row]:
        """The rows of these tables."""
        return [row for row in self.rows if row.table in names]

    def __str__(self) -> str:
        parts = ["\n".join(f"- {key}: {value}" for key, value in self.setting.items()), "Times are in milliseconds."]
        for name in dict.fromkeys(row.table for row in self.rows):
            parts += [f"### {name}", tables.markdown(self.of_table(name))]
        return "\n\n".join(parts)


def whole_number(least: int) -> Any:
    """For argparse's `type`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {least} up")
        return int(text)

    return parse


def _new_file(text: str) -> Path:
    if not Path(text).parent.is_dir() or Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is not a file's name in a folder that exists")
    return Path(text)


def parser(description: str | None, fewest_runs: int = FEWEST_RUNS) -> argparse.ArgumentParser:
    """With the options that every benchmark takes."""
    options = argparse.ArgumentParser(description=description, allow_abbrev=False)
    runs = whole_number(fewest_runs)
    options.add_argument("--runs", type=runs, default=fewest_runs, help="timed runs of each candidate")
    options.add_argument("--json", type=_new_file, metavar="FILE", help="also write the results there, as they come")
    return options


def _command() -> str:
    """This run's, without the places where it keeps files."""
    places = {"--json", "--sets"}
    words = [word for before, word in itertools.pairwise(sys.argv) if places.isdisjoint((before, word.split("=")[0]))]
    variables = [f"{name}={os.environ[name]}" for name in VARIABLES if name in os.environ]
    return shlex.join([*variables, "./dev", "bench", sys.argv[0], *words])


def _stop(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice, and the tables are still to be printed
    sys.exit(128 + number)


def record(coming: Iterable[Row], setting: Mapping[str, object], options: argparse.Namespace) -> int:
    """Notes each row as it comes, and prints the tables at the end or when stopped.

    Returns the exit status: 1 if a row failed or missed a floor.
    """
    signal.signal(signal.SIGTERM, _stop)
    results, start = Results(_command(), {**setting, "runs": options.runs}), time.perf_counter()
    try:
        for row in coming:
            results.rows.append(row)
            numbers = ", ".join(f"{name}: {tables.number(value)}" for name, value in (row.ms | row.figures).items())
            mark = "  FALLS SHORT" if row.falls_short() else ""
            print(f"{time.perf_counter() - start:5.1f} s  {row}  {row.failure or numbers}{mark}", file=sys.stderr)
            if options.json:
                results.save(options.json)
        results.is_finished = True
        if options.json:
            results.save(options.json)
    finally:
        print(results, flush=True)
    return int(any(row.falls_short() for row in results.rows))
