"""The constants of a forecast, all from the rows of the two machines."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from oxbench.results.choosing import fastest, fastest_by_size
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.offload.prediction import time_of_transfers
from oxbench.topics.probes.devices import TINY, Device, find_devices

DECK = "inputs/quick.toml"


class MissingRowsError(Exception):
    def __init__(self, side: str, what: str) -> None:
        super().__init__(what)
        self.side, self.what = side, what


@dataclass(frozen=True)
class CpuRates:
    """Of the threads that ran the work."""

    launch_s: float
    bytes_per_s: float
    """At the size of the work's data, so the caches count."""
    vector_flops_per_s: float
    scalar_flops_per_s: float


@dataclass(frozen=True)
class GpuRates:
    name: str
    launch_s: float
    """With the wait for its end, which stands for the latency of a short kernel too."""
    queued_launch_s: float
    """Without the wait, if that was measured."""
    reduction_s: float
    small_copy_s: float
    bytes_per_s: float
    flops_per_s: dict[str, float]
    """By type. It has f64 at least."""
    cache_bytes: float
    memory_bytes: float
    device: Device

    def holds(self, data_bytes: float) -> bool:
        return not data_bytes > self.memory_bytes

    def transfer_s(self, data: str, upload: float, download: float) -> float:
        seconds = time_of_transfers(self.device, data, upload, download)
        return _known(seconds, f"the link's speed from {data} memory")


def gpu_rates(system: System) -> GpuRates:
    device = next((one for one in find_devices(system) if one.on_gpu), None)
    if device is None:
        raise MissingRowsError("GPU", "anything on a GPU")
    gpus = device.rows[0].ranks
    tiny = [row for row in _fenced(device) if row.n <= TINY]
    dots = [row.time_median_s for row in tiny if row.kernel == "dot"]
    queued = [r.time_median_s for r in device.rows if r.launch == "queued" and r.n <= TINY]
    copies = [
        row.download_s
        for row in device.rows
        if row.data == "pageable" and row.n <= TINY and row.download_s > 0
    ]
    _peak(device, "tuned")
    return GpuRates(
        name=system.gpu,
        launch_s=_known(device.launch_s, "the cost of a launch on the GPU"),
        queued_launch_s=min([device.launch_s, *queued]),
        reduction_s=_known(min(dots, default=math.nan), "the cost of a reduction on the GPU"),
        small_copy_s=_known(min(copies, default=math.nan), "the cost of a small copy"),
        bytes_per_s=_bandwidth(device, math.inf) / gpus,
        flops_per_s={name: 1e9 * roof.rate / gpus for name, roof in device.peak_gflops.items()},
        cache_bytes=system.number("gpu_l2_bytes"),
        memory_bytes=system.number("gpu_memory_bytes"),
        device=device,
    )


def cpu_rates(system: System, threads: int, ranks: int, data_bytes: float) -> CpuRates:
    """For each of a host's `ranks`, which has these threads and this much data."""
    devices = [device for device in find_devices(system) if device.on_host]
    if not devices:
        raise MissingRowsError("CPU", "anything on the CPU")
    widest = max(devices, key=_workers)
    workers = threads * ranks
    if workers > _workers(widest) and widest.part_of_cpu:
        raise MissingRowsError("CPU", f"the CPU's rates on {workers} threads")
    workers = min(workers, _workers(widest))
    # Bandwidth does not grow in step with the threads, so it needs a count on either side.
    around = [widest] if workers == _workers(widest) else [min(devices, key=_workers), widest]
    if _workers(around[0]) > workers:
        raise MissingRowsError("CPU", "the bandwidth of one thread")
    rates = [_bandwidth(device, data_bytes * ranks) for device in around]
    share = workers / _workers(widest)
    launch_s = _known(widest.launch_s, "the cost of a launch on the CPU", "CPU")
    return CpuRates(
        launch_s=launch_s if threads > 1 else 0.0,
        bytes_per_s=_between(workers, list(map(_workers, around)), rates) / ranks,
        vector_flops_per_s=_peak(widest, "tuned") * share / ranks,
        scalar_flops_per_s=_peak(widest, "scalar") * share / ranks,
    )


def _workers(device: Device) -> int:
    return device.rows[0].workers // device.rows[0].nodes


def _fenced(device: Device) -> list[Row]:
    resident = (row for row in device.rows if row.data == "resident" and row.launch == "fenced")
    return [row for row in resident if row.is_vector and row.variant == "tuned"]


def _bandwidth(device: Device, data_bytes: float) -> float:
    """Triad's, on one node. A short call hides its cache's rate, so it takes a larger one's."""
    triads = (row for row in _fenced(device) if row.kernel == "triad" and row.type == "f64")
    sweep = list(fastest_by_size(triads).values())
    if not sweep or sweep[-1].has("in-cache"):
        raise MissingRowsError(device.side, f"the memory bandwidth of {device.hardware}")
    nodes = 1 if device.on_gpu else sweep[0].nodes
    rates = np.maximum.accumulate([row.bytes / row.time_median_s for row in sweep][::-1])[::-1]
    return _between(data_bytes * nodes, [row.bytes for row in sweep], list(rates)) / nodes


def _peak(device: Device, variant: str) -> float:
    case = ("peak", variant, "f64")
    rows = [row for row in device.rows if (row.kernel, row.variant, row.type) == case]
    if not rows:
        which = "scalar" if variant == "scalar" else "full"
        raise MissingRowsError(device.side, f"the {device.side}'s {which} multiply-add rate")
    return 1e9 * fastest(rows).gflops.value / rows[0].nodes


def _between(x: float, xs: list[float], ys: list[float]) -> float:
    """On logarithmic axes. Beyond the ends, the nearest value holds."""
    return float(np.exp(np.interp(math.log(max(x, 1)), np.log(xs), np.log(ys))))


def _known(value: float, what: str, side: str = "GPU") -> float:
    if math.isnan(value):
        raise MissingRowsError(side, what)
    return value
