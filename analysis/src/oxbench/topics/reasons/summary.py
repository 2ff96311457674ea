"""The factors of each headline, as a sentence and as a table."""

from __future__ import annotations

from oxbench.render import digits, names, units
from oxbench.render.document import Section, table
from oxbench.results import cores
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings, representatives
from oxbench.topics.probes.devices import find_devices
from oxbench.topics.probes.roofline import find_roofline_points
from oxbench.topics.reasons.factors import Arithmetic, Factor, Reason, find_reasons
from oxbench.topics.speed.headline import find_headlines

_CLAUSES = {
    "units": "{ratio} times the units ({gpu} against {cpu})",
    "lanes": "{ratio} times the lanes in each ({gpu} against {cpu} multiply-adds a cycle)",
    "peak of a unit": "{ratio} times the peak in each ({gpu} against {cpu})",
    "work in a cycle": "{ratio} times the work of each ({gpu} against {cpu} multiply-adds a cycle)",
    "rate of a unit": "{ratio} times the rate of each ({gpu} against {cpu})",
    "tensor cores": "{ratio} times that with tensor cores",
    "clock": "{ratio} times the clock ({gpu} against {cpu})",
    "share of peak": "{ratio} times the share of its peak ({gpu} against {cpu})",
    "roof": "{ratio} times the roof ({gpu} against {cpu})",
    "share of roof": "{ratio} times the share of its roof ({gpu} against {cpu})",
}
# A clock this far below the one that the peak assumes is worth a word.
_HELD_DOWN = 0.97


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        headlines = find_headlines(system)
        custom = any(line.kind == "custom" for line in headlines)
        roofline = find_roofline_points(system, find_devices(system)) if custom else []
        self.reasons = find_reasons(system, headlines, roofline)
        self._quoted = representatives(headlines)

    def quoted(self) -> list[Reason]:
        """Those of the headlines that the answer gives."""
        return [one for line in self._quoted for one in self.reasons if one.headline is line]

    def answer(self) -> list[str]:
        return [_sentence(self.system, reason) for reason in self.quoted()]

    def sections(self) -> Placed:
        return [(115, _section(self.reasons))]


def speedup(reason: Reason) -> str:
    """As the headline gives it."""
    estimate = reason.headline.speedup_range
    return digits.value(estimate) if estimate else ""


def sides(reason: Reason, factor: Factor) -> tuple[str, str]:
    """The GPU's figure and the CPU's, each empty if the factor has none."""
    line, both = reason.headline, (factor.gpu, factor.cpu)
    if factor.name == "tensor cores":
        return ("", "")
    if factor.name == "share of memory":
        return (units.percent(factor.gpu), "")
    if factor.name == "memory" and line.cpu:
        return (units.rate(factor.gpu, line.unit), digits.rate(line.cpu.rate_range, line.unit))
    if factor.name == "units" and reason.gpu and reason.cpu:
        return (_units(reason.gpu), _units(reason.cpu))
    if factor.name.startswith("share"):
        gpu, cpu = map(units.percent, both)
    elif factor.name == "clock":
        gpu, cpu = map(units.gigahertz, both)
    elif factor.name in ("lanes", "work in a cycle"):
        gpu, cpu = map(_lanes, both)
    else:
        gpu, cpu = (units.rate(value, line.unit) for value in both)
    return (gpu, cpu)


def throttling(reason: Reason) -> str:
    """A sentence after a space, if the GPU ran below the clock that its peak assumes."""
    gpu = reason.gpu
    if not (gpu and gpu.row.gpu_clock_mhz / 1e3 < _HELD_DOWN * gpu.clock_ghz):
        return ""
    held = "Power or heat held the GPU to" if gpu.row.has("throttled") else "The GPU ran at only"
    return f" {held} {units.gigahertz(gpu.row.gpu_clock_mhz / 1e3)}, which lowers the last factor."


def _units(side: Arithmetic) -> str:
    return units.plural(round(side.units), "core" if side.row.on_host else "multiprocessor")


def _lanes(value: float) -> str:
    return f"{float(units.number(value)):g}"


def _sentence(system: System, reason: Reason) -> str:
    if not reason.factors:
        known = (side for side in (reason.gpu, reason.cpu) if side and side.peak_gflops > 0)
        return " ".join(_one_side(system, reason, side) for side in known)
    question = f"Why {speedup(reason)} times in {reason.kernel}?"
    if reason.kind == "vector":
        memory, share = reason.factors
        return (
            f"{question} The GPU's memory can give {sides(reason, memory)[0]}, which is "
            f"{units.number(memory.ratio)} times what the cores reach, and {reason.kernel} gets "
            f"{sides(reason, share)[0]} of that."
        )
    clauses = []
    for factor in reason.factors:
        gpu, cpu = sides(reason, factor)
        ratio = units.number(factor.ratio)
        clauses.append(_CLAUSES[factor.name].format(ratio=ratio, gpu=gpu, cpu=cpu))
    several = reason.headline.gpu and reason.headline.gpu.row.ranks > 1
    subject = "The GPUs have" if several else "The GPU has"
    return f"{question} {subject} {names.joined(clauses)}.{throttling(reason)}"


def _one_side(system: System, reason: Reason, side: Arithmetic) -> str:
    probe, unit = cores.peak_row(system, side.row), reason.headline.unit
    peak = digits.rate(probe.gflops, unit) if probe else units.rate(side.peak_gflops, unit)
    text = (
        f"That {reason.kernel} reaches {units.percent(side.share_of_peak)} of the "
        f"{'CPU' if side.row.on_host else 'GPU'}'s peak of {peak}"
    )
    if not side.lanes > 0:
        return f"{text}."
    tensor = f" x {units.number(side.tensor_gain)} for tensor cores" * (side.tensor_gain > 1)
    return (
        f"{text}, which is {_units(side)} x {_lanes(side.lanes)} multiply-adds a cycle{tensor} x "
        f"{units.gigahertz(side.clock_ghz)} x 2 operations."
    )


def _section(reasons: list[Reason]) -> Section:
    rows = [
        [
            "" if index else f"{reason.kernel} {reason.type}",
            "" if index else speedup(reason),
            factor.name,
            units.number(factor.ratio),
            *sides(reason, factor),
        ]
        for reason in reasons
        for index, factor in enumerate(reason.factors)
    ]
    caption = (
        "Each kernel's factors multiply to its lead. The GPU's memory and peak are from its data "
        "sheet. The CPU's figures are measured, so its lanes need not be whole."
    )
    header = ["kernel", "GPU / CPU", "due to", "factor", "GPU", "CPU"]
    return Section("Why", [table(header, "lrlrrr", rows, caption)], detail=True)
