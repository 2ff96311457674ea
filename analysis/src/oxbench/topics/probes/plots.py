"""One plot per probe, and one roofline per backend."""

from functools import partial

from matplotlib.axes import Axes

from oxbench.grouping import distinct, group_by
from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import (
    BLACK,
    MARKERS,
    Plot,
    backend_look,
    band,
    bar,
    dashes,
    legend_label,
    look,
)
from oxbench.results.choosing import fastest, position
from oxbench.results.estimate import Estimate
from oxbench.results.rows import TYPES, Row
from oxbench.results.systems import System
from oxbench.topics.probes.devices import Device, cpu_and_gpu
from oxbench.topics.probes.readings import sweeps
from oxbench.topics.probes.summary import Findings, probe_sentences
from oxbench.topics.speed.plots import cache_sizes
from oxbench.topics.speed.rates import best_row

# Each probe's title, and the labels of x and y.
_SWEEPS = {
    "intensity": ("The measured roofline", "flops per byte", "GFLOP/s"),
    "ilp": ("Independent chains in one thread", "chains", "GFLOP/s"),
    "concurrency": ("Throughput against concurrency", "work items at once", "GFLOP/s"),
    "branch": ("Equal work behind branches", "branch paths", "ns per item"),
    "latency": ("Latency of a load", "footprint", "ns per load"),
}


def plot_probes(findings: Findings) -> list[Plot]:
    devices = cpu_and_gpu(findings.devices, "peak")
    sentences = probe_sentences(findings.probes)
    plots = []
    if bars := sum(len(sweeps(device, "peak")) for device in devices):
        draw = partial(_draw_peaks, devices)
        caption = sentences.get("peak", "")
        plots.append(
            Plot("probe peak", "Multiply-add peaks", draw, caption, height=1.4 + 0.2 * bars)
        )
    for probe, (title, *_) in _SWEEPS.items():
        if probe in sentences:
            devices = cpu_and_gpu(findings.devices, probe)
            draw = partial(_draw_sweep, findings.system, devices, probe)
            plots.append(Plot(f"probe {probe}", title, draw, sentences[probe]))
    return plots


def _draw_peaks(devices: list[Device], axes: Axes) -> None:
    labels: list[str] = []
    highest = 0.0
    for device in devices:
        for (type_name, variant), rows in sweeps(device, "peak").items():
            rate, y = fastest(rows).gflops, len(labels)
            labels.append(
                f"{device.side} {type_name} {'scalar' if variant == 'scalar' else 'full'}"
            )
            colour = backend_look(device.rows[0])["color"]
            bar(axes, y, rate, color=colour, alpha=0.5 if variant == "scalar" else 1)
            highest = max(highest, rate.high)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1.16 * highest), ylim=(len(labels) - 0.4, -0.6))
    axes.set_xlabel("GFLOP/s (GOP/s for i32)")
    axes.locator_params(axis="x", nbins=5)
    axes.grid(False, axis="y")


def _draw_sweep(system: System, devices: list[Device], probe: str, axes: Axes) -> None:
    _, x_label, y_label = _SWEEPS[probe]

    def x(row: Row) -> float:
        return row.flops / row.bytes if probe == "intensity" else row.parameter

    def y(row: Row) -> Estimate:
        per_step = row.time.scaled(row.ns_per_step / row.time_median_s)
        return row.gflops if y_label == "GFLOP/s" else per_step

    for device in devices:
        curves = sweeps(device, probe)
        several_types = len(distinct(type_name for type_name, _ in curves)) > 1
        for index, ((type_name, variant), rows) in enumerate(curves.items()):
            words = [device.side, type_name * several_types, variant * (variant != "tuned")]
            band(
                axes,
                [x(row) for row in rows],
                [y(row) for row in rows],
                label=" ".join(filter(None, words)),
                linestyle=dashes(index),
                markerfacecolor="white" if index else None,
                **backend_look(device.rows[0]),
            )
    ax.log_x(axes, x_label, units.byte_size if probe == "latency" else ax.power_of_two)
    ax.log_y(axes, y_label)
    if probe == "latency":
        ax.mark_x(axes, cache_sizes(system, {device.device for device in devices}))


def plot_rooflines(findings: Findings) -> list[Plot]:
    return [
        Plot(
            f"roofline {device.backend}",
            f"Roofline of {device.backend} on {device.hardware}",
            partial(_draw_roofline, device, device.gbytes_per_s.rate, _kernels(findings, device)),
            f"The slope is {units.number(device.gbytes_per_s.rate)} GB/s. A marker is a kernel's "
            "best rate, in its type's colour; a hollow one ran in the cache. A kernel without "
            "flops, such as copy, has none.",
            height=3.6,
        )
        for device in findings.devices
        if device.gbytes_per_s and device.peak_gflops
    ]


def _type_colour(type_name: str) -> str:
    return str(look(position(type_name, TYPES)[0])["color"])


def _kernels(findings: Findings, device: Device) -> list[Row]:
    placed = (p.row for p in findings.roofline if p.bound and p.backend == device.backend)
    rows = [*placed, *device.rows]
    counted = (r for r in rows if r.data == "resident" and r.flops > 0 and r.bytes > 0)
    kernels = group_by((row for row in counted if not row.is_probe), lambda r: (r.kernel, r.type))
    return [best_row(same) for same in kernels.values()]


def _draw_roofline(device: Device, bandwidth: float, kernels: list[Row], axes: Axes) -> None:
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
            color=_type_colour(name),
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
            color=_type_colour(row.type),
            fillstyle="none" if row.has("in-cache") else "full",
        )
    ax.log_x(axes, "flops per byte", lambda x: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    ax.log_y(axes, "GFLOP/s")


FAMILIES = [(700, "Rooflines", plot_rooflines), (710, "Probes", plot_probes)]
