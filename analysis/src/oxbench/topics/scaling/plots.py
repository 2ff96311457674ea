"""Speed-up and efficiency, against the ideal."""

import math
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from oxbench.render import axes as ax
from oxbench.render.canvas import GREY, Lead, Plot, band, legend_label, look
from oxbench.topics.disturbed import marked
from oxbench.topics.scaling import summary
from oxbench.topics.scaling.curves import ScalingCurve, find_scaling
from oxbench.topics.scaling.summary import Findings

_MOST_CURVES = 6


def plot_curves(findings: Findings) -> list[Plot]:
    plots = []
    system = findings.system
    curves = find_scaling(system.plotted_rows) if system.much_disturbed else findings.scaling
    quoted = summary.widest(curves)
    for same in summary.by_study(curves):
        study = summary.study(same[0])
        caption = f"The baseline is {summary.baseline(same[0])}."
        for start in range(0, len(same), _MOST_CURVES):
            shown = same[start : start + _MOST_CURVES]
            draw = partial(_draw_curves, shown)
            lead = Lead.CURVE if start == 0 and same[0] is quoted[0] else None
            plot = Plot(study, study, draw, caption, panels=2, height=4.4, lead=lead)
            plots.append(marked(plot, [point.notes for curve in shown for point in curve.points]))
    return plots


def _draw_curves(shown: list[ScalingCurve], speedups: Axes, efficiencies: Axes) -> None:
    for index, curve in enumerate(shown):
        counts = [point.count for point in curve.points]
        label = legend_label(summary.label(curve))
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


FAMILIES = [(300, "Scaling", plot_curves)]
