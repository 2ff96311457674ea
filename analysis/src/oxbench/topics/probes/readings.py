"""The figure that each probe was built to show, on the CPU and on the GPU."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Callable

from oxbench.grouping import group_by, start_of_last_streak
from oxbench.results.rows import Row
from oxbench.topics.probes.devices import Device, cpu_and_gpu

# A curve has levelled off once it reaches this share of its best.
_PLATEAU = 0.9


@dataclass(frozen=True)
class Peak:
    simd_gain: float
    """Full width over scalar, in f64 if that was measured."""
    f32_over_f64: float


@dataclass(frozen=True)
class Intensity:
    type: str
    gbytes_per_s: float
    gflops: float
    ridge_flops_per_byte: float


@dataclass(frozen=True)
class Plateau:
    first_gflops: float
    best_gflops: float
    reached_at: float


@dataclass(frozen=True)
class Branch:
    paths: float
    shuffled_over_sorted: float


@dataclass(frozen=True)
class Latency:
    smallest_bytes: float
    smallest_ns: float
    largest_bytes: float
    largest_ns: float


@dataclass(frozen=True)
class Probes:
    """Each result is keyed by 'CPU' or 'GPU'."""

    peak: dict[str, Peak]
    intensity: dict[str, Intensity]
    ilp: dict[str, Plateau]
    concurrency: dict[str, Plateau]
    branch: dict[str, Branch]
    latency: dict[str, Latency]
    gpu_overtakes_at: float | None
    """Work items from which the GPU beats the CPU's scalar chains; infinite if it never does."""
    gpu_passes_cpu_peak_at: float | None
    """The same against the CPU's peak, which is the fair opponent."""


def sweeps(device: Device, probe: str) -> dict[tuple[str, str], list[Row]]:
    """By type and variant, in the parameter's order; at each value, the row with the most work."""
    rows = (row for row in device.rows if row.kernel == probe)
    return {
        key: [
            max(same, key=lambda row: row.n)
            for _, same in sorted(group_by(sweep, lambda row: row.case.parameter or 0).items())
        ]
        for key, sweep in group_by(rows, lambda row: (row.type, row.variant)).items()
    }


def read_probes(devices: list[Device]) -> Probes:
    def first_sweeps(probe: str) -> dict[str, list[Row]]:
        found = {d.side: next(iter(sweeps(d, probe).values())) for d in cpu_and_gpu(devices, probe)}
        return {name: rows for name, rows in found.items() if len(rows) > 1}

    concurrency = first_sweeps("concurrency")
    scalar = simd = None
    if len(concurrency) == 2:
        cpu, gpu = concurrency["CPU"], concurrency["GPU"]
        scalar = _passing(gpu, partial(_rate_at, cpu))
        if (peak := cpu_peak_for_concurrency(devices)) > 0:
            simd = _passing(gpu, lambda _: peak)
    return Probes(
        peak={d.side: _peak(d) for d in cpu_and_gpu(devices, "peak")},
        intensity={name: _intensity(rows) for name, rows in first_sweeps("intensity").items()},
        ilp={name: _plateau(rows) for name, rows in first_sweeps("ilp").items()},
        concurrency={name: _plateau(rows) for name, rows in concurrency.items()},
        branch={d.side: found for d in cpu_and_gpu(devices, "branch") if (found := _branch(d))},
        latency={name: _latency(rows) for name, rows in first_sweeps("latency").items()},
        gpu_overtakes_at=scalar,
        gpu_passes_cpu_peak_at=simd,
    )


def cpu_peak_for_concurrency(devices: list[Device]) -> float:
    """In the type of the CPU's sweep of `concurrency`, or NaN."""
    for device in cpu_and_gpu(devices, "concurrency"):
        type_name, _ = next(iter(sweeps(device, "concurrency")))
        if device.on_host and type_name in device.peak_gflops:
            return device.peak_gflops[type_name].rate
    return math.nan


def _peak(device: Device) -> Peak:
    full = {name: roof.rate for name, roof in device.peak_gflops.items()}
    gains = [
        full[name] / max(row.gflops.value for row in rows)
        for (name, variant), rows in sweeps(device, "peak").items()
        if variant == "scalar" and name in full
    ]
    return Peak(next(iter(gains), math.nan), full.get("f32", math.nan) / full.get("f64", math.nan))


def _intensity(rows: list[Row]) -> Intensity:
    memory = max(row.gbytes_per_s.value for row in rows)
    compute = max(row.gflops.value for row in rows)
    return Intensity(rows[0].type, memory, compute, compute / memory)


def _plateau(rows: list[Row]) -> Plateau:
    best = max(row.gflops.value for row in rows)
    reached = next(row for row in rows if row.gflops.value >= _PLATEAU * best)
    return Plateau(rows[0].gflops.value, best, reached.parameter)


def _branch(device: Device) -> Branch | None:
    times = {
        variant: {row.parameter: row.ns_per_step for row in rows}
        for (_, variant), rows in sweeps(device, "branch").items()
    }
    common = times.get("sorted", {}).keys() & times.get("shuffled", {}).keys()
    if not common:
        return None
    paths = max(common)
    return Branch(paths, times["shuffled"][paths] / times["sorted"][paths])


def _latency(rows: list[Row]) -> Latency:
    return Latency(rows[0].parameter, rows[0].ns_per_step, rows[-1].parameter, rows[-1].ns_per_step)


def _rate_at(sweep: list[Row], items: float) -> float:
    """The sweep may end early, on its plateau: its last rate then stands for the rest."""
    return next((row for row in sweep if row.parameter >= items), sweep[-1]).gflops.value


def _passing(gpu: list[Row], cpu_rate: Callable[[float], float]) -> float:
    first = start_of_last_streak([row.gflops.value > cpu_rate(row.parameter) for row in gpu])
    return gpu[first].parameter if first < len(gpu) else math.inf
