"""Rates during a burn-in, each node's trend, each rank's own time, and the matrix of links."""

import math
from datetime import datetime, timezone
from functools import partial
from operator import attrgetter
from statistics import median
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter
from numpy.typing import NDArray

from oxbench.grouping import group_by
from oxbench.render import names, units
from oxbench.render.canvas import BLACK, BLUE, GREY, RED, Lead, Plot, band, legend_label, look
from oxbench.render.terminal import printable
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.topics.health.burn_in import BurnIn, Load
from oxbench.topics.health.burn_in_wording import load_name
from oxbench.topics.health.link_wording import figure, scope
from oxbench.topics.health.links import End, LinkFault, LinkGroup, slowdown
from oxbench.topics.health.outliers import History, PeerGroup
from oxbench.topics.health.summary import Findings
from oxbench.topics.health.trends import dated_histories
from oxbench.topics.network.summary import memory

_SENSORS = {"gpu_temperature_c": "temperature, °C", "power_w": "power, W"}
_MOST_NAMED = 6
_MOST_VECTOR_POINTS = 5000
_MOST_CELLS = 64
_MOST_TICKS = 16
_MOST_FIGURES = 8


def plot_burn_ins(findings: Findings) -> list[Plot]:
    plots = []
    for burn_in in findings.burn_ins:
        dated = (x for x in burn_in.loads if all(math.isfinite(r.started_s) for r in x.turns))
        for backend, loads in group_by(dated, lambda load: load.case.backend).items():
            times = [time for load in loads for row in load.turns for time in row.rank_times]
            sensors = [name for name in _SENSORS if any(getattr(t, name) > 0 for t in times)]
            if not sensors and not any(load.first_rate > 0 for load in loads):
                continue
            title = f"Burn-in on {backend}, {burn_in.started[:10]}"
            caption = "Lines are the median rank, and bands reach the lowest and the highest. "
            caption = caption * (burn_in.ranks > 1) + "Disturbed turns have no rate."
            draw = partial(_draw_burn_in, burn_in, loads, sensors)
            panels = 1 + len(sensors)
            plots.append(Plot(title, title, draw, caption, panels, height=1.4 + 1.4 * panels))
    return plots


def _draw_burn_in(
    burn_in: BurnIn, loads: list[Load], sensors: list[str], rates: Axes, *others: Axes
) -> None:
    begun = min(row.started_s for load in loads for row in load.turns)
    long_run = burn_in.duration_s
    scale, unit = (3600, "hours") if long_run > 7200 else (60, "minutes")
    scale, unit = (scale, unit) if long_run > 120 else (1, "seconds")

    def spread(axes: Axes, turns: list[tuple[Row, list[float]]], **style: Any) -> None:
        known = [(row, [value for value in own if value > 0]) for row, own in turns]
        x = [(row.started_s + row.duration_s / 2 - begun) / scale for row, own in known if own]
        band(axes, x, [Estimate(median(v), min(v), max(v)) for _, v in known if v], **style)

    for index, load in enumerate(loads):
        calm = [(row, _rank_seconds(row)) for row in load.turns if not row.disturbances]
        first_s = 1 / median(1 / seconds for seconds in calm[0][1]) if calm else math.nan
        shares = [(row, [first_s / seconds for seconds in own]) for row, own in calm]
        spread(rates, shares, label=legend_label(load_name(load)), **look(index))
        for axes, name in zip(others, sensors):
            values = [(row, list(map(attrgetter(name), row.rank_times))) for row in load.turns]
            spread(axes, values, **look(index))
            axes.set_ylabel(_SENSORS[name])
    for row in burn_in.rows:
        if row.status == "failed" and row.backend == loads[0].case.backend:
            when = (row.started_s - begun) / scale
            rates.axvline(when, color=BLACK, linestyle="--", linewidth=1, label="wrong call")
    _percent_y(rates, "rate over the first")
    (rates, *others)[-1].set(xlabel=unit, xlim=(0, None))


