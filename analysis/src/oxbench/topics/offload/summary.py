"""When the GPU pays."""

import math
from collections.abc import Callable, Sequence

from oxbench.grouping import distinct, group_by, group_pairs
from oxbench.render import names, units
from oxbench.render.document import Block, Section, table
from oxbench.results.choosing import position
from oxbench.results.estimate import Estimate
from oxbench.results.rows import DATA_MODES, LAUNCH_MODES
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings, representatives
from oxbench.topics.offload.break_even import BreakEven, find_break_even
from oxbench.topics.offload.launch import LaunchCost, find_launch_costs
from oxbench.topics.offload.reuse import Reuse, find_reuse
from oxbench.topics.offload.sweep_pairs import (
    BEST_CPU,
    ONE_THREAD,
    TEXTBOOK,
    SweepPair,
    find_sweep_pairs,
)
from oxbench.topics.speed.plain_engine import plain_engine_clause

_BASELINES = (BEST_CPU, ONE_THREAD, TEXTBOOK)


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        sweep_pairs = find_sweep_pairs(system)
        self.break_even = list(map(find_break_even, sweep_pairs))
        self.reuse = find_reuse(sweep_pairs)
        self.launch = find_launch_costs(system)

    def answer(self) -> list[str]:
        return _sentences(self.break_even)

    def sections(self) -> Placed:
        return [
            (160, break_even(self.break_even)),
            (170, reuse(self.reuse)),
            (180, launch(self.launch)),
        ]


def device_noun(*pairs: SweepPair) -> str:
    return "GPU" if all(pair.device == "gpu" for pair in pairs) else "device"


def opponents(pair: SweepPair) -> str:
    gpu = pair.gpu[:1].upper() + pair.gpu[1:]
    if pair.against == TEXTBOOK:
        return f"{gpu} against one CPU thread, both with the naive kernel"
    if pair.against == ONE_THREAD:
        return f"{gpu} against one CPU thread"
    return f"{gpu} against {pair.cpu}"


def fairness_warning(*pairs: SweepPair) -> str:
    """For results that have the same `opponents`."""
    first = pairs[0]
    flattering = first.against == BEST_CPU and first.part_of_cpu
    text = f" Warning: that is only part of the CPU, which flatters the {device_noun(first)}."
    return text * flattering + engine_warning(*pairs)


def engine_warning(*pairs: SweepPair) -> str:
    noun, text = device_noun(*pairs), ""
    for side, plain, outcome in (
        (noun, [one for one in pairs if one.gpu_plain_engine], "sooner"),
        ("CPU", [one for one in pairs if one.cpu_plain_engine], "later"),
    ):
        if plain:
            where = f" ({_some_of(plain, pairs)})" if len(plain) < len(pairs) else ""
            text += (
                f" {plain_engine_clause([side])}{where}. With one, the {noun} may win {outcome}."
            )
    return text


def _some_of(some: list[SweepPair], every: Sequence[SweepPair]) -> str:
    """Names them by those of kernel, type and mode in which they differ from the rest."""
    columns: list[Callable[[SweepPair], str]] = [lambda o: o.kernel, lambda o: o.type, mode]
    values = [(distinct(map(of, some)), distinct(map(of, every))) for of in columns]
    return "; ".join(", ".join(own) for own, every in values if own != every) or "in part"


def mode(pair: SweepPair) -> str:
    return pair.data if pair.launch == "fenced" else pair.launch


def winning_sizes(found: BreakEven) -> str:
    low, high = ("?" if n is None else units.count(n) for n in (found.low, found.high))
    size = "size " if found.kind == "custom" else ""
    if found.verdict == "always":
        return "always" if found.high == found.smallest else f"always? (?..{high})"
    if found.verdict == "never" and found.also_wins_at:
        ends = distinct(units.count(found.also_wins_at[end]) for end in (0, -1))
        return f"only at {size}{'..'.join(ends)}"
    if found.verdict == "never":
        sure = found.low == found.largest
        return f"never, up to {size}{low}" if sure else f"never? ({low}..?)"
    return f"{size}{units.count(found.size or 0)} ({low}..{high})"


