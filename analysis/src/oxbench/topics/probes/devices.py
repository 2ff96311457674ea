"""What each backend's hardware was measured to do at best: the roofs of its roofline."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from oxbench.grouping import group_by, group_pairs
from oxbench.results import cores
from oxbench.results.choosing import at_one_count, backend_order
from oxbench.results.estimate import Estimate
from oxbench.results.nominal import (
    may_use_matrix_units,
    share_of_nominal,
    share_of_nominal_bandwidth,
)
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.speed.held import fastest_held

# Up to this many elements, a call's time is its overhead.
TINY = 1024
# A transfer smaller than this shows the link's latency more than its rate.
_LARGE_TRANSFER = 2**22


@dataclass(frozen=True)
class Roof:
    rate: float
    share_of_nominal: float
    kernel: str
    estimate: Estimate = field(repr=False)


@dataclass(frozen=True)
class Device:
    """A backend at one count of ranks and threads. What was not measured is NaN or absent."""

    backend: str
    device: str
    hardware: str
    part_of_cpu: bool
    peak_gflops: dict[str, Roof]
    """By type, at full width and without matrix units."""
    matrix_unit_gflops: dict[str, Roof]
    """By type: the best GEMM on tensor cores or AMX."""
    gbytes_per_s: Roof | None
    ridge_flops_per_byte: dict[str, float]
    latency_ns: float
    launch_s: float
    upload_gbytes_per_s: dict[str, float]
    download_gbytes_per_s: dict[str, float]
    clock_ghz: float
    """A CPU's as measured, and a GPU's top clock."""
    vector_bits: float
    rows: list[Row] = field(repr=False)
    """Without custom kernels, whose flops and bytes are declared and not checked."""

    @property
    def on_gpu(self) -> bool:
        return self.rows[0].on_gpu

    @property
    def side(self) -> str:
        return "GPU" if self.on_gpu else "CPU"

    @property
    def on_host(self) -> bool:
        return self.rows[0].on_host


def find_devices(system: System, rows: list[Row] | None = None) -> list[Device]:
    rows = system.rows if rows is None else rows
    built_in = (row for row in rows if row.is_vector or row.is_matrix or row.is_probe)
    backends = group_by(built_in, backend_order)
    return [_device(system, at_one_count(backends[backend])) for backend in sorted(backends)]


def cpu_and_gpu(devices: list[Device], kernel: str | None = None) -> list[Device]:
    """The widest host backend and the GPU, as far as there are any that ran the kernel."""
    devices = [d for d in devices if not kernel or any(row.kernel == kernel for row in d.rows)]
    hosts = [device for device in devices if device.on_host]
    return hosts[-1:] + [device for device in devices if device.on_gpu][:1]


def _device(system: System, rows: list[Row]) -> Device:
    def roof(same: list[Row]) -> Roof:
        best = fastest_held(same)
        return Roof(best.rate.value, share_of_nominal(system, best), best.kernel, best.rate)

    def roofs(chosen: list[Row]) -> dict[str, Roof]:
        return {name: roof(same) for name, same in group_by(chosen, lambda r: r.type).items()}

    resident = [row for row in rows if row.data == "resident"]
    peaks = roofs([row for row in resident if row.kernel == "peak" and row.variant == "tuned"])
    tensor = roofs([row for row in resident if row.kernel == "gemm" and may_use_matrix_units(row)])
    streams = [
        row for row in resident if row.is_vector and row.n > TINY and not row.has("in-cache")
    ]
    memory = roof(streams) if streams else _intensity_roof(system, resident)
    cache = system.number("gpu_l2_bytes" if rows[0].on_gpu else "cpu_l3_bytes")
    chases = [row for row in resident if row.kernel == "latency" and not row.parameter < 2 * cache]
    # A host BLAS does a tiny call on the calling thread, and so launches nothing.
    ours = [row for row in resident if row.is_vector and row.variant != "vendor"]
    tiny = [row for row in ours if row.n <= TINY and row.launch == "fenced"]
    clock = system.number("gpu_max_clock_mhz") / 1e3 if rows[0].on_gpu else math.nan
    return Device(
        backend=rows[0].backend,
        device=rows[0].device,
        hardware=system.hardware_of(rows[0]),
        part_of_cpu=rows[0].on_host and system.leaves_cores_idle(rows[0]),
        peak_gflops=peaks,
        # cuBLAS runs f64 on tensor cores only where the GPU has them, and then beats the peak.
        matrix_unit_gflops={
            name: found
            for name, found in tensor.items()
            if name not in peaks or found.rate > peaks[name].rate
        },
        gbytes_per_s=memory,
        ridge_flops_per_byte={n: p.rate / memory.rate for n, p in peaks.items()} if memory else {},
        latency_ns=max(chases, key=lambda r: r.parameter).ns_per_step if chases else math.nan,
        launch_s=min((row.time_median_s for row in tiny), default=math.nan),
        upload_gbytes_per_s=_transfer_rates([(r.data, r.upload_bytes, r.upload_s) for r in rows]),
        download_gbytes_per_s=_transfer_rates(
            [(r.data, r.download_bytes, r.download_s) for r in rows]
        ),
        clock_ghz=cores.clock_ghz(system, rows[0]) if rows[0].on_host else clock,
        vector_bits=cores.vector_bits(system) if rows[0].on_host else math.nan,
        rows=rows,
    )


def _intensity_roof(system: System, rows: list[Row]) -> Roof | None:
    sweep = [row for row in rows if row.kernel == "intensity" and not row.has("in-cache")]
    if not sweep:
        return None
    best = max(sweep, key=lambda row: row.gbytes_per_s.value)
    share = share_of_nominal_bandwidth(system, best)
    return Roof(best.gbytes_per_s.value, share, best.kernel, best.gbytes_per_s)


def _transfer_rates(transfers: list[tuple[str, float, float]]) -> dict[str, float]:
    """By data mode, at the largest transfer: smaller ones may come from the host's cache."""
    large = (t for t in transfers if t[1] >= _LARGE_TRANSFER and t[2] > 0)
    rates = group_pairs((mode, (size, size / time / 1e9)) for mode, size, time in large)
    return {mode: max(same)[1] for mode, same in rates.items()}
