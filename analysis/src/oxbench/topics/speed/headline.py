"""Each kernel at its best on the whole CPU and on the GPU, under the same conditions."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from oxbench.grouping import group_by
from oxbench.results.choosing import at_one_count, backend_order
from oxbench.results.estimate import Estimate
from oxbench.results.nominal import nominal_rate
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.speed.held import fastest_held, is_held
from oxbench.topics.speed.plain_engine import understates_its_side


@dataclass(frozen=True)
class Side:
    hardware: str
    backend: str
    variant: str
    shape: tuple[int, int, int]
    rate: float
    part_of_cpu: bool
    nominal_rate: float
    """What the data sheet allows; NaN where that is not known."""
    rate_range: Estimate
    held: bool
    """For a second or more, with ten samples or more. Otherwise it is a burst."""
    plain_engine: bool
    """No vendor's library ran beside it, so the hardware is at least this fast."""
    row: Row = field(repr=False)


@dataclass(frozen=True)
class Headline:
    kernel: str
    type: str
    kind: str
    unit: str
    cpu: Side | None
    gpu: Side | None
    speedup: float
    """The GPU's rate over the CPU's; NaN without both."""
    speedup_range: Estimate | None

    @property
    def sides(self) -> dict[str, Side]:
        return {name: side for name, side in (("GPU", self.gpu), ("CPU", self.cpu)) if side}

    @property
    def plain_sides(self) -> list[str]:
        return [name for name, side in self.sides.items() if side.plain_engine]


def find_headlines(system: System, rows: list[Row] | None = None) -> list[Headline]:
    """On the CPU and on the GPU alike, the faster of oxbench and the vendor's library counts."""
    rows = [row for row in rows or system.rows if row.is_compute and (row.on_host or row.on_gpu)]
    best_host = max((backend_order(row) for row in rows if row.on_host), default=None)
    rows = [row for row in rows if row.on_gpu or backend_order(row) == best_host]
    by_kernel = group_by(filter(is_comparable, rows), lambda row: (row.kernel, row.type))
    return [_headline(system, same) for same in by_kernel.values()]


def is_comparable(row: Row) -> bool:
    plain = row.data == "resident" and row.launch == "fenced" and not row.erratic
    well_written = row.is_custom or row.variant == "tuned" or row.is_true_vendor
    return plain and well_written and row.work > 0 and not row.has("in-cache")


def _headline(system: System, rows: list[Row]) -> Headline:
    cpu = _side(system, [row for row in rows if row.on_host])
    gpu = _side(system, [row for row in rows if row.on_gpu])
    first = rows[0]
    lead = gpu.rate_range.over(cpu.rate_range) if cpu and gpu else None
    speedup = lead.value if lead else math.nan
    return Headline(first.kernel, first.type, first.kind, first.unit, cpu, gpu, speedup, lead)


def _side(system: System, rows: list[Row]) -> Side | None:
    if not rows:
        return None
    rows = at_one_count(rows)
    best = fastest_held(rows)
    part_of_cpu = best.on_host and system.leaves_cores_idle(best)
    hardware = system.hardware_of(best)
    return Side(
        hardware, best.backend, best.variant, best.shape, best.rate.value, part_of_cpu,
        nominal_rate(system, best), best.rate, is_held(best), understates_its_side(best, rows),
        best,
    )  # fmt: skip
