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
from oxbench.topics.disturbed import marked
from oxbench.topics.probes.devices import Device, cpu_and_gpu, find_devices
from oxbench.topics.probes.readings import cpu_peak_for_concurrency, read_probes, sweeps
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
    system = findings.system
    every = find_devices(system, system.plotted_rows) if system.much_disturbed else findings.devices
    sentences = probe_sentences(read_probes(every))
    plots = {}
    devices = cpu_and_gpu(every, "peak")
    if bars := sum(len(sweeps(device, "peak")) for device in devices):
        draw, caption = partial(_draw_peaks, devices), sentences.get("peak", "")
        title = "Multiply-add peaks"
        plots["peak"] = Plot("probe peak", title, draw, caption, height=1.4 + 0.2 * bars)
    for probe, (title, *_) in _SWEEPS.items():
        if probe in sentences:
            draw = partial(_draw_sweep, system, cpu_and_gpu(every, probe), probe)
            plots[probe] = Plot(f"probe {probe}", title, draw, sentences[probe])
    return [marked(plot, _notes(every, probe)) for probe, plot in plots.items()]


def _notes(devices: list[Device], probe: str) -> list[list[str]]:
    drawn = cpu_and_gpu(devices, probe)
    return [row.note_list for device in drawn for row in device.rows if row.kernel == probe]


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
            words.append("without SIMD" * (probe == "concurrency" and device.on_host))
            band(
                axes,
                [x(row) for row in rows],
                [y(row) for row in rows],
                label=" ".join(filter(None, words)),
                linestyle=dashes(index),
                markerfacecolor="white" if index else None,
                **backend_look(device.rows[0]),
            )
    if probe == "concurrency" and (peak := cpu_peak_for_concurrency(devices)) > 0:
        colour = backend_look(devices[0].rows[0])["color"]
        axes.axhline(peak, color=colour, linestyle=":", label="CPU's peak with SIMD")
    ax.log_x(axes, x_label, units.byte_size if probe == "latency" else ax.power_of_two)
    ax.log_y(axes, y_label)
    if probe == "latency":
        ax.mark_x(axes, cache_sizes(system, {device.device for device in devices}))


FAMILIES = [(700, "Rooflines", plot_rooflines), (710, "Probes", plot_probes)]
