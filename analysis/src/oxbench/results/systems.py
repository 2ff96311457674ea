"""A system is one build on one kind of machine, under one label. Nothing is pooled across two."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oxbench.grouping import group_by
from oxbench.results.choosing import in_reading_order
from oxbench.results.reading import Provenance, ResultsFile
from oxbench.results.repeats import merge_repeats
from oxbench.results.rows import Row

# The host name is left out, so that jobs on identical nodes form one system.
_KIND_OF_MACHINE = ("cpu", "gpu", "device", "cpu_sockets", "cpu_cores")
_TELLING_APART = ("backends", "compiler", "gpu", "device", "cpu", "kokkos", "blas", "mpi", "commit")
# Up to this share of the cases, the disturbed ones leave only small gaps.
_FEW_DISTURBED = 0.05


@dataclass(frozen=True)
class System:
    name: str
    files: list[ResultsFile]

    @property
    def provenance(self) -> Provenance:
        return self.files[0].provenance

    @property
    def machines(self) -> list[System]:
        """Itself, or the two that --cpu-from has paired."""
        return [self]

    @cached_property
    def all_rows(self) -> list[Row]:
        """As recorded: failed, skipped and repeated ones too."""
        return [row for file in self.files for row in file.rows]

    @cached_property
    def measured_rows(self) -> list[Row]:
        """One per case that was measured and validated, even if only in disturbed passes."""
        return in_reading_order(merge_repeats(row for row in self.all_rows if row.measured))

    @cached_property
    def native_rows(self) -> list[Row]:
        """Those of them that show what the hardware does in their type: all but emulated GEMM."""
        return [row for row in self.measured_rows if not row.asks_for_emulation]

    @cached_property
    def rows(self) -> list[Row]:
        """The cases that findings may use: the native ones that ran undisturbed at least once.

        A burn-in's are not among them, since they ran beside the other side's load.
        """
        return [row for row in self.native_rows if not (row.disturbances or row.is_burn_in)]

    @cached_property
    def much_disturbed(self) -> bool:
        lost = sum(bool(row.disturbances) for row in self.measured_rows)
        return lost > _FEW_DISTURBED * len(self.measured_rows)

    @cached_property
    def plotted_rows(self) -> list[Row]:
        """For curves that conclude nothing. On a busy machine, they include the disturbed cases."""
        if not self.much_disturbed:
            return self.rows
        return [row for row in self.native_rows if not (row.has("unoptimised") or row.is_burn_in)]

    @cached_property
    def simulated(self) -> bool:
        return any(file.simulated for file in self.files)

    def number(self, attribute: str) -> float:
        """A numeric fact about the machine, or NaN."""
        value = self.provenance["machine"].get(attribute)
        return float(value) if isinstance(value, (int, float)) and value > 0 else math.nan

    @property
    def cpu(self) -> str:
        return str(self.provenance["machine"].get("cpu", "CPU"))

    @property
    def gpu(self) -> str:
        return str(self.provenance["machine"].get("gpu", "GPU")).removeprefix("NVIDIA ")

    def hardware_of(self, row: Row) -> str:
        """What ran the row, as in 'one H100' or '8 of 64 cores'."""
        if row.on_gpu:
            if row.has("shared-gpu"):
                return f"{row.ranks} ranks sharing {self.gpu}"
            return f"one {self.gpu}" if row.ranks == 1 else f"{row.ranks} x {self.gpu}"
        if not row.on_host:
            ranks = f"{row.ranks} ranks on " if row.ranks > 1 else ""
            return f"{ranks}the {row.backend} device"
        cores = self.number("cpu_cores") * row.nodes
        if math.isnan(cores):
            return "one thread" if row.workers == 1 else f"{row.workers} threads"
        if row.workers > cores:
            return f"{row.workers} threads on {cores:.0f} cores"
        return f"{row.workers} of {cores:.0f} cores"

    def leaves_cores_idle(self, row: Row) -> bool:
        return row.workers < self.number("cpu_cores") * row.nodes


def split_into_systems(files: list[ResultsFile]) -> list[System]:
    groups = list(group_by(files, _identity).values())
    namesakes = group_by((group[0] for group in groups), _plain_name)
    return [System(_name(group[0], namesakes[_plain_name(group[0])]), group) for group in groups]


def _identity(file: ResultsFile) -> str:
    build, machine = file.provenance["build"], file.provenance["machine"]
    kind = [machine.get(name) for name in _KIND_OF_MACHINE]
    return repr((file.label, sorted(build.items()), kind, file.simulated))


def _plain_name(file: ResultsFile) -> str:
    return (file.label or file.host or file.path.stem) + (" (simulated)" if file.simulated else "")


def _name(file: ResultsFile, namesakes: list[ResultsFile]) -> str:
    def fact(of: ResultsFile, name: str) -> Any:
        return (of.provenance["build"] | of.provenance["machine"]).get(name, "none")

    if len(namesakes) == 1:
        return _plain_name(file)
    for name in _TELLING_APART:
        if len({str(fact(other, name)) for other in namesakes}) == len(namesakes):
            return f"{_plain_name(file)} ({name} {fact(file, name)})"
    return f"{_plain_name(file)} ({file.path})"
