"""When the GPU pays: break-even, reuse, the phases of an offloaded call, and launch cost."""

import math
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from oxbench.grouping import distinct, group_by
from oxbench.render import axes as ax
from oxbench.render import names
from oxbench.render.canvas import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    HATCHES,
    ORANGE,
    Lead,
    Plot,
    band,
    dashes,
    look,
)
from oxbench.results.choosing import fastest_by_size, longest_sweep, position
from oxbench.results.rows import DATA_MODES, LAUNCH_MODES, Row
from oxbench.topics.findings import representatives
from oxbench.topics.offload import summary
from oxbench.topics.offload.break_even import BreakEven
from oxbench.topics.offload.launch import LaunchCost
from oxbench.topics.offload.reuse import Reuse
from oxbench.topics.offload.summary import Findings
from oxbench.topics.offload.sweep_pairs import BEST_CPU, ONE_THREAD, TEXTBOOK

_MARKS = "A dotted line marks the first winning size, and a ring where the curves cross."


def plot_break_even(findings: Findings) -> list[Plot]:
    plots = []
    fenced = [one for one in findings.break_even if one.launch == "fenced"]
    quoted = representatives([one for one in fenced if one.is_main])
    for (kernel, type_name, _), same in group_by(
        fenced, lambda o: (o.kernel, o.type, o.gpu)
    ).items():
        against = group_by(same, lambda one: one.against)
        for baseline, prefix in ((BEST_CPU, ""), (TEXTBOOK, "textbook ")):
            if break_evens := against.get(baseline):
                one_thread = against.get(ONE_THREAD, []) if baseline == BEST_CPU else []
                is_quoted = any(one in quoted for one in break_evens)
                plots.append(
                    Plot(
                        f"break-even {prefix}{kernel} {type_name}",
                        f"{kernel} {type_name}: {summary.opponents(break_evens[0])}",
                        partial(_draw_break_even, break_evens, one_thread),
                        caption=_MARKS * any(one.crossing for one in break_evens)
                        + summary.fairness_warning(*break_evens),
                        panels=2,
                        height=4.4,
                        lead=Lead.CURVE if is_quoted else None,
                    )
                )
    return plots


def _mode_look(data: str) -> dict[str, Any]:
    return look(position(data, DATA_MODES)[0])


def _draw_break_even(
    break_evens: list[BreakEven], one_thread: list[BreakEven], times: Axes, ratios: Axes
) -> None:
    alone = break_evens[0].against == TEXTBOOK
    for found, label, style in (
        (break_evens, "one thread" if alone else "best", {"color": BLACK, "linewidth": 2}),
        (one_thread, "one thread", {"color": GREY, "linestyle": "--"}),
    ):
        if cpu := fastest_by_size(row for one in found for _, row in one.by_size):
            band(
                times, list(cpu), [row.time for row in cpu.values()], label=f"CPU, {label}", **style
            )
    for one in break_evens:
        sizes, style = [gpu.n for gpu, _ in one.by_size], _mode_look(one.data)
        outcome = summary.winning_sizes(one).split(" (")[0].split(",")[0]
        outcome = f"from {outcome}" if one.verdict == "from" else outcome
        label = f"{summary.device_noun(one)}, {one.data}: {outcome}"
        band(times, sizes, [gpu.time for gpu, _ in one.by_size], label=label, **style)
        band(ratios, sizes, one.speedups, **style)
        if one.crossing and one.size:
            for panel in (times, ratios):
                panel.axvline(one.size, color=style["color"], linestyle=":", linewidth=1)
            ratios.plot(one.crossing, 1, "o", markersize=9, fillstyle="none", color=style["color"])
    ratios.axhline(1, color=BLACK, linewidth=1)
    ax.size_x(ratios, break_evens[0].kind)
    ax.log_y(times, "time per call", ax.time_tick)
    ax.log_y(ratios, f"{summary.device_noun(*break_evens)} speed-up\n(above 1 it wins)")


def plot_reuse(findings: Findings) -> list[Plot]:
    def repaid(one: Reuse) -> int:
        return sum(math.isfinite(point.calls.value) for point in one.points)

    curves = [one for one in findings.reuse if repaid(one) > 1 and one.data != "pipelined"]
    groups = group_by(curves, lambda one: (one.kernel, summary.opponents(one)))
    return [
        Plot(
            f"reuse {kernel}",
            f"{kernel}: calls that repay a round trip",
            partial(_draw_reuse, same),
            f"{opponents}. A curve skips the sizes at which the CPU wins even on resident data.",
        )
        for (kernel, opponents), same in groups.items()
    ]


