"""Machines side by side: a column for each, and a line for each figure that any of them has."""

from argparse import ArgumentParser, Namespace
from collections import Counter

from oxbench.commands.inputs import add_files, read_systems
from oxbench.commands.outputs import TABLE_FORMATS, add_table_output, format_for, output_file, write
from oxbench.grouping import distinct
from oxbench.render import digits
from oxbench.render.document import Table
from oxbench.render.markup import to_markup
from oxbench.results.systems import System
from oxbench.topics.offload.break_even import BreakEven, find_break_even
from oxbench.topics.offload.sweep_pairs import find_sweep_pairs
from oxbench.topics.run.left_out import find_left_out
from oxbench.topics.speed.headline import find_headlines

PURPOSE = "set machines side by side, as Markdown, CSV or LaTeX"

# A machine's column: each cell, by the figure's name and unit.
Figures = dict[tuple[str, str], str]


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    add_table_output(parser)


def run(options: Namespace) -> int:
    output = output_file(options)
    form = options.format or format_for(options, TABLE_FORMATS)
    text = to_markup(_table(read_systems(options.files)), form)
    write(output, text, "the table")
    return 0


def _table(systems: list[System]) -> Table:
    rows = []
    for figures_of in (_hardware, _rates, _break_evens, _outcomes):
        columns = [figures_of(system) for system in systems]
        for line in distinct(line for column in columns for line in column):
            if any(cells := [column.get(line, "") for column in columns]):
                rows.append([*line, *cells])
    header = ["figure", "unit", *(system.name for system in systems)]
    return Table(header, "ll" + "r" * len(systems), rows)


def _hardware(system: System) -> Figures:
    lines = find_headlines(system)
    bursts = [not side.held for one in lines for side in one.sides.values()]
    return {
        ("CPU", ""): system.cpu,
        ("CPU rates are on", ""): "; ".join(distinct(one.cpu.hardware for one in lines if one.cpu)),
        ("GPU rates are on", ""): "; ".join(distinct(one.gpu.hardware for one in lines if one.gpu)),
        ("rates from short bursts", ""): "all" if all(bursts) and bursts else "some" * any(bursts),
    }


def _rates(system: System) -> Figures:
    figures = {}
    for line in find_headlines(system):
        name = f"{line.kernel} {line.type}"
        lead = line.speedup_range
        for where, side in (("CPU", line.cpu), ("GPU", line.gpu)):
            figures[f"{name}, {where}", line.unit] = digits.value(side.rate_range) if side else ""
        figures[f"{name}, GPU / CPU", ""] = digits.value(lead) if lead else ""
        figures[f"{name}, range of GPU / CPU", ""] = " to ".join(digits.ends(lead)) if lead else ""
        figures[f"{name}, plain engine on", ""] = ", ".join(line.plain_sides)
    return figures


def _break_evens(system: System) -> Figures:
    sizes = {"vector": "elements", "matrix": "order"}
    return {
        (
            f"{one.kernel} {one.type}, GPU wins from ({one.data} data)",
            sizes.get(one.kind, "size"),
        ): _winning_size(one)
        for one in map(find_break_even, find_sweep_pairs(system))
        if one.is_main and one.device == "gpu" and one.data in ("resident", "pinned")
    }


def _winning_size(found: BreakEven) -> str:
    if found.verdict == "never":
        return f"not at {found.largest}"
    sooner = found.verdict == "always" or found.gpu_plain_engine
    return f"{found.size}{' or less' * sooner}{' or more' * found.cpu_plain_engine}"


def _outcomes(system: System) -> Figures:
    counts = Counter(row.status for row in system.all_rows)
    return {
        ("passed validation", "results"): str(counts["ok"]),
        ("failed", "results"): str(counts["failed"]),
        ("left out as disturbed", "results"): str(sum(one.rows for one in find_left_out(system))),
    }
