"""From a call's time on the CPU to its time on the GPU. docs/forecast.md gives the reasons."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from oxbench.results.estimate import Estimate
from oxbench.topics.forecast.rates import CpuRates, GpuRates

SERIAL, LAUNCHES, COPIES, ALLOCATIONS, KERNELS = PARTS = (
    "serial code", "launches", "copies", "allocations", "kernels",
)  # fmt: skip
# Each part may be this many times longer or shorter. Serial code was measured, and the rate of a
# copy nearly so, while a kernel's code is unknown.
_DOUBT = {SERIAL: 1.25, LAUNCHES: 2, COPIES: 1.5, ALLOCATIONS: 2, KERNELS: 2}

Parts = dict[str, float]


@dataclass(frozen=True)
class Forecast:
    name: str
    data: str
    speedup: Estimate
    cpu_s: float
    gpu_s: float
    gpu_parts_s: Parts
    bound: str
    """The longest part."""
    launches: float


@dataclass(frozen=True)
class Outlook:
    """The forecasts of one program, or of one kernel in each data mode."""

    forecasts: list[Forecast]
    cpu: str
    gpu: str
    data_bytes: float
    gpu_memory_bytes: float
    fits_gpu: bool
    cautions: list[str]
    cpu_rates: CpuRates = field(repr=False)
    gpu_rates: GpuRates = field(repr=False)


def forecast(name: str, data: str, cpu_s: float, parts_s: Parts, launches: float) -> Forecast:
    gpu_s = sum(parts_s.values())
    longest_s = sum(seconds * _DOUBT[part] for part, seconds in parts_s.items())
    shortest_s = sum(seconds / _DOUBT[part] for part, seconds in parts_s.items())
    speedup = Estimate(gpu_s, shortest_s, longest_s).inverse().scaled(cpu_s)
    bound = max(parts_s, key=lambda part: parts_s[part])
    return Forecast(name, data, speedup, cpu_s, gpu_s, parts_s, bound, launches)


def total(many: Iterable[Parts]) -> Parts:
    sums: Counter[str] = Counter()
    for parts_s in many:
        sums.update(parts_s)
    return {part: sums[part] for part in PARTS if sums[part]}


def work_on_gpu_s(
    cpu: CpuRates, gpu: GpuRates, work_s: float, most_bytes: float, data_bytes: float
) -> float:
    """Work that takes the CPU `work_s` streams up to `most_bytes`. The rest is arithmetic."""
    streamed = min(max(work_s, 0) * cpu.bytes_per_s, most_bytes)
    arithmetic_s = max(work_s - streamed / cpu.bytes_per_s, 0)
    return streamed / gpu.bytes_per_s + arithmetic_s / arithmetic_gain(cpu, gpu, data_bytes)


def arithmetic_gain(cpu: CpuRates, gpu: GpuRates, data_bytes: float) -> float:
    """Halfway, in ratio, between the gains over fully vectorised and over scalar code.

    Data that does not fill the GPU's cache has few work items, and tends to the lesser gain.
    """
    size = 1.0 if math.isnan(gpu.cache_bytes) else min(data_bytes / gpu.cache_bytes, 1)
    lanes = max(cpu.vector_flops_per_s / cpu.scalar_flops_per_s, 1)
    return gpu.flops_per_s["f64"] / cpu.vector_flops_per_s * math.pow(lanes, size / 2)
