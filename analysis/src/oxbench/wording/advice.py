"""The advice on a port."""

from __future__ import annotations

import math

from oxbench.advise import Advice, Prediction
from oxbench.render import units
from oxbench.render.document import Block, Section, table
from oxbench.wording.trust import left_out_sentence


def advice(found: Advice) -> Section:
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
