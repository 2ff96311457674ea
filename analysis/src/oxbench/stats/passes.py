"""Ratios of times, with the uncertainty that the passes of a case show."""

import math
from collections.abc import Sequence
from statistics import median_low, variance
from typing import NamedTuple

from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row

_NORMAL_95 = 1.96


class Uncertainty(NamedTuple):
    """The standard error of a time's or a ratio's logarithm, and its degrees of freedom."""

    error: float
    degrees: float

    def margin(self, chance: float) -> float:
        """What the true error exceeds, in one direction, with this probability."""
        from scipy.special import stdtrit  # Slow to import, and most summaries do without it.

        return float(stdtrit(self.degrees, 1 - chance)) * self.error


def uncertainty_of_mean(values: Sequence[float]) -> Uncertainty:
    return Uncertainty(math.sqrt(variance(values) / len(values)), len(values) - 1)


def combined(*terms: Uncertainty) -> Uncertainty:
    """Of a sum or difference of independent terms, by Welch and Satterthwaite."""
    total = sum(term.error**2 for term in terms)
    weight = sum(term.error**4 / term.degrees for term in terms)
    degrees = total**2 / weight if weight else sum(term.degrees for term in terms)
    return Uncertainty(math.sqrt(total), degrees)


def sampling_error(*cases: Sequence[Row]) -> float:
    """The standard error of the cases' ratio from their samples: a floor for that from passes."""

    def error(passes: Sequence[Row]) -> float:
        width = median_low(math.log(row.time.high / row.time.low) for row in passes)
        return width / (2 * _NORMAL_95 * math.sqrt(len(passes)))

    return math.hypot(*map(error, cases))


def time_ratio(above: Row, below: Row) -> Estimate:
    """One case's median time over another's. Where both have passes, they give the interval."""
    ratio = above.time.over(below.time)
    if not (above.merged and below.merged):
        return ratio
    between = _between_passes(above.merged, below.merged).margin(0.025)
    margin = max(between, _NORMAL_95 * sampling_error(above.merged, below.merged))
    return Estimate(1, math.exp(-margin), math.exp(margin)).scaled(ratio.value)


def _between_passes(*cases: Sequence[Row]) -> Uncertainty:
    def which(row: Row) -> tuple[str, int]:
        return (row.file, row.repeat)

    first, second = (sorted(passes, key=which) for passes in cases)
    logs = [[math.log(row.time_median_s) for row in passes] for passes in (first, second)]
    if sorted(set(map(which, first))) == list(map(which, first)) == list(map(which, second)):
        # Drift hits both rows of a pass, and cancels in their ratio.
        return uncertainty_of_mean([a - b for a, b in zip(*logs)])
    return combined(*map(uncertainty_of_mean, logs))
