"""Tables and paragraphs as LaTeX that needs no package, and fits the page of an article."""

from __future__ import annotations

import re
import unicodedata

from oxbench.render.cells import DASH, Numeral
from oxbench.render.document import NO_BREAK_SPACE, Table
from oxbench.render.powers import TIMES, with_superscripts
from oxbench.render.terminal import printable

# In ems and lines of \footnotesize: what the article class has at 10, 11 and 12 points alike.
_PAGE_WIDTH, _PAGE_LINES = 38.5, 37
# A heading is bold, and so a fifth wider than its text measures.
_HEADING_WIDTH, _BOLD = 30, 1.2
_COLUMN_GAP = 0.9
_NARROWEST_TEXT = 6.0
# In a paragraph, a longer word may be broken.
_LONGEST_WORD = 10.0
_CHARACTERS_IN_CAPTION_LINE = 55
# Widths in ems of Computer Modern, rounded up. Anything else is at most 0.8.
_WIDTHS = {
    **dict.fromkeys("0123456789aceoz/$?*_" + DASH, 0.5),
    **dict.fromkeys("bdhknpqu", 0.56),
    **dict.fromkeys("gvxy", 0.53),
    **dict.fromkeys("fjrst()- " + NO_BREAK_SPACE, 0.4),
    **dict.fromkeys("il.,:;![]", 0.28),
    **dict.fromkeys("BCEFLPSTZ", 0.73),
    **dict.fromkeys("mMW%#ÆŒ", 1.03),
}
_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # After the \\ that ends a row, the first two would be its options. The last makes ligatures.
    **{character: "{" + character + "}" for character in "[*`"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "µ": r"$\mu$",
    TIMES: r"$\times$",
    DASH: "--",
    NO_BREAK_SPACE: " ",
}
# pdfLaTeX knows these letters, and Latin ones with these accents.
_LETTERS = "ßæÆœŒøØłŁ"
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")


def paragraph(text: str) -> str:
    return f"\\begin{{sloppypar}}\n{_escaped(text, _LONGEST_WORD)}\n\\end{{sloppypar}}\n"


def tabular(table: Table) -> str:
    widths = _wrapped_widths(table)
    return _tabular(table, widths, [_row(table, widths, row) for row in table.rows])


def floats(table: Table) -> str:
    """One for each page that the table fills. In two columns, each spans both."""
    skip = table.group_columns
    body = Table(table.header[skip:], table.align[skip:], [row[skip:] for row in table.rows])
    widths = _wrapped_widths(body)
    header_lines = 2 + _lines(body.header, widths)
    used = header_lines + len(_known(table.caption)) // _CHARACTERS_IN_CAPTION_LINE
    pages: list[list[str]] = [[]]
    heading: list[str] = []
    heading_lines = 0
    for row in table.rows:
        begins_group = any(row[:skip])
        if begins_group:
            heading, heading_lines = _heading(table, row, len(widths))
        lines = _lines(row[skip:], widths)
        if pages[-1] and used + lines + heading_lines * begins_group > _PAGE_LINES:
            used = header_lines
            pages.append([])
        if begins_group or not pages[-1]:
            used += heading_lines
            pages[-1] += heading
        used += lines
        pages[-1].append(_row(body, widths, row[skip:]))
    captions = [_escaped(table.caption, _LONGEST_WORD), *["Continued."] * (len(pages) - 1)]
    # LaTeX can hold back only so many floats.
    return "\\clearpage\n".join(
        f"\\begin{{table*}}[tp]\n\\centering\n\\caption{{{caption}}}\n\\smallskip\n"
        f"{_tabular(body, widths, rows)}\\end{{table*}}\n"
        for caption, rows in zip(captions, pages)
    )


def _heading(table: Table, row: list[str], columns: int) -> tuple[list[str], int]:
    """The line that begins a group, as in 'gemm f64, size 4096', and how many it takes in print."""
    first, *others = row[: table.group_columns]
    named = list(zip(table.header[1:], others))
    plain = ", ".join([first, *(f"{name} {cell}" for name, cell in named)])
    width = _HEADING_WIDTH if _width(plain) > _HEADING_WIDTH else None
    text = ", ".join([_escaped(first, width), *(f"{n} {_escaped(c, None)}" for n, c in named)])
    column, ragged = (f"p{{{width * _BOLD:g}em}}", r"\raggedright") if width else ("l", "")
    line = f"\\multicolumn{{{columns}}}{{@{{}}{column}@{{}}}}{{{ragged}\\bfseries {text}}} \\\\"
    return [line], _lines([plain], [width])


