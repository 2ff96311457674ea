"""The hosts and GPUs that lag like hardware, from each rank's own time in replicated rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median_low
from typing import NamedTuple

from oxbench.findings.scatter import FALSE_ALARM_RATE, healthy_scatter
from oxbench.grouping import distinct, group_by
from oxbench.rows import RankTime, Row

LEAST_LAG = 0.10


class Entry(NamedTuple):
    row: Row
    time: RankTime
    slot: int
    """The rank's place among those on its host."""
    likeness: tuple[object, ...]
    """Equal for the entries that may be compared."""

    @property
    def seconds(self) -> float:
        return self.time.time_median_s


History = list[Entry]
"""One place in the machine, in one case: an entry for each file, the oldest first."""


@dataclass(frozen=True)
class PeerGroup:
    """One case on like hardware: one entry per rank's place in the machine."""

    of: str
    """Which of a place's runs its entry is: 'median' or 'latest'; empty if there is one run."""
    entries: list[Entry]
    median_s: float
    limit_s: float


class Lag(NamedTuple):
    entry: Entry
    slowdown: float
    runs: History
    """The last unbroken series of runs in which it lagged."""
    against: str = "peers"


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
    against: str
    """Whose median that is: 'peers', or 'history' for its own earlier runs."""
    first_seen: str
    last_seen: str
    """When the first and the last run of that lag began; empty if the files do not say."""
    gpu_link_width: float
    gpu_clock_mhz: float
    gpu_temperature_c: float


@dataclass(frozen=True)
class NodeCheck:
    cases: int
    hosts: int
    gpus: int
    outliers: list[Outlier]
    groups: list[PeerGroup] = field(repr=False)
    histories: list[list[History]] = field(repr=False)
    """By case and place."""


def check_nodes(rows: list[Row]) -> NodeCheck:
    entries = [entry for row in rows if _times_each_rank(row) for entry in _entries(row)]
    passed = (e for e in entries if e.time.status == "ok" and 0 < e.seconds < math.inf)
    timed = (entry for entry in passed if not entry.row.disturbances)
    histories = [_histories(alike) for alike in group_by(timed, lambda e: e.likeness).values()]
    cases = [places for places in histories if len(places) > 1 or len(places[0]) > 2]
    tests = sum(3 if len(history) > 1 else 1 for places in cases for history in places)
    chance = FALSE_ALARM_RATE / max(tests, 1)

    groups: list[PeerGroup] = []
    lags = [Lag(entry, math.inf, [entry]) for entry in entries if entry.time.status == "failed"]
    for places in cases:
        for group in _peer_groups(places, chance):
            groups.append(group)
            lags += _behind_peers(places, group)
        lags += _behind_own_past(places, chance)
    lags.sort(key=lambda lag: -lag.slowdown)
    by_device = group_by(lags, lambda lag: (lag.entry.time.host, lag.entry.time.gpu_uuid))
    compared = [entry.time for group in groups for entry in group.entries]
    return NodeCheck(
        cases=len(cases),
        hosts=len({time.host for time in compared}),
        gpus=len({time.gpu_uuid for time in compared} - {""}),
        outliers=[_outlier(found) for found in by_device.values()],
        groups=[group for group in groups if len(group.entries) > 1],
        histories=histories,
    )


def kernel_and_data(row: Row) -> str:
    name = row.kernel if row.data == "resident" else f"{row.kernel} {row.data}"
    return f"{name} burn-in" if row.is_burn_in else name


def _times_each_rank(row: Row) -> bool:
    return row.scaling == "replicated" and not (row.is_probe or row.is_network)


def _entries(row: Row) -> list[Entry]:
    times = sorted(row.rank_times)
    if row.device == "other":
        times = [time._replace(gpu_uuid="") for time in times]
    hosts = group_by(times, lambda time: time.host).values()
    case, on_gpu = row.case.without("ranks", "nodes", "placement"), row.on_gpu
    # Ranks on a host share its memory and links, so their number must match too.
    return [
        Entry(row, time, slot, (case, time.gpu if on_gpu else time.cpu, len(host)))
        for host in hosts
        for slot, time in enumerate(host)
    ]


def _histories(alike: list[Entry]) -> list[History]:
    def history(entries: list[Entry]) -> History:
        runs = group_by(entries, lambda entry: entry.row.file).values()
        return sorted(map(_typical, runs), key=lambda entry: entry.row.started)

    places = group_by(alike, lambda entry: (entry.time.host, entry.time.gpu_uuid, entry.slot))
    return list(map(history, places.values()))


def _typical(entries: list[Entry]) -> Entry:
    return sorted(entries, key=lambda entry: entry.seconds)[(len(entries) - 1) // 2]


def _peer_groups(places: list[History], chance: float) -> list[PeerGroup]:
    latest = [history[-1] for history in places]
    if all(len(history) == 1 for history in places):
        return [_peer_group("", latest, chance)]
    # A median over many days hides a node that has just turned slow.
    return [
        _peer_group("latest", latest, chance),
        _peer_group("median", list(map(_typical, places)), chance),
    ]


def _peer_group(of: str, entries: list[Entry], chance: float) -> PeerGroup:
    # The lower median, so that one slow rank of two does not set its own standard.
    middle = median_low(entry.seconds for entry in entries)
    scatter = healthy_scatter([math.log(entry.seconds / middle) for entry in entries], chance)
    return PeerGroup(of, entries, middle, middle * _allowance(scatter))


def _behind_peers(places: list[History], group: PeerGroup) -> Iterator[Lag]:
    for history, entry in zip(places, group.entries):
        if entry.seconds > group.limit_s:
            yield Lag(entry, entry.seconds / group.median_s, _last_over(history, group.limit_s))


def _behind_own_past(places: list[History], chance: float) -> Iterator[Lag]:
    steps = [math.log(b.seconds / a.seconds) for runs in places for a, b in zip(runs, runs[1:])]
    if not steps:
        return
    scatter = healthy_scatter(steps, chance)
    for *earlier, latest in (history for history in places if len(history) > 1):
        usual_s = _typical(earlier).seconds
        # A step has the scatter of two runs; the median of n runs has pi / 2n of one's variance.
        share = min(1, (1 + math.pi / (2 * len(earlier))) / 2)
        limit_s = usual_s * _allowance(scatter * math.sqrt(share))
        if latest.seconds > limit_s:
            runs = _last_over([*earlier, latest], limit_s)
            yield Lag(latest, latest.seconds / usual_s, runs, "history")


def _allowance(scatter: float) -> float:
    return max(1 + LEAST_LAG, math.exp(scatter))


def _last_over(history: History, limit_s: float) -> History:
    series = groupby(history, lambda entry: entry.seconds > limit_s)
    return [list(runs) for lags, runs in series if lags][-1]


def _outlier(found: list[Lag]) -> Outlier:
    worst, slowdown, runs, against = found[0]
    return Outlier(
        worst.time.host,
        worst.time.gpu_uuid,
        ranks=sorted({lag.entry.time.rank for lag in found}),
        failed=math.isinf(slowdown),
        kernels=distinct(kernel_and_data(lag.entry.row) for lag in found),
        slowdown=slowdown,
        against=against,
        first_seen=runs[0].row.started,
        last_seen=runs[-1].row.started,
        gpu_link_width=worst.time.gpu_link_width,
        gpu_clock_mhz=worst.time.gpu_clock_mhz,
        gpu_temperature_c=worst.time.gpu_temperature_c,
    )
