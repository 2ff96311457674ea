"""The backends side by side, as a table for a paper."""

from __future__ import annotations

import math
from dataclasses import replace

from oxbench.render import cells, names
from oxbench.render.cells import Cell
from oxbench.render.document import Table, table
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.speed.headline import Side, is_comparable
from oxbench.topics.speed.held import is_held
from oxbench.topics.speed.plain_engine import understates_its_side
from oxbench.topics.speed.summary import Findings

_CSV_FIELDS = ("backend", "variant", "data", "launch", "scaling", "threads", "ranks", "nodes")
_MEANINGS = {
    "burst": "a short burst, whose rate may not hold for seconds",
    "plain": "only GEMM's plain engine ran, so the hardware may be much faster",
}


def tables(system: System) -> list[Table]:
    """It has the rows of the report's bars. The speed-up is over the CPU of the answer."""
    findings = Findings(system)
    rows = [row for row in findings.reported_rows() if row.is_compute and not row.disturbances]
    cpus = {(one.kernel, one.type): one.cpu for one in findings.headlines}
    lines: list[list[str]] = []
    notes = cells.Footnotes(**_MEANINGS)
    for row, previous in zip(rows, [None, *rows]):
        is_first = not previous or (previous.kernel, previous.type) != (row.kernel, row.type)
        name = f"{row.kernel} {row.type}" * is_first
        modes = names.unusual(row.variant, row.data, row.launch, row.scaling * (row.ranks > 1))
        lines.append(
            [
                Cell(name, system=system.name, kernel=row.kernel, type=row.type),
                Cell(
                    " ".join([names.backend_and_counts(row), *modes]),
                    **{field: getattr(row, field) for field in _CSV_FIELDS},
                ),
                cells.size(row.kind, row.shape),
                cells.rate(row.rate, row.unit),
                _speedup(row, cpus.get((row.kernel, row.type))),
                notes.cell(_notes(system, row)),
            ]
        )
    caption = (
        f"The best rate of each backend on {system.name}; t counts threads, and r ranks. "
        + "Speed-ups are over the CPU's result, marked 1. " * any(cpus.values())
        + cells.INTERVALS
        + notes.sentence()
    )
    header = ["kernel", "backend", "size", "rate", "speed-up", "note"]
    return [replace(table(header, "llrrrl", lines, caption), group_columns=1)] if lines else []


def _notes(system: System, row: Row) -> list[str]:
    side = (row.kernel, row.type, row.device)
    rivals = (other for other in system.rows if (other.kernel, other.type, other.device) == side)
    return (
        ["burst"] * (not is_held(row))
        + ["plain"] * understates_its_side(row, rivals)
        + row.note_list
    )


def _speedup(row: Row, cpu: Side | None) -> Cell:
    if cpu and row.case == cpu.row.case:
        return cells.Numeral("1", **cells.parts("speedup", Estimate(1, 1, 1)))
    if cpu and is_comparable(row):
        return cells.estimate("speedup", row.rate.over(cpu.rate_range))
    return Cell("", **cells.parts("speedup", Estimate(math.nan, math.nan, math.nan)))
