"""Predicts the time of a user's kernel on one device, from measured rows alone."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from oxbench.grouping import group_by, group_pairs
from oxbench.results.choosing import fastest, fastest_by_size
from oxbench.results.rows import MATRIX_UNIT_TYPES, Row
from oxbench.topics.offload.reuse import calls_to_repay
from oxbench.topics.probes.devices import TINY, Device

MACHINE_DECK = "inputs/machine.toml"
STREAM_DECK = "inputs/stream.toml"
OFFLOAD_DECK = "inputs/offload.toml"
VENDOR_DECK = "inputs/peers.toml"


@dataclass(frozen=True)
class Kernel:
    """Flops and bytes are those of one call; the transfers happen once for `reuse` calls."""

    flops: float
    bytes: float
    upload: float
    download: float
    reuse: int = 1
    type: str = "f64"

    @property
    def least_data(self) -> float:
        """The least GPU memory that it needs. The output may overwrite the input."""
        return max(self.upload, self.download) or self.bytes

    @property
    def most_data(self) -> float:
        return max(self.upload + self.download, self.bytes)


@dataclass(frozen=True)
class Prediction:
    side: str
    """'CPU' or 'GPU'."""
    hardware: str
    part_of_cpu: bool
    data: str
    compute_s: float
    memory_s: float
    call_s: float
    transfer_s: float
    total_s: float
    bound: str
    """'compute', 'memory', 'launch' or 'transfer'."""
    turning_reuse: float | None
    """The least reuse at which this beats the CPU; infinite if none does."""


@dataclass(unsafe_hash=True)
class NotMeasuredError(Exception):
    what: str
    deck: str


def best_call(
    side: str, devices: list[Device], kernel: Kernel
) -> tuple[Prediction | None, list[NotMeasuredError]]:
    """On the fastest of these backends. The one with the most threads must be fully measured."""
    if not devices:
        return None, [NotMeasuredError(f"anything on a {side}", MACHINE_DECK)]
    *narrower, widest = devices
    try:
        compute_s = _compute_s(side, widest, kernel)
        found = [_call(side, widest, kernel, compute_s)]
    except NotMeasuredError as error:
        return None, [error]
    for device in narrower:
        if device.launch_s > 0:
            with suppress(NotMeasuredError):
                found.append(_call(side, device, kernel, compute_s * widest.rows[0].workers))
    return min(found, key=lambda prediction: prediction.call_s), []


def _call(side: str, device: Device, kernel: Kernel, compute_s: float) -> Prediction:
    launch_s = 0.0 if math.isnan(device.launch_s) else device.launch_s
    memory_s = max(_streaming_s(side, device, kernel.bytes, launch_s) - launch_s, 0)
    call_s = launch_s + max(compute_s, memory_s)
    costs = {"launch": launch_s, "memory": memory_s, "compute": compute_s}
    bound = max(costs, key=lambda name: costs[name])
    return Prediction(
        side, device.hardware, device.part_of_cpu and device.backend != "serial", "resident",
        compute_s, memory_s, call_s, 0.0, kernel.reuse * call_s, bound, None,
    )  # fmt: skip


def with_transfers(
    gpu: Prediction, cpu: Prediction | None, data: str, transfer_s: float
) -> Prediction:
    return replace(
        gpu,
        data=data,
        transfer_s=transfer_s,
        total_s=gpu.total_s + transfer_s,
        bound="transfer" if transfer_s > gpu.total_s else gpu.bound,
        turning_reuse=calls_to_repay(transfer_s, gpu.call_s, cpu.call_s) if cpu else None,
    )


def _well_tuned(device: Device) -> list[Row]:
    plain = (row for row in device.rows if row.data == "resident" and row.launch == "fenced")
    return [row for row in plain if row.variant == "tuned" or row.is_true_vendor]


def _compute_s(side: str, device: Device, kernel: Kernel) -> float:
    if kernel.flops == 0:
        return 0.0
    if kernel.type in device.peak_gflops:
        return kernel.flops / (device.peak_gflops[kernel.type].rate * 1e9)
    large = (row for row in _well_tuned(device) if row.kernel == "gemm" and min(row.shape) >= 512)
    gemms = [row for row in large if row.type == kernel.type]
    if not gemms:
        deck = VENDOR_DECK if kernel.type in MATRIX_UNIT_TYPES else MACHINE_DECK
        raise NotMeasuredError(f"the {side}'s {kernel.type} peak", deck)
    return kernel.flops / (fastest(gemms).rate.value * 1e9)


def _streaming_s(side: str, device: Device, size: float, launch_s: float) -> float:
    """The median over the vector kernels of their time for this many bytes, launch included."""
    if size == 0:
        return 0.0
    vectors = (row for row in _well_tuned(device) if row.is_vector)
    curves = [
        list(fastest_by_size(rows).values())
        for rows in group_by(vectors, lambda row: (row.kernel, row.type)).values()
    ]
    spanning = [rows for rows in curves if rows[0].bytes <= size <= rows[-1].bytes]
    # A curve that ends in the cache says nothing about larger sizes.
    open_ended = [rows for rows in curves if rows[-1].n > TINY and not rows[-1].has("in-cache")]
    beyond = [rows for rows in open_ended if size >= rows[0].bytes]
    if chosen := spanning + [r for r in beyond if r not in spanning] or open_ended:
        return median(
            _time_at(size, ((row.bytes, row.time_median_s) for row in rows), launch_s)
            for rows in chosen
        )
    if device.gbytes_per_s and device.gbytes_per_s.kernel == "intensity":
        return launch_s + size / (device.gbytes_per_s.rate * 1e9)
    raise NotMeasuredError(f"the {side}'s memory bandwidth", STREAM_DECK)


def time_of_transfers(device: Device, data: str, upload: float, download: float) -> float:
    """NaN if a direction that has bytes to move was not measured near or above its size."""
    rows = [row for row in device.rows if row.data == data]
    uploads = [(row.upload_bytes, row.upload_s) for row in rows]
    downloads = [(row.download_bytes, row.download_s) for row in rows]
    directions = (
        (upload, uploads, device.upload_gbytes_per_s),
        (download, downloads, device.download_gbytes_per_s),
    )
    total = 0.0
    for size, measured, rates in directions:
        points = [point for point in measured if point[0] > 0 and point[1] > 0]
        if size > 0:
            known = data in rates or any(moved >= size for moved, _ in points)
            total += _time_at(size, points, 0.0) if known else math.nan
    return total


def _time_at(size: float, points: Iterable[tuple[float, float]], floor_s: float) -> float:
    """Interpolates (bytes, seconds) points. Outside them, the nearest one's rate holds."""
    by_size = group_pairs(sorted(points))
    sizes, times = list(by_size), [median(same) for same in by_size.values()]
    if size > sizes[-1]:
        return times[-1] * size / sizes[-1]
    if size < sizes[0]:
        return floor_s + (times[0] - floor_s) * size / sizes[0]
    return float(np.exp(np.interp(math.log(size), np.log(sizes), np.log(times))))
