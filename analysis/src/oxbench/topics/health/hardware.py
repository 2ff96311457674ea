"""Sets each rate against what its own hardware should give. docs/verdict.md has the reasons."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from oxbench.grouping import group_by
from oxbench.render import units
from oxbench.results.nominal import may_use_matrix_units, tensor_peak
from oxbench.results.reading import ResultsFile
from oxbench.results.rows import HostInventory, Row
from oxbench.results.systems import System
from oxbench.topics.health.parts import case_name, device_part, speed_name, when
from oxbench.topics.health.series import Entry, Series, find_series
from oxbench.topics.health.verdict import OWN_HARDWARE, Fault, Verdict

# The lowest shares of its nominal rate that healthy hardware reaches.
_GPU_BANDWIDTH_FLOOR = 0.6
_GPU_ARITHMETIC_FLOORS = {"f64": 0.45, "f32": 0.3}
_COPY_FLOOR, _MOST_GPUS_ON_AN_UPLINK = 0.3, 4
_CPU_GEMM_FLOOR = 0.35
_CPU_PEAK_FLOOR = 0.3
_PLAIN_CODE_FLOOR = 0.1

_LANE_GBYTES_PER_S = {1: 0.25, 2: 0.5, 3: 0.985, 4: 1.969, 5: 3.938, 6: 7.563}
_BITS = {"f64": 64, "f32": 32}


class Expectation(NamedTuple):
    """In GB/s or GFLOP/s."""

    rate: float
    nominal: float
    unit: str
    source: str
    floor: float
    causes: str

    @property
    def share(self) -> float:
        return self.rate / self.nominal


class _Facts(NamedTuple):
    """What one file says of the hardware."""

    machine: dict[str, object]
    gpu_model: str
    """The name of rank 0's GPU. The facts in `machine` apply only to GPUs of this model."""
    hosts: dict[str, HostInventory]

    def of_gpu(self, entry: Entry, name: str) -> float:
        value = self.machine.get(name) if entry.time.gpu == self.gpu_model != "" else None
        return float(value) if isinstance(value, (int, float)) else math.nan


_PeaksBySlot = dict[tuple[object, ...], list[Entry]]


def judge_own_hardware(verdict: Verdict, system: System, series: list[Series]) -> None:
    facts = {str(file.path): _facts(file) for file in system.files}
    cpu_peaks = (row for row in system.all_rows if row.kernel == "peak" and row.on_host)
    measured_peaks = find_series(list(filter(_can_be_judged, cpu_peaks)))
    calm = (entry for one in measured_peaks for entry in one.typical if not entry.disturbed)
    peaks = group_by(calm, _peak_key)
    found: list[tuple[Entry, Expectation]] = []
    for one in (one for one in series if _can_be_judged(one.rows[0])):
        own = facts.get(one.rows[0].file, _Facts({}, "", {}))
        for entry in one.typical:
            expected = _of_gpu(entry, own) if entry.row.on_gpu else _of_cpu(entry, own, peaks)
            if expected and expected.nominal > 0:
                found.append((entry, expected))
                _judge(verdict, entry, expected)
    for same in group_by(found, lambda one: (speed_name(one[0].row), one[0].row.type)).values():
        entry, expected = min(same, key=lambda one: (one[0].disturbed, one[1].share))
        several = len({one.device for one, _ in same}) > 1
        least = f" That is the lowest, on {device_part(*entry.device).name}." if several else ""
        verdict.notes.append(f"{case_name(entry.row)} gives {_share_text(expected)}.{least}")


def _judge(verdict: Verdict, entry: Entry, expected: Expectation) -> None:
    if expected.share >= expected.floor:
        verdict.judge_rank(entry.row, entry.time, OWN_HARDWARE)
        return
    part, case = device_part(*entry.device), case_name(entry.row)
    text = f"it gives {_share_text(expected)}, in {case}{when(entry.row)}"
    if entry.disturbed:
        verdict.doubt(part, text)
    else:
        verdict.judge_rank(entry.row, entry.time, OWN_HARDWARE)
        text += f". Likely cause: {expected.causes}"
        fault = Fault(text, OWN_HARDWARE, 1 - expected.share / expected.floor)
        verdict.fail(part, f"own hardware in {case}", fault)


def _share_text(expected: Expectation) -> str:
    # A standard that a rate exceeds is no peak, so there is no share of it.
    share = "more than" if expected.share > 1 else f"{units.percent(expected.share)} of"
    return (
        f"{units.number(expected.rate)} {expected.unit}, {share} the "
        f"{units.number(expected.nominal)} {expected.source} "
        f"(the floor is {units.percent(expected.floor)})"
    )


def _facts(file: ResultsFile) -> _Facts:
    models = (row.rank_times[0].gpu for row in file.rows if row.on_gpu and row.rank_times)
    hosts = {host.host: host for host in file.hosts}
    return _Facts(file.provenance["machine"], next(models, ""), hosts)


