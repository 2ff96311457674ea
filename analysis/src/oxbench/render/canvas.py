"""The look that all plots share, and how one is laid out."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Callable

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from oxbench.render import digits
from oxbench.render.powers import with_superscripts
from oxbench.render.terminal import printable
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
_USUAL_WIDTH = 5.2
# A narrower figure gets smaller type, down to this share: 7.6 points, with 6.3 for small print.
_LEAST_SCALE = 0.8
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
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "oxbench",
    "text.parse_math": False,
}


class Lead(IntEnum):
    """What a plot shows of the answer. The first kinds have the better claim."""

    FAULT = 1
    REASON = 2
    CURVE = 3
    RATE = 4
    ROOF = 5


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
    lead: Lead | None = None
    """Its claim to a place beside the answer, where the report shows a few plots unfolded."""


@dataclass(frozen=True)
class Layout:
    width: float = _USUAL_WIDTH
    """In inches."""
    titled: bool = True

    @property
    def scale(self) -> float:
        return min(1, max(_LEAST_SCALE, self.width / _USUAL_WIDTH))

    def characters(self, at_usual_width: int) -> int:
        return int(at_usual_width * self.width / _USUAL_WIDTH / self.scale)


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


def bar(axes: Axes, y: float, rate: Estimate, unit: str, remark: str = "", **style: Any) -> None:
    """A horizontal bar with its interval, and its value beside it."""
    errors = [[rate.value - rate.low], [rate.high - rate.value]]
    axes.barh(y, rate.value, xerr=errors, error_kw={"linewidth": 0.8}, **style)
    text = printable(f"{digits.rate(rate, unit)}{remark}")
    axes.annotate(
        text, (rate.high, y), (3, 0), textcoords="offset points", va="center_baseline", size="small"
    )


def build(plot: Plot, layout: Layout | None = None) -> Figure:
    layout, engine = layout or Layout(), ConstrainedLayoutEngine()
    figure = Figure(figsize=(layout.width, plot.height * layout.scale), layout=engine)
    FigureCanvasAgg(figure)  # so that one renderer measures all text
    panels = list(figure.subplots(plot.panels, sharex=True, squeeze=False)[:, 0])
    plot.draw(*panels)
    if layout.titled:
        title = _wrapped(plot.title, layout.characters(54))
        figure.suptitle(title, fontsize=10.5 * layout.scale, fontweight="bold")
    _add_legend(figure, panels, layout)
    # Lay it out once here, and not again for each format that it is saved in.
    engine.execute(figure)
    figure.set_layout_engine(None)
    _thin_ticks(panels[-1])
    return figure


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(with_superscripts(printable(text)), width)


def _add_legend(figure: Figure, panels: list[Axes], layout: Layout) -> None:
    """In as many columns as fit, below the panels. The figure grows by its height."""
    entries = {
        _wrapped(label, layout.characters(58)): handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels())
    }
    shortest = min(map(len, entries), default=0)
    most = min(len(entries), 4, max(1, layout.characters(90) // (shortest + 6)))
    for columns in range(most, 0, -1):
        legend = figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        box = legend.get_window_extent()
        if box.width <= 0.98 * figure.bbox.width or columns == 1:
            figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)
            return
        legend.remove()


def _thin_ticks(axes: Axes) -> None:
    """Keeps only every second or third tick of the x axis, if their labels would touch."""
    low, high = sorted(axes.get_xlim())
    ticks = zip(axes.get_xticks(), axes.get_xticklabels())
    shown = [(x, label) for x, label in ticks if low <= x <= high]
    boxes = [label.get_window_extent().padded(2) for _, label in shown]
    for step in range(1, len(boxes)):
        if not any(a.overlaps(b) for a, b in zip(boxes[::step], boxes[step::step])):
            if step > 1:
                kept = shown[::step]
                axes.set_xticks([x for x, _ in kept], [label.get_text() for _, label in kept])
            return
