"""Slow nodes, slow GPUs and slow links, from each link's own time in rows of `links`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean, median_low
from typing import NamedTuple

from oxbench.findings.scatter import FALSE_ALARM_RATE, healthy_scatter
from oxbench.grouping import distinct, group_by
from oxbench.rows import LinkTime, Row

# Up to this size a message's time is the latency's, and beyond it the bandwidth's.
LATENCY_BYTES = 4096
# A route through more switches may well have twice the latency.
LEAST_SLOWDOWN = {"bandwidth": 1.25, "latency": 2.0}
# Three links cannot show their scatter, and on shared cores healthy ones differ threefold.
LEAST_SLOWDOWN_IN_DOUBT = 4.0


class End(NamedTuple):
    """A node, or for a link within a node, one of its GPUs."""

    host: str
    gpu_uuid: str = ""
    slot: int | None = None
    """The GPU's place among the ranks of its host."""


class Link(NamedTuple):
    ends: tuple[End, End]
    time: LinkTime
    row: Row
    gpu: str
    """The model, for a link within a node."""

    @property
    def within_node(self) -> bool:
        return self.ends[0].slot is not None

    @property
    def measure(self) -> str:
        return "latency" if self.row.n <= LATENCY_BYTES else "bandwidth"

    @property
    def value(self) -> float:
        """In seconds or in GB/s, as `measure` says."""
        return self.time.latency_s if self.measure == "latency" else self.time.gbytes_per_s

    @property
    def failed(self) -> bool:
        return self.time.status != "ok" or not 0 < self.value < math.inf

    @property
    def cost(self) -> float:
        """Grows with the link's time."""
        return self.value if self.measure == "latency" else 1 / self.value


@dataclass(frozen=True)
class LinkGroup:
    """Like links at one size. Its figures are in seconds or in GB/s, as `measure` says."""

    within_node: bool
    backend: str
    mpi_buffers: str
    n: int
    measure: str
    ends: int
    links: int
    usual: float
    worst: float
    limit: float
    """NaN if there are too few links to judge."""
    notes: list[str]
    """The disturbances of its rows."""
    members: list[Link] = field(repr=False)


@dataclass(frozen=True)
class LinkFault:
    what: str
    """'node' or 'gpu' if most of its links are slow, or else 'link'."""
    ends: list[End]
    """One, or a link's two."""
    failed: bool
    measure: str
    value: float
    """In seconds or in GB/s. For a node or a GPU, the median of its slow links."""
    limit: float
    slowdown: float
    """Its time over that of its like."""
    slow_links: int
    links: int
    row: Row = field(repr=False)

    @property
    def may_be_a_busy_core(self) -> bool:
        """A message that waits for a core loses a time slice, which is thousands of latencies."""
        return not self.failed and self.measure == "latency" and bool(self.row.disturbances)


@dataclass(frozen=True)
class LinkCheck:
    groups: list[LinkGroup]
    faults: list[LinkFault]
    """The worst first. Each node, GPU or link comes once for each measure."""
    doubtful: list[LinkFault]
    """Long latencies that other work on the nodes may explain."""


def check_links(rows: list[Row]) -> LinkCheck:
    """Disturbed rows are judged too, but must show more: a bad cable outweighs a busy core."""
    links = [link for row in rows for link in _links(row)]
    failed = [link for link in links if link.failed]
    timed = (link for link in links if not link.failed)
    alike = [_one_per_pair(same) for same in group_by(timed, _likeness).values()]
    chance = FALSE_ALARM_RATE / max(sum(map(len, alike)), 1)

    groups = [_group(same, chance) for same in alike]
    faults = [_failure(link) for link in failed]
    faults += (fault for group in groups for fault in _slow(group))
    faults.sort(key=lambda fault: -fault.slowdown)
    return LinkCheck(
        groups,
        faults=_each_once([fault for fault in faults if not fault.may_be_a_busy_core]),
        doubtful=_each_once([fault for fault in faults if fault.may_be_a_busy_core]),
    )


def _each_once(faults: list[LinkFault]) -> list[LinkFault]:
    repeats = group_by(faults, lambda fault: (*fault.ends, fault.failed or fault.measure))
    return [same[0] for same in repeats.values()]


