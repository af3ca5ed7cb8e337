"""Counts the single cases in CTest's JUnit file, in which a whole cmocka program or pytest suite is one entry."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

CMOCKA_CASE = re.compile(r"^\[ RUN      \] (.*)\n((?s:.*?))\[ +(OK|FAILED|SKIPPED|ERROR) +\] \1$", re.MULTILINE)
CMOCKA_OUTCOMES = {"OK": "passed", "FAILED": "failed", "ERROR": "failed", "SKIPPED": "skipped"}
LEFT_OUT = re.compile(r"^this sample leaves out (\d+) cases, and (\d+) on OpenCL", re.MULTILINE)
PYTEST_TOTALS = re.compile(r"^[= ]*(\d+ \w+(?:, \d+ \w+)*) in [\d.]+s", re.MULTILINE)
PYTEST_OUTCOMES = {"passed": "passed", "failed": "failed", "error": "failed", "errors": "failed", "skipped": "skipped"}


def cases(output: str) -> Iterator[tuple[str, str]]:
    """The outcome and the description of each case that a program's output reports."""
    for name, said, outcome in CMOCKA_CASE.findall(output):
        reason = said.strip().partition("\n")[0]
        yield CMOCKA_OUTCOMES[outcome], f"{name} ({reason})" if reason else name
    skips = [
        reason
        for count, reason in re.findall(r"^SKIPPED \[(\d+)\] (.*)", output, re.MULTILINE)
        for _ in range(int(count))
    ]
    for totals in PYTEST_TOTALS.findall(output)[-1:]:
        for count, word in re.findall(r"(\d+) (\w+)", totals):
            for _ in range(int(count) if word in PYTEST_OUTCOMES else 0):
                yield PYTEST_OUTCOMES[word], skips.pop(0) if word == "skipped" and skips else "see its output"


def entry_cases(entry: ElementTree.Element) -> list[tuple[str, str]]:
    """An entry with no cases of its own counts as one, and so does a crash or a leak that no case owns up to."""
    found = list(cases(entry.findtext("system-out", "")))
    skip = entry.find("skipped")
    # CTest also calls a program that it could not start skipped.
    is_skipped = skip is not None and skip.get("message", "").startswith("SKIP_")
    outcome = "passed" if entry.get("status") == "run" else "skipped" if is_skipped else "failed"
    if not found or (outcome == "failed" and all(result != "failed" for result, _ in found)):
        found.append((outcome, "the program as a whole"))
    return found


def main(path: Path) -> int:
    totals: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    for entry in ElementTree.parse(path).iter("testcase") if path.exists() else ():
        for anywhere, on_opencl in LEFT_OUT.findall(entry.findtext("system-out", "")):
            left_out.update(anywhere=int(anywhere), on_opencl=int(on_opencl))
        for outcome, description in entry_cases(entry):
            totals[outcome] += 1
            if outcome != "passed":
                print(f"{outcome}: {entry.get('name')}: {description}")
    if left_out:
        print(f"left to './dev test --full': {left_out['anywhere']} engine cases, {left_out['on_opencl']} on PoCL")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] or not totals else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
