"""Puts rows in order, and chooses among them."""

from collections.abc import Iterable

from oxbench.grouping import group_by
from oxbench.results.rows import (
    DATA_MODES,
    LAUNCH_MODES,
    STREAM_KERNELS,
    TYPES,
    VARIANTS,
    Row,
    is_threaded,
)

_DEVICES = ("host", "gpu", "other")
_KERNEL_KINDS = ("custom", "vector", "matrix", "network", "probe", "memory")
_ONE_THREAD_PROBES = ("ilp", "latency")


def position(name: str, usual: tuple[str, ...]) -> tuple[int, str]:
    """A sort key that puts the usual names in their order, and any others after them."""
    return (usual.index(name) if name in usual else len(usual), name)


def backend_order(row: Row) -> tuple[tuple[int, str], bool, str]:
    """Serial, the threaded host, the GPU, and then other devices."""
    return (position(row.device, _DEVICES), is_threaded(row.device, row.backend), row.backend)


def in_reading_order(rows: Iterable[Row]) -> list[Row]:
    def key(row: Row) -> tuple[object, ...]:
        return (
            position(row.kind, _KERNEL_KINDS), position(row.kernel, STREAM_KERNELS),
            position(row.type, TYPES), backend_order(row), position(row.data, DATA_MODES),
            position(row.launch, LAUNCH_MODES), position(row.variant, VARIANTS),
            row.ranks, row.threads, row.parameter_or_none or 0, row.m * row.n * row.k,
        )  # fmt: skip

    return sorted(rows, key=key)


def fastest(rows: Iterable[Row]) -> Row:
    return max(rows, key=lambda row: (row.rate.value, -row.time_median_s))


def fastest_by_size(rows: Iterable[Row]) -> dict[int, Row]:
    return {n: fastest(same) for n, same in sorted(group_by(rows, lambda row: row.n).items())}


def longest_sweep(rows: Iterable[Row]) -> list[Row]:
    """By size, the sweep with the most sizes; in a tie, the fewest ranks and most threads."""
    by_counts = group_by(rows, lambda row: (row.ranks, row.threads)).values()
    sweeps = (list(fastest_by_size(same).values()) for same in by_counts)
    return max(sweeps, key=lambda sweep: (len(sweep), -sweep[0].ranks, sweep[0].threads))


def at_one_count(rows: list[Row]) -> list[Row]:
    """The rows of one count of ranks and threads, followed by the one-thread probes.

    It is the count that ran the probes or, without probes, the fewest ranks and the most threads.
    """
    probes = group_by(rows, lambda row: row.is_probe and row.kernel in _ONE_THREAD_PROBES)
    alone, others = [row for row in probes.get(True, []) if row.ranks == 1], probes.get(False, [])
    counts = group_by(others, lambda row: (row.ranks, -row.threads))
    probed = [key for key, same in counts.items() if any(row.is_probe for row in same)]
    return (counts[min(probed or counts)] if counts else []) + alone or rows
