"""The things that can pass or fail, and what was found against each."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from oxbench import units
from oxbench.rows import LinkTime, RankTime, Row
from oxbench.wording import names

HARDWARE = ("host", "GPU", "link")
# A case fails where no hardware can be blamed, and a limit where it has nothing to judge.
KINDS = (*HARDWARE, "case", "limit", "run")
_MOST_NAMES = 8


class Part(NamedTuple):
    kind: str
    name: str


class Fault(NamedTuple):
    severity: float
    """How far beyond its limit, as a share of that. Infinite for a wrong or missing result."""
    text: str
    times: int = 1
    """How many results failed in this way. The text is that of the worst."""


@dataclass
class Verdict:
    limits: int
    """How many there were. With none, parts were judged against each other."""
    parts: dict[Part, dict[str, Fault]] = field(default_factory=dict)
    """Every part that was seen, with its faults by the test that they failed."""
    cautions: list[str] = field(default_factory=list)
    compared: bool = False
    """Whether, without limits, any part had a peer."""

    @property
    def failing(self) -> list[Part]:
        failing = (part for part, faults in self.parts.items() if faults)
        return sorted(failing, key=lambda part: (KINDS.index(part.kind), part.name))

    @property
    def passed(self) -> bool:
        return not any(self.parts.values())

    def see(self, part: Part) -> dict[str, Fault]:
        return self.parts.setdefault(part, {})

    def fail(self, part: Part, test: str, text: str, severity: float = math.inf) -> None:
        faults = self.see(part)
        worst = faults.get(test)
        if worst and worst.severity >= severity:
            severity, text = worst.severity, worst.text
        faults[test] = Fault(severity, text, worst.times + 1 if worst else 1)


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


def link_between(*ends: Part) -> Part:
    return Part("link", " to ".join(sorted(end.name for end in ends)))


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
