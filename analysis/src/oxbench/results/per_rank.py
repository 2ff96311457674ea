"""A row's times, rates and telemetry for each of its ranks."""

import math
from typing import Any, get_type_hints

from oxbench.results.rows import LinkTime, RankTime, Row


def _measured(record: Any) -> tuple[str, ...]:
    return tuple(name for name, kind in get_type_hints(record).items() if kind is float)


_WORK = {"gflops": "flops", "gbytes_per_s": "bytes"}
_SPEEDS = ("time_median_s", *_WORK)
TELEMETRY = tuple(name for name in _measured(RankTime) if name not in (*_SPEEDS, "busy"))
RANK_FIELDS = (*_SPEEDS, *TELEMETRY, "busy")
LINK_FIELDS = _measured(LinkTime)


def is_per_rank(row: Row, field: str) -> bool:
    """In a network row, a rank's time includes waiting for others, so only telemetry counts."""
    return field in (TELEMETRY if row.is_network else RANK_FIELDS)


def rank_values(row: Row, field: str) -> list[float]:
    """One of RANK_FIELDS for each of the row's `rank_times`. Ranks share the work equally."""
    if not is_per_rank(row, field):
        return [math.nan] * len(row.rank_times)
    if field not in _WORK:
        return [getattr(line, field) for line in row.rank_times]
    share = getattr(row, _WORK[field]) / max(row.ranks, 1) / 1e9
    times = (line.time_median_s for line in row.rank_times)
    return [share / time if time > 0 else math.nan for time in times]
