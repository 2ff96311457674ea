"""An estimate, in no more digits than its interval supports."""

import math

from oxbench.render.document import NO_BREAK_SPACE
from oxbench.results.estimate import Estimate


def value(estimate: Estimate) -> str:
    return _at_last_place(round(_in_last_places(estimate).value), estimate)


def ends(estimate: Estimate) -> tuple[str, str]:
    """Rounded outwards."""
    _, low, high = _in_last_places(estimate)
    return _at_last_place(math.floor(low), estimate), _at_last_place(math.ceil(high), estimate)


def with_range(estimate: Estimate, between: str = " to ") -> str:
    return f"{value(estimate)} ({between.join(ends(estimate))})"


def in_unit(estimate: Estimate, unit: str) -> tuple[Estimate, str]:
    """`unit` begins with G, which becomes T for a large rate."""
    return (estimate.scaled(1e-3), f"T{unit[1:]}") if estimate.value >= 10_000 else (estimate, unit)


def rate(estimate: Estimate, unit: str, ranged: bool = False) -> str:
    """A measured rate, as sentences, tables and plots all write it."""
    estimate, unit = in_unit(estimate, unit)
    return f"{with_range(estimate) if ranged else value(estimate)}{NO_BREAK_SPACE}{unit}"


def _last_place(estimate: Estimate) -> int:
    """The power of ten of the first uncertain digit, within three digits or all the whole ones."""
    finest = min(0, _first_place(float(f"{estimate.value:.3g}")) - 2)
    uncertain = min((estimate.high - estimate.low) / 2, estimate.low)
    return max(finest, _first_place(uncertain)) if uncertain > 0 else finest


def _first_place(number: float) -> int:
    return math.floor(math.log10(number))


def _in_last_places(estimate: Estimate) -> Estimate:
    return Estimate(*(round(number / 10.0 ** _last_place(estimate), 6) for number in estimate))


def _at_last_place(count: int, estimate: Estimate) -> str:
    place = _last_place(estimate)
    return f"{count * 10.0**place:.{max(0, -place)}f}"
