"""The forecast of a user's kernel in each data mode, from its rows on the CPU."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from oxbench.errors import InputError
from oxbench.grouping import group_by
from oxbench.results.choosing import fastest
from oxbench.results.rows import Row
from oxbench.results.systems import System
from oxbench.topics.forecast import model
from oxbench.topics.forecast.model import COPIES, KERNELS, LAUNCHES
from oxbench.topics.forecast.rates import cpu_rates, gpu_rates


@dataclass(frozen=True)
class KernelOutlook(model.Outlook):
    """It has a forecast for each data mode, `resident` first."""

    type: str
    n: int
    variant: str


def forecast_kernels(work: System, cpu_side: System, gpu_side: System) -> list[KernelOutlook]:
    rows = [row for row in work.measured_rows if row.is_custom and row.on_host]
    found = []
    for same in group_by(rows, lambda row: (row.kernel, row.type)).values():
        whole = [row for row in same if row.in_size_sweep] or same
        largest = max(row.n for row in whole)
        row = fastest(row for row in whole if row.n == largest)
        found.append(_outlook(work, row, cpu_side, gpu_side))
    return found


def _outlook(work: System, row: Row, cpu_side: System, gpu_side: System) -> KernelOutlook:
    if math.isnan(row.input_bytes):
        raise InputError(
            f"{row.file}: an older oxbench wrote it, which did not record the arrays of "
            f"{row.kernel}. Build the kernel with this release, and measure it again"
        )
    ranks_on_host = math.ceil(row.ranks / row.nodes)
    cpu = cpu_rates(cpu_side, row.threads, ranks_on_host, row.memory_bytes)
    gpu = gpu_rates(gpu_side)
    # One GPU takes over the work of all ranks.
    launches, data_bytes = max(row.launches, 1), row.memory_bytes * row.ranks
    work_s = (row.time_median_s - launches * cpu.launch_s) * row.ranks
    peak = gpu.flops_per_s.get(row.type, gpu.flops_per_s["f64"] if row.type == "f64" else math.inf)
    kernel_s = max(model.work_on_gpu_s(cpu, gpu, work_s, row.bytes, data_bytes), row.flops / peak)
    # The row does not say how often a call waits for the GPU between its launches.
    later_launch_s = math.sqrt(gpu.launch_s * gpu.queued_launch_s)
    resident = {LAUNCHES: gpu.launch_s + (launches - 1) * later_launch_s, KERNELS: kernel_s}

    def in_mode(data: str, copies_s: float) -> model.Forecast:
        parts_s = model.total([resident, {COPIES: copies_s}])
        return model.forecast(row.kernel, data, row.time_median_s, parts_s, launches)

    def copying(data: str) -> model.Forecast:
        return in_mode(data, gpu.transfer_s(data, row.input_bytes, row.output_bytes))

    pinned = copying("pinned")
    # Only arrays that are cut in slices overlap their copies, and the row does not say so.
    modes = [in_mode("resident", 0), copying("pageable"), pinned, replace(pinned, data="pipelined")]
    cautions = []
    if row.disturbances:
        cautions.append("Its time on the CPU was disturbed, which flatters the GPU.")
    if work.leaves_cores_idle(row) and row.backend != "serial":
        cautions.append("It ran on only part of the CPU, which flatters the GPU.")
    return KernelOutlook(
        modes, work.hardware_of(row), gpu.name, data_bytes, gpu.memory_bytes,
        gpu.holds(data_bytes), cautions, cpu, gpu, row.type, row.n, row.variant,
    )  # fmt: skip
