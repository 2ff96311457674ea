"""The best rate of each kernel on each backend, and its work per joule."""

import math
from dataclasses import dataclass, field

from oxbench.grouping import group_by
from oxbench.results import cores
from oxbench.results.estimate import Estimate
from oxbench.results.nominal import share_of_nominal, share_of_nominal_bandwidth
from oxbench.results.rows import Case, Row
from oxbench.results.systems import System
from oxbench.topics.findings import from_row
from oxbench.topics.speed.held import fastest_held
from oxbench.topics.speed.vendor import vendor_caution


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
    vendor_caution: str
    """Why there is no share, although the vendor ran."""
    share_of_nominal: float
    notes: list[str]
    kind: str
    device: str
    gflops: Estimate
    gbytes_per_s: Estimate
    share_of_nominal_bandwidth: float
    share_of_peak: float
    """A GPU's `share_of_nominal`, or a CPU's matrix kernel over its measured peak."""
    row: Row = field(repr=False)


def find_best_rates(system: System) -> list[BestRate]:
    """If every row was disturbed, busy and oversubscribed ones are used, but get no shares."""
    stand_ins = (r for r in system.native_rows if not (r.has("unoptimised") or r.is_burn_in))
    rows = system.rows or list(stand_ins)
    kernels = (row for row in rows if not row.is_probe)
    groups = group_by(kernels, lambda row: (row.kernel, row.type, row.backend))
    return [_best_rate(system, rows) for rows in groups.values()]


def best_row(rows: list[Row]) -> Row:
    """The fastest, preferring resident data, then sizes beyond the caches, then our own code."""
    rows = [row for row in rows if row.data == "resident"] or rows
    rows = [row for row in rows if not row.has("in-cache")] or rows
    return fastest_held([row for row in rows if row.variant != "vendor"] or rows)


def _best_rate(system: System, rows: list[Row]) -> BestRate:
    def conditions(row: Row) -> tuple[object, ...]:
        return (row.data, row.launch, row.threads, row.ranks, row.scaling, row.has("in-cache"))

    best = best_row(rows)
    vendor = [r for r in rows if r.variant == "vendor" and conditions(r) == conditions(best)]
    # The share needs a vendor row of this size, which may be the vendor's best too.
    same_size = [row for row in vendor if row.shape == best.shape]
    share, caution = math.nan, ""
    if same_size and best.variant != "vendor" and best.work > 0 and not best.disturbances:
        best_vendor = fastest_held([row for row in vendor if row.is_true_vendor] or vendor)
        caution = vendor_caution(best, same_size[0] if same_size[0].handicaps else best_vendor)
        share = math.nan if caution else best.rate.value / best_vendor.rate.value
    calm = not best.disturbances
    of_peak = share_of_nominal(system, best)
    if best.on_host and best.is_matrix:
        of_peak = best.rate.value / cores.peak_gflops(system, best)
    return from_row(
        BestRate,
        best,
        share_of_vendor=share,
        vendor_caution=caution,
        share_of_nominal=share_of_nominal(system, best) if calm else math.nan,
        share_of_nominal_bandwidth=share_of_nominal_bandwidth(system, best) if calm else math.nan,
        share_of_peak=of_peak if calm else math.nan,
        notes=best.note_list,
        row=best,
    )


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