def break_even(found: list[BreakEven]) -> Section:
    custom = [one.kind == "custom" for one in found]
    blocks: list[Block] = [
        f'"256 (128..256)" means that the {device_noun(*found)} wins at size 256 and at every '
        "larger one measured, and that the crossing lies between 128 and 256. A ? marks an end "
        "that the noise leaves open."
        + " A size counts a vector's elements, or is a matrix's order." * (not all(custom))
        + " Your own kernel defines what its size means." * any(custom)
    ]
    ordered = sorted(found, key=lambda one: (one.launch != "fenced", _BASELINES.index(one.against)))
    for same in group_by(ordered, lambda one: (one.launch == "fenced", opponents(one))).values():
        modes = sorted(
            distinct(map(mode, same)), key=lambda m: position(m, DATA_MODES + LAUNCH_MODES)
        )
        rows = []
        for (kernel, type_name), line in group_by(same, lambda o: (o.kernel, o.type)).items():
            cells = {mode(one): winning_sizes(one) for one in line}
            rows.append([f"{kernel} {type_name}", *(cells.get(name, "") for name in modes)])
        batched = "" if same[0].launch == "fenced" else ", with batched launches on resident data"
        caption = f"{opponents(same[0])}{batched}.{fairness_warning(*same)}"
        blocks.append(table(["kernel", *modes], "l" * (len(modes) + 1), rows, caption))
    return Section("Break-even", blocks if found else [])


def calls(estimate: Estimate) -> str:
    value, low, high = ("never" if math.isinf(n) else f"{n:.0f}" for n in estimate)
    return value if low == high else f"{value} ({low}..{high})"


def reuse(found: list[Reuse]) -> Section:
    blocks: list[Block] = [
        "If the data is copied once and then stays on the device, this many calls repay one "
        "upload and download. There is a column for each way of copying."
    ]
    for same in group_by(found, opponents).values():
        rows = []
        for (kernel, type_name), line in group_by(same, lambda o: (o.kernel, o.type)).items():
            # The largest of the sizes that ran in the most data modes.
            at = group_pairs((p.n, (one.data, p)) for one in line for p in one.points)
            points = dict(max(at.values(), key=lambda modes: (len(modes), modes[0][1].n)))
            first = next(iter(points.values()))
            rows.append(
                [
                    f"{kernel} {type_name}",
                    units.count(first.n),
                    units.seconds(first.cpu_s),
                    units.seconds(first.resident_s),
                    *(calls(points[m].calls) if m in points else "" for m in DATA_MODES[1:]),
                ]
            )
        header = ["kernel", "size", "CPU call", f"{device_noun(*same)} call", *DATA_MODES[1:]]
        caption = f"{opponents(same[0])}.{fairness_warning(*same)}"
        blocks.append(table(header, "lrrrlll", rows, caption))
    return Section("Reuse", blocks if found else [], detail=True)


def launch(found: list[LaunchCost]) -> Section:
    rows = [
        [
            " ".join([cost.kernel, cost.type, *names.unusual(cost.variant)]),
            cost.backend,
            units.count(cost.n),
            *(
                units.seconds(cost.time_s[m].value) if m in cost.time_s else ""
                for m in LAUNCH_MODES
            ),
        ]
        for cost in found
    ]
    header = ["kernel", "on", "size", *LAUNCH_MODES]
    caption = "This is the time of a call that has almost nothing to do, in each launch mode."
    if any(cost.kind == "custom" for cost in found):
        caption = "This is the time of a call at the smallest size that was launched in batches."
    return Section("Launch cost", [table(header, "llrrrr", rows, caption)], detail=True)


def _sentences(found: list[BreakEven]) -> list[str]:
    main = [one for one in found if one.is_main]
    sentences = []
    for chosen in representatives(main):
        modes = {
            one.data: one for one in main if (one.kernel, one.type) == (chosen.kernel, chosen.type)
        }
        copied = next((modes[name] for name in ("pinned", "pageable") if name in modes), None)
        clauses = []
        if "resident" in modes:
            clauses.append(f"{_wins(modes['resident'])} if the data stays on it")
        if copied:
            clauses.append(f"{_wins(copied)} if each call copies from {copied.data} memory")
        if clauses:
            noun = device_noun(chosen)
            caution = engine_warning(*filter(None, (modes.get("resident"), copied)))
            sentences.append(f"For {chosen.kernel}, the {noun} {', and '.join(clauses)}.{caution}")
    return sentences


def _wins(found: BreakEven) -> str:
    def size(n: int) -> str:
        forms = {"vector": "{} elements", "matrix": "order {}"}
        return forms.get(found.kind, "size {}").format(units.count(n))

    if found.verdict == "never":
        return f"does not win at {size(found.largest)}"
    wins = "wins" if found.high is not None else "may win, within the noise,"
    return f"{wins} {'already at' if found.verdict == 'always' else 'from'} {size(found.size or 0)}"
