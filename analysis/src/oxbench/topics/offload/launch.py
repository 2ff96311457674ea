"""What a call costs when it has almost nothing to do, in each launch mode."""

from dataclasses import dataclass, field

from oxbench.grouping import group_by
from oxbench.results.choosing import at_one_count
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.findings import from_row
from oxbench.topics.probes.devices import TINY, find_devices


@dataclass(frozen=True)
class LaunchCost:
    backend: str
    kernel: str
    kind: str
    type: str
    variant: str
    n: int
    """At most TINY for a vector kernel, and the smallest measured for a custom one."""
    time_s: dict[str, Estimate]
    """By launch mode."""
    sweep: list[Row] = field(repr=False)


def find_launch_costs(system: System) -> list[LaunchCost]:
    custom = group_by((r for r in system.rows if r.is_custom), lambda r: (r.kernel, r.backend))
    chosen = [row for same in custom.values() for row in at_one_count(same)]
    chosen += [row for device in find_devices(system) for row in device.rows if row.is_vector]
    resident = (row for row in chosen if row.data == "resident")
    found = []
    for sweep in group_by(resident, lambda r: (r.backend, r.kernel, r.type, r.variant)).values():
        first = sweep[0]
        n = min((row.n for row in sweep if row.launch != "fenced"), default=0)
        if n and (n <= TINY or first.is_custom):
            times = {row.launch: row.time for row in sweep if row.n == n}
            found.append(from_row(LaunchCost, first, n=n, time_s=times, sweep=sweep))
    return found
