"""Machines side by side: a column for each, and a line for each figure that any of them has."""

from __future__ import annotations

from collections import Counter

from oxbench.findings import Findings
from oxbench.findings.break_even import BreakEven
from oxbench.findings.sweep_pairs import BEST_CPU
from oxbench.grouping import distinct
from oxbench.render import digits
from oxbench.render.document import Table

# By what is measured, and its unit.
Figures = dict[tuple[str, str], str]


def machines(found: list[Findings]) -> Table:
    rows = []
    for part in (_hardware, _rates, _break_evens, _outcomes):
        columns = [part(findings) for findings in found]
        for line in distinct(line for column in columns for line in column):
            if any(cells := [column.get(line, "") for column in columns]):
                rows.append([*line, *cells])
    return Table(["figure", "unit", *(one.name for one in found)], "ll" + "r" * len(found), rows)


def _hardware(findings: Findings) -> Figures:
    lines = findings.headlines
    bursts = [not side.held for one in lines for side in one.sides.values()]
    return {
        ("CPU", ""): findings.system.cpu,
        ("CPU rates are on", ""): "; ".join(distinct(one.cpu.hardware for one in lines if one.cpu)),
        ("GPU rates are on", ""): "; ".join(distinct(one.gpu.hardware for one in lines if one.gpu)),
        ("rates from short bursts", ""): "all" if all(bursts) and bursts else "some" * any(bursts),
    }


def _rates(findings: Findings) -> Figures:
    figures = {}
    for line in findings.headlines:
        name = f"{line.kernel} {line.type}"
        lead = line.speedup_range
        for where, side in (("CPU", line.cpu), ("GPU", line.gpu)):
            figures[f"{name}, {where}", line.unit] = digits.value(side.rate_range) if side else ""
        figures[f"{name}, GPU / CPU", ""] = digits.value(lead) if lead else ""
        figures[f"{name}, range of GPU / CPU", ""] = " to ".join(digits.ends(lead)) if lead else ""
        figures[f"{name}, plain engine on", ""] = ", ".join(
            where for where, side in line.sides.items() if side.plain_engine
        )
    return figures


def _break_evens(findings: Findings) -> Figures:
    fair = (one for one in findings.break_even if (one.against, one.launch) == (BEST_CPU, "fenced"))
    sizes = {"vector": "elements", "matrix": "order"}
    return {
        (
            f"{one.kernel} {one.type}, GPU wins from ({one.data} data)",
            sizes.get(one.kind, "size"),
        ): _winning_size(one)
        for one in fair
        if one.device == "gpu" and one.data in ("resident", "pinned")
    }


def _winning_size(found: BreakEven) -> str:
    if found.verdict == "never":
        return f"not at {found.largest}"
    sooner = found.verdict == "always" or found.gpu_plain_engine
    return f"{found.size}{' or less' * sooner}{' or more' * found.cpu_plain_engine}"


def _outcomes(findings: Findings) -> Figures:
    counts = Counter(row.status for row in findings.system.all_rows)
    return {
        ("passed validation", "results"): str(counts["ok"]),
        ("failed", "results"): str(counts["failed"]),
        ("left out as disturbed", "results"): str(sum(one.rows for one in findings.left_out)),
    }
