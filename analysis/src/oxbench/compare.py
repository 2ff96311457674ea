"""Matches the cases of two builds or machines, and says which got slower."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from oxbench.errors import InputError
from oxbench.grouping import distinct, group_by
from oxbench.results.estimate import Estimate
from oxbench.results.rows import VENDOR_HANDICAPS, Case, Row
from oxbench.results.systems import System
from oxbench.stats.slowdown import LEAST_PASSES, Judgement, Pair, judge
from oxbench.topics.health.verdict import FAIL, NO_VERDICT, PASS

# These differ between any two runs.
_INCIDENTAL = ("started", "command", "slurm_job_id", "resumed")
# Notes that may explain a change.
_TELLING = (*VENDOR_HANDICAPS, "small-tile", "throttled")

Runs = Sequence[Row]


@dataclass(frozen=True)
class Change:
    base: Case
    new: Case
    base_s: float
    new_s: float
    speed: Estimate
    """NEW over BASE, from the medians: above 1 is faster."""
    fastest_speed: Estimate
    """The same from the fastest samples."""
    passes: tuple[int, int]
    noise_assumed: bool
    notes: list[str]
    verdict: str
    """'slower', 'faster', 'same' or 'unsure'."""
    may_be_slower: bool


@dataclass(frozen=True)
class NotJudged:
    case: Case
    notes: list[str]


@dataclass(frozen=True)
class Skip:
    case: Case
    message: str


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
    """Whether both sides have enough passes of every case to show its noise."""
    several_runs: bool
    """Whether both sides have enough files to show how two runs differ."""
    changes: list[Change]
    not_judged: list[NotJudged]
    newly_failed: list[Case]
    newly_skipped: list[Skip]
    only_in_base: int
    only_in_new: int
    disturbed_rows: int
    differences: list[Difference]
    missing: list[Case]
    """Those that BASE measured, and NEW did not try."""
    unfinished: bool
    """Whether a run of NEW is."""
    verdict: str = field(init=False)

    def __post_init__(self) -> None:
        slower = any(change.verdict == "slower" for change in self.changes)
        if slower or self.newly_failed or self.newly_skipped:
            verdict = FAIL
        elif self.undecided or self.missing or self.unfinished:
            verdict = NO_VERDICT
        else:
            verdict = PASS
        object.__setattr__(self, "verdict", verdict)

    @property
    def undecided(self) -> int:
        """How many cases may be slower, though that could not be shown."""
        unsure = (change for change in self.changes if change.verdict == "unsure")
        return len(self.not_judged) + sum(change.may_be_slower for change in unsure)


def compare(base: System, new: System, threshold: float, across: str | None = None) -> Comparison:
    if base.simulated != new.simulated:
        raise InputError("one side is simulated and the other real, so they cannot be compared")
    base_cases, new_cases = _runs_by_case(base), _runs_by_case(new)
    pairs = _match(base_cases, new_cases, across)
    newly_failed = [runs[0].case for runs in _with(new, "failed")]
    compared = {_exactly(old, across) for old, _ in pairs}
    newly_skipped = [
        Skip(now[0].case, now[0].message)
        for old, now in _match(base_cases, _with(new, "skipped"), across)
        if _exactly(old, across) not in compared
    ]
    stopped = _match(base_cases, [*_with(new, "failed"), *_with(new, "skipped")], across)
    tried = compared | {_exactly(old, across) for old, _ in stopped}
    if not pairs and not newly_failed and not newly_skipped:
        hint = "" if across else "; --across backend or --across variant ignores that field"
        raise InputError(f"BASE and NEW have no measured case in common{hint}")
    sound = [
        Pair(old, now, _work_ratio(old[0], now[0])) for old, now in pairs if not _flaws(old, now)
    ]
    return Comparison(
        base.name,
        new.name,
        threshold,
        repeated=all(pair.repeated for pair in sound),
        several_runs=min(len(base.files), len(new.files)) >= LEAST_PASSES,
        changes=list(map(_change, sound, judge(sound, threshold))),
        not_judged=[
            NotJudged(now[0].case, _flaws(old, now)) for old, now in pairs if _flaws(old, now)
        ],
        newly_failed=newly_failed,
        newly_skipped=newly_skipped,
        only_in_base=len(base_cases) - len(pairs),
        only_in_new=len(new_cases) - len(pairs),
        disturbed_rows=sum(
            bool(r.disturbances) for r in base.all_rows + new.all_rows if r.measured
        ),
        differences=_differences(base, new),
        missing=[runs[0].case for runs in base_cases if _exactly(runs, across) not in tried],
        unfinished=any(file.done < file.planned for file in new.files),
    )


def _runs_by_case(system: System) -> list[Runs]:
    return [row.passes for row in system.measured_rows]


def _with(system: System, status: str) -> list[Runs]:
    rows = (row for row in system.all_rows if row.status == status)
    return list(group_by(rows, lambda row: row.case).values())


def _ignored(across: str | None) -> tuple[str, ...]:
    return {None: (), "variant": ("variant",), "backend": ("backend", "device", "threads")}[across]


def _exactly(runs: Runs, across: str | None, *also_ignored: str) -> tuple[object, ...]:
    shape = ["shape"] if across == "backend" else []
    return runs[0].case.without(*_ignored(across), *shape, *also_ignored)


def _match(base: list[Runs], new: list[Runs], across: str | None) -> list[tuple[Runs, Runs]]:
    """Cases as they were asked for, so `auto` meets `auto` and all cores meet all cores.

    Where that leaves a choice, as in a thread sweep, they must be equal. Where only the field
    `across` tells several apart, the fastest stands for its side.
    """
    # A case that did not run does not know its buffers.
    unknown = () if all(runs[0].measured for runs in new) else ("mpi_buffers",)

    def as_asked(runs: Runs) -> tuple[object, ...]:
        row = runs[0]
        case = row.case.without(*_ignored(across), "shape", "threads", "nodes", "mpi_buffers")
        return (case, "auto" if row.size == "auto" else row.shape)

    def exactly(runs: Runs) -> tuple[object, ...]:
        return _exactly(runs, across, *unknown)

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
    def time(runs: Runs) -> float:
        return median(row.time_median_s for row in runs) / _work(runs[0])

    timed = [runs for runs in candidates if runs[0].measured]
    return min(timed, key=time) if timed else candidates[0]


def _work(row: Row) -> float:
    """Puts two values of `auto` on one scale."""
    return row.work if row.work > 0 else row.n


def _work_ratio(base: Row, new: Row) -> float:
    """A user's kernel may come to solve the same problem with fewer flops or bytes."""
    return 1 if base.is_custom and base.n == new.n else _work(new) / _work(base)


def _flaws(base: Runs, new: Runs) -> list[str]:
    """The notes that forbid a ratio. A vendor that falls behind its earlier self is a finding."""
    rows = [*base, *new]
    notes = [note for row in rows for note in row.disturbances]
    if base[0].variant != new[0].variant:
        notes += [note for row in rows for note in row.handicaps]
    return distinct(notes)


def _change(pair: Pair, found: Judgement) -> Change:
    rows = [*pair.base, *pair.new]
    return Change(
        pair.base[0].case,
        pair.new[0].case,
        found.median.base_s,
        found.median.new_s,
        speed=found.median.speed,
        fastest_speed=found.fastest.speed,
        passes=(len(pair.base), len(pair.new)),
        noise_assumed=not all(row.has_interval for row in rows),
        notes=distinct(note for row in rows for note in row.cautions if note in _TELLING),
        verdict=found.verdict,
        may_be_slower=found.may_be_slower,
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