def _rank_seconds(row: Row) -> list[float]:
    own = [time.time_median_s for time in row.rank_times if time.time_median_s > 0]
    return own or [row.time_median_s]


def _percent_y(axes: Axes, label: str) -> None:
    low, high = axes.get_ylim()
    axes.set(ylabel=label, ylim=(min(low, 0.8), max(high, 1.1)))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def plot_trends(findings: Findings) -> list[Plot]:
    lagging = [(outlier.host, outlier.gpu_uuid) for outlier in findings.node_check.outliers]
    plots = []
    for histories in dated_histories(findings.node_check):
        case = names.cases([histories[0][0].row.case._replace(scaling="strong", ranks=1)])
        draw = partial(_draw_trends, histories, lagging)
        plots.append(Plot(f"trend {case}", case, draw, "Each line is one rank's place in a node."))
    return plots


def _draw_trends(histories: list[History], lagging: list[tuple[str, str]], axes: Axes) -> None:
    usual_s = median(entry.seconds for history in histories for entry in history)

    def line(history: History) -> list[tuple[float, float]]:
        days = [datetime.fromtimestamp(entry.row.started_s, timezone.utc) for entry in history]
        numbers = date2num(days)  # type: ignore[no-untyped-call]
        return list(zip(numbers, (usual_s / entry.seconds for entry in history)))

    devices = group_by(histories, lambda history: history[0].device)
    named = list(devices) if len(devices) <= _MOST_NAMED else [d for d in lagging if d in devices]
    for index, (host, uuid) in enumerate(named[:_MOST_NAMED]):
        for history in devices.pop((host, uuid)):
            label = legend_label(f"{host} {uuid[:12]}".strip())
            every = max(1, len(history) // 16)
            axes.plot(*zip(*line(history)), label=label, markevery=every, **look(index))
    if rest := [line(history) for own in devices.values() for history in own]:
        lines = LineCollection(rest, colors=GREY, linewidths=0.6, alpha=0.5, zorder=1)
        lines.set(
            label="others" * bool(named), rasterized=sum(map(len, rest)) > _MOST_VECTOR_POINTS
        )
        axes.add_collection(lines)
        axes.autoscale_view()
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    _percent_y(axes, "speed over the median of all")


def plot_ranks(findings: Findings) -> list[Plot]:
    plots = []
    for group in findings.node_check.groups:
        case = names.cases([group.members[0].entry.row.case._replace(scaling="strong")])
        case += f", {group.of} run" if group.of else ""
        lead = Lead.FAULT if any(m.entry.seconds > m.cutoff_s for m in group.members) else None
        plots.append(Plot(f"ranks {case}", case, partial(_draw_ranks, group), "", 1, 2.6, lead))
    return plots


def _draw_ranks(group: PeerGroup, axes: Axes) -> None:
    shares = [one.entry.seconds / one.usual_s for one in group.members]
    cutoffs = [one.cutoff_s / one.usual_s for one in group.members]
    for lags, marker, colour, label in ((False, "o", BLUE, "keeps up"), (True, "X", RED, "lags")):
        ranks = [rank for rank, share in enumerate(shares) if (share > cutoffs[rank]) == lags]
        if ranks:
            axes.plot(ranks, [shares[p] for p in ranks], marker, color=colour, label=label, ms=6)
    axes.axhline(1, color=BLACK, linewidth=1, label="the same slot's median")
    edges = [rank - 0.5 for rank in range(len(shares) + 1)]
    axes.stairs(cutoffs, edges, baseline=None, color=GREY, linestyle="--", label="limit")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="ranks, host by host", ylabel="time over the median")
    axes.set(xlim=(-0.5, len(shares) - 0.5), ylim=(0, 1.15 * max(*shares, *cutoffs)))


