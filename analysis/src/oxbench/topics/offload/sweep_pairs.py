"""Pairs each GPU size sweep with the CPU sweeps that it has to beat."""

from __future__ import annotations

from dataclasses import dataclass, field

from oxbench.grouping import group_by
from oxbench.results.choosing import fastest_by_size
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.findings import from_row
from oxbench.topics.speed.headline import find_headlines
from oxbench.topics.speed.plain_engine import understates_its_side

BEST_CPU = "best-cpu"
ONE_THREAD = "one-thread"
TEXTBOOK = "textbook"  # The naive GPU kernel against the naive loop on one thread.


@dataclass(frozen=True)
class SweepPair:
    """A sweep of sizes on the GPU, and the sweep on the CPU that it is measured against."""

    kernel: str
    type: str
    data: str
    launch: str
    against: str
    gpu: str
    cpu: str
    part_of_cpu: bool
    kind: str
    device: str
    """'gpu', or 'other' for a device that is no GPU. The field `gpu` names either."""
    gpu_plain_engine: bool
    cpu_plain_engine: bool
    """At the largest size, that side ran GEMM's plain engine, and no vendor's library."""
    by_size: list[tuple[Row, Row]] = field(repr=False)
    """The fastest GPU row and CPU row at each size that both have, smallest first."""

    @property
    def speedups(self) -> list[Estimate]:
        return [cpu.time.over(gpu.time) for gpu, cpu in self.by_size]

    @property
    def is_main(self) -> bool:
        """Whether it is the comparison that the answer gives."""
        return self.against == BEST_CPU and self.launch == "fenced"


def find_sweep_pairs(system: System) -> list[SweepPair]:
    sweep_pairs = []
    # Where `tuned` was disturbed, drop its slower variants too: they would favour the other side.
    lost = (row for row in system.measured_rows if row.disturbances and row.variant == "tuned")
    weakened = {row.case._replace(variant=name) for row in lost for name in ("naive", "portable")}
    # Of a custom kernel's variants, any may be the fastest.
    custom = [row for row in system.measured_rows if row.is_custom]
    partial = {row.case.without("variant") for row in custom if row.disturbances}
    weakened |= {row.case for row in custom if row.case.without("variant") in partial}
    sweeps = [row for row in system.rows if row.in_size_sweep and row.case not in weakened]
    sweeps = _as_in_the_answer(system, sweeps)
    for rows in group_by(sweeps, lambda row: (row.kernel, row.type)).values():
        offloaded = (row for row in rows if not row.on_host)
        modes = group_by(offloaded, lambda r: (r.device, r.ranks, r.nodes, r.data, r.launch))
        for gpu in modes.values():
            cpu = [row for row in rows if row.on_host and row.nodes <= gpu[0].nodes]
            sweep_pairs += _against_each_baseline(system, gpu, cpu)
    return sweep_pairs


def _as_in_the_answer(system: System, rows: list[Row]) -> list[Row]:
    """Where a headline has a rate that was held, no burst of that problem may stand in for it."""
    sides = (side for line in find_headlines(system) for side in line.sides.values())
    held = {side.row.case.without("variant"): side.row for side in sides if side.held}

    def stands(row: Row) -> Row:
        quoted = held.get(row.case.without("variant"))
        is_rival = quoted and (row.case == quoted.case or row.rate.value > quoted.rate.value)
        return quoted if quoted and is_rival else row

    return list(map(stands, rows))


def _against_each_baseline(system: System, gpu: list[Row], cpu: list[Row]) -> list[SweepPair]:
    one_thread = [row for row in cpu if row.workers == 1]
    sweep_pairs = [_sweep_pair(system, BEST_CPU, gpu, cpu)]
    if one_thread != cpu:
        sweep_pairs.append(_sweep_pair(system, ONE_THREAD, gpu, one_thread))
    if (_naive(gpu), _naive(one_thread)) != (gpu, one_thread):
        sweep_pairs.append(_sweep_pair(system, TEXTBOOK, _naive(gpu), _naive(one_thread)))
    return [pair for pair in sweep_pairs if pair]


def _naive(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.variant == "naive"]


def _fair_sizes(sizes: list[int], cpu: list[Row], cpu_at: dict[int, Row]) -> list[int]:
    """If one thread is the fastest at the least size that it ran, it would be below that too."""
    least = min((row.n for row in cpu if row.workers == 1), default=0)
    fair = [n for n in sizes if n >= least]
    return fair if least and cpu_at[least].workers == 1 and len(fair) > 1 else sizes


def _sweep_pair(system: System, against: str, gpu: list[Row], cpu: list[Row]) -> SweepPair | None:
    gpu_at, cpu_at = fastest_by_size(gpu), fastest_by_size(cpu)
    # Use only sizes that the most threads ran. At others, the GPU would face a part of the CPU.
    for _, widest in sorted(group_by(cpu, lambda row: row.workers).items(), reverse=True):
        sizes = _fair_sizes(sorted({row.n for row in widest} & gpu_at.keys()), cpu, cpu_at)
        if len(sizes) > 1:
            first = gpu[0]
            on_its_nodes = widest[0]._replace(nodes=first.nodes)
            return from_row(
                SweepPair,
                first,
                against=against,
                gpu=system.hardware_of(first),
                cpu=system.hardware_of(on_its_nodes),
                part_of_cpu=system.leaves_cores_idle(on_its_nodes),
                gpu_plain_engine=understates_its_side(gpu_at[sizes[-1]], gpu),
                cpu_plain_engine=understates_its_side(cpu_at[sizes[-1]], cpu),
                by_size=[(gpu_at[n], cpu_at[n]) for n in sizes],
            )
    return None
