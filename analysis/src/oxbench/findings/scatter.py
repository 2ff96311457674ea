"""How far a healthy rank or link may lie from the median of its like."""

from __future__ import annotations

import math
from statistics import NormalDist, median_low

# The chance that a whole search names a healthy rank.
FALSE_ALARM_RATE = 0.02
_MAD_TO_SIGMA = 1.4826
# The median deviation of n values knows their scatter as well as the variance of 0.37 n does.
_MAD_EFFICIENCY = 0.37
# A few ranks say little about their scatter, so the usual one counts too, with this weight.
_USUAL_SIGMA, _USUAL_DEGREES = 0.05, 8


def healthy_scatter(deviations: list[float], chance: float) -> float:
    """The deviation that a healthy rank exceeds with this chance, judged from all of them."""
    sigma = _MAD_TO_SIGMA * median_low(map(abs, deviations))
    degrees = 1 + _MAD_EFFICIENCY * len(deviations)
    in_all = degrees + _USUAL_DEGREES
    pooled = math.sqrt((degrees * sigma**2 + _USUAL_DEGREES * _USUAL_SIGMA**2) / in_all)
    return min(sigma * _student(degrees, chance), max(sigma, pooled) * _student(in_all, chance))


def _student(degrees: float, chance: float) -> float:
    """Wallace's bound on the quantile of t, which spares the summary the import of SciPy."""
    normal = NormalDist().inv_cdf(1 - chance)
    return math.sqrt(degrees * math.expm1(normal**2 / (degrees - 0.5)))
