"""A burn-in's hours, a node's days, and each rank's own time."""

from __future__ import annotations

import math
from datetime import datetime, timezone
from functools import partial
from operator import attrgetter
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oxbench.grouping import group_by
from oxbench.render import names
from oxbench.render.canvas import BLACK, BLUE, GREY, RED, Plot, band, legend_label, look
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.topics.health.burn_in import BurnIn, Load
from oxbench.topics.health.burn_in_wording import load_name
from oxbench.topics.health.link_plots import matrices
from oxbench.topics.health.outliers import History, PeerGroup
from oxbench.topics.health.summary import Findings
from oxbench.topics.health.trends import dated_histories

_READINGS = {"gpu_temperature_c": "temperature, °C", "power_w": "power, W"}
_MOST_NAMED = 6
_MOST_VECTOR_POINTS = 5000


def burn_ins(findings: Findings) -> list[Plot]:
    plots = []
    for burn_in in findings.burn_ins:
        dated = (x for x in burn_in.loads if all(math.isfinite(r.started_s) for r in x.turns))
        for backend, loads in group_by(dated, lambda load: load.case.backend).items():
            times = [time for load in loads for row in load.turns for time in row.rank_times]
            readings = [name for name in _READINGS if any(getattr(t, name) > 0 for t in times)]
            if not readings and not any(load.first_rate > 0 for load in loads):
                continue
            title = f"Burn-in on {backend}, {burn_in.started[:10]}"
            caption = "Lines are the median rank, and bands reach the lowest and the highest. "
            caption = caption * (burn_in.ranks > 1) + "Disturbed turns have no rate."
            draw = partial(_draw_burn_in, burn_in, loads, readings)
            panels = 1 + len(readings)
            plots.append(Plot(title, title, draw, caption, panels, height=1.4 + 1.4 * panels))
    return plots


def _draw_burn_in(
    burn_in: BurnIn, loads: list[Load], readings: list[str], rates: Axes, *others: Axes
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
        for axes, name in zip(others, readings):
            values = [(row, list(map(attrgetter(name), row.rank_times))) for row in load.turns]
            spread(axes, values, **look(index))
            axes.set_ylabel(_READINGS[name])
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


def trends(findings: Findings) -> list[Plot]:
    lagging = [(outlier.host, outlier.gpu_uuid) for outlier in findings.node_check.outliers]
    plots = []
    for places in dated_histories(findings.node_check):
        case = names.cases([places[0][0].row.case._replace(scaling="strong", ranks=1)])
        draw = partial(_draw_trends, places, lagging)
        plots.append(Plot(f"trend {case}", case, draw, "Each line is one rank's place in a node."))
    return plots


def _draw_trends(places: list[History], lagging: list[tuple[str, str]], axes: Axes) -> None:
    usual_s = median(entry.seconds for history in places for entry in history)

    def line(history: History) -> list[tuple[float, float]]:
        days = [datetime.fromtimestamp(entry.row.started_s, timezone.utc) for entry in history]
        numbers = date2num(days)  # type: ignore[no-untyped-call]
        return list(zip(numbers, (usual_s / entry.seconds for entry in history)))

    devices = group_by(places, lambda history: history[0].device)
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


FAMILIES = [
    (400, "Outliers", node_check),
    (410, "Trends", trends),
    (510, "Links", matrices),
    (600, "Burn-in", burn_ins),
]
