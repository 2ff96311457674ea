"""Writes a first limits file from a good run."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Union

import tomli_w

from oxbench.errors import InputError
from oxbench.grouping import distinct, group_by
from oxbench.render import names, units
from oxbench.render.terminal import printable
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import Row
from oxbench.topics.health.limits.bounds import values_of
from oxbench.topics.health.limits.limit import Limit, choice
from oxbench.topics.health.soundness import unmeasured

_ALWAYS = ("backend", "variant", "type", "data", "launch", "scaling", "size")
# These are written only where cases differ in them, so that limits from a few nodes fit many.
_IF_THEY_DIFFER = ("parameter", "placement", "threads", "ranks", "mpi_buffers")
# A message up to this size measures the latency, and a larger one the bandwidth.
_SHORT_MESSAGE_BYTES = 2**16

_RowInFile = tuple[ResultsFile, int]
Choices = tuple[tuple[str, Union[str, float]], ...]


def first_limits(files: list[ResultsFile], margin: float) -> str:
    indexed = [(file, index) for file in files for index in range(len(file.rows))]
    paths = names.first_few([str(file.path) for file in files])
    lines = _comments(
        f"Limits for `oxbench-analyze check`, from {paths}.",
        f"Each speed is that of the worst rank or link, with a margin of {100 * margin:g}%.",
        "They show what this hardware did, not what it should do: hold them against your contract.",
    )
    tables = []
    for choices in _cases([file.rows[index] for file, index in indexed]):
        # These may choose other cases too, as size 4096 does an 'auto' that came to 4096.
        limit = _limit(choices)
        chosen = [(file, index) for file, index in indexed if limit.chooses(file.rows[index])]
        if not unmeasured([file.rows[index] for file, index in chosen]):
            measured = [(file, index) for file, index in chosen if file.rows[index].status == "ok"]
            tables += _table(measured, choices, margin)
    if not tables:
        raise InputError("no case was measured in every file, so there is no limit to write")
    return "\n".join([*lines, *tables, ""])


def _limit(choices: Choices) -> Limit:
    try:
        return Limit("", {name: [choice(name, str(value))] for name, value in choices}, [])
    except ValueError as error:
        raise InputError(f"a row has a size that no limit can name: '{error}'") from error


def _cases(rows: list[Row]) -> Iterator[Choices]:
    for family in group_by(rows, _family).values():
        differing = [n for n in _IF_THEY_DIFFER if len({_choices(row, [n]) for row in family}) > 1]
        yield from distinct((*_family(row), *_choices(row, differing)) for row in family)


def _family(row: Row) -> Choices:
    # Even if it is empty, or the limit would also choose the kernel's rows that have options.
    options = [("options_key", row.options_key)] if row.is_custom or row.options_key else []
    return (("kernel", row.kernel_name), *options, *_choices(row, _ALWAYS))


def _choices(row: Row, fields: Sequence[str]) -> Choices:
    """Without the fields that do not apply."""
    values = ((name, getattr(row, name)) for name in fields)
    return tuple((n, v) for n, v in values if (v if isinstance(v, str) else math.isfinite(v)))


def _comments(*sentences: str) -> list[str]:
    return [f"# {printable(sentence)}" for sentence in sentences]


def _table(indexed: list[_RowInFile], choices: Choices, margin: float) -> list[str]:
    rows = [file.rows[index] for file, index in indexed]
    bounds = list(_bounds(indexed, rows, margin)) if rows else []
    if not bounds:
        return []
    notes = distinct(note for row in rows for note in row.disturbances)
    caution = f" Caution: it was {' and '.join(notes)}, so this may be too lax." if notes else ""
    where = f"{units.plural(rows[0].ranks, 'rank')} on {units.plural(rows[0].nodes, 'node')}"
    return [
        "",
        *_comments(f"Measured with {where}.{caution}"),
        "[[limit]]",
        tomli_w.dumps(dict(choices)).removesuffix("\n"),
        *bounds,
    ]


def _bounds(indexed: list[_RowInFile], rows: list[Row], margin: float) -> Iterator[str]:
    wanted = [(*_speed(rows[0]), margin)]
    if rows[0].on_gpu:
        wanted += [("min", "gpu_link_width", 0), ("max", "gpu_ecc_errors", 0)]
    for side, field, slack in wanted:
        values = [value for one in indexed for value in values_of(*one, field).values]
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
