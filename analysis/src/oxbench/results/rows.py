"""The records of a results file, and what follows from one row alone."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from datetime import datetime
from statistics import median_low
from typing import NamedTuple

from oxbench.results.estimate import Estimate

VARIANTS = ("naive", "portable", "tuned", "vendor")
TYPES = ("f64", "f32", "i32", "f16", "bf16", "tf32", "f8", "i8")
# No scalar unit multiplies these, so only GEMM measures them.
MATRIX_UNIT_TYPES = ("f16", "bf16", "tf32", "f8", "i8")
DATA_MODES = ("resident", "pageable", "pinned", "pipelined")
LAUNCH_MODES = ("fenced", "queued", "graph")
# In the order of STREAM's own table.
STREAM_KERNELS = ("copy", "scale", "add", "triad", "dot")

# The uncertainty of a row that has too few samples for an interval.
ASSUMED_NOISE = 0.10
# If the ends of a row's interval differ by more than this factor, no ratio is given for it.
ERRATIC_WIDTH = 2

# Notes that make a row's time say more about its conditions than about the code. Where a row has
# several, the first is the cause: too many threads keep each other busy.
DISTURBANCES = ("unoptimised", "oversubscribed", "busy")
# Notes that say that the vendor's library did not run at its best.
VENDOR_HANDICAPS = (
    "reference-blas", "no-vendor-library", "old-vendor-kernels", "idle-vendor-threads",
)  # fmt: skip


class RankTime(NamedTuple):
    rank: int
    host: str
    cpu: str
    gpu: str
    gpu_uuid: str
    status: str
    time_median_s: float
    gpu_link_width: float = math.nan
    gpu_clock_mhz: float = math.nan
    gpu_temperature_c: float = math.nan
    gpu_throttled: float = math.nan
    gpu_ecc_errors: float = math.nan
    gpu_ecc_corrected: float = math.nan
    gpu_link_generation: float = math.nan
    gpu_link_replays: float = math.nan
    power_w: float = math.nan
    energy_j: float = math.nan
    gpu_thermal_slowdown: float = math.nan
    gpu_hardware_slowdown: float = math.nan
    gpu_remapped_rows: float = math.nan
    busy: float = math.nan
    """0 or 1. In older files only the row says whether any rank was."""


class LinkTime(NamedTuple):
    rank: int
    host: str
    gpu_uuid: str
    peer_rank: int
    peer_host: str
    peer_gpu_uuid: str
    status: str
    latency_s: float
    gbytes_per_s: float


class HostInventory(NamedTuple):
    host: str
    cpu: str
    ranks: int
    cpu_sockets: int
    cpu_cores: int
    cpu_threads: int
    numa_nodes: int
    cpu_max_clock_mhz: float
    memory_bytes: float
    job_cores: int
    job_memory_bytes: float
    gpu_count: int


class GpuInventory(NamedTuple):
    """The counters are those before the first case."""

    host: str
    gpu_uuid: str
    gpu: str
    gpu_multiprocessors: int
    gpu_memory_bytes: float
    gpu_ecc_errors: float
    gpu_ecc_corrected: float
    gpu_remapped_rows: float


class Row(NamedTuple):
    """The fields of docs/file-format.md that findings use. A file may lack those with defaults."""

    kernel: str
    """With its own options, as in cg[iterations=9], so that no grouping or label can miss them."""
    kind: str
    backend: str
    device: str
    variant: str
    type: str
    data: str
    launch: str
    scaling: str
    size: str
    m: int
    n: int
    k: int
    threads: int
    ranks: int
    nodes: int
    status: str
    flops: float
    bytes: float
    time_median_s: float
    time_min_s: float = math.nan
    time_low_s: float = math.nan
    time_high_s: float = math.nan
    placement: str = "packed"
    parameter: float = math.nan
    implementation: str = ""
    mpi_buffers: str = ""
    message: str = ""
    notes: str = ""
    samples: int = 0
    upload_bytes: float = math.nan
    download_bytes: float = math.nan
    memory_bytes: float = math.nan
    ns_per_step: float = math.nan
    upload_s: float = math.nan
    compute_s: float = math.nan
    download_s: float = math.nan
    communication_s: float = math.nan
    latency_s: float = math.nan
    gpu_clock_mhz: float = math.nan
    power_w: float = math.nan
    energy_j: float = math.nan
    duration_s: float = math.nan
    sampled_s: float = math.nan
    moduli: float = math.nan
    relative_error: float = math.nan
    input_bytes: float = math.nan
    output_bytes: float = math.nan
    launches: float = math.nan
    options: str = ""
    options_key: str = ""
    repeat: int = 0
    started: str = ""
    file: str = ""
    """The path that the row was read from."""
    rank_times: tuple[RankTime, ...] = ()
    link_times: tuple[LinkTime, ...] = ()
    merged: tuple[Row, ...] = ()
    """The passes that this row stands for, if there are several."""

    @property
    def passes(self) -> tuple[Row, ...]:
        return self.merged or (self,)

    @property
    def kernel_name(self) -> str:
        """As the file has it, without the options."""
        return self.kernel.removesuffix(with_options("", self.options_key))

    @property
    def measured(self) -> bool:
        return self.status == "ok" and 0 < self.time_median_s < math.inf

    @property
    def on_gpu(self) -> bool:
        return self.device == "gpu"

    @property
    def on_host(self) -> bool:
        return self.device == "host"

    @property
    def is_probe(self) -> bool:
        return self.kind == "probe"

    @property
    def is_matrix(self) -> bool:
        return self.kind == "matrix"

    @property
    def is_vector(self) -> bool:
        return self.kind == "vector"

    @property
    def is_custom(self) -> bool:
        return self.kind == "custom"

    @property
    def is_network(self) -> bool:
        return self.kind == "network"

    @property
    def is_burn_in(self) -> bool:
        return not math.isnan(self.duration_s)

    @property
    def is_failed_call(self) -> bool:
        """Whether it is about one rank's wrong or hung call, and not about the whole case."""
        return self.status == "failed" and len(self.rank_times) < self.ranks

    @property
    def is_compute(self) -> bool:
        """Whether it solves a problem, which ranks can share and a GPU can take over."""
        return self.is_vector or self.is_matrix or self.is_custom

    @property
    def is_true_vendor(self) -> bool:
        return self.variant == "vendor" and not self.handicaps

    @property
    def asks_for_emulation(self) -> bool:
        """Also if it fell back. A user's kernel may mean anything by that variant."""
        return self.is_matrix and self.variant == "emulated"

    @property
    def handicaps(self) -> list[str]:
        return [note for note in self.note_list if note in VENDOR_HANDICAPS]

    @property
    def disturbances(self) -> list[str]:
        return [note for note in DISTURBANCES if note in self.note_list] if self.notes else []

    def disturbed_ranks(self) -> list[bool]:
        """For each of `rank_times`."""
        notes = self.disturbances
        if notes != ["busy"]:
            return [bool(notes)] * len(self.rank_times)
        return [line.busy != 0 for line in self.rank_times]

    @property
    def started_s(self) -> float:
        """Since 1970; NaN if the file does not say."""
        return unix_time(self.started)

    @property
    def shape(self) -> tuple[int, int, int]:
        return (self.m, self.n, self.k)

    @property
    def in_size_sweep(self) -> bool:
        """Whether n alone gives the size of the problem. For a matrix, it must be square."""
        copies = self.scaling == "replicated" and self.ranks > 1
        return not copies and self.is_compute and (not self.is_matrix or self.m == self.n == self.k)

    @property
    def workers(self) -> int:
        return self.threads * self.ranks

    @property
    def note_list(self) -> list[str]:
        return [note for note in self.notes.split(";") if note]

    def has(self, note: str) -> bool:
        return note in self.notes.split(";")

    @property
    def has_interval(self) -> bool:
        return 0 < self.time_low_s <= self.time_median_s <= self.time_high_s

    @property
    def time(self) -> Estimate:
        if self.has_interval:
            return Estimate(self.time_median_s, self.time_low_s, self.time_high_s)
        return Estimate(1, 1 / (1 + ASSUMED_NOISE), 1 + ASSUMED_NOISE).scaled(self.time_median_s)

    @property
    def erratic(self) -> bool:
        """Whether the interval of a typical pass is too wide for a ratio."""
        return median_low(row.time.high / row.time.low for row in self.passes) > ERRATIC_WIDTH

    @property
    def gflops(self) -> Estimate:
        return self.time.inverse().scaled(self.flops / 1e9)

    @property
    def gbytes_per_s(self) -> Estimate:
        return self.time.inverse().scaled(self.bytes / 1e9)

    @property
    def rated_by_bytes(self) -> bool:
        """Whether its rate is in GB/s. A custom kernel's is in GFLOP/s if it declares any flops."""
        return not self.flops > 0 if self.is_custom else not (self.is_matrix or self.is_probe)

    @property
    def work(self) -> float:
        return self.bytes if self.rated_by_bytes else self.flops

    @property
    def rate(self) -> Estimate:
        """In the unit that `unit` names."""
        return self.gbytes_per_s if self.rated_by_bytes else self.gflops

    @property
    def unit(self) -> str:
        return "GB/s" if self.rated_by_bytes else flop_unit(self.type)

    @property
    def case(self) -> Case:
        return Case._make(_case_values(self))

    @property
    def parameter_or_none(self) -> float | None:
        """None for NaN, which would make a case unequal to itself."""
        return None if math.isnan(self.parameter) else self.parameter