def _draw_reuse(curves: list[Reuse], axes: Axes) -> None:
    finite = [value for one in curves for p in one.points for value in p.calls if value < math.inf]
    for one in curves:
        # NaN breaks the curve where no reuse helps; an open interval reaches the top.
        calls = [
            p.calls._replace(high=min(p.calls.high, max(finite)))
            if p.calls.value < math.inf
            else p.calls.scaled(math.nan)
            for p in one.points
        ]
        index = distinct(curve.type for curve in curves).index(one.type)
        band(
            axes,
            [point.n for point in one.points],
            calls,
            label=f"{one.type} {one.data}",
            linestyle=dashes(index),
            markerfacecolor="white" if index else None,
            **_mode_look(one.data),
        )
    ax.size_x(axes, curves[0].kind)
    ax.log_y(axes, "calls on resident data")


def plot_phases(findings: Findings) -> list[Plot]:
    timed = [
        row
        for row in findings.system.rows
        if row.in_size_sweep and row.upload_s + row.compute_s + row.download_s > 0
    ]
    plots = []
    sweeps = group_by(timed, lambda row: (row.kernel, row.type, row.device))
    for (kernel, type_name, _), same in sweeps.items():
        modes = [longest_sweep(r) for r in group_by(same, lambda r: r.data).values()]
        title = f"{kernel} {type_name}: where an offloaded call spends its time"
        draw = partial(_draw_phases, modes)
        name = f"phases {kernel} {type_name}"
        plots.append(Plot(name, title, draw, panels=len(modes), height=1.2 + 1.2 * len(modes)))
    return plots


def _draw_phases(modes: list[list[Row]], *panels: Axes) -> None:
    # A second sweep adds sizes to some modes only, which would leave gaps in the others.
    each = [{row.n for row in rows} for rows in modes]
    common = set.intersection(*each)
    sizes = sorted(common if len(common) > 1 else set.union(*each))
    sizes = sizes[:: -math.ceil(len(sizes) / 30)][::-1]
    for rows, axes in zip(modes, panels):
        rows = [row for row in rows if row.n in sizes]
        stacks = [(row.upload_s, row.compute_s, row.download_s) for row in rows]
        looks = (("upload", BLUE), ("kernel", ORANGE), ("download", GREEN))
        for phase, (label, colour) in enumerate(looks):
            axes.bar(
                [sizes.index(row.n) for row in rows],
                [stack[phase] / sum(stack) for stack in stacks],
                bottom=[sum(stack[:phase]) / sum(stack) for stack in stacks],
                label=label,
                color=colour,
                hatch=HATCHES[(1, 0, 2)[phase]],
                edgecolor="white",
                linewidth=0,
            )
        axes.set(ylim=(0, 1), yticks=(0, 0.5, 1), ylabel=rows[0].data if rows else "")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(False)
    shown = range(len(sizes) - 1, -1, -math.ceil(len(sizes) / 7))
    panels[-1].set_xticks(shown, [ax.power_of_two(sizes[index]) for index in shown])
    panels[-1].set_xlabel(ax.size_label(modes[0][0].kind))


def plot_launch(findings: Findings) -> list[Plot]:
    def title(cost: LaunchCost) -> str:
        return " ".join([cost.kernel, cost.type, *names.unusual(cost.variant), "on", cost.backend])

    return [
        Plot(f"launch {title(cost)}", f"Launch modes: {title(cost)}", partial(_draw_launch, cost))
        for cost in findings.launch
        if len({row.n for row in cost.sweep if row.launch != "fenced"}) > 1
    ]


def _draw_launch(cost: LaunchCost, axes: Axes) -> None:
    largest = max(row.n for row in cost.sweep if row.launch != "fenced")
    for mode, rows in group_by(cost.sweep, lambda row: row.launch).items():
        curve = fastest_by_size(row for row in rows if row.n <= largest)
        style = look(position(mode, LAUNCH_MODES)[0])
        band(axes, list(curve), [row.time for row in curve.values()], label=mode, **style)
    ax.size_x(axes, cost.kind)
    ax.log_y(axes, "time per call", ax.time_tick)


FAMILIES = [
    (200, "CPU against GPU", plot_break_even),
    (210, "Reuse", plot_reuse),
    (220, "Upload, kernel and download", plot_phases),
    (230, "Launch cost", plot_launch),
]
