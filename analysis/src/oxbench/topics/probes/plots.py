"""One plot per probe."""

from functools import partial

from matplotlib.axes import Axes

from oxbench.grouping import distinct
from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import Plot, backend_look, band, bar, dashes
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row, flop_unit
from oxbench.results.systems import System
from oxbench.topics.probes.devices import Device, cpu_and_gpu
from oxbench.topics.probes.readings import sweeps
from oxbench.topics.probes.roofline_plot import plot_rooflines
from oxbench.topics.probes.summary import Findings, probe_sentences
from oxbench.topics.speed.held import fastest_held
from oxbench.topics.speed.plots import cache_sizes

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
    rates = []
    for device in devices:
        for (type_name, variant), rows in sweeps(device, "peak").items():
            rate, y = fastest_held(rows).gflops, len(labels)
            labels.append(
                f"{device.side} {type_name} {'scalar' if variant == 'scalar' else 'full'}"
            )
            colour = backend_look(device.rows[0])["color"]
            alpha = 0.5 if variant == "scalar" else 1
            bar(axes, y, rate, flop_unit(type_name), color=colour, alpha=alpha)
            rates.append(rate)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    ax.rate_x(axes, max(rates), "GFLOP/s")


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


FAMILIES = [(700, "Rooflines", plot_rooflines), (710, "Probes", plot_probes)]
