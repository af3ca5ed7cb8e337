"""Prints the tables of results files, and ranks their rows by their distance from the goal."""

from __future__ import annotations

import argparse
from pathlib import Path

from bench.harness import tables
from bench.harness.results import Results


def main() -> int:
    """Exits with 1 if a row failed or missed a floor."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="what --json wrote")
    parser.add_argument("--rank", action="store_true", help="print the ranking alone")
    options, status = parser.parse_args(), 0
    for path in options.files:
        results = Results.load(path)
        print(f"## {path.name}: `{results.command}`\n", *([] if options.rank else [f"{results}\n"]), sep="\n")
        for title, rows in {
            "At the goal": [row for row in results.rows if row.table != "OpenCL"],
            "OpenCL at the goal": results.of_table("OpenCL"),
        }.items():
            count, short = tables.ranking(rows)
            if count:
                print(f"{title}: {count - len(short)} of {count}. The rest:\n\n{tables.lay_out(short)}\n")
        status |= any(row.falls_short() for row in results.rows)
    return status