class Case(NamedTuple):
    """What makes two rows repeats of one measurement."""

    kernel: str
    type: str
    backend: str
    variant: str
    data: str
    launch: str
    scaling: str
    placement: str
    shape: tuple[int, int, int]
    parameter: float | None
    threads: int
    ranks: int
    nodes: int
    mpi_buffers: str
    kind: str
    device: str
    burn_in: bool = False

    def without(self, *fields: str) -> tuple[object, ...]:
        return _all_fields_but(fields)(self)


_FROM_ROW = {"parameter": "parameter_or_none", "burn_in": "is_burn_in"}
_case_values = operator.attrgetter(*(_FROM_ROW.get(name, name) for name in Case._fields))
# The same as columns of the file, in the order in which `export` writes them.
CASE_COLUMNS = (
    "kernel", "backend", "variant", "type", "data", "launch", "scaling", "placement", "size", "m",
    "n", "k", "parameter", "threads", "ranks", "nodes", "mpi_buffers", "device", "kind",
)  # fmt: skip


@functools.cache
def _all_fields_but(fields: tuple[str, ...]) -> Callable[[Case], tuple[object, ...]]:
    return operator.attrgetter(*(name for name in Case._fields if name not in fields))


def with_options(kernel_name: str, options_key: str) -> str:
    return f"{kernel_name}[{options_key}]" if options_key else kernel_name


def unix_time(started: str) -> float:
    try:
        return datetime.fromisoformat(started.replace("Z", "+00:00")).timestamp()
    except ValueError:
        return math.nan


def flop_unit(type_name: str) -> str:
    return "GOP/s" if type_name in ("i32", "i8") else "GFLOP/s"


def is_threaded(device: str, backend: str) -> bool:
    return device == "host" and backend != "serial"