def _row(table: Table, widths: list[float | None], cells: list[str]) -> str:
    texts = []
    for cell, side, width in zip(cells, table.align, widths):
        ragged = {"l": r"\raggedright ", "r": r"\raggedleft "}[side] if width and cell else ""
        texts.append(ragged + _escaped(cell, width))
    # \raggedright takes \\ for itself.
    return " & ".join(texts) + (r" \tabularnewline" if widths[-1] else r" \\")


def _tabular(table: Table, widths: list[float | None], rows: list[str]) -> str:
    columns = (f"p{{{w:.1f}em}}" if w else side for side, w in zip(table.align, widths))
    lines = [
        f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{{_COLUMN_GAP / 2}em}}%",
        r"\renewcommand{\arraystretch}{1.15}%",
        f"\\begin{{tabular}}{{@{{}}{''.join(columns)}@{{}}}}",
        *(r"\hline", _row(table, widths, table.header), r"\hline", *rows, r"\hline"),
        r"\end{tabular}}",
    ]
    return "\n".join(lines) + "\n"


def _wrapped_widths(table: Table) -> list[float | None]:
    """None for a column that has all the room it needs. Text is wrapped sooner than numbers."""
    columns = list(zip(table.header, *table.rows))
    needs = [max(map(_width, column)) for column in columns]
    room = _PAGE_WIDTH - _COLUMN_GAP * (len(columns) - 1)
    numerals = [[cell for cell in column if isinstance(cell, Numeral)] for column in columns]
    whole = [max([_NARROWEST_TEXT, *map(_width, cells)]) for cells in numerals]
    for floors in (whole, [0.0] * len(columns)):
        for tenths in range(int(10 * room), 0, -1):
            widths = [min(need, max(floor, tenths / 10)) for need, floor in zip(needs, floors)]
            if sum(widths) <= room:
                return [
                    width + 0.05 if width < need else None for width, need in zip(widths, needs)
                ]
    return [None] * len(columns)


def _lines(row: list[str], widths: list[float | None]) -> int:
    def of_cell(cell: str, width: float) -> int:
        lines, used = 1, 0.0
        for piece in (p for word in _known(cell).split() for p in _pieces(f"{word} ", width)):
            if used and used + _width(piece.strip()) > width:
                lines, used = lines + 1, 0.0
            used += _width(piece)
        return lines

    return max(of_cell(cell, width) if width else 1 for cell, width in zip(row, widths))


def _width(text: str) -> float:
    return sum(_WIDTHS.get(character, 0.8) for character in _known(text))


def _known(text: str) -> str:
    """pdfLaTeX stops at a character of another script, so that is written as its number."""

    def known(c: str) -> bool:
        accented = c < "\u0180" and _ACCENTED.fullmatch(unicodedata.normalize("NFD", c))
        return c.isascii() or c in _ESCAPES or c in _LETTERS or bool(accented)

    text = unicodedata.normalize("NFC", printable(text))
    return "".join(c if known(c) else f"(U+{ord(c):04X})" for c in text)


def _pieces(word: str, width: float | None) -> list[str]:
    """The word itself if it fits, and otherwise parts between which a line may end."""
    if not width or _width(word.strip()) <= width:
        return [word]
    step = max(1, min(6, int(width / 2)))
    return [word[start : start + step] for start in range(0, len(word), step)]


def _escaped(text: str, width: float | None) -> str:
    def piece(characters: str) -> str:
        apart = re.sub(r"([-'])(?=\1)", "\\1\0", characters)  # -- would become a dash
        return "".join(_ESCAPES.get(c, c) for c in apart).replace("\0", "{}")

    if isinstance(text, Numeral):
        raised = with_superscripts(text, lambda base, exponent: f"${base}^{{{exponent}}}$")
        raised = re.sub(r"(?<=\d)x(?=\d)", TIMES, raised)
        escapes = _ESCAPES | {TIMES: r"$\times$" + r"\allowbreak{}" * bool(width)}
        return "".join(c if c in "$^{}" else escapes.get(c, c) for c in raised)
    words = re.split(f"[ {NO_BREAK_SPACE}]", _known(text))
    return " ".join(r"\allowbreak{}".join(map(piece, _pieces(word, width))) for word in words)
