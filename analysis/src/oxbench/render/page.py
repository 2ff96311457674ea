"""The report: one HTML page that needs nothing else."""

from __future__ import annotations

import base64
import re
from dataclasses import replace
from pathlib import Path

import jinja2

from oxbench.errors import InputError
from oxbench.grouping import distinct, group_pairs
from oxbench.progress import track
from oxbench.render import names, units
from oxbench.render.canvas import Layout, Lead, Plot
from oxbench.render.document import Block, Section, Table, table
from oxbench.render.figures import render
from oxbench.render.powers import with_superscripts
from oxbench.results.rows import Row
from oxbench.results.systems import System

# A plot takes a quarter of a second and 25 kB, and nobody reads hundreds.
MOST_PLOTS = 80
# These take about 2 MB, and a browser struggles with many more.
MOST_ROWS = 5000
_MOST_LEADING = 4

Families = list[tuple[str, list[Plot]]]


def build_page(
    systems: list[System],
    summaries: list[list[Section]],
    families: Families,
    figures: Path | None,
    chosen: list[str] | None,
    layout: Layout | None = None,
) -> str:
    """With `figures`, also writes the plots there in `layout`, even those that do not fit."""
    used: set[str] = set()
    named = [
        (title, [replace(plot, name=_file_name(plot.name, used)) for plot in family])
        for title, family in families
    ]
    families = _chosen(named, chosen) if chosen else named
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    room = _room_per_family([len(family) for _, family in families])
    leading = leading_plots(families)
    on_page = {plot.name for _, family in families for plot in family[:room]}
    on_page |= {plot.name for plot in leading}
    drawn = [plot for _, family in families for plot in family if figures or plot.name in on_page]
    svg_base64 = {}
    for plot in track(drawn, "Drawing"):
        stem = figures / plot.name if figures else None
        svg = render(plot, stem, layout or Layout(), plot.name in on_page)
        svg_base64[plot.name] = base64.b64encode(svg.encode()).decode()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oxbench.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["raised"] = _raised
    return environment.get_template("report.html").render(
        summaries=summaries,
        families=families,
        leading=leading,
        plots_per_family=room,
        svg_base64=svg_base64,
        machines=[_machine(one) for system in systems for one in system.machines],
        decks=[(f.path, f.deck) for system in systems for f in system.files if f.deck],
        row_tables=[
            (system.name, len(system.all_rows), _rows(system, MOST_ROWS // len(systems)))
            for system in systems
        ],
    )


def leading_plots(families: Families) -> list[Plot]:
    """The plots that carry the answer. If they are few, the other families add their first."""
    claims = sorted(
        (plot for _, family in families for plot in family if plot.lead),
        key=lambda plot: plot.lead or 0,
    )
    # Many faults of one kind must not crowd out the rest.
    faults = [plot for plot in claims if plot.lead == Lead.FAULT]
    others = [family[0] for _, family in families if not any(plot.lead for plot in family)]
    chosen = [*faults[:1], *claims[len(faults) :], *others][:_MOST_LEADING]
    # The answer gives the rates and their reasons before it speaks of curves.
    first = (Lead.FAULT, Lead.REASON, Lead.RATE)
    return sorted(chosen, key=lambda plot: plot.lead not in first)


def _raised(block: Block) -> Block:
    """The answer and the captions write a power as the plots beside them do."""
    return with_superscripts(block) if isinstance(block, str) else block


def _chosen(families: Families, words: list[str]) -> Families:
    known = [plot.name for _, family in families for plot in family]
    wanted = set()
    for word in words:
        matching = [name for name in known if _dashed(word) in name]
        if not matching:
            raise InputError(
                f"--plots: no plot has '{word}' in its name. "
                f"These results have: {', '.join(known) or 'none'}"
            )
        wanted.update(matching)
    kept = ((title, [p for p in family if p.name in wanted]) for title, family in families)
    return [(title, family) for title, family in kept if family]


def _room_per_family(sizes: list[int]) -> int:
    """Only the largest families lose plots, and each keeps one."""
    rooms = range(1, MOST_PLOTS + 1)
    return max((r for r in rooms if sum(min(r, size) for size in sizes) <= MOST_PLOTS), default=1)


def _dashed(words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", words.lower())


def _file_name(words: str, used: set[str]) -> str:
    """Safe and unique, whatever a label or a kernel is called."""
    name = plain = _dashed(words).strip("-")[:120]
    copy = 1
    while name in used:
        copy += 1
        name = f"{plain}-{copy}"
    used.add(name)
    return name


def _machine(system: System) -> Section:
    blocks: list[Block] = []
    for group in ("machine", "build", "run", "environment"):
        facts = (fact for file in system.files for fact in file.provenance[group].items())
        rows = [
            [name, "; ".join(distinct(_fact(name, value) for value in values))]
            for name, values in group_pairs(facts).items()
        ]
        if rows:
            blocks.append(table([group, ""], "ll", rows))
    return Section(system.name, blocks)


def _fact(name: str, value: object) -> str:
    if not isinstance(value, (int, float)):
        return str(value)
    if name.endswith("_bytes"):
        return units.byte_size(value)
    return units.number(value) if isinstance(value, float) else str(value)


def _result(row: Row) -> str:
    if row.is_probe and row.kernel in ("latency", "branch", "clock"):
        return f"{units.number(row.ns_per_step)} ns per step"
    return f"{units.number(row.rate.value)} {row.unit}"


def _rows(system: System, room: int) -> Table:
    repeated = any(row.repeat for row in system.all_rows)
    rows = []
    for row in system.all_rows[:room]:
        interval = row.measured and row.has_interval
        rows.append(
            [
                names.cases([row.case]),
                str(row.repeat) if repeated else "",
                row.status,
                units.seconds(row.time_median_s) if row.measured else "",
                f"{units.seconds(row.time_low_s)}..{units.seconds(row.time_high_s)}" * interval,
                _result(row) if row.measured else "",
                row.implementation,
                ", ".join(filter(None, [*row.note_list, row.message])),
            ]
        )
    header = [
        "case",
        "pass",
        "status",
        "median",
        "95% interval",
        "result",
        "implementation",
        "notes",
    ]
    cut = f"These are the first {room}. `oxbench-analyze export` writes them all."
    return table(header, "lrlrrrll", rows, cut if len(system.all_rows) > room else "")
