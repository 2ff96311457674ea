"""One plot per probe, with its sentence of finding."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable

from matplotlib.axes import Axes

from oxbench.grouping import distinct
from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import Plot, backend_look, band, dashes
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row, fastest
from oxbench.results.systems import System
from oxbench.topics.probes.devices import Device, cpu_and_gpu
from oxbench.topics.probes.readings import side, sweeps
from oxbench.topics.probes.roofline_plot import rooflines
from oxbench.topics.probes.summary import Findings, probe_sentences
from oxbench.topics.speed.plots import cache_sizes


@dataclass(frozen=True)
class _Sweep:
    title: str
    x_label: str
    y_label: str = "GFLOP/s"
    x_name: Callable[[float], str] = ax.power_of_two


_SWEEPS = {
    "intensity": _Sweep("The measured roofline", "flops per byte"),
    "ilp": _Sweep("Independent chains in one thread", "chains"),
    "concurrency": _Sweep("Throughput against concurrency", "work items at once"),
    "branch": _Sweep("Equal work behind branches", "branch paths", "ns per item"),
    "latency": _Sweep("Latency of a load", "footprint", "ns per load", units.byte_size),
}


def probes(findings: Findings) -> list[Plot]:
    devices = cpu_and_gpu(findings.devices, "peak")
    sentences = probe_sentences(findings.probes)
    plots = []
    if bars := sum(len(sweeps(device, "peak")) for device in devices):
        draw = partial(_draw_peaks, devices)
        caption = sentences.get("peak", "")
        plots.append(
            Plot("probe peak", "Multiply-add peaks", draw, caption, height=1.4 + 0.2 * bars)
        )
    for probe, sweep in _SWEEPS.items():
        if probe in sentences:
            devices = cpu_and_gpu(findings.devices, probe)
            draw = partial(_draw_sweep, findings.system, devices, probe)
            plots.append(Plot(f"probe {probe}", sweep.title, draw, sentences[probe]))
    return plots


def _draw_peaks(devices: list[Device], axes: Axes) -> None:
    labels: list[str] = []
    highest = 0.0
    for device in devices:
        for (type_name, variant), rows in sweeps(device, "peak").items():
            rate, y = fastest(rows).gflops, len(labels)
            labels.append(
                f"{side(device)} {type_name} {'scalar' if variant == 'scalar' else 'full'}"
            )
            axes.barh(
                y,
                rate.value,
                xerr=[[rate.value - rate.low], [rate.high - rate.value]],
                color=backend_look(device.rows[0])["color"],
                alpha=0.5 if variant == "scalar" else 1,
                error_kw={"linewidth": 0.8},
            )
            axes.text(
                rate.high, y, f" {units.number(rate.value)}", va="center_baseline", fontsize=8
            )
            highest = max(highest, rate.high)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1.16 * highest), ylim=(len(labels) - 0.4, -0.6))
    axes.set_xlabel("GFLOP/s (GOP/s for i32)")
    axes.locator_params(axis="x", nbins=5)
    axes.grid(False, axis="y")


def _draw_sweep(system: System, devices: list[Device], probe: str, axes: Axes) -> None:
    sweep = _SWEEPS[probe]

    def x(row: Row) -> float:
        return row.flops / row.bytes if probe == "intensity" else row.parameter

    def y(row: Row) -> Estimate:
        per_step = row.time.scaled(row.ns_per_step / row.time_median_s)
        return row.gflops if sweep.y_label == "GFLOP/s" else per_step

    for device in devices:
        curves = sweeps(device, probe)
        several_types = len(distinct(type_name for type_name, _ in curves)) > 1
        for index, ((type_name, variant), rows) in enumerate(curves.items()):
            words = [side(device), type_name * several_types, variant * (variant != "tuned")]
            band(
                axes,
                [x(row) for row in rows],
                [y(row) for row in rows],
                label=" ".join(filter(None, words)),
                linestyle=dashes(index),
                markerfacecolor="white" if index else None,
                **backend_look(device.rows[0]),
            )
    ax.log_x(axes, sweep.x_label, sweep.x_name)
    ax.log_y(axes, sweep.y_label)
    if probe == "latency":
        ax.mark_x(axes, cache_sizes(system, {device.device for device in devices}))


FAMILIES = [(700, "Rooflines", rooflines), (710, "Probes", probes)]
