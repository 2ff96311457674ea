"""Matches the cases of two builds or machines, and says which got slower."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

from oxbench.commands.inputs import parse_share, read_one_system
from oxbench.commands.outputs import add_json
from oxbench.errors import InputError
from oxbench.grouping import distinct, group_by, group_pairs
from oxbench.render import names, terminal, units
from oxbench.render.data import to_json
from oxbench.render.document import Block, Section, Table, table
from oxbench.render.notes import MEANINGS
from oxbench.results.estimate import Estimate
from oxbench.results.rows import VENDOR_HANDICAPS, Case, Row
from oxbench.results.systems import System
from oxbench.stats.slowdown import (
    LEAST_PASSES,
    CasePair,
    classify,
    fastest_s,
    find_shifts,
    may_be_slower,
)
from oxbench.topics.health.verdict import FAIL, NO_VERDICT, PASS

PURPOSE = "compare two builds or machines; exit 0 only if no case is slower or left open"


# Facts that differ between any two runs, and so are not listed as differences.
_INCIDENTAL = ("started", "command", "slurm_job_id", "resumed")
_EXPLAINING_NOTES = (*VENDOR_HANDICAPS, "small-tile", "throttled")

Passes = tuple[Row, ...]
_VERDICTS = {"slower": "slower", "faster": "faster", "unsure": "cannot tell", "same": ""}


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


@dataclass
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
    """Whether a run of NEW stopped before its last case."""
    verdict: str = field(init=False)

    def __post_init__(self) -> None:
        slower = any(change.verdict == "slower" for change in self.changes)
        if slower or self.newly_failed or self.newly_skipped:
            self.verdict = FAIL
        elif self.undecided or self.missing or self.unfinished:
            self.verdict = NO_VERDICT
        else:
            self.verdict = PASS

    @property
    def undecided(self) -> int:
        """How many cases may be slower, though that could not be shown."""
        unsure = (change for change in self.changes if change.verdict == "unsure")
        return len(self.not_judged) + sum(change.may_be_slower for change in unsure)


def add_arguments(parser: ArgumentParser) -> None:
    for side in ("base", "new"):
        parser.add_argument(
            side, type=Path, metavar=side.upper(), help="a file, or a folder of repeated runs"
        )
    parser.add_argument(
        "--across", choices=("backend", "variant"), help="compare cases that differ in this field"
    )
    parser.add_argument(
        "--threshold",
        type=parse_share,
        default=0.05,
        help="the extra time to tolerate, as in 0.05 or 5%% (the default)",
    )
    add_json(parser)
    parser.add_argument("--all", action="store_true", help="do not shorten long tables")


def run(options: Namespace) -> int:
    base, new = read_one_system([options.base]), read_one_system([options.new])
    found = compare(base, new, options.threshold, options.across)
    text = to_json(found) if options.json else terminal.to_text(_sections(found), options.all)
    sys.stdout.write(text)
    return 0 if found.verdict == PASS else 1


def compare(base: System, new: System, threshold: float, across: str | None = None) -> Comparison:
    if base.simulated != new.simulated:
        raise InputError("one side is simulated and the other real, so they cannot be compared")
    base_cases, new_cases = ([row.passes for row in side.measured_rows] for side in (base, new))
    pairs = _match(base_cases, new_cases, across)
    newly_failed = [passes[0].case for passes in _with(new, "failed")]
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
        CasePair(old, now, _work_ratio(old[0], now[0]))
        for old, now in pairs
        if not _flaws(old, now)
    ]
    return Comparison(
        base.name,
        new.name,
        threshold,
        repeated=all(pair.repeated for pair in sound),
        several_runs=min(len(base.files), len(new.files)) >= LEAST_PASSES,
        changes=list(_changes(sound, threshold)),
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
        missing=[passes[0].case for passes in base_cases if _exactly(passes, across) not in tried],
        unfinished=any(file.done < file.planned for file in new.files),
    )


def _with(system: System, status: str) -> list[Passes]:
    rows = (row for row in system.all_rows if row.status == status)
    return list(map(tuple, group_by(rows, lambda row: row.case).values()))


def _ignored(across: str | None) -> tuple[str, ...]:
    return {None: (), "variant": ("variant",), "backend": ("backend", "device", "threads")}[across]


def _exactly(passes: Passes, across: str | None, *also_ignored: str) -> tuple[object, ...]:
    shape = ["shape"] if across == "backend" else []
    return passes[0].case.without(*_ignored(across), *shape, *also_ignored)


def _match(
    base: list[Passes], new: list[Passes], across: str | None
) -> list[tuple[Passes, Passes]]:
    """Pairs cases by what was asked for, so `auto` matches `auto`, whatever size it came to.

    If several match, as in a sweep of threads, all their fields must be equal. Of several that
    differ only in the field `across`, the fastest is taken.
    """
    # `mpi_buffers` is filled in only when a case runs.
    unknown = () if all(passes[0].measured for passes in new) else ("mpi_buffers",)

    def as_asked(passes: Passes) -> tuple[object, ...]:
        row = passes[0]
        case = row.case.without(*_ignored(across), "shape", "threads", "nodes", "mpi_buffers")
        return (case, "auto" if row.size == "auto" else row.shape)

    def exactly(passes: Passes) -> tuple[object, ...]:
        return _exactly(passes, across, *unknown)

    pairs = []
    new_groups = group_by(new, as_asked)
    for key, group in group_by(base, as_asked).items():
        old, now = group_by(group, exactly), group_by(new_groups.get(key, []), exactly)
        if len(old) == len(now) == 1:
            pairs.append((_best(group), _best(new_groups[key])))
        else:
            pairs += [(_best(old[case]), _best(now[case])) for case in old if case in now]
    return pairs


def _best(candidates: list[Passes]) -> Passes:
    def time(passes: Passes) -> float:
        return median(row.time_median_s for row in passes) / _work(passes[0])

    timed = [passes for passes in candidates if passes[0].measured]
    return min(timed, key=time) if timed else candidates[0]


def _work(row: Row) -> float:
    """Times are compared per unit of work, since `auto` may choose another size on each side."""
    return row.work if row.work > 0 else row.n


def _work_ratio(base: Row, new: Row) -> float:
    """A user's kernel may come to solve the same problem with fewer flops or bytes."""
    return 1 if base.is_custom and base.n == new.n else _work(new) / _work(base)


