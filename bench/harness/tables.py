"""Rows as Markdown tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from bench.harness.rows import PEERS, Aim, Row

Line = Mapping[str, str]


def number(value: float | None) -> str:
    """To three digits."""
    return "" if value is None else f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio(value: float | None) -> str:
    """To three digits, as a factor."""
    return "" if value is None else f"{number(value)}×"


def code(pipeline: str) -> str:
    """As code in a table's cell."""
    return "`" + pipeline.replace("|", "\\|") + "`" if pipeline else ""


def lay_out(lines: Sequence[Line], without: Collection[str] = ()) -> str:
    """A table with no empty column."""
    heads = [head for head in dict.fromkeys(head for line in lines for head in line) if head not in without]
    heads = [head for head in heads if any(line.get(head) for line in lines)]
    body = ["| " + " | ".join(line.get(head, "") for head in heads) + " |" for line in lines]
    return "\n".join([f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *body]) if lines else "None."


def grouped(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows of each pipeline and image: one on noise and perhaps one on the photo, or one for each thread count."""
    groups: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.table, row.pipeline, row.image), []).append(row)
    return list(groups.values())


def margin(rows: Sequence[Row], aim: Aim) -> float | None:
    """The least among the rows. None if one of them has nothing to be held against."""
    margins = [aim.margin(row) or 0 for row in rows]
    return min(margins) or None


def _verdicts(rows: Sequence[Row], head: str, aims: Sequence[Aim | None], are_shared: bool) -> Line:
    """Aims that all of a table's lines share are named in its head."""

    def verdict(aim: Aim) -> str:
        found = margin(rows, aim)
        return "not run" if found is None else "met" if found >= 1 else "**missed**"

    if are_shared:
        return {f"{head}: {aim}": verdict(aim) for aim in aims if aim}
    return {head: "; ".join(f"{aim}: {verdict(aim)}" for aim in aims if aim)}


def _to_peer(row: Row) -> str:
    """In bold if it loses."""
    speedup = row.speedup()
    return f"**{ratio(speedup)}**" if speedup and speedup < 1 else ratio(speedup)


def _failure(rows: Sequence[Row]) -> Line:
    return {"failure": next((row.failure for row in rows if row.failure), "").replace("|", "\\|")}


def _line(rows: Sequence[Row], table: Sequence[Row]) -> Line:
    names = list(dict.fromkeys(name for row in table for name in (*row.ms, *row.beaten)))
    names.sort(key=lambda name: PEERS.index(name) if name in PEERS else -1)
    figures = dict.fromkeys(name for row in table for name in row.figures)
    first, photo = rows[0], next((row for row in rows[1:] if row.content == "photo"), None)
    share = first.speedup("copy")
    return {
        "pipeline": code(first.pipeline),
        "image": first.image,
        **{name: "slower" if name in first.beaten else number(first.ms.get(name)) for name in names},
        **{name: number(first.figures.get(name)) for name in figures},
        "to the best peer": _to_peer(first),
        "on the photo": ", ".join(filter(None, [number(photo.ms.get("pixfuse")), _to_peer(photo)])) if photo else "",
        "of a copy": f"{share:.0%}" if share else "",
        **_verdicts(rows, "floor", first.floors, all(row.floors == first.floors for row in table)),
        **_verdicts(rows, "goal", [first.goal], all(row.goal == first.goal for row in table)),
        **_failure(rows),
    }


def _threads_line(rows: Sequence[Row]) -> Line:
    def cell(row: Row) -> str:
        return number(row.ms.get("pixfuse")) + (f" ({number(row.ms[row.fastest_peer()])})" if row.speedup() else "")

    first, last = rows[0], rows[-1]
    gains = [
        ratio(first.ms[name] / last.ms[name])
        for name in ("pixfuse", first.fastest_peer())
        if name in first.ms and name in last.ms
    ]
    return {
        "pipeline": code(first.pipeline),
        "image": first.image,
        **{row.notes["threads"]: cell(row) for row in rows},
        "gain": "{} ({})".format(*gains) if len(gains) == 2 else "".join(gains),
        **_failure(rows),
    }


def _cliff_line(row: Row) -> Line:
    """A draw beside its neighbour and its peer."""
    peer, cost, neighbour = row.fastest_peer(), row.figures.get("cost"), row.notes["neighbour"]
    return {
        "pipeline": code(row.pipeline),
        "image": row.image,
        "ms": number(row.ms.get("pixfuse")),
        "change": row.notes["change"],
        "neighbour": code(neighbour) if row.notes["change"] in ("window", "border") else neighbour,
        "its ms": number(row.ms.get("neighbour")),
        "cost": f"**{ratio(cost)}**" if (row.floors[0].margin(row) or 1) < 1 else ratio(cost),
        "to the peer": f"{_to_peer(row)} {peer}" if peer else "",
        **_failure([row]),
    }


def cliffs(rows: Sequence[Row], most_lines: int | None = None) -> str:
    """How many draws miss a floor, and those, the worst first."""
    steep, losing = (sum((row.floors[index].margin(row) or 1) < 1 for row in rows) for index in (0, 1))
    with_peer = sum(bool(row.fastest_peer() or row.beaten) for row in rows)
    short = sorted((row for row in rows if row.falls_short()), key=Row.margin)
    summary = f"Draws: {len(rows)}, of which {steep} break the rule. With a peer: {with_peer}, of which {losing} lose."
    worst = short[:most_lines]
    summary += f" These are the worst {len(worst)}." if len(worst) < len(short) else ""
    return f"{summary}\n\n{lay_out([_cliff_line(row) for row in worst])}" if short else summary


def _comparison_line(row: Row) -> Line:
    found = row.figures.get("new/old")
    return {
        "pipeline": code(row.pipeline),
        "image": f"{row.image}, {row.content}",
        **{build: number(row.ms.get(build)) for build in ("old", "new")},
        "new/old": ("**{:.3f}**" if row.falls_short() else "{:.3f}").format(found) if found else "",
        "runs": f"{row.figures.get('runs', 0):.0f}",
        **_failure([row]),
    }


def comparison(rows: Sequence[Row]) -> str:
    """Two builds' times, the worst ratio first, and then how many rows miss their floor."""
    lines = [_comparison_line(row) for row in sorted(rows, key=Row.margin)]
    short = sum(map(Row.falls_short, rows))
    return f"{lay_out(lines)}\n\nRows: {len(rows)}, of which {short} fail or miss {rows[0].floors[0]}."


def markdown(rows: Sequence[Row], without: Collection[str] = ()) -> str:
    """The rows of one table, without these columns."""
    if rows[0].table == "cliffs":
        return cliffs(rows)
    if rows[0].table == "compare":
        return comparison(rows)
    if rows[0].table == "threads":
        return lay_out([_threads_line(group) for group in grouped(rows)], without)
    return lay_out([_line(group, rows) for group in grouped(rows)], without)


def ranking(rows: Sequence[Row]) -> tuple[int, list[Line]]:
    """Of the pipelines that have a goal, how many there are, and a line for each short of it, the furthest first."""
    aimed = [(margin(group, goal) or 0, group[0]) for group in grouped(rows) if (goal := group[0].goal)]
    short = sorted((pair for pair in aimed if pair[0] < 1), key=lambda pair: pair[0])
    return len(aimed), [
        {
            "pipeline": code(row.pipeline),
            "image": row.image,
            "goal": str(row.goal),
            "of the goal's speed": f"{min(found, 0.99):.0%}" if found else "not run",
        }
        for found, row in short
    ]
