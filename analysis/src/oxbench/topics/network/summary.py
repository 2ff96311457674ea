"""The latency and bandwidth of messages, in words."""

from oxbench.render import units
from oxbench.render.document import Section, table
from oxbench.results.systems import System
from oxbench.topics.findings import Placed, TopicFindings
from oxbench.topics.network.curves import MessageCurve, find_message_curves

_MEMORY = {"host": "host memory", "device": "GPU memory", "pinned": "GPU memory, staged"}


class Findings(TopicFindings):
    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.network = find_message_curves(system.rows)

    def answer(self) -> list[str]:
        return [_sentence(self.network)]

    def sections(self) -> Placed:
        return [(140, messages(self.network))]


def memory(mpi_buffers: str) -> str:
    return _MEMORY.get(mpi_buffers, mpi_buffers)


def route(curve: MessageCurve) -> str:
    if curve.kernel == "pingpong":
        where = "between nodes" if curve.nodes > 1 else "within a node"
        return where if curve.ranks == 2 else f"{where}, rank 0 to {curve.ranks - 1}"
    return f"{curve.ranks} ranks on {units.plural(curve.nodes, 'node')}"


def messages(curves: list[MessageCurve]) -> Section:
    rows = [
        [
            f"{curve.kernel} {curve.backend}",
            route(curve),
            memory(curve.mpi_buffers),
            units.seconds(curve.smallest.latency_s.value),
            units.byte_size(curve.smallest.n),
            units.number(curve.fastest.gbytes_per_s.value),
            units.byte_size(curve.fastest.n),
            ", ".join(curve.notes),
        ]
        for curve in curves
    ]
    header = ["kernel", "where", "from", "latency", "at", "GB/s", "at", "notes"]
    caption = (
        "Each line gives the latency of the smallest message, and the best bandwidth of any size. "
        "For pingpong, both are one way."
    )
    return Section("Network", [table(header, "lllrrrrl", rows, caption)])


def _sentence(curves: list[MessageCurve]) -> str:
    if not curves:
        return ""
    curve = max(curves, key=lambda one: (one.kernel == "pingpong", one.nodes, one.ranks))
    smallest, fastest = curve.smallest, curve.fastest
    return (
        f"In {curve.kernel} ({route(curve)}), {units.byte_size(smallest.n)} take "
        f"{units.seconds(smallest.latency_s.value)}, and the best bandwidth is "
        f"{units.rate(fastest.gbytes_per_s.value, 'GB/s')}."
    )
