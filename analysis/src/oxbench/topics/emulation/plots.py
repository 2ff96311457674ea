"""Rate against error, for the emulated GEMM, the native one and the vendor's."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from oxbench.render import axes as ax
from oxbench.render import digits, names
from oxbench.render.canvas import BLACK, BLUE, RED, Plot
from oxbench.topics.emulation.cases import Emulation, best_by_backend
from oxbench.topics.emulation.summary import Findings, problem

# The vendor's mark is a ring, since the native one often lies in the same place.
_LOOKS: dict[str, dict[str, Any]] = {
    "emulated": {"color": RED, "marker": "D", "markersize": 7},
    "native": {"color": BLUE, "marker": "o", "markersize": 5},
    "vendor": {"color": BLACK, "marker": "o", "markersize": 10, "markerfacecolor": "none"},
}


def plot_rate_against_error(findings: Findings) -> list[Plot]:
    plots = []
    for best in best_by_backend(findings.emulation):
        if shown := [one for one in best if one.relative_error > 0]:
            on = names.backend_and_counts(shown[0].row)
            problems = names.joined([problem(one) for one in shown])
            caption = f"The points are of {problems}. Higher and further left is better."
            draw = partial(_draw_rate_against_error, shown)
            plots.append(Plot(f"emulation on {shown[0].backend}", f"gemm on {on}", draw, caption))
    return plots


def _draw_rate_against_error(shown: list[Emulation], axes: Axes) -> None:
    for one in shown:
        own = (one.relative_error, one.rate.value)
        points = {"emulated": own}
        for name, rival in (("native", one.native), ("vendor", one.vendor)):
            if rival and rival.relative_error > 0:
                points[name] = (rival.relative_error, rival.rate.value)
        for name, point in points.items():
            axes.plot(*zip(own, point), color="#bbbbbb", linewidth=0.8, zorder=1)
            axes.plot(*point, linestyle="", label=name, **_LOOKS[name])
        text = f"{one.type}\n{digits.rate(one.rate, one.unit)}"
        axes.annotate(text, own, (0, 8), textcoords="offset points", ha="center", size="small")
    axes.set_xscale("log")
    axes.margins(y=0.25)
    low, high = axes.get_xlim()
    axes.set_xlim(low / 10, high * 4)  # so that a power of ten is in view
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: ax.plain(value)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("relative error")
    ax.in_unit(axes.yaxis, max(one.rate for one in shown), shown[0].unit)


FAMILIES = [(110, "Rate against error", plot_rate_against_error)]