def _flaws(base: Passes, new: Passes) -> list[str]:
    """The notes that make a ratio meaningless. A vendor's handicap does so only against another
    variant: between two vendor rows, it is a change worth reporting."""
    rows = [*base, *new]
    notes = [note for row in rows for note in row.disturbances]
    if base[0].variant != new[0].variant:
        notes += [note for row in rows for note in row.handicaps]
    return distinct(notes)


def _changes(pairs: list[CasePair], threshold: float) -> Iterator[Change]:
    of_medians = find_shifts(pairs, lambda row: row.time_median_s)
    for pair, typical, best in zip(pairs, of_medians, find_shifts(pairs, fastest_s)):
        rows = [*pair.base, *pair.new]
        yield Change(
            pair.base[0].case,
            pair.new[0].case,
            typical.base_s,
            typical.new_s,
            speed=typical.speed,
            fastest_speed=best.speed,
            passes=(len(pair.base), len(pair.new)),
            noise_assumed=not all(row.has_interval for row in rows),
            notes=distinct(n for row in rows for n in row.note_list if n in _EXPLAINING_NOTES),
            verdict=classify(typical, best, threshold, len(pairs)),
            may_be_slower=may_be_slower(typical, best, threshold),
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
        return {name: ", ".join(values) for name, values in group_pairs(sorted(set(found))).items()}

    old, now = facts(base), facts(new)
    pairs = ((name, old.get(name, ""), now.get(name, "")) for name in sorted(old | now))
    return [Difference(name, before, after) for name, before, after in pairs if before != after]


def _sections(found: Comparison) -> list[Section]:
    def cases(listed: list[Case]) -> Table:
        return table(["case"], "l", [[names.cases([case])] for case in listed])

    unjudged = [[names.cases([one.case]), ", ".join(one.notes)] for one in found.not_judged]
    notes = distinct(note for one in found.not_judged for note in one.notes)
    why = [f"{note}: {MEANINGS[note]}." for note in notes]
    skips = [[names.cases([one.case]), one.message] for one in found.newly_skipped]
    differences = [[one.what, one.base or "-", one.new or "-"] for one in found.differences]
    alike = "The files record no difference in the machine, the build or the settings."
    sections = [
        Section(f"{found.new} (NEW) against {found.base} (BASE)", _verdict_sentences(found)),
        Section("Cases", [_change_table(found.changes)]),
        Section("Not judged", [table(["case", "note"], "ll", unjudged), *why]),
        Section("Failed in NEW", [cases(found.newly_failed)]),
        Section("Skipped in NEW, but not in BASE", [table(["case", "why"], "ll", skips)]),
        Section("Measured in BASE, but not in NEW", [cases(found.missing)]),
        Section(
            "What differs",
            [table(["", "BASE", "NEW"], "lll", differences) if differences else alike],
        ),
    ]
    return [section for section in sections if not section.is_empty]


def _change_table(changes: list[Change]) -> Table:
    # Changes come before the rest, the worst first, so that a long table loses none.
    changes = sorted(changes, key=lambda c: (list(_VERDICTS).index(c.verdict), c.speed.value))
    header = ["case", "BASE", "NEW", "speed, median", "speed, fastest", ""]
    caption = (
        "A speed below 1 means that NEW is slower. It is given from the median and from the "
        "fastest samples, each with its 95% interval."
    )
    return table(header, "lrrrrl", list(map(_change_line, changes)), caption)


def _change_line(change: Change) -> list[str]:
    old, new = (names.cases([case]) for case in (change.base, change.new))
    remarks = [_VERDICTS[change.verdict], "noise assumed" * change.noise_assumed, *change.notes]
    common = f"{change.new.kernel} {change.new.type} "
    return [
        old if old == new else f"{old} -> {new.removeprefix(common)}",
        units.seconds(change.base_s),
        units.seconds(change.new_s),
        units.ratio_with_interval(change.speed),
        units.ratio_with_interval(change.fastest_speed),
        ", ".join(filter(None, remarks)),
    ]


def _verdict_sentences(found: Comparison) -> list[Block]:
    counts = Counter(change.verdict for change in found.changes)
    lines: list[Block] = [
        f"{found.verdict}: NEW is slower in {units.plural(counts['slower'], 'case')}, faster in "
        f"{counts['faster']}, and within the noise or the threshold of "
        f"{100 * found.threshold:g}% in {counts['same']}."
    ]
    if unsure := counts["unsure"] + len(found.not_judged):
        lines.append(
            f"The results leave {units.plural(unsure, 'case')} undecided, and {found.undecided} "
            "may be clearly slower. More passes (--repeat) or a quieter machine may settle that."
        )
    if found.missing:
        lines.append(f"NEW lacks {units.plural(len(found.missing), 'case')} that BASE measured.")
    if found.unfinished:
        lines.append("NEW is unfinished. The same command with --resume measures the rest.")
    if found.newly_failed:
        lines.append(f"{units.plural(len(found.newly_failed), 'case')} failed in NEW.")
    if found.newly_skipped:
        count = units.plural(len(found.newly_skipped), "case")
        lines.append(f"NEW skipped {count} that BASE measured.")
    if found.changes:
        mean = geometric_mean(change.speed.value for change in found.changes)
        lines.append(
            f"On average (the geometric mean), NEW is {units.ratio(mean)} times as fast as BASE."
        )
    if found.only_in_new:
        lines.append(f"BASE lacks {units.plural(found.only_in_new, 'case')} that NEW measured.")
    if found.disturbed_rows:
        rows = units.plural(found.disturbed_rows, "busy, oversubscribed or unoptimised result")
        lines.append(f"The comparison leaves out {rows}.")
    if counts["slower"] and found.repeated and not found.several_runs:
        lines.append(
            "Caution: other work that slowed the machine during the whole NEW run would look the "
            f"same. To rule that out, run BASE and NEW in turns, {LEAST_PASSES} times or more, and "
            "compare the two folders."
        )
    if not found.repeated:
        lines.append(
            f"Caution: with fewer than {LEAST_PASSES} undisturbed passes a side, the noise between "
            "runs is assumed, and only a clear change shows. Use `oxbench run --repeat 20`."
        )
    return lines
