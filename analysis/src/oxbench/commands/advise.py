"""Predicts a user's kernel on the CPU and on the GPU, from measured rows alone."""

from __future__ import annotations

import math
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from oxbench.commands.inputs import add_files, read_real_systems
from oxbench.commands.outputs import add_json
from oxbench.errors import InputError
from oxbench.grouping import distinct, group_by
from oxbench.render import terminal, units
from oxbench.render.data import to_json
from oxbench.render.document import Block, Section, table
from oxbench.results.rows import MATRIX_UNIT_TYPES, TYPES, Row, fastest, fastest_by_size
from oxbench.results.systems import System
from oxbench.topics.offload.reuse import calls_to_repay
from oxbench.topics.probes.devices import TINY, Device, find_devices
from oxbench.topics.run.left_out import LeftOut, find_left_out
from oxbench.topics.run.summary import left_out_sentence

PURPOSE = "predict your kernel's time on the CPU and on the GPU"


MACHINE_DECK = "inputs/machine.toml"
STREAM_DECK = "inputs/stream.toml"
OFFLOAD_DECK = "inputs/offload.toml"
PEERS_DECK = "inputs/peers.toml"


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


@dataclass(frozen=True)
class Missing:
    what: str
    deck: str


@dataclass(frozen=True)
class Advice:
    system: str
    kernel: Kernel
    predictions: list[Prediction]
    winner: str | None
    """'CPU' or 'GPU', with the transfers counted at their best; None if rows are missing or the
    data does not fit the GPU."""
    missing: list[Missing]
    gpu_memory_bytes: float
    """Of all the GPUs that the prediction uses; NaN if it is not known."""
    fits_gpu: bool
    left_out: list[LeftOut]


class _NotMeasuredError(Exception):
    def __init__(self, what: str, deck: str) -> None:
        self.missing = Missing(what, deck)


def add_arguments(parser: ArgumentParser) -> None:
    add_files(parser)
    for name, meaning in (
        ("flops", "operations in one call, as in 2e9 or 2^31; a multiply-add is two"),
        ("bytes", "bytes that one call reads from and writes to memory, as in 8e9, 8GB or 512MiB"),
        ("upload", "bytes to send to the GPU before the first call"),
        ("download", "bytes to fetch after the last call"),
    ):
        parser.add_argument(
            f"--{name}",
            type=_amount if name == "flops" else _bytes,
            required=True,
            metavar=name[0].upper(),
            help=meaning,
        )
    parser.add_argument(
        "--reuse",
        type=_count,
        default=1,
        metavar="R",
        help="calls between the upload and the download (default: 1)",
    )
    parser.add_argument(
        "--type",
        type=str.lower,
        choices=TYPES,
        default="f64",
        help="the type that it computes in (default: f64)",
    )
    add_json(parser)


def run(options: Namespace) -> int:
    if options.flops == options.bytes == 0:
        raise InputError("--flops and --bytes are both 0: there is no kernel to predict")
    kernel = Kernel(
        options.flops, options.bytes, options.upload, options.download, options.reuse, options.type
    )
    found = [advise(system, kernel) for system in read_real_systems(options.files)]
    if not any(one.predictions or not one.fits_gpu for one in found):
        decks = " and ".join(distinct(gap.deck for one in found for gap in one.missing))
        message = f"too little was measured: add the results of `oxbench run` for {decks}"
        left_out = [left_out_sentence(rows) for one in found for rows in one.left_out]
        raise InputError(f"{message}. {' '.join(left_out)}" if left_out else message)
    text = (
        to_json({"systems": found}) if options.json else terminal.to_text([*map(_section, found)])
    )
    sys.stdout.write(text)
    return 0


def _amount(text: str) -> float:
    base, caret, exponent = text.partition("^")
    try:
        value = math.pow(float(base), float(exponent)) if caret else float(text)
    except (ValueError, OverflowError):
        value = math.nan
    if not 0 <= value <= 1e30:
        raise ArgumentTypeError(f"'{text}' is not an amount such as 0, 4096, 2e9 or 2^31")
    return value


