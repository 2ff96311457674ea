"""How many calls on resident data repay one round trip over the link."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oxbench.grouping import group_by
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.topics.offload.sweep_pairs import SweepPair


@dataclass(frozen=True)
class ReusePoint:
    n: int
    cpu_s: float
    resident_s: float
    round_trip_s: float
    calls: Estimate
    """Infinite where the GPU is no faster even on resident data."""


@dataclass(frozen=True)
class Reuse(SweepPair):
    points: list[ReusePoint]


def calls_to_repay(round_trip_s: float, gpu_s: float, cpu_s: float) -> float:
    """The least R for which round_trip + R * gpu < R * cpu."""
    if gpu_s >= cpu_s:
        return math.inf
    return math.floor(max(round_trip_s, 0) / (cpu_s - gpu_s)) + 1


def find_reuse(sweep_pairs: list[SweepPair]) -> list[Reuse]:
    found = []
    main = (pair for pair in sweep_pairs if pair.is_main)
    groups = group_by(main, lambda p: (p.kernel, p.type, p.gpu))
    for modes in groups.values():
        resident = {
            gpu.n: gpu.time for pair in modes for gpu, _ in pair.by_size if gpu.data == "resident"
        }
        for pair in modes:
            if pair.data != "resident":
                points = [_point(gpu, cpu, resident.get(gpu.n)) for gpu, cpu in pair.by_size]
                if any(points):
                    found.append(Reuse(**vars(pair), points=[p for p in points if p]))
    return found


def _point(offloaded: Row, cpu: Row, resident: Estimate | None) -> ReusePoint | None:
    whole = offloaded.time
    if resident is None:
        if not offloaded.compute_s > 0:
            return None
        resident = whole.scaled(offloaded.compute_s / whole.value)
    corners = [
        calls_to_repay(whole_s - gpu_s, gpu_s, cpu_s)
        for whole_s, cpu_s in ((whole.low, cpu.time.high), (whole.high, cpu.time.low))
        for gpu_s in (resident.low, resident.high)
    ]
    round_trip_s = max(whole.value - resident.value, 0)
    calls = calls_to_repay(round_trip_s, resident.value, cpu.time_median_s)
    interval = Estimate(calls, min(corners), max(corners))
    return ReusePoint(offloaded.n, cpu.time_median_s, resident.value, round_trip_s, interval)
