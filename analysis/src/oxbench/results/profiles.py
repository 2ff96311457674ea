"""Finds the files of `oxbench profile`, and reads them as docs/profile.md describes them."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_type_hints

from h5py import h5g

from oxbench.errors import InputError
from oxbench.results.hdf5 import open_table, read_attributes
from oxbench.results.reading import PROFILE_ENDING, read_hdf5

FORMAT = "oxbench-profile"
KERNEL_KINDS = ("for", "reduce", "scan")


@dataclass
class Totals:
    """All calls of one kernel, copy, fence, region or allocation."""

    kind: str
    name: str
    space: str
    source_label: str
    source_space: str
    calls: int
    nested_calls: int
    bytes: int
    max_bytes: int
    aliased_bytes: int
    total_s: float
    self_s: float
    min_s: float
    max_s: float


@dataclass
class Event(Totals):
    label: str
    histogram: dict[int, tuple[int, float]] = field(default_factory=dict, repr=False)
    """For each bin, the calls that ended, and the sum of their times."""


@dataclass(frozen=True)
class Process:
    program: str
    host: str
    cpu: str
    rank: int
    ranks: int
    processors: int
    threads: int
    ended: str
    before_s: float
    elapsed_s: float
    after_s: float
    peak_resident_bytes: int
    peak_bytes: dict[str, int]
    """By memory space."""
    run: dict[str, Any]
    machine: dict[str, Any] = field(repr=False)
    """Empty if the process ran on another host than `oxbench profile`."""
    metadata: dict[str, str] = field(repr=False)


def _plain_fields(record: type) -> dict[str, type]:
    hints = get_type_hints(record)
    return {name: kind for name, kind in hints.items() if kind in (str, int, float)}


_PROCESS_FIELDS = _plain_fields(Process)
_TABLES: dict[str, dict[str, type]] = {
    "events": _plain_fields(Event),
    "histogram": {"event": int, "bin": int, "calls": int, "total_s": float},
    "memory": {"space": str, "peak_bytes": int},
    "metadata": {"key": str, "value": str},
}


def files_of(path: Path) -> list[Path]:
    """Empty unless the path is a profile: its folder, or one of its files."""
    if os.path.isdir(path):
        return sorted(path.glob(f"*{PROFILE_ENDING}"))
    return [path] if path.name.endswith(PROFILE_ENDING) else []


def are_profiles(paths: list[Path]) -> bool:
    """Whether all are. Raises InputError if only some are."""
    others = [path for path in paths if not files_of(path)]
    if 0 < len(others) < len(paths):
        raise InputError(f"{others[0]}: is not a profile, so it cannot be read together with one")
    return not others


def read_process(path: Path) -> tuple[Process, list[Event]]:
    return read_hdf5(path, FORMAT, _contents)


def _contents(_: Path, root: h5g.GroupID, file_bytes: int) -> tuple[Process, list[Event]]:
    def lines(table: str) -> list[tuple[Any, ...]]:
        if table.encode() not in root:
            return []
        columns = open_table(root, table, _TABLES[table], file_bytes)
        return list(zip(*(_checked(name, columns[name].read()) for name in _TABLES[table])))

    events = [Event(*line) for line in lines("events")]
    for event, index, calls, total_s in lines("histogram"):
        if event >= len(events) or calls < 1 or total_s <= 0:
            raise ValueError("/histogram has a line that fits no event")
        events[event].histogram[index] = (calls, total_s)
    facts = {"threads": 0} | read_attributes(h5g.open(root, b"process"))
    process = Process(
        **{name: _checked(name, [kind(facts[name])])[0] for name, kind in _PROCESS_FIELDS.items()},
        peak_bytes=dict(lines("memory")),
        run=read_attributes(h5g.open(root, b"run")),
        machine=read_attributes(h5g.open(root, b"machine")),
        metadata=dict(lines("metadata")),
    )
    return process, events


def _checked(name: str, values: list[Any]) -> list[Any]:
    if not all(isinstance(value, str) or 0 <= value < math.inf for value in values):
        raise ValueError(f"{name} is negative or not finite")
    return values
