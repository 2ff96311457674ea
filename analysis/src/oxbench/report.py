"""The report: one HTML page that needs nothing else."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass
from pathlib import Path

import jinja2

from oxbench import plots, units, wording
from oxbench.document import Block, Section, Table, table
from oxbench.findings import Findings
from oxbench.grouping import distinct, group_by
from oxbench.plots.canvas import Plot, render
from oxbench.rows import Row
from oxbench.systems import System
from oxbench.wording import names

# A plot takes a quarter of a second, and nobody reads hundreds.
MOST_PLOTS = 50


@dataclass(frozen=True)
class Picture:
    plot: Plot
    svg_base64: str


@dataclass(frozen=True)
class Gallery:
    title: str
    pictures: list[Picture]
    left_out: int


def build_page(found: list[Findings], figures: Path | None = None) -> str:
    """With `figures`, also writes every plot there, even those that the page has no room for."""
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    used_names: set[str] = set()

    def picture(plot: Plot) -> Picture:
        stem = figures / _file_name(plot.name, used_names) if figures else None
        return Picture(plot, base64.b64encode(render(plot, stem)).decode())

    families = plots.families(found)
    room = _room_per_family([len(family) for _, family in families])
    galleries = []
    for title, family in families:
        pictures = [picture(plot) for plot in (family if figures else family[:room])]
        galleries.append(Gallery(title, pictures[:room], len(family[room:])))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oxbench"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        summaries=[wording.summary(findings) for findings in found],
        lead=galleries[0].pictures[0] if galleries else None,
        galleries=galleries,
        machines=[_machine(findings.system) for findings in found],
        decks=[(f.path, f.deck) for findings in found for f in findings.system.files if f.deck],
        row_tables=[(findings.name, _rows(findings.system)) for findings in found],
    )


def _room_per_family(sizes: list[int]) -> int:
    """Only the largest families lose plots, and each keeps one."""
    rooms = range(1, MOST_PLOTS + 1)
    return max((r for r in rooms if sum(min(r, size) for size in sizes) <= MOST_PLOTS), default=1)


def _file_name(words: str, used: set[str]) -> str:
    """Safe and unique, whatever a label or a kernel is called."""
    name = plain = re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")[:120]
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
            [name, "; ".join(distinct(_fact(name, value) for _, value in same))]
            for name, same in group_by(facts, lambda fact: fact[0]).items()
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
    if row.is_probe and row.kernel in ("latency", "branch"):
        return f"{units.number(row.ns_per_step)} ns per step"
    return f"{units.number(row.rate.value)} {row.unit}"


def _rows(system: System) -> Table:
    repeated = any(row.repeat for row in system.all_rows)
    rows = []
    for row in system.all_rows:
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
                ", ".join(filter(None, [*row.cautions, row.message])),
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
    return table(header, "lrlrrrll", rows)
