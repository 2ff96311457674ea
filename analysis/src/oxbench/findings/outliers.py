"""The hosts and GPUs that lag like hardware, from each rank's own time in replicated rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from oxbench.grouping import distinct, group_by
from oxbench.rows import RankTime, Row

LEAST_LAG = 0.10
_MAD_TO_SIGMA = 1.4826


class Entry(NamedTuple):
    row: Row
    time: RankTime
    slot: int
    """The rank's place among those on its host."""
    neighbours: int


@dataclass(frozen=True)
class Heat:
    """One case on like hardware: one entry per rank's place in the machine."""

    entries: list[Entry]
    median_s: float
    limit_s: float


@dataclass(frozen=True)
class Outlier:
    host: str
    gpu_uuid: str
    ranks: list[int]
    failed: bool
    kernels: list[str]
    """Those in which it lags or fails, the worst first, with the data mode unless resident."""
    slowdown: float
    """Its time over the median, in the worst of them."""
    gpu_link_width: float
    gpu_clock_mhz: float
    gpu_temperature_c: float


@dataclass(frozen=True)
class NodeCheck:
    cases: int
    hosts: int
    gpus: int
    outliers: list[Outlier]
    heats: list[Heat] = field(repr=False)


def check_nodes(rows: list[Row]) -> NodeCheck:
    entries = [entry for row in rows if not row.is_probe for entry in _entries(row)]
    timed = (e for e in entries if e.time.status == "ok" and e.time.time_median_s > 0)
    heats = [_heat(alike) for alike in group_by(timed, _likeness).values()]
    heats = [heat for heat in heats if len(heat.entries) > 1]
    suspects = [(entry, math.inf) for entry in entries if entry.time.status == "failed"]
    suspects += [
        (entry, entry.time.time_median_s / heat.median_s)
        for heat in heats
        for entry in heat.entries
        if entry.time.time_median_s > heat.limit_s
    ]
    suspects.sort(key=lambda suspect: -suspect[1])
    by_device = group_by(suspects, lambda pair: (pair[0].time.host, pair[0].time.gpu_uuid))
    compared = [entry.time for heat in heats for entry in heat.entries]
    return NodeCheck(
        cases=len(heats),
        hosts=len({time.host for time in compared}),
        gpus=len({time.gpu_uuid for time in compared} - {""}),
        outliers=[_outlier(found) for found in by_device.values()],
        heats=heats,
    )


def kernel_and_data(row: Row) -> str:
    return row.kernel if row.data == "resident" else f"{row.kernel} {row.data}"


def _entries(row: Row) -> list[Entry]:
    hosts = group_by(sorted(row.rank_times), lambda time: time.host).values()
    return [Entry(row, time, slot, len(host)) for host in hosts for slot, time in enumerate(host)]


def _likeness(entry: Entry) -> tuple[object, ...]:
    # Ranks on a host share its memory and links, so their number must match too.
    case = entry.row.case.without("ranks", "nodes", "placement")
    return (case, entry.time.gpu if entry.row.on_gpu else entry.time.cpu, entry.neighbours)


def _heat(alike: list[Entry]) -> Heat:
    def typical(runs: list[Entry]) -> Entry:
        return sorted(runs, key=lambda run: run.time.time_median_s)[(len(runs) - 1) // 2]

    places = group_by(alike, lambda entry: (entry.time.host, entry.time.gpu_uuid, entry.slot))
    entries = [typical(runs) for runs in places.values()]
    times = [entry.time.time_median_s for entry in entries]
    # The lower median, so that one slow rank of two does not set its own standard.
    middle = median_low(times)
    spread = _MAD_TO_SIGMA * median_low(abs(time - middle) for time in times)
    return Heat(entries, middle, middle + max(LEAST_LAG * middle, 3 * spread))


def _outlier(found: list[tuple[Entry, float]]) -> Outlier:
    worst, slowdown = found[0]
    return Outlier(
        worst.time.host,
        worst.time.gpu_uuid,
        ranks=sorted({entry.time.rank for entry, _ in found}),
        failed=math.isinf(slowdown),
        kernels=distinct(kernel_and_data(entry.row) for entry, _ in found),
        slowdown=slowdown,
        gpu_link_width=worst.time.gpu_link_width,
        gpu_clock_mhz=worst.time.gpu_clock_mhz,
        gpu_temperature_c=worst.time.gpu_temperature_c,
    )
