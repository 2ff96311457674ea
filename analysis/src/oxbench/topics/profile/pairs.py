"""Two profiles of one program, kernel by kernel."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from oxbench.grouping import distinct, group_by
from oxbench.topics.profile.breakdown import Breakdown, Line


@dataclass(frozen=True)
class Pair:
    """Each tuple has the first profile's value, and then the second's."""

    name: str
    kind: str
    calls: tuple[int, int]
    self_s: tuple[float, float]
    speedup: float
    """The first time over the second, and NaN unless both have the kernel."""


def speedup(first_s: float, second_s: float) -> float:
    return first_s / second_s if first_s and second_s else math.nan


def pair_kernels(first: Breakdown, second: Breakdown) -> list[Pair]:
    """By short name, since template arguments name the backend. The longest come first."""
    families = {line.family for line in first.kernels + second.kernels}

    def identity(line: Line) -> tuple[str, str]:
        # One compiler may number the lambdas of a function, and the other not.
        unnumbered = re.sub(r"(?<=::lambda) \d+$", "", line.family)
        name = unnumbered if unnumbered in families else line.family
        # Whether Kokkos fills a new View with memset depends on its backend and release.
        return name.removesuffix(" via memset"), line.kind

    ones, others = (group_by(side.kernels, identity) for side in (first, second))
    pairs = []
    for key in distinct([*ones, *others]):
        one, other = ones.get(key, []), others.get(key, [])
        calls = (sum(line.calls for line in one), sum(line.calls for line in other))
        times = (math.fsum(line.self_s for line in one), math.fsum(line.self_s for line in other))
        pairs.append(Pair(*key, calls, times, speedup(*times)))
    return sorted(
        pairs, key=lambda pair: -max(first.share(pair.self_s[0]), second.share(pair.self_s[1]))
    )
