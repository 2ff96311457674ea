"""The rates that a GPU's data sheet allows. NaN where none is known."""

import math
import re

from oxbench.results.rows import MATRIX_UNIT_TYPES, Row
from oxbench.results.systems import System

# NVIDIA's data sheets, without sparsity, in T(FL)OP/s. They go by name, because GPUs of one compute
# capability differ several times over.
_TENSOR_PEAKS: dict[str, dict[str, float]] = {
    r"H100 (80GB HBM3|SXM\w*)|H200": {"f64": 67, "tf32": 495, "f16": 989, "f8": 1979, "i8": 1979},
    r"H[12]00 NVL": {"f64": 60, "tf32": 418, "f16": 836, "f8": 1671, "i8": 1671},
    r"H100 PCIe": {"f64": 51, "tf32": 378, "f16": 756, "f8": 1513, "i8": 1513},
    r"A100(-\w+-[48]0GB| 80GB PCIe)": {"f64": 19.5, "tf32": 156, "f16": 312, "i8": 624},
}


def may_use_matrix_units(row: Row) -> bool:
    """Whether tensor cores or AMX may have run the row, which the ordinary peak does not bound."""
    engine = re.search("tensor|mma|amx|cublas|cusolver", row.implementation, re.IGNORECASE)
    return row.is_matrix and row.type in ("f64", *MATRIX_UNIT_TYPES) and engine is not None


def nominal_rate(system: System, row: Row) -> float:
    """In the row's unit: the memory's rate, the tensor cores', or the multiply-add rate at the
    row's clock."""
    if row.rated_by_bytes:
        return _nominal_bandwidth(system, row)
    if not _has_gpus_to_itself(row):
        return math.nan
    if is_rated_by_tensor_cores(row):
        return tensor_peak(system.gpu, row.type) * 1e3 * row.ranks
    return _flops_per_cycle(system, row) * nominal_clock_mhz(system, row) / 1e3


def is_rated_by_tensor_cores(row: Row) -> bool:
    return row.is_matrix and (row.type in MATRIX_UNIT_TYPES or may_use_matrix_units(row))


def nominal_clock_mhz(system: System, row: Row) -> float:
    """The clock that the nominal rate assumes. The row's is one reading, which may be too low."""
    allows_rate = _flops_per_cycle(system, row) * row.gpu_clock_mhz / 1e3 >= row.gflops.value
    if allows_rate and not is_rated_by_tensor_cores(row):
        return row.gpu_clock_mhz
    return system.number("gpu_max_clock_mhz")


def share_of_nominal(system: System, row: Row) -> float:
    return row.rate.value / nominal_rate(system, row)


def share_of_nominal_bandwidth(system: System, row: Row) -> float:
    return row.gbytes_per_s.value / _nominal_bandwidth(system, row)


def tensor_peak(gpu: str, type_name: str) -> float:
    """In T(FL)OP/s."""
    for names, peaks in _TENSOR_PEAKS.items():
        if re.fullmatch(f"(NVIDIA )?({names})", gpu):
            return peaks.get("f16" if type_name == "bf16" else type_name, math.nan)
    return math.nan


def _flops_per_cycle(system: System, row: Row) -> float:
    lanes = system.number(f"gpu_{row.type}_lanes") * system.number("gpu_multiprocessors")
    return 2 * lanes * row.ranks


def _nominal_bandwidth(system: System, row: Row) -> float:
    if not _has_gpus_to_itself(row) or row.has("in-cache") or row.is_network:
        return math.nan
    return system.number("gpu_nominal_gbytes_per_s") * row.ranks


def _has_gpus_to_itself(row: Row) -> bool:
    return row.on_gpu and row.data == "resident" and not row.has("shared-gpu")
