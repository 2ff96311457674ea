"""The roofline of each backend, with each roof's name written beside it."""

import math
from functools import partial
from typing import NamedTuple

from matplotlib import rcParams
from matplotlib.axes import Axes

from oxbench.grouping import distinct, group_by
from oxbench.render import axes as ax
from oxbench.render import digits
from oxbench.render.canvas import BLACK, MARKERS, Lead, Plot, legend_label, look
from oxbench.results.choosing import position
from oxbench.results.rows import TYPES, Row, flop_unit
from oxbench.topics.probes.devices import Device, Roof, cpu_and_gpu
from oxbench.topics.probes.summary import Findings
from oxbench.topics.speed.rates import best_row

# More roofs than this are hard to tell apart, so those of other types then get a second plot.
_MOST_ROOFS = 4
_MAIN_TYPES = ("f64", "f32")
# The height of a roof's name, as a share of the axes'.
_NAME_HEIGHT = 0.075


class _Ceiling(NamedTuple):
    type: str
    units: str
    roof: Roof


def plot_rooflines(findings: Findings) -> list[Plot]:
    plots = []
    quoted = cpu_and_gpu(findings.devices)
    for device in findings.devices:
        if not (device.gbytes_per_s and device.peak_gflops):
            continue
        ceilings, kernels = _ceilings(device), _kernels(findings, device)
        roofed = [one.type for one in ceilings]
        crowded = len(ceilings) > _MOST_ROOFS
        main = [name for name in _MAIN_TYPES if crowded and name in roofed] or roofed
        others = [name for name in roofed if name not in main]
        for is_main in (True, False) if others else (True,):
            own = [one for one in ceilings if (one.type in main) == is_main]
            points = [row for row in kernels if (row.type not in others) == is_main]
            which = "" if is_main else ", other types"
            plots.append(
                Plot(
                    f"roofline {device.backend}{which}",
                    f"Roofline of {device.hardware} ({device.backend}{which})",
                    partial(_draw_roofline, device.gbytes_per_s, own, points),
                    _caption(own, points),
                    lead=Lead.ROOF if is_main and any(device is one for one in quoted) else None,
                )
            )
    return plots


def _ceilings(device: Device) -> list[_Ceiling]:
    matrix_units = {"gpu": "tensor", "host": "AMX"}.get(device.device, "matrix unit")
    return [
        _Ceiling(name, units, roof)
        for units, roofs in (
            ("peak", device.peak_gflops),
            (matrix_units, device.matrix_unit_gflops),
        )
        for name, roof in roofs.items()
    ]


def _kernels(findings: Findings, device: Device) -> list[Row]:
    placed = (p.row for p in findings.roofline if p.bound and p.backend == device.backend)
    rows = [*placed, *device.rows]
    counted = (r for r in rows if r.data == "resident" and r.flops > 0 and r.bytes > 0)
    kernels = group_by((row for row in counted if not row.is_probe), lambda r: (r.kernel, r.type))
    return [best_row(same) for same in kernels.values()]


def _caption(ceilings: list[_Ceiling], kernels: list[Row]) -> str:
    return (
        "Under the slope, memory limits a kernel. Under a flat roof, arithmetic does."
        + " A marker is a kernel's best rate, in its type's colour." * bool(kernels)
        + " A hollow one ran in the caches." * any(row.has("in-cache") for row in kernels)
        + " A dashed roof is the fastest GEMM on matrix units."
        * any(one.units != "peak" for one in ceilings)
    )


def _type_colour(type_name: str) -> str:
    return str(look(position(type_name, TYPES)[0])["color"])


def _draw_roofline(memory: Roof, ceilings: list[_Ceiling], kernels: list[Row], axes: Axes) -> None:
    ridges = [one.roof.rate / memory.rate for one in ceilings]
    intensities = [row.flops / row.bytes for row in kernels]
    left, right = min([min(ridges) / 8, *intensities]) / 2, max([4 * max(ridges), *intensities]) * 2
    axes.plot([left, max(ridges)], [left * memory.rate, max(ridges) * memory.rate], color=BLACK)
    for one, ridge in zip(ceilings, ridges):
        dashes = "-" if one.units == "peak" else "--"
        axes.plot([ridge, right], [one.roof.rate] * 2, dashes, color=_type_colour(one.type))
    names = distinct(row.kernel for row in kernels)
    markers = {name: MARKERS[index % len(MARKERS)] for index, name in enumerate(names)}
    for name, marker in markers.items():
        axes.plot([], [], marker, color=BLACK, markersize=5, label=legend_label(name))
    for row, intensity in zip(kernels, intensities):
        axes.plot(
            intensity,
            row.gflops.value,
            markers[row.kernel],
            markersize=rcParams["lines.markersize"] * (2.25 if row.is_custom else 1.5),
            color=_type_colour(row.type),
            fillstyle="none" if row.has("in-cache") else "full",
        )
    axes.set_xlim(left, right)
    axes.set_ymargin(0.08)
    ax.log_x(axes, "flops per byte", lambda x: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    ax.log_y(axes, "")
    ax.in_unit(axes.yaxis, max(one.roof.estimate for one in ceilings), "GFLOP/s")
    slope = f"memory ({memory.kernel}):\n{digits.rate(memory.estimate, 'GB/s')}"
    axes.text(0.03, 0.97, slope, transform=axes.transAxes, va="top", size="small")
    _name_ceilings(axes, ceilings)


def _name_ceilings(axes: Axes, ceilings: list[_Ceiling]) -> None:
    """From the top down, each name at its roof's height or else just below the one before."""
    low, high = axes.get_ylim()
    y = math.inf
    for one in sorted(ceilings, key=lambda one: -one.roof.rate):
        own = math.log(one.roof.rate / low) / math.log(high / low)
        y, colour = min(own, y - _NAME_HEIGHT), _type_colour(one.type)
        axes.annotate(
            f"{one.type} {one.units}, {digits.rate(one.roof.estimate, flop_unit(one.type))}",
            (1, own),
            (1.06, y),
            xycoords="axes fraction",
            va="center",
            size="small",
            arrowprops={"arrowstyle": "-", "color": colour, "relpos": (0, 0.5), "linewidth": 0.7},
        )
