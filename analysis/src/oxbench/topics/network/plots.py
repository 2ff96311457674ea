"""Latency and bandwidth against the size of a message."""

from functools import partial

from matplotlib.axes import Axes

from oxbench.grouping import group_by
from oxbench.render import axes as ax
from oxbench.render import units
from oxbench.render.canvas import Plot, band, look
from oxbench.topics.network import summary
from oxbench.topics.network.curves import MessageCurve
from oxbench.topics.network.summary import Findings

_MOST_CURVES = 8


def plot_messages(findings: Findings) -> list[Plot]:
    plots = []
    sweeps = (curve for curve in findings.network if len(curve.points) > 1)
    for kernel, same in group_by(sweeps, lambda curve: curve.kernel).items():
        for start in range(0, len(same), _MOST_CURVES):
            draw = partial(_draw_messages, same[start : start + _MOST_CURVES])
            plots.append(Plot(f"network {kernel}", kernel, draw, panels=2, height=4.6))
    return plots


def _draw_messages(curves: list[MessageCurve], latencies: Axes, bandwidths: Axes) -> None:
    for index, curve in enumerate(curves):
        sizes = [point.n for point in curve.points]
        label = f"{summary.route(curve)}: {summary.memory(curve.mpi_buffers)} ({curve.backend})"
        band(latencies, sizes, [p.latency_s for p in curve.points], label=label, **look(index))
        band(bandwidths, sizes, [p.gbytes_per_s for p in curve.points], **look(index))
    ax.log_x(bandwidths, "message", units.byte_size)
    ax.log_y(latencies, "latency", ax.time_tick)
    ax.log_y(bandwidths, "GB/s")


FAMILIES = [(500, "Network", plot_messages)]
