"""Tells rates that were held for a second from bursts, which may exceed the power limit."""

from oxbench.grouping import group_by
from oxbench.results.choosing import fastest
from oxbench.results.repeats import merge_repeats
from oxbench.results.rows import Row

HELD_S = 1
HELD_SAMPLES = 10
# A higher clock makes a burst at most this much faster. A larger lead is due to its code or size.
MOST_BURST_GAIN = 1.25


def is_held(row: Row) -> bool:
    return all(one.sampled_s >= HELD_S and one.samples >= HELD_SAMPLES for one in row.passes)


def fastest_held(rows: list[Row]) -> Row:
    """The fastest held row, unless a burst of another variant or size is far faster.

    Every rate that stands for a kernel is chosen here, so that sentences, tables and plots agree.
    Calls that were each waited for come before batches.
    """
    rows = [row for row in rows if row.launch == "fenced"] or rows
    held = merge_repeats(one for row in rows for one in row.passes if is_held(one))
    best_held = {sweep: fastest(same) for sweep, same in group_by(held, _sweep).items()}
    within_reach = MOST_BURST_GAIN * max((row.rate.value for row in held), default=-1)

    def is_replaced(burst: Row) -> bool:
        # Noise makes the sampler run longer, so a small size may count as held by accident.
        own = best_held.get(_sweep(burst))
        if own and (own.size == "auto" or own.work >= burst.work):
            return True
        return burst.rate.value <= within_reach

    return fastest([*held, *(row for row in rows if not is_replaced(row))])


def _sweep(row: Row) -> tuple[object, ...]:
    return row.case.without("shape")
