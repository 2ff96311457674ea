"""The hosts and GPUs that are slower than their peers, by each rank's time in replicated rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median_low
from typing import NamedTuple

import numpy as np

from oxbench.grouping import distinct, group_by
from oxbench.results.rows import Row
from oxbench.topics.health.scatter import (
    FALSE_ALARM_RATE,
    Values,
    fastest_group,
    healthy_deviation,
    median_error,
    observed_deviation,
)
from oxbench.topics.health.series import Entry, Lag, Series, Slot
from oxbench.topics.health.turns import find_slow_turns

LEAST_LAG = 0.10
# One slot may be this much slower than another in every host: through a GPU's cooling, or through
# a longer or shared path to memory.
_MOST_BY_COOLING, _MOST_BY_PATH = 1.25, 3.0

History = list[Entry]
"""One slot of one host, in one case: an entry for each file, the oldest first."""


class Compared(NamedTuple):
    entry: Entry
    usual_s: float
    cutoff_s: float
    is_judged: bool
    """Whether the usual time comes from undisturbed ranks of more than one device."""


@dataclass(frozen=True)
class PeerGroup:
    """One case on identical hardware: an entry for each slot of each host."""

    of: str
    """Which of a slot's runs its entry is: 'median' or 'latest'; empty if there is one run."""
    members: list[Compared]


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
    """Whose median that is: 'peers', 'history' for its own earlier runs, or 'first turns'."""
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
    lags: list[Lag] = field(repr=False)
    """The worst first. Those of disturbed entries make no outlier."""
    histories: list[list[History]] = field(repr=False)
    """By case and slot, without disturbed runs."""


def check_nodes(rows: list[Row], series: list[Series]) -> NodeCheck:
    alike: dict[tuple[object, ...], list[Entry]] = {}
    for one in (one for one in series if one.rows[0].scaling == "replicated"):
        case = one.rows[0].case.without("ranks", "nodes", "placement")
        for entry in one.typical:
            alike.setdefault((case, entry.model, entry.slot.ranks), []).append(entry)
    every_case = list(map(_histories, alike.values()))
    cases = [histories for histories in every_case if len(histories) > 1 or len(histories[0]) > 2]
    tests = sum(3 if len(history) > 1 else 1 for histories in cases for history in histories)
    chance = FALSE_ALARM_RATE / max(tests, 1)

    groups: list[PeerGroup] = []
    lags = list(find_slow_turns(series))
    for histories in cases:
        for group in _peer_groups(histories, chance):
            groups.append(group)
            lags += _behind_peers(histories, group)
        lags += _behind_own_past(_undisturbed(histories), chance)
    lags.sort(key=lambda lag: -lag.slowdown)

    sure = [*_failures(rows), *(lag for lag in lags if not lag.entry.disturbed)]
    judged = {one.entry.device for group in groups for one in group.members if one.is_judged}
    return NodeCheck(
        cases=len(cases),
        hosts=len({host for host, _ in judged}),
        gpus=sum(bool(gpu_uuid) for _, gpu_uuid in judged),
        outliers=list(map(_outlier, group_by(sure, lambda lag: lag.entry.device).values())),
        groups=[group for group in groups if len(group.members) > 1],
        lags=lags,
        histories=list(map(_undisturbed, every_case)),
    )


def kernel_and_data(row: Row) -> str:
    name = row.kernel if row.data == "resident" else f"{row.kernel} {row.data}"
    return f"{name} burn-in" if row.is_burn_in else name


def _failures(rows: list[Row]) -> Iterator[Lag]:
    for row in (row for row in rows if row.status == "failed" and row.scaling == "replicated"):
        for line in (line for line in row.rank_times if line.status == "failed"):
            entry = Entry(row, line, Slot(0, 1), False)
            yield Lag(entry, math.nan, math.nan, [entry])


def _histories(alike: list[Entry]) -> list[History]:
    histories = group_by(alike, lambda entry: (entry.device, entry.slot)).values()
    return [sorted(runs, key=lambda entry: entry.row.started) for runs in histories]


def _undisturbed(histories: list[History]) -> list[History]:
    return list(filter(None, ([run for run in runs if not run.disturbed] for runs in histories)))


