"""The look that all plots share, and how one becomes a file."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from oxbench.render import units
from oxbench.render.terminal import printable
from oxbench.render.writing import write_file
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row, is_threaded

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each has its own marker too.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#222222", "#888888"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
HATCHES = ("", "////", "||||", "xxxx", "\\\\\\\\")

# A denser curve shows its noise by itself, and its band would take most of the page's bytes.
_MOST_BAND_POINTS = 200
_WIDTH = 5.2
STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "hatch.linewidth": 0.4,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,
    "svg.hashsalt": "oxbench",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    draw: Callable[..., None]
    """Takes one Axes per panel. Panels stand above each other and share their x axis."""
    caption: str = ""
    panels: int = 1
    height: float = 3.2
    """In inches, without the legend."""


def look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def backend_look(row: Row) -> dict[str, Any]:
    if is_threaded(row.device, row.backend):
        return look(0)
    return look({"gpu": 1, "host": 2}.get(row.device, 3))


def legend_label(text: str) -> str:
    """Matplotlib leaves out a label that begins with an underscore."""
    return f" {text}" if text.startswith("_") else text


def dashes(index: int) -> str:
    return ("-", "--", ":", "-.")[index % 4]


def band(axes: Axes, x: Sequence[float], y: Sequence[Estimate], **style: Any) -> None:
    """A curve with its interval."""
    every = max(1, len(x) // 16)
    (line,) = axes.plot(x, [point.value for point in y], markevery=every, **style)
    if len(x) > _MOST_BAND_POINTS:
        return
    low, high = [point.low for point in y], [point.high for point in y]
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def bar(axes: Axes, y: float, rate: Estimate, remark: str = "", **style: Any) -> None:
    """A horizontal bar with its interval, and its value beside it."""
    errors = [[rate.value - rate.low], [rate.high - rate.value]]
    axes.barh(y, rate.value, xerr=errors, error_kw={"linewidth": 0.8}, **style)
    text = printable(f" {units.number(rate.value)}{remark}")
    axes.text(rate.high, y, text, va="center_baseline", fontsize=8)


def build(plot: Plot) -> Figure:
    layout = ConstrainedLayoutEngine()
    figure = Figure(figsize=(_WIDTH, plot.height), layout=layout)
    panels = list(figure.subplots(plot.panels, sharex=True, squeeze=False)[:, 0])
    plot.draw(*panels)
    figure.suptitle(textwrap.fill(printable(plot.title), 56), fontsize=10.5, fontweight="bold")
    entries = {
        textwrap.fill(printable(label), 64): handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels())
    }
    if entries:
        longest = max(map(len, entries))
        columns = min(len(entries), max(1, min(4, 76 // (longest + 8))))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        lines = sum(label.count("\n") + 1 for label in entries)
        figure.set_figheight(plot.height + 0.19 * -(-lines // columns))
    # Lay it out once here, and not again for each format that it is saved in.
    layout.execute(figure)
    figure.set_layout_engine(None)
    return figure


def to_svg(plot: Plot, stem: Path | None = None) -> bytes:
    """With `stem`, also writes the plot there as PDF and PNG."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A label may be in any script.
        figure = build(plot)
        if stem:
            pdf = _encoded(figure, format="pdf", metadata={"CreationDate": None})
            write_file(stem.with_suffix(".pdf"), pdf)
            write_file(stem.with_suffix(".png"), _encoded(figure, format="png", dpi=200))
        return b" ".join(_encoded(figure, format="svg", metadata={"Date": None}).split())


def _encoded(figure: Figure, **options: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, **options)
    return content.getvalue()
