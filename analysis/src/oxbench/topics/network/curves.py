"""Latency and bandwidth over the sizes of a message."""

from dataclasses import dataclass

from oxbench.grouping import distinct, group_by
from oxbench.results.estimate import Estimate
from oxbench.results.rows import Row
from oxbench.topics.findings import from_row


@dataclass(frozen=True)
class MessagePoint:
    n: int
    """In bytes."""
    latency_s: Estimate
    gbytes_per_s: Estimate


@dataclass(frozen=True)
class MessageCurve:
    kernel: str
    backend: str
    mpi_buffers: str
    ranks: int
    nodes: int
    smallest: MessagePoint
    fastest: MessagePoint
    points: list[MessagePoint]
    notes: list[str]


def find_message_curves(rows: list[Row]) -> list[MessageCurve]:
    timed = (row for row in rows if row.is_network and row.latency_s > 0 and not row.link_times)
    curves = map(_curve, group_by(timed, lambda row: row.case.without("shape")).values())
    return sorted(curves, key=lambda curve: (curve.kernel, curve.nodes, curve.ranks))


def _curve(rows: list[Row]) -> MessageCurve:
    points = [
        MessagePoint(row.n, row.time.scaled(row.latency_s / row.time_median_s), row.gbytes_per_s)
        for row in sorted(rows, key=lambda row: row.n)
    ]
    return from_row(
        MessageCurve,
        rows[0],
        smallest=points[0],
        fastest=max(points, key=lambda point: point.gbytes_per_s.value),
        points=points,
        notes=distinct(note for row in rows for note in row.note_list),
    )
