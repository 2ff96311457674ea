"""The verdict in words. Lines are not wrapped, so that each can be found by its part's name."""

from collections import Counter

from oxbench.grouping import group_by
from oxbench.render import names, units
from oxbench.topics.health.parts import HARDWARE, KINDS, Part
from oxbench.topics.health.verdict import (
    FAIL,
    LIMIT,
    OWN_HARDWARE,
    PASS,
    PEERS,
    PartRecord,
    Verdict,
)

UNJUDGED = "it had no limit, no undisturbed peer, and no case that its own hardware can judge"
_DOUBT_ADVICE = "Measure again when nothing else runs, or on more nodes."
_UNJUDGED_ADVICE = "Run inputs/node_check.toml on idle nodes, or give `check` --limits."


def verdict_lines(verdict: Verdict) -> list[str]:
    return [
        headline(verdict),
        standards(verdict),
        *(f"  {line}" for line in fault_lines(verdict)),
        *remarks(verdict),
    ]


def headline(verdict: Verdict) -> str:
    outcome = verdict.outcome
    if outcome == PASS:
        return f"PASS: judged and found sound: {judged_parts(verdict)}."
    if outcome == FAIL:
        seen = Counter(part.kind for part in verdict.parts)
        failing = Counter(part.kind for part in verdict.failing)
        counts = [
            f"{failing[kind]} of {units.plural(seen[kind], kind)}"
            if kind in HARDWARE
            else units.plural(failing[kind], kind)
            for kind in KINDS
            if failing[kind]
        ]
        return f"FAIL: {names.joined(counts)} failed."
    if not verdict.finished:
        return "NO VERDICT: nothing has failed, but the run is unfinished."
    if open_parts := [*verdict.doubtful, *verdict.unjudged]:
        return f"NO VERDICT: nothing failed, but {_counted(open_parts)} could not be judged."
    return "NO VERDICT: nothing failed, but not everything was measured."


def judged_parts(verdict: Verdict) -> str:
    return _counted([part for part, record in verdict.parts.items() if record.is_judged])


def standards(verdict: Verdict) -> str:
    used = {standard for record in verdict.parts.values() for standard in record.judged.values()}
    words = {
        LIMIT: units.plural(verdict.limit_count, "limit"),
        PEERS: "peers",
        OWN_HARDWARE: "each part's own hardware",
    }
    found = [
        text for key, text in words.items() if key in used or (key == LIMIT and verdict.limit_count)
    ]
    return f"Judged against {names.joined(found)}." if found else "No speed was judged."


def fault_lines(verdict: Verdict) -> list[str]:
    lines = []
    for part in verdict.failing:
        worst, *others = fault_texts(verdict.parts[part])
        more = f"; it fails {units.plural(len(others), 'other test')} too" if others else ""
        lines.append(f"{part.kind} {part.name}: {worst}{more}")
    return lines


def fault_texts(record: PartRecord) -> list[str]:
    """The most specific first."""
    return [
        fault.text + (f", the worst of {fault.times} such results" if fault.times > 1 else "")
        for fault in sorted(record.faults.values(), key=lambda fault: fault.order)
    ]


def open_questions(verdict: Verdict) -> list[str]:
    """What stands in the way of a PASS, beside the faults, and what to do about each."""
    questions = list(verdict.gaps)
    if doubtful := verdict.doubtful:
        first = doubtful[0]
        others = f" So may {_named(doubtful[1:])}." if doubtful[1:] else ""
        questions.append(
            f"The {first.kind} {first.name} may be slow: {verdict.parts[first].doubt}.{others} "
            + _DOUBT_ADVICE
        )
    if unjudged := verdict.unjudged:
        questions.append(f"No speed was judged for {_named(unjudged)}. {_UNJUDGED_ADVICE}")
    return questions


def remarks(verdict: Verdict) -> list[str]:
    return [
        *(f"Open: {question}" for question in open_questions(verdict)),
        *(f"Note: {note}" for note in verdict.notes),
        *(f"Not judged: {text}." for text in _not_judged(verdict)),
        *(f"Caution: {caution}" for caution in verdict.cautions),
    ]


def _not_judged(verdict: Verdict) -> list[str]:
    def left(part: Part) -> str:
        record = verdict.parts[part]
        if part.kind == "host" and not record.measured:
            return "the processors, which ran no case"
        if part.kind == "GPU" and not record.measured:
            return "all but the links"
        speeds = sorted(record.measured - record.judged.keys())
        return f"{names.listed(speeds)}, for want of a limit or a peer" if speeds else ""

    named = {*verdict.unjudged, *verdict.doubtful}
    parts = (
        p for p, r in verdict.parts.items() if p.kind in HARDWARE and not (r.faults or p in named)
    )
    return [f"{text} ({_named(same)})" for text, same in group_by(parts, left).items() if text]


def _counted(parts: list[Part]) -> str:
    counts = Counter(part.kind for part in parts)
    return names.joined([units.plural(counts[kind], kind) for kind in HARDWARE if counts[kind]])


def _named(parts: list[Part]) -> str:
    return names.listed([f"{part.kind} {part.name}" for part in parts])
