"""The best rate of each kernel on each backend."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from oxbench.estimate import Estimate
from oxbench.findings.limits import share_of_nominal
from oxbench.grouping import group_by
from oxbench.rows import Row, fastest
from oxbench.systems import System


@dataclass(frozen=True)
class BestRate:
    kernel: str
    type: str
    backend: str
    variant: str
    data: str
    launch: str
    shape: tuple[int, int, int]
    threads: int
    ranks: int
    implementation: str
    rate: Estimate
    unit: str
    share_of_vendor: float
    share_of_nominal: float
    notes: list[str]
    row: Row = field(repr=False)


def find_best_rates(system: System) -> list[BestRate]:
    kernels = (row for row in system.rows if not row.is_probe)
    groups = group_by(kernels, lambda row: (row.kernel, row.type, row.backend))
    return [_best_rate(system, rows) for rows in groups.values()]


def best_row(rows: list[Row]) -> Row:
    """The fastest of oxbench's own code on resident data beyond the caches, where there is any."""
    rows = [row for row in rows if row.data == "resident"] or rows
    rows = [row for row in rows if row.variant != "vendor"] or rows
    return fastest([row for row in rows if not row.has("in-cache")] or rows)


def _best_rate(system: System, rows: list[Row]) -> BestRate:
    def conditions(row: Row) -> tuple[object, ...]:
        return (row.data, row.launch, row.threads, row.ranks, row.scaling, row.has("in-cache"))

    best = best_row(rows)
    vendor = [row for row in rows if row.is_true_vendor and conditions(row) == conditions(best)]
    # A vendor that ran only other sizes may not have had its chance.
    comparable = best.variant != "vendor" and any(row.shape == best.shape for row in vendor)
    return BestRate(
        best.kernel, best.type, best.backend, best.variant, best.data, best.launch, best.shape,
        best.threads, best.ranks, best.implementation, best.rate, best.unit,
        share_of_vendor=best.rate.value / fastest(vendor).rate.value if comparable else math.nan,
        share_of_nominal=share_of_nominal(system, best),
        notes=best.cautions,
        row=best,
    )  # fmt: skip
