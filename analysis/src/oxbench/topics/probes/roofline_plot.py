"""One roofline per backend, with the best rate of each kernel on it."""

from __future__ import annotations

from functools import partial

from matplotlib.axes import Axes

from oxbench.grouping import distinct, group_by
from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import BLACK, MARKERS, Plot, legend_label, look
from oxbench.results.rows import TYPES, Row, position
from oxbench.topics.probes.devices import Device
from oxbench.topics.probes.summary import Findings
from oxbench.topics.speed.rates import best_row


def rooflines(findings: Findings) -> list[Plot]:
    return [
        Plot(
            f"roofline {device.backend}",
            f"Roofline of {device.backend} on {device.hardware}",
            partial(_draw, device, device.gbytes_per_s.rate, _kernels(findings, device)),
            f"The slope is {units.number(device.gbytes_per_s.rate)} GB/s. A marker is a kernel's "
            "best rate, in its type's colour; a hollow one ran in the cache. A kernel without "
            "flops, such as copy, has none.",
            height=3.6,
        )
        for device in findings.devices
        if device.gbytes_per_s and device.peak_gflops
    ]


def _colour(type_name: str) -> str:
    return str(look(position(type_name, TYPES)[0])["color"])


def _kernels(findings: Findings, device: Device) -> list[Row]:
    placed = (p.row for p in findings.roofline if p.bound and p.backend == device.backend)
    rows = [*placed, *device.rows]
    counted = (r for r in rows if r.data == "resident" and r.flops > 0 and r.bytes > 0)
    kernels = group_by((row for row in counted if not row.is_probe), lambda r: (r.kernel, r.type))
    return [best_row(same) for same in kernels.values()]


def _draw(device: Device, bandwidth: float, kernels: list[Row], axes: Axes) -> None:
    roofs = [(name, roof.rate, "peak") for name, roof in device.peak_gflops.items()]
    matrix_unit = {"gpu": "tensor", "host": "AMX"}.get(device.device, "matrix unit")
    roofs += [(name, roof.rate, matrix_unit) for name, roof in device.matrix_unit_gflops.items()]
    highest = max(rate for _, rate, _ in roofs)
    intensities = [row.flops / row.bytes for row in kernels]
    left, right = min([1 / 16, *intensities]) / 2, max([4 * highest / bandwidth, *intensities]) * 2
    axes.plot([left, highest / bandwidth], [left * bandwidth, highest], color=BLACK)
    for index, (name, rate, kind) in enumerate(roofs):
        covered = any(abs(later / rate - 1) < 0.05 for _, later, _ in roofs[index + 1 :])
        axes.plot(
            [rate / bandwidth, right],
            [rate, rate],
            "-" if kind == "peak" else "--",
            color=_colour(name),
            linewidth=4 if covered else None,
            label=f"{name} {kind} {units.number(rate)}",
        )
    names = distinct(row.kernel for row in kernels)
    markers = {name: MARKERS[index % len(MARKERS)] for index, name in enumerate(names)}
    for name, marker in markers.items():
        axes.plot([], [], marker, color=BLACK, markersize=5, label=legend_label(name))
    for row, intensity in zip(kernels, intensities):
        axes.plot(
            intensity,
            row.gflops.value,
            markers[row.kernel],
            markersize=9 if row.is_custom else 6,
            color=_colour(row.type),
            fillstyle="none" if row.has("in-cache") else "full",
        )
    ax.log_x(axes, "flops per byte", lambda x: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    ax.log_y(axes, "GFLOP/s")
