"""The emulated rates and errors, which no other topic takes for the machine's own."""

import math
from collections.abc import Sequence

from oxbench.render import digits, names, units
from oxbench.render.document import Section, table
from oxbench.results.choosing import backend_order
from oxbench.results.systems import System
from oxbench.topics.emulation.cases import Emulation, best_by_backend, find_emulations
from oxbench.topics.findings import Placed, TopicFindings


class Findings(TopicFindings):
    emulation: Sequence[Emulation] = ()

    def __init__(self, system: System) -> None:
        super().__init__(system)
        # Only results with such rows have the key.
        if found := find_emulations(system):
            self.emulation = found

    def answer(self) -> list[str]:
        if backends := best_by_backend(self.emulation):
            best = max(backends, key=lambda same: backend_order(same[0].row))
            return [
                f"Emulated with i8 products on {self.system.hardware_of(best[0].row)}, gemm "
                f"reaches {', and '.join(map(_clause, best))}."
            ]
        fell_back = "Every gemm that asked for emulation fell back to native code."
        return [fell_back] if self.emulation else []

    def sections(self) -> Placed:
        return [(125, emulations(self.emulation))]


def problem(one: Emulation) -> str:
    """As in 'f64 at size 8192, pinned'."""
    size = names.size(one.row.kind, one.shape)
    return ", ".join([f"{one.type} at size {size}", *_modes(one)])


def _modes(one: Emulation) -> list[str]:
    return names.unusual(one.data, one.launch, one.row.scaling, one.row.placement)


def _error(value: float) -> str:
    return f"{value:.1e}".replace("e-0", "e-") if math.isfinite(value) else ""


def _clause(one: Emulation) -> str:
    rival, whose = (one.native, "native") if one.native else (one.vendor, "vendor's")
    details = []
    if rival and rival.speedup > 0:
        details.append(f"{units.ratio(rival.speedup)} times the {whose} rate")
    if error := _error(one.relative_error):
        theirs = _error(rival.relative_error) if rival else ""
        details.append(f"relative error {error}" + f" against {theirs}" * bool(theirs))
    aside = f" ({', '.join(details)})" if details else ""
    return f"{digits.rate(one.rate, one.unit)} in {problem(one)}{aside}"


def emulations(found: Sequence[Emulation]) -> Section:
    rows = [
        [
            one.type,
            " ".join([names.backend_and_counts(one.row), *_modes(one)]),
            names.size(one.row.kind, one.shape),
            *(["fell back", "", "", "", ""] if one.fell_back else _results(one)),
            _error(one.native.relative_error) if one.native else "",
        ]
        for one in found
    ]
    header = [
        "type", "on", "size", "moduli", "rate", "over native", "over vendor", "error",
        "native error",
    ]  # fmt: skip
    caption = (
        "These rates count the flops of the native product. The error is the relative 2-norm on a "
        "sample of C."
    )
    return Section("GEMM emulated with i8 products", [table(header, "llrrrrrrr", rows, caption)])


def _results(one: Emulation) -> list[str]:
    return [
        f"{one.moduli:.0f}" if one.moduli > 0 else "",
        digits.rate(one.rate, one.unit),
        *(units.ratio(rival.speedup) if rival else "" for rival in (one.native, one.vendor)),
        _error(one.relative_error),
    ]
