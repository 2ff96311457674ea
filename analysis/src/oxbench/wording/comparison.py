"""BASE against NEW."""

from __future__ import annotations

from collections import Counter
from statistics import geometric_mean

from oxbench import units
from oxbench.compare import Change, Comparison
from oxbench.document import Block, Section, table
from oxbench.wording import names


def comparison(found: Comparison) -> list[Section]:
    differences = [[one.what, one.base or "-", one.new or "-"] for one in found.differences]
    provenance: Block = "Nothing that the files record."
    if differences:
        provenance = table(["", "BASE", "NEW"], "lll", differences)
    sections = [Section("What differs", [provenance])]
    if found.changes:
        # Changes come before the rest, the worst first, so that a long table loses none.
        order = ("slower", "faster", "same")
        changes = sorted(found.changes, key=lambda c: (order.index(c.verdict), c.speed.value))
        header = ["case", "BASE", "NEW", "speed, NEW / BASE", ""]
        sections.append(Section("Cases", [table(header, "lrrrl", list(map(_change, changes)))]))
    if found.newly_failed:
        failures = table(["case"], "l", [[names.cases([case])] for case in found.newly_failed])
        sections.append(Section("Failed in NEW, but not in BASE", [failures], warning=True))
    return [*sections, Section(f"{found.new} (NEW) against {found.base} (BASE)", _verdict(found))]


def _change(change: Change) -> list[str]:
    old, new = (names.cases([case]) for case in (change.base, change.new))
    remarks = [] if change.verdict == "same" else [change.verdict]
    if change.noise_assumed:
        remarks.append("noise assumed")
    return [
        old if old == new else f"{old} -> {' '.join(new.split()[2:])}",
        units.seconds(change.base_s),
        units.seconds(change.new_s),
        units.ratio_with_interval(change.speed),
        ", ".join(remarks),
    ]


def _verdict(found: Comparison) -> list[Block]:
    counts = Counter(change.verdict for change in found.changes)
    lines: list[Block] = [
        f"{counts['slower']} slower, {counts['faster']} faster, {counts['same']} within the noise "
        f"or the threshold of {100 * found.threshold:g}%."
    ]
    if found.newly_failed:
        lines.append(f"{units.plural(len(found.newly_failed), 'case')} failed in NEW.")
    if found.changes:
        mean = geometric_mean(change.speed.value for change in found.changes)
        lines.append(f"Geometric mean of the speed ratios: {units.ratio(mean)}.")
    if found.only_in_base or found.only_in_new:
        lines.append(f"Not compared: {found.only_in_base} in BASE and {found.only_in_new} in NEW.")
    if not found.repeated:
        lines.append("One run understates the noise: give each side as a folder of several runs.")
    return lines
