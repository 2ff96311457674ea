"""The matrix of links."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from numpy.typing import NDArray

from oxbench.render import units
from oxbench.render.canvas import BLACK, Plot
from oxbench.render.terminal import printable
from oxbench.topics.health.link_wording import figure, scope
from oxbench.topics.health.links import End, LinkFault, LinkGroup, slowdown
from oxbench.topics.health.summary import Findings
from oxbench.topics.network.summary import memory

_MOST_CELLS = 64

_MOST_NAMES = 16

_MOST_FIGURES = 8


def matrices(findings: Findings) -> list[Plot]:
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
    step = math.ceil(len(values) / _MOST_NAMES)
    ticks = range(0, len(values), step)
    labels = [_short(names[tick * per_cell]) for tick in ticks]
    axes.set_xticks(ticks, labels, rotation=90, fontsize=8)
    axes.set_yticks(ticks, labels, fontsize=8)
    axes.grid(False)


def _short(name: str) -> str:
    return printable(name).split(".")[0][-16:] if name[:1].isalpha() else printable(name)[-16:]


def _draw_cells(group: LinkGroup, values: NDArray[np.float64], axes: Axes) -> None:
    # The scale reaches the limit, so that healthy links stay pale.
    shares = np.vectorize(partial(slowdown, group))(values)
    darkest = max(np.nanmax(shares), slowdown(group, group.limit), 2)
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
