"""Writes a first limits file from a good run."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from oxbench import units
from oxbench.check.bounds import read
from oxbench.check.soundness import unmeasured
from oxbench.check.verdict import some
from oxbench.errors import InputError
from oxbench.grouping import distinct, group_by
from oxbench.reading import ResultsFile
from oxbench.rows import Row
from oxbench.terminal import printable

_ALWAYS = ("kernel", "backend", "variant", "type", "data", "launch", "scaling", "size")
# These are named only to tell cases apart, so that a few nodes' limits serve for many.
_IF_THEY_DIFFER = ("parameter", "placement", "threads", "ranks", "mpi_buffers")
# A message up to this size measures the latency, and a larger one the bandwidth.
_SHORT_MESSAGE_BYTES = 2**16

Place = tuple[ResultsFile, int]


def first_limits(files: list[ResultsFile], margin: float) -> str:
    places = [(file, index) for file in files for index in range(len(file.rows))]
    lines = _comments(
        f"Limits for `oxbench-analyze check`, from {some([str(file.path) for file in files])}.",
        f"Each speed is that of the worst rank or link, with a margin of {100 * margin:g}%.",
        "They show what this hardware did, not what it should do: hold them against your contract.",
    )
    tables = []
    for family in group_by(places, lambda place: _values(place, _ALWAYS)).values():
        differing = [name for name in _IF_THEY_DIFFER if len(_distinct(family, name)) > 1]
        fields = (*_ALWAYS, *differing)
        for same in group_by(family, lambda place: _values(place, _IF_THEY_DIFFER)).values():
            if not unmeasured([file.rows[index] for file, index in same]):
                measured = [(file, index) for file, index in same if file.rows[index].measured]
                tables += _table(measured, fields, margin)
    if not tables:
        raise InputError("no case was measured in every file, so there is no limit to write")
    return "\n".join([*lines, *tables, ""])


def _values(place: Place, fields: tuple[str, ...]) -> tuple[str, ...]:
    """As TOML. A field that does not apply is empty."""
    file, index = place
    values = (getattr(file.rows[index], name) for name in fields)
    return tuple(_toml(value) for value in values)


def _distinct(places: list[Place], field: str) -> set[tuple[str, ...]]:
    return {_values(place, (field,)) for place in places}


def _toml(value: str | float) -> str:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # JSON's strings are TOML's, but for this one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comments(*sentences: str) -> list[str]:
    return [f"# {printable(sentence)}" for sentence in sentences]


def _table(places: list[Place], fields: tuple[str, ...], margin: float) -> list[str]:
    rows = [file.rows[index] for file, index in places]
    bounds = list(_bounds(places, rows, margin)) if rows else []
    if not bounds:
        return []
    notes = distinct(note for row in rows for note in row.disturbances)
    caution = f" Caution: it was {' and '.join(notes)}, so this may be too lax." if notes else ""
    where = f"{units.plural(rows[0].ranks, 'rank')} on {units.plural(rows[0].nodes, 'node')}"
    choices = zip(fields, _values(places[0], fields))
    return [
        "",
        *_comments(f"Measured with {where}.{caution}"),
        "[[limit]]",
        *(f"{name} = {value}" for name, value in choices if value),
        *bounds,
    ]


def _bounds(places: list[Place], rows: list[Row], margin: float) -> Iterator[str]:
    wanted = [(*_speed(rows[0]), margin)]
    if rows[0].on_gpu:
        wanted += [("min", "gpu_link_width", 0), ("max", "gpu_ecc_errors", 0)]
    for side, field, slack in wanted:
        values = [value for place in places for value in read(*place, field).values]
        if not all(map(math.isfinite, values)):
            continue
        if side == "min":
            worst, factor, rounding = min(values), 1 - slack, ROUND_FLOOR
        else:
            worst, factor, rounding = max(values), 1 + slack, ROUND_CEILING
        edge = Context(prec=3, rounding=rounding).create_decimal(repr(worst * factor))
        yield f"{side}.{field} = {float(edge):g}  # the worst was {worst:.4g}"


def _speed(row: Row) -> tuple[str, str]:
    if row.is_network and row.n <= _SHORT_MESSAGE_BYTES:
        return "max", "latency_s"
    if not row.work > 0:
        return "max", "time_median_s"
    return "min", "gbytes_per_s" if row.rated_by_bytes else "gflops"
