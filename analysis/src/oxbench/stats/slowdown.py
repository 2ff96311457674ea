"""Tells real changes from noise, over all the cases of a comparison. See docs/analysis.md."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev, variance
from typing import Callable, NamedTuple

from oxbench.grouping import group_by
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.stats.passes import Uncertainty, combined, sampling_error, uncertainty_of_mean

# The chances that noise alone makes any case slower: in its fastest calls, and in its medians.
_FALSE_ALARM_RATE_OF_FASTEST = 0.025
_FALSE_ALARM_RATE_OF_MEDIANS = 0.005
# The chance that a case which is called slower is so by less than the threshold.
_CHANCE_WITHIN_THRESHOLD = 0.1
# A case is called 'same' only if a slowdown this far beyond the threshold is ruled out.
_BLIND_SPOT = 0.10

LEAST_PASSES = 3
_BATCHES = 5
# The noise between two runs, where too few passes show it. Few degrees of freedom widen its tails.
_ASSUMED = Uncertainty(0.05, 8)
# With this many cases, the noise of each is also estimated from the others.
_MANY_CASES = 10
_QUARTILES_APART = 1.349  # In standard deviations.


class CasePair(NamedTuple):
    """The passes of one case."""

    base: Sequence[Row]
    new: Sequence[Row]
    work: float
    """NEW's work over BASE's."""

    @property
    def repeated(self) -> bool:
        return min(len(self.base), len(self.new)) >= LEAST_PASSES


class Shift(NamedTuple):
    base_s: float
    new_s: float
    work: float
    uncertainty: Uncertainty

    @property
    def size(self) -> float:
        """The logarithm of NEW's time over BASE's, for the same work."""
        return math.log(self.new_s / self.base_s / self.work)

    @property
    def speed(self) -> Estimate:
        factor = math.exp(self.uncertainty.margin(0.025))
        return Estimate(1, 1 / factor, factor).scaled(self.work * self.base_s / self.new_s)


def classify(median: Shift, fastest: Shift, threshold: float, cases: int) -> str:
    tolerated = math.log1p(threshold)
    bar = max(
        fastest.uncertainty.margin(_FALSE_ALARM_RATE_OF_FASTEST / cases),
        tolerated + fastest.uncertainty.margin(_CHANCE_WITHIN_THRESHOLD),
    )
    # A GPU that throttles sooner keeps its fastest call, so the medians can decide too.
    bar_of_medians = tolerated + median.uncertainty.margin(_FALSE_ALARM_RATE_OF_MEDIANS / cases)
    for verdict, sign in (("slower", 1), ("faster", -1)):
        medians_allow_it = sign * median.size + median.uncertainty.margin(0.025) > tolerated
        if (sign * fastest.size > bar and medians_allow_it) or sign * median.size > bar_of_medians:
            return verdict
    close = abs(fastest.size) <= tolerated and not may_be_slower(median, fastest, threshold)
    return "same" if close else "unsure"


def may_be_slower(median: Shift, fastest: Shift, threshold: float) -> bool:
    worst = max(fastest.size + fastest.uncertainty.margin(0.05), median.size)
    return worst >= math.log1p(threshold + _BLIND_SPOT)


def find_shifts(pairs: list[CasePair], seconds: Callable[[Row], float]) -> list[Shift]:
    """How the time that `seconds` takes from a row has changed in each pair."""
    shifts = [_shift(pair, seconds) for pair in pairs]
    measured = [shift.uncertainty for pair, shift in zip(pairs, shifts) if pair.repeated]
    prior = _common_noise(measured)
    across = _robust_deviation(
        [shift.size for pair, shift in zip(pairs, shifts) if not pair.repeated]
    )

    def informed(pair: CasePair, own: Uncertainty) -> Uncertainty:
        if not pair.repeated:
            return own._replace(error=max(own.error, across))
        degrees = own.degrees + prior.degrees
        pooled = (own.degrees * own.error**2 + prior.degrees * prior.error**2) / degrees
        return Uncertainty(max(own.error, math.sqrt(pooled)), degrees)

    return [
        shift._replace(uncertainty=informed(pair, shift.uncertainty))
        for pair, shift in zip(pairs, shifts)
    ]


def _shift(pair: CasePair, seconds: Callable[[Row], float]) -> Shift:
    # The fastest of more passes is faster, so both sides have batches of one size.
    size = min(_batch_size(pair.base), _batch_size(pair.new))
    base, new = (_observations(side, size, seconds) for side in (pair.base, pair.new))
    of_medians = seconds(pair.base[0]) == pair.base[0].time_median_s
    sampling = sampling_error(pair.base, pair.new) if of_medians else _doubt_of_fastest(pair)
    if pair.repeated:
        uncertainty = combined(*map(_uncertainty, (base, new)))
        if of_medians:
            uncertainty = uncertainty._replace(error=max(uncertainty.error, sampling))
    else:
        deviation = max(stdev(side) if len(side) > 1 else 0 for side in (base, new))
        seen = deviation * math.sqrt(1 / len(base) + 1 / len(new))
        error = math.hypot(max(_ASSUMED.error, seen), sampling)
        uncertainty = _ASSUMED._replace(error=error)
    base_s, new_s = (
        math.exp(fmean(_winsorized(logs))) if len(passes) > 1 else seconds(passes[0])
        for passes, logs in ((pair.base, base), (pair.new, new))
    )
    return Shift(base_s, new_s, pair.work, uncertainty)


def _doubt_of_fastest(pair: CasePair) -> float:
    """The standard error of the fastest samples' ratio. It grows with their gap to the medians,
    since other work that slowed most samples probably slowed the fastest too."""
    sides = (pair.base, pair.new)
    gaps = (min(math.log(row.time_median_s / fastest_s(row)) for row in side) for side in sides)
    return math.hypot(*gaps) / 2


def fastest_s(row: Row) -> float:
    return row.time_min_s if row.time_min_s > 0 else row.time_median_s


def _winsorized(logs: list[float]) -> list[float]:
    """With enough values, replaces the slowest by the second slowest, to tolerate one outlier."""
    ordered = sorted(logs)
    return [*ordered[:-1], ordered[-2]] if len(logs) >= _BATCHES else ordered


def _uncertainty(logs: list[float]) -> Uncertainty:
    """Of the winsorized mean, by Tukey and McLaughlin."""
    kept = len(logs) - (len(logs) >= _BATCHES)
    error = uncertainty_of_mean(_winsorized(logs)).error
    return Uncertainty(error * (len(logs) - 1) / (kept - 1), kept - 1)


def _runs(passes: Sequence[Row]) -> list[list[Row]]:
    return list(group_by(passes, lambda row: row.file).values())


def _batch_size(passes: Sequence[Row]) -> int:
    runs = _runs(passes)
    return min(map(len, runs)) if len(runs) >= LEAST_PASSES else max(1, len(passes) // _BATCHES)


def _observations(passes: Sequence[Row], size: int, seconds: Callable[[Row], float]) -> list[float]:
    """Logarithms of times that are as good as independent: one for each file, or each batch.

    Noise only ever adds time, so a batch's fastest pass stands for it. Its passes are neighbours
    in time, so that drift shows as a difference between batches.
    """

    def batches(rows: Sequence[Row]) -> list[float]:
        starts = range(len(rows) % size, len(rows), size)
        return [math.log(min(map(seconds, rows[start : start + size]))) for start in starts]

    runs = _runs(passes)
    return [fmean(batches(run)) for run in runs] if len(runs) >= LEAST_PASSES else batches(passes)


def _common_noise(cases: list[Uncertainty]) -> Uncertainty:
    """The typical error of the cases. The more alike they are, the more degrees of freedom it has.

    This is the prior of Smyth's moderated t-test. Its fit takes 1/x for trigamma's inverse.
    """
    from scipy.special import digamma, polygamma

    def bias(degrees: float) -> float:
        return float(digamma(degrees / 2)) - math.log(degrees / 2)

    cases = [case for case in cases if case.error > 0]
    if len(cases) < _MANY_CASES:
        return Uncertainty(0, 0)
    logs = [math.log(case.error**2) - bias(case.degrees) for case in cases]
    # Welch's formula underestimates the degrees of freedom by about one, so one is added.
    by_chance = fmean(polygamma(1, [case.degrees / 2 + 0.5 for case in cases]))
    degrees = 2 / max(variance(logs) - by_chance, 4 / len(cases))
    return Uncertainty(math.exp((fmean(logs) + bias(degrees)) / 2), degrees)


def _robust_deviation(sizes: list[float]) -> float:
    """A standard deviation from the shortest half, which real changes in the rest do not move."""
    if len(sizes) < _MANY_CASES:
        return 0
    ordered, half = sorted(sizes), math.ceil(len(sizes) / 2)
    width = min(high - low for low, high in zip(ordered, ordered[half - 1 :]))
    # A small sample's shortest half is narrower than its distribution's, which the factor corrects.
    return width / _QUARTILES_APART * (1 + _MANY_CASES / len(sizes))
