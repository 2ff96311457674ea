"""Rates: the best of each backend side by side, and against size."""

import textwrap
from functools import partial

from matplotlib.axes import Axes

from oxbench.grouping import distinct, group_by
from oxbench.render import axes as ax
from oxbench.render import names
from oxbench.render.canvas import HATCHES, Lead, Plot, backend_look, band, bar, dashes, look
from oxbench.render.terminal import printable
from oxbench.results.choosing import longest_sweep
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.disturbed import marked
from oxbench.topics.findings import representatives
from oxbench.topics.speed.summary import Findings

_DASHES = {"tuned": "-", "vendor": "--", "portable": "-.", "naive": ":"}


def plot_best_rates(found: list[Findings]) -> list[Plot]:
    """The only plots that show several systems together."""
    bars = [
        (row.backend if len(found) == 1 else f"{row.backend}, {findings.system.name}", row)
        for findings in found
        for row in findings.reported_rows()
    ]
    quoted = {(row.kind, row.type) for row in representatives([row for _, row in bars])}
    plots = []
    for same in group_by(bars, lambda one: (one[1].kind, one[1].type, one[1].unit)).values():
        first = same[0][1]
        what = f"{first.type} {first.kind} kernels"
        # Beside the memory's rates, a cache's would be read as one of them.
        shown = [(name, row) for name, row in same if not row.has("in-cache")] or same
        cached = [f"{row.kernel} on {name}" for name, row in same if row.has("in-cache")]
        where = " in the caches" * shown[0][1].has("in-cache")
        caption = (
            f"Left out, as measured only in the caches: {names.listed(cached)}." if cached else ""
        )
        if len(shown) > 1:
            kernels = len(distinct(row.kernel for _, row in shown))
            plot = Plot(
                f"backends {what}",
                f"Best rates of the {what}{where}",
                partial(_draw_bars, shown, len(found) == 1),
                caption="These are not the memory's rates." if where else caption,
                height=1.2 + 0.2 * len(shown) + 0.1 * kernels,
                lead=Lead.RATE if (first.kind, first.type) in quoted else None,
            )
            plots.append(marked(plot, [row.note_list for _, row in shown]))
    return plots


def _draw_bars(bars: list[tuple[str, Row]], by_backend: bool, axes: Axes) -> None:
    series = distinct(name for name, _ in bars)
    top = max((row for _, row in bars), key=lambda row: row.rate.high)
    ticks, y = {}, 0.0
    for kernel, group in group_by(bars, lambda one: one[1].kernel).items():
        ticks[textwrap.fill(printable(kernel), 16)] = y + (len(group) - 1) / 2
        for name, row in group:
            index = series.index(name)
            on = names.backend_and_counts(row)
            # A bar that is too short to show its colour says its backend.
            if row.rate.value > top.rate.value / 20:
                on = on.removeprefix(row.backend).strip()
            words = names.unusual(on, row.variant, row.data, row.launch)
            remark = f" ({', '.join(words)})" if words else ""
            colour = (backend_look(row) if by_backend else look(index))["color"]
            style = {"color": colour, "hatch": HATCHES[index % len(HATCHES)], "edgecolor": "white"}
            bar(axes, y, row.rate, row.unit, remark, height=0.92, linewidth=0, label=name, **style)
            y += 1
        y += 0.6
    axes.set_yticks(list(ticks.values()), list(ticks))
    axes.set_ylim(y - 0.8, -0.8)
    ax.rate_x(axes, top.rate, top.unit)


def plot_rate_against_size(findings: Findings) -> list[Plot]:
    rows = [
        row
        for row in findings.system.plotted_rows
        if row.in_size_sweep and row.data == "resident" and row.launch == "fenced"
    ]
    plots = []
    for (kernel, type_name), same in group_by(rows, lambda row: (row.kernel, row.type)).items():
        # A custom kernel may have no flops at its smallest sizes.
        unit = max(same, key=lambda row: row.n).unit
        rated = (row for row in same if row.work > 0 and row.unit == unit)
        sweeps = group_by(rated, lambda row: (row.backend, row.variant)).values()
        curves = [longest_sweep(sweep) for sweep in sweeps]
        if any(len(curve) > 2 for curve in curves):
            draw = partial(_draw_sizes, findings.system, curves)
            caption = "Dotted lines mark where the arrays outgrow one cache of each level."
            caption = "" if same[0].is_custom else caption
            plot = Plot(f"rate {kernel} {type_name}", f"{kernel} {type_name}", draw, caption)
            plots.append(marked(plot, [row.note_list for curve in curves for row in curve]))
    return plots


def cache_sizes(system: System, devices: set[str]) -> dict[str, float]:
    caches = {f"L{level}": f"cpu_l{level}_bytes" for level in (1, 2, 3) if "host" in devices}
    if "gpu" in devices:
        caches["GPU L2"] = "gpu_l2_bytes"
    return {name: system.number(fact) for name, fact in caches.items() if system.number(fact) > 0}


def _draw_sizes(system: System, curves: list[list[Row]], axes: Axes) -> None:
    variants = distinct(curve[0].variant for curve in curves)
    for curve in curves:
        first = curve[0]
        handicaps = ", ".join(distinct(note for row in curve for note in row.handicaps))
        variant = f"{first.variant} ({handicaps})" if handicaps else first.variant
        band(
            axes,
            [row.n for row in curve],
            [row.rate for row in curve],
            label=f"{names.backend_and_counts(first)} {variant}",
            linestyle=_DASHES.get(first.variant) or dashes(variants.index(first.variant)),
            markerfacecolor=None if first.variant == "tuned" else "white",
            **backend_look(first),
        )
    row = curves[0][-1]
    ax.size_x(axes, row.kind)
    ax.log_y(axes, row.unit)
    # DAXPY moves three arrays' worth of bytes, but has only two arrays.
    footprint = row.bytes * (2 / 3 if row.kernel == "daxpy" else 1)
    caches = cache_sizes(system, {curve[0].device for curve in curves})
    power = 0.5 if row.is_matrix else 1
    if footprint > 0 and not row.is_custom:
        ax.mark_x(
            axes, {name: row.n * (size / footprint) ** power for name, size in caches.items()}
        )


FAMILIES = [(100, "Rate against size", plot_rate_against_size)]