def _typical(entries: list[Entry]) -> Entry:
    entries = [entry for entry in entries if not entry.disturbed] or entries
    return sorted(entries, key=lambda entry: entry.seconds)[(len(entries) - 1) // 2]


def _peer_groups(histories: list[History], chance: float) -> list[PeerGroup]:
    latest = [history[-1] for history in histories]
    if all(len(history) == 1 for history in histories):
        return [PeerGroup("", _compare(latest, chance))]
    # A median over many days hides a node that has just turned slow.
    return [
        PeerGroup("latest", _compare(latest, chance)),
        PeerGroup("median", _compare(list(map(_typical, histories)), chance)),
    ]


def _compare(entries: list[Entry], chance: float) -> list[Compared]:
    """Compares each with the same slot in the other hosts. On a lone host the slots are compared
    with each other, except in transfers, since some are farther from the memory."""
    lone = len({entry.time.host for entry in entries}) == 1 and entries[0].row.data == "resident"

    def slot(entry: Entry) -> int:
        return 0 if lone else entry.slot.number

    slots = group_by(entries, slot)
    usable = {key: _usable(same) for key, same in slots.items()}
    standards = {key: fastest_group(_logs(same), chance) for key, same in usable.items()}
    deviation = healthy_deviation(list(standards.values()), chance)
    # The lower median, so that the slower of two ranks is not compared with itself.
    medians = {key: math.exp(logs[(len(logs) - 1) // 2]) for key, logs in standards.items()}
    own_memory = entries[0].row.on_gpu and entries[0].row.data == "resident"
    longest_s = min(medians.values()) * (_MOST_BY_COOLING if own_memory else _MOST_BY_PATH)
    found = {}
    for key, logs in standards.items():
        usual_s = min(medians[key], longest_s)
        devices = {entry.device for entry in usable[key]}
        is_judged = len(devices) > 1 and not all(entry.disturbed for entry in usable[key])
        found[key] = (usual_s, usual_s * _allowance(deviation * median_error(len(logs))), is_judged)
    return [Compared(entry, *found[slot(entry)]) for entry in entries]


def _usable(entries: list[Entry]) -> list[Entry]:
    """Other work only slows a rank, so a disturbed one is usable if it is fast even so."""
    calm = [entry.seconds for entry in entries if not entry.disturbed]
    usual_s = (1 + LEAST_LAG) * median_low(calm) if calm else math.inf
    return [entry for entry in entries if not entry.disturbed or entry.seconds <= usual_s]


def _logs(entries: list[Entry]) -> Values:
    return np.log([entry.seconds for entry in entries])


def _behind_peers(histories: list[History], group: PeerGroup) -> Iterator[Lag]:
    for history, (entry, usual_s, cutoff_s, _) in zip(histories, group.members):
        if entry.seconds > cutoff_s:
            yield Lag(entry, usual_s, cutoff_s, _last_over(history, cutoff_s))


def _behind_own_past(histories: list[History], chance: float) -> Iterator[Lag]:
    histories = [history for history in histories if len(history) > 1]
    if not histories:
        return
    steps = np.concatenate([np.diff(_logs(history)) for history in histories])
    deviation = observed_deviation([steps / math.sqrt(2)], chance)
    for *earlier, latest in histories:
        usual_s = _typical(earlier).seconds
        cutoff_s = usual_s * _allowance(deviation * median_error(len(earlier)))
        if latest.seconds > cutoff_s:
            yield Lag(
                latest, usual_s, cutoff_s, _last_over([*earlier, latest], cutoff_s), "history"
            )


def _allowance(deviation: float) -> float:
    return max(1 + LEAST_LAG, math.exp(deviation))


def _last_over(history: History, cutoff_s: float) -> History:
    series = groupby(history, lambda entry: entry.seconds > cutoff_s)
    return [list(runs) for lags, runs in series if lags][-1]


def _outlier(found: list[Lag]) -> Outlier:
    worst = found[0]
    return Outlier(
        *worst.entry.device,
        ranks=sorted({lag.entry.time.rank for lag in found}),
        failed=math.isinf(worst.slowdown),
        kernels=distinct(kernel_and_data(lag.entry.row) for lag in found),
        slowdown=worst.slowdown,
        against=worst.against,
        first_seen=worst.runs[0].row.started,
        last_seen=worst.runs[-1].row.started,
        gpu_link_width=worst.entry.time.gpu_link_width,
        gpu_clock_mhz=worst.entry.time.gpu_clock_mhz,
        gpu_temperature_c=worst.entry.time.gpu_temperature_c,
    )
