"""Matches the cases of two builds or machines, and says which got slower."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import fmean, stdev

from oxbench.errors import InputError
from oxbench.estimate import Estimate
from oxbench.grouping import group_by
from oxbench.rows import Case, Row, in_reading_order
from oxbench.systems import System

# These differ between any two runs.
_INCIDENTAL = ("started", "command", "slurm_job_id", "resumed")

Runs = list[Row]


@dataclass(frozen=True)
class Change:
    base: Case
    new: Case
    base_s: float
    new_s: float
    speed: Estimate
    """NEW over BASE: above 1 is faster."""
    noise_assumed: bool
    verdict: str
    """'slower', 'faster' or 'same'."""


@dataclass(frozen=True)
class Difference:
    what: str
    base: str
    new: str


@dataclass(frozen=True)
class Comparison:
    base: str
    new: str
    threshold: float
    repeated: bool
    """Whether both sides ran every case more than once."""
    changes: list[Change]
    newly_failed: list[Case]
    only_in_base: int
    only_in_new: int
    differences: list[Difference]

    @property
    def regressed(self) -> bool:
        return bool(self.newly_failed) or any(c.verdict == "slower" for c in self.changes)


def compare(base: System, new: System, threshold: float, across: str | None = None) -> Comparison:
    base_cases, new_cases = _runs_by_case(base), _runs_by_case(new)
    failures = [[row] for row in new.all_rows if row.status == "failed"]
    newly_failed = [runs[0].case for _, runs in _match(base_cases, failures, across)]
    pairs = _match(base_cases, new_cases, across)
    if not pairs and not newly_failed:
        hint = "" if across else "; --across backend or --across variant ignores that field"
        raise InputError(f"BASE and NEW have no measured case in common{hint}")
    return Comparison(
        base.name,
        new.name,
        threshold,
        repeated=all(len(runs) > 1 for pair in pairs for runs in pair),
        changes=[_change(*pair, threshold) for pair in pairs],
        newly_failed=newly_failed,
        only_in_base=len(base_cases) - len(pairs),
        only_in_new=len(new_cases) - len(pairs),
        differences=_differences(base, new),
    )


def _runs_by_case(system: System) -> list[Runs]:
    rows = in_reading_order(row for row in system.all_rows if row.measured)
    return list(group_by(rows, lambda row: row.case).values())


def _match(base: list[Runs], new: list[Runs], across: str | None) -> list[tuple[Runs, Runs]]:
    """Cases as they were asked for, so `auto` meets `auto` and all cores meet all cores.

    Where that leaves a choice, as in a thread sweep, they must be equal. Where only the field
    `across` tells several apart, the fastest stands for its side.
    """
    ignored = {None: (), "variant": ("variant",), "backend": ("backend", "threads")}[across]

    def as_asked(runs: Runs) -> tuple[object, ...]:
        row = runs[0]
        case = row.case.without(*ignored, "shape", "threads", "nodes", "mpi_buffers")
        return (case, "auto" if row.size == "auto" else row.shape)

    def exactly(runs: Runs) -> tuple[object, ...]:
        return runs[0].case.without(*ignored, *(["shape"] if across == "backend" else []))

    pairs = []
    new_groups = group_by(new, as_asked)
    for key, group in group_by(base, as_asked).items():
        old, now = group_by(group, exactly), group_by(new_groups.get(key, []), exactly)
        if len(old) == len(now) == 1:
            pairs.append((_best(group), _best(new_groups[key])))
        else:
            pairs += [(_best(old[case]), _best(now[case])) for case in old if case in now]
    return pairs


def _best(candidates: list[Runs]) -> Runs:
    timed = [runs for runs in candidates if runs[0].measured]
    return (
        min(timed, key=lambda runs: _time(runs).value / _work(runs[0])) if timed else candidates[0]
    )


def _work(row: Row) -> float:
    """Puts two values of `auto` on one scale."""
    work = row.bytes if row.is_vector else row.flops
    return work if work > 0 else row.n


def _time(runs: Runs) -> Estimate:
    """Several runs give Student's interval, though none narrower than a run's own."""
    if len(runs) == 1:
        return runs[0].time
    from scipy.special import stdtrit  # Slow to import, and only repeated runs need it.

    logs = [math.log(run.time_median_s) for run in runs]
    between = float(stdtrit(len(runs) - 1, 0.975)) * stdev(logs)
    within = fmean(math.log(run.time.high / run.time.low) / 2 for run in runs)
    margin = math.exp(max(between, within) / math.sqrt(len(runs)))
    return Estimate(1, 1 / margin, margin).scaled(math.exp(fmean(logs)))


def _change(base: Runs, new: Runs, threshold: float) -> Change:
    base_time, new_time = _time(base), _time(new)
    speed = base_time.over(new_time).scaled(_work(new[0]) / _work(base[0]))
    verdict = "same"
    if speed.high < 1 and 1 / speed.value > 1 + threshold:
        verdict = "slower"
    elif speed.low > 1 and speed.value > 1 + threshold:
        verdict = "faster"
    assumed = not all(run.has_interval for run in base + new)
    return Change(
        base[0].case, new[0].case, base_time.value, new_time.value, speed, assumed, verdict
    )


def _differences(base: System, new: System) -> list[Difference]:
    def facts(system: System) -> dict[str, str]:
        found = [
            (f"{group}.{name}", str(value))
            for file in system.files
            for group, attributes in file.provenance.items()
            for name, value in attributes.items()
            if name not in _INCIDENTAL
        ]
        by_name = group_by(sorted(set(found)), lambda fact: fact[0])
        return {name: ", ".join(value for _, value in same) for name, same in by_name.items()}

    old, now = facts(base), facts(new)
    pairs = ((name, old.get(name, ""), now.get(name, "")) for name in sorted(old | now))
    return [Difference(name, before, after) for name, before, after in pairs if before != after]
