"""Work per joule, where a counter gave a call's energy."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oxbench.grouping import group_by
from oxbench.results.rows import Case, Row
from oxbench.topics.speed.rates import best_row


@dataclass(frozen=True)
class Energy:
    case: Case
    power_w: float
    flops_per_joule: float
    bytes_per_joule: float
    """Only for a kernel that is rated by its bytes."""


def find_energy(rows: list[Row]) -> list[Energy]:
    """For the best row of each kernel, type and backend, and for its burn-in."""
    metered = (r for r in rows if r.energy_j > 0 and r.work > 0 and not r.disturbances)
    groups = group_by(metered, lambda row: (row.kernel, row.type, row.backend, row.is_burn_in))
    return [
        Energy(
            row.case,
            row.power_w,
            row.flops / row.energy_j if row.flops > 0 else math.nan,
            row.bytes / row.energy_j if row.rated_by_bytes else math.nan,
        )
        for row in map(best_row, groups.values())
    ]