def _bytes(text: str) -> float:
    typed = re.fullmatch(r"\s*(.*[\d.])\s*([kmgt]?)(i?)(b?)\s*", text, re.IGNORECASE)
    if not typed or not any(typed.groups()[1:]):
        return _amount(text)
    digits, prefix, binary, unit = typed.groups()
    if not unit or (binary and not prefix) or (unit == "b" and prefix.isupper()):
        raise ArgumentTypeError(
            f"'{text}' is ambiguous: write GB for 10^9 bytes, or GiB for 2^30, and likewise k, M, T"
        )
    power = ["", "k", "m", "g", "t"].index(prefix.lower())
    return _amount(digits) * math.pow(1024 if binary else 1000, power)


def _count(text: str) -> int:
    value = _amount(text)
    if value < 1 or not value.is_integer():
        raise ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(value)


def advise(system: System, kernel: Kernel) -> Advice:
    devices = find_devices(system)
    cpu, missing = _best_call("CPU", [d for d in devices if d.on_host], kernel)
    gpus = [device for device in devices if device.on_gpu][:1]
    gpu, missing_on_gpu = _best_call("GPU", gpus, kernel)
    missing += missing_on_gpu
    memory = _gpu_memory(system, gpus[0].rows[0]) if gpus else math.nan
    fits = not kernel.least_data > memory
    offloads = []
    if gpu and fits:
        transfers = {data: _transfer_s(gpus[0], data, kernel) for data in ("pinned", "pageable")}
        known = {data: time for data, time in transfers.items() if not math.isnan(time)}
        if not known:
            missing.append(Missing("the link's speed", OFFLOAD_DECK))
        if kernel.upload == kernel.download == 0:
            known = {}
        modes = {"resident": 0.0} | known
        offloads = [_offloaded(gpu, cpu, data, time) for data, time in modes.items()]
    winner = None
    if cpu and fits and not missing:
        best_s = min(prediction.total_s for prediction in offloads[1:] or offloads)
        winner = "GPU" if best_s < cpu.total_s else "CPU"
    predictions = ([cpu] if cpu else []) + offloads
    left_out = find_left_out(system)
    return Advice(
        system.name, kernel, predictions, winner, distinct(missing), memory, fits, left_out
    )


def _gpu_memory(system: System, row: Row) -> float:
    shared = min(row.ranks, system.number("gpu_count") * row.nodes)
    return system.number("gpu_memory_bytes") * (shared if row.has("shared-gpu") else row.ranks)


def _best_call(
    side: str, devices: list[Device], kernel: Kernel
) -> tuple[Prediction | None, list[Missing]]:
    """On the fastest of these backends. The one with the most threads must be fully measured."""
    if not devices:
        return None, [Missing(f"anything on a {side}", MACHINE_DECK)]
    *narrower, widest = devices
    try:
        compute_s = _compute_s(side, widest, kernel)
        found = [_call(side, widest, kernel, compute_s)]
    except _NotMeasuredError as error:
        return None, [error.missing]
    for device in narrower:
        if device.launch_s > 0:
            with suppress(_NotMeasuredError):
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


def _offloaded(gpu: Prediction, cpu: Prediction | None, data: str, transfer_s: float) -> Prediction:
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
        deck = PEERS_DECK if kernel.type in MATRIX_UNIT_TYPES else MACHINE_DECK
        raise _NotMeasuredError(f"the {side}'s {kernel.type} peak", deck)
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
    raise _NotMeasuredError(f"the {side}'s memory bandwidth", STREAM_DECK)


