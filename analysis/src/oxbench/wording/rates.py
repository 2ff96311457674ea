"""Rates, and how they stand beside the vendor's."""

from __future__ import annotations

from oxbench.findings.peers import PeerCase, PeerRatios, Setting, Steps
from oxbench.findings.rates import BestRate
from oxbench.grouping import distinct
from oxbench.render import names, units
from oxbench.render.document import NO_BREAK_SPACE, Section, table
from oxbench.results.rows import VARIANTS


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
                names.backend_and_counts(best),
                names.size(best.kind, best.shape),
                units.number(best.rate.value),
                best.unit,
                "withheld" if best.vendor_caution else units.percent(best.share_of_vendor),
                units.percent(best.share_of_nominal),
                ", ".join(filter(None, [*modes, *best.notes, best.vendor_caution])),
            ]
        )
        if best.kind == "custom" and best.unit != "GB/s" and best.gbytes_per_s.value > 0:
            share = units.percent(best.share_of_nominal_bandwidth)
            rows.append(["", "", "", units.number(best.gbytes_per_s.value), "GB/s", "", share, ""])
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
    return Section(title, [table(header, "llrrlrrl", rows, caption)] if rows else [], disturbed)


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
    return Section("From naive to vendor", [table(header, align, rows, caption)] if rows else [])


def peers(found: list[PeerRatios]) -> Section:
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
    if not rows:
        return Section("Tuned over vendor", [])
    libraries = "; ".join(dict.fromkeys(ratios.vendor for ratios in found if ratios.vendor))
    caption = "Above 1, oxbench's kernel is faster than the vendor's. The mean is geometric."
    if any(case.passes > 1 for ratios in found for case in ratios.cases):
        caption += " The brackets hold the 95% interval, from the passes."
    if libraries:
        caption += f" The vendor's library is {libraries}."
    header = ["kernel", "on", "mean", "size: ratio"]
    return Section("Tuned over vendor", [table(header, "llrl", rows, caption)])


def _ratio(case: PeerCase) -> str:
    if case.passes == 1:
        return units.ratio(case.ratio.value)
    return units.ratio_with_interval(case.ratio).replace(" ", NO_BREAK_SPACE)


def _setting(setting: Setting) -> list[str]:
    modes = names.unusual(setting.data, setting.launch, setting.scaling)
    return [
        f"{setting.kernel} {setting.type}",
        " ".join([names.backend_and_counts(setting), *modes]),
    ]
