"""Speed-up and efficiency over ranks and over threads."""

import math
from dataclasses import dataclass
from typing import Callable

from oxbench.grouping import distinct, group_by
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.stats.passes import time_ratio
from oxbench.topics.findings import TOO_NOISY, Withheld, from_row

# A serial fraction is withheld if its interval is wider than this.
_WIDEST_SERIAL_FRACTION = 0.25
# `auto` sizes differ by a factor of two or more, and a rank's halo adds far less than this.
_SAME_SIZE = 1.5

SIZES_DIFFER = "sizes-differ"


@dataclass(frozen=True)
class ScalingPoint:
    count: int
    nodes: int
    rate: Estimate
    speedup: Estimate
    efficiency: Estimate
    serial_fraction: float
    """Karp and Flatt's; only where the problem stays the same."""
    no_serial_fraction: str
    """Why it is withheld: 'slowdown', 'superlinear' or TOO_NOISY."""
    communication_share: float
    notes: list[str]
    communication_share_of_loss: float
    """Of the time beyond the ideal; only over ranks, and where the loss exceeds the noise."""


@dataclass(frozen=True)
class ScalingCurve:
    over: str
    """'ranks' or 'threads'."""
    scaling: str
    kernel: str
    type: str
    backend: str
    variant: str
    data: str
    launch: str
    placement: str
    mpi_buffers: str
    shape: tuple[int, int, int]
    """The baseline's. In weak scaling it is one rank's, except for a custom kernel."""
    baseline_ranks: int
    baseline_threads: int
    unit: str
    points: list[ScalingPoint]
    """The first is the baseline."""
    kind: str
    device: str


def find_scaling(rows: list[Row]) -> list[ScalingCurve]:
    # Disturbed rows come only from a plot that is marked so, which should not lose them.
    steady = (row for row in rows if row.disturbances or not row.erratic)
    kernels = [row for row in steady if row.is_compute and row.work > 0]
    curves = [_curve("ranks", sweep, lambda row: row.ranks) for sweep in _rank_sweeps(kernels)]
    curves += [_curve("threads", sweep, lambda r: r.threads) for sweep in _thread_sweeps(kernels)]
    return [curve for curve in curves if len(curve.points) > 1]


def withheld_from_scaling(rows: list[Row]) -> list[Withheld]:
    kernels = [row for row in rows if row.is_compute]
    sweeps = (s for s in _rank_sweeps(kernels) + _thread_sweeps(kernels) if len(s) > 1)
    cases = distinct(row.case for sweep in sweeps for row in sweep if row.erratic)
    reasons = {TOO_NOISY: cases, SIZES_DIFFER: [row.case for row in _resized_by_threads(kernels)]}
    return [Withheld("scaling", why, cases) for why, cases in reasons.items() if cases]


def _rank_sweeps(rows: list[Row]) -> list[list[Row]]:
    def key(row: Row) -> tuple[object, ...]:
        # Only a custom kernel knows how its n grows, so the size as it was asked for stands in.
        fixed = row.size if row.is_custom and row.scaling == "weak" else _fixed_shape(row)
        return (row.case.without("shape", "ranks", "nodes", "mpi_buffers"), fixed)

    sweeps = []
    for (_, fixed), same in group_by(rows, key).items():
        for sweep in _by_auto_size(same) if fixed == "auto" else [same]:
            # One rank uses no buffers, so it is the baseline for each kind of them.
            for buffers in distinct(row.mpi_buffers for row in sweep if row.ranks > 1):
                sweeps.append([r for r in sweep if r.ranks == 1 or r.mpi_buffers == buffers])
    return sweeps


def _by_auto_size(rows: list[Row]) -> list[list[Row]]:
    """Groups the files in which `auto` chose the same size, as a rank's memory shows."""

    def per_rank(run: list[Row]) -> float:
        return min(run, key=lambda row: row.ranks).memory_bytes

    problems: list[list[Row]] = []
    for run in sorted(group_by(rows, lambda row: row.file).values(), key=per_rank):
        if not problems or per_rank(run) > _SAME_SIZE * per_rank(problems[-1]):
            problems.append([])
        problems[-1] += run
    return problems


