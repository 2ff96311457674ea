"""What the probes measured of a CPU's cores, in place of a data sheet. NaN where they did not."""

from __future__ import annotations

import math
import re

from oxbench.results.nominal import may_use_matrix_units
from oxbench.results.rows import Row
from oxbench.results.systems import System

# In a probe with less work for each thread, the launch would count.
_LEAST_PEAK_FLOPS, _LEAST_PEAK_STEPS = 2e8, 1024
_LEAST_CLOCK_ADDITIONS, _LEAST_ADDITIONS_IN_A_PIECE = 2**24, 2**15
_ENGINE_BITS = {"avx2": 256, "avx512": 512}


def cores_of(system: System, row: Row) -> float:
    """Threads that share a core count once."""
    cores = system.number("cpu_cores") * row.nodes
    return cores if row.workers > cores else row.workers


def clock_ghz(system: System, row: Row) -> float:
    """With the row's threads at work, since more of them may lower it."""
    rates = (
        1 / one.ns_per_step
        for one in _probes_beside(system, row, "clock")
        if one.n >= max(_LEAST_CLOCK_ADDITIONS, _LEAST_ADDITIONS_IN_A_PIECE * one.parameter)
        and one.ns_per_step > 0
    )
    return max(rates, default=math.nan)


def peak_gflops(system: System, row: Row) -> float:
    peak = peak_row(system, row)
    return peak.gflops.value if peak else math.nan


def peak_row(system: System, row: Row) -> Row | None:
    """The `peak` probe's in the row's type, if it bounds the row.

    It does not if GEMM went faster, or had wider vectors, as it could up to release 1.1.
    """
    peaks = [
        one
        for one in _probes_beside(system, row, "peak")
        if (one.variant, one.type) == ("tuned", row.type)
        and one.parameter >= _LEAST_PEAK_STEPS
        and one.flops / one.workers >= _LEAST_PEAK_FLOPS
    ]
    if not peaks or may_use_matrix_units(row):
        return None
    peak = max(peaks, key=lambda one: one.gflops.value)
    exceeded = row.gflops.value > peak.gflops.value or 0 < _bits(peak) < vector_bits(system)
    return None if exceeded else peak


def vector_bits(system: System) -> float:
    """Only on x86: an Arm processor may have SVE, which no row would show."""
    rows = [row for row in system.measured_rows if row.on_host]
    widths = [_ENGINE_BITS.get(row.implementation, 0) for row in rows if row.is_matrix]
    on_x86 = str(system.provenance["machine"].get("os")).endswith("x86_64")
    # Before there was a clock probe, peak had only the width that the build's flags allowed.
    if on_x86 and any(row.is_probe and row.kernel == "clock" for row in rows):
        widths += [_bits(row) for row in rows if row.is_probe and row.kernel == "peak"]
    return max((bits for bits in widths if bits > 0), default=math.nan)


def _bits(peak: Row) -> int:
    found = re.search(r"(\d+)-bit vectors", peak.implementation)
    return int(found[1]) if found else 0


def _probes_beside(system: System, row: Row, kernel: str) -> list[Row]:
    return [
        one
        for one in system.rows
        if one.kernel == kernel
        and one.is_probe
        and one.on_host
        and (one.backend, one.threads, one.ranks) == (row.backend, row.threads, row.ranks)
    ]
