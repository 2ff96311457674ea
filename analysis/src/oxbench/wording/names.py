"""Short names for cases."""

from __future__ import annotations

from collections.abc import Sequence

from oxbench import units
from oxbench.grouping import distinct
from oxbench.rows import MATRIX_KERNELS, Case

_MODES = ("variant", "data", "launch", "scaling", "placement")
_USUAL = ("tuned", "resident", "fenced", "strong", "packed", "")


def unusual(*values: str) -> list[str]:
    """Those that are not an option's default."""
    return [value for value in values if value not in _USUAL]


def size(kernel: str, shape: tuple[int, int, int]) -> str:
    return units.shape(shape, kernel in MATRIX_KERNELS)


def team(backend: str, threads: int, ranks: int) -> str:
    """As in 'cuda', 'openmp 16t' or 'openmp 4r x 8t'."""
    parts = [f"{ranks}r"] if ranks > 1 else []
    if backend == "openmp":
        parts.append(f"{threads}t")
    return f"{backend} {' x '.join(parts)}".strip()


def cases(listed: Sequence[Case]) -> str:
    """The values that occur in each field, as in 'gemm f64,f32 cuda 4096'."""

    def some(values: list[str]) -> str:
        values = distinct(values)
        return ",".join(values) if len(values) <= 4 else f"{values[0]},...,{values[-1]}"

    words = [
        some([case.kernel for case in listed]),
        some([case.type for case in listed]),
        some([team(case.backend, case.threads, case.ranks) for case in listed]),
        *(some([getattr(case, name) for case in listed]) for name in _MODES),
        some([size(case.kernel, case.shape) for case in listed]),
        some([f"@{case.parameter:.0f}" for case in listed if case.parameter is not None]),
    ]
    return " ".join(unusual(*words))
