"""Slow nodes, slow GPUs and slow links, from each link's own time in rows of `links`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np

from oxbench.grouping import distinct, group_by, group_pairs
from oxbench.results.rows import LinkTime, Row
from oxbench.topics.health.scatter import (
    FALSE_ALARM_RATE,
    Values,
    fastest_group,
    healthy_deviation,
    median_error,
    observed_deviation,
)

# Up to this size a message's time is the latency's, and beyond it the bandwidth's.
LATENCY_BYTES = 4096
# A route through more switches may well have twice the latency.
LEAST_SLOWDOWN = {"bandwidth": 1.25, "latency": 2.0}
# On shared cores healthy links differ threefold, and a few links cannot show their scatter.
_LEAST_SURE_SLOWDOWN = 4.0
_FEW_LINKS = 6
# A tapered tree gives most routes as little as a quarter of the bandwidth within one switch.
_MOST_SLOWDOWN_BY_ROUTE = 5.0


class End(NamedTuple):
    """A node, or for a link within a node, one of its GPUs."""

    host: str
    gpu_uuid: str = ""
    slot: int | None = None
    """The GPU's number among the ranks of its host."""


class Link(NamedTuple):
    ends: tuple[End, End]
    time: LinkTime
    row: Row
    gpu: str
    """The model, for a link within a node."""
    disturbed: bool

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
        """The latency, or the inverse of the bandwidth, so that more is always slower."""
        return self.value if self.measure == "latency" else 1 / self.value


@dataclass(frozen=True)
class LinkGroup:
    """Similar links at one size. Its figures are in seconds or in GB/s, as `measure` says."""

    within_node: bool
    backend: str
    mpi_buffers: str
    n: int
    measure: str
    ends: int
    links: int
    usual: float
    worst: float
    cutoff: float = field(metadata={"key": "limit"})
    """NaN if there are too few links to judge."""
    notes: list[str]
    """The disturbances of its rows."""
    members: list[Link] = field(repr=False)
    judged: list[Link] = field(repr=False)
    """Those that had a peer."""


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
    cutoff: float = field(metadata={"key": "limit"})
    slowdown: float
    """Its time over the usual one of similar links."""
    slow_links: int
    links: int
    row: Row = field(repr=False)
    is_sure: bool = field(default=True, repr=False)


@dataclass(frozen=True)
class LinkCheck:
    groups: list[LinkGroup]
    faults: list[LinkFault]
    """The worst first. Each node, GPU or link comes once for each measure."""
    doubtful: list[LinkFault]
    """Those that other work on the nodes, or chance among a few links, may explain."""


class _Standard(NamedTuple):
    """The usual cost of a link, and that above which it is slow. See `Link.cost`."""

    usual: float
    cutoff: float


