"""The limits that a GPU's data sheet sets. NaN where none is known."""

from __future__ import annotations

import math
import re

from oxbench.rows import MATRIX_UNIT_TYPES, Row
from oxbench.systems import System


def may_use_matrix_units(row: Row) -> bool:
    """Whether tensor cores or AMX may have run the row, which the ordinary peak does not bound."""
    engine = re.search("tensor|mma|amx|cublas|cusolver", row.implementation, re.IGNORECASE)
    return row.is_matrix and row.type in ("f64", *MATRIX_UNIT_TYPES) and engine is not None


def nominal_rate(system: System, row: Row) -> float:
    """In the row's unit: the memory's rate, or the multiply-add rate at the row's clock."""
    if row.rated_by_bytes:
        return _nominal_bandwidth(system, row)
    if not _has_gpus_to_itself(row) or may_use_matrix_units(row):
        return math.nan
    clock_mhz = row.gpu_clock_mhz if row.gpu_clock_mhz > 0 else system.number("gpu_max_clock_mhz")
    lanes = system.number(f"gpu_{row.type}_lanes") * system.number("gpu_multiprocessors")
    return 2 * lanes * clock_mhz / 1e3 * row.ranks


def share_of_nominal(system: System, row: Row) -> float:
    return row.rate.value / nominal_rate(system, row)


def share_of_nominal_bandwidth(system: System, row: Row) -> float:
    return row.gbytes_per_s.value / _nominal_bandwidth(system, row)


def _nominal_bandwidth(system: System, row: Row) -> float:
    if not _has_gpus_to_itself(row) or row.has("in-cache") or row.is_network:
        return math.nan
    return system.number("gpu_nominal_gbytes_per_s") * row.ranks


def _has_gpus_to_itself(row: Row) -> bool:
    return row.on_gpu and row.data == "resident" and not row.has("shared-gpu")