def _can_be_judged(row: Row) -> bool:
    """Whether it ran tuned code, at a size so large that the launch's cost is negligible."""
    if row.variant != "tuned" or row.type not in _BITS or row.has("shared-gpu"):
        return False
    flops = row.flops / row.ranks / row.threads
    if row.on_gpu and row.is_vector and row.data in ("resident", "pinned"):
        return row.bytes / row.ranks >= 1e9 and not row.has("in-cache")
    if row.data != "resident" or not (row.on_gpu or row.on_host):
        return False
    if row.kernel == "gemm" and row.is_matrix:
        return min(row.shape) >= (4096 if row.on_gpu else 1024) and flops >= 4e9
    is_peak = row.kernel == "peak" and row.is_probe and row.parameter >= 1024
    return is_peak and flops >= (1e11 if row.on_gpu else 2e8)


def _peak_key(entry: Entry) -> tuple[object, ...]:
    return (entry.device, entry.slot, entry.row.backend, entry.row.type)


def _giga_per_s(entry: Entry, work: float) -> float:
    return work / entry.row.ranks / entry.seconds / 1e9


def _is_plain_code(row: Row) -> bool:
    plain = row.is_matrix and "portable" in row.implementation
    return plain or row.has("small-tile") or row.has("older-gpu-build")


def _of_gpu(entry: Entry, facts: _Facts) -> Expectation | None:
    row, line = entry.row, entry.time
    if row.data == "pinned":
        if not (line.gpu_link_generation > 0 and line.gpu_link_width > 0):
            return None
        generation, width = int(line.gpu_link_generation), line.gpu_link_width
        return Expectation(
            _giga_per_s(entry, row.upload_bytes + row.download_bytes),
            _LANE_GBYTES_PER_S.get(generation, math.nan) * width,
            "GB/s",
            f"of its PCIe {generation}.0 x{width:.0f} link",
            _COPY_FLOOR / min(entry.slot.ranks, _MOST_GPUS_ON_AN_UPLINK),
            "errors on the link, so its slot or riser"
            if line.gpu_link_replays > 0
            else "a narrow link behind its PCIe switch, the IOMMU, or slow host memory",
        )
    max_clock_mhz = facts.of_gpu(entry, "gpu_max_clock_mhz")
    if row.is_vector:
        nominal = facts.of_gpu(entry, "gpu_nominal_gbytes_per_s")
        causes = _gpu_causes(entry, max_clock_mhz, "its memory's clock or temperature")
        rate, floor = _giga_per_s(entry, row.bytes), _GPU_BANDWIDTH_FLOOR
        return Expectation(rate, nominal, "GB/s", "of its memory", floor, causes)
    lanes = facts.of_gpu(entry, f"gpu_{row.type}_lanes") * facts.of_gpu(
        entry, "gpu_multiprocessors"
    )
    nominal, source = 2 * lanes * max_clock_mhz / 1e3, "of its lanes at their top clock"
    if may_use_matrix_units(row) and (tensor := tensor_peak(line.gpu, row.type)) > 0:
        nominal, source = 1e3 * tensor, "of its tensor cores"
    floor = _PLAIN_CODE_FLOOR if _is_plain_code(row) else _GPU_ARITHMETIC_FLOORS[row.type]
    causes = _gpu_causes(entry, max_clock_mhz, "a process that NVML does not show, or a slow build")
    return Expectation(_giga_per_s(entry, row.flops), nominal, "GFLOP/s", source, floor, causes)


def _gpu_causes(entry: Entry, max_clock_mhz: float, otherwise: str) -> str:
    line = entry.time
    if line.gpu_thermal_slowdown > 0:
        return "heat, so its cooling"
    if line.gpu_hardware_slowdown > 0:
        return "a hardware slowdown, so its power supply"
    if line.gpu_clock_mhz < 0.7 * max_clock_mhz:
        why = "its power limit or heat" if line.gpu_throttled > 0 else "a setting of its clocks"
        return f"{why}, since it ran at {line.gpu_clock_mhz:.0f} of {max_clock_mhz:.0f} MHz"
    return f"{otherwise}, since its clock was normal" if line.gpu_clock_mhz > 0 else otherwise


def _of_cpu(entry: Entry, facts: _Facts, peaks: _PeaksBySlot) -> Expectation | None:
    row = entry.row
    rate = _giga_per_s(entry, row.flops)
    if row.is_matrix:
        # Fewer threads may each run at a higher clock.
        known = [
            peak for peak in peaks.get(_peak_key(entry), ()) if peak.row.threads >= row.threads
        ]
        if not known:
            return None
        peak = min(known, key=lambda one: abs(one.row.started_s - row.started_s))
        nominal = _giga_per_s(peak, peak.row.flops) * row.threads / peak.row.threads
        floor = _PLAIN_CODE_FLOOR if _is_plain_code(row) else _CPU_GEMM_FLOOR
        causes = "slow memory or caches, or a clock that falls under a long load"
        return Expectation(rate, nominal, "GFLOP/s", "of its measured peak", floor, causes)
    host = facts.hosts.get(entry.time.host)
    bits = re.search(r"(\d+)-bit vectors", row.implementation)
    if not (host and bits):
        return None
    cores = min(row.threads, host.job_cores / entry.slot.ranks)
    nominal = cores * 2 * int(bits[1]) / _BITS[row.type] * host.cpu_max_clock_mhz / 1e3
    source = f"of one vector multiply-add per core and cycle at {host.cpu_max_clock_mhz:.0f} MHz"
    causes = "a low clock, so its power profile, frequency governor or cooling"
    return Expectation(rate, nominal, "GFLOP/s", source, _CPU_PEAK_FLOOR, causes)
