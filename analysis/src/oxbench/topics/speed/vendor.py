"""The tuned kernels against the vendor's, and the steps from the textbook loop up to them."""

from dataclasses import dataclass, field
from statistics import geometric_mean

from oxbench.grouping import distinct, group_by
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.stats.passes import time_ratio
from oxbench.topics.findings import TOO_NOISY, Withheld, from_row

# A lead beyond this over a noisy vendor row more likely means that the library was stalled.
MOST_LEAD_IN_NOISE = 3


@dataclass(frozen=True)
class VendorCase:
    shape: tuple[int, int, int]
    tuned_rate: float
    vendor_rate: float
    ratio: Estimate
    passes: int
    """The fewer of the two variants'. With more than one, the interval is theirs."""


@dataclass(frozen=True)
class Setting:
    kernel: str
    type: str
    backend: str
    data: str
    launch: str
    scaling: str
    threads: int
    ranks: int
    unit: str
    kind: str
    device: str
    row: Row = field(repr=False, compare=False)


@dataclass(frozen=True)
class VendorRatios(Setting):
    vendor: str
    geometric_mean: float
    cases: list[VendorCase]


@dataclass(frozen=True)
class Steps(Setting):
    shape: tuple[int, int, int]
    rates: dict[str, float]
    """By variant."""


def find_vendor_ratios(rows: list[Row]) -> list[VendorRatios]:
    pairs = [pair for pair in _tuned_and_vendor(rows) if not vendor_caution(*pair)]
    found = []
    for setting, same in group_by(pairs, lambda pair: _setting(pair[0])).items():
        same.sort(key=lambda pair: (pair[0].flops, pair[0].bytes))
        cases = [_vendor_case(*pair) for pair in same]
        libraries = ", ".join(distinct(vendor.implementation for _, vendor in same))
        mean = geometric_mean(case.ratio.value for case in cases)
        found.append(
            VendorRatios(**vars(setting), vendor=libraries, geometric_mean=mean, cases=cases)
        )
    return found


def withheld_vendor_ratios(rows: list[Row]) -> list[Withheld]:
    by_caution = group_by(_tuned_and_vendor(rows), lambda pair: vendor_caution(*pair))
    return [
        Withheld("vendor ratio", caution, [tuned.case for tuned, _ in pairs])
        for caution, pairs in by_caution.items()
        if caution
    ]


def find_steps(rows: list[Row]) -> list[Steps]:
    """For each kernel and backend, the largest of the cases that ran in the most variants."""
    fair = (row for row in rows if row.variant != "vendor" or row.is_true_vendor)
    resident = [row for row in fair if row.data == "resident" and not row.erratic]
    candidates = [
        list(case.values())
        for case in _variants_by_case(resident)
        if len(case) > 1 and case.keys() - {"tuned", "vendor"}
    ]
    found = []
    for same in group_by(candidates, lambda r: (r[0].kernel, r[0].type, r[0].backend)).values():
        variants = max(same, key=lambda case: (len(case), case[0].bytes, case[0].workers))
        rates = {row.variant: row.rate.value for row in variants}
        found.append(Steps(**vars(_setting(variants[0])), shape=variants[0].shape, rates=rates))
    return found


def _tuned_and_vendor(rows: list[Row]) -> list[tuple[Row, Row]]:
    both = (case for case in _variants_by_case(rows) if "tuned" in case and "vendor" in case)
    return [(case["tuned"], case["vendor"]) for case in both]


def _vendor_case(tuned: Row, vendor: Row) -> VendorCase:
    passes = min(len(tuned.passes), len(vendor.passes))
    ratio = time_ratio(vendor, tuned)
    return VendorCase(tuned.shape, tuned.rate.value, vendor.rate.value, ratio, passes)


def _variants_by_case(rows: list[Row]) -> list[dict[str, Row]]:
    kernels = (row for row in rows if not row.is_probe and row.work > 0)
    cases = group_by(kernels, lambda row: row.case.without("variant"))
    return [{row.variant: row for row in case} for case in cases.values()]


def _setting(row: Row) -> Setting:
    return from_row(Setting, row, row=row, scaling=row.scaling if row.ranks > 1 else "strong")


def vendor_caution(ours: Row, vendor: Row) -> str:
    """Why the ratio of these two rows would mislead: a note, or TOO_NOISY. Empty if it is sound."""
    if vendor.handicaps:
        return vendor.handicaps[0]
    lead = ours.rate.value / vendor.rate.value
    if ours.erratic or vendor.erratic or (lead > MOST_LEAD_IN_NOISE and _mostly_noisy(vendor)):
        return TOO_NOISY
    return ""


def _mostly_noisy(row: Row) -> bool:
    noisy = sum(one.has("noisy") or one.has("few-samples") for one in row.passes)
    return noisy > len(row.passes) / 2
