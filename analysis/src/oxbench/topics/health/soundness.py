"""What fails or earns a caution whatever the limits are."""

from oxbench.grouping import distinct, group_by, group_pairs
from oxbench.render import names, units
from oxbench.render.notes import MEANINGS
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import DISTURBANCES, RankTime, Row
from oxbench.topics.health.parts import (
    case_name,
    case_part,
    device_part,
    link_part,
    rank_part,
    when,
)
from oxbench.topics.health.verdict import Fault, Verdict

_COUNTERS = {"gpu_ecc_errors": "uncorrected ECC errors", "gpu_remapped_rows": "remapped rows"}
_SLOWDOWNS = {
    "gpu_thermal_slowdown": "heat slowed it down",
    "gpu_hardware_slowdown": "its hardware slowed it down, as for a fault in its power supply",
}

# One GPU's line in each row, the oldest first.
_GpuLines = list[tuple[Row, RankTime]]


def judge_soundness(
    verdict: Verdict, files: list[ResultsFile], strict: bool, no_skips: bool
) -> None:
    rows = [row for file in files for row in file.rows]
    for row in rows:
        if row.status == "failed" or any(line.status == "failed" for line in row.link_times):
            _blame(verdict, row)
    _judge_gpus(verdict, files)
    for note in DISTURBANCES:
        _weigh_note(verdict, note, [row for row in rows if row.has(note)], strict)
    for message, same in group_by(unmeasured(rows), lambda row: row.message).items():
        if no_skips:
            for row in same:
                verdict.fail(case_part(row), "skipped", Fault(f"it was not measured: {message}"))
        else:
            verdict.cautions.append(f"{_cases(same)} was not measured: {message}.")


def unmeasured(rows: list[Row]) -> list[Row]:
    """The skipped rows, except those that a resumed run has since measured."""
    skipped = [row for row in rows if row.status not in ("ok", "failed")]
    kernels = {row.kernel for row in skipped}
    ran = {_attempt(r) for r in rows if r.kernel in kernels and r.status in ("ok", "failed")}
    return [row for row in skipped if _attempt(row) not in ran]


def _attempt(row: Row) -> tuple[object, ...]:
    # A case that did not run does not know its buffers, and memtest's size follows the free memory.
    return (
        row.file,
        row.size,
        row.case.without("mpi_buffers", *["shape"] * (row.kind == "memory")),
    )


def _blame(verdict: Verdict, row: Row) -> None:
    parts = [link_part(line) for line in row.link_times if line.status == "failed"]
    parts = parts or [rank_part(row, line) for line in row.rank_times if line.status == "failed"]
    reason = f": {row.message}" if row.message else ""
    for part in distinct(parts) or [case_part(row)]:
        verdict.fail(part, case_name(row), Fault(f"{case_name(row)} failed{when(row)}{reason}"))


def _judge_gpus(verdict: Verdict, files: list[ResultsFile]) -> None:
    damaged, correcting = set(), set()
    for file in files:
        at_start = {gpu[:2]: gpu for gpu in file.gpus}
        rows = sorted((row for row in file.rows if row.on_gpu), key=lambda row: row.started)
        gpus = group_pairs(((x.host, x.gpu_uuid), (row, x)) for row in rows for x in row.rank_times)
        for gpu, lines in gpus.items():
            part, start = device_part(*gpu), at_start.get(gpu)
            for field, what in _COUNTERS.items():
                if rise := _rise(lines, field, start):
                    verdict.fail(part, field, Fault(f"its {what} {rise}"))
            for field, what in _SLOWDOWNS.items():
                if slowed := [one for one in lines if getattr(one[1], field) > 0]:
                    verdict.fail(part, field, Fault(_slowdown(what, slowed)))
            if lines[0][1].gpu_ecc_errors > 0 and not verdict.see(part).faults:
                damaged.add(part.name)
            if _rise(lines, "gpu_ecc_corrected", start):
                correcting.add(part.name)
    for found, text in (
        (damaged, "had uncorrected ECC errors before the run"),
        (correcting, "corrected ECC errors during the run"),
    ):
        if found:
            verdict.cautions.append(f"These GPUs {text}: {names.first_few(sorted(found))}.")


def _rise(lines: _GpuLines, field: str, at_start: object) -> str:
    """Says how a counter rose, if it did. It is reset when the driver is loaded."""
    counts = [getattr(line, field) for _, line in lines]
    before = getattr(at_start, field, counts[0])
    for index, count in enumerate(counts):
        if count > before:
            highest = max(later for later in counts[index:] if later >= 0)
            row = lines[index][0]
            return f"rose from {before:.0f} to {highest:.0f}, first in {case_name(row)}{when(row)}"
        before = count if count >= 0 else before
    return ""


def _slowdown(what: str, lines: _GpuLines) -> str:
    row, line = lines[0]
    heat = f" ({line.gpu_temperature_c:.0f} C)" if line.gpu_temperature_c > 0 else ""
    later = f", and in {units.plural(len(lines) - 1, 'later result')}" if lines[1:] else ""
    return f"{what}{heat}, in {case_name(row)}{when(row)}{later}"


def _weigh_note(verdict: Verdict, note: str, rows: list[Row], strict: bool) -> None:
    if strict:
        for row in rows:
            text = f"--strict fails it, since {MEANINGS[note]}{when(row)}"
            verdict.fail(case_part(row), note, Fault(text))
    elif rows:
        verdict.cautions.append(
            f"The verdict includes {units.plural(len(rows), 'result')} with the note {note}: "
            f"{MEANINGS[note]}. --strict would fail {_cases(rows)}."
        )


def _cases(rows: list[Row]) -> str:
    by_kernel = group_by(rows, lambda row: (row.kernel, row.backend, row.is_burn_in)).values()
    return names.first_few([names.cases([row.case for row in same]) for same in by_kernel], "; ")
