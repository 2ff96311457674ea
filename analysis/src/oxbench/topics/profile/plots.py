"""Where the time goes, how long calls take, and two profiles side by side."""

from __future__ import annotations

import math
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import BLACK, BLUE, GREY, ORANGE, SKY, Plot, look
from oxbench.render.terminal import printable
from oxbench.topics.profile.breakdown import OUTSIDE, Breakdown, Line
from oxbench.topics.profile.names import cut
from oxbench.topics.profile.pairs import pair_kernels

_MOST_KERNELS = 12
_NAME_WIDTH = 32
_COLOURS = {"copies": ORANGE, "fences": BLACK, OUTSIDE: GREY}
_Times = tuple[str, tuple[float, float]]


def plot_families(profiles: list[Breakdown]) -> list[tuple[str, list[Plot]]]:
    families = [(profile.path, _plots(profile)) for profile in profiles]
    if len(profiles) == 2:
        families.insert(0, ("Side by side", [_side_by_side(profiles[0], profiles[1])]))
    return families


def _plots(profile: Breakdown) -> list[Plot]:
    top, rest = profile.kernels[:_MOST_KERNELS], profile.kernels[_MOST_KERNELS:]
    bars = [(line.name, line.self_s, BLUE) for line in top]
    if rest:
        bars.append((units.plural(len(rest), "other kernel"), sum(k.self_s for k in rest), SKY))
    bars += [
        (p, profile.parts_s[p], colour) for p, colour in _COLOURS.items() if profile.parts_s[p]
    ]
    draw = partial(_draw_shares, profile, bars)
    plots = [Plot(f"time {profile.path}", "Where the time goes", draw, height=height_of(len(bars)))]
    if ended := [line for line in top if line.min_s > 0]:
        caption = "The dot is the median, the bar holds 90% of the calls, and the line all of them."
        draw, height = partial(_draw_spreads, ended), height_of(len(ended))
        plots.append(
            Plot(f"calls {profile.path}", "How long a call takes", draw, caption, 1, height)
        )
    return plots


def _side_by_side(first: Breakdown, second: Breakdown) -> Plot:
    times = [("the whole run", (first.elapsed_s, second.elapsed_s))]
    times += [(pair.name, pair.self_s) for pair in pair_kernels(first, second)[:_MOST_KERNELS]]
    times += [(part, (first.parts_s[part], second.parts_s[part])) for part in _COLOURS]
    times = [one for one in times if any(one[1])]
    labels = [f"A: {first.path}", f"B: {second.path}"]
    draw = partial(draw_pairs, times, labels, "time of all calls")
    return Plot("side by side", "Time in each profile", draw, height=height_of(len(times)))


def _draw_shares(profile: Breakdown, bars: list[tuple[str, float, str]], axes: Axes) -> None:
    shares = [100 * profile.share(seconds) for _, seconds, _ in bars]
    drawn = axes.barh(range(len(bars)), shares, color=[colour for _, _, colour in bars])
    axes.bar_label(drawn, [units.seconds(seconds) for _, seconds, _ in bars], padding=3, fontsize=8)
    axes.margins(x=0.2)
    axes.set_xlabel("share of the run, %")
    _name_rows(axes, [name for name, _, _ in bars])


def _draw_spreads(lines: list[Line], axes: Axes) -> None:
    for y, line in enumerate(lines):
        axes.plot([line.min_s, line.max_s], [y, y], color=GREY, linewidth=0.8)
        axes.plot([line.p5_s, line.p95_s], [y, y], color=SKY, linewidth=6, solid_capstyle="butt")
        axes.plot(line.median_s, y, "o", color=BLACK)
    _time_x(axes, "time of one call")
    _name_rows(axes, [line.name for line in lines])


def draw_pairs(times: list[_Times], labels: list[str], axis: str, axes: Axes) -> None:
    for y, (_, both) in enumerate(times):
        if all(both):
            axes.plot(both, [y, y], color=GREY, linewidth=0.8)
    for side, label in enumerate(labels):
        seconds = [both[side] or math.nan for _, both in times]
        axes.plot(seconds, range(len(times)), linestyle="", label=label, **look(side))
    _time_x(axes, axis)
    _name_rows(axes, [name for name, _ in times])


def _time_x(axes: Axes, label: str) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(10.0 ** math.floor(math.log10(low)), 10.0 ** math.ceil(math.log10(high)))
    axes.xaxis.set_major_locator(LogLocator(numticks=6))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: ax.time_tick(value)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(label)


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [printable(cut(n, _NAME_WIDTH)) for n in names], fontsize=8)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)


def height_of(rows: int) -> float:
    return 1.1 + 0.21 * rows
