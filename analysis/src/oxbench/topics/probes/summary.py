"""The CPU beside the GPU, custom kernels under their roofs, and one sentence per probe."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Callable, TypeVar

from oxbench.render import digits, names, units
from oxbench.render.document import Block, Section, table
from oxbench.results.rows import TYPES, flop_unit
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings
from oxbench.topics.probes.devices import Device, Roof, cpu_and_gpu, find_devices
from oxbench.topics.probes.readings import Latency, Probes, read_probes
from oxbench.topics.probes.roofline import RooflinePoint, find_roofline_points

Result = TypeVar("Result")


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.devices = find_devices(system)
        self.roofline = find_roofline_points(system, self.devices)
        self.probes = read_probes(self.devices)

    def sections(self) -> Placed:
        return [
            (150, roofline(self.roofline)),
            (200, devices(self)),
            (210, probes(self.probes)),
        ]


def devices(findings: Findings) -> Section:
    compared = cpu_and_gpu(findings.devices)
    columns = [_column(findings, device) for device in compared]
    rows = [
        [name, *(column[name] for column in columns)]
        for name in (columns[0] if columns else ())
        if any(column[name] for column in columns)
    ]
    title = "CPU beside GPU" if len(compared) == 2 else "Limits"
    probed = any(row.is_probe for device in compared for row in device.rows)
    if not probed and len(compared) < 2:
        return Section(title, [])
    return Section(
        title, [table(["", *(device.side for device in compared)], "lll", rows)], detail=True
    )


def _column(findings: Findings, device: Device) -> dict[str, str]:
    def roof(found: Roof | None, unit: str) -> str:
        if not found:
            return ""
        share = units.percent(found.share_of_nominal)
        return digits.rate(found.estimate, unit) + (
            f" ({share} of the data sheet)" if share else ""
        )

    def transfers(data: str) -> str:
        rates = ((device.upload_gbytes_per_s, "up"), (device.download_gbytes_per_s, "down"))
        return ", ".join(f"{units.number(r[data])} GB/s {way}" for r, way in rates if data in r)

    system = findings.system
    multiprocessors = system.number("gpu_multiprocessors")
    gpu_cores = f"{multiprocessors:.0f} multiprocessors" if multiprocessors > 0 else ""
    ridges, clock = device.ridge_flops_per_byte, units.gigahertz(device.clock_ghz)
    column = {
        "hardware": device.hardware if device.on_gpu else system.cpu,
        "cores": gpu_cores if device.on_gpu else device.hardware,
        "clock": ("up to " * device.on_gpu + clock) if clock else "",
        "SIMD width": f"{device.vector_bits:.0f} bits" if device.vector_bits > 0 else "",
    }
    for name in TYPES:
        column[f"peak {name}"] = roof(device.peak_gflops.get(name), flop_unit(name))
    for name in TYPES:
        found = device.matrix_unit_gflops.get(name)
        column[f"tensor or AMX GEMM {name}"] = roof(found, flop_unit(name))
    return column | {
        "memory bandwidth": roof(device.gbytes_per_s, "GB/s"),
        "ridge, flops per byte": ", ".join(f"{units.number(ridges[n])} in {n}" for n in ridges),
        "memory latency": units.seconds(device.latency_ns / 1e9),
        "launch cost": units.seconds(device.launch_s),
        "link, pinned": transfers("pinned"),
        "link, pageable": transfers("pageable"),
    }


def roofline(points: list[RooflinePoint]) -> Section:
    def line(point: RooflinePoint) -> list[str]:
        unit = "GB/s" if point.bound == "memory" else flop_unit(point.type)
        return [
            f"{point.kernel} {point.type}",
            names.backend_and_counts(point.row),
            units.count(point.n),
            units.number(point.flops_per_byte),
            point.bound or "not known",
            f"{units.number(point.roof)} {unit}" if point.bound else "",
            units.percent(point.share_of_roof),
            ", ".join([*names.unusual(point.variant), *point.notes]),
        ]

    header = ["kernel", "on", "size", "flops per byte", "bound by", "roof", "reaches", "notes"]
    caption = "Each line says what limits one of your kernels, and how near it comes to that limit."
    blocks: list[Block] = [table(header, "llrrlrrl", list(map(line, points)), caption)]
    if any(point.bound == "memory" and "in-cache" in point.notes for point in points):
        blocks.append(
            "The memory does not limit data that fits in the caches, so measure a larger size."
        )
    if not all(point.bound for point in points):
        blocks.append(
            "To find the limits, also run `triad` beyond the caches and `peak` in the kernel's "
            "type, with the same backend, threads, ranks and label."
        )
    return Section("Roofline", blocks)


def probes(found: Probes) -> Section:
    rows = [[probe, sentence] for probe, sentence in probe_sentences(found).items()]
    return Section("Probes", [table(["probe", "finding"], "ll", rows)], detail=True)


def probe_sentences(found: Probes) -> dict[str, str]:
    sentences = {
        "peak": _peak(found),
        "intensity": _each(
            "Memory sets the limit below",
            found.intensity,
            lambda one: f"{units.number(one.ridge_flops_per_byte)} flops per byte in {one.type}",
        ),
        "ilp": _each(
            "Independent chains of operations speed one thread up",
            found.ilp,
            lambda one: (
                f"{units.ratio(one.best_gflops / one.first_gflops)} times, to "
                f"{units.number(one.best_gflops)} GFLOP/s,"
            ),
        ),
        "concurrency": _concurrency(found),
        "branch": _each(
            "Compared with branches in sorted order, shuffled ones take",
            found.branch,
            lambda one: (
                f"{units.ratio(one.shuffled_over_sorted)} times as long ({one.paths:.0f} paths)"
            ),
        ),
        "latency": _each("A load takes", found.latency, _latency),
    }
    return {probe: f"{sentence}." for probe, sentence in sentences.items() if sentence}


def _each(opening: str, results: Mapping[str, Result], figure: Callable[[Result], str]) -> str:
    """As in 'A load takes 1 ns on the CPU and 20 ns on the GPU'; empty without a figure."""
    clauses = [f"{figure(one)} on the {name}" for name, one in results.items() if figure(one)]
    return f"{opening} {' and '.join(clauses)}" if clauses else ""


def _peak(found: Probes) -> str:
    def times(value: float) -> str:
        return f"{units.ratio(value)} times" if value > 0 else ""

    clauses = (
        _each("SIMD code beats scalar code", found.peak, lambda one: times(one.simd_gain)),
        _each("f32 beats f64", found.peak, lambda one: times(one.f32_over_f64)),
    )
    return "; ".join(filter(None, clauses))


def _latency(one: Latency) -> str:
    ends = ((one.smallest_ns, one.smallest_bytes), (one.largest_ns, one.largest_bytes))
    return " to ".join(f"{units.seconds(ns / 1e9)} ({units.byte_size(size)})" for ns, size in ends)


def _concurrency(found: Probes) -> str:
    sentence = _each(
        "Throughput levels off at",
        found.concurrency,
        lambda one: f"{units.count(int(one.reached_at))} work items",
    )
    if found.gpu_overtakes_at is None:
        return sentence
    if math.isinf(found.gpu_overtakes_at):
        return f"{sentence}. The GPU never overtakes the CPU"
    items = units.count(int(found.gpu_overtakes_at))
    sentence += f". The GPU passes the CPU's scalar code from {items} work items"
    if found.gpu_passes_cpu_peak_at is None:
        return f"{sentence}, but needs more against SIMD code"
    if math.isinf(found.gpu_passes_cpu_peak_at):
        return f"{sentence}, but never its peak with SIMD"
    return (
        f"{sentence}, and its peak with SIMD from {units.count(int(found.gpu_passes_cpu_peak_at))}"
    )
