"""Cells of a table for a paper. Each reads as text, and holds its parts for a spreadsheet."""

from __future__ import annotations

from collections.abc import Callable
from string import ascii_lowercase

from oxbench.render import digits, names
from oxbench.render.document import NO_BREAK_SPACE
from oxbench.render.notes import MEANINGS
from oxbench.results.estimate import Estimate

DASH = "\N{EN DASH}"
INTERVALS = "Brackets hold 95% intervals."


class Cell(str):
    """In CSV, each of its `fields` is a column, in place of the text."""

    fields: dict[str, object]

    def __new__(cls, text: str, **fields: object) -> Cell:
        cell = super().__new__(cls, text)
        cell.fields = fields
        return cell


class Numeral(Cell):
    """No user wrote its text, so 2^24 in it can be set as a power."""


def estimate(name: str, value: Estimate, write: Callable[[float], str] | None = None) -> Cell:
    """Without `write`, in the digits that its interval supports."""
    middle, low, high = map(write, value) if write else (digits.value(value), *digits.ends(value))
    return Numeral(f"{middle} ({low}{DASH}{high})", **parts(name, value))


def rate(value: Estimate, unit: str) -> Cell:
    shown, shown_unit = digits.in_unit(value, unit)
    text = f"{digits.with_range(shown, DASH)}{NO_BREAK_SPACE}{shown_unit}"
    return Numeral(text, **parts("rate", value), unit=unit)


def size(kind: str, shape: tuple[int, int, int]) -> Cell:
    return Numeral(names.size(kind, shape), **dict(zip("mnk", shape)))


def parts(name: str, value: Estimate) -> dict[str, float]:
    return {name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}


class Footnotes:
    """Gives each note a letter, as it first comes up."""

    def __init__(self, **meanings: str) -> None:
        self._meanings = MEANINGS | meanings
        self._letters: dict[str, str] = {}

    def cell(self, notes: list[str]) -> Cell:
        for note in notes:
            self._letters.setdefault(note, ascii_lowercase[len(self._letters) % 26])
        return Cell(",".join(sorted(self._letters[note] for note in notes)), notes=";".join(notes))

    def sentence(self) -> str:
        """For the caption, after a space."""
        notes = (f"({c}) {self._meanings.get(note, note)}" for note, c in self._letters.items())
        return f" Notes: {'; '.join(notes)}." if self._letters else ""
