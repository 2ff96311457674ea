"""What all topics have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Protocol, TypeVar

from oxbench.grouping import group_by
from oxbench.render.document import Section
from oxbench.results.rows import Case, Row
from oxbench.results.systems import System

Placed = list[tuple[int, Section]]
TOO_NOISY = "too-noisy"
_Record = TypeVar("_Record")


class TopicFindings:
    """What one topic finds in one system. Each attribute that it adds is a key of `--json`."""

    def __init__(self, system: System) -> None:
        self.system = system

    def answer(self) -> list[str]:
        """Its sentences in the opening of the summary. Empty ones are left out."""
        return []

    def sections(self) -> Placed:
        """Each with its place in the summary: below 100 what went wrong, then the results, and
        from 900 on what is said about the run. An empty one is left out."""
        raise NotImplementedError


def from_row(record: type[_Record], row: Row, /, **own: Any) -> _Record:
    """A dataclass whose fields are those in `own`, and otherwise the row's of the same name."""
    names = (field.name for field in fields(record))  # type: ignore[arg-type]
    return record(**{name: getattr(row, name) for name in names if name not in own}, **own)


@dataclass(frozen=True)
class Withheld:
    finding: str
    """'vendor ratio' or 'scaling'."""
    why: str
    """A note of the vendor's row, TOO_NOISY, or 'sizes-differ'."""
    cases: list[Case]


class OfKernel(Protocol):
    @property
    def kernel(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def kind(self) -> str: ...


_Finding = TypeVar("_Finding", bound=OfKernel)


def representatives(found: Sequence[_Finding]) -> list[_Finding]:
    """A kernel of the user's, one that memory limits, and one that arithmetic does."""

    def preference(one: _Finding) -> tuple[bool, bool]:
        return (one.type != "f64", one.kernel not in ("triad", "gemm"))

    by_kind = group_by(found, lambda one: one.kind)
    kinds = [kind for kind in ("custom", "vector", "matrix") if kind in by_kind]
    return [min(by_kind[kind], key=preference) for kind in kinds]
