"""Tables and paragraphs for a document or a spreadsheet. Text from a file stays text in each."""

import re

from tabulate import tabulate

from oxbench.grouping import distinct
from oxbench.render import latex
from oxbench.render.cells import Cell, Numeral
from oxbench.render.data import to_csv
from oxbench.render.document import Table
from oxbench.render.powers import TIMES, with_superscripts
from oxbench.render.terminal import printable

_MARKDOWN = str.maketrans({character: "\\" + character for character in "\\`*_[]<>|&~$^"})


def to_markup(table: Table, form: str) -> str:
    """The table alone. `form` is 'csv', 'markdown' or 'latex'."""
    if form == "csv":
        return to_csv(table.header, table.rows)
    if form == "latex":
        return latex.tabular(table)
    header, *rows = (list(map(_markdown, line)) for line in (table.header, *table.rows))
    sides = ["right" if side == "r" else "left" for side in table.align]
    return tabulate(rows, header, "pipe", colalign=sides, disable_numparse=True) + "\n"


def captioned(tables: list[Table], form: str) -> str:
    """In CSV they are one table without captions, with a column for each field of their cells."""
    if form == "latex":
        return "\n".join(map(latex.floats, tables))
    if form == "markdown":
        return "\n".join(f"{paragraph(t.caption, form)}\n{to_markup(t, form)}" for t in tables)
    lines = [_fields(row) for table in tables for row in table.rows]
    header = distinct(name for line in lines for name in line)
    return to_csv(header, ([line.get(name) for name in header] for line in lines))


def paragraph(text: str, form: str) -> str:
    """`form` is 'text', 'markdown' or 'latex'. It must not begin with a user's text."""
    if form == "latex":
        return latex.paragraph(text)
    return (_markdown(text) if form == "markdown" else printable(text)) + "\n"


def _fields(row: list[str]) -> dict[str, object]:
    cells = (cell for cell in row if isinstance(cell, Cell))
    return {name: value for cell in cells for name, value in cell.fields.items()}


def _markdown(text: str) -> str:
    if isinstance(text, Numeral):
        return re.sub(r"(?<=\d)x(?=\d)", TIMES, with_superscripts(text))
    return printable(text).translate(_MARKDOWN)
