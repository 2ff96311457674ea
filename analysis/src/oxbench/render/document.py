"""Sentences and tables, before they are laid out for a terminal or a page."""

from dataclasses import dataclass
from typing import Union

NO_BREAK_SPACE = "\u00a0"


@dataclass(frozen=True)
class Table:
    header: list[str]
    align: str
    """An 'l' or an 'r' for each column."""
    rows: list[list[str]]
    caption: str = ""
    group_columns: int = 0
    """So many first columns are filled only where a group begins. LaTeX makes them its heading."""


Block = Union[str, Table]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
    warning: bool = False
    detail: bool = False
    """Whether the brief summary shows it only if all else leaves room."""
    footnote: bool = False
    """Whether the page gives it in small print, after the findings."""

    @property
    def is_empty(self) -> bool:
        return all(isinstance(block, Table) and not block.rows for block in self.blocks)


def table(header: list[str], align: str, rows: list[list[str]], caption: str = "") -> Table:
    """A table without the columns that are empty throughout."""
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    return Table(
        [header[index] for index in used],
        "".join(align[index] for index in used),
        [[row[index] for index in used] for row in rows],
        caption,
    )
