"""Pairs each GPU size sweep with the CPU sweeps that it has to beat."""

from __future__ import annotations

from dataclasses import dataclass

from oxbench.grouping import group_by
from oxbench.rows import Row, fastest_by_size
from oxbench.systems import System

BEST_CPU = "best-cpu"
ONE_THREAD = "one-thread"
TEXTBOOK = "textbook"  # The naive GPU kernel against the naive loop on one thread.


@dataclass(frozen=True)
class Matchup:
    kernel: str
    type: str
    data: str
    launch: str
    against: str
    gpu: str
    cpu: str
    part_of_cpu: bool


@dataclass(frozen=True)
class Duel:
    matchup: Matchup
    rounds: list[tuple[Row, Row]]
    """The fastest GPU row and CPU row at each size that both have, smallest first."""


def find_duels(system: System) -> list[Duel]:
    duels = []
    # Where `tuned` was left out, a slower variant must not stand for its side.
    lost = (row for row in system.measured_rows if row.disturbances and row.variant == "tuned")
    weakened = {row.case._replace(variant=name) for row in lost for name in ("naive", "portable")}
    sweeps = (row for row in system.rows if row.in_size_sweep and row.case not in weakened)
    for rows in group_by(sweeps, lambda row: (row.kernel, row.type)).values():
        on_gpu = (row for row in rows if row.on_gpu)
        for gpu in group_by(on_gpu, lambda r: (r.ranks, r.nodes, r.data, r.launch)).values():
            cpu = [row for row in rows if not row.on_gpu and row.nodes <= gpu[0].nodes]
            duels += _duels_of(system, gpu, cpu)
    return duels


def _duels_of(system: System, gpu: list[Row], cpu: list[Row]) -> list[Duel]:
    one_thread = [row for row in cpu if row.workers == 1]
    duels = [_duel(system, BEST_CPU, gpu, cpu)]
    if one_thread != cpu:
        duels.append(_duel(system, ONE_THREAD, gpu, one_thread))
    if (_naive(gpu), _naive(one_thread)) != (gpu, one_thread):
        duels.append(_duel(system, TEXTBOOK, _naive(gpu), _naive(one_thread)))
    return [duel for duel in duels if duel]


def _naive(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.variant == "naive"]


def _duel(system: System, against: str, gpu: list[Row], cpu: list[Row]) -> Duel | None:
    gpu_at, cpu_at = fastest_by_size(gpu), fastest_by_size(cpu)
    # Count only sizes that the named CPU side ran: at others the GPU would meet a weaker one.
    for _, team in sorted(group_by(cpu, lambda row: row.workers).items(), reverse=True):
        sizes = sorted({row.n for row in team} & gpu_at.keys())
        if len(sizes) > 1:
            first = gpu[0]
            on_its_nodes = team[0]._replace(nodes=first.nodes)
            matchup = Matchup(
                first.kernel, first.type, first.data, first.launch, against,
                gpu=system.hardware_of(first),
                cpu=system.hardware_of(on_its_nodes),
                part_of_cpu=system.leaves_cores_idle(on_its_nodes),
            )  # fmt: skip
            return Duel(matchup, [(gpu_at[n], cpu_at[n]) for n in sizes])
    return None
