"""Lays sections out as plain text."""

import io
import sys
import textwrap

import rich.console
import rich.table
import rich.text

from oxbench.grouping import distinct
from oxbench.render.document import NO_BREAK_SPACE, Section, Table

WIDTH = 100
_TABLE_ROWS = 40
MOST_LINES = 60
_WARNING_ROWS = 10
_FOOTER_LINES = 2
_INDENT = "  "
# rich breaks lines at a no-break space too. `printable` removes this character from users' text.
_GLUE = "\ue000"


def to_text(sections: list[Section], every_row: bool = False) -> str:
    room = sys.maxsize if every_row else _TABLE_ROWS
    return "\n".join(line for section in sections for line in _section(section, room))


def summaries_to_text(summaries: list[list[Section]], whole: bool, answer_last: bool) -> str:
    """Each is one system's sections, of which the first is its answer."""
    answers, details = [], []
    for answer, *others in summaries:
        answers.append(to_text([answer]))
        room = MOST_LINES - _FOOTER_LINES - len(answers[-1].split("\n"))
        details.append(to_text(others, True) if whole else _briefly(others, room))
    if not answer_last:
        return f"\n{'=' * WIDTH}\n".join(map("\n".join, zip(answers, details)))
    if len(summaries) > 1:
        headings = (printable(f"=== {answer.title} ===") for answer, *_ in summaries)
        details = [f"{heading}\n\n{text}" for heading, text in zip(headings, details)]
    return "\n".join(details + answers)


def _briefly(sections: list[Section], room: int) -> str:
    """The sections that fit in `room` lines, details chosen last. A footer names the rest."""
    shown: dict[int, list[str]] = {}
    for index, section in sorted(enumerate(sections), key=lambda item: item[1].detail):
        lines = _section(section, _WARNING_ROWS if section.warning else _TABLE_ROWS)
        if len(lines) <= room:
            shown[index] = lines
            room -= len(lines)
    lines = [line for index in sorted(shown) for line in shown[index]]
    omitted = [section.title for index, section in enumerate(sections) if index not in shown]
    if omitted:
        footer = f"oxbench-analyze summary --all adds: {'; '.join(distinct(omitted))}."
        lines += [*textwrap.wrap(printable(footer), WIDTH, max_lines=_FOOTER_LINES), ""]
    return "\n".join(lines)


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == NO_BREAK_SPACE else " " for c in text)


def _section(section: Section, room: int) -> list[str]:
    title = _wrap(section.title)
    lines = [*title, "-" * max(map(len, title))]
    for block, following in zip(section.blocks, [*section.blocks[1:], None]):
        lines += _table(block, room) if isinstance(block, Table) else _wrap(block)
        if not (isinstance(block, str) and isinstance(following, str)):
            lines.append("")
    return [line.replace(NO_BREAK_SPACE, " ").rstrip() for line in lines]


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(printable(text), WIDTH, break_on_hyphens=False) or [""]


def _table(table: Table, room: int) -> list[str]:
    grid = rich.table.Table(box=None, pad_edge=False)
    for name, side in zip(table.header, table.align):
        grid.add_column(_cell(name), justify="right" if side == "r" else "left", overflow="fold")
    for row in table.rows[:room]:
        grid.add_row(*map(_cell, row))
    text = io.StringIO()
    width = WIDTH - len(_INDENT)
    console = rich.console.Console(
        file=text, width=width, color_system=None, force_terminal=False, force_jupyter=False
    )
    console.print(grid)
    lines = text.getvalue().replace(_GLUE, " ").splitlines()
    if len(table.rows) > room:
        lines.append(f"... and {len(table.rows) - room} more: --all shows them.")
    return (_wrap(table.caption) if table.caption else []) + [_INDENT + line for line in lines]


def _cell(text: str) -> rich.text.Text:
    """rich would read a plain string as markup, but not a Text."""
    return rich.text.Text(printable(text).replace(NO_BREAK_SPACE, _GLUE))
