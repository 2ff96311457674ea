"""What was kept out of the findings."""

from __future__ import annotations

from oxbench import units
from oxbench.document import Block, Section, table
from oxbench.findings import Findings
from oxbench.findings.trust import TOO_NOISY, LeftOut, Withheld
from oxbench.grouping import group_by
from oxbench.rows import Case
from oxbench.wording import names
from oxbench.wording.notes import MEANINGS

_REASONS = MEANINGS | {TOO_NOISY: "the times vary too much to support it"}


def left_out_sentence(one: LeftOut) -> str:
    rows = units.plural(one.rows, "row")
    return f"Left out: {rows} with the note {one.note} ({MEANINGS[one.note]})."


def left_out(findings: Findings) -> Section:
    blocks: list[Block] = [left_out_sentence(one) for one in findings.left_out]
    lost = [[line, one.note] for one in findings.left_out for line in _by_kernel(one.cases)]
    if lost:
        caption = "These cases have no undisturbed pass, so they enter no ratio, fit or verdict."
        blocks.append(table(["cases", "note"], "ll", lost, caption))
        if any(case.kernel == "links" for one in findings.left_out for case in one.cases):
            blocks.append("Links are the exception: they are judged, by a wider limit.")
    elif blocks:
        blocks.append("Every case has undisturbed passes too, and the findings come from those.")
    return Section("Disturbed rows", blocks, warning=bool(lost))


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
