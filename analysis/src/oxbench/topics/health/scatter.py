"""How far a healthy part may differ from its peers. All values are logarithms of times."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

# The chance that one search names a healthy part. There are three: of ranks, turns and links.
FALSE_ALARM_RATE = 0.01
_MAD_TO_SIGMA = 1.4826
# The median absolute deviation of n values is as precise as the standard deviation of 0.37 n.
_MAD_EFFICIENCY = 0.37
# Healthy hardware may scatter this much, and a few values cannot show that it scatters less.
_USUAL_SIGMA, _USUAL_DEGREES = 0.05, 2
# Identical hardware that scatters more than this is not healthy, so no more is allowed for.
_MOST_SIGMA = 0.10
_FEW = 8
# A majority is judged against a faster minority only if that is this much faster.
_LEAST_LEAD = math.log(1.3)

Values = NDArray[np.float64]


def healthy_deviation(groups: Sequence[Values], chance: float) -> float:
    """The distance from its group's true median that a healthy part exceeds with this chance."""
    return min(observed_deviation(groups, chance), _MOST_SIGMA * _normal(chance))


def observed_deviation(groups: Sequence[Values], chance: float) -> float:
    """The same for values that may scatter by any amount, such as routes through a network."""
    if sum(map(len, groups)) < _FEW:  # Among so few, one slow value would inflate the scatter.
        groups = [np.sort(group)[:-1] for group in groups]
    groups = [group for group in groups if len(group) > 1]
    degrees = _MAD_EFFICIENCY * sum(len(group) - 1 for group in groups)
    sigma = (
        _MAD_TO_SIGMA * float(np.median(np.concatenate([*map(_residuals, groups)])))
        if groups
        else 0
    )
    variance = (degrees * sigma**2 + _USUAL_DEGREES * _USUAL_SIGMA**2) / (degrees + _USUAL_DEGREES)
    normal = _normal(chance)
    assumed = normal * max(_USUAL_SIGMA, math.sqrt(variance))
    return min(assumed, sigma * _student(degrees, normal)) if degrees > 0.6 else assumed


def median_error(count: int) -> float:
    """The factor by which a deviation grows if the median is estimated from so many values."""
    return math.sqrt(1 + 2 / max(count, 2))


def fastest_group(values: Values, chance: float) -> Values:
    """The values that count as healthy: all, or the fastest cluster if they lie too far apart."""
    values = np.sort(values)
    while len(values) > 1:
        fast, slow = np.split(values, [int(np.argmax(np.diff(values))) + 1])
        least = _LEAST_LEAD if len(fast) < len(slow) else 0
        lead = np.median(slow) - np.median(fast)
        if lead > max(least, math.sqrt(2) * healthy_deviation([fast, slow], chance)):
            values = fast
        elif np.median(values) - values[0] > _MOST_SIGMA * _normal(chance):
            values = values[: len(values) // 2]
        else:
            break
    return values


def _normal(chance: float) -> float:
    return NormalDist().inv_cdf(1 - chance / 2)


def _residuals(group: Values) -> Values:
    """Absolute deviations from the median, without the zero of a value that is the median."""
    sizes: Values = np.sort(np.abs(group - np.median(group)))[len(group) % 2 :]
    return sizes * math.sqrt(len(group) / (len(group) - 1))


def _student(degrees: float, normal: float) -> float:
    """Wallace's bound on the quantile of t, which spares the summary the import of SciPy."""
    return math.sqrt(degrees * math.expm1(min(normal**2 / (degrees - 0.5), 500)))
