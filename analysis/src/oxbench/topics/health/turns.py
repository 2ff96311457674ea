"""The turns of a burn-in in which a rank fell behind its peers, or behind its own first turns."""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from oxbench.grouping import group_by
from oxbench.topics.health.scatter import FALSE_ALARM_RATE, Values, healthy_deviation, median_error
from oxbench.topics.health.series import Lag, Series

# Healthy hardware loses up to an eighth of its speed as it warms up.
_WARM_UP_ALLOWANCE = math.log(1.25)
_MOST_FIRST_TURNS = 3


def find_slow_turns(series: list[Series]) -> Iterator[Lag]:
    burn_ins = [one for one in series if one.rows[0].is_burn_in and len(one.rows) > 1]
    chance = FALSE_ALARM_RATE / max(2 * sum(one.seconds.size for one in burn_ins), 1)
    for one in burn_ins:
        calm = np.log(np.where(one.disturbed, np.nan, one.seconds))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # for the median of nothing
            first, peers = _first_turns(calm, chance), _peers(one, calm, chance)
        yield from _behind(one, *first, "first turns")
        yield from _behind(one, *peers, "peers")


def _known(values: Values) -> Values:
    return values[np.isfinite(values)]


def _first_turns(calm: Values, chance: float) -> tuple[Values, float]:
    """For each turn and rank the time that is usual, and the lag that is allowed."""
    count = min(math.ceil(len(calm) / 3), _MOST_FIRST_TURNS)
    first = np.nanmedian(np.where(np.isfinite(calm).cumsum(axis=0) <= count, calm, np.nan), axis=0)
    steps = _known(np.diff(calm, axis=0)) / math.sqrt(2)
    return np.broadcast_to(first, calm.shape), math.sqrt(2) * healthy_deviation([steps], chance)


def _peers(series: Series, calm: Values, chance: float) -> tuple[Values, float]:
    ranks = range(calm.shape[1])
    slots = group_by(ranks, lambda rank: (series.entry(0, rank).model, series.slots[rank]))
    usual = np.full_like(calm, np.nan)
    groups: list[Values] = []
    alike = [same for same in slots.values() if len(same) > 1]
    for same in alike:
        times = np.sort(calm[:, same], axis=1)
        # The lower median, so that the slower of two ranks is not compared with itself.
        middle = (np.isfinite(times).sum(axis=1, keepdims=True) - 1) // 2
        usual[:, same] = np.take_along_axis(times, middle, axis=1)
        groups += map(_known, times)
    return usual, median_error(min(map(len, alike), default=2)) * healthy_deviation(groups, chance)


def _behind(series: Series, usual: Values, allowed: float, against: str) -> Iterator[Lag]:
    allowed = max(allowed, _WARM_UP_ALLOWANCE)
    lags = np.log(series.seconds) - usual
    slow = lags > allowed
    # A disturbed turn proves nothing, so it is named only if no other is slow.
    sure = slow & ~series.disturbed
    for rank in np.flatnonzero(slow.any(axis=0)).tolist():
        turns = np.flatnonzero((sure if sure[:, rank].any() else slow)[:, rank]).tolist()
        worst = turns[int(np.argmax(lags[turns, rank]))]
        usual_s = math.exp(usual[worst, rank])
        entries = [series.entry(turn, rank) for turn in turns]
        yield Lag(series.entry(worst, rank), usual_s, usual_s * math.exp(allowed), entries, against)
