"""What fails or earns a caution whatever the limits are."""

from __future__ import annotations

from oxbench import units
from oxbench.check.verdict import (
    Part,
    Verdict,
    case_name,
    case_part,
    device_part,
    link_part,
    rank_part,
    some,
    when,
)
from oxbench.grouping import distinct, group_by
from oxbench.reading import ResultsFile
from oxbench.rows import DISTURBANCES, Row
from oxbench.wording import names
from oxbench.wording.notes import MEANINGS


def judge_soundness(
    verdict: Verdict, files: list[ResultsFile], strict: bool, no_skips: bool
) -> None:
    rows = [row for file in files for row in file.rows]
    _see_hardware(verdict, rows)
    for row in rows:
        if row.status == "failed" or any(line.status == "failed" for line in row.link_times):
            _blame(verdict, row)
    if not any(row.status in ("ok", "failed") for row in rows):
        verdict.fail(Part("run", "results"), "rows", "no row was measured")
    _find_missing_hosts(verdict, files)
    for note in DISTURBANCES:
        _weigh_note(verdict, note, [row for row in rows if row.has(note)], strict)
    for message, same in group_by(unmeasured(rows), lambda row: row.message).items():
        if no_skips:
            for row in same:
                verdict.fail(case_part(row), "skipped", f"it was not measured: {message}")
        else:
            verdict.cautions.append(f"{_cases(same)} was not measured: {message}.")


def unmeasured(rows: list[Row]) -> list[Row]:
    """The skipped rows, but for those that a resumed run made up for."""
    ran = {(row.file, row.case) for row in rows if row.status in ("ok", "failed")}
    return [row for row in rows if (row.file, row.case) not in ran]


def _see_hardware(verdict: Verdict, rows: list[Row]) -> None:
    devices = {
        (line.host, line.gpu_uuid if row.on_gpu else "") for row in rows for line in row.rank_times
    }
    for row in rows:
        devices.update((host, "") for host in _hosts(row) if row.link_times)
        for line in row.link_times:
            verdict.see(link_part(line))
    for host, gpu_uuid in sorted(devices):
        verdict.see(Part("host", host))
        verdict.see(device_part(host, gpu_uuid))


def _blame(verdict: Verdict, row: Row) -> None:
    parts = [link_part(line) for line in row.link_times if line.status == "failed"]
    parts = parts or [rank_part(row, line) for line in row.rank_times if line.status == "failed"]
    reason = f": {row.message}" if row.message else ""
    for part in distinct(parts) or [case_part(row)]:
        verdict.fail(part, case_name(row), f"{case_name(row)} failed{when(row)}{reason}")


def _find_missing_hosts(verdict: Verdict, files: list[ResultsFile]) -> None:
    """A host is missing from a row if it ran beside that row's hosts, or never ran that case.

    So jobs may divide a cluster among them, as long as they all run the same cases.
    """
    rows = [row for file in files for row in _meant_for_all(file)]
    by_hosts = group_by(rows, _hosts)
    everyone = {part.name for part in verdict.parts if part.kind == "host"}
    for hosts, same in by_hosts.items():
        beside = set().union(*(other for other in by_hosts if not hosts.isdisjoint(other)))
        for row in same:
            _miss(verdict, beside - hosts, row)
    for same in group_by(rows, _asked_for).values():
        _miss(verdict, everyone.difference(*map(_hosts, same)), same[0])


def _miss(verdict: Verdict, hosts: set[str], row: Row) -> None:
    for part in (Part("host", host) for host in hosts):
        test = f"missing from {row.kernel}"
        if test not in verdict.see(part):
            text = f"it is in other rows, but missing from {case_name(row)} in {row.file}"
            verdict.fail(part, test, text)


def _meant_for_all(file: ResultsFile) -> list[Row]:
    """Not a row on fewer ranks than its job had, a pingpong, or one failed call of a burn-in."""
    ranks = file.provenance["run"].get("ranks", max((row.ranks for row in file.rows), default=0))
    return [
        row
        for row in file.rows
        if row.link_times
        or (row.ranks == ranks and not row.is_network and row.rank_times and not _is_call(row))
    ]


def _is_call(row: Row) -> bool:
    return row.status == "failed" and len(row.rank_times) < row.ranks


def _hosts(row: Row) -> frozenset[str]:
    if row.link_times:
        return frozenset(host for line in row.link_times for host in (line.host, line.peer_host))
    return frozenset(line.host for line in row.rank_times)


def _asked_for(row: Row) -> tuple[object, ...]:
    """The case, without what follows from the hardware that a job got."""
    return (row.size, *row.case.without("shape", "threads", "ranks", "nodes", "mpi_buffers"))


def _weigh_note(verdict: Verdict, note: str, rows: list[Row], strict: bool) -> None:
    if strict:
        for row in rows:
            text = f"--strict fails it, since {MEANINGS[note]}{when(row)}"
            verdict.fail(case_part(row), note, text)
    elif rows:
        verdict.cautions.append(
            f"The verdict includes {units.plural(len(rows), 'result')} with the note {note}: "
            f"{MEANINGS[note]}. --strict would fail {_cases(rows)}."
        )


def _cases(rows: list[Row]) -> str:
    by_kernel = group_by(rows, lambda row: (row.kernel, row.backend, row.is_burn_in)).values()
    return some([names.cases([row.case for row in same]) for same in by_kernel], "; ")
