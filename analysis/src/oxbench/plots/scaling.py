"""Scaling against the ideal, and each rank's own time."""

from __future__ import annotations

import math
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oxbench.findings import Findings
from oxbench.findings.scaling import ScalingCurve
from oxbench.render import axes as ax
from oxbench.render import names
from oxbench.render.canvas import BLACK, BLUE, GREY, RED, Plot, band, legend_label, look
from oxbench.topics.health.outliers import PeerGroup
from oxbench.wording import scaling

_MOST_CURVES = 6


def curves(findings: Findings) -> list[Plot]:
    plots = []
    for same in scaling.by_study(findings.scaling):
        study = scaling.study(same[0])
        caption = f"The baseline is {scaling.baseline(same[0])}."
        for start in range(0, len(same), _MOST_CURVES):
            draw = partial(_draw_curves, same[start : start + _MOST_CURVES])
            plots.append(Plot(study, study, draw, caption, panels=2, height=4.6))
    return plots


def _draw_curves(shown: list[ScalingCurve], speedups: Axes, efficiencies: Axes) -> None:
    for index, curve in enumerate(shown):
        counts = [point.count for point in curve.points]
        label = legend_label(scaling.label(curve))
        band(speedups, counts, [p.speedup for p in curve.points], label=label, **look(index))
        band(efficiencies, counts, [p.efficiency for p in curve.points], **look(index))
    points = max((curve.points for curve in shown), key=lambda points: points[-1].count)
    first, last = points[0].count, points[-1].count
    speedups.plot([first, last], [1, last / first], "--", color=GREY, label="ideal", zorder=1)
    efficiencies.axhline(1, linestyle="--", color=GREY, zorder=1)
    ax.log_x(efficiencies, shown[0].over)
    ax.log_y(speedups, "speed-up")
    efficiencies.set_ylabel("efficiency")
    efficiencies.set_ylim(0, max(1.1, efficiencies.get_ylim()[1]))
    efficiencies.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    # A boundary lies between the last count on some nodes and the first that needs more.
    boundaries = {
        f"{after.nodes} nodes": math.sqrt(before.count * after.count)
        for before, after in zip(points, points[1:])
        if after.nodes > before.nodes
    }
    marks = dict(list(boundaries.items())[:: math.ceil(len(boundaries) / 8) or 1])
    ax.mark_x(speedups, marks)
    for x in marks.values():
        efficiencies.axvline(x, color=GREY, linestyle=":", linewidth=1, zorder=0)


def node_check(findings: Findings) -> list[Plot]:
    plots = []
    for group in findings.node_check.groups:
        case = names.cases([group.members[0].entry.row.case._replace(scaling="strong")])
        case += f", {group.of} run" if group.of else ""
        plots.append(Plot(f"ranks {case}", case, partial(_draw_ranks, group), height=2.6))
    return plots


def _draw_ranks(group: PeerGroup, axes: Axes) -> None:
    shares = [one.entry.seconds / one.usual_s for one in group.members]
    limits = [one.limit_s / one.usual_s for one in group.members]
    for lags, marker, colour, label in ((False, "o", BLUE, "keeps up"), (True, "X", RED, "lags")):
        places = [place for place, share in enumerate(shares) if (share > limits[place]) == lags]
        if places:
            axes.plot(places, [shares[p] for p in places], marker, color=colour, label=label, ms=6)
    axes.axhline(1, color=BLACK, linewidth=1, label="the same slot's median")
    edges = [place - 0.5 for place in range(len(shares) + 1)]
    axes.stairs(limits, edges, baseline=None, color=GREY, linestyle="--", label="limit")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="ranks, host by host", ylabel="time over the median")
    axes.set(xlim=(-0.5, len(shares) - 0.5), ylim=(0, 1.15 * max(*shares, *limits)))
