"""Logarithmic axes whose ticks read as the tables do. Call these after drawing."""

import math
from typing import Callable

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from oxbench.render import digits, units
from oxbench.render.powers import TIMES, superscript
from oxbench.results.estimate import Estimate


def plain(value: float) -> str:
    if 1e-3 <= value < 1e5 or not math.log10(value).is_integer():
        return f"{value:g}"
    return superscript(10, round(math.log10(value)))


def power_of_two(value: float) -> str:
    if value > 16384 and math.log2(value).is_integer():
        return superscript(2, round(math.log2(value)))
    if value < 1e5:
        return f"{value:g}"
    factor, exponent = f"{value:.1e}".split("e")
    return f"{float(factor):g}{TIMES}{superscript(10, int(exponent))}"


def time_tick(value: float) -> str:
    return units.seconds(value, digits=False)


def log_y(axes: Axes, label: str, name: Callable[[float], str] = plain) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    if high < 4 * low:
        low, high = low / 2, high * 2
        axes.set_ylim(low, high)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 2, 5) if high < 100 * low else (1,)
    ticks = [step * 10.0**decade for decade in decades for step in steps]
    _set_ticks(axes.yaxis, [tick for tick in ticks if low <= tick <= high], name, most=9)
    axes.set_ylabel(label)


def log_x(axes: Axes, label: str, name: Callable[[float], str] = power_of_two) -> None:
    axes.set_xscale("log", base=2)
    low, high = axes.get_xlim()
    powers = range(math.ceil(math.log2(low)), math.floor(math.log2(high)) + 1)
    if len(powers) > 1:
        stride = math.ceil(len(powers) / 7)
        ticks = [2.0**power for power in powers if power % stride == 0]
        _set_ticks(axes.xaxis, ticks, name, most=8)
    else:
        _set_ticks(axes.xaxis, list(axes.dataLim.intervalx), lambda end: f"{end:.10g}", most=2)
    axes.set_xlabel(label)


def in_unit(axis: Axis, highest: Estimate, unit: str) -> None:
    """Names an axis of rates, and its ticks, in the unit that the text gives the highest."""
    shown, unit = digits.in_unit(highest, unit)
    scale = shown.value / highest.value
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value * scale:g}"))
    axis.set_label_text(unit)


def rate_x(axes: Axes, highest: Estimate, unit: str) -> None:
    """For horizontal bars, with room for the text of the longest."""
    axes.set_xlim(0, 1.35 * highest.high)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(False, axis="y")
    in_unit(axes.xaxis, highest, unit)


def size_label(kind: str) -> str:
    return {"vector": "elements", "matrix": "matrix order n"}.get(kind, "size")


def size_x(axes: Axes, kind: str) -> None:
    log_x(axes, size_label(kind))


def mark_x(axes: Axes, marks: dict[str, float]) -> None:
    """Dotted lines, named above the axes, for those of the marks that lie in view."""
    low, high = axes.get_xlim()
    named_up_to = 0.0
    inches = axes.figure.bbox.width / axes.figure.dpi - 0.8  # less the y axis
    character = 0.5 * rcParams["font.size"] / 72 / inches
    for name, x in sorted(marks.items(), key=lambda mark: mark[1]):
        if not low < x < high:
            continue
        axes.axvline(x, color="#999999", linestyle=":", linewidth=1, zorder=0)
        place, half_width = (
            math.log(x / low) / math.log(high / low),
            character * (len(name) + 1) / 2,
        )
        crowded = place - half_width < named_up_to
        axes.annotate(
            name,
            (x, 1),
            xycoords=("data", "axes fraction"),
            xytext=(0, 12 if crowded else 2),
            textcoords="offset points",
            ha="center",
            fontsize="small",
            color="#555555",
        )
        if not crowded:
            named_up_to = place + half_width


def _set_ticks(axis: Axis, ticks: list[float], name: Callable[[float], str], most: int) -> None:
    axis.set_major_locator(FixedLocator(ticks[:: math.ceil(len(ticks) / most) or 1]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: name(value)))
    axis.set_minor_locator(NullLocator())