def _links(row: Row) -> Iterator[Link]:
    gpus: dict[str, set[tuple[int, str]]] = {}
    for time in row.link_times:
        if time.host == time.peer_host:
            pair = ((time.rank, time.gpu_uuid), (time.peer_rank, time.peer_gpu_uuid))
            gpus.setdefault(time.host, set()).update(pair)
    by_rank = {
        rank: End(host, uuid, slot)
        for host, own in gpus.items()
        for slot, (rank, uuid) in enumerate(sorted(own))
    }
    models = {time.rank: time.gpu for time in row.rank_times}
    for time in row.link_times:
        if time.host == time.peer_host:
            first, second = sorted((by_rank[time.rank], by_rank[time.peer_rank]))
            yield Link((first, second), time, row, models.get(time.rank, ""))
        else:
            first, second = sorted((End(time.host), End(time.peer_host)))
            yield Link((first, second), time, row, "")


def _likeness(link: Link) -> tuple[object, ...]:
    return (link.within_node, link.gpu, link.row.backend, link.row.mpi_buffers, link.row.n)


def _one_per_pair(links: list[Link]) -> list[Link]:
    """The typical pass of each pair's latest file, so that old days hide no new fault."""

    def typical(passes: list[Link]) -> Link:
        latest = max(passes, key=lambda link: link.row.started).row.file
        passes = [link for link in passes if link.row.file == latest]
        passes = [link for link in passes if not link.row.disturbances] or passes
        return sorted(passes, key=lambda link: link.cost)[(len(passes) - 1) // 2]

    pairs = group_by(links, lambda link: link.ends).values()
    return [passes[0] if len(passes) == 1 else typical(passes) for passes in pairs]


def _group(links: list[Link], chance: float) -> LinkGroup:
    first, by_end = links[0], _by_end(links)
    notes = distinct(note for link in links for note in link.row.disturbances)
    # One slow node of three spoils most links, so the slowest sets no standard.
    slowest = max(by_end, key=lambda end: fmean(math.log(link.cost) for link in by_end[end]))
    others = [link for link in links if slowest not in link.ends] or links
    usual = sorted(others, key=lambda link: link.cost)[(len(others) - 1) // 2]
    scatter = healthy_scatter([math.log(link.cost / usual.cost) for link in others], chance)
    in_doubt = LEAST_SLOWDOWN_IN_DOUBT ** (1 if notes else min(1, 3 / len(links)))
    allowance = max(LEAST_SLOWDOWN[first.measure], in_doubt, math.exp(scatter))
    limit = usual.value * allowance if first.measure == "latency" else usual.value / allowance
    return LinkGroup(
        first.within_node, first.row.backend, first.row.mpi_buffers, first.row.n, first.measure,
        ends=len(by_end),
        links=len(links),
        usual=usual.value,
        worst=max(links, key=lambda link: link.cost).value,
        limit=limit if len(links) > 1 else math.nan,
        notes=notes,
        members=links,
    )  # fmt: skip


def _by_end(links: list[Link]) -> dict[End, list[Link]]:
    by_end: dict[End, list[Link]] = {}
    for link in links:
        for end in link.ends:
            by_end.setdefault(end, []).append(link)
    return by_end


def slowdown(group: LinkGroup, value: float) -> float:
    """The time that a latency or a bandwidth stands for, over the group's usual one."""
    return value / group.usual if group.measure == "latency" else group.usual / value


def _slow(group: LinkGroup) -> Iterator[LinkFault]:
    def fault(what: str, ends: list[End], own: list[Link], of: int) -> LinkFault:
        value = median_low(link.value for link in own)
        return LinkFault(
            what, ends, False, group.measure, value, group.limit, slowdown(group, value),
            len(own), of, own[0].row,
        )  # fmt: skip

    allowance = slowdown(group, group.limit)
    by_design = _by_design(group)
    slow = [
        link
        for link in group.members
        if slowdown(group, link.value) > allowance * by_design.get(_slots(link), 1)
    ]
    tested = Counter(end for link in group.members for end in link.ends)
    named = {end: own for end, own in _by_end(slow).items() if len(own) > max(1, tested[end] / 2)}
    for end, own in named.items():
        yield fault("gpu" if group.within_node else "node", [end], own, tested[end])
    for link in slow:
        if not any(end in named for end in link.ends):
            yield fault("link", list(link.ends), [link], 1)


def _by_design(group: LinkGroup) -> dict[tuple[int, ...], float]:
    """Two GPUs that are slower together in most nodes are wired that way, as across sockets."""
    places = group_by(group.members, _slots) if group.within_node else {}
    return {
        slots: max(1, median_low(slowdown(group, link.value) for link in same))
        for slots, same in places.items()
        if len(same) > 1
    }


def _slots(link: Link) -> tuple[int, ...]:
    return tuple(sorted(end.slot or 0 for end in link.ends))


def _failure(link: Link) -> LinkFault:
    ends = list(link.ends)
    return LinkFault("link", ends, True, link.measure, math.nan, math.nan, math.inf, 1, 1, link.row)
