"""How each host's and GPU's speed has moved over a folder of node checks."""

import math
from dataclasses import dataclass
from statistics import median

from oxbench.grouping import group_by
from oxbench.topics.health.outliers import History, NodeCheck, kernel_and_data


@dataclass(frozen=True)
class Trend:
    """For the case in which this host or GPU has lost most. Below 1, it has become slower."""

    host: str
    gpu_uuid: str
    kernel: str
    runs: int
    first_run: str
    last_run: str
    drift: float
    """Its median speed in the last third of the runs, over that in the first third."""
    latest: float
    """Its speed in the latest run, over its median in the earlier ones."""


def dated_histories(check: NodeCheck) -> list[list[History]]:
    """By case, the slots that have a date for each of several runs."""
    cases = (
        [h for h in histories if len(h) > 1 and all(math.isfinite(e.row.started_s) for e in h)]
        for histories in check.histories
    )
    return [histories for histories in cases if histories]


def find_trends(check: NodeCheck) -> list[Trend]:
    """The greatest loss first."""
    trends = [_trend(history) for histories in dated_histories(check) for history in histories]
    trends.sort(key=lambda trend: min(trend.drift, trend.latest))
    return [own[0] for own in group_by(trends, lambda t: (t.host, t.gpu_uuid)).values()]


def _trend(history: History) -> Trend:
    seconds, first, last = [entry.seconds for entry in history], history[0], history[-1]
    third = math.ceil(len(seconds) / 3)
    return Trend(
        *last.device, kernel_and_data(last.row), len(history),
        first.row.started, last.row.started,
        drift=median(seconds[:third]) / median(seconds[-third:]),
        latest=median(seconds[:-1]) / seconds[-1],
    )  # fmt: skip
