"""The sentences that open a summary: how fast, when the GPU pays, how it scales, what is wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, TypeVar

from oxbench.findings import Findings
from oxbench.findings.break_even import BreakEven
from oxbench.findings.headline import Headline, Side
from oxbench.findings.network import MessageCurve
from oxbench.findings.scaling import ScalingCurve
from oxbench.findings.sweep_pairs import BEST_CPU
from oxbench.grouping import group_by
from oxbench.render import digits, names, units
from oxbench.render.document import NO_BREAK_SPACE, Block, Section, table
from oxbench.results.estimate import Estimate
from oxbench.wording import health, offload, scaling
from oxbench.wording.network import route


class _OfKernel(Protocol):
    @property
    def kernel(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def kind(self) -> str: ...


_T = TypeVar("_T", bound=_OfKernel)


def answer(findings: Findings) -> Section:
    sentences = [
        _machine(findings),
        *(_speeds(_representatives(findings.headlines)) or _lesser_speeds(findings)),
        *_break_evens(findings.break_even),
        _scaling(findings.scaling),
        _network(findings.network),
        health.sentence(findings),
    ]
    return Section(findings.name, [sentence for sentence in sentences if sentence])


def side_by_side(headlines: list[Headline]) -> Section:
    sides = [side for one in headlines for side in one.sides.values()]
    any_held = any(side.held for side in sides)

    def cells(side: Side | None, line: Headline) -> list[str]:
        if side is None:
            return ["", ""]
        vendor = " (vendor)" if side.variant == "vendor" else ""
        vendor += " (plain)" * side.plain_engine + "*" * (any_held and not side.held)
        return [_rounded(side.rate_range, line.unit), names.size(line.kind, side.shape) + vendor]

    rows = [
        [
            f"{one.kernel} {one.type}",
            *cells(one.cpu, one),
            *cells(one.gpu, one),
            digits.with_range(one.speedup_range, "..") if one.speedup_range else "",
            _rate(one.gpu.nominal_rate, one.unit) if one.gpu else "",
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


def _representatives(found: Sequence[_T]) -> list[_T]:
    """A kernel of the user's, one that memory limits, and one that arithmetic does."""

    def preference(one: _T) -> tuple[bool, bool]:
        return (one.type != "f64", one.kernel not in ("triad", "gemm"))

    by_kind = group_by(found, lambda one: one.kind)
    kinds = [kind for kind in ("custom", "vector", "matrix") if kind in by_kind]
    return [min(by_kind[kind], key=preference) for kind in kinds]


def _machine(findings: Findings) -> str:
    system, facts = findings.system, findings.provenance["machine"]
    cores = system.number("cpu_cores")
    of_cpu, of_gpu = (f" of {part.name}" for part in system.parts) if system.parts[1:] else ("", "")
    text = f"The processor{of_cpu} is {system.cpu}"
    text += f", with {units.plural(int(cores), 'core')}" if cores > 0 else ""
    if "gpu" in facts and any(row.on_gpu for row in system.all_rows):
        text += f", and the GPU{of_gpu} is {system.gpu}"
    elif "device" in facts:
        text += f", and the SYCL device{of_gpu} is {facts['device']}"
    if not system.simulated:
        return f"{text}."
    return (
        "This cluster is simulated. Its network is a model, and its nodes took turns on one real "
        f"core, so nothing below is a verdict on a real machine. {text}."
    )


def _rate(rate: float, unit: str) -> str:
    if rate >= 10_000:
        rate, unit = rate / 1000, f"T{unit[1:]}"
    return f"{units.number(rate)}{NO_BREAK_SPACE}{unit}" if rate > 0 else ""


def _rounded(rate: Estimate, unit: str, with_range: bool = False) -> str:
    if rate.value >= 10_000:
        rate, unit = rate.scaled(1e-3), f"T{unit[1:]}"
    return f"{digits.with_range(rate) if with_range else digits.value(rate)}{NO_BREAK_SPACE}{unit}"


