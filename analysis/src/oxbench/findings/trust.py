"""What was kept out of the findings, and why."""

from __future__ import annotations

from dataclasses import dataclass

from oxbench.grouping import distinct, group_by
from oxbench.results.rows import Case, Row
from oxbench.results.systems import System

TOO_NOISY = "too-noisy"
# A library that was stalled looks just like one that was beaten by a wide margin.
MOST_LEAD_IN_NOISE = 3


@dataclass(frozen=True)
class LeftOut:
    note: str
    """'busy', 'oversubscribed' or 'unoptimised'."""
    rows: int
    cases: list[Case]
    """Those that have no undisturbed pass, and so enter no finding at all."""


@dataclass(frozen=True)
class Withheld:
    finding: str
    """'vendor ratio' or 'scaling'."""
    why: str
    """A note of the vendor's row, TOO_NOISY, or 'sizes-differ'."""
    cases: list[Case]


def find_left_out(system: System) -> list[LeftOut]:
    kept = {row.case for row in system.measured_rows if not row.disturbances}
    disturbed = (row for row in system.all_rows if row.measured and row.disturbances)
    return [
        LeftOut(
            note, len(rows), [case for case in distinct(r.case for r in rows) if case not in kept]
        )
        for note, rows in group_by(disturbed, lambda row: row.disturbances[0]).items()
    ]


def vendor_caution(ours: Row, vendor: Row) -> str:
    """Why the ratio of these two rows would mislead: a note, or TOO_NOISY. Empty if it is sound."""
    if vendor.handicaps:
        return vendor.handicaps[0]
    lead = ours.rate.value / vendor.rate.value
    if ours.erratic or vendor.erratic or (lead > MOST_LEAD_IN_NOISE and _mostly_noisy(vendor)):
        return TOO_NOISY
    return ""


def _mostly_noisy(row: Row) -> bool:
    return 2 * sum(one.has("noisy") or one.has("few-samples") for one in row.passes) > len(
        row.passes
    )
