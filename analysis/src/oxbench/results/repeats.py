"""Merges the passes of each case into one row."""

import math
from collections.abc import Iterable
from statistics import median

from oxbench.grouping import distinct, group_by
from oxbench.results.rows import Row

_MERGED_BY_MEDIAN = (
    "time_median_s", "ns_per_step", "upload_s", "compute_s", "download_s", "communication_s",
    "latency_s", "gpu_clock_mhz",
)  # fmt: skip


def merge_repeats(rows: Iterable[Row]) -> list[Row]:
    """One row per case: the median of its runs, with an interval that spans all of theirs."""
    return [_merge(_fairest(runs)) for runs in group_by(rows, lambda row: row.case).values()]


def _fairest(runs: list[Row]) -> list[Row]:
    """Leaves out disturbed and handicapped passes, unless the case has no others."""
    runs = [run for run in runs if not run.disturbances] or runs
    return [run for run in runs if not run.handicaps] or runs


def _merge(runs: list[Row]) -> Row:
    if len(runs) == 1:
        return runs[0]
    return runs[0]._replace(
        **{name: median(getattr(run, name) for run in runs) for name in _MERGED_BY_MEDIAN},
        time_min_s=min(run.time_min_s for run in runs),
        time_low_s=min(run.time.low for run in runs),
        time_high_s=max(run.time.high for run in runs),
        power_w=_median_known(run.power_w for run in runs),
        energy_j=_median_known(run.energy_j for run in runs),
        samples=sum(run.samples for run in runs),
        notes=";".join(distinct(note for run in runs for note in run.note_list)),
        merged=tuple(runs),
    )


def _median_known(values: Iterable[float]) -> float:
    """Of those that are not NaN, as a counter that could not be read is."""
    return median([value for value in values if not math.isnan(value)] or [math.nan])
