"""The break-evens against the CPU at its best, as a table for a paper."""

from oxbench.grouping import group_by
from oxbench.render import cells, units
from oxbench.render.cells import DASH, Cell, Numeral
from oxbench.render.document import Table
from oxbench.results.systems import System
from oxbench.topics.offload import summary
from oxbench.topics.offload.break_even import BreakEven, find_break_even
from oxbench.topics.offload.sweep_pairs import BEST_CPU, find_sweep_pairs

_CSV_FIELDS = ("gpu", "cpu", "kernel", "type", "data", "launch")


def tables(system: System) -> list[Table]:
    found = [find_break_even(pair) for pair in find_sweep_pairs(system) if pair.against == BEST_CPU]
    return [_table(system, same) for same in group_by(found, summary.opponents).values()]


def _table(system: System, found: list[BreakEven]) -> Table:
    rows: list[list[str]] = []
    for one, previous in zip(found, [None, *found]):
        is_first = not previous or (previous.kernel, previous.type) != (one.kernel, one.type)
        case = {field: getattr(one, field) for field in _CSV_FIELDS}
        rows.append(
            [
                Cell(f"{one.kernel} {one.type}" * is_first, system=system.name, **case),
                Cell(one.data + f", {one.launch}" * (one.launch != "fenced")),
                Numeral(
                    summary.winning_sizes(one).replace("..", DASH),
                    verdict=one.verdict,
                    wins_from=one.size,
                    wins_from_low=one.low,
                    wins_from_high=one.high,
                ),
                Numeral(units.count(one.largest), smallest=one.smallest, largest=one.largest),
                cells.estimate("speedup_at_largest", one.speedup_at_largest),
            ]
        )
    caption = (
        f"Break-even on {system.name}. {summary.opponents(found[0])}. The "
        f"{summary.device_noun(*found)} wins at the size given and at every larger one measured, "
        "and the crossing lies between the sizes in brackets."
        + " A ? marks what the noise leaves open." * any("?" in row[2] for row in rows)
        + f" The speed-up has its 95% interval.{summary.fairness_warning(*found)}"
    )
    header = ["kernel", "data", "wins from size", "largest", "speed-up there"]
    return Table(header, "lllrr", rows, caption, group_columns=1)
