"""One [[limit]]: which rows it chooses, and what it asks of them."""

from __future__ import annotations

import re
from typing import NamedTuple

from oxbench.render import units
from oxbench.results.reading import COLUMN_TYPES
from oxbench.results.rows import STREAM_KERNELS, Row

TEXT_FIELDS = tuple(name for name, kind in COLUMN_TYPES.items() if kind is str and name != "file")
NUMERIC_FIELDS = tuple(name for name, kind in COLUMN_TYPES.items() if kind is not str)
_SPEED_BOUNDS = {
    ("min", "gflops"), ("min", "gbytes_per_s"), ("max", "time_median_s"), ("max", "latency_s"),
}  # fmt: skip
_BYTE_UNITS = {"b": 1, "kib": 2**10, "mib": 2**20, "gib": 2**30}


class Size(NamedTuple):
    extents: tuple[float, ...]
    """One, or m, n and k. Empty for 'auto'."""
    in_bytes: bool = False


class Choice(NamedTuple):
    """One value that a row's field may have."""

    written: str
    value: str | float | Size


class Bound(NamedTuple):
    side: str
    """'min' or 'max'."""
    field: str
    value: float


class Limit(NamedTuple):
    source: str
    """The file's name and the line."""
    choices: dict[str, list[Choice]]
    bounds: list[Bound]

    @property
    def bounds_speed(self) -> bool:
        return any((side, field) in _SPEED_BOUNDS for side, field, _ in self.bounds)

    def chooses(self, row: Row) -> bool:
        return all(
            any(matches(row, field, one) for one in choices)
            for field, choices in self.choices.items()
        )


def choice(field: str, written: str) -> Choice:
    """Raises ValueError if a size or a number cannot be read."""
    if field == "size":
        return Choice(written, parse_size(written))
    return Choice(
        written, written.strip().lower() if field in TEXT_FIELDS else units.parse_number(written)
    )


def matches(row: Row, field: str, wanted: Choice) -> bool:
    value = wanted.value
    if isinstance(value, Size):
        return _has_size(row, value)
    if not isinstance(value, str):
        return bool(getattr(row, field) == value)
    if field == "notes":
        return row.has(value)
    if field in ("options", "options_key"):
        return bool(getattr(row, field) == wanted.written)  # Their values may differ only in case.
    if (field, value) == ("kernel", "stream"):
        return row.kernel in STREAM_KERNELS
    return (row.kernel_name if field == "kernel" else getattr(row, field)).lower() == value


def parse_size(text: str) -> Size:
    """Also 'auto', MxNxK, and a message's size such as 8MiB. Raises ValueError."""
    text = text.strip().lower()
    if text == "auto":
        return Size(())
    if unit := re.fullmatch(r"(.*?)(b|[kmg]ib)", text):
        size = Size((units.parse_number(unit[1]) * _BYTE_UNITS[unit[2]],), in_bytes=True)
    else:
        size = Size(tuple(map(units.parse_number, text.split("x"))))
    if len(size.extents) not in (1, 3) or not all(n >= 1 and n % 1 == 0 for n in size.extents):
        raise ValueError(text)
    return size


def _has_size(row: Row, size: Size) -> bool:
    """Either the size that ran, or the one asked for: they differ for 'auto' and weak scaling."""
    if size.in_bytes and not row.is_network:
        return False
    n_says_all = not row.is_matrix or row.m == row.n == row.k
    if size.extents == row.shape or (n_says_all and size.extents == (row.n,)):
        return True
    try:
        return parse_size(row.size).extents == size.extents
    except ValueError:
        return False
