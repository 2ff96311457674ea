"""Each scaling study as a table for a paper, with a line for each point."""

from dataclasses import replace

from oxbench.render import cells, units
from oxbench.render.cells import Cell, Numeral
from oxbench.render.document import Table, table
from oxbench.results.systems import System
from oxbench.topics.scaling import summary
from oxbench.topics.scaling.curves import ScalingCurve, ScalingPoint, find_scaling

_CSV_FIELDS = (
    "kernel", "type", "backend", "variant", "data", "launch", "scaling", "placement", "mpi_buffers",
    "over", "baseline_ranks", "baseline_threads",
)  # fmt: skip


def tables(system: System) -> list[Table]:
    return [_table(system, curves) for curves in summary.by_study(find_scaling(system.rows))]


def _table(system: System, curves: list[ScalingCurve]) -> Table:
    first, notes = curves[0], cells.Footnotes()
    several_nodes = any(point.nodes > 1 for curve in curves for point in curve.points)

    def line(curve: ScalingCurve, point: ScalingPoint) -> list[str]:
        is_baseline = point is curve.points[0]
        name = " ".join([curve.kernel, curve.type, *summary.modes(curve)])
        case = {field: getattr(curve, field) for field in _CSV_FIELDS}
        size = cells.size(curve.kind, curve.shape)
        speedup = cells.estimate("speedup", point.speedup, units.ratio)
        efficiency = cells.estimate("efficiency", point.efficiency, lambda x: f"{100 * x:.0f}")
        return [
            Cell(name * is_baseline, system=system.name, **case),
            Numeral(size * is_baseline, **size.fields),
            Numeral(
                f"{point.count}" + f" ({point.nodes})" * several_nodes,
                count=point.count,
                nodes=point.nodes,
            ),
            cells.rate(point.rate, curve.unit),
            Numeral("1", **speedup.fields) if is_baseline else speedup,
            Numeral("100", **efficiency.fields) if is_baseline else efficiency,
            notes.cell(point.notes),
        ]

    size = "size" if first.scaling == "strong" else "size per rank"
    count = first.over + " (nodes)" * several_nodes
    header = ["kernel", size, count, "rate", "speed-up", "efficiency, %", "note"]
    rows = [line(curve, point) for curve in curves for point in curve.points]
    caption = (
        f"{summary.study(first)} on {system.name}, against {summary.baseline(first)}. "
        + cells.INTERVALS
        + notes.sentence()
    )
    return replace(table(header, "lrrrrrl", rows, caption), group_columns=2)
