"""Each emulated case, with the native GEMM and the vendor's on the same problem."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from oxbench.grouping import group_by
from oxbench.results.choosing import at_one_count
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.findings import from_row
from oxbench.topics.speed.rates import best_row


@dataclass(frozen=True)
class Rival:
    implementation: str
    rate: Estimate
    relative_error: float
    speedup: float
    """The emulated rate over this one; NaN if that fell back, or either is too noisy."""


@dataclass(frozen=True)
class Emulation:
    type: str
    backend: str
    data: str
    launch: str
    shape: tuple[int, int, int]
    threads: int
    ranks: int
    fell_back: bool
    """If so, the rate and the error are not those of an emulation."""
    moduli: float
    rate: Estimate
    unit: str
    relative_error: float
    native: Rival | None
    vendor: Rival | None
    row: Row = field(repr=False)


def find_emulations(system: System) -> list[Emulation]:
    asked = (row for row in system.measured_rows if row.asks_for_emulation)
    calm = [row for row in asked if not (row.disturbances or row.is_burn_in)]
    fair = (row for row in system.rows if row.is_matrix and not row.handicaps)
    rivals = {row.case: row for row in fair}

    def rival(row: Row, variant: str) -> Rival | None:
        other = rivals.get(row.case._replace(variant=variant))
        if not other:
            return None
        unfit = row.has("fell-back") or row.erratic or other.erratic
        speedup = math.nan if unfit else row.rate.value / other.rate.value
        return from_row(Rival, other, speedup=speedup)

    return [
        from_row(
            Emulation,
            row,
            fell_back=row.has("fell-back"),
            moduli=0 if row.has("fell-back") else row.moduli,
            native=rival(row, "tuned"),
            vendor=rival(row, "vendor"),
            row=row,
        )
        for row in calm
    ]


def best_by_backend(found: Sequence[Emulation]) -> list[list[Emulation]]:
    """On each backend, each type's best case that did not fall back, at one count of ranks."""
    by_case = {one.row.case: one for one in found if not one.fell_back}
    backends = group_by((one.row for one in by_case.values()), lambda row: row.backend)
    types = (group_by(at_one_count(rows), lambda row: row.type) for rows in backends.values())
    return [[by_case[best_row(rows).case] for rows in each.values()] for each in types]
