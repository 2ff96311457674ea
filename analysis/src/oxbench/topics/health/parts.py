"""The parts that can fail, such as a host, a GPU or a link, and how a finding names a row."""

from functools import cache
from typing import NamedTuple

from oxbench.render import names
from oxbench.results.rows import LinkTime, RankTime, Row

HARDWARE = ("host", "GPU", "link")
# A case fails where no hardware can be blamed, and a limit where it has nothing to judge.
KINDS = (*HARDWARE, "case", "limit")


class Part(NamedTuple):
    kind: str
    name: str


@cache
def device_part(host: str, gpu_uuid: str) -> Part:
    return Part("GPU", f"{gpu_uuid} on {host}") if gpu_uuid else Part("host", host)


def rank_part(row: Row, line: RankTime) -> Part:
    return device_part(line.host, line.gpu_uuid if row.on_gpu else "")


def link_part(line: LinkTime) -> Part:
    """A link between nodes is named by the two hosts, and one within a node by its two GPUs."""
    if line.host != line.peer_host:
        return link_between(Part("host", line.host), Part("host", line.peer_host))
    first, second = line.gpu_uuid, line.peer_gpu_uuid
    return link_between(device_part(line.host, first), device_part(line.host, second))


def link_ends(line: LinkTime) -> list[Part]:
    ends = ((line.host, line.gpu_uuid), (line.peer_host, line.peer_gpu_uuid))
    return [part for end in ends for part in (Part("host", end[0]), device_part(*end))]


def link_between(*ends: Part) -> Part:
    return Part("link", " to ".join(sorted(end.name for end in ends)))


def case_part(row: Row) -> Part:
    return Part("case", case_name(row))


def speed_name(row: Row) -> str:
    copies = "" if row.data == "resident" else f" with {row.data} copies"
    return f"{row.kernel}{copies} on {row.backend}"


def case_name(row: Row) -> str:
    return names.cases([row.case])


def when(row: Row) -> str:
    """The end of a fault's text: the row's time, and what may have spoiled it."""
    time = f" at {row.started}" if row.started else ""
    return f"{time} ({', '.join(row.disturbances)})" if row.disturbances else time
