"""Whether every host, GPU and link is sound. `check` and the summary both use `judge`."""

from oxbench.results.systems import System
from oxbench.topics.health.coverage import note_coverage, see_parts
from oxbench.topics.health.hardware import judge_own_hardware
from oxbench.topics.health.inventory import judge_inventory
from oxbench.topics.health.limits.bounds import judge_limit
from oxbench.topics.health.limits.limit import Limit
from oxbench.topics.health.links import LinkCheck, check_links
from oxbench.topics.health.outliers import NodeCheck, check_nodes
from oxbench.topics.health.peers import judge_links, judge_ranks
from oxbench.topics.health.series import find_series
from oxbench.topics.health.soundness import judge_soundness
from oxbench.topics.health.verdict import Verdict


def judge(
    systems: list[System], limits: list[Limit], strict: bool = False, no_skips: bool = False
) -> tuple[Verdict, NodeCheck, LinkCheck]:
    """The verdict, and the last system's searches for slow ranks and slow links."""
    files = [file for system in systems for file in system.files]
    verdict = Verdict(limit_count=len(limits))
    see_parts(verdict, files)
    judge_soundness(verdict, files, strict, no_skips)
    judge_inventory(verdict, files)
    for limit in limits:
        judge_limit(verdict, limit, files)

    speed_limits = [limit for limit in limits if limit.bounds_speed]
    for system in systems:
        left = [row for row in system.all_rows if not any(x.chooses(row) for x in speed_limits)]
        series = find_series(left)
        nodes, links = check_nodes(left, series), check_links(left)
        judge_ranks(verdict, nodes)
        judge_links(verdict, links)
        if not system.simulated:
            judge_own_hardware(verdict, system, series)
    note_coverage(verdict, files)
    return verdict, nodes, links
