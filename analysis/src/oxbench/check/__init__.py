"""A pass or a fail for every host, GPU and link."""

from __future__ import annotations

from oxbench.check.bounds import judge_limit
from oxbench.check.limit import Limit
from oxbench.check.peers import judge_peers
from oxbench.check.soundness import judge_soundness
from oxbench.check.verdict import Verdict
from oxbench.systems import System


def check(
    systems: list[System], limits: list[Limit] | None, strict: bool, no_skips: bool = False
) -> Verdict:
    """Without limits, like parts are judged against each other."""
    files = [file for system in systems for file in system.files]
    verdict = Verdict(limits=len(limits) if limits else 0)
    judge_soundness(verdict, files, strict, no_skips)
    if limits:
        for limit in limits:
            judge_limit(verdict, limit, files)
    else:
        judge_peers(verdict, systems)
    return verdict
