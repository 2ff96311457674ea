"""What was kept out of the findings."""

from __future__ import annotations

from oxbench.findings import Findings
from oxbench.findings.scaling import SIZES_DIFFER
from oxbench.findings.trust import TOO_NOISY, LeftOut, Withheld
from oxbench.grouping import group_by
from oxbench.render import names, units
from oxbench.render.document import Block, Section, table
from oxbench.render.notes import MEANINGS
from oxbench.results.rows import Case

_REASONS = MEANINGS | {
    TOO_NOISY: "the times vary too much",
    SIZES_DIFFER: "give every count of threads the same --size",
}


def left_out_sentence(one: LeftOut) -> str:
    results = units.plural(one.rows, "result")
    return f"The figures leave out {results} with the note {one.note}: {MEANINGS[one.note]}."


def left_out(findings: Findings) -> Section:
    blocks: list[Block] = [left_out_sentence(one) for one in findings.left_out]
    lost = [[line, one.note] for one in findings.left_out for line in _by_kernel(one.cases)]
    if lost:
        caption = "These cases were disturbed every time, so no ratio, curve or verdict uses them."
        blocks.append(table(["cases", "note"], "ll", lost, caption))
        if any(case.kernel == "links" for one in findings.left_out for case in one.cases):
            blocks.append("Links are the exception: they are still judged, with more tolerance.")
    elif blocks:
        blocks.append(
            "Each of these cases also ran undisturbed, and the findings use those results."
        )
    return Section("Disturbed results", blocks, warning=bool(lost))


def withheld(found: list[Withheld]) -> Section:
    rows = [
        [one.finding, line, f"{one.why}: {_REASONS[one.why]}"]
        for one in found
        for line in _by_kernel(one.cases)
    ]
    caption = "These figures would mislead, so they are not given."
    return Section(
        "Withheld", [table(["figure", "cases", "why"], "lll", rows, caption)] if rows else []
    )


def _by_kernel(cases: list[Case]) -> list[str]:
    groups = group_by(cases, lambda case: (case.kernel, case.type, case.backend))
    return [names.cases(same) for same in groups.values()]
