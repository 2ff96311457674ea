"""Short names for cases."""

from __future__ import annotations

from collections.abc import Sequence

from oxbench.grouping import distinct
from oxbench.render import units
from oxbench.results.rows import Case, Row, is_threaded

_MOST_NAMED = 3
_FEW = 8
_MODES = ("variant", "data", "launch", "scaling", "placement")
_USUAL = ("tuned", "resident", "fenced", "strong", "packed", "")


def unusual(*values: str) -> list[str]:
    """Those that are not an option's default."""
    return [value for value in values if value not in _USUAL]


def listed(items: list[str]) -> str:
    if len(items) > _MOST_NAMED + 1:
        items = [*items[:_MOST_NAMED], f"{len(items) - _MOST_NAMED} more"]
    return joined(items)


def first_few(items: list[str], separator: str = ", ") -> str:
    more = len(items) - _FEW
    rest = f" and {units.plural(more, 'other')}" if more > 0 else ""
    return separator.join(items[:_FEW]) + rest


def joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def size(kind: str, shape: tuple[int, int, int]) -> str:
    m, n, k = shape
    if kind != "matrix":
        return units.count(n)
    return str(n) if m == n == k else f"{m}x{n}x{k}"


def backend_and_counts(run: Row | Case) -> str:
    """As in 'cuda', 'openmp 16t' or 'openmp 4r x 8t'."""
    counts = [f"{run.ranks}r"] if run.ranks > 1 else []
    if is_threaded(run.device, run.backend):
        counts.append(f"{run.threads}t")
    return f"{run.backend} {' x '.join(counts)}".strip()


def cases(found: Sequence[Case]) -> str:
    """The values that occur in each field, as in 'gemm f64,f32 cuda 4096'."""

    def some(values: list[str]) -> str:
        values = distinct(values)
        return ",".join(values) if len(values) <= 4 else f"{values[0]},...,{values[-1]}"

    words = [
        some([case.type for case in found]),
        some([backend_and_counts(case) for case in found]),
        *(some([getattr(case, name) for case in found]) for name in _MODES),
        some([size(case.kind, case.shape) for case in found]),
        some([f"@{case.parameter:.0f}" for case in found if case.parameter is not None]),
        "burn-in" * all(case.burn_in for case in found),
    ]
    return " ".join([some([case.kernel for case in found]), *unusual(*words)])