def plot_link_matrices(findings: Findings) -> list[Plot]:
    plots = []
    for group in findings.links.groups:
        if group.links < 2:
            continue
        title = (
            f"{group.measure.capitalize()} {scope(group)}: {units.byte_size(group.n)} "
            f"from {memory(group.mpi_buffers)}"
        )
        caption = "A slow node or GPU is a dark cross, and a slow link two dark cells. "
        caption += "White cells have no measured link."
        if group.notes:
            caption += f" The rows were {' and '.join(group.notes)}."
        if group.within_node:
            caption += " Each cell is the slowest such link of any node."
        elif group.ends > _MOST_CELLS:
            caption += " Each cell is the slowest link between two runs of neighbouring nodes."
        draw = partial(_draw_matrix, group, findings.links.faults)
        plots.append(Plot(f"links {title}", title, draw, caption, height=4.5))
    return plots


def _draw_matrix(group: LinkGroup, faults: list[LinkFault], axes: Axes) -> None:
    def name(end: End) -> str:
        return f"GPU {end.slot}" if group.within_node else end.host

    ends = {end for link in group.members for end in link.ends}
    names = sorted({name(end) for end in ends}, key=lambda text: (len(text), text))
    per_cell = math.ceil(len(names) / _MOST_CELLS)
    cell = {text: index // per_cell for index, text in enumerate(names)}
    values = np.full((cell[names[-1]] + 1,) * 2, np.nan)
    for link in sorted(group.members, key=lambda link: link.cost):
        a, b = (cell[name(end)] for end in link.ends)
        values[a, b] = values[b, a] = link.value
    _draw_cells(group, values, axes)

    failed = [
        [cell[name(end)] for end in fault.ends]
        for fault in faults
        if fault.failed and (fault.ends[0].slot is not None) == group.within_node
        if (fault.row.backend, fault.row.mpi_buffers) == (group.backend, group.mpi_buffers)
        if all(name(end) in cell for end in fault.ends)
    ]
    if failed:
        a, b = np.array(failed).T
        axes.plot([*a, *b], [*b, *a], "X", color=BLACK, mec="white", ms=8, label="failed")
    step = math.ceil(len(values) / _MOST_TICKS)
    ticks = range(0, len(values), step)
    labels = [_short(names[tick * per_cell]) for tick in ticks]
    axes.set_xticks(ticks, labels, rotation=90, fontsize=8)
    axes.set_yticks(ticks, labels, fontsize=8)
    axes.grid(False)


def _short(name: str) -> str:
    return printable(name).split(".")[0][-16:] if name[:1].isalpha() else printable(name)[-16:]


def _draw_cells(group: LinkGroup, values: NDArray[np.float64], axes: Axes) -> None:
    # The scale reaches the cutoff, so that healthy links stay pale.
    shares = np.vectorize(partial(slowdown, group))(values)
    darkest = max(np.nanmax(shares), slowdown(group, group.cutoff), 2)
    norm = LogNorm(1 / darkest**0.15, darkest)
    image = axes.imshow(shares, colormaps["YlOrRd"], norm, interpolation="nearest")
    usual = figure(group.measure, group.usual)
    bar = axes.figure.colorbar(image, shrink=0.8, label=f"time over the usual ({usual})")
    steps = (1, 1.5, 2, 3, 5) if darkest < 10 else (1, 3)
    bar.locator, bar.minorlocator = LogLocator(subs=steps), NullLocator()
    bar.formatter = FuncFormatter(lambda value, _: f"{value:g}")
    if len(values) <= _MOST_FIGURES:
        for a, b in np.argwhere(np.isfinite(values)):
            text = figure(group.measure, values[a, b]).replace(" ", "\n")
            colour = "white" if norm(shares[a, b]) > 0.6 else BLACK
            axes.text(b, a, text, ha="center", va="center", fontsize=7.5, color=colour)


FAMILIES = [
    (400, "Outliers", plot_ranks),
    (410, "Trends", plot_trends),
    (510, "Links", plot_link_matrices),
    (600, "Burn-in", plot_burn_ins),
]
