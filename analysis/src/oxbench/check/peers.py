"""Judges hosts, GPUs and links against their like, by the summary's own searches."""

from __future__ import annotations

import math

from oxbench import units
from oxbench.check.verdict import (
    Part,
    Verdict,
    apart,
    case_name,
    device_part,
    link_between,
    rank_part,
    some,
    when,
)
from oxbench.findings.links import LinkCheck, LinkFault, check_links
from oxbench.findings.outliers import PeerGroup, check_nodes
from oxbench.rows import Row
from oxbench.systems import System

_SHARING = ("busy", "oversubscribed")


def judge_peers(verdict: Verdict, systems: list[System]) -> None:
    compared: set[Part] = set()
    doubtful: dict[Part, float] = {}
    for system in systems:
        # This search passes over busy rows, so it gets copies without that note.
        copies = [_undisturbed(row) for row in system.all_rows]
        originals = {id(copy): row for copy, row in zip(copies, system.all_rows)}
        for group in check_nodes(copies).groups:
            compared |= _judge_ranks(verdict, group, originals, doubtful)
    _warn_of_memory_errors(verdict, [row for system in systems for row in system.all_rows])
    links = [check_links(system.all_rows) for system in systems]
    for found in links:
        _judge_links(verdict, found)
        for fault in found.doubtful:
            doubtful.setdefault(_slow_part(fault), fault.slowdown)
    judged = [not math.isnan(group.limit) for found in links for group in found.groups]
    verdict.compared = bool(compared) or any(judged)
    if not all(judged):
        verdict.cautions.append(
            "A single link has no other to compare with, so only --limits can judge its speed."
        )
    slow = [
        f"{part.name} ({units.ratio(lag)} times)"
        for part, lag in doubtful.items()
        if not verdict.see(part)
    ]
    if slow:
        verdict.cautions.append(
            "These are slower than the median, but other work on the machine may explain it: "
            f"{some(slow)}. Measure again when nothing else runs."
        )
    alone = [p.name for p in verdict.parts if p.kind in ("host", "GPU") and p not in compared]
    if alone and verdict.compared:
        verdict.cautions.append(
            "No other hardware of the same kind ran the same replicated case, so there is no "
            f"speed verdict on {some(alone)}."
        )


def _warn_of_memory_errors(verdict: Verdict, rows: list[Row]) -> None:
    """The count may be older than this run, so only a limit fails it."""
    gpus = {
        rank_part(row, own).name for row in rows for own in row.rank_times if own.gpu_ecc_errors > 0
    }
    if gpus:
        verdict.cautions.append(
            "These GPUs have ECC errors, which the limit max.gpu_ecc_errors = 0 would fail: "
            f"{some(sorted(gpus))}."
        )


def _undisturbed(row: Row) -> Row:
    return row._replace(notes=";".join(note for note in row.cautions if note not in _SHARING))


def _limit_if_shared(group: PeerGroup, hosts: int) -> float:
    """The time that fails in a busy row. Many hosts show their own scatter, but few do not."""
    # The upper median, since ranks that share a core are slow together.
    times = sorted(entry.seconds for entry in group.entries)
    usual_s = times[min(len(times) // 2, len(times) - 2)]
    return max(group.limit_s, usual_s * (1 + 6 / max(hosts, 4)))


def _judge_ranks(
    verdict: Verdict, group: PeerGroup, originals: dict[int, Row], doubtful: dict[Part, float]
) -> set[Part]:
    """Returns the parts that were compared."""
    hosts = {Part("host", entry.time.host) for entry in group.entries}
    parts = [rank_part(entry.row, entry.time) for entry in group.entries]
    if len(set(parts)) == 1:
        return set()  # The ranks of one host are no peers of that host.
    shared_limit_s = _limit_if_shared(group, len(hosts))
    for part, entry in zip(parts, group.entries):
        if entry.seconds <= group.limit_s:
            continue
        row = originals[id(entry.row)]
        lag = entry.seconds / group.median_s
        limit_s = shared_limit_s if row.disturbances else group.limit_s
        if entry.seconds <= limit_s:
            doubtful[part] = max(lag, doubtful.get(part, 0))
            continue
        text = (
            f"a call takes {units.seconds(entry.seconds)}, above "
            f"{units.seconds(limit_s)} ({units.ratio(lag)} times the median of "
            f"its peers), in {case_name(row)}{when(row)}"
        )
        verdict.fail(part, f"peers in {case_name(row)}", text, entry.seconds / limit_s - 1)
    return {*parts, *(hosts if len(hosts) > 1 else ())}


def _judge_links(verdict: Verdict, found: LinkCheck) -> None:
    # The links that failed outright are named in any check.
    for fault in (fault for fault in found.faults if not fault.failed):
        shown, allowed = apart(fault.value, float(f"{fault.limit:.4g}"))
        field, word = (
            ("latency_s", "above") if fault.measure == "latency" else ("gbytes_per_s", "below")
        )
        where = f" on {fault.slow_links} of its {fault.links} links" if fault.what != "link" else ""
        text = (
            f"{field} is {shown}{where}, {word} {allowed} ({units.ratio(fault.slowdown)} times the "
            f"usual time), in {case_name(fault.row)}{when(fault.row)}"
        )
        excess = max(fault.value / fault.limit, fault.limit / fault.value) - 1
        verdict.fail(_slow_part(fault), f"peers in {case_name(fault.row)}", text, excess)


def _slow_part(fault: LinkFault) -> Part:
    ends = [device_part(end.host, end.gpu_uuid) for end in fault.ends]
    return ends[0] if len(ends) == 1 else link_between(*ends)
