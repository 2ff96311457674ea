"""GEMM's engine in plain C++, which may reach a small part of what the hardware can do."""

from collections.abc import Iterable

from oxbench.results.rows import Row


def understates_its_side(best: Row, rivals: Iterable[Row]) -> bool:
    """Whether it ran on the plain engine, and no vendor's library tried as large a problem."""
    is_plain = best.is_matrix and "portable" in best.implementation.split()
    return is_plain and not any(row.is_true_vendor and row.work >= best.work for row in rivals)


def plain_engine_clause(sides: list[str]) -> str:
    return f"The {' and the '.join(sides)} ran only GEMM's plain engine and no vendor's library"
