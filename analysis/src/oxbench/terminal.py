"""Lays sections out as plain text."""

from __future__ import annotations

import sys
import textwrap

from oxbench.document import NO_BREAK_SPACE, Section, Table
from oxbench.grouping import distinct

WIDTH = 100
MOST_ROWS = 40
MOST_LINES = 60
_WARNING_ROWS = 10
_FOOTER_LINES = 2
_GAP = "  "
_NARROWEST = 16


def render(sections: list[Section], every_row: bool = False) -> str:
    room = sys.maxsize if every_row else MOST_ROWS
    return "\n".join(line for section in sections for line in _section(section, room))


def render_briefly(sections: list[Section]) -> str:
    """The first section, and those others that fit in MOST_LINES. A last line names the rest."""

    def footer(titles: list[str]) -> list[str]:
        text = f"--all adds: {'; '.join(distinct(titles))}."
        return [*textwrap.wrap(printable(text), WIDTH, max_lines=_FOOTER_LINES), ""] * bool(titles)

    lines = _section(sections[0], MOST_ROWS)
    omitted: list[str] = []
    for section in sections[1:]:
        shown = _section(section, _WARNING_ROWS if section.warning else MOST_ROWS)
        if not section.detail and len(lines) + len(shown) + _FOOTER_LINES <= MOST_LINES:
            lines += shown
        else:
            omitted.append(section.title)
    return "\n".join(lines + footer(omitted))


def _section(section: Section, room: int) -> list[str]:
    title = _wrap(section.title, WIDTH)
    lines = [*title, "-" * max(map(len, title))]
    for block, following in zip(section.blocks, [*section.blocks[1:], None]):
        lines += _table(block, room) if isinstance(block, Table) else _wrap(block, WIDTH)
        if not (isinstance(block, str) and isinstance(following, str)):
            lines.append("")
    return [line.replace(NO_BREAK_SPACE, " ").rstrip() for line in lines]


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == NO_BREAK_SPACE else " " for c in text)


def _wrap(text: str, width: int) -> list[str]:
    text = printable(text)
    return [text] if len(text) <= width else textwrap.wrap(text, width, break_on_hyphens=False)


def _table(table: Table, room: int) -> list[str]:
    rows = [table.header, *table.rows[:room]]
    widths = _widths(rows, table.align)
    lines = _wrap(table.caption, WIDTH) if table.caption else []
    for row in rows:
        cells = [_wrap(cell, width) for cell, width in zip(row, widths)]
        for depth in range(max(map(len, cells), default=0)):
            parts = (cell[depth] if depth < len(cell) else "" for cell in cells)
            padded = (
                part.rjust(width) if align == "r" else part.ljust(width)
                for part, width, align in zip(parts, widths, table.align)
            )
            lines.append(_GAP + _GAP.join(padded))
    if len(table.rows) > room:
        lines.append(f"{_GAP}... and {len(table.rows) - room} more: --all shows them.")
    return lines


def _widths(rows: list[list[str]], align: str) -> list[int]:
    """Narrows the widest text columns, whose cells then wrap, until the table fits."""
    widths = [min(max(map(len, column)), WIDTH) for column in zip(*rows)]
    text_columns = [index for index, side in enumerate(align) if side == "l"]
    while text_columns and sum(widths) + len(_GAP) * len(widths) > WIDTH:
        widest = max(text_columns, key=lambda index: widths[index])
        if widths[widest] <= _NARROWEST:
            break
        widths[widest] -= 1
    return widths
