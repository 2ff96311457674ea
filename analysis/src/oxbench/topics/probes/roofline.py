"""Where each custom kernel stands under the roofs that the built-in kernels measured."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from oxbench.grouping import group_by
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.findings import from_row
from oxbench.topics.probes.devices import Device
from oxbench.topics.speed.rates import best_row


@dataclass(frozen=True)
class RooflinePoint:
    kernel: str
    type: str
    backend: str
    device: str
    variant: str
    threads: int
    ranks: int
    n: int
    flops_per_byte: float
    gflops: float
    gbytes_per_s: float
    bound: str
    """'memory' or 'compute'; empty if a roof was not measured at these ranks and threads."""
    roof: float
    """In GB/s for 'memory', and in GFLOP/s for 'compute'."""
    share_of_roof: float
    """NaN under the memory's roof for a row that ran in the cache, which it does not bound."""
    notes: list[str]
    row: Row = field(repr=False)


def find_roofline_points(system: System, devices: list[Device]) -> list[RooflinePoint]:
    by_counts = {_counts(device.rows[0]): device for device in devices}
    custom = (row for row in system.rows if row.is_custom and row.data == "resident")
    points = []
    for rows in group_by(custom, lambda row: (row.kernel, row.type, row.backend)).values():
        best = best_row([row for row in rows if _counts(row) in by_counts] or rows)
        if best.work > 0:
            points.append(_point(best, by_counts.get(_counts(best))))
    return points


def _counts(row: Row) -> tuple[str, int, int, int]:
    return (row.backend, row.threads, row.ranks, row.nodes)


def _point(row: Row, device: Device | None) -> RooflinePoint:
    intensity = row.flops / row.bytes if row.bytes > 0 else math.inf
    bound, roof, share = "", math.nan, math.nan
    if device and device.gbytes_per_s:
        ridge = device.ridge_flops_per_byte.get(row.type, math.nan)
        if intensity >= ridge:
            bound, roof = "compute", device.peak_gflops[row.type].rate
            share = row.gflops.value / roof
        elif intensity < ridge or intensity == 0:
            bound, roof = "memory", device.gbytes_per_s.rate
            share = math.nan if row.has("in-cache") else row.gbytes_per_s.value / roof
    return from_row(
        RooflinePoint,
        row,
        flops_per_byte=intensity,
        gflops=row.gflops.value,
        gbytes_per_s=row.gbytes_per_s.value,
        bound=bound,
        roof=roof,
        share_of_roof=share,
        notes=row.note_list,
        row=row,
    )
