"""The section on links."""

import math

from oxbench.render import units
from oxbench.render.document import Block, Section, Table, table
from oxbench.topics.health.links import End, LinkCheck, LinkFault, LinkGroup
from oxbench.topics.network.summary import memory


def figure(measure: str, value: float) -> str:
    if measure == "latency" or math.isnan(value):
        return units.seconds(value)
    return f"{units.number(value)} GB/s"


def scope(group: LinkGroup) -> str:
    return "within nodes" if group.within_node else "between nodes"


def end_name(end: End) -> str:
    return end.host if end.slot is None else f"{end.host} {end.gpu_uuid or f'GPU {end.slot}'}"


def links(check: LinkCheck) -> Section:
    blocks: list[Block] = []
    if check.faults:
        blocks.append(_faults(check.faults))
    elif check.doubtful:
        blocks.append("No link failed.")
    elif any(group.links > 1 for group in check.groups):
        blocks.append("No link failed, and no node, GPU or link is slower than the limit below.")
    elif check.groups:
        blocks.append("No link failed. A single link has no other to be compared with.")
    if check.doubtful:
        caption = (
            "These are beyond the limit, but other work on the nodes may explain them, or chance "
            "among so few links. Measure again when nothing else runs."
        )
        blocks.append(_faults(check.doubtful, caption))
    if check.groups:
        blocks.append(_groups(check.groups))
    return Section("Links", blocks, warning=bool(check.faults or check.doubtful))


def _faults(faults: list[LinkFault], caption: str = "") -> Table:
    header = ["fault", "where", "size", "measured", "limit", "time / usual", "links"]
    return table(header, "llrrrrr", [_fault(fault) for fault in faults], caption)


def _fault(fault: LinkFault) -> list[str]:
    what = "GPU" if fault.what == "gpu" else fault.what
    return [
        f"{'failed' if fault.failed else 'slow'} {what}",
        " to ".join(map(end_name, fault.ends)),
        units.byte_size(fault.row.n),
        figure(fault.measure, fault.value),
        figure(fault.measure, fault.cutoff),
        units.ratio(fault.slowdown),
        "" if fault.what == "link" else f"{fault.slow_links} of {fault.links}",
    ]


def _groups(groups: list[LinkGroup]) -> Table:
    rows = [
        [
            f"{group.links} {scope(group)}",
            f"{memory(group.mpi_buffers)} ({group.backend})",
            units.byte_size(group.n),
            *(figure(group.measure, value) for value in (group.usual, group.worst, group.cutoff)),
            ", ".join(group.notes),
        ]
        for group in groups
    ]
    return table(["links", "from", "size", "usual", "worst", "limit", "notes"], "llrrrrl", rows)
