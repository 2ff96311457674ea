"""The forecast of a whole program, and of each of its kernels, from its profile."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from oxbench.errors import InputError
from oxbench.grouping import distinct, group_by
from oxbench.render import units
from oxbench.results.systems import System
from oxbench.topics.forecast import model
from oxbench.topics.forecast.model import ALLOCATIONS, COPIES, KERNELS, LAUNCHES, SERIAL, Parts
from oxbench.topics.forecast.rates import CpuRates, GpuRates, cpu_rates, gpu_rates
from oxbench.topics.profile.breakdown import NO_LABEL, OUTSIDE, Breakdown, Line
from oxbench.topics.profile.wording import cautions

_HOST_BACKENDS = ("serial", "openmp", "threads", "hpx")


@dataclass(frozen=True)
class ProgramOutlook(model.Outlook):
    """The first forecast is the whole program's. Its kernels follow, the longest first."""

    ranks: int
    chief_cause: str
    """The kernel, View or region that has most of the part that bounds it, if any is known."""


def forecast_program(profile: Breakdown, cpu_side: System, gpu_side: System) -> ProgramOutlook:
    if devices := [name for name in profile.backends if name not in _HOST_BACKENDS]:
        raise InputError(
            f"{profile.path}: ran on {devices[0]} already, and a forecast needs a CPU build's "
            "profile. To compare two profiles, give both to summary"
        )
    if not profile.kernels:
        raise InputError(f"{profile.path}: the program launched no Kokkos kernel")
    by_host = group_by(profile.processes, lambda process: process.host).values()
    ranks = max(len({process.rank for process in same}) for same in by_host)
    threads = _threads(profile)
    data_bytes = max(sum(process.peak_bytes.values()) for process in profile.processes)
    cpu, gpu = cpu_rates(cpu_side, threads, ranks, data_bytes), gpu_rates(gpu_side)

    costs = [(line, _cost(profile, line, cpu, gpu, data_bytes)) for line in profile.events]
    serial_s = profile.parts_s[OUTSIDE] + profile.parts_s["fences"]
    parts_s = model.total([{SERIAL: serial_s}, *(parts for _, parts in costs)])
    kernels = [
        model.forecast(line.name, "resident", line.self_s, parts, line.calls / profile.ranks)
        for line, parts in costs
        if line.is_kernel and line.self_s
    ]
    name = ", ".join(distinct(process.program for process in profile.processes)[:3])
    launches = sum(kernel.launches for kernel in kernels)
    whole = model.forecast(name, "resident", profile.elapsed_s, parts_s, launches)
    cores = cpu_side.number("cpu_cores")
    found = cautions(profile)
    if threads * ranks < cores:
        found.append(
            f"The program used {threads * ranks} of {cores:.0f} cores, which flatters the GPU."
        )
    return ProgramOutlook(
        [whole, *kernels], units.plural(threads, "thread"), gpu.name, data_bytes, gpu.memory_bytes,
        gpu.holds(data_bytes), found, cpu, gpu, profile.ranks,
        _chief_cause(profile, costs, whole.bound),
    )  # fmt: skip


def _threads(profile: Breakdown) -> int:
    if set(profile.backends) <= {"serial"}:
        return 1
    return max(process.threads or process.processors for process in profile.processes)


def _cost(profile: Breakdown, line: Line, cpu: CpuRates, gpu: GpuRates, data_bytes: int) -> Parts:
    calls = line.calls / profile.ranks
    if line.kind == "allocation":
        # Kokkos copies a header to each allocation, and waits for the device before it frees one.
        return {ALLOCATIONS: calls * (gpu.small_copy_s + 2 * gpu.launch_s)}
    if line.kind == "copy":
        return _cost_of_copies(line, calls, cpu, gpu)
    if not line.is_kernel:
        return {}
    if line.space == "serial" and len(profile.backends) > 1:
        return {SERIAL: line.self_s}  # Beside a threaded backend, it was put there on purpose.
    work_s = line.self_s - calls * cpu.launch_s
    return {
        LAUNCHES: calls * (gpu.launch_s if line.kind == "for" else gpu.reduction_s),
        KERNELS: model.work_on_gpu_s(cpu, gpu, work_s, calls * data_bytes, data_bytes),
    }


def _cost_of_copies(line: Line, calls: float, cpu: CpuRates, gpu: GpuRates) -> Parts:
    # Kokkos names a mirror after its View. On a CPU, most mirrors are the View itself.
    to_mirror = line.full_name.endswith("_mirror") != line.source_label.endswith("_mirror")
    moved = (line.bytes if to_mirror else line.aliased_bytes) / line.calls
    if moved:
        # A profile cannot tell the direction.
        ways = gpu.transfer_s("pageable", moved, 0), gpu.transfer_s("pageable", 0, moved)
        return {COPIES: calls * max(sum(ways) / 2, gpu.small_copy_s)}
    within_s = line.self_s * cpu.bytes_per_s / gpu.bytes_per_s
    return {COPIES: calls * gpu.small_copy_s + within_s}


def _chief_cause(profile: Breakdown, costs: list[tuple[Line, Parts]], bound: str) -> str:
    causes: Counter[str] = Counter()
    for line, parts in costs:
        is_serial_region = bound == SERIAL and line.kind == "region"
        causes.update({line.name: line.self_s if is_serial_region else parts.get(bound, 0.0)})
    if bound == SERIAL:
        in_regions_s = sum(line.self_s for line in profile.of_kind("region"))
        causes.update({NO_LABEL: profile.parts_s[OUTSIDE] - in_regions_s})
    name, _ = causes.most_common(1)[0]
    return "" if name == NO_LABEL else name
