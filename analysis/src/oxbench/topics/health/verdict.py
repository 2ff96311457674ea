"""The table of parts: what judged each, and what was found. The verdict follows from it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from oxbench.render import names, units
from oxbench.results.rows import LinkTime, RankTime, Row

PASS, FAIL, NO_VERDICT = "PASS", "FAIL", "NO VERDICT"
HARDWARE = ("host", "GPU", "link")
# A case fails where no hardware can be blamed, and a limit where it has nothing to judge.
KINDS = (*HARDWARE, "case", "limit")
# What a part can be judged by. A fault by an earlier one says more about its cause.
RULE, LIMIT, PEERS, OWN_HARDWARE = STANDARDS = ("rule", "limit", "peers", "own hardware")
_MOST_NAMES = 8


class Part(NamedTuple):
    kind: str
    name: str


class Fault(NamedTuple):
    text: str
    standard: str = RULE
    severity: float = math.inf
    """How far beyond its limit, as a share of that."""
    times: int = 1
    """How many results failed in this way. The text is that of the worst."""

    @property
    def order(self) -> tuple[int, float]:
        return (STANDARDS.index(self.standard), -self.severity)


@dataclass
class Record:
    measured: set[str] = field(default_factory=set)
    """Its speeds, each as in 'triad on cuda'."""
    judged: dict[str, str] = field(default_factory=dict)
    """Those that were judged, and by which standard."""
    judged_indirectly: bool = False
    """Whether a GPU of this host, or a link from it, was."""
    faults: dict[str, Fault] = field(default_factory=dict)
    """By the test that it failed."""
    doubt: str = ""
    """A result that looks bad, but proves nothing."""

    @property
    def is_judged(self) -> bool:
        return bool(self.judged) or (self.judged_indirectly and not self.measured)


@dataclass
class Verdict:
    limits: int = 0
    parts: dict[Part, Record] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    """What the run lacks, and how to make up for it."""
    finished: bool = True
    notes: list[str] = field(default_factory=list)
    """What was tested, and how the hardware did."""
    cautions: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        if any(record.faults for record in self.parts.values()):
            return FAIL
        return NO_VERDICT if self.gaps or self.doubtful or self.unjudged else PASS

    @property
    def failing(self) -> list[Part]:
        def order(part: Part) -> tuple[int, int, str]:
            first = min(fault.order for fault in self.parts[part].faults.values())
            return (first[0], KINDS.index(part.kind), part.name)

        return sorted((part for part, record in self.parts.items() if record.faults), key=order)

    @property
    def doubtful(self) -> list[Part]:
        return [part for part, one in self.parts.items() if one.doubt and not one.faults]

    @property
    def unjudged(self) -> list[Part]:
        """The hosts and GPUs of which nothing is known. A link may go without a standard."""
        return [
            part
            for part, one in self.parts.items()
            if part.kind in ("host", "GPU") and not (one.is_judged or one.faults or one.doubt)
        ]

    def see(self, part: Part) -> Record:
        if part not in self.parts:
            self.parts[part] = Record()
        return self.parts[part]

    def judge_rank(self, row: Row, line: RankTime, standard: str) -> None:
        record = self.see(rank_part(row, line))
        if row.is_network:
            record.judged_indirectly = True
        else:
            record.judged.setdefault(speed_name(row), standard)
        self.see(device_part(line.host, "")).judged_indirectly = True

    def judge_link(self, row: Row, line: LinkTime, standard: str) -> None:
        self.see(link_part(line)).judged.setdefault(speed_name(row), standard)
        for end in link_ends(line):
            self.see(end).judged_indirectly = True

    def fail(self, part: Part, test: str, fault: Fault) -> None:
        faults = self.see(part).faults
        if worst := faults.get(test):
            worse = worst if worst.severity >= fault.severity else fault
            fault = Fault(worse.text, worse.standard, worse.severity, worst.times + 1)
        faults[test] = fault

    def doubt(self, part: Part, text: str) -> None:
        record = self.see(part)
        record.doubt = record.doubt or text


@cache
def device_part(host: str, gpu_uuid: str) -> Part:
    return Part("GPU", f"{gpu_uuid} on {host}") if gpu_uuid else Part("host", host)


def rank_part(row: Row, line: RankTime) -> Part:
    return device_part(line.host, line.gpu_uuid if row.on_gpu else "")


def link_part(line: LinkTime) -> Part:
    """Between two nodes, whichever of their GPUs held the message; within one, between its GPUs."""
    if line.host != line.peer_host:
        return link_between(Part("host", line.host), Part("host", line.peer_host))
    first, second = line.gpu_uuid, line.peer_gpu_uuid
    return link_between(device_part(line.host, first), device_part(line.host, second))


def link_ends(line: LinkTime) -> list[Part]:
    ends = ((line.host, line.gpu_uuid), (line.peer_host, line.peer_gpu_uuid))
    return [part for end in ends for part in (Part("host", end[0]), device_part(*end))]


def link_between(*ends: Part) -> Part:
    return Part("link", " to ".join(sorted(end.name for end in ends)))


def speed_name(row: Row) -> str:
    copies = "" if row.data == "resident" else f" with {row.data} copies"
    return f"{row.kernel}{copies} on {row.backend}"


def case_name(row: Row) -> str:
    return names.cases([row.case])


def case_part(row: Row) -> Part:
    return Part("case", case_name(row))


def when(row: Row) -> str:
    """The end of a fault's text: the row's time, and what may have spoiled it."""
    time = f" at {row.started}" if row.started else ""
    return f"{time} ({', '.join(row.disturbances)})" if row.disturbances else time


def apart(value: float, limit: float) -> tuple[str, str]:
    """Both as text, with enough digits to differ."""
    short = float(f"{value:.4g}")
    shown = short if (short - limit) * (value - limit) > 0 else value
    for digits in range(6, 18):
        texts = f"{shown:.{digits}g}", f"{limit:.{digits}g}"
        if texts[0] != texts[1]:
            break
    return texts


def some(listed: list[str], separator: str = ", ") -> str:
    more = len(listed) - _MOST_NAMES
    rest = f" and {units.plural(more, 'other')}" if more > 0 else ""
    return separator.join(listed[:_MOST_NAMES]) + rest
