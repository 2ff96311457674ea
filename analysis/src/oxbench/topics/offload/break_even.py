"""The size from which the GPU wins at every larger measured size."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oxbench.grouping import start_of_last_streak
from oxbench.results.estimate import Estimate
from oxbench.topics.offload.sweep_pairs import SweepPair


@dataclass(frozen=True)
class BreakEven(SweepPair):
    verdict: str
    """'from', 'always' or 'never'."""
    size: int | None
    """The first measured size from which the GPU wins; None for 'never'."""
    crossing: float | None
    """Where the curves meet, interpolated; only for 'from'."""
    low: int | None
    """The last size at which the GPU loses beyond the noise; None if there is none."""
    high: int | None
    """The first size from which it wins beyond the noise; None if there is none."""
    also_wins_at: list[int]
    """Sizes at which it wins beyond the noise, only to lose again at a larger one."""
    smallest: int
    largest: int
    speedup_at_largest: Estimate

    @property
    def last_loss(self) -> int | None:
        """The measured size just below `size`; only for 'from'."""
        return max((gpu.n for gpu, _ in self.by_size if gpu.n < (self.size or 0)), default=None)


def find_break_even(pair: SweepPair) -> BreakEven:
    sizes = [gpu.n for gpu, _ in pair.by_size]
    speedups = pair.speedups
    first = start_of_last_streak([speedup.value > 1 for speedup in speedups])
    first_sure = start_of_last_streak([speedup.low > 1 for speedup in speedups])
    first_possible = start_of_last_streak([speedup.high > 1 for speedup in speedups])
    verdict = "always" if first == 0 else "never" if first == len(sizes) else "from"
    crossing = None
    if verdict == "from":
        below, above = (math.log(speedups[index].value) for index in (first - 1, first))
        crossing = sizes[first - 1] * (sizes[first] / sizes[first - 1]) ** (below / (below - above))
    return BreakEven(
        **vars(pair),
        verdict=verdict,
        size=sizes[first] if first < len(sizes) else None,
        crossing=crossing,
        low=sizes[first_possible - 1] if first_possible > 0 else None,
        high=sizes[first_sure] if first_sure < len(sizes) else None,
        also_wins_at=[n for n, speedup in zip(sizes[:first], speedups) if speedup.low > 1],
        smallest=sizes[0],
        largest=sizes[-1],
        speedup_at_largest=speedups[-1],
    )
