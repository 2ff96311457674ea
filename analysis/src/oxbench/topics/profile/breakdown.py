"""One profile, with its processes pooled. Times are means over the ranks, and counts are sums."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from oxbench.grouping import distinct, group_by
from oxbench.progress import track
from oxbench.results.profiles import KERNEL_KINDS, Event, Process, Totals, files_of, read_process
from oxbench.topics.profile.names import short_name

PARTS = {"kernels": KERNEL_KINDS, "copies": ("copy",), "fences": ("fence",)}
NO_LABEL = "(no label)"
OUTSIDE = "outside Kokkos"


@dataclass
class Line(Totals):
    """An event, over all processes. Its name is short, and unique for its kind and space."""

    full_name: str
    p5_s: float
    median_s: float
    p95_s: float
    family: str = field(repr=False)
    """The short name, which the instantiations of a template share."""

    @property
    def is_kernel(self) -> bool:
        return self.kind in KERNEL_KINDS


@dataclass(frozen=True)
class Breakdown:
    path: str
    ranks: int
    """Of which there is a record."""
    elapsed_s: float
    parts_s: dict[str, float]
    """They add up to `elapsed_s`."""
    median_kernel_s: float
    events: list[Line]
    """The longest first."""
    processes: list[Process]
    kernels_s: list[float]
    """For each process."""

    def of_kind(self, *kinds: str) -> list[Line]:
        return [line for line in self.events if line.kind in kinds]

    @property
    def kernels(self) -> list[Line]:
        return self.of_kind(*KERNEL_KINDS)

    @property
    def backends(self) -> list[str]:
        return distinct(line.space for line in self.kernels if line.space)

    def share(self, seconds: float) -> float:
        return seconds / self.elapsed_s if self.elapsed_s else math.nan


def break_down(path: Path) -> Breakdown:
    pooled: dict[tuple[str, ...], Event] = {}
    timed = []
    for file in track(files_of(path), "Reading"):
        process, events = read_process(file)
        timed.append((process, _self_s(events, KERNEL_KINDS)))
        for event in events:
            key = (event.kind, event.label, event.space, event.source_label, event.source_space)
            if pooled.setdefault(key, event) is not event:
                _add(pooled[key], event)
    timed.sort(key=lambda pair: pair[0].rank)
    processes = [process for process, _ in timed]
    ranks = len({process.rank for process in processes})

    events = sorted(pooled.values(), key=lambda event: (-event.self_s, -event.bytes, event.label))
    elapsed_s = sum(process.elapsed_s for process in processes) / ranks
    parts_s = {part: _self_s(events, kinds) / ranks for part, kinds in PARTS.items()}
    parts_s[OUTSIDE] = max(0.0, elapsed_s - sum(parts_s.values()))
    bins = (pair for e in events if e.kind in KERNEL_KINDS for pair in _bins_of_all_calls(e))
    return Breakdown(
        str(path),
        ranks,
        elapsed_s,
        parts_s,
        _quantile(bins, 0.5),
        _numbered([_line(event, ranks) for event in events]),
        processes,
        [seconds for _, seconds in timed],
    )


def _self_s(events: list[Event], kinds: tuple[str, ...]) -> float:
    return math.fsum(event.self_s for event in events if event.kind in kinds)


def _add(total: Event, more: Event) -> None:
    total.min_s = min((one.min_s for one in (total, more) if one.histogram), default=0.0)
    for name in ("calls", "nested_calls", "bytes", "aliased_bytes", "total_s", "self_s"):
        setattr(total, name, getattr(total, name) + getattr(more, name))
    for name in ("max_s", "max_bytes"):
        setattr(total, name, max(getattr(total, name), getattr(more, name)))
    for index, (calls, seconds) in more.histogram.items():
        earlier_calls, earlier_seconds = total.histogram.get(index, (0, 0.0))
        total.histogram[index] = (earlier_calls + calls, earlier_seconds + seconds)


def _bins_of_all_calls(event: Event) -> list[tuple[float, float]]:
    """On a GPU, the histogram holds only the calls that were timed."""
    timed = sum(calls for calls, _ in event.histogram.values())
    bins = event.histogram.values()
    return [(calls * event.calls / timed, seconds * event.calls / timed) for calls, seconds in bins]


def _quantile(bins: Iterable[tuple[float, float]], share: float) -> float:
    """The mean time of the bin that holds it, and NaN if no call has ended."""
    means = sorted((seconds / calls, calls) for calls, seconds in bins)
    left = share * sum(calls for _, calls in means)
    for mean_s, calls in means:
        left -= calls
        if left <= 0:
            return mean_s
    return math.nan


def _line(event: Event, ranks: int) -> Line:
    is_kernel = event.kind in KERNEL_KINDS
    name = (short_name(event.label, event.name) if is_kernel else event.label) or NO_LABEL
    bins = event.histogram.values()
    line = Line(
        **{total.name: getattr(event, total.name) for total in fields(Totals)},
        full_name=event.name if is_kernel else event.label,
        p5_s=_quantile(bins, 0.05),
        median_s=_quantile(bins, 0.5),
        p95_s=_quantile(bins, 0.95),
        family=name,
    )
    if not bins:
        line.min_s = line.max_s = math.nan
    return replace(line, name=name, total_s=event.total_s / ranks, self_s=event.self_s / ranks)


def _numbered(lines: list[Line]) -> list[Line]:
    """Kernels whose short names are the same get a number each."""
    groups = group_by(lines, lambda line: (line.kind, line.space, line.name))
    seen: Counter[tuple[str, str, str]] = Counter()
    numbered = []
    for line in lines:
        key = (line.kind, line.space, line.name)
        seen[key] += 1
        is_shared = line.kind in KERNEL_KINDS and len(groups[key]) > 1
        numbered.append(replace(line, name=f"{line.name} [{seen[key]}]") if is_shared else line)
    return numbered
