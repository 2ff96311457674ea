"""The CPU's and the GPU's best rates in words, for the answer and for a table."""

from __future__ import annotations

from oxbench.render import digits, names, units
from oxbench.render.document import Block, Section, table
from oxbench.topics.findings import representatives
from oxbench.topics.speed.headline import Headline, Side
from oxbench.topics.speed.plain_engine import plain_engine_clause


def side_by_side(headlines: list[Headline]) -> Section:
    sides = [side for one in headlines for side in one.sides.values()]
    any_held = any(side.held for side in sides)

    def cells(side: Side | None, line: Headline) -> list[str]:
        if side is None:
            return ["", ""]
        vendor = " (vendor)" if side.variant == "vendor" else ""
        vendor += " (plain)" * side.plain_engine + "*" * (any_held and not side.held)
        return [digits.rate(side.rate_range, line.unit), names.size(line.kind, side.shape) + vendor]

    rows = [
        [
            f"{one.kernel} {one.type}",
            *cells(one.cpu, one),
            *cells(one.gpu, one),
            digits.with_range(one.speedup_range, "..") if one.speedup_range else "",
            units.rate(one.gpu.nominal_rate, one.unit) if one.gpu else "",
        ]
        for one in headlines
    ]
    header = ["kernel", "CPU", "at size", "GPU", "at size", "GPU / CPU", "GPU's peak"]
    caption = "Each rate is the faster of oxbench and the vendor's library, with no copies timed."
    if any(row[-1] for row in rows):
        caption += " The peak is from the GPU's data sheet."
    if not all(side.held for side in sides):
        caption += " A * marks a short burst." if any_held else " All are short bursts."
    if any(side.plain_engine for side in sides):
        caption += ' "Plain" is GEMM\'s plain engine, so that side is at least this fast.'
    blocks: list[Block] = [table(header, "lrlrlrr", rows, caption)]
    title = "The GPU's lead" if any(one.cpu for one in headlines) else "The GPU's rates"
    return Section(title, blocks if any(one.gpu for one in headlines) else [])


def headline_sentences(headlines: list[Headline]) -> list[str]:
    lines = representatives(headlines)
    sides = [(name, line.kernel, side) for line in lines for name, side in line.sides.items()]
    bursts = [f"the {name}'s rate in {kernel}" for name, kernel, side in sides if not side.held]
    sentences = [_speed(line) for line in lines]
    if bursts:
        which = "these rates" if len(bursts) == len(sides) > 1 else names.listed(bursts)
        verb = "are from short bursts" if len(bursts) > 1 else "is from a short burst"
        sentences.append(f"{which[0].upper()}{which[1:]} {verb}, and may not hold for seconds.")
    return sentences


def _speed(line: Headline) -> str:
    def rate(side: Side, with_range: bool = False) -> str:
        size = "" if line.kind == "vector" else f" at size {names.size(line.kind, side.shape)}"
        return digits.rate(side.rate_range, line.unit, with_range) + size

    purposes = {"vector": "memory bandwidth", "matrix": "matrix arithmetic"}
    subject = f"In {purposes.get(line.kind, 'your kernel')} ({line.kernel}, {line.type}),"
    plain = line.plain_sides
    who = "either" if plain[1:] else "it"
    why = f" {plain_engine_clause(plain)}, so {who} may be much faster." if plain else ""
    if not (line.cpu and line.gpu and line.speedup_range):
        (only,) = line.sides.values()
        reaches = "reaches at least" if plain else "reaches"
        return f"{subject} the machine {reaches} {rate(only, True)} on {only.hardware}.{why}"
    gpu = "the GPU is" if line.gpu.row.ranks == 1 else f"{line.gpu.hardware} are"
    bound = "at least " if plain == ["GPU"] else "at most " if plain == ["CPU"] else ""
    times = bound + digits.with_range(line.speedup_range)
    return (
        f"{subject} {gpu} {times} times as fast as {line.cpu.hardware}: {rate(line.gpu)} "
        f"against {rate(line.cpu)}."
        + " That is only part of the CPU, which flatters the GPU." * line.cpu.part_of_cpu
        + why
    )
