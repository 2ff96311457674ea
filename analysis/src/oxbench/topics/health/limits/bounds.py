"""Tests each rank, link or row against a limit."""

import math
from typing import Callable, NamedTuple

from oxbench.render import units
from oxbench.results.per_rank import LINK_FIELDS, is_per_rank, rank_values
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import Row
from oxbench.topics.health.limits.limit import Bound, Limit, matches
from oxbench.topics.health.parts import Part, case_name, case_part, link_part, rank_part, when
from oxbench.topics.health.soundness import unmeasured
from oxbench.topics.health.verdict import LIMIT, Fault, Verdict


class FieldValues(NamedTuple):
    """One field of one row. Few values fail, so a part is named only on request."""

    values: list[float]
    part: Callable[[int], Part]


def values_of(file: ResultsFile, index: int, field: str) -> FieldValues:
    """For each link or rank that has the field, or else for the row."""
    row = file.rows[index]
    if row.link_times and field in LINK_FIELDS:
        values = [getattr(line, field) for line in row.link_times]
        return FieldValues(values, lambda line: link_part(row.link_times[line]))
    if row.rank_times and is_per_rank(row, field):
        return FieldValues(
            rank_values(row, field), lambda line: rank_part(row, row.rank_times[line])
        )
    # A rate is computed from the row's time, as a rank's is, and not read from the file.
    own = getattr(row, field) if hasattr(row, field) else file.number(index, field)
    return FieldValues([getattr(own, "value", own)], lambda _: case_part(row))


def judge_limit(verdict: Verdict, limit: Limit, files: list[ResultsFile]) -> None:
    chosen = [
        (file, index, row)
        for file in files
        for index, row in enumerate(file.rows)
        if limit.chooses(row)
    ]
    rows = [row for *_, row in chosen]
    itself = Part("limit", limit.source)
    verdict.see(itself)
    if not chosen:
        verdict.fail(itself, "rows", Fault(f"it matches no row{_wanted(limit)}"))
        return
    for field, choices in limit.choices.items():
        for choice in choices:
            if not any(matches(row, field, choice) for row in rows):
                text = f"it matches no row of {field} {choice.written}"
                verdict.fail(itself, text, Fault(text))
    for row in unmeasured(rows):
        reason = f"{case_name(row)} was {row.status}, so it cannot be judged: {row.message}"
        verdict.fail(itself, case_name(row), Fault(reason))
    for file, index, row in chosen:
        if row.status == "ok" or row.rank_times or row.link_times:
            for bound in limit.bounds:
                _judge(verdict, limit, bound, row, values_of(file, index, bound.field))
        if limit.bounds_speed and row.status == "ok":
            for link in row.link_times:
                verdict.judge_link(row, link, LIMIT)
            for line in () if row.link_times else row.rank_times:
                verdict.judge_rank(row, line, LIMIT)


def _wanted(limit: Limit) -> str:
    fields = (
        f"{field} {' or '.join(choice.written for choice in choices)}"
        for field, choices in limit.choices.items()
    )
    return f" ({', '.join(fields)})" if limit.choices else ""


def _judge(verdict: Verdict, limit: Limit, bound: Bound, row: Row, found: FieldValues) -> None:
    side, field, edge = bound
    sign, word = (-1, "below") if side == "min" else (1, "above")
    # NaN is never within its limit.
    beyond = [(i, value) for i, value in enumerate(found.values) if not sign * (value - edge) <= 0]
    if not beyond:
        return
    case, time = case_name(row), when(row)

    def fail(part: Part, text: str, severity: float = math.inf) -> None:
        verdict.fail(part, f"{limit.source} {side}.{field} {case}", Fault(text, LIMIT, severity))

    absent = f"{field} is absent in {case}{time}, and {limit.source} has {side}.{field} = {edge:g}"
    if row.status == "ok" and all(map(math.isnan, found.values)):
        fail(Part("limit", limit.source), text=absent)
        return
    for line, value in beyond:
        if not math.isnan(value):
            shown, allowed = units.apart(value, edge)
            text = f"{field} is {shown}, {word} {allowed} ({limit.source}), in {case}{time}"
            fail(found.part(line), text=text, severity=abs(value - edge) / (abs(edge) or 1))
        elif row.status == "ok":
            fail(found.part(line), text=absent)
