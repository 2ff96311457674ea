"""Scaling curves: one line each, in one table per study."""

import math

from oxbench.grouping import distinct, group_by
from oxbench.render import names, units
from oxbench.render.document import Block, Section, Table, table
from oxbench.results.rows import is_threaded
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings, representatives
from oxbench.topics.scaling.curves import ScalingCurve, ScalingPoint, find_scaling

_MOST_COUNTS = 7


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.scaling = find_scaling(system.rows)

    def answer(self) -> list[str]:
        return [_sentence(self.scaling)]

    def sections(self) -> Placed:
        return [(190, scaling(self.scaling))]


def study(curve: ScalingCurve) -> str:
    """Curves with the same words here share a table and a plot."""
    details = [curve.backend]
    if curve.baseline_ranks > 1 or curve.over == "ranks":
        details += names.unusual(curve.placement)
    kind = f"{curve.scaling.capitalize()} scaling over ranks"
    return f"{kind if curve.over == 'ranks' else 'Scaling over threads'} ({', '.join(details)})"


def baseline(curve: ScalingCurve) -> str:
    ranks = units.plural(curve.baseline_ranks, "rank")
    threads = units.plural(curve.baseline_threads, "thread")
    if not is_threaded(curve.device, curve.backend):
        return ranks
    one_rank = curve.over == "threads" and curve.baseline_ranks == 1
    return threads if one_rank else f"{ranks} of {threads}"


def label(curve: ScalingCurve) -> str:
    return " ".join([curve.kernel, curve.type, names.size(curve.kind, curve.shape), *modes(curve)])


def modes(curve: ScalingCurve) -> list[str]:
    words = []
    if curve.kind == "custom" and curve.scaling == "weak" and curve.baseline_ranks > 1:
        words.append(f"(in all, on {curve.baseline_ranks} ranks)")
    words += names.unusual(curve.variant, curve.data, curve.launch)
    if curve.mpi_buffers not in ("", "host"):
        words.append(f"via {curve.mpi_buffers}")
    return words


def by_study(curves: list[ScalingCurve]) -> list[list[ScalingCurve]]:
    return list(group_by(curves, lambda curve: (study(curve), baseline(curve))).values())


def widest(curves: list[ScalingCurve]) -> list[ScalingCurve]:
    """The study that the answer quotes."""
    return max(by_study(curves), key=lambda same: max(c.points[-1].count for c in same), default=[])


def scaling(curves: list[ScalingCurve]) -> Section:
    blocks: list[Block] = [
        "Each numbered column gives the efficiency at that many ranks or threads: 100% means that "
        "the rate grew in proportion. The speed-up, the Karp-Flatt serial fraction and the share "
        "of time in communication (comm.) are those at the largest count.",
        *map(_table, by_study(curves)),
    ]
    if any(curve.points[-1].communication_share_of_loss >= 0 for curve in curves):
        blocks.append(
            'A call takes longer than perfect scaling would allow, and "of loss" is the share of '
            "that extra time which the ranks spent waiting for messages. It includes waiting for "
            "a slower rank, so the network explains at most this much. The rest is lost while the "
            "ranks compute."
        )
    if any(curve.points[-1].no_serial_fraction for curve in curves):
        blocks.append(
            "There is no serial fraction for a slowdown, for a superlinear speed-up, or where the "
            "times are too noisy."
        )
    return Section("Scaling", blocks if curves else [])


def _serial_fraction(point: ScalingPoint) -> str:
    if math.isnan(point.serial_fraction):
        return point.no_serial_fraction
    return f"{100 * point.serial_fraction:.1f}%"


def _table(curves: list[ScalingCurve]) -> Table:
    counts = sorted({point.count for curve in curves for point in curve.points[1:]})
    counts = counts[:: -math.ceil(len(counts) / _MOST_COUNTS)][::-1]
    rows = []
    for curve in curves:
        efficiency = {point.count: units.percent(point.efficiency.value) for point in curve.points}
        last = curve.points[-1]
        notes = distinct(note for point in curve.points for note in point.notes)
        rows.append(
            [
                label(curve),
                *(efficiency.get(count, "") for count in counts),
                units.ratio_with_interval(last.speedup),
                _serial_fraction(last),
                units.percent(last.communication_share),
                units.percent(last.communication_share_of_loss),
                ", ".join(notes),
            ]
        )
    first = curves[0]
    per_rank = "size per rank" if first.scaling != "strong" else "size"
    figures = ["speed-up", "serial", "comm.", "of loss"]
    header = [f"kernel, {per_rank}", *map(str, counts), *figures, "notes"]
    caption = f"{study(first)}: efficiency against {baseline(first)}."
    return table(header, "l" + "r" * (len(counts) + len(figures)) + "l", rows, caption)


def _sentence(curves: list[ScalingCurve]) -> str:
    if not curves:
        return ""
    same = widest(curves)
    by_size = sorted(same, key=lambda curve: (curve.points[-1].count, curve.shape), reverse=True)
    clauses = [
        f"{curve.kernel} keeps {units.percent(curve.points[-1].efficiency.value)} of the ideal "
        f"speed on {curve.points[-1].count} {curve.over}"
        for curve in representatives(by_size)
    ]
    first = same[0]
    return f"{study(first)}, from {baseline(first)}: {names.listed(clauses)}."
