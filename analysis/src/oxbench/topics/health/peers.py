"""Enters what the searches for slow ranks and slow links found into the table of parts."""

from oxbench.render import units
from oxbench.topics.health.links import LinkCheck, LinkFault
from oxbench.topics.health.outliers import NodeCheck
from oxbench.topics.health.parts import Part, case_name, device_part, link_between, when
from oxbench.topics.health.series import Lag
from oxbench.topics.health.verdict import PEERS, Fault, Verdict

_AGAINST = {
    "peers": "its peers'",
    "history": "that of its own earlier runs",
    "first turns": "that of its own first turns",
}


def judge_ranks(verdict: Verdict, found: NodeCheck) -> None:
    for one in (one for group in found.groups for one in group.members if one.is_judged):
        verdict.judge_rank(one.entry.row, one.entry.time, PEERS)
    for lag in found.lags:
        part, text = device_part(*lag.entry.device), _lag_text(lag)
        if lag.entry.disturbed:
            verdict.doubt(part, text)
        else:
            fault = Fault(text, PEERS, lag.entry.seconds / lag.cutoff_s - 1)
            verdict.fail(part, f"{lag.against} in {case_name(lag.entry.row)}", fault)


def _lag_text(lag: Lag) -> str:
    entry, since = lag.entry, lag.runs[0].row.started
    span = ""
    if len(lag.runs) > 1 and since:
        span = (
            f", slow in {len(lag.runs)} {'turns' if entry.row.is_burn_in else 'runs'} from {since}"
        )
    heat = entry.time.gpu_temperature_c
    state = f", throttled at {heat:.0f} C" if entry.time.gpu_throttled > 0 and heat > 0 else ""
    return (
        f"a call takes {units.seconds(entry.seconds)}, above {units.seconds(lag.cutoff_s)} "
        f"({units.ratio(lag.slowdown)} times {_AGAINST[lag.against]}), "
        f"in {case_name(entry.row)}{span or when(entry.row)}{state}"
    )


def judge_links(verdict: Verdict, found: LinkCheck) -> None:
    for link in (link for group in found.groups for link in group.judged):
        verdict.judge_link(link.row, link.time, PEERS)
    # soundness.py has already entered the links that failed outright.
    for fault in (fault for fault in found.faults if not fault.failed):
        excess = max(fault.value / fault.cutoff, fault.cutoff / fault.value) - 1
        test = f"peers in {case_name(fault.row)}"
        verdict.fail(_slow_part(fault), test, Fault(_link_text(fault), PEERS, excess))
    for fault in found.doubtful:
        verdict.doubt(_slow_part(fault), _link_text(fault))


def _link_text(fault: LinkFault) -> str:
    shown, allowed = units.apart(fault.value, float(f"{fault.cutoff:.4g}"))
    field, word = (
        ("latency_s", "above") if fault.measure == "latency" else ("gbytes_per_s", "below")
    )
    where = f" on {fault.slow_links} of its {fault.links} links" if fault.what != "link" else ""
    return (
        f"{field} is {shown}{where}, {word} {allowed} ({units.ratio(fault.slowdown)} times the "
        f"usual time), in {case_name(fault.row)}{when(fault.row)}"
    )


def _slow_part(fault: LinkFault) -> Part:
    ends = [device_part(end.host, end.gpu_uuid) for end in fault.ends]
    return ends[0] if len(ends) == 1 else link_between(*ends)
