"""A table for a document or a spreadsheet. Text from a file stays text in each format."""

from tabulate import tabulate

from oxbench.render.data import to_csv
from oxbench.render.document import Table
from oxbench.render.terminal import printable

_MARKDOWN = str.maketrans({character: "\\" + character for character in "\\`*_[]<>|&~$"})
_LATEX = str.maketrans(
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
    escapes, style = (_LATEX, "latex_raw") if form == "latex" else (_MARKDOWN, "pipe")
    lines = (table.header, *table.rows)
    header, *rows = ([printable(cell).translate(escapes) for cell in line] for line in lines)
    sides = ["right" if side == "r" else "left" for side in table.align]
    return tabulate(rows, header, style, colalign=sides, disable_numparse=True) + "\n"
