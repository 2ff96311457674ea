"""A table for a document or a spreadsheet. Text from a file stays text in each format."""

from __future__ import annotations

import re

from tabulate import tabulate

from oxbench.render.data import to_csv
from oxbench.render.document import Table
from oxbench.render.terminal import printable

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the \\ that ends a row, these would be read as its options.
    | {character: "{" + character + "}" for character in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def to_markup(table: Table, form: str) -> str:
    """`form` is 'csv', 'markdown' or 'latex'."""
    if form == "csv":
        return to_csv(table.header, table.rows)
    escape, style = (_latex, "latex_raw") if form == "latex" else (_markdown, "pipe")
    header, *rows = ([escape(printable(c)) for c in row] for row in (table.header, *table.rows))
    sides = ["right" if side == "r" else "left" for side in table.align]
    return tabulate(rows, header, style, colalign=sides, disable_numparse=True) + "\n"


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def _latex(text: str) -> str:
    return text.translate(_LATEX_SPECIAL)
