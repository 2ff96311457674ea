"""A line for each row, rank or link, with the case that it belongs to."""

import math
from collections.abc import Iterator
from typing import Any

from oxbench.results.per_rank import RANK_FIELDS, TELEMETRY, rank_values
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import CASE_COLUMNS, LinkTime
from oxbench.results.systems import System

_CASE = (*CASE_COLUMNS, "notes", "repeat", "started", "duration_s")
_SOURCE = ("system", "label", "file", "row")
_OWN = {
    "row": ("host", "status", "time_median_s", "gflops", "gbytes_per_s", "latency_s", *TELEMETRY),
    "rank": ("rank", "host", "cpu", "gpu", "gpu_uuid", "status", *RANK_FIELDS),
    "link": LinkTime._fields,
}
# Scripts may count columns, so these later ones come last.
_OPTIONS = ("options", "options_key")
FIELDS = {per: (*_CASE, *own, *_SOURCE, *_OPTIONS) for per, own in _OWN.items()}

ExportLine = dict[str, Any]


def lines(systems: list[System], per: str) -> Iterator[ExportLine]:
    """Each has the keys FIELDS[per]."""
    for system in systems:
        for file in system.files:
            for index, row in enumerate(file.rows):
                case = [
                    row.kernel_name if name == "kernel" else getattr(row, name) for name in _CASE
                ]
                source = (system.name, file.label, row.file, index)
                options = (row.options, row.options_key)
                for own in _own_values(file, index, per):
                    yield dict(zip(FIELDS[per], (*case, *own, *source, *options)))


def _own_values(file: ResultsFile, index: int, per: str) -> Iterator[tuple[Any, ...]]:
    row = file.rows[index]
    if per == "link":
        yield from row.link_times
    elif per == "rank":
        for line, *values in zip(row.rank_times, *(rank_values(row, name) for name in RANK_FIELDS)):
            yield (line.rank, line.host, line.cpu, line.gpu, line.gpu_uuid, line.status, *values)
    else:
        time = row.time_median_s if row.measured else math.nan
        speeds = (time, row.flops / time / 1e9, row.bytes / time / 1e9, row.latency_s)
        yield (file.host, row.status, *speeds, *(file.number(index, name) for name in TELEMETRY))
