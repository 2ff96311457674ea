"""Takes each headline apart into factors that multiply to it. What is not known stays in one."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from oxbench.results import cores, nominal
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.probes.roofline import RooflinePoint
from oxbench.topics.speed.headline import Headline


@dataclass(frozen=True)
class Arithmetic:
    """One side's rate = 2 * units * lanes * tensor_gain * clock * share. NaN where not known."""

    units: float
    """A CPU's cores, or a GPU's multiprocessors."""
    lanes: float
    """The multiply-adds that a unit can do in a cycle, without tensor cores."""
    tensor_gain: float
    clock_ghz: float
    peak_gflops: float
    share_of_peak: float
    row: Row = field(repr=False)


@dataclass(frozen=True)
class Factor:
    name: str
    gpu: float
    cpu: float
    ratio: float


@dataclass(frozen=True)
class Reason:
    kernel: str
    type: str
    kind: str
    speedup: float
    factors: list[Factor]
    """They multiply to `speedup`. There are none if only one side ran."""
    gpu: Arithmetic | None
    cpu: Arithmetic | None
    """These two are only for matrix kernels."""
    headline: Headline = field(repr=False)


def find_reasons(
    system: System, headlines: list[Headline], roofline: list[RooflinePoint]
) -> list[Reason]:
    reasons = []
    for line in headlines:
        gpu = cpu = None
        factors: list[Factor] = []
        if line.kind == "matrix":
            gpu = _gpu_arithmetic(system, line.gpu.row) if line.gpu else None
            cpu = _cpu_arithmetic(system, line.cpu.row) if line.cpu else None
            factors = _of_arithmetic(gpu, cpu) if gpu and cpu else []
        elif line.gpu and line.cpu and line.kind == "vector":
            factors = _of_memory(line.gpu.nominal_rate, line.gpu.rate, line.cpu.rate)
        elif line.gpu and line.cpu:
            factors = _of_roofs(roofline, line.gpu.row, line.cpu.row)
        if factors or any(side and side.peak_gflops > 0 for side in (gpu, cpu)):
            reasons.append(
                Reason(line.kernel, line.type, line.kind, line.speedup, factors, gpu, cpu, line)
            )
    return reasons


def _gpu_arithmetic(system: System, row: Row) -> Arithmetic:
    units = math.nan if row.has("shared-gpu") else system.number("gpu_multiprocessors") * row.ranks
    peak = nominal.nominal_rate(system, row)
    if not row.gflops.value <= peak:
        return Arithmetic(units, math.nan, math.nan, math.nan, math.nan, math.nan, row)
    lanes = system.number(f"gpu_{row.type}_lanes")
    clock = nominal.nominal_clock_mhz(system, row) / 1e3
    gain = peak / (2 * units * lanes * clock) if nominal.is_rated_by_tensor_cores(row) else 1
    return Arithmetic(units, lanes, gain, clock, peak, row.gflops.value / peak, row)


def _cpu_arithmetic(system: System, row: Row) -> Arithmetic:
    units, clock = cores.cores_of(system, row), cores.clock_ghz(system, row)
    peak = cores.peak_gflops(system, row)
    lanes = peak / (2 * units * clock)
    return Arithmetic(units, lanes, 1, clock, peak, row.gflops.value / peak, row)


def _factor(name: str, gpu: float, cpu: float) -> Factor:
    return Factor(name, gpu, cpu, gpu / cpu)


def _of_arithmetic(gpu: Arithmetic, cpu: Arithmetic) -> list[Factor]:
    units = _factor("units", gpu.units, cpu.units)
    clock = _factor("clock", gpu.clock_ghz, cpu.clock_ghz)
    share = _factor("share of peak", gpu.share_of_peak, cpu.share_of_peak)
    tensor = [_factor("tensor cores", gpu.tensor_gain, 1)] if gpu.tensor_gain > 1 else []

    def peak_of_a_unit(side: Arithmetic) -> float:
        return side.peak_gflops / side.units / (side.tensor_gain if side.tensor_gain > 1 else 1)

    def rate_of_a_unit(side: Arithmetic) -> float:
        return side.row.gflops.value / side.units

    def work_in_a_cycle(side: Arithmetic) -> float:
        return rate_of_a_unit(side) / side.clock_ghz / 2

    from_most_to_least = (
        [units, _factor("lanes", gpu.lanes, cpu.lanes), *tensor, clock, share],
        [units, _factor("peak of a unit", *map(peak_of_a_unit, (gpu, cpu))), *tensor, share],
        [units, clock, _factor("work in a cycle", *map(work_in_a_cycle, (gpu, cpu)))],
        [units, _factor("rate of a unit", *map(rate_of_a_unit, (gpu, cpu)))],
    )
    return next((some for some in from_most_to_least if all(f.ratio > 0 for f in some)), [])


def _of_memory(nominal_rate: float, gpu: float, cpu: float) -> list[Factor]:
    """No system tells a user what the CPU's memory can give, so its measured rate stands in."""
    if not gpu <= nominal_rate:
        return []
    return [_factor("memory", nominal_rate, cpu), _factor("share of memory", gpu / nominal_rate, 1)]


def _of_roofs(roofline: list[RooflinePoint], gpu: Row, cpu: Row) -> list[Factor]:
    shares = {point.row.case: point.share_of_roof for point in roofline}
    of_gpu, of_cpu = (shares.get(row.case, math.nan) for row in (gpu, cpu))
    if not (0 < of_gpu <= 1 and 0 < of_cpu <= 1):
        return []
    roof = _factor("roof", gpu.rate.value / of_gpu, cpu.rate.value / of_cpu)
    return [roof, _factor("share of roof", of_gpu, of_cpu)]
