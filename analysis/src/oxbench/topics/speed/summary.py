"""Best rates, how they stand beside the vendor's, and work per joule."""

from oxbench.grouping import distinct
from oxbench.render import digits, names, units
from oxbench.render.document import NO_BREAK_SPACE, Section, table
from oxbench.results.choosing import in_reading_order
from oxbench.results.estimate import Estimate
from oxbench.results.rows import VARIANTS, Row
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings, representatives
from oxbench.topics.speed.headline import find_headlines
from oxbench.topics.speed.headline_wording import headline_sentences, side_by_side
from oxbench.topics.speed.rates import BestRate, Energy, find_best_rates, find_energy
from oxbench.topics.speed.vendor import (
    Setting,
    Steps,
    VendorCase,
    VendorRatios,
    find_steps,
    find_vendor_ratios,
)


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.headlines = find_headlines(system)
        self.best_rates = find_best_rates(system)
        self.energy = find_energy(system.native_rows)
        self.steps = find_steps(system.rows)
        self.vendor_ratios = find_vendor_ratios(system.rows)

    def reported_rows(self) -> list[Row]:
        """Each backend's best, and any other that the answer quotes, such as a faster vendor's.

        They are disturbed ones only if there are no others.
        """
        rows = [best.row for best in self.best_rates]
        rows += [side.row for line in self.headlines for side in line.sides.values()]
        return in_reading_order({row.case: row for row in rows if row.work > 0}.values())

    def answer(self) -> list[str]:
        return headline_sentences(self.headlines) or _best_rate_sentences(self)

    def sections(self) -> Placed:
        return [
            (110, side_by_side(self.headlines)),
            (120, best_rates(self.best_rates)),
            (130, energy(self.energy)),
            (220, steps(self.steps)),
            (230, vendor_ratios(self.vendor_ratios)),
        ]


def best_rates(found: list[BestRate]) -> Section:
    rows = []
    for best, previous in zip(found, [None, *found]):
        repeated = previous and (previous.kernel, previous.type) == (best.kernel, best.type)
        modes = names.unusual(best.variant, best.data, best.launch)
        if best.ranks > 1:
            modes += names.unusual(best.row.scaling)
        rows.append(
            [
                "" if repeated else f"{best.kernel} {best.type}",
                names.backend_and_counts(best.row),
                names.size(best.kind, best.shape),
                *_rate_and_unit(best.rate, best.unit),
                "withheld" if best.vendor_caution else units.percent(best.share_of_vendor),
                units.percent(best.share_of_peak),
                ", ".join(filter(None, [*modes, *best.notes, best.vendor_caution])),
            ]
        )
        if best.kind == "custom" and best.unit != "GB/s" and best.gbytes_per_s.value > 0:
            share = units.percent(best.share_of_nominal_bandwidth)
            rows.append(["", "", "", *_rate_and_unit(best.gbytes_per_s, "GB/s"), "", share, ""])
    header = ["kernel", "on", "size", "rate", "", "of vendor", "of peak", "notes"]
    custom = any(best.kind == "custom" for best in found)
    code = "each kernel's own variants" if custom else "oxbench's own code"
    caption = (
        f"These are the best rates of {code}, at a size beyond the caches if one was measured. "
        'Under "on", t counts threads and r counts ranks.'
    )
    disturbed = any(best.row.disturbances for best in found)
    if disturbed:
        caption = "Every result was disturbed, so these rates do not show what the machine can do."
    title = "Best rates, of disturbed results only" if disturbed else "Best rates"
    return Section(title, [table(header, "llrrlrrl", rows, caption)], disturbed)


def _rate_and_unit(rate: Estimate, unit: str) -> list[str]:
    return digits.rate(rate, unit).split(NO_BREAK_SPACE) if rate.value > 0 else ["0", unit]


def steps(found: list[Steps]) -> Section:
    columns = distinct([*VARIANTS, *(name for variants in found for name in variants.rates)])
    rows = [
        [
            *_setting(variants),
            names.size(variants.kind, variants.shape),
            *(units.number(variants.rates[v]) if v in variants.rates else "" for v in columns),
            variants.unit,
        ]
        for variants in found
    ]
    header = ["kernel", "on", "size", *columns, ""]
    align = "llr" + "r" * len(columns) + "l"
    caption = "Each line gives the rates of a kernel's variants on the same problem."
    return Section("From naive to vendor", [table(header, align, rows, caption)], detail=True)


def vendor_ratios(found: list[VendorRatios]) -> Section:
    rows = [
        [
            *_setting(ratios),
            units.ratio(ratios.geometric_mean) if len(ratios.cases) > 1 else "",
            ", ".join(
                f"{names.size(ratios.kind, case.shape)}:{NO_BREAK_SPACE}" + _ratio(case)
                for case in ratios.cases
            ),
        ]
        for ratios in found
    ]
    libraries = "; ".join(distinct(ratios.vendor for ratios in found if ratios.vendor))
    caption = "Above 1, oxbench's kernel is faster than the vendor's. The mean is geometric."
    if any(case.passes > 1 for ratios in found for case in ratios.cases):
        caption += " The brackets hold the 95% interval, from the passes."
    if libraries:
        caption += f" The vendor's library is {libraries}."
    header = ["kernel", "on", "mean", "size: ratio"]
    return Section("Tuned over vendor", [table(header, "llrl", rows, caption)])


def _ratio(case: VendorCase) -> str:
    if case.passes == 1:
        return units.ratio(case.ratio.value)
    return units.ratio_with_interval(case.ratio).replace(" ", NO_BREAK_SPACE)


def _setting(setting: Setting) -> list[str]:
    modes = names.unusual(setting.data, setting.launch, setting.scaling)
    return [
        f"{setting.kernel} {setting.type}",
        " ".join([names.backend_and_counts(setting.row), *modes]),
    ]


def energy(found: list[Energy]) -> Section:
    rows = [
        [
            names.cases([one.case]),
            units.number(one.power_w),
            units.number(one.flops_per_joule / 1e9),
            units.number(one.bytes_per_joule / 1e9),
        ]
        for one in found
    ]
    caption = "A GPU's case counts only the GPUs' power, and a CPU's case only the CPU packages'."
    header = ["case", "W", "GFLOP/J", "GB/J"]
    return Section("Energy", [table(header, "lrrr", rows, caption)])


def _best_rate_sentences(findings: Findings) -> list[str]:
    """For results that hold no headline, such as a sweep that stays in the caches."""
    sound = [best for best in findings.best_rates if not best.row.disturbances]
    by_rate = sorted(sound, key=lambda best: -best.rate.value)
    sentences = []
    for best in representatives([best for best in by_rate if best.rate.value > 0]):
        modes = ", ".join([best.type, *names.unusual(best.variant, best.data, best.launch)])
        cached = " Its arrays fit in the caches, so the memory is not that fast."
        rate = digits.rate(best.rate, best.unit)
        sentences.append(
            f"The best rate of {best.kernel} ({modes}) is {rate} on "
            f"{findings.system.hardware_of(best.row)}.{cached * best.row.has('in-cache')}"
        )
    return sentences