def _speeds(lines: list[Headline]) -> list[str]:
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
        return _rounded(side.rate_range, line.unit, with_range) + size

    purposes = {"vector": "memory bandwidth", "matrix": "matrix arithmetic"}
    subject = f"In {purposes.get(line.kind, 'your kernel')} ({line.kernel}, {line.type}),"
    plain = [name for name, side in line.sides.items() if side.plain_engine]
    who = "either" if plain[1:] else "it"
    why = f" {offload.plain_engine(plain)}, so {who} may be much faster." if plain else ""
    if not (line.cpu and line.gpu and line.speedup_range):
        (only,) = line.sides.values()
        reaches = "reaches at least" if plain else "reaches"
        return f"{subject} the machine {reaches} {rate(only, True)} on {only.hardware}.{why}"
    gpu = "the GPU is" if line.gpu.row.ranks == 1 else f"{line.gpu.hardware} are"
    times = f"{_bound(line)} {digits.with_range(line.speedup_range)}".strip()
    return (
        f"{subject} {gpu} {times} times as fast as {line.cpu.hardware}: {rate(line.gpu)} "
        f"against {rate(line.cpu)}."
        + " That is only part of the CPU, which flatters the GPU." * line.cpu.part_of_cpu
        + why
    )


def _bound(line: Headline) -> str:
    """Which way the speed-up errs, if one side ran the plain engine."""
    plain = [name for name, side in line.sides.items() if side.plain_engine]
    return "at least" if plain == ["GPU"] else "at most" if plain == ["CPU"] else ""


def _lesser_speeds(findings: Findings) -> list[str]:
    """For results that hold no headline, such as a sweep that stays in the caches."""
    sound = [best for best in findings.best_rates if not best.row.disturbances]
    by_rate = sorted(sound, key=lambda best: -best.rate.value)
    sentences = []
    for best in _representatives([best for best in by_rate if best.rate.value > 0]):
        modes = ", ".join([best.type, *names.unusual(best.variant, best.data, best.launch)])
        cached = " Its arrays fit in the caches, so the memory is not that fast."
        sentences.append(
            f"The best rate of {best.kernel} ({modes}) is {_rate(best.rate.value, best.unit)} on "
            f"{findings.system.hardware_of(best.row)}.{cached * best.row.has('in-cache')}"
        )
    return sentences


def _break_evens(found: list[BreakEven]) -> list[str]:
    fair = [one for one in found if one.against == BEST_CPU and one.launch == "fenced"]
    sentences = []
    for chosen in _representatives(fair):
        modes = {
            one.data: one for one in fair if (one.kernel, one.type) == (chosen.kernel, chosen.type)
        }
        copied = next((modes[name] for name in ("pinned", "pageable") if name in modes), None)
        clauses = []
        if "resident" in modes:
            clauses.append(f"{_wins(modes['resident'])} if the data stays on it")
        if copied:
            clauses.append(f"{_wins(copied)} if each call copies from {copied.data} memory")
        if clauses:
            noun = offload.device_noun(chosen)
            caution = offload.engine_warning(*filter(None, (modes.get("resident"), copied)))
            sentences.append(f"For {chosen.kernel}, the {noun} {', and '.join(clauses)}.{caution}")
    return sentences


def _wins(found: BreakEven) -> str:
    def size(n: int) -> str:
        forms = {"vector": "{} elements", "matrix": "order {}"}
        return forms.get(found.kind, "size {}").format(units.count(n))

    if found.verdict == "never":
        return f"does not win at {size(found.largest)}"
    wins = "wins" if found.high is not None else "may win, within the noise,"
    return f"{wins} {'already at' if found.verdict == 'always' else 'from'} {size(found.size or 0)}"


def _scaling(curves: list[ScalingCurve]) -> str:
    if not curves:
        return ""
    widest = max(scaling.by_study(curves), key=lambda same: max(c.points[-1].count for c in same))
    by_size = sorted(widest, key=lambda curve: (curve.points[-1].count, curve.shape), reverse=True)
    clauses = [
        f"{curve.kernel} keeps {units.percent(curve.points[-1].efficiency.value)} of the ideal "
        f"speed on {curve.points[-1].count} {curve.over}"
        for curve in _representatives(by_size)
    ]
    first = widest[0]
    return f"{scaling.study(first)}, from {scaling.baseline(first)}: {names.listed(clauses)}."


def _network(curves: list[MessageCurve]) -> str:
    if not curves:
        return ""
    curve = max(curves, key=lambda one: (one.kernel == "pingpong", one.nodes, one.ranks))
    smallest, fastest = curve.smallest, curve.fastest
    return (
        f"In {curve.kernel} ({route(curve)}), {units.byte_size(smallest.n)} take "
        f"{units.seconds(smallest.latency_s.value)}, and the best bandwidth is "
        f"{_rate(fastest.gbytes_per_s.value, 'GB/s')}."
    )
