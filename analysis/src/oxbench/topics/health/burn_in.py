"""What a burn-in ran, what went wrong in it, and how the rates and the GPUs held up."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from oxbench.grouping import distinct, group_by
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import Case, RankTime, Row


@dataclass(frozen=True)
class Load:
    """One case. Its rates are those of the rows, which the slowest rank determines."""

    case: Case
    duration_s: float
    unit: str
    first_rate: float
    last_rate: float
    lowest_rate: float
    """The rates are NaN if every turn was disturbed."""
    slowest_host: str
    slowest_gpu_uuid: str
    """In the last undisturbed turn of a replicated case on several ranks."""
    notes: list[str]
    turns: list[Row] = field(repr=False)


@dataclass(frozen=True)
class Failure:
    started: str
    case: Case
    host: str
    gpu_uuid: str
    message: str


@dataclass(frozen=True)
class GpuHealth:
    """The highest readings; NaN where there was none."""

    host: str
    gpu_uuid: str
    temperature_c: float
    throttled: float
    ecc_errors: float
    ecc_corrected: float
    link_replays: float


@dataclass(frozen=True)
class BurnIn:
    file: str
    started: str
    duration_s: float
    """The time under load, without a pause before a resume."""
    ranks: int
    nodes: int
    loads: list[Load]
    failures: list[Failure]
    gpus: list[GpuHealth]
    """The hottest first."""
    rows: list[Row] = field(repr=False)


def find_burn_ins(files: list[ResultsFile]) -> list[BurnIn]:
    found = [_burn_in(file) for file in files if any(row.is_burn_in for row in file.rows)]
    return sorted(found, key=lambda burn_in: burn_in.started)


def _burn_in(file: ResultsFile) -> BurnIn:
    # A case that fails in its first call has no turn, and so may have no duration.
    ran = (row for row in file.rows if row.is_burn_in or row.status == "failed")
    rows = sorted(ran, key=lambda row: row.started)
    turns = [row for row in rows if row.measured]
    on_gpus = (time for row in rows if row.on_gpu for time in row.rank_times)
    gpus = map(_health, group_by(on_gpus, lambda time: (time.host, time.gpu_uuid)).values())
    return BurnIn(
        str(file.path),
        rows[0].started,
        _time_covered(turns),
        ranks=max(row.ranks for row in rows),
        nodes=max(row.nodes for row in rows),
        loads=[_load(same) for same in group_by(turns, lambda row: row.case).values()],
        failures=[one for row in rows if row.status == "failed" for one in _failures(row)],
        gpus=sorted(gpus, key=lambda gpu: -gpu.temperature_c if gpu.temperature_c > 0 else 0),
        rows=rows,
    )


def _time_covered(turns: list[Row]) -> float:
    """The time in which any turn ran. The host's turns overlap the GPU's, and count once."""
    total, reached = 0.0, -math.inf
    for row in turns:
        end = row.started_s + row.duration_s
        if end > reached:
            total += end - max(reached, row.started_s)
            reached = end
    return total


def _load(turns: list[Row]) -> Load:
    first, calm = turns[0], [row for row in turns if not row.disturbances]
    rates = [row.rate.value for row in calm] or [math.nan]
    own = calm[-1].rank_times if calm and first.scaling == "replicated" and first.ranks > 1 else ()
    slowest = max(own, key=lambda time: time.time_median_s, default=None)
    return Load(
        first.case, sum(row.duration_s for row in turns), first.unit,
        rates[0], rates[-1], min(rates),
        slowest_host=slowest.host if slowest else "",
        slowest_gpu_uuid=slowest.gpu_uuid if slowest and first.on_gpu else "",
        notes=distinct(note for row in turns for note in row.note_list),
        turns=turns,
    )  # fmt: skip


def _failures(row: Row) -> Iterator[Failure]:
    devices = distinct((t.host, t.gpu_uuid) for t in row.rank_times if t.status == "failed")
    for host, gpu_uuid in devices or [("", "")]:
        yield Failure(row.started, row.case, host, gpu_uuid if row.on_gpu else "", row.message)


def _health(times: list[RankTime]) -> GpuHealth:
    return GpuHealth(
        times[0].host,
        times[0].gpu_uuid,
        _highest(time.gpu_temperature_c for time in times),
        _highest(time.gpu_throttled for time in times),
        _highest(time.gpu_ecc_errors for time in times),
        _highest(time.gpu_ecc_corrected for time in times),
        _highest(time.gpu_link_replays for time in times),
    )


def _highest(values: Iterable[float]) -> float:
    return max((value for value in values if not math.isnan(value)), default=math.nan)
