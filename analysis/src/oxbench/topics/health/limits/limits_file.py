"""Reads a limits file. Whatever is wrong with it is reported with its line."""

import difflib
import math
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn, Union

import tomli

from oxbench.errors import InputError
from oxbench.topics.health.limits.limit import (
    NUMERIC_FIELDS,
    TEXT_FIELDS,
    Bound,
    Choice,
    Limit,
    choice,
)

_MOST_BYTES = 2**20
_SIDES = ("min", "max")
# The fields by which a limit can choose rows. Measured values are not among them.
_CHOOSING = (*TEXT_FIELDS, "m", "n", "k", "parameter", "threads", "ranks", "nodes", "repeat")
_EXAMPLE = "min.gbytes_per_s = 100"

KeyPath = tuple[Union[str, int], ...]


def read_limits(path: Path) -> list[Limit]:
    text = _read_text(path)
    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid TOML: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    return _Reader(path, _lines_of_keys(text)).limits(document)


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError(f"{path}: is over 1 MiB, which is too large for a limits file")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text; save a limits file as UTF-8") from error


def _lines_of_keys(text: str) -> dict[KeyPath, int]:
    """The parser keeps no positions, so each statement is parsed again, alone."""
    lines: dict[KeyPath, int] = {}
    table: KeyPath = ()
    limits = 0
    for line, is_header, parsed in _statements(text):
        keys = list(_keys(parsed))
        if is_header:
            table = keys[-1]
            limits += parsed == {"limit": [{}]}
            if table[0] == "limit" and limits:
                table = ("limit", limits - 1, *table[1:])
            keys = [table[:depth] for depth in range(1, len(table) + 1)]
        for key in keys:
            lines.setdefault(key if is_header else table + key, line)
    return lines


def _statements(text: str) -> Iterator[tuple[int, bool, dict[str, Any]]]:
    lines, first = text.split("\n"), 0
    for last, line in enumerate(lines):
        if last > first and not re.search(r"""[]}]|'{3}|"{3}""", line):
            continue  # A statement of several lines cannot end here.
        try:
            parsed = tomli.loads("\n".join(lines[first : last + 1]) + "\n")
        except tomli.TOMLDecodeError:
            continue
        yield first + 1, lines[first].lstrip().startswith("["), parsed
        first = last + 1


def _keys(table: dict[str, Any]) -> Iterator[KeyPath]:
    for name, value in table.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *key) for key in _keys(value))


class _Reader:
    def __init__(self, path: Path, lines: dict[KeyPath, int]) -> None:
        self._path, self._lines = path, lines

    def limits(self, document: dict[str, Any]) -> list[Limit]:
        for name in document:
            if name != "limit":
                self._refuse((name,), f"unknown key '{name}'; each limit begins with [[limit]]")
        tables = document.get("limit", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            self._refuse(("limit",), "each limit begins with [[limit]], in double brackets")
        if not tables:
            self._refuse(("limit",), "there is no [[limit]] in this file")
        return [self._limit(("limit", index), table) for index, table in enumerate(tables)]

    def _limit(self, key: KeyPath, table: dict[str, Any]) -> Limit:
        choices = {
            name: self._choices((*key, name), name, value)
            for name, value in table.items()
            if name not in _SIDES
        }
        bounds = [bound for side in _SIDES for bound in self._bounds(key, side, table)]
        if not bounds:
            self._refuse(key, f"this limit has no bound; add one, such as {_EXAMPLE}")
        least = {bound.field: bound.value for bound in bounds if bound.side == "min"}
        for side, name, value in bounds:
            if value < least.get(name, -math.inf):
                self._refuse((*key, side, name), f"min.{name} is above max.{name}")
        return Limit(f"{self._path.name}:{self._line(key)}", choices, bounds)

    def _bounds(self, key: KeyPath, side: str, limit: dict[str, Any]) -> Iterator[Bound]:
        table = limit.get(side, {})
        if not isinstance(table, dict):
            self._refuse((*key, side), f"'{side}' needs a field, as in {_EXAMPLE}")
        for name, value in table.items():
            path = (*key, side, name)
            if name not in NUMERIC_FIELDS:
                self._refuse(path, f"'{name}' is not a numeric field{_hint(name, NUMERIC_FIELDS)}")
            if type(value) not in (int, float) or not abs(value) <= sys.float_info.max:
                self._refuse(path, f"{side}.{name} must be a finite number, with no quotes or unit")
            yield Bound(side, name, float(value))

    def _choices(self, key: KeyPath, name: str, given: Any) -> list[Choice]:
        if name in NUMERIC_FIELDS and name not in _CHOOSING:
            self._refuse(key, f"'{name}' cannot choose rows; write min.{name} or max.{name}")
        if name not in _CHOOSING:
            bounds = [f"{side}.{field}" for side in _SIDES for field in NUMERIC_FIELDS]
            self._refuse(key, f"unknown key '{name}'{_hint(name, [*_CHOOSING, *_SIDES, *bounds])}")
        values = given if isinstance(given, list) else [given]
        if not values:
            self._refuse(key, f"'{name}' is an empty list, which chooses no row")
        return [self._choice(key, name, value) for value in values]

    def _choice(self, key: KeyPath, name: str, value: Any) -> Choice:
        written = str(value)
        if name in TEXT_FIELDS and name != "size" and not isinstance(value, str):
            self._refuse(key, f"'{name}' must be text in quotes, or a list of such")
        try:
            return choice(name, written)
        except ValueError:
            wanted = 'a size such as 4096, "2^20", "64x64x8", "8MiB" or "auto"'
            self._refuse(
                key, f"{name}: '{written}' is not {wanted if name == 'size' else 'a number'}"
            )

    def _line(self, key: KeyPath) -> int:
        """For a key inside an inline table or a list, the line on which that begins."""
        enclosing = (key[:depth] for depth in range(len(key), 0, -1))
        return next((self._lines[outer] for outer in enclosing if outer in self._lines), 1)

    def _refuse(self, key: KeyPath, reason: str) -> NoReturn:
        raise InputError(f"{self._path}:{self._line(key)}: {reason}")


def _hint(name: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(name.lower(), known, 1)
    return (
        f"; did you mean '{close[0]}'?" if close else "; docs/file-format.md lists a row's fields"
    )
