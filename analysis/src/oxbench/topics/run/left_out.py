"""The rows that enter no finding: disturbed, failed and skipped ones."""

from collections import Counter
from dataclasses import dataclass

from oxbench.grouping import distinct, group_by
from oxbench.results.rows import Case, Row
from oxbench.results.systems import System


@dataclass(frozen=True)
class LeftOut:
    note: str
    """'busy', 'oversubscribed' or 'unoptimised'."""
    rows: int
    cases: list[Case]
    """Those that have no undisturbed pass, and so enter no finding at all."""


def find_left_out(system: System) -> list[LeftOut]:
    lost = {row.case for row in system.measured_rows if row.disturbances}
    disturbed = (row for row in system.all_rows if row.measured and row.disturbances)
    return [
        LeftOut(note, len(rows), distinct(row.case for row in rows if row.case in lost))
        for note, rows in group_by(disturbed, lambda row: row.disturbances[0]).items()
    ]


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


def count_notes(rows: list[Row]) -> dict[str, int]:
    return dict(Counter(note for row in rows if row.measured for note in row.note_list))


def _reason(row: Row) -> tuple[str, str]:
    if row.status == "ok":
        return ("failed", "the row holds no valid time")
    return (row.status, row.message)
