"""What a call costs when it has almost nothing to do, in each launch mode."""

from __future__ import annotations

from dataclasses import dataclass, field

from oxbench.estimate import Estimate
from oxbench.findings.devices import TINY, Device
from oxbench.grouping import group_by
from oxbench.rows import Row


@dataclass(frozen=True)
class LaunchCost:
    backend: str
    kernel: str
    type: str
    variant: str
    n: int
    time_s: dict[str, Estimate]
    """By launch mode."""
    sweep: list[Row] = field(repr=False)


def find_launch_costs(devices: list[Device]) -> list[LaunchCost]:
    found = []
    for device in devices:
        vectors = (row for row in device.rows if row.is_vector and row.data == "resident")
        for sweep in group_by(vectors, lambda row: (row.kernel, row.type, row.variant)).values():
            batched = [row.n for row in sweep if row.launch != "fenced" and row.n <= TINY]
            if batched:
                first, n = sweep[0], min(batched)
                times = {row.launch: row.time for row in sweep if row.n == n}
                found.append(
                    LaunchCost(
                        first.backend, first.kernel, first.type, first.variant, n, times, sweep
                    )
                )
    return found
