"""Rows that gave no result, and the cautions on those that did."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from oxbench.grouping import group_by
from oxbench.results.rows import Case, Row


@dataclass(frozen=True)
class Problem:
    status: str
    message: str
    cases: list[Case]


def find_problems(rows: list[Row]) -> list[Problem]:
    """Grouped by their reason, failures first."""
    groups = group_by((row for row in rows if not row.measured), _reason)
    problems = [Problem(*reason, [row.case for row in same]) for reason, same in groups.items()]
    return sorted(problems, key=lambda problem: problem.status != "failed")


def count_cautions(rows: list[Row]) -> dict[str, int]:
    return dict(Counter(note for row in rows if row.measured for note in row.cautions))


def _reason(row: Row) -> tuple[str, str]:
    if row.status == "ok":
        return ("failed", "the row holds no valid time")
    return (row.status, row.message)