def check_links(rows: list[Row]) -> LinkCheck:
    """Disturbed links are judged too, but fail only if far slower than other work can explain."""
    links = [link for row in rows if row.link_times for link in _links(row)]
    timed = (link for link in links if not link.failed)
    alike = [_one_per_pair(same) for same in group_by(timed, _likeness).values()]
    chance = FALSE_ALARM_RATE / max(sum(map(len, alike)), 1)

    groups, faults = [], [_failure(link) for link in links if link.failed]
    for same in alike:
        overall = _among_ends(same, chance)
        standards = _standards(same, overall, chance)
        groups.append(_group(same, overall, standards))
        faults += _slow(same, standards)
    faults.sort(key=lambda fault: -fault.slowdown)
    return LinkCheck(
        groups,
        faults=_each_once([fault for fault in faults if fault.is_sure]),
        doubtful=_each_once([fault for fault in faults if not fault.is_sure]),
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
    disturbed = dict(zip((time.rank for time in row.rank_times), row.disturbed_ranks()))
    unknown = bool(row.disturbances)
    for time in row.link_times:
        busy = disturbed.get(time.rank, unknown) or disturbed.get(time.peer_rank, unknown)
        if time.host == time.peer_host:
            first, second = sorted((by_rank[time.rank], by_rank[time.peer_rank]))
            yield Link((first, second), time, row, models.get(time.rank, ""), busy)
        else:
            first, second = sorted((End(time.host), End(time.peer_host)))
            yield Link((first, second), time, row, "", busy)


def _likeness(link: Link) -> tuple[object, ...]:
    return (link.within_node, link.gpu, link.row.backend, link.row.mpi_buffers, link.row.n)


def _one_per_pair(links: list[Link]) -> list[Link]:
    """The typical pass of each pair's latest file, so that older files hide no new fault."""

    def typical(passes: list[Link]) -> Link:
        latest = max(passes, key=lambda link: link.row.started).row.file
        passes = [link for link in passes if link.row.file == latest]
        passes = [link for link in passes if not link.disturbed] or passes
        return sorted(passes, key=lambda link: link.cost)[(len(passes) - 1) // 2]

    pairs = group_by(links, lambda link: link.ends).values()
    return [passes[0] if len(passes) == 1 else typical(passes) for passes in pairs]


def _logs(links: list[Link]) -> Values:
    return np.log([link.cost for link in links])


def _standard(logs: Values, deviation: float, measure: str) -> _Standard:
    usual = math.exp(median_low(logs.tolist()))
    allowance = math.exp(deviation * median_error(len(logs)))
    return _Standard(usual, usual * max(LEAST_SLOWDOWN[measure], allowance))


def _among_ends(links: list[Link], chance: float) -> _Standard:
    """Leaves out the links of suspect ends, since one slow node of three spoils most links."""
    by_end = _by_end(links)
    suspects = {max(by_end, key=lambda end: fmean(math.log(link.cost) for link in by_end[end]))}
    shortest = math.inf
    if not links[0].within_node and links[0].measure == "bandwidth":
        # A slow network card slows even its node's best link, which shows even if most are slow.
        best = {end: math.log(min(link.cost for link in own)) for end, own in by_end.items()}
        sound = fastest_group(np.array(list(best.values())), chance)
        suspects |= {end for end, cost in best.items() if cost > sound[-1]}
        shortest = math.exp(np.median(sound))
    logs = _logs([link for link in links if suspects.isdisjoint(link.ends)] or links)
    by_median = _standard(logs, observed_deviation([logs], chance), links[0].measure)
    by_route = _Standard(shortest, _MOST_SLOWDOWN_BY_ROUTE * shortest)
    return min(by_median, by_route, key=lambda standard: standard.cutoff)


def _standards(links: list[Link], overall: _Standard, chance: float) -> list[_Standard | None]:
    """For each link; None if it has no peer."""
    if len(links) == 1:
        return [None]
    if not links[0].within_node:
        return [overall] * len(links)
    if len({link.ends[0].host for link in links}) > 1:
        # GPUs are wired in many ways, so a pair is compared with the same pair in the other nodes.
        pairs = {key: same for key, same in group_by(links, _slots).items() if len(same) > 1}
        logs = {key: fastest_group(_logs(same), chance) for key, same in pairs.items()}
        deviation = healthy_deviation(list(logs.values()), chance)
        found = {key: _standard(own, deviation, links[0].measure) for key, own in logs.items()}
        return [found.get(_slots(link)) for link in links]
    # In a lone node, if every GPU has equally many slow links, that is its wiring and no fault.
    slow = Counter(end for link in links if link.cost > overall.cutoff for end in link.ends)
    wired = len({slow[end] for end in _by_end(links)}) == 1
    return [None if wired and link.cost > overall.cutoff else overall for link in links]


def _value(link: Link, cost: float) -> float:
    return cost if link.measure == "latency" else 1 / cost


def _group(links: list[Link], overall: _Standard, standards: list[_Standard | None]) -> LinkGroup:
    first = links[0]
    return LinkGroup(
        first.within_node, first.row.backend, first.row.mpi_buffers, first.row.n, first.measure,
        ends=len(_by_end(links)),
        links=len(links),
        usual=_value(first, overall.usual),
        worst=max(links, key=lambda link: link.cost).value,
        cutoff=_value(first, overall.cutoff) if len(links) > 1 else math.nan,
        notes=distinct(note for link in links if link.disturbed for note in link.row.disturbances),
        members=links,
        judged=[link for link, standard in zip(links, standards) if standard],
    )  # fmt: skip


def _by_end(links: list[Link]) -> dict[End, list[Link]]:
    return group_pairs((end, link) for link in links for end in link.ends)


def slowdown(group: LinkGroup, value: float) -> float:
    """The time that a latency or a bandwidth stands for, over the group's usual one."""
    return value / group.usual if group.measure == "latency" else group.usual / value


def _slow(links: list[Link], standards: list[_Standard | None]) -> Iterator[LinkFault]:
    slow = [(link, own) for link, own in zip(links, standards) if own and link.cost > own.cutoff]
    standard_of = {link.ends: standard for link, standard in slow}

    def fault(what: str, ends: list[End], own: list[Link], of: int) -> LinkFault:
        link = sorted(own, key=lambda one: one.cost / standard_of[one.ends].usual)[len(own) // 2]
        usual, cutoff = standard_of[link.ends]
        calm = not all(one.disturbed for one in own)
        # A message that waits for a core loses a time slice, which is thousands of latencies.
        glaring = link.cost > _LEAST_SURE_SLOWDOWN * usual and (calm or link.measure != "latency")
        return LinkFault(
            what, ends, False, link.measure, link.value, _value(link, cutoff), link.cost / usual,
            len(own), of, link.row, glaring or (calm and len(links) >= _FEW_LINKS),
        )  # fmt: skip

    by_end, slow_by_end = _by_end(links), _by_end([link for link, _ in slow])
    named = _slow_ends(by_end, slow_by_end)
    for end in sorted(named):
        yield fault(
            "gpu" if links[0].within_node else "node", [end], slow_by_end[end], len(by_end[end])
        )
    for link, _ in slow:
        if named.isdisjoint(link.ends):
            yield fault("link", list(link.ends), [link], 1)


def _slow_ends(links: dict[End, list[Link]], slow: dict[End, list[Link]]) -> set[End]:
    """The ends with only slow links, and those with mostly slow links to the remaining ends."""
    wholly = {end for end, own in slow.items() if len(own) == len(links[end]) > 1}

    def is_mostly_slow(end: End) -> bool:
        own, every = ([x for x in of[end] if wholly.isdisjoint(x.ends)] for of in (slow, links))
        return len(own) > max(1, len(every) / 2)

    return wholly | set(filter(is_mostly_slow, slow))


def _slots(link: Link) -> tuple[int, ...]:
    return tuple(sorted(end.slot or 0 for end in link.ends))


def _failure(link: Link) -> LinkFault:
    ends = list(link.ends)
    return LinkFault("link", ends, True, link.measure, math.nan, math.nan, math.inf, 1, 1, link.row)