def _thread_sweeps(rows: list[Row]) -> list[list[Row]]:
    sweeps = group_by(rows, lambda row: row.case.without("threads")).values()
    return [sweep for sweep in sweeps if len(sweep) > 1]


def _resized_by_threads(rows: list[Row]) -> list[Row]:
    """The rows that are in no curve over threads only because `auto` chose another size."""
    in_curves = {row.case for sweep in _thread_sweeps(rows) for row in sweep}
    automatic = (row for row in rows if row.size == "auto")
    return [
        row
        for same in group_by(automatic, lambda row: row.case.without("shape", "threads")).values()
        if len({row.threads for row in same}) > 1
        for row in same
        if row.case not in in_curves
    ]


def _fixed_shape(row: Row) -> tuple[int, int, int]:
    """What stays the same along a curve over ranks."""
    if row.scaling != "weak" or row.is_custom:
        return row.shape
    if not row.is_matrix:
        return (1, row.n // row.ranks, 1)
    m, n, k = (round(extent / math.sqrt(row.ranks)) for extent in row.shape)
    return (m, n, k)


def _curve(over: str, sweep: list[Row], count: Callable[[Row], int]) -> ScalingCurve:
    def truest_to_placement(row: Row) -> tuple[int, float]:
        return (row.nodes if row.placement == "spread" else -row.nodes, row.bytes)

    rows = [
        max(same, key=truest_to_placement) for _, same in sorted(group_by(sweep, count).items())
    ]
    base = rows[0]
    scaling = base.scaling if over == "ranks" else "strong"
    points = []
    for row in rows:
        factor = count(row) / count(base)
        speedup = Estimate(1, 1, 1) if row is base else _speedup(row, base)
        has_fraction = scaling == "strong" and factor > 1
        fraction, why_not = _serial_fraction(speedup, factor) if has_fraction else (math.nan, "")
        efficiency = speedup.scaled(1 / factor)
        points.append(
            ScalingPoint(
                count(row),
                row.nodes,
                row.rate,
                speedup,
                efficiency=efficiency,
                serial_fraction=fraction,
                no_serial_fraction=why_not,
                communication_share=row.communication_s / row.time_median_s,
                notes=row.note_list,
                communication_share_of_loss=(
                    _share_of_loss(row, base, efficiency) if over == "ranks" else math.nan
                ),
            )
        )
    return from_row(
        ScalingCurve,
        base,
        over=over,
        scaling=scaling,
        mpi_buffers=rows[-1].mpi_buffers,
        shape=_fixed_shape(base),
        baseline_ranks=base.ranks,
        baseline_threads=base.threads,
        points=points,
    )


def _speedup(row: Row, base: Row) -> Estimate:
    ratio = time_ratio(base, row)
    return ratio.scaled(row.rate.value / base.rate.value / ratio.value)


def _share_of_loss(row: Row, base: Row, efficiency: Estimate) -> float:
    if efficiency.high >= 1 or math.isnan(row.communication_s):
        return math.nan
    # The ideal time is the call's times the efficiency, and holds the baseline's communication.
    in_ideal = base.communication_s / base.time_median_s if base.communication_s > 0 else 0
    added = row.communication_s / row.time_median_s - in_ideal * efficiency.value
    return min(max(added / (1 - efficiency.value), 0.0), 1.0)


def _serial_fraction(speedup: Estimate, factor: float) -> tuple[float, str]:
    """By Karp and Flatt. Amdahl's law holds only for a speed-up between 1 and the factor."""
    value, most, least = ((1 / each - 1 / factor) / (1 - 1 / factor) for each in speedup)
    if least > 1:
        return math.nan, "slowdown"
    if most < 0:
        return math.nan, "superlinear"
    if most - least > _WIDEST_SERIAL_FRACTION:
        return math.nan, TOO_NOISY
    return min(max(value, 0.0), 1.0), ""
