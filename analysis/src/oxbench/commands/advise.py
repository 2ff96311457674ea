"""Says what a well-tuned kernel would take on the CPU and on the GPU."""

from __future__ import annotations

import math
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from dataclasses import dataclass

from oxbench.commands.inputs import add_files, read_real_systems
from oxbench.commands.outputs import add_json
from oxbench.errors import InputError
from oxbench.grouping import distinct
from oxbench.render import terminal, units
from oxbench.render.data import to_json
from oxbench.render.document import Block, Section, table
from oxbench.results.rows import TYPES, Row
from oxbench.results.systems import System
from oxbench.topics.offload.prediction import (
    OFFLOAD_DECK,
    Kernel,
    NotMeasuredError,
    Prediction,
    best_call,
    time_of_transfers,
    with_transfers,
)
from oxbench.topics.probes.devices import find_devices
from oxbench.topics.run.left_out import LeftOut, find_left_out
from oxbench.topics.run.summary import left_out_sentence

PURPOSE = "predict a well-tuned kernel's time on the CPU and on the GPU, from its flops and bytes"


@dataclass(frozen=True)
class Advice:
    system: str
    kernel: Kernel
    predictions: list[Prediction]
    winner: str | None
    """'GPU' if it beats even well-tuned CPU code, with the transfers at their best. Otherwise None,
    since the user's CPU code may be slower by any factor."""
    break_even_s: float
    """The time of a call on the CPU above which the GPU wins. It is NaN if rows are missing or the
    data does not fit the GPU."""
    missing: list[NotMeasuredError]
    gpu_memory_bytes: float
    """Of all the GPUs that the prediction uses; NaN if it is not known."""
    fits_gpu: bool
    left_out: list[LeftOut]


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
    with suppress(ValueError):
        if 0 <= (value := units.parse_number(text)) <= 1e30:
            return value
    raise ArgumentTypeError(f"'{text}' is not an amount such as 0, 4096, 2e9 or 2^31")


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
    cpu, missing = best_call("CPU", [d for d in devices if d.on_host], kernel)
    gpus = [device for device in devices if device.on_gpu][:1]
    gpu, missing_on_gpu = best_call("GPU", gpus, kernel)
    missing += missing_on_gpu
    memory = _gpu_memory(system, gpus[0].rows[0]) if gpus else math.nan
    fits = not kernel.least_data > memory
    offloads = []
    if gpu and fits:
        transfers = {
            data: time_of_transfers(gpus[0], data, kernel.upload, kernel.download)
            for data in ("pinned", "pageable")
        }
        known = {data: time for data, time in transfers.items() if not math.isnan(time)}
        if not known:
            missing.append(NotMeasuredError("the link's speed", OFFLOAD_DECK))
        if kernel.upload == kernel.download == 0:
            known = {}
        modes = {"resident": 0.0} | known
        offloads = [with_transfers(gpu, cpu, data, time) for data, time in modes.items()]
    winner, break_even_s = None, math.nan
    if cpu and fits and not missing:
        best_s = min(prediction.total_s for prediction in offloads[1:] or offloads)
        winner = "GPU" if best_s < cpu.total_s else None
        break_even_s = best_s / kernel.reuse
    predictions = ([cpu] if cpu else []) + offloads
    left_out = find_left_out(system)
    return Advice(
        system.name, kernel, predictions, winner, break_even_s, distinct(missing), memory, fits,
        left_out,
    )  # fmt: skip


def _gpu_memory(system: System, row: Row) -> float:
    shared = min(row.ranks, system.number("gpu_count") * row.nodes)
    return system.number("gpu_memory_bytes") * (shared if row.has("shared-gpu") else row.ranks)


def _section(found: Advice) -> Section:
    kernel = found.kernel
    blocks = _verdict(found) + _memory(found)
    if found.predictions:
        total = f"{units.plural(kernel.reuse, 'call')} in all"
        header = ["on", "data", "one call", "transfers", total, "bound by"]
        caption = (
            f"These times are for a well-tuned {kernel.type} kernel of {kernel.flops:.3g} flops "
            f"and {kernel.bytes:.3g} bytes, at the measured rates. Less tuned code is slower on "
            "both sides. For your own code, measure it and use `oxbench-analyze forecast`."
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
    if math.isnan(found.break_even_s):
        return []
    cpu, resident, *offloads = found.predictions
    gpu = min(offloads or [resident], key=lambda prediction: prediction.total_s)
    how = f" and {gpu.data} transfers" if offloads else ""
    start = f"With {units.plural(found.kernel.reuse, 'call')}{how}, a well-tuned GPU kernel"
    lines: list[Block] = [
        f"{start} is {units.ratio(cpu.total_s / gpu.total_s)} times as fast as even well-tuned "
        "CPU code."
        if found.winner
        else f"{start} wins if a call takes your CPU code over "
        f"{units.seconds(found.break_even_s)}. Well-tuned CPU code would take "
        f"{units.seconds(cpu.call_s)}, but real code often takes several times as long."
    ]
    if offloads and math.isfinite(resident.turning_reuse or 0):
        turns = ", and after ".join(
            f"{units.plural(int(one.turning_reuse or 0), 'call')} with {one.data} memory"
            for one in offloads
        )
        lines.append(f"Against well-tuned CPU code, the GPU repays the transfers after {turns}.")
    if cpu.part_of_cpu:
        lines.append(f"Warning: {cpu.hardware} is only part of the CPU, which flatters the GPU.")
    return lines
