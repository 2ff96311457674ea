"""Each rank's own times, in the cases that every rank runs by itself."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxbench.grouping import group_by, group_pairs
from oxbench.results.rows import RankTime, Row


class Slot(NamedTuple):
    number: int
    """Of the rank among those on its host, from 0."""
    ranks: int
    """How many ranks its host has. They share its memory and its links."""


class Entry(NamedTuple):
    """One rank in one row."""

    row: Row
    time: RankTime
    slot: Slot
    disturbed: bool

    @property
    def seconds(self) -> float:
        return self.time.time_median_s

    @property
    def device(self) -> tuple[str, str]:
        return (self.time.host, self.time.gpu_uuid if self.row.on_gpu else "")

    @property
    def model(self) -> str:
        return self.time.gpu if self.row.on_gpu else self.time.cpu


class Lag(NamedTuple):
    """A rank that took longer than the cutoff."""

    entry: Entry
    usual_s: float
    cutoff_s: float
    runs: list[Entry]
    """The last unbroken series of runs in which it lagged, or its slow turns."""
    against: str = "peers"

    @property
    def slowdown(self) -> float:
        return self.entry.seconds / self.usual_s if self.entry.time.status == "ok" else math.inf


@dataclass(frozen=True)
class Series:
    """The passes or turns of one case, in one file and on the same ranks. The oldest is first."""

    rows: list[Row]

    @cached_property
    def seconds(self) -> NDArray[np.float64]:
        """By row and rank; NaN where there is no valid time."""
        own = [
            [t.time_median_s if t.status == "ok" else 0 for t in r.rank_times] for r in self.rows
        ]
        times = np.array(own, float)
        return np.where((times > 0) & np.isfinite(times), times, np.nan)

    @cached_property
    def disturbed(self) -> NDArray[np.bool_]:
        return np.array([row.disturbed_ranks() for row in self.rows])

    @cached_property
    def slots(self) -> dict[int, Slot]:
        """By rank."""
        hosts = group_pairs((line.host, rank) for rank, line in enumerate(self.rows[0].rank_times))
        return {rank: Slot(i, len(own)) for own in hosts.values() for i, rank in enumerate(own)}

    def entry(self, row: int, rank: int) -> Entry:
        own = self.rows[row]
        return Entry(own, own.rank_times[rank], self.slots[rank], bool(self.disturbed[row, rank]))

    @cached_property
    def typical(self) -> list[Entry]:
        """Each rank's median undisturbed row or, if it has none, its fastest."""
        calm = np.where(self.disturbed, np.nan, self.seconds)
        counts, ranks = np.isfinite(calm).sum(axis=0), np.arange(calm.shape[1])
        middle = np.argsort(calm, axis=0)[(counts - 1) // 2, ranks]
        chosen = np.where(counts > 0, middle, np.argsort(self.seconds, axis=0)[0])
        timed = np.isfinite(self.seconds[chosen, ranks])
        return [self.entry(row, rank) for rank, row in enumerate(chosen.tolist()) if timed[rank]]


def find_series(rows: list[Row]) -> list[Series]:
    alone = (
        row
        for row in rows
        if row.rank_times and (row.scaling == "replicated" or row.ranks == 1)
        if not (row.is_network or row.is_failed_call)
    )

    def key(row: Row) -> tuple[object, ...]:
        return (row.file, row.case, *(line.host + line.gpu_uuid for line in row.rank_times))

    return [Series(sorted(same, key=lambda r: r.started)) for same in group_by(alone, key).values()]
