"""Speed-up and efficiency over ranks and over threads."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable

from oxbench.estimate import Estimate
from oxbench.grouping import distinct, group_by
from oxbench.rows import Row


@dataclass(frozen=True)
class ScalingPoint:
    count: int
    nodes: int
    rate: Estimate
    speedup: Estimate
    efficiency: Estimate
    serial_fraction: float
    """Karp and Flatt's; only where the problem stays the same."""
    communication_share: float
    notes: list[str]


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
    """One rank's in weak scaling, otherwise the baseline's."""
    baseline_ranks: int
    baseline_threads: int
    unit: str
    points: list[ScalingPoint]
    """The first is the baseline."""


def find_scaling(rows: list[Row]) -> list[ScalingCurve]:
    kernels = [row for row in rows if not row.is_probe]
    curves = [_curve("ranks", sweep, lambda row: row.ranks) for sweep in _rank_sweeps(kernels)]
    curves += [_curve("threads", sweep, lambda r: r.threads) for sweep in _thread_sweeps(kernels)]
    return [curve for curve in curves if len(curve.points) > 1]


def _rank_sweeps(rows: list[Row]) -> list[list[Row]]:
    def key(row: Row) -> tuple[object, ...]:
        return (row.case.without("shape", "ranks", "nodes", "mpi_buffers"), _fixed_shape(row))

    sweeps = []
    for sweep in group_by(rows, key).values():
        # One rank uses no buffers, so it is the baseline for each kind of them.
        for buffers in distinct(row.mpi_buffers for row in sweep if row.ranks > 1):
            sweeps.append([row for row in sweep if row.ranks == 1 or row.mpi_buffers == buffers])
    return sweeps


def _thread_sweeps(rows: list[Row]) -> list[list[Row]]:
    def key(row: Row) -> tuple[object, ...]:
        # `auto` follows the caches in use, so it may grow with the threads. Rates allow for that.
        return (row.case.without("shape", "threads"), "auto" if row.size == "auto" else row.shape)

    return [sweep for sweep in group_by(rows, key).values() if len(sweep) > 1]


def _fixed_shape(row: Row) -> tuple[int, int, int]:
    """What stays the same along a curve over ranks."""
    if row.scaling != "weak":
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
        speedup = Estimate(1, 1, 1) if row is base else row.rate.over(base.rate)
        has_fraction = scaling == "strong" and factor > 1
        points.append(
            ScalingPoint(
                count(row),
                row.nodes,
                row.rate,
                speedup,
                efficiency=speedup.scaled(1 / factor),
                serial_fraction=_karp_flatt(speedup.value, factor) if has_fraction else math.nan,
                communication_share=row.communication_s / row.time_median_s,
                notes=row.cautions,
            )
        )
    return ScalingCurve(
        over, scaling, base.kernel, base.type, base.backend, base.variant, base.data, base.launch,
        base.placement, rows[-1].mpi_buffers, _fixed_shape(base), base.ranks, base.threads,
        base.unit, points,
    )  # fmt: skip


def _karp_flatt(speedup: float, factor: float) -> float:
    return (1 / speedup - 1 / factor) / (1 - 1 / factor)