def _transfer_s(device: Device, data: str, kernel: Kernel) -> float:
    """NaN if a direction that the kernel needs was not measured near or above its size."""
    rows = [row for row in device.rows if row.data == data]
    directions = (
        (kernel.upload, [(r.upload_bytes, r.upload_s) for r in rows], device.upload_gbytes_per_s),
        (
            kernel.download,
            [(r.download_bytes, r.download_s) for r in rows],
            device.download_gbytes_per_s,
        ),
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
    by_size = sorted(group_by(points, lambda point: point[0]).items())
    sizes = [at for at, _ in by_size]
    times = [median(time for _, time in same) for _, same in by_size]
    if size > sizes[-1]:
        return times[-1] * size / sizes[-1]
    if size < sizes[0]:
        return floor_s + (times[0] - floor_s) * size / sizes[0]
    return float(np.exp(np.interp(math.log(size), np.log(sizes), np.log(times))))


def _section(found: Advice) -> Section:
    kernel = found.kernel
    blocks = _verdict(found) + _memory(found)
    if found.predictions:
        total = f"{units.plural(kernel.reuse, 'call')} in all"
        header = ["on", "data", "one call", "transfers", total, "bound by"]
        caption = (
            f"These times are for a well-tuned {kernel.type} kernel of {kernel.flops:.3g} flops "
            f"and {kernel.bytes:.3g} bytes, at the measured rates. Less tuned code is slower on "
            "both sides."
        )
        blocks.append(table(header, "llrrrl", list(map(_line, found.predictions)), caption))
    blocks += map(left_out_sentence, found.left_out)
    blocks += [
        f"The files do not show {missing.what}. Add the results of `oxbench run {missing.deck}`."
        for missing in found.missing
    ]
    return Section(f"Advice for {found.system}", blocks)


def _line(prediction: Prediction) -> list[str]:
    return [
        f"{prediction.side}: {prediction.hardware}",
        prediction.data if prediction.side == "GPU" else "",
        units.seconds(prediction.call_s),
        units.seconds(prediction.transfer_s) if prediction.transfer_s else "",
        units.seconds(prediction.total_s),
        prediction.bound,
    ]


def _memory(found: Advice) -> list[Block]:
    kernel, memory = found.kernel, f"the GPU's {units.byte_size(found.gpu_memory_bytes)} of memory"
    if not found.fits_gpu:
        lines: list[Block] = [
            f"The data does not fit: {units.byte_size(kernel.least_data)} is more than {memory}, "
            "so there is no verdict. Ask about one piece that fits, with its transfers."
        ]
        if kernel.upload == kernel.download == 0:
            lines.append(
                "If a call reads a smaller array many times, give that array's size as --upload."
            )
        return lines
    if kernel.most_data > found.gpu_memory_bytes:
        return [
            f"Warning: if the kernel's arrays hold {units.byte_size(kernel.most_data)}, the data "
            f"does not fit {memory}, and the GPU's times do not apply."
        ]
    return []


def _verdict(found: Advice) -> list[Block]:
    if not found.winner:
        return []
    cpu, resident, *offloads = found.predictions
    gpu = min(offloads or [resident], key=lambda prediction: prediction.total_s)
    margin = units.ratio(max(cpu.total_s, gpu.total_s) / min(cpu.total_s, gpu.total_s))
    how = f" and {gpu.data} transfers" if offloads else ""
    calls = units.plural(found.kernel.reuse, "call")
    lines: list[Block] = [f"With {calls}{how}, the {found.winner} is {margin} times as fast."]
    if math.isinf(resident.turning_reuse or 0):
        lines.append("More calls would not help: the CPU is faster even without the transfers.")
    elif offloads:
        turns = (
            f"{units.plural(int(one.turning_reuse or 0), 'call')} with {one.data} memory"
            for one in offloads
        )
        lines.append(f"The GPU repays the transfers after {', and after '.join(turns)}.")
    if cpu.part_of_cpu:
        lines.append(f"Warning: {cpu.hardware} is only part of the CPU, which flatters the GPU.")
    return lines
