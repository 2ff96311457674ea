"""The table of parts: what judged each, and what was found. The verdict follows from it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from oxbench.results.rows import LinkTime, RankTime, Row
from oxbench.topics.health.parts import (
    KINDS,
    Part,
    device_part,
    link_ends,
    link_part,
    rank_part,
    speed_name,
)

PASS, FAIL, NO_VERDICT = "PASS", "FAIL", "NO VERDICT"
# What a part can be judged by. Its faults are listed in this order, the most specific first.
RULE, LIMIT, PEERS, OWN_HARDWARE = STANDARDS = ("rule", "limit", "peers", "own hardware")


class Fault(NamedTuple):
    text: str
    standard: str = RULE
    severity: float = math.inf
    """How far the value is beyond what is allowed, as a share of that."""
    times: int = 1
    """How many results failed in this way. The text is that of the worst."""

    @property
    def order(self) -> tuple[int, float]:
        return (STANDARDS.index(self.standard), -self.severity)


@dataclass
class PartRecord:
    measured: set[str] = field(default_factory=set)
    """Its speeds, each as in 'triad on cuda'."""
    judged: dict[str, str] = field(default_factory=dict)
    """Those that were judged, and by which standard."""
    judged_indirectly: bool = False
    """Whether a GPU of this host, or a link from it, was judged."""
    faults: dict[str, Fault] = field(default_factory=dict)
    """By the test that it failed."""
    doubt: str = ""
    """A result that looks bad, but proves nothing."""

    @property
    def is_judged(self) -> bool:
        return bool(self.judged) or (self.judged_indirectly and not self.measured)


@dataclass
class Verdict:
    limit_count: int = 0
    parts: dict[Part, PartRecord] = field(default_factory=dict)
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
        """The hosts and GPUs of which nothing is known. A link need not be judged for a PASS."""
        return [
            part
            for part, one in self.parts.items()
            if part.kind in ("host", "GPU") and not (one.is_judged or one.faults or one.doubt)
        ]

    def see(self, part: Part) -> PartRecord:
        if part not in self.parts:
            self.parts[part] = PartRecord()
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
