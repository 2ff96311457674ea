"""BASE against NEW."""

from __future__ import annotations

from collections import Counter
from statistics import geometric_mean

from oxbench.compare import Change, Comparison
from oxbench.grouping import distinct
from oxbench.render import names, units
from oxbench.render.document import Block, Section, Table, table
from oxbench.render.notes import MEANINGS
from oxbench.stats.slowdown import LEAST_PASSES

_VERDICTS = {"slower": "slower", "faster": "faster", "unsure": "cannot tell", "same": ""}


def comparison(found: Comparison) -> list[Section]:
    differences = [[one.what, one.base or "-", one.new or "-"] for one in found.differences]
    provenance: Block = "The files record no difference in the machine, the build or the settings."
    if differences:
        provenance = table(["", "BASE", "NEW"], "lll", differences)
    sections = [Section(f"{found.new} (NEW) against {found.base} (BASE)", _verdict(found))]
    if found.changes:
        sections.append(Section("Cases", [_changes(found.changes)]))
    if found.not_judged:
        lines = [[names.cases([one.case]), ", ".join(one.notes)] for one in found.not_judged]
        notes = distinct(note for one in found.not_judged for note in one.notes)
        why = [f"{note}: {MEANINGS[note]}." for note in notes]
        sections.append(Section("Not judged", [table(["case", "note"], "ll", lines), *why]))
    if found.newly_failed:
        failures = table(["case"], "l", [[names.cases([case])] for case in found.newly_failed])
        sections.append(Section("Failed in NEW", [failures], warning=True))
    if found.newly_skipped:
        lines = [[names.cases([one.case]), one.message] for one in found.newly_skipped]
        skips = table(["case", "why"], "ll", lines)
        sections.append(Section("Skipped in NEW, but not in BASE", [skips], warning=True))
    if found.missing:
        missing = table(["case"], "l", [[names.cases([case])] for case in found.missing])
        sections.append(Section("Measured in BASE, but not in NEW", [missing], warning=True))
    return [*sections, Section("What differs", [provenance])]


def _changes(changes: list[Change]) -> Table:
    # Changes come before the rest, the worst first, so that a long table loses none.
    changes = sorted(changes, key=lambda c: (list(_VERDICTS).index(c.verdict), c.speed.value))
    header = ["case", "BASE", "NEW", "speed, median", "speed, fastest", ""]
    caption = (
        "A speed below 1 means that NEW is slower. It is given from the median and from the "
        "fastest samples, each with its 95% interval."
    )
    return table(header, "lrrrrl", list(map(_change, changes)), caption)


def _change(change: Change) -> list[str]:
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


def _verdict(found: Comparison) -> list[Block]:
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
