"""The verdict of `check`. Lines are not wrapped, so that each can be found by its part's name."""

from __future__ import annotations

from collections import Counter

from oxbench import units
from oxbench.check.verdict import HARDWARE, KINDS, Fault, Verdict


def verdict_lines(verdict: Verdict) -> list[str]:
    lines = opening(verdict)
    for part in verdict.failing:
        worst, *others = fault_texts(verdict.parts[part])
        more = f"; it fails {units.plural(len(others), 'other test')} too" if others else ""
        lines.append(f"  {part.kind} {part.name}: {worst}{more}")
    return lines + [f"Caution: {caution}" for caution in verdict.cautions]


def opening(verdict: Verdict) -> list[str]:
    seen = Counter(part.kind for part in verdict.parts)
    failing = Counter(part.kind for part in verdict.failing)
    if verdict.passed:
        counts = [units.plural(seen[kind], kind) for kind in HARDWARE if seen[kind]]
        headline = f"PASS: nothing failed{' among ' * bool(counts)}{_listed(counts)}."
    else:
        counts = [
            f"{failing[kind]} of {units.plural(seen[kind], kind)}"
            if kind in HARDWARE
            else units.plural(failing[kind], kind)
            for kind in KINDS
            if failing[kind]
        ]
        headline = f"FAIL: {_listed(counts)} failed."
    return [headline, _standard(verdict)]


def fault_texts(faults: dict[str, Fault]) -> list[str]:
    """The worst first."""
    return [
        fault.text + (f", the worst of {fault.times} such results" if fault.times > 1 else "")
        for fault in sorted(faults.values(), key=lambda fault: -fault.severity)
    ]


def _standard(verdict: Verdict) -> str:
    if verdict.limits:
        return f"Judged against {units.plural(verdict.limits, 'limit')}."
    if verdict.compared:
        return (
            "Without --limits, hosts, GPUs and links were judged against each other, "
            "so a fault that most of them share passes."
        )
    return (
        "Without --limits, hosts, GPUs and links are judged against each other, but none had a "
        "peer, so no speed was judged."
    )


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
